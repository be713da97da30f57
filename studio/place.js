// Where a joint is most off. A node's origin may lie far from its mesh, as that of a face does.
import { SkinnedMesh, Vector3 } from 'three';

/** @import { Mesh, Object3D } from 'three' */
/** @import { Model } from './model.js' */
/** @import { Scene } from './stage.js' */
/**
 * @typedef {object} Place
 * @property {() => Vector3} at where it is in the original, however that is posed
 * @property {number} [error] how far off it is, if it is a vertex
 * @property {Mesh[]} meshes if the joint is a part of its own, that part in both models
 */

/** Looking at more would hold up the page, and find a neighbour. */
const MOST_VERTICES = 20_000;
/** How near to a line of sight a vertex blocks it, as a share of the model. */
const CLEARANCE = 0.035;
/** All around, from a little above. */
const DIRECTIONS = Array.from({ length: 12 }, (_, turn) =>
  new Vector3().setFromSphericalCoords(1, 1.3, (turn * Math.PI) / 6),
);

/** Evenly spread. @param {Mesh} mesh @param {number} total how many there are to choose from */
function someVertices({ geometry }, total) {
  const step = Math.ceil(total / MOST_VERTICES);
  const length = Math.ceil((geometry.attributes.position?.count ?? 0) / step) || 0;
  return Array.from({ length }, (_, i) => i * step);
}

/** As posed. @param {Mesh} mesh @param {number} vertex */
const placeOf = (mesh, vertex) =>
  mesh.getVertexPosition(vertex, new Vector3()).applyMatrix4(mesh.matrixWorld);

/** The vertices of a mesh that a node draws, or mostly carries. @param {Mesh} mesh @param {Object3D} node @param {Set<Object3D>} joints */
function verticesOf(mesh, node, joints) {
  const { position, skinIndex, skinWeight } = mesh.geometry.attributes;
  // A node with several primitives is a group of them.
  const drawn = mesh === node || (mesh.parent === node && !joints.has(mesh));
  const bone =
    mesh instanceof SkinnedMesh ? mesh.skeleton.bones.findIndex((own) => own === node) : -1;
  if (!position || (!drawn && bone < 0)) return [];
  const all = someVertices(mesh, position.count);
  const carries = (/** @type {number} */ vertex) =>
    [0, 1, 2, 3].some(
      (i) =>
        skinIndex.getComponent(vertex, i) === bone && skinWeight.getComponent(vertex, i) >= 0.5,
    );
  return drawn ? all : all.filter(carries);
}

/**
 * The vertex of a joint that is farthest off as both models are now posed, or else its origin.
 * @param {Scene} scene
 * @param {string} name
 * @returns {Place | undefined}
 */
export function worstPlace({ before, after }, name) {
  const node = before.joints.get(name);
  if (!node) return undefined;
  const joints = new Set(before.joints.values());
  /** @type {Place} */
  let place = { at: () => node.getWorldPosition(new Vector3()), meshes: [] };
  let worst = node.type === 'Bone' ? 0 : -1;
  before.meshes.forEach((mesh, index) => {
    const twin = after.meshes[index];
    for (const vertex of verticesOf(mesh, node, joints)) {
      const error = placeOf(mesh, vertex).distanceTo(placeOf(twin, vertex));
      if (!(error > worst)) continue;
      worst = error;
      place = {
        at: () => placeOf(mesh, vertex),
        error,
        meshes: node.type === 'Bone' ? [] : [mesh, twin],
      };
    }
  });
  return place;
}

/**
 * The direction nearest to `from` in which no vertex hides a place, or none if there is no such.
 * @param {Model} model as posed
 * @param {Vector3} place
 * @param {Vector3} from of unit length
 * @param {number} size of the model
 */
export function clearView({ meshes }, place, from, size) {
  const total = meshes.reduce(
    (sum, mesh) => sum + (mesh.geometry.attributes.position?.count ?? 0),
    0,
  );
  const offsets = meshes.flatMap((mesh) =>
    someVertices(mesh, total).map((vertex) => placeOf(mesh, vertex).sub(place).divideScalar(size)),
  );
  const hides = (/** @type {Vector3} */ offset, /** @type {Vector3} */ direction) =>
    offset.dot(direction) > CLEARANCE &&
    offset.lengthSq() - offset.dot(direction) ** 2 < CLEARANCE ** 2;
  return [from, ...DIRECTIONS]
    .sort((a, b) => b.dot(from) - a.dot(from))
    .find((direction) => !offsets.some((offset) => hides(offset, direction)));
}
