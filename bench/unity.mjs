// Times keytrim on one very large Unity clip, beside libyaml, and on a folder of small ones.
import { execFileSync } from 'node:child_process';
import { appendFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { KEYTRIM, ROOT, temporaryFolder, writeFiles } from '../tests/support/program.mjs';
import { asset, baked, keysOf, split } from '../tests/unity/clip.mjs';
import { count, digits, fastest, table } from './measure.mjs';

const LARGE_BYTES = 200e6;
const SMALL_CLIPS = 5000;
const TOLERANCE = ['--curve-tolerance', '0.001abs'];

/** One joint of a baked take: it turns and moves, and its scale is constant. @param {number} frames */
function joint(frames) {
  const angle = (/** @type {number} */ t) => 0.4 * Math.sin(2.1 * t) + 0.1 * Math.sin(7.3 * t);
  const [x, y, z] = [0.36, 0.48, 0.8];
  const turn = baked(frames, (t) =>
    [x, y, z].map((axis) => axis * Math.sin(angle(t))).concat(Math.cos(angle(t))),
  );
  const move = baked(frames, (t) => [angle(t + 1), 0.25, angle(t / 3)]);
  const size = baked(frames, () => [1, 1, 1]);
  return {
    rotation: [{ keys: turn }],
    position: [{ keys: move }],
    scale: [{ keys: size }],
    editor: [
      ...split(turn, 'm_LocalRotation'),
      ...split(move, 'm_LocalPosition'),
      ...split(size, 'm_LocalScale'),
    ],
  };
}

/** Writes a minute-long clip with as many joints as fill LARGE_BYTES. @param {string} file */
function writeLargeClip(file) {
  const text = asset(joint(1800));
  const joints = Math.ceil(LARGE_BYTES / text.length);
  // Every second piece is the curves of one section.
  text.split(/((?:^ {2}- curve:\n(?: {4}.*\n)+)+)/m).forEach((piece, i) => {
    for (let n = 0; n < (i % 2 ? joints : 1); n++) {
      appendFileSync(file, piece.replaceAll('path: \n', `path: Hips/Joint${n}\n`));
    }
  });
}

/** @param {string} folder */
function writeSmallClips(folder) {
  for (let n = 0; n < SMALL_CLIPS; n++) {
    const float = [
      { keys: keysOf([0, 1, 1, 1, n]) },
      { attribute: 'm_IsActive', keys: keysOf([1, 1]) },
    ];
    writeFiles(folder, { [`${n % 50}/${n}.anim`]: asset({ float, editor: float }) });
  }
}

const folder = temporaryFolder();
const [large, small, parser] = ['large.anim', 'small', 'parse_yaml'].map((name) =>
  join(folder, name),
);
execFileSync(process.env.CC ?? 'cc', [
  '-O2',
  join(ROOT, 'bench/parse_yaml.c'),
  '-lyaml',
  '-o',
  parser,
]);
writeLargeClip(large);
writeSmallClips(small);

const oneCore = [large, '-o', join(folder, 'out.anim'), '--jobs', '1'];
const yaml = fastest(parser, [large]);
const lossless = fastest(KEYTRIM, oneCore);
const clip = `A ${count(statSync(large).size / 1e6)} MB clip on one core`;
const clips = `A folder of ${count(SMALL_CLIPS)} small clips`;

/** @type {[string, import('./measure.mjs').Cost][]} */
const rows = [
  [`${clip}, parsed by libyaml`, yaml],
  [`${clip}, trimmed without loss and written`, lossless],
  [`The same with \`${TOLERANCE.join(' ')}\``, fastest(KEYTRIM, [...oneCore, ...TOLERANCE])],
  [`${clips}, simulated`, fastest(KEYTRIM, [small])],
  [`${clips}, written to another folder`, fastest(KEYTRIM, [small, '-o', join(folder, 'out')])],
];
console.log(
  table(
    ['Work', 'Seconds', 'CPU seconds', 'Peak MB'],
    rows.map(([work, cost]) => [
      work,
      digits(cost.seconds),
      digits(cost.cpu),
      count(cost.megabytes),
    ]),
  ),
);
console.log(
  `\nLossless trimming is ${digits(yaml.seconds / lossless.seconds)} times as fast as libyaml's ` +
    `parsing by the clock, and ${digits(yaml.cpu / lossless.cpu)} times by CPU time.`,
);
