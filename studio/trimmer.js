// Trims in a worker, one file at a time. keytrim keeps its thread busy, so to cancel is to end the
// worker; the compiled module stays here, and the next worker starts with its optimized code.
import { embedded } from './embedded.js';

/** @import { Summary, TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Asset, Source } from './files.js' */
/**
 * @typedef {{ module: WebAssembly.Module, source: Source, options: TrimOptions }} TrimRequest
 * @typedef {TrimRequest | { weigh: Blob[] }} Request
 * @typedef {{ data: Blob, buffers: Map<string, Blob>, summary: Summary, report?: string,
 *   spent?: string }} Output
 */

const compiled = embedded('keytrim.wasm').then(async (blob) =>
  WebAssembly.compile(await blob.arrayBuffer()),
);
const script = embedded('worker.js').then((blob) =>
  URL.createObjectURL(new Blob([blob], { type: 'text/javascript' })),
);

/** @type {Worker | undefined} */
let idle;

/**
 * @param {Request} request
 * @param {AbortSignal} signal
 * @param {(done: number) => void} [onProgress]
 * @returns {Promise<any>}
 */
async function ask(request, signal, onProgress) {
  const url = await script;
  signal.throwIfAborted();
  const worker = idle ?? new Worker(url);
  idle = undefined;
  return new Promise((resolve, reject) => {
    const stop = (/** @type {unknown} */ reason) => {
      signal.removeEventListener('abort', cancel);
      worker.terminate();
      reject(reason);
    };
    const cancel = () => stop(signal.reason);
    signal.addEventListener('abort', cancel);
    worker.onerror = ({ message }) => stop(new Error(message));
    worker.onmessage = ({ data: { progress, result, failure } }) => {
      if (failure) return stop(Object.assign(new Error(), failure));
      if (result === undefined) return onProgress?.(progress);
      signal.removeEventListener('abort', cancel);
      idle?.terminate();
      idle = worker;
      resolve(result);
    };
    worker.postMessage(request);
  });
}

/**
 * A failure has the `code` of a KeytrimError.
 * @param {Source} source
 * @param {TrimOptions} options
 * @param {AbortSignal} signal
 * @param {(done: number) => void} [onProgress]
 * @returns {Promise<Output>}
 */
export const trim = async (source, options, signal, onProgress) =>
  ask({ module: await compiled, source, options }, signal, onProgress);

/**
 * The bytes of a file with its buffers and images, each gzipped as a server would.
 * @param {Asset} asset
 * @param {AbortSignal} signal
 * @returns {Promise<number>}
 */
export const downloadSize = ({ data, buffers, images }, signal) =>
  ask({ weigh: [data, ...buffers.values(), ...images.values()] }, signal);
