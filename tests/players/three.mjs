// Plays a GLB in three.js.
import { AnimationClip, AnimationMixer, AnimationUtils, LoopOnce, Vector3 } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';

function verticesOf(scene) {
  const [places, vertex] = [[], new Vector3()];
  scene.updateMatrixWorld(true);
  scene.traverse((mesh) => {
    for (let i = 0; mesh.isMesh && i < mesh.geometry.attributes.position.count; i++) {
      places.push(mesh.getVertexPosition(i, vertex).applyMatrix4(mesh.matrixWorld).toArray());
    }
  });
  return places;
}

/** `plugin` is keytrim's, for a packed file. */
export function load(bytes, plugin) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  if (plugin) loader.register(plugin);
  return loader.parseAsync(new Uint8Array(bytes).buffer, '');
}

/** At each of `times`, every vertex's place while the layers of mixes.test.mjs play together. */
export async function mix(bytes, layers, times, plugin) {
  const { scene, animations } = await load(bytes, plugin);
  const named = (name) => AnimationClip.findByName(animations, name);
  const mixer = new AnimationMixer(scene);
  for (const { name, weight = 1, mask, over } of layers) {
    const clip = named(name);
    if (mask) clip.tracks = clip.tracks.filter((track) => mask(track.name.split('.')[0]));
    if (over) AnimationUtils.makeClipAdditive(clip, 0, named(over));
    mixer.clipAction(clip).setEffectiveWeight(weight).play();
  }
  return times.map((time) => {
    mixer.setTime(time);
    return verticesOf(scene);
  });
}

/** The clip's length in seconds, and at each of `times` every vertex's place in the world. */
export async function play(bytes, name, times, previous) {
  const { scene, animations } = await load(bytes);
  const clip = animations.find((animation) => animation.name === name);
  const mixer = new AnimationMixer(scene);
  const action = mixer.clipAction(clip).setLoop(LoopOnce);
  action.clampWhenFinished = true;
  if (previous) {
    const first = mixer.clipAction(animations.find((other) => other.name === previous)).play();
    mixer.update(0.3);
    first.crossFadeTo(action.play(), 0.1);
    mixer.update(0.2);
  }
  const poses = times.map((time) => {
    action.reset().play();
    mixer.setTime(time);
    return verticesOf(scene);
  });
  return { seconds: clip.duration, poses };
}
