// One input gives one output, whatever the threads and whatever the build. The program runs on four
// threads, and is held against KEYTRIM_REFERENCE, or else itself, on one. This is also the work that
// ThreadSanitizer watches: files, clips, the windows of a long clip and the limbs of a rig.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { swayingArm, turn } from '../support/model.mjs';
import { KEYTRIM, succeed, temporaryFolder } from '../support/program.mjs';
import { asset, baked } from '../unity/clip.mjs';
import { DEEP, randomCase, SMALL } from './cases.mjs';
import { seeds } from './random.mjs';

const REFERENCE = process.env.KEYTRIM_REFERENCE ?? KEYTRIM;

const randomModels = (name, shape, count) =>
  Object.fromEntries(
    seeds(count).map((seed) => [`${name}${seed}.glb`, randomCase(seed, shape).bytes]),
  );

function unityClip() {
  const float = [1, 2, 3, 4, 5, 6].map((rate) => ({
    path: `Joint${rate}`,
    keys: baked(300, (time) => Math.min(0.8, Math.sin(rate * time))),
  }));
  return asset({ float }, { float });
}

/** Three limbs on one root, which is its own rig. */
function unityLimbs() {
  const paths = ['A', 'A/B', 'A/B/C', 'A/D', 'A/D/E', 'A/F'];
  const bouncing = (i) => (t) => turn([1, 2, 3], 0.3 * Math.abs(Math.sin((2 + i) * t)));
  return asset({
    rotation: paths.map((path, i) => ({ path, keys: baked(100, bouncing(i)) })),
    position: paths.map((path) => ({
      path,
      keys: baked(100, (t) => [0.3, 0.01 * Math.sin(t), 0]),
    })),
  });
}

const GLTF_FLAGS = [
  [],
  ['--tolerance', '0.1%'],
  ['--tolerance', '0.1%', '--minimize', 'keys'],
  ['--tolerance', '0.1%', '--meshopt', '--dedup', '--constants', 'drop'],
];
const UNITY_FLAGS = [[], ['--curve-tolerance', '0.1%']];

const WORK = [
  ['many files', { ...randomModels('small', SMALL, 16), ...randomModels('deep', DEEP, 2) }],
  ['a file of several clips', { 'figure.glb': figure().glb() }],
  ['one long clip', { 'take.glb': swayingArm({ keys: 6000 }).glb() }],
  ['Unity curves', { 'clips.controller': unityClip() }, UNITY_FLAGS],
  ['a Unity rig', { 'limbs.anim': unityLimbs() }, [['--tolerance', '2mm', '--find-rigs']]],
];

for (const [work, files, runs = GLTF_FLAGS] of WORK) {
  const inputs = temporaryFolder(files);
  for (const flags of runs) {
    test(`${work} ${flags.join(' ')}`, () => {
      const [expected, actual] = [temporaryFolder(), temporaryFolder()];
      execFileSync(REFERENCE, [inputs, '-o', expected, '--jobs', '1', ...flags], { stdio: 'pipe' });
      succeed([inputs, '-o', actual, '--jobs', '4', ...flags]);
      const differs = (name) =>
        !readFileSync(join(expected, name)).equals(readFileSync(join(actual, name)));
      assert.deepEqual(Object.keys(files).filter(differs), []);
    });
  }
}
