// Holds src/ to docs/architecture.md: folders import one way, no files import each other in a
// circle, no type name is defined twice, and no folder grows past what can be taken in at a glance.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const MOST_FILES = 45;
const DATA = ['base', 'anim'];
const REDUCE = ['reduce', 'reduce/rounds', 'reduce/world', 'reduce/curves', 'reduce/track'];

/** What each folder may include, besides itself and keytrim.h. @type {Record<string, string[]>} */
const USES = {
  base: [],
  'pack/decoder': [],
  anim: ['pack/decoder', 'base'],
  pack: ['pack/decoder', ...DATA],
  measure: DATA,
  'reduce/track': ['pack/decoder', ...DATA],
  'reduce/rounds': ['measure', ...DATA],
  'reduce/curves': ['reduce/rounds', 'measure', ...DATA],
  'reduce/world': ['reduce/track', 'reduce/rounds', 'measure', ...DATA],
  reduce: [...REDUCE, 'measure', ...DATA],
  meshopt: ['base'],
  gltf: ['meshopt', 'pack', 'pack/decoder', ...DATA],
  unity: DATA,
  rules: [...REDUCE, ...DATA],
  compare: ['rules', 'measure', ...DATA],
  report: ['rules', ...REDUCE, 'measure', ...DATA],
  api: ['gltf', 'unity', 'compare', 'report', 'rules', ...REDUCE, 'measure', ...DATA],
  'cli/io': ['base'],
  'cli/options': ['cli/io', 'base'],
  cli: ['cli/options', 'cli/io', 'base'],
};

const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.(c|h|cpp)$/.test(file))
  .map((file) => {
    const text = readFileSync(`src/${file}`, 'utf8');
    const includes = [...text.matchAll(/^\s*#\s*include\s*"(.+)"/gm)].map(([, header]) => header);
    // Only keytrim.h, and the decoder that compiles alone, are named without their folder.
    const headers = includes.filter((header) => header.includes('/'));
    return { file, folder: posix.dirname(file), text, headers };
  });

function wrongWays() {
  return sources.flatMap(({ file, folder, headers }) => {
    if (!USES[folder]) return [`src/${file}: its folder has no place in check-includes.mjs`];
    return headers
      .filter((header) => ![folder, ...USES[folder]].includes(posix.dirname(header)))
      .map((header) => `src/${file}: ${folder} may not include ${header}`);
  });
}

/** A source and its header count as one module. */
function circles() {
  const moduleOf = (/** @type {string} */ file) => file.replace(/\.\w+$/, '');
  /** @type {Map<string, string[]>} */
  const unvisited = new Map();
  for (const { file, headers } of sources) {
    const module = moduleOf(file);
    const others = headers.map(moduleOf).filter((used) => used !== module);
    unvisited.set(module, [...(unvisited.get(module) ?? []), ...others]);
  }
  /** @type {(module: string, path: string[]) => string[]} */
  const visit = (module, path) => {
    if (path.includes(module)) {
      return [`a circle: ${[...path.slice(path.indexOf(module)), module].join(' -> ')}`];
    }
    const used = new Set(unvisited.get(module));
    unvisited.delete(module);
    return [...used].flatMap((next) => visit(next, [...path, module]));
  };
  return [...unvisited.keys()].flatMap((module) => visit(module, []));
}

function twiceDefinedTypes() {
  const types = sources.flatMap(({ file, text }) =>
    [...text.matchAll(/^(?:\}|typedef .*\}) (kt_\w+);/gm)].map(([, name]) => ({ name, file })),
  );
  return types.flatMap(({ name, file }) => {
    const first = types.find((type) => type.name === name)?.file;
    return first === file ? [] : [`src/${file}: ${name} is also defined in src/${first}`];
  });
}

function crowdedFolders() {
  return Object.keys(USES)
    .filter((name) => sources.filter(({ folder }) => folder === name).length > MOST_FILES)
    .map((name) => `src/${name}: more than ${MOST_FILES} files`);
}

const faults = [...wrongWays(), ...circles(), ...twiceDefinedTypes(), ...crowdedFolders()];
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
