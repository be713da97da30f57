// Gathers the settings of a Vite project: its keytrim.json, and over that the plug-in's options.
import { existsSync, readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { isOwn } from '../system.js';

/**
 * @typedef {object} Project
 * @property {string} folder where the paths and globs of the settings start
 * @property {string[]} texts for the module's `config`
 * @property {string[]} names of the texts, for messages
 * @property {string[]} files that the texts were read from
 * @property {string} [foreign] the nearest file, if it was passed over as another user's
 * @property {boolean | string[]} [gltfpack]
 */

const REPOSITORY_MARKS = ['.git', '.hg', '.svn', '.plastic'];

/** As on the command line, the search ends at a repository's root.
 * @param {string} folder @returns {string | undefined} */
function nearestConfig(folder) {
  const file = join(folder, 'keytrim.json');
  if (existsSync(file)) return file;
  const isRoot = REPOSITORY_MARKS.some((name) => existsSync(join(folder, name)));
  return isRoot || dirname(folder) === folder ? undefined : nearestConfig(dirname(folder));
}

/** Windows PowerShell saves text as UTF-16. @param {string} file */
function readText(file) {
  const bytes = readFileSync(file);
  return new TextDecoder(bytes[0] === 0xff ? 'utf-16le' : 'utf-8').decode(bytes);
}

/**
 * @param {string} root Vite's
 * @param {Omit<import('./index.js').Options, 'include' | 'exclude'>} options
 * @returns {Project}
 */
export function readProject(root, { config, gltfpack, ...settings }) {
  const nearest = config || config === false ? undefined : nearestConfig(root);
  // Settings can make a build lossy, so those that were not asked for must be the user's own.
  const foreign = nearest && !isOwn(nearest) ? nearest : undefined;
  const file = config ? resolve(root, config) : foreign ? undefined : nearest;
  const files = file ? [file] : [];
  const own = JSON.stringify(settings, (key, value) =>
    key === 'rig' && typeof value === 'string' ? resolve(root, value) : value,
  );
  return {
    folder: file ? dirname(file) : root,
    texts: [...files.map(readText), own],
    names: [...files.map((path) => relative(root, path)), 'the options of keytrim()'],
    files,
    foreign,
    gltfpack,
  };
}
