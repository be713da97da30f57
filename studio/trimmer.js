// Trims in a worker, one file at a time. keytrim keeps its thread busy, so to cancel is to end the
// worker; the compiled module stays here, and the next worker starts with its optimized code.
import { embedded } from './embedded.js';

/** @import { Summary, TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Asset, Source } from './files.js' */
/**
 * @typedef {{ module: WebAssembly.Module, input: Asset, rig?: Asset, options: TrimOptions }} Request
 * @typedef {{ data: Blob, buffers: Map<string, Blob>, summary: Summary, report?: string }} Result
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
 * @param {Source} source
 * @param {TrimOptions} options
 * @param {AbortSignal} signal
 * @param {(done: number) => void} [onProgress]
 * @returns {Promise<Result>}
 */
export async function trim({ input, rig }, options, signal, onProgress) {
  const [module, url] = await Promise.all([compiled, script]);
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
      if (failure) return stop(new Error(failure));
      if (!result) return onProgress?.(progress);
      signal.removeEventListener('abort', cancel);
      idle?.terminate();
      idle = worker;
      resolve(result);
    };
    worker.postMessage({ module, input, rig, options });
  });
}
