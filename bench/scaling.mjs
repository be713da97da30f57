// Whether time keeps in step with the input, and how the largest inputs fare.
import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { KEYTRIM, temporaryFolder } from '../tests/support/program.mjs';
import { constantTrack, creature } from '../tests/support/synthetic.mjs';
import { asset, baked } from '../tests/unity/clip.mjs';
import { count, digits, fastest, MODES, table, timed } from './measure.mjs';

/**
 * @typedef {import('./corpus.mjs').Corpus} Corpus
 * @typedef {object} Case
 * @property {string} what
 * @property {number} from the smaller amount
 * @property {(amount: number) => string} make writes an input, and returns its path
 * @property {string[][]} [modes] the flags for each column, if not those of MODES
 */

/** @param {string | Uint8Array} content */
const file = (content, name = 'in.glb') => join(temporaryFolder({ [name]: content }), name);

/** @param {number} files */
function folderOf(files) {
  const bytes = creature({ limbs: 1, keys: 30, vertices: 50 });
  return temporaryFolder(
    Object.fromEntries(Array.from({ length: files }, (_, i) => [`${i}.glb`, bytes])),
  );
}

/** @param {number} curves */
function unityClip(curves) {
  const keys = baked(60, (time) => Math.min(0.8, Math.sin(3 * time)));
  const float = Array.from({ length: curves }, (_, i) => ({ keys, path: `Joint${i}` }));
  return file(asset({ float, editor: float }), 'in.anim');
}

/** @param {Corpus} corpus @returns {Case[]} */
const casesOf = (corpus) => [
  { what: 'Seconds of a take', from: 60, make: (seconds) => corpus.take(seconds).path },
  {
    what: 'Joints',
    from: 200,
    make: (joints) => file(creature({ limbs: joints / 5, vertices: 6000 })),
  },
  { what: 'Depth of a chain', from: 100, make: (depth) => file(creature({ limbs: 1, depth })) },
  { what: 'Clips', from: 20, make: (clips) => file(creature({ clips })) },
  { what: 'Vertices', from: 50_000, make: (vertices) => file(creature({ vertices })) },
  { what: 'Morph targets', from: 30, make: (morphs) => file(creature({ morphs })) },
  { what: 'Keys of a constant track', from: 100_000, make: (keys) => file(constantTrack(keys)) },
  { what: 'Unity curves', from: 400, make: unityClip, modes: [[], ['--curve-tolerance', '0.1%']] },
  { what: 'Files', from: 200, make: folderOf },
];

/** @param {Case} scaled */
function scalingRow({ what, from, make, modes = Object.values(MODES) }) {
  const inputs = [from, 10 * from].map((amount) => make(amount));
  const cells = modes.map((flags) => {
    const [small, large] = inputs.map((input) => {
      const output = join(temporaryFolder(), statSync(input).isDirectory() ? '' : 'out');
      return fastest(KEYTRIM, [input, '-o', output, '--jobs', '1', ...flags]).cpu;
    });
    return `${(large / small).toFixed(1)} × (${digits(large)} s)`;
  });
  const unused = Array(Object.keys(MODES).length - cells.length).fill('–');
  return [what, `${count(from)} → ${count(10 * from)}`, ...cells, ...unused];
}

/** @param {Corpus} corpus */
export function scaling(corpus) {
  return table(['Ten times the', 'Amount', ...Object.keys(MODES)], casesOf(corpus).map(scalingRow));
}

/** @param {string} label @param {string} input */
function largeRow(label, input) {
  const output = join(temporaryFolder(), 'out.glb');
  const cells = Object.values(MODES).map((flags) => {
    const { seconds, megabytes } = timed(KEYTRIM, [input, '-o', output, ...flags]);
    return `${digits(seconds)} s, ${count(megabytes)} MB`;
  });
  const row = [label, `${count(statSync(input).size / 1e6)} MB`, ...cells];
  for (const path of [input, output]) rmSync(path);
  return row;
}

/** @param {Corpus} corpus */
export function large(corpus) {
  const { label, path } = corpus.take(3600);
  const library = { limbs: 13, keys: 475, clips: 400 };
  return table(
    ['Input', 'File', ...Object.keys(MODES)],
    [largeRow(label, path), largeRow(`${library.clips} clips`, file(creature(library)))],
  );
}
