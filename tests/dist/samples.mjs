// The files that the packages are tried on.
import { draco } from '@gltf-transform/functions';
import draco3d from 'draco3dgltf';
import { figure } from '../../examples/figure/figure.mjs';
import { gltfpack, io } from '../judge/gltf/rivals.mjs';
import { DEEP, randomCase } from '../properties/cases.mjs';
import { swayingArm, turn } from '../support/model.mjs';
import { asset, baked } from '../unity/clip.mjs';

/** The text of a Unity clip that rests for a second, then moves. */
export function recordedClip() {
  const wave = (t) => Math.sin(3 * Math.max(0, t - 1)) ** 2;
  const curves = (motion) => [{ keys: baked(91, motion) }];
  return asset({
    rotation: curves((t) => turn([1, 2, 0], wave(t))),
    euler: curves((t) => [50 * wave(t), 20 * t, 5]),
    position: curves((t) => [0, wave(t), 0]),
    float: curves(wave),
  });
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
