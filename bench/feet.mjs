// How far a planted foot slides under keytrim, and under each peer's defaults.
import { basename } from 'node:path';
import { Asset } from '../tests/judge/gltf/asset.mjs';
import { readClips, sampleTimes } from '../tests/judge/gltf/clip.mjs';
import { compareMotion, plantedError } from '../tests/judge/gltf/motion.mjs';
import { clipsOf, gltfpack, rigOf, transform } from '../tests/judge/gltf/rivals.mjs';
import { Pose, Scene } from '../tests/judge/gltf/scene.mjs';
import { weigh } from '../tests/judge/gltf/weight.mjs';
import { succeed } from '../tests/support/program.mjs';
import { count, table } from './measure.mjs';

const SHARE = 0.001;
const KEYTRIM_RUNS = [
  [],
  ['--tolerance', '0.1%'],
  ['--tolerance', '0.1%', '--planted', '1'],
  ['--tolerance', '0.1%', '--meshopt'],
];

/** The judge's error of planted nodes, for the feet alone. @type {(scene: Scene, clip: any, other: any) => number} */
function slideOf(scene, clip, other) {
  const feet = [...scene.nodes.keys()].filter((node) => /foot|toe/i.test(scene.nodes[node].name));
  const times = sampleTimes([clip, other]);
  const slides = feet.map((foot) => {
    const [before, after] = [clip, other].map(({ tracks }) => {
      const pose = new Pose(scene, tracks);
      return times.map((time) => /** @type {number[]} */ ([...pose.at(time).world[foot].slice(9)]));
    });
    const errors = before.map((place, s) => Math.hypot(...place.map((x, c) => x - after[s][c])));
    return plantedError(times, before.flat(), errors, (SHARE * scene.size) / 2);
  });
  return Math.max(...slides);
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export async function feet(corpus) {
  const path = corpus.preferably('Soldier.glb');
  const asset = Asset.open(path);
  /** @type {any[]} */
  const clips = readClips(asset);
  const scene = new Scene(asset, clips);

  /** @type {(tool: string, output: Asset, played?: any[]) => string[]} */
  const row = (tool, output, played = clipsOf(output, clips.length)) => {
    const slide = Math.max(...clips.map((clip, c) => slideOf(scene, clip, played[c])));
    const { error } = compareMotion(scene, clips, played);
    const { keys, gzip } = weigh(output);
    return [
      tool,
      ...[slide, error].map((metres) => (1000 * metres).toFixed(3)),
      count(keys),
      count(gzip),
    ];
  };
  const rows = KEYTRIM_RUNS.map((flags) => {
    const output = new Asset(succeed([path, '-o', '-', ...flags]).stdoutBytes);
    return row(`\`${['keytrim', ...flags].join(' ')}\``, output, readClips(output));
  });
  rows.push(
    row('`gltf-transform resample`', await transform(rigOf(asset), 1e-4)),
    row('`gltfpack`', await gltfpack(rigOf(asset), '')),
    row('`gltfpack -cc`', await gltfpack(rigOf(asset), '-cc')),
  );
  const tool = `\`${basename(path)}\` through`;
  return table([tool, 'Foot slide, mm', 'Largest error, mm', 'Keys', 'Gzipped bytes'], rows);
}
