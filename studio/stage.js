// Draws the original and the trimmed model, side by side or overlaid, at the clock's time.
import {
  DirectionalLight,
  MeshBasicMaterial,
  NeutralToneMapping,
  PMREMGenerator,
  Scene,
  Vector3,
  WebGLRenderer,
} from 'three';
import { RoomEnvironment } from 'three/addons/environments/RoomEnvironment.js';
import { clock } from '../src/report/web/clock.js';
import { Camera } from './camera.js';
import { Difference } from './difference.js';
import { Ground } from './ground.js';
import { Loader } from './load.js';
import { Model } from './model.js';

/** @import { Object3D } from 'three' */
/** @import { Asset, Source } from './files.js' */

/** A larger map gives sharper reflections, and a slower start. */
const ENVIRONMENT_SIZE = 64;
/** In CSS pixels: a press that moves further is a drag, and a joint further off is not meant. */
const [CLICK_SLACK, PICK_REACH] = [4, 40];

export class Stage {
  #renderer;
  #loader;
  #camera;
  #ground = new Ground();
  #scene = new Scene();
  /** The original, when overlaid. It is pushed back, so it shows only where it stands out. */
  #ghost = new MeshBasicMaterial({
    color: '#2f7df0',
    transparent: true,
    opacity: 0.55,
    polygonOffset: true,
    polygonOffsetFactor: 2,
    polygonOffsetUnits: 16,
  });
  /** @type {Model | undefined} */
  #before;
  /** @type {{ model: Model, difference: Difference } | undefined} */
  #after;
  /** @type {Object3D | undefined} */
  #joint;
  #rings;
  #ringed = false;
  #overlaid = false;
  #frame = 0;

  /**
   * It throws if the browser has no WebGL 2.
   * @param {HTMLCanvasElement} canvas
   * @param {HTMLElement[]} rings to lay around the picked joint, one for each side
   * @param {(joint: string) => void} onPick
   */
  constructor(canvas, rings, onPick) {
    const renderer = new WebGLRenderer({ canvas, alpha: true, antialias: true });
    Object.assign(renderer, { toneMapping: NeutralToneMapping, autoClear: false });
    this.#renderer = renderer;
    this.#rings = rings;
    this.#loader = new Loader(renderer);
    this.#camera = new Camera(canvas, () => this.redraw());
    const light = new DirectionalLight('#fff', 1.2);
    light.position.set(-1, 2, 2);
    this.#scene.add(light, this.#ground.mesh);
    this.#scene.environmentIntensity = 0.7;
    const addEnvironment = () => {
      const [room, options] = [new RoomEnvironment(), { size: ENVIRONMENT_SIZE }];
      this.#scene.environment = new PMREMGenerator(renderer).fromScene(
        room,
        0.04,
        0.1,
        100,
        options,
      ).texture;
      this.redraw();
    };
    addEnvironment();
    canvas.addEventListener('webglcontextrestored', addEnvironment);
    new ResizeObserver(() => this.redraw()).observe(canvas);
    clock.addEventListener('time', () => this.redraw());

    let pressed = { x: 0, y: 0 };
    canvas.addEventListener('pointerdown', (event) => (pressed = event));
    canvas.addEventListener('click', ({ x, y, offsetX, offsetY }) => {
      const dragged = Math.hypot(x - pressed.x, y - pressed.y) > CLICK_SLACK;
      const joint = dragged ? undefined : this.#jointAt(offsetX % this.#paneWidth, offsetY);
      if (joint) onPick(joint);
    });
  }

  get jointNames() {
    return [...(this.#before?.joints.keys() ?? [])];
  }

  get #paneWidth() {
    return this.#renderer.domElement.clientWidth / (this.#overlaid ? 1 : 2);
  }

  /** @param {Source} source @param {Model} [twin] */
  async #load({ input, rig }, twin) {
    const drawn = await this.#loader.load(rig ?? input, twin?.gltf);
    return new Model(drawn, rig ? await this.#loader.load(input) : drawn);
  }

  /**
   * Loads an output as a player would, and its original if that is new. The function that is
   * returned puts them on the stage, so that all of the page can change at once.
   * @param {Source} source
   * @param {Asset} output
   * @param {boolean} isNew
   */
  async prepare(source, output, isNew) {
    const before = (!isNew && this.#before) || (await this.#load(source));
    const model = await this.#load({ ...source, input: output }, before);
    const after = { model, difference: new Difference(before, model) };
    return () => this.#replace(before, after);
  }

  clear() {
    this.#replace(undefined, undefined);
  }

  /** @param {Model | undefined} before @param {{ model: Model, difference: Difference } | undefined} after */
  #replace(before, after) {
    const [oldBefore, oldAfter] = [this.#before, this.#after];
    [this.#before, this.#after] = [before, after];
    this.redraw();
    // Once the new materials are drawn, they keep the compiled shaders that they share with the old.
    requestAnimationFrame(() => {
      oldAfter?.model.dispose({ textures: false });
      oldAfter?.difference.dispose();
      if (oldBefore !== before) oldBefore?.dispose({ textures: true });
    });
  }

  /** @param {number} before a clip's index in the original @param {number} after and in the output */
  play(before, after) {
    this.#before?.play(before);
    this.#after?.model.play(after);
    this.redraw();
  }

  /** Fits the view to the clip that plays. @param {boolean} fromFront */
  frameClip(fromFront) {
    if (!this.#before) return;
    this.#camera.measure(this.#before, clock.start, clock.end);
    this.showAll(fromFront);
  }

  /** @param {boolean} overlaid */
  arrange(overlaid) {
    this.#overlaid = overlaid;
    this.redraw();
  }

  /** Picks a joint, or none. @param {string} name @param {boolean} ringed */
  mark(name, ringed) {
    this.#ringed = ringed;
    this.#joint = this.#before?.joints.get(name);
    this.redraw();
  }

  showAll(fromFront = false) {
    this.#pose();
    this.#camera.showAll(fromFront);
    this.redraw();
  }

  showJoint() {
    this.#pose();
    this.#ringed = true;
    if (this.#joint) this.#camera.showJoint(this.#joint);
    this.redraw();
  }

  /** Where a node is drawn within a pane, in CSS pixels. @param {Object3D} node */
  #project(node) {
    const { x, y, z } = node.getWorldPosition(new Vector3()).project(this.#camera.view);
    const visible = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) <= 1;
    const height = this.#renderer.domElement.clientHeight;
    return { x: ((1 + x) / 2) * this.#paneWidth, y: ((1 - y) / 2) * height, visible };
  }

  /** @param {number} across @param {number} down */
  #jointAt(across, down) {
    let nearest = { name: '', distance: PICK_REACH };
    for (const [name, node] of this.#before?.joints ?? []) {
      const { x, y, visible } = this.#project(node);
      const distance = Math.hypot(x - across, y - down);
      if (visible && distance < nearest.distance) nearest = { name, distance };
    }
    return nearest.name;
  }

  #pose() {
    this.#before?.pose(clock.time);
    this.#after?.model.pose(clock.time);
    this.#camera.view.aspect = this.#paneWidth / this.#renderer.domElement.clientHeight || 1;
  }

  redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #draw() {
    const renderer = this.#renderer;
    const { clientWidth: width, clientHeight: height } = renderer.domElement;
    if (!this.#before || !this.#after || !width) return;
    const ratio = Math.min(devicePixelRatio, 2);
    const { width: pixels, height: lines } = renderer.domElement;
    if (pixels !== Math.floor(width * ratio) || lines !== Math.floor(height * ratio)) {
      renderer.setDrawingBufferSize(width, height, ratio);
    }
    this.#pose();
    this.#after.difference.update();
    this.#camera.update();
    this.#ground.place(this.#camera);
    renderer.clear();
    renderer.setViewport(width - this.#paneWidth, 0, this.#paneWidth, height);
    this.#render(this.#after.model, null);
    renderer.setViewport(0, 0, this.#paneWidth, height);
    this.#render(this.#before, this.#overlaid ? this.#ghost : null);
    this.#placeRings();
  }

  /** @param {Model} model @param {MeshBasicMaterial | null} material in place of its own */
  #render({ root }, material) {
    this.#scene.overrideMaterial = material;
    this.#ground.mesh.visible = !material;
    this.#renderer.render(this.#scene.add(root), this.#camera.view);
    this.#scene.remove(root);
  }

  #placeRings() {
    const place = this.#ringed && this.#joint ? this.#project(this.#joint) : undefined;
    this.#rings.forEach((ring, side) => {
      ring.hidden = !place?.visible || (side > 0 && this.#overlaid);
      if (place) ring.style.translate = `${place.x + side * this.#paneWidth}px ${place.y}px`;
    });
  }
}
