// Fails if a source includes a header against the one direction of docs/architecture.md.
import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';

const FORMAT_USES = ['reduce', 'anim', 'base'];

/** What each folder of src/ may include, besides itself and keytrim.h. @type {Record<string, string[]>} */
const USES = {
  base: [],
  anim: ['base'],
  reduce: ['anim', 'base'],
  gltf: FORMAT_USES,
  unity: FORMAT_USES,
  report: FORMAT_USES,
  api: ['gltf', 'unity', 'report', ...FORMAT_USES],
  cli: ['base'],
};

/** @param {string} file below src/ */
function faultsOf(file) {
  const [module] = file.split('/');
  if (!USES[module]) return [`src/${file}: its folder has no place in scripts/check-includes.mjs`];
  const includes = readFileSync(`src/${file}`, 'utf8').matchAll(/^\s*#\s*include\s*["<](.+)[">]/gm);
  return [...includes].flatMap(([, header]) => {
    const path = header.startsWith('.') ? posix.join(posix.dirname(file), header) : header;
    const [used] = path.split('/');
    const allowed = !(used in USES) || used === module || USES[module].includes(used);
    return allowed ? [] : [`src/${file}: ${module} may not include ${header}`];
  });
}

const files = readdirSync('src', { recursive: true, encoding: 'utf8' });
const faults = files.filter((file) => /\.(c|h|cpp)$/.test(file)).flatMap(faultsOf);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length ? 1 : 0;
