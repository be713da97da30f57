// Plays a GLB in Babylon.js, on the engine that draws nothing.
import BABYLON from 'babylonjs';
import LOADERS from 'babylonjs-loaders';
import { MeshoptDecoder } from 'meshoptimizer';

const FRAMES_PER_SECOND = 60; // the loader's unit of time

BABYLON.Logger.LogLevels = BABYLON.Logger.ErrorLogLevel;
// Left alone, Babylon.js would download this same decoder.
BABYLON.MeshoptCompression._Default = {
  decodeGltfBufferAsync: (source, count, stride, mode, filter) =>
    MeshoptDecoder.decodeGltfBufferAsync(count, stride, source, mode, filter),
};

function verticesOf({ transformNodes, skeletons, meshes }) {
  for (const node of [...transformNodes, ...meshes]) node.computeWorldMatrix(true);
  for (const skeleton of skeletons) skeleton.prepare(true);
  return meshes.flatMap((mesh) => {
    const local = mesh.getPositionData(true, true) ?? [];
    return Array.from({ length: local.length / 3 }, (_, i) => {
      const vertex = BABYLON.Vector3.FromArray(local, 3 * i);
      return BABYLON.Vector3.TransformCoordinates(vertex, mesh.getWorldMatrix()).asArray();
    });
  });
}

/** Loads a file into a scene of its own, for `use`. `plugin` is keytrim's, for a packed file. */
async function withScene(bytes, plugin, use) {
  const engine = new BABYLON.NullEngine();
  try {
    if (plugin) LOADERS.GLTF2.registerGLTFExtension('KEYTRIM_animation', true, plugin);
    const scene = new BABYLON.Scene(engine);
    scene.useRightHandedSystem = true;
    await BABYLON.AppendSceneAsync(new Uint8Array(bytes), scene, {
      pluginExtension: '.glb',
      pluginOptions: { gltf: { animationStartMode: 0, skipMaterials: true } },
    });
    return use(scene);
  } finally {
    LOADERS.GLTF2.unregisterGLTFExtension('KEYTRIM_animation');
    engine.dispose();
  }
}

/** At each of `times`, every vertex's place while the layers of mixes.test.mjs play together. */
export const mix = (bytes, layers, times, plugin) =>
  withScene(bytes, plugin, (scene) => {
    for (const { name, weight = 1, mask, over } of layers) {
      const group = scene.getAnimationGroupByName(name);
      if (mask) {
        const names = scene.transformNodes.map((node) => node.name).filter(mask);
        group.mask = new BABYLON.AnimationGroupMask(names);
      }
      if (over) BABYLON.AnimationGroup.MakeAnimationAdditive(group, { referenceFrame: 0 });
      group.weight = weight;
      group.start(true);
    }
    scene._animate(0);
    return times.map((time, i) => {
      scene._animate(1000 * (time - (times[i - 1] ?? 0)));
      return verticesOf(scene);
    });
  });

/** The clip's length in seconds, and at each of `times` every vertex's place in the world. */
export const play = (bytes, name, times, previous) =>
  withScene(bytes, undefined, (scene) => {
    if (previous) {
      const first = scene.getAnimationGroupByName(previous).start().pause();
      first.goToFrame(0.3 * FRAMES_PER_SECOND);
      first.stop();
    }
    const group = scene.getAnimationGroupByName(name).start().pause();
    const poses = times.map((time) => {
      group.goToFrame(time * FRAMES_PER_SECOND);
      return verticesOf(scene);
    });
    return { seconds: group.to / FRAMES_PER_SECOND, poses };
  });
