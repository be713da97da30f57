// Trims models on a thread of its own, so that the dev server goes on answering.
import { readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { createApi } from '../api.js';
import * as gltfpack from '../gltfpack.js';

/**
 * @typedef {object} Job
 * @property {import('./model.js').Model} model
 * @property {import('./settings.js').Project} project
 *
 * @typedef {import('../index.js').TrimResult & { inputs: [string, Uint8Array][] }} Done
 *   `inputs` are the other files that were read: buffers and rigs
 */

const { trim } = createApi(async () => workerData.module, gltfpack);

/** @param {Job} job @returns {Promise<Done>} */
async function work({ model: { file, bytes, buffers }, project }) {
  /** @type {Map<string, Uint8Array>} */
  const inputs = new Map();
  const read = (/** @type {string} */ path) => {
    const content = inputs.get(path) ?? readFileSync(path);
    inputs.set(path, content);
    return content;
  };
  let rig = '';
  const result = await trim(bytes, {
    config: project.texts,
    path: relative(project.folder, file).replaceAll(sep, '/'),
    // A buffer's bytes are shipped, so only those that the plug-in has found in public/ are read.
    buffers(uri) {
      const path = resolve(dirname(file), uri);
      return buffers.includes(path) ? read(path) : undefined;
    },
    rigs: (name) => read((rig = resolve(project.folder, name))),
    rigBuffers: (uri) => read(resolve(dirname(rig), uri)),
    gltfpack: project.gltfpack,
    exactGzip: false,
  });
  return { ...result, inputs: [...inputs] };
}

parentPort?.on('message', async (/** @type {Job} */ job) => {
  const answer = await work(job).then(
    (done) => ({ done }),
    ({ code, message }) => ({ code, message }),
  );
  parentPort?.postMessage(answer);
});
