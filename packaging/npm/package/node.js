// The module in Node.
import { readFile } from 'node:fs/promises';
import { createApi } from './api.js';
import * as gltfpack from './gltfpack.js';

export { KeytrimError } from './error.js';
export const { trim, compare } = createApi(
  async () => WebAssembly.compile(await readFile(new URL('keytrim.wasm', import.meta.url))),
  gltfpack,
);
