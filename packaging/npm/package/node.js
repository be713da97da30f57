import { readFile } from 'node:fs/promises';
import { createApi } from './api.js';

export { KeytrimError } from './api.js';
export const { trim, compare } = createApi(() =>
  readFile(new URL('keytrim.wasm', import.meta.url)),
);
