// What ../gltfpack.c imports for `npx keytrim --gltfpack`. The program cannot wait for a promise, so
// gltfpack runs in a child process, which is this file again.
import { execFileSync } from 'node:child_process';
import { writeSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { deserialize, serialize } from 'node:v8';
import { CODES, KeytrimError } from './error.js';
import { jobFor, runGltfpack } from './gltfpack.js';

/** @typedef {import('./instance.js').Instance} Instance */

const SCRIPT = fileURLToPath(import.meta.url);

/** @param {import('./gltfpack.js').Job} job @returns {import('./gltfpack.js').Packed} */
function runApart(job) {
  const options = {
    input: serialize(job),
    maxBuffer: Infinity,
    stdio: /** @type {const} */ ('pipe'),
  };
  const { packed, code, message } = deserialize(execFileSync(process.execPath, [SCRIPT], options));
  if (!packed) throw new KeytrimError(code, message);
  return packed;
}

/** @param {Instance} wasm @param {number} step @param {string} path */
function readBuffer(wasm, step, path) {
  const name = wasm.put(path);
  const refusal = wasm.exports.gltfpack_load(step, name);
  wasm.exports.free(name);
  if (refusal) throw new KeytrimError('IO', `buffer ${path}: ${wasm.text(refusal)}`);
  const loaded = wasm.view(step);
  return wasm.bytes(loaded.getUint32(0, true), loaded.getUint32(4, true)).slice();
}

/** @param {Instance} wasm @param {boolean} quiet @returns {import('./instance.js').Imports} */
export const gltfpackCalls = (wasm, quiet) => ({
  host_gltfpack(step, model, size) {
    try {
      const job = jobFor(wasm.bytes(model, size).slice(), true, (path) =>
        readBuffer(wasm, step, path),
      );
      if (!job) return 0;
      const { data, buffers, warnings } = runApart(job);
      for (const line of quiet ? [] : warnings) {
        writeSync(2, `keytrim: warning: ${line.replace(/\p{Cc}/gu, '?')} [gltfpack]\n`);
      }
      const [binary = new Uint8Array()] = Object.values(buffers);
      wasm.exports.gltfpack_take(
        step,
        wasm.put(data),
        data.length,
        wasm.put(binary),
        binary.length,
      );
      return 0;
    } catch (/** @type {any} */ { code, message }) {
      wasm.exports.gltfpack_fail(step, wasm.put(message));
      // A folder's run passes over unsupported files, and this one was asked for.
      return CODES.indexOf(code === 'IO' ? code : 'ARGUMENT');
    }
  },
});

if (process.argv[1] === SCRIPT) {
  const answer = await runGltfpack(deserialize(await buffer(process.stdin))).then(
    (packed) => ({ packed }),
    ({ code, message }) => ({ code, message }),
  );
  process.stdout.write(serialize(answer));
}
