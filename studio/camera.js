// The camera: it frames a clip, follows a travelling body or a joint, and obeys mouse, touch and keys.
import { Box3, MathUtils, PerspectiveCamera, Vector3 } from 'three';
import { OrbitControls } from 'three/addons/controls/OrbitControls.js';

/** @import { Model } from './model.js' */

const FIELD_OF_VIEW = 28;
const OPENING_DIRECTION = new Vector3(0.45, 0.22, 1).normalize();
/** More samples frame a quick motion better, and delay a change of clip. */
const SAMPLED_POSES = 24;
/** The height of a close-up, as a share of the model. */
const CLOSE_UP = 0.3;
const [TURN, SHIFT, ZOOM] = [0.15, 30, 0.8];

export class Camera {
  view = new PerspectiveCamera(FIELD_OF_VIEW);
  /** What the whole view holds, as the clip starts. */
  box = new Box3();
  /** The longest side of the model. */
  size = 1;
  #controls;
  /** @type {(() => Vector3) | undefined} */
  #body;
  /** The place of what is followed. @type {(() => Vector3) | undefined} */
  #followed;
  #place = new Vector3();
  /** From the body's centre to the box's. */
  #offset = new Vector3();

  /** @param {HTMLCanvasElement} canvas @param {() => void} onChange */
  constructor(canvas, onChange) {
    this.#controls = new OrbitControls(this.view, canvas);
    this.#controls.addEventListener('change', onChange);
    canvas.addEventListener('keydown', (event) => this.#moveByKey(event));
  }

  get target() {
    return this.#controls.target;
  }

  /** From what it looks at, to it. */
  get direction() {
    return this.view.position.clone().sub(this.target).normalize();
  }

  /** @param {KeyboardEvent} event */
  #moveByKey(event) {
    const controls = this.#controls;
    const arrows = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
    const [x, y] = arrows[/** @type {keyof arrows} */ (event.key)] ?? [0, 0];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === '+' || event.key === '=') controls.dollyIn(ZOOM);
    else if (event.key === '-') controls.dollyOut(ZOOM);
    else if (!x && !y) return;
    else if (event.shiftKey) controls.pan(x * SHIFT, y * SHIFT);
    else if (x) controls.rotateLeft(x * TURN);
    else controls.rotateUp(y * TURN);
    event.preventDefault();
  }

  /** Finds the room that a clip needs. @param {Model} model @param {number} start @param {number} end */
  measure(model, start, end) {
    const [centres, joints, place] = [new Box3(), new Box3(), new Vector3()];
    for (let sample = SAMPLED_POSES; sample >= 0; sample--) {
      model.pose(MathUtils.lerp(start, end, sample / SAMPLED_POSES));
      centres.expandByPoint(model.centre());
      for (const node of model.joints.values()) {
        if (node.type === 'Bone' || node.type === 'Mesh')
          joints.expandByPoint(node.getWorldPosition(place));
      }
    }
    this.box = model.bounds();
    const longest = (/** @type {Box3} */ box) => Math.max(...box.getSize(new Vector3()).toArray());
    if (!(longest(this.box) > 0))
      this.box.setFromCenterAndSize(model.centre(), place.setScalar(longest(joints) || 1));
    this.size = longest(this.box);
    const travels = longest(centres) > this.size * 0.6;
    // A target of inverse kinematics may lie far off, so the joints widen the view only so far.
    if (!travels) this.box.union(joints.intersect(this.box.clone().expandByScalar(this.size / 4)));
    this.#body = travels ? () => model.centre() : undefined;
    this.#offset = this.box
      .getCenter(new Vector3())
      .sub(travels ? model.centre() : place.setScalar(0));
  }

  /** Shows the whole model. @param {boolean} fromFront */
  showAll(fromFront) {
    const { x, y, z } = this.box.getSize(new Vector3());
    const height = Math.max(y, Math.hypot(x, z) / this.view.aspect, Math.max(x, z) / 3) * 1.22;
    if (fromFront) this.view.position.copy(this.target).add(OPENING_DIRECTION);
    this.#aim(this.#body, this.#offset, height + Math.min(x, z) / 4);
  }

  /** Closes in on a moving place, and follows it. @param {() => Vector3} place @param {Vector3} from a direction */
  closeIn(place, from) {
    this.view.position.addVectors(this.target, from);
    const height = (this.size * CLOSE_UP) / Math.min(this.view.aspect, 1);
    this.#aim(place, new Vector3(), height);
  }

  /** @param {(() => Vector3) | undefined} followed @param {Vector3} offset @param {number} height of the view there */
  #aim(followed, offset, height) {
    const distance = height / 2 / Math.tan(MathUtils.degToRad(FIELD_OF_VIEW / 2));
    const back = this.view.position.clone().sub(this.target).setLength(distance);
    this.#followed = followed;
    this.#place = followed?.() ?? new Vector3();
    this.target.addVectors(this.#place, offset);
    this.view.position.addVectors(this.target, back);
    Object.assign(this.#controls, { minDistance: this.size / 500, maxDistance: this.size * 100 });
    this.#controls.update();
  }

  /** Call it when the model is posed, before drawing. */
  update() {
    const place = this.#followed?.() ?? this.#place;
    const step = place.clone().sub(this.#place);
    this.#place = place;
    this.target.add(step);
    this.view.position.add(step);
    const distance = this.#controls.getDistance();
    Object.assign(this.view, { near: distance / 50, far: distance * 10 + this.size * 10 });
    this.view.updateProjectionMatrix();
    this.view.updateMatrixWorld();
  }
}
