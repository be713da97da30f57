// Plays a GLB in three.js.
import { AnimationMixer, LoopOnce, Vector3 } from 'three';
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

/** The clip's length in seconds, and at each of `times` every vertex's place in the world. */
export async function play(bytes, name, times, previous) {
  const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder);
  const { scene, animations } = await loader.parseAsync(new Uint8Array(bytes).buffer, '');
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
