// A loaded model that can be posed at any time of any clip, and measured for the camera.
import { createVRMAnimationClip } from '@pixiv/three-vrm-animation';
import {
  AnimationMixer,
  Box3,
  Light,
  LoopOnce,
  Mesh,
  PropertyBinding,
  SkinnedMesh,
  Texture,
  Vector3,
} from 'three';

/** @import { VRMCore } from '@pixiv/three-vrm-core' */
/** @import { AnimationAction, AnimationClip, Material, Object3D } from 'three' */
/** @import { GLTF } from 'three/addons/loaders/GLTFLoader.js' */

/** @param {GLTF} gltf @returns {Map<string, Object3D>} its nodes, by the names that keytrim uses */
function namedNodes({ scene, parser }) {
  const nodes = new Map();
  scene.traverse((object) => {
    const index = parser.associations.get(object)?.nodes;
    if (index !== undefined) nodes.set(parser.json.nodes[index].name || `#${index}`, object);
  });
  return nodes;
}

export class Model {
  /** @type {Mesh<any, Material>[]} */
  meshes = [];
  /** The bones, and the nodes that a clip moves, by themselves or through a parent. @type {Map<string, Object3D>} */
  joints = new Map();
  /** @type {AnimationClip[]} */
  #clips;
  /** @type {VRMCore | undefined} */
  #vrm;
  /** @type {AnimationAction[]} */
  #actions = [];
  #mixer;

  /** @param {GLTF} gltf has the meshes @param {GLTF} animated has the clips; usually the same */
  constructor(gltf, animated) {
    this.gltf = gltf;
    this.root = gltf.scene;
    this.#mixer = new AnimationMixer(this.root);
    this.#clips = animated.animations;
    const [vrm, motions] = [gltf.userData.vrmCore, animated.userData.vrmAnimations];
    if (vrm && motions) {
      this.#vrm = vrm;
      this.#clips = motions.map((/** @type {any} */ motion) => createVRMAnimationClip(motion, vrm));
    }
    // VRM 0 faces the other way.
    if (vrm?.meta.metaVersion === '0') this.root.rotation.y = Math.PI;
    this.root.traverse((object) => {
      // A skinned mesh leaves the bounds of its rest pose, and the stage has its own light.
      object.frustumCulled = false;
      if (object instanceof Light) object.layers.disableAll();
      if (object instanceof Mesh) this.meshes.push(object);
    });
    const tracks = this.#clips.flatMap((clip) => clip.tracks.map(({ name }) => name));
    const targets = new Set(
      [...new Set(tracks)].map((name) => PropertyBinding.parseTrackName(name).nodeName),
    );
    const moving = new Set();
    for (const [name, node] of namedNodes(gltf)) {
      const carried = node.parent && moving.has(node.parent);
      if (carried || node.type === 'Bone' || targets.has(node.name || node.uuid)) {
        this.joints.set(name, node);
        moving.add(node);
      }
    }
  }

  /** The indices of the clips that share no channel with another. */
  independentClips() {
    const users = new Map();
    for (const { name } of this.#clips.flatMap((clip) => clip.tracks)) {
      users.set(name, (users.get(name) ?? 0) + 1);
    }
    return this.#clips.flatMap(({ tracks }, index) =>
      tracks.every(({ name }) => users.get(name) === 1) ? index : [],
    );
  }

  /** @param {number[]} indices of clips to play at once; none gives the rest pose */
  play(indices) {
    this.#mixer.stopAllAction();
    this.#actions = indices
      .flatMap((index) => this.#clips[index] ?? [])
      .map((clip) => this.#mixer.clipAction(clip).setLoop(LoopOnce, 1).play());
  }

  /** @param {number} time */
  pose(time) {
    for (const action of this.#actions) Object.assign(action, { time, paused: true });
    this.#mixer.update(0);
    this.#vrm?.update(0);
    this.gltf.userData.vrmNodeConstraintManager?.update();
    this.root.updateMatrixWorld(true);
  }

  /** The mean of the joints' places, as posed. */
  centre() {
    const [sum, place] = [new Vector3(), new Vector3()];
    for (const node of this.joints.values()) sum.add(place.setFromMatrixPosition(node.matrixWorld));
    return sum.divideScalar(this.joints.size || 1);
  }

  /** The box around the meshes that move, as posed, or around all if none does. */
  bounds() {
    const joints = new Set(this.joints.values());
    /** @param {Object3D | null} node @returns {boolean} */
    const carried = (node) => node !== null && (joints.has(node) || carried(node.parent));
    const moving = this.meshes.filter(
      (mesh) => mesh instanceof SkinnedMesh || mesh.morphTargetInfluences || carried(mesh),
    );
    const box = new Box3();
    for (const mesh of moving.length ? moving : this.meshes) {
      if (mesh instanceof SkinnedMesh) mesh.computeBoundingBox();
      box.expandByObject(mesh);
    }
    return box;
  }

  /** Frees what the graphics card holds. @param {{ textures: boolean }} what may be shared */
  dispose({ textures }) {
    for (const mesh of this.meshes) {
      mesh.geometry.dispose();
      mesh.material.dispose();
      if (mesh instanceof SkinnedMesh) mesh.skeleton.dispose();
      for (const value of textures ? Object.values(mesh.material) : []) {
        if (value instanceof Texture) value.dispose();
      }
    }
  }
}
