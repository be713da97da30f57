// The module in a page. Bundlers differ in how they find and copy a .wasm file, and some cannot, so
// it comes as text in a script: gzipped, then in base64.
import { createApi } from './api.js';
import packed from './wasm.js';

export { KeytrimError } from './error.js';
export const { trim, compare } = createApi(async () => {
  const text = atob(packed);
  const gzipped = new Blob([new Uint8Array(text.length).map((_, i) => text.charCodeAt(i))]);
  const stream = gzipped.stream().pipeThrough(new DecompressionStream('gzip'));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
});
