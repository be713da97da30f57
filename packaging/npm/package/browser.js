import { createApi } from './api.js';

export { KeytrimError } from './api.js';
export const { trim, compare } = createApi(async () => {
  // Bundlers know this form, and copy the file.
  const response = await fetch(new URL('./keytrim.wasm', import.meta.url));
  if (!response.ok) throw new Error(`${response.url}: HTTP ${response.status}`);
  return response.arrayBuffer();
});
