// What bench/interfaces.mjs times: each feature on a small and a large input, as each interface asks
// for it. Neither input is among those that the search was tuned on.
import { basename, join } from 'node:path';
import { figure } from '../examples/figure/figure.mjs';
import { turn } from '../tests/support/model.mjs';
import { succeed, temporaryFolder } from '../tests/support/program.mjs';
import { creature } from '../tests/support/synthetic.mjs';
import { asset, baked } from '../tests/unity/clip.mjs';

/**
 * @typedef {object} Feature
 * @property {string} label
 * @property {string} input a path
 * @property {import('../packaging/npm/package/index.js').TrimOptions} [options] with flags' names
 * @property {string} [compared] the path of a second file
 * @property {string} [added] the same
 * @property {string[]} [call] the words for call.c
 * @property {boolean} [vite] whether the plug-in has it
 * @property {boolean} [studio]
 */

/** A baked Unity clip of five chains, which is its own rig. @param {number} frames */
function unityClip(frames) {
  const joints = Array.from({ length: 25 }, (_, i) => ({
    path: `Limb${i % 5}${'/Joint'.repeat(i / 5)}`,
    angle: (/** @type {number} */ t) => 0.3 * Math.sin((1 + i / 9) * t) + 0.1 * Math.sin(5 * t + i),
  }));
  return asset({
    rotation: joints.map(({ path, angle }) => ({
      path,
      keys: baked(frames, (t) => turn([1, 2, 3], angle(t))),
    })),
    position: joints.map(({ path }) => ({ path, keys: baked(frames, () => [0, 0.2, 0]) })),
  });
}

export const INPUTS = {
  small: () => ({ 'model.glb': figure().glb(), 'clip.anim': unityClip(60) }),
  large: () => ({
    'model.glb': creature({ limbs: 13, keys: 600, clips: 12, vertices: 50_000 }),
    'clip.anim': unityClip(600),
  }),
};

/** The first is the plain run that the others are set against. @param {keyof typeof INPUTS} size @returns {Feature[]} */
export function featuresFor(size) {
  const folder = temporaryFolder(INPUTS[size]());
  const [input, clip, trimmed, packed, split] = [
    ...['model.glb', 'clip.anim', 'trimmed.glb', 'packed.glb', 'split/'],
  ].map((name) => join(folder, name));
  const tolerance = '0.1%';
  const prepare = (/** @type {string[]} */ ...flags) =>
    JSON.parse(succeed([input, '--json', ...flags]).stdout).files[0];
  const { bytes, gzip_bytes: gzip } = prepare('-o', trimmed, '--tolerance', '0.2%').after;
  prepare('-o', packed, '--tolerance', tolerance, '--pack');
  const added = join(split, basename(prepare('-o', split, '--split-clips').clip_files[0].name));

  const everywhere = { input, vite: true, studio: true };
  return [
    { label: '`--tolerance 0.1%`', options: { tolerance }, call: ['plain'], ...everywhere },
    { label: 'Lossless', call: ['lossless'], ...everywhere },
    {
      label: '`--for three`',
      options: { tolerance, for: 'three' },
      call: ['three'],
      ...everywhere,
    },
    { label: '`--pack`', options: { tolerance, pack: true }, call: ['pack'], ...everywhere },
    { label: '`--no-pack`', input: packed, options: { pack: false }, call: ['unpack'], vite: true },
    { label: '`--max-size`', options: { maxSize: bytes }, call: ['size', bytes], ...everywhere },
    { label: '`--max-gzip`', options: { maxGzip: gzip }, call: ['gzip', gzip], ...everywhere },
    {
      label: '`--json`',
      input,
      options: { tolerance, exactGzip: true },
      call: ['json'],
      studio: true,
    },
    {
      label: '`--report`',
      input,
      options: { tolerance, report: true },
      call: ['report'],
      studio: true,
    },
    { label: '`compare`', input, compared: trimmed, call: ['compare', trimmed] },
    { label: '`--split-clips`', input, options: { tolerance, splitClips: true }, call: ['split'] },
    { label: '`--add-clips`', input, options: { tolerance }, added, call: ['add', added] },
    { label: '`--gltfpack`', input, options: { tolerance, gltfpack: true }, vite: true },
    { label: 'Unity, lossless', input: clip, call: ['lossless'], studio: true },
    {
      label: 'Unity, by curve',
      input: clip,
      options: { curveTolerance: tolerance },
      call: ['curves'],
      studio: true,
    },
    {
      label: 'Unity, on a rig',
      input: clip,
      options: { tolerance, findRigs: true },
      call: ['rig'],
      studio: true,
    },
  ];
}
