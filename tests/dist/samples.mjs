// The files that the packages are tried on.
import { draco } from '@gltf-transform/functions';
import draco3d from 'draco3dgltf';
import { figure } from '../../examples/figure/figure.mjs';
import { gltfpack, io } from '../judge/gltf/rivals.mjs';
import { DEEP, randomCase } from '../properties/cases.mjs';
import { frames, swayingArm, turn } from '../support/model.mjs';

/** One curve of a Unity clip, with a key on each frame. `motion` gives a number or a vector. */
function unityCurve(motion, binding) {
  const spell = (numbers) => {
    const parts = numbers.map((x, c) => `${'xyzw'[c]}: ${x.toPrecision(7)}`);
    return numbers.length > 1 ? `{${parts.join(', ')}}` : numbers[0].toPrecision(7);
  };
  const keys = frames(91).map((time) => {
    const [value, later] = [time, time + 1e-6].map((t) => [motion(t)].flat());
    const slope = spell(value.map((x, c) => (later[c] - x) / 1e-6));
    return `      - time: ${time.toPrecision(8)}
        value: ${spell(value)}
        inSlope: ${slope}
        outSlope: ${slope}
        tangentMode: 0\n`;
  });
  const wraps = '      m_PreInfinity: 2\n      m_PostInfinity: 2';
  return `  - curve:\n      serializedVersion: 2\n      m_Curve:\n${keys.join('')}${wraps}\n    ${binding}`;
}

/** The text of a Unity clip that rests for a second, then moves. */
export function recordedClip() {
  const wave = (t) => Math.sin(3 * Math.max(0, t - 1)) ** 2;
  return `%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!74 &7400000
AnimationClip:
  m_Name: take
  serializedVersion: 6
  m_RotationCurves:
${unityCurve((t) => turn([1, 2, 0], wave(t)), 'path: hips')}
  m_EulerCurves:
${unityCurve((t) => [50 * wave(t), 20 * t, 5], 'path: head')}
  m_PositionCurves:
${unityCurve((t) => [0, wave(t), 0], 'path: hips')}
  m_FloatCurves:
${unityCurve(wave, 'attribute: blendShape.smile\n    path: face\n    classID: 137')}
  m_SampleRate: 30
`;
}

/** Files that between them reach every reader, decoder and way of reducing. */
export async function manySamples() {
  const walker = figure().glb();
  io.registerDependencies({ 'draco3d.encoder': await draco3d.createEncoderModule() });
  const document = await io.readBinary(walker);
  const arm = swayingArm({ keys: 1500 });
  const random = [1, 2, 3, 4, 5, 6, 7, 8].map((seed) => [`${seed}.glb`, randomCase(seed).bytes]);
  return {
    ...Object.fromEntries(random),
    'deep.glb': randomCase(1, DEEP).bytes,
    'figure.glb': walker,
    'draco.glb': await io.writeBinary(await document.transform(draco())),
    'meshopt.glb': (await gltfpack(walker, '-cc')).bytes,
    'long.gltf': arm.gltf('long.bin'),
    'long.bin': arm.binary(),
    'take.anim': recordedClip(),
  };
}
