// Runs keytrim off the page's thread, for trimmer.js.
import { createApi } from '../packaging/npm/package/api.js';

/** @import { Request, TrimRequest } from './trimmer.js' */

/** @param {Map<string, Blob>} [blobs] */
async function readAll(blobs = new Map()) {
  const entries = [...blobs].map(async ([uri, blob]) => [uri, await blob.arrayBuffer()]);
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {TrimRequest} request */
async function trim({ module, source: { input, rig }, options }) {
  let told = 0;
  const api = createApi(async () => module);
  const { data, buffers, summary, report, spent } = await api.trim(await input.data.arrayBuffer(), {
    ...options,
    spent: input.spent,
    buffers: await readAll(input.buffers),
    rig: await rig?.data.arrayBuffer(),
    rigBuffers: await readAll(rig?.buffers),
    onProgress(done) {
      if (done >= told + 0.02) postMessage({ progress: (told = done) });
    },
  });
  const blobOf = (/** @type {Uint8Array} */ bytes) => new Blob([/** @type {BlobPart} */ (bytes)]);
  const blobs = new Map(Object.entries(buffers).map(([uri, bytes]) => [uri, blobOf(bytes)]));
  return { data: blobOf(data), buffers: blobs, summary, report, spent };
}

/** @param {Blob[]} blobs */
async function weigh(blobs) {
  let size = 0;
  for (const blob of blobs) {
    const counter = new WritableStream({ write: (chunk) => void (size += chunk.length) });
    await blob.stream().pipeThrough(new CompressionStream('gzip')).pipeTo(counter);
  }
  return size;
}

addEventListener('message', async (/** @type {MessageEvent<Request>} */ { data: request }) => {
  try {
    postMessage({ result: await ('weigh' in request ? weigh(request.weigh) : trim(request)) });
  } catch (error) {
    const { message, code } = /** @type {Error & { code?: string }} */ (error);
    postMessage({ failure: { message, code } });
  }
});
