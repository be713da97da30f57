// The models that a benchmark runs on.
import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { figure } from '../examples/figure/figure.mjs';
import { Asset } from '../tests/judge/gltf/asset.mjs';
import { io } from '../tests/judge/gltf/rivals.mjs';
import { ROOT, temporaryFolder } from '../tests/support/program.mjs';

/**
 * @typedef {object} Entry
 * @property {string} name
 * @property {string} path of a GLB file
 * @property {any} [peers] its row of the folder's peers.json
 */

export const JUDGE = join(ROOT, 'tests/judge/run');

/** Why a file is of no use here, if it is not. @param {string} path */
function objection(path) {
  const { asset, animations, extensionsUsed = [] } = Asset.open(path).json;
  if (!asset?.version?.startsWith('2')) return 'not glTF 2.0';
  if (!animations?.length) return 'no animation';
  return /draco|meshopt/.test(`${extensionsUsed}`)
    ? 'compressed, which the timed peers refuse'
    : '';
}

/** The peers are driven with GLB files, so a .gltf is packed first. @param {string} path */
async function asGlb(path) {
  if (/\.glb$/.test(path)) return path;
  const packed = join(temporaryFolder(), 'model.glb');
  await io.write(packed, await io.read(path));
  return packed;
}

export class Corpus {
  /** @type {Entry[]} */
  models = [];
  /** @type {Map<number, string>} */
  #takes = new Map();
  #figure = join(temporaryFolder({ 'figure.glb': figure().glb() }), 'figure.glb');

  /** The models in and below a folder, or else the example figure. @param {string} [folder] */
  static async load(folder) {
    const corpus = new Corpus();
    if (folder === undefined) corpus.models.push({ name: 'figure.glb', path: corpus.#figure });
    else await corpus.#addFolder(folder);
    if (!corpus.models.length) throw new Error(`${folder} holds no animated glTF model`);
    return corpus;
  }

  /** @param {string} folder */
  async #addFolder(folder) {
    const tuned = join(folder, 'peers.json');
    const peers = existsSync(tuned) ? JSON.parse(readFileSync(tuned, 'utf8')) : {};
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    for (const name of names.filter((name) => /\.(glb|gltf)$/i.test(name)).sort()) {
      try {
        const cause = objection(join(folder, name));
        if (cause) throw new Error(cause);
        this.models.push({ name, path: await asGlb(join(folder, name)), peers: peers[name] });
      } catch (error) {
        console.error(`Left out ${name}: ${/** @type {Error} */ (error).message}`);
      }
    }
  }

  /** The path of the model of that name, or of the example figure. @param {string} name */
  preferably(name) {
    return this.models.find((model) => model.name === name)?.path ?? this.#figure;
  }

  /** The model that long takes are grown from. */
  get dancer() {
    return this.preferably('Michelle.glb');
  }

  /** A long take, and words for it. @param {number} seconds */
  take(seconds) {
    const path = this.#takes.get(seconds) ?? join(temporaryFolder(), 'take.glb');
    if (!this.#takes.has(seconds)) execFileSync(JUDGE, ['grow', this.dancer, path, `${seconds}`]);
    this.#takes.set(seconds, path);
    return { path, label: `\`${basename(this.dancer)}\` grown to ${seconds} s` };
  }
}
