// The module in Node.
import { readFile } from 'node:fs/promises';
import { createApi } from './api.js';

export { KeytrimError } from './api.js';
export const { trim, compare } = createApi(async () =>
  WebAssembly.compile(await readFile(new URL('keytrim.wasm', import.meta.url))),
);
