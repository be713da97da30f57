// The inputs whose outputs are pinned, and the modes that each is trimmed in.
import { figure } from '../../examples/figure/figure.mjs';
import { DEEP, randomCase, SMALL } from '../properties/cases.mjs';
import { swayingArm, turn } from '../support/model.mjs';
import { asset, baked, keysOf, split } from '../unity/clip.mjs';

const GLTF_MODES = [
  '',
  '--minimize keys',
  '--dedup --constants one',
  '--meshopt --constants drop',
  '--tolerance 0.1%',
  '--tolerance 0.1% --minimize keys --planted 1',
  '--tolerance 0.1% --keep-values --keep-times 0.5',
  '--tolerance 0.1% --quantize --dedup --constants one',
  '--tolerance 0.1% --meshopt --dedup --constants drop',
];

const UNITY_MODES = [
  '',
  '--keep-last-keys --flat-slope 0.01',
  '--curve-tolerance 0.1%',
  '--curve-tolerance 0.001abs --keep-values',
  '--curve-tolerance position=1mm --curve-tolerance rotation=0.5deg',
];

function models() {
  const random = [1, 2, 3, 4, 5, 6].map((seed) => [`${seed}.glb`, randomCase(seed, SMALL).bytes]);
  return {
    ...Object.fromEntries(random),
    'deep.glb': randomCase(1, DEEP).bytes,
    'figure.glb': figure().glb(),
    'long.glb': swayingArm({ keys: 4500 }).glb(),
    'text.gltf': swayingArm({ clips: ['sway', 'again'] }).gltf(),
  };
}

function clips() {
  const rise = (time) => Math.min(0.8, Math.sin(2 * time));
  const position = baked(90, (time) => [rise(time), 1, time / 4]);
  const rotation = baked(90, (time) => turn([0, 1, 0], rise(time)));
  const clip = {
    position: [{ path: 'Hips', keys: position }],
    rotation: [{ path: 'Hips', keys: rotation }],
    euler: [{ path: 'Hips/Head', keys: baked(90, (time) => [30 * rise(time), 0, 5 * time]) }],
    float: [{ attribute: 'm_Alpha', keys: baked(90, rise) }],
    reference: [{ keys: keysOf([1, 1, 1, 2, 2, 3]) }],
    editor: split(position, 'm_LocalPosition', 'Hips'),
  };
  return { 'new.anim': asset(clip), 'old.anim': asset({ ...clip, unity: 5 }) };
}

export const SUITES = [
  { files: models(), modes: GLTF_MODES },
  { files: clips(), modes: UNITY_MODES },
  { files: { 'arm.glb': swayingArm().glb() }, modes: ['--max-size 3k', '--joint joint1=1mm'] },
];
