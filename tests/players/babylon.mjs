// Plays a GLB in Babylon.js, on the engine that draws nothing.
import BABYLON from 'babylonjs';
import 'babylonjs-loaders';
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

/** The clip's length in seconds, and at each of `times` every vertex's place in the world. */
export async function play(bytes, name, times, previous) {
  const engine = new BABYLON.NullEngine();
  try {
    const scene = new BABYLON.Scene(engine);
    scene.useRightHandedSystem = true;
    await BABYLON.AppendSceneAsync(new Uint8Array(bytes), scene, {
      pluginExtension: '.glb',
      pluginOptions: { gltf: { animationStartMode: 0, skipMaterials: true } },
    });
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
  } finally {
    engine.dispose();
  }
}
