// Decides which models of a Vite project are trimmed, has them trimmed, and says what came of it.
import { readdir, readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { createFilter } from 'vite';
import { Cache } from './cache.js';
import { MODEL, outline } from './model.js';
import { readProject } from './settings.js';

/**
 * @typedef {object} Trimmed
 * @property {Record<string, string>} copies for each file that is replaced, its trimmed copy
 * @property {string[]} watched the files whose change makes those outdated
 *
 * @typedef {import('./model.js').Model} Model
 * @typedef {import('./settings.js').Project} Project
 * @typedef {(model: Model) => Promise<string>} Objection why a model must stay as it is, if it must
 */

// More would be faster on some machines, but each model may take up to 4 GB.
const MOST_AT_ONCE = Math.min(availableParallelism(), 4);
// The codes of a file that may be sound, though keytrim cannot take it.
const PASSED_OVER = ['UNSUPPORTED', 'LIMIT', 'MEMORY'];

const kilobytes = (/** @type {number} */ bytes) => `${(bytes / 1000).toFixed(1)} kB`;

/** Names from a model must not steer the terminal. @param {string} text */
const printable = (text) => text.replace(/\p{Cc}/gu, '?');

/** @param {import('../index.js').Summary} summary */
function describe({ before, after, lossy, world, dropped_clips: dropped }) {
  const moved = world?.error ? `moves at most ${(1000 * world.error).toPrecision(3)} mm` : 'lossy';
  const sizes = [before, after].map((weight) => kilobytes(weight.file_bytes));
  const removed = dropped ? `, ${dropped} clip${dropped > 1 ? 's' : ''} removed` : '';
  return `${sizes.join(' → ')}${removed}, ${lossy ? moved : 'animation lossless'}`;
}

export class Trimmer {
  #config;
  #options;
  #filter;
  #cache;
  /** @type {Set<string>} */
  #said = new Set();
  #busy = 0;
  /** @type {((value?: unknown) => void)[]} */
  #waiting = [];
  /** For each buffer's path, the models that use it. @type {Promise<Map<string, Set<string>>> | undefined} */
  #users;
  /** The imported models that have buffers, which may lie in public/. @type {Map<string, string[]>} */
  #importedBuffers = new Map();

  /** @param {import('vite').ResolvedConfig} config @param {import('./index.js').Options} options */
  constructor(config, { include, exclude, ...options }) {
    this.#config = config;
    this.#options = options;
    this.#filter = createFilter(include, exclude, { resolve: config.root });
    this.#cache = new Cache(resolve(config.cacheDir, 'keytrim'));
  }

  /** The paths of all models in public/. */
  async publicModels() {
    const { publicDir } = this.#config;
    const names = publicDir ? await readdir(publicDir, { recursive: true }).catch(() => []) : [];
    return names.filter((name) => MODEL.test(name)).map((name) => join(publicDir, name));
  }

  /** Call it when models may have come, gone or changed. */
  forget() {
    this.#users = undefined;
  }

  rest() {
    return this.#cache.rest();
  }

  /** @param {string} path @returns {Promise<Trimmed>} */
  imported(path) {
    return this.#inTurn(resolve(path), async ({ buffers, hasNeighbours }) =>
      hasNeighbours || buffers.length
        ? 'it refers to other files, which Vite does not follow; move it to public/'
        : '',
    );
  }

  /** @param {string} file @returns {Promise<Trimmed>} */
  published(file) {
    return this.#inTurn(file, async ({ buffers }) => {
      if (!buffers.every((buffer) => this.#isPublic(buffer))) {
        return 'it has a buffer outside public/';
      }
      for (const buffer of buffers) {
        const users = (await (this.#users ??= this.#findUsers())).get(keyOf(buffer)) ?? [];
        for (const other of users) {
          if (other !== file) return `it shares a buffer with ${this.#nameOf(other)}`;
        }
      }
      return '';
    });
  }

  /** @param {string} path */
  #isPublic(path) {
    return path.startsWith(join(this.#config.publicDir, '/'));
  }

  /** Every model counts, whether or not it is to be trimmed. */
  async #findUsers() {
    const models = new Map(this.#importedBuffers);
    for (const file of await this.publicModels()) {
      models.set(file, outline(this.#config, file, await contentOf(file)).buffers);
    }
    /** @type {Map<string, Set<string>>} */
    const users = new Map();
    for (const [file, buffers] of models) {
      for (const key of buffers.map(keyOf)) users.set(key, (users.get(key) ?? new Set()).add(file));
    }
    return users;
  }

  /** @param {string} file @param {Objection} objection */
  async #inTurn(file, objection) {
    if (this.#busy++ >= MOST_AT_ONCE) await new Promise((wake) => this.#waiting.push(wake));
    return this.#trim(file, objection).finally(() => {
      this.#busy--;
      this.#waiting.shift()?.();
    });
  }

  /** @param {string} file @param {Objection} objection @returns {Promise<Trimmed>} */
  async #trim(file, objection) {
    const untouched = { copies: {}, watched: [file] };
    if (file.startsWith(this.#cache.folder)) return untouched;
    const model = outline(this.#config, file, await contentOf(file));
    if (model.buffers.length && !this.#isPublic(file)) {
      this.#importedBuffers.set(file, model.buffers);
      this.forget();
    }
    const hasWork = model.animated || this.#options.gltfpack;
    if (!this.#filter(file) || !model.bytes.length || !hasWork) return untouched;
    const name = this.#nameOf(file);
    const project = readProject(this.#config.root, this.#options);
    if (project.foreign) {
      const advice = 'the option `config` takes it all the same';
      this.#say('warn', `${project.foreign} belongs to another user, so it is ignored; ${advice}`);
    }
    let cause = await objection(model);
    try {
      if (!cause) {
        const { copies, inputs, summary } = await this.#trimAsFarAsPossible(model, project);
        this.#say('info', `${name}: ${describe(summary)}`);
        for (const line of summary.warnings) this.#say('warn', `${name}: ${line}`);
        for (const line of summary.notes) this.#say('info', line);
        return { copies, watched: [file, ...project.files, ...Object.keys(inputs)] };
      }
    } catch (/** @type {any} */ error) {
      cause = error.message;
      if (!PASSED_OVER.includes(error.code)) throw failure(name, project, error);
    }
    this.#say('warn', `${name} is left as it is: ${cause}`);
    return untouched;
  }

  /** A model that gltfpack cannot take whole, such as a VRM, is still trimmed.
   * @param {Model} model @param {Project} project */
  async #trimAsFarAsPossible(model, project) {
    try {
      return await this.#cache.trim({ model, project });
    } catch (/** @type {any} */ error) {
      if (!project.gltfpack || error.code !== 'UNSUPPORTED') throw error;
      const entry = await this.#cache.trim({ model, project: { ...project, gltfpack: false } });
      this.#say('warn', `${this.#nameOf(model.file)} keeps its meshes: ${error.message}`);
      return entry;
    }
  }

  /** @param {string} file */
  #nameOf(file) {
    return relative(this.#config.root, file);
  }

  /** Says each line once. @param {'info' | 'warn'} level @param {string} line */
  #say(level, line) {
    if (!this.#said.has(line)) this.#config.logger[level](`keytrim: ${printable(line)}`);
    this.#said.add(line);
  }
}

/** Some disks take two spellings for one file. @param {string} path */
const keyOf = (path) => path.toLowerCase();

/** What is no file, Vite deals with. @param {string} path */
function contentOf(path) {
  return readFile(path).catch(() => Buffer.alloc(0));
}

/** Names the model, or the settings if the fault is theirs.
 * @param {string} name @param {Project} project @param {Error} cause */
function failure(name, { names, files }, cause) {
  const [place, index, line = ''] = cause.message.match(/^config\[(\d+)\]: (line \d+: )?/) ?? [];
  const message = place
    ? `${names[+index]}: ${files[+index] ? line : ''}${cause.message.slice(place.length)}`
    : `${name}: ${cause.message}`;
  return new Error(printable(message), { cause });
}
