// Runs keytrim off the page's thread, for trimmer.js.
import { createApi } from '../packaging/npm/package/api.js';

/** @import { Request } from './trimmer.js' */

/** @param {Map<string, Blob>} [blobs] */
async function readAll(blobs = new Map()) {
  const entries = [...blobs].map(async ([uri, blob]) => [uri, await blob.arrayBuffer()]);
  return Object.fromEntries(await Promise.all(entries));
}

/** @param {Request} request */
async function trim({ module, input, rig, options }) {
  let told = 0;
  return createApi(async () => module).trim(await input.data.arrayBuffer(), {
    ...options,
    buffers: await readAll(input.buffers),
    rig: await rig?.data.arrayBuffer(),
    rigBuffers: await readAll(rig?.buffers),
    onProgress(done) {
      if (done >= told + 0.02) postMessage({ progress: (told = done) });
    },
  });
}

addEventListener('message', async (/** @type {MessageEvent<Request>} */ { data: request }) => {
  try {
    const { data, buffers, summary, report } = await trim(request);
    const blobOf = (/** @type {Uint8Array} */ bytes) => new Blob([/** @type {BlobPart} */ (bytes)]);
    const blobs = new Map(Object.entries(buffers).map(([uri, bytes]) => [uri, blobOf(bytes)]));
    postMessage({ result: { data: blobOf(data), buffers: blobs, summary, report } });
  } catch (error) {
    postMessage({ failure: /** @type {Error} */ (error).message });
  }
});
