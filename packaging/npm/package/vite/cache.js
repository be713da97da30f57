// Trimmed models on disk. A hash of all that decides a model's bytes names its entry.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { access, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';
import { KeytrimError } from '../error.js';
import { findGltfpack } from '../gltfpack.js';

/**
 * @typedef {object} Entry
 * @property {Record<string, string>} copies for the model and each of its buffers, the trimmed file
 * @property {Record<string, string>} inputs for each other file that was read, its hash
 * @property {import('../index.js').Summary} summary
 * @typedef {import('./worker.js').Job} Job
 */

/** @param {...(string | Uint8Array)} parts */
function hashOf(...parts) {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(`${part.length}:`).update(part);
  return hash.digest('hex').slice(0, 24);
}

/** Another build may be reading the same cache. @param {string} path @param {string | Uint8Array} content */
async function writeWhole(path, content) {
  const partial = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(partial, content);
  await rename(partial, path);
}

/** The entry that `index` describes, unless a file has changed or gone. @param {string} index */
async function recall(index) {
  try {
    /** @type {Entry} */
    const entry = JSON.parse(await readFile(index, 'utf8'));
    for (const [path, hash] of Object.entries(entry.inputs)) {
      if (hashOf(await readFile(path)) !== hash) return undefined;
    }
    await Promise.all(Object.values(entry.copies).map((copy) => access(copy)));
    return entry;
  } catch {
    return undefined;
  }
}

export class Cache {
  /** The code that trims stands for the version. */
  #code = readFile(new URL('../keytrim.wasm', import.meta.url));
  #version = this.#code.then(hashOf);
  /** @type {Promise<WebAssembly.Module> | undefined} */
  #module;
  /** @type {Map<string, Promise<Entry>>} */
  #running = new Map();
  /** Starting a worker takes longer than trimming a small model. @type {Worker[]} */
  #idle = [];

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @param {Job} job @returns {Promise<Entry>} */
  async trim(job) {
    const { file, bytes } = job.model;
    const { folder, texts, gltfpack } = job.project;
    const meshes = gltfpack ? JSON.stringify([gltfpack, findGltfpack().version]) : '';
    const key = hashOf(await this.#version, file, bytes, meshes, folder, ...texts);
    const index = join(this.folder, `${key}.json`);
    const make = async () => (await recall(index)) ?? this.#store(index, job);
    const entry = this.#running.get(key) ?? make().finally(() => this.#running.delete(key));
    this.#running.set(key, entry);
    return entry;
  }

  /** Ends the workers that wait. Others start if more models come. */
  async rest() {
    await Promise.all(this.#idle.splice(0).map((worker) => worker.terminate()));
  }

  /** @param {string} index @param {Job} job */
  async #store(index, job) {
    const { file } = job.model;
    const { data, buffers, summary, inputs } = await this.#work(job);
    /** @type {Entry} */
    const entry = { summary, copies: {}, inputs: {} };
    for (const [path, content] of inputs) entry.inputs[path] = hashOf(content);
    for (const [name, content] of Object.entries({ ...buffers, [basename(file)]: data })) {
      const copy = join(this.folder, hashOf(content), basename(name));
      entry.copies[resolve(dirname(file), name)] = copy;
      await writeWhole(copy, content);
    }
    await writeWhole(index, JSON.stringify(entry));
    return entry;
  }

  /** @param {Job} job @returns {Promise<import('./worker.js').Done>} */
  async #work(job) {
    const module = await (this.#module ??= this.#code.then(WebAssembly.compile));
    const options = { workerData: { module }, execArgv: [] };
    const worker = this.#idle.pop() ?? new Worker(new URL('worker.js', import.meta.url), options);
    worker.ref();
    worker.postMessage(job);
    const [{ done, code, message }] = await once(worker, 'message');
    worker.unref();
    this.#idle.push(worker);
    if (!done) throw new KeytrimError(code, message);
    return done;
  }
}
