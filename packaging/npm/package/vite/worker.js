// Trims one model on a thread of its own, so that the dev server goes on answering.
import { readFileSync } from 'node:fs';
import { dirname, relative, resolve, sep } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import { createApi } from '../api.js';

/**
 * @typedef {object} Job
 * @property {WebAssembly.Module} module
 * @property {string} file
 * @property {Uint8Array} bytes
 * @property {import('./settings.js').Project} project
 *
 * @typedef {import('../index.js').TrimResult & { inputs: [string, Uint8Array][] }} Done
 *   `inputs` are the other files that were read: buffers and rigs
 */

/** @param {Job} job @returns {Promise<Done>} */
async function work({ module, file, bytes, project }) {
  /** @type {Done['inputs']} */
  const inputs = [];
  const read = (/** @type {string} */ path) => {
    const content = readFileSync(path);
    inputs.push([path, content]);
    return content;
  };
  let rig = '';
  const result = await createApi(async () => module).trim(bytes, {
    config: project.texts,
    path: relative(project.folder, file).replaceAll(sep, '/'),
    buffers: (uri) => read(resolve(dirname(file), uri)),
    rigs: (name) => read((rig = resolve(project.folder, name))),
    rigBuffers: (uri) => read(resolve(dirname(rig), uri)),
    exactGzip: false,
  });
  return { ...result, inputs };
}

parentPort?.postMessage(await work(workerData));
