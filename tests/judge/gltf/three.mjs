// Plays a GLB in three.js itself.
// @ts-nocheck
import { AnimationMixer, Vector3 } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { packGlb } from './asset.mjs';

const MOST_VERTICES = 400;
const [FRAMES, RATE] = [36, 24];

/** Loads a model afresh, less its materials, which need a browser. `vertices` is an even sample. */
export async function load(asset) {
  const { materials, textures, images, ...json } = structuredClone(asset.json);
  for (const { primitives } of json.meshes ?? [])
    for (const primitive of primitives) delete primitive.material;
  for (const key of ['extensionsUsed', 'extensionsRequired'])
    json[key] = json[key]?.filter((name) => !/texture|materials/.test(name));
  const { buffer } = new Uint8Array(packGlb(json, asset.chunk));
  const { scene, animations } = await new GLTFLoader()
    .setMeshoptDecoder(MeshoptDecoder)
    .parseAsync(buffer, '');
  const all = [];
  scene.traverse((mesh) => {
    for (let i = 0; mesh.isMesh && i < mesh.geometry.attributes.position.count; i++)
      all.push([mesh, i]);
  });
  const step = Math.ceil(all.length / MOST_VERTICES);
  return { scene, clips: animations, vertices: all.filter((_, i) => i % step === 0) };
}

/** The vertices' places, frame after frame, while the `[clip, weight]` layers play. */
export function record({ scene, vertices }, layers) {
  const mixer = new AnimationMixer(scene);
  for (const [clip, weight = 1] of layers) mixer.clipAction(clip).setEffectiveWeight(weight).play();
  const places = [];
  for (let frame = 0; frame < FRAMES; frame++) {
    mixer.update((frame ? 1 : 0.37) / RATE);
    scene.updateMatrixWorld(true);
    for (const [mesh, i] of vertices)
      places.push(mesh.getVertexPosition(i, new Vector3()).applyMatrix4(mesh.matrixWorld));
  }
  mixer.stopAllAction();
  return places;
}

export const farthest = (a, b) =>
  a.reduce((most, place, i) => Math.max(most, place.distanceTo(b[i])), 0);
