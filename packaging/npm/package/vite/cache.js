// Trimmed models on disk. A hash of all that decides a model's bytes names its entry.
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { access, mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { Worker } from 'node:worker_threads';

/**
 * @typedef {object} Entry
 * @property {Record<string, string>} copies for the model and each of its buffers, the trimmed file
 * @property {Record<string, string>} inputs for each other file that was read, its hash
 * @property {import('../index.js').Summary} summary
 * @typedef {import('./settings.js').Project} Project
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

  /** @param {string} folder */
  constructor(folder) {
    this.folder = folder;
  }

  /** @param {string} file @param {Buffer} bytes @param {Project} project @returns {Promise<Entry>} */
  async trim(file, bytes, project) {
    const key = hashOf(await this.#version, file, bytes, project.folder, ...project.texts);
    const index = join(this.folder, `${key}.json`);
    const make = async () => (await recall(index)) ?? this.#store(index, file, bytes, project);
    const entry = this.#running.get(key) ?? make().finally(() => this.#running.delete(key));
    this.#running.set(key, entry);
    return entry;
  }

  /** @param {string} index @param {string} file @param {Buffer} bytes @param {Project} project */
  async #store(index, file, bytes, project) {
    const { data, buffers, summary, inputs } = await this.#work(file, bytes, project);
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

  /**
   * @param {string} file @param {Buffer} bytes @param {Project} project
   * @returns {Promise<import('./worker.js').Done>}
   */
  async #work(file, bytes, project) {
    const module = await (this.#module ??= this.#code.then(WebAssembly.compile));
    const workerData = { module, file, bytes, project };
    const worker = new Worker(new URL('worker.js', import.meta.url), { workerData, execArgv: [] });
    return (await once(worker, 'message'))[0];
  }
}
