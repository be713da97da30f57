// Draws the original and the trimmed model, side by side or overlaid, at the clock's time.
import {
  DirectionalLight,
  MeshBasicMaterial,
  NeutralToneMapping,
  PMREMGenerator,
  Scene as World,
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
import { clearView, worstPlace } from './place.js';

/** @import { Object3D } from 'three' */
/** @import { Asset, Source } from './files.js' */
/** @import { Place } from './place.js' */
/** @typedef {{ before: Model, after: Model, difference: Difference }} Scene */

/** A larger map gives sharper reflections, and a slower start. */
const ENVIRONMENT_SIZE = 64;
/** In CSS pixels: a press that moves further is a drag, and a joint further off is not meant. */
const [CLICK_SLACK, PICK_REACH] = [4, 40];

export class Stage {
  #renderer;
  #loader;
  #camera;
  #ground = new Ground();
  #light = new DirectionalLight('#fff', 1);
  #world = new World();
  /** The original, when overlaid. It is pushed back, so it shows only where it stands out. */
  #ghost = new MeshBasicMaterial({
    color: '#2f7df0',
    transparent: true,
    opacity: 0.55,
    polygonOffset: true,
    polygonOffsetFactor: 2,
    polygonOffsetUnits: 16,
  });
  /** Each original is loaded once, for all its results. @type {WeakMap<Source, Model>} */
  #originals = new WeakMap();
  /** @type {Scene | undefined} */
  #scene;
  /** Where the picked joint is most off. @type {Place | undefined} */
  #place;
  /** In a close-up its part is drawn over all, as it may lie within another, like an eye. */
  #close = false;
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
    this.#light.position.set(-1, 2, 2);
    this.#world.add(this.#light, this.#ground.mesh);
    this.#world.environmentIntensity = 0.5;
    const addEnvironment = () => {
      const [room, options] = [new RoomEnvironment(), { size: ENVIRONMENT_SIZE }];
      this.#world.environment = new PMREMGenerator(renderer).fromScene(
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

  get #paneWidth() {
    return this.#renderer.domElement.clientWidth / (this.#overlaid ? 1 : 2);
  }

  /** @param {Source} source @param {Model} [twin] */
  async #load({ input, rig }, twin) {
    const drawn = await this.#loader.load(rig ?? input, twin?.gltf);
    return new Model(drawn, rig ? await this.#loader.load(input) : drawn);
  }

  /** Loads an output as a player would. @param {Source} source @param {Asset} output @returns {Promise<Scene>} */
  async load(source, output) {
    const before = this.#originals.get(source) ?? (await this.#load(source));
    this.#originals.set(source, before);
    const after = await this.#load({ ...source, input: output }, before);
    return { before, after, difference: new Difference(before, after) };
  }

  /** @param {Scene | undefined} scene */
  show(scene) {
    const old = this.#scene;
    this.#scene = scene;
    this.redraw();
    if (!old || old === scene) return;
    // Once the new materials are drawn, they keep the compiled shaders that they share with the old.
    requestAnimationFrame(() => {
      old.after.dispose({ textures: false });
      old.difference.dispose();
      if (old.before !== scene?.before) old.before.dispose({ textures: true });
    });
  }

  /**
   * @param {number[]} kept for each clip of the output, its index in the original
   * @param {number} clip an index in the original
   * @param {boolean} together with the others that share no channel
   */
  play(kept, clip, together) {
    const own = kept.includes(clip) ? [kept.indexOf(clip)] : [];
    const clips = [
      ...new Set([...own, ...((together && this.#scene?.after.independentClips()) || [])]),
    ];
    this.#scene?.before.play(clips.map((index) => kept[index]));
    this.#scene?.after.play(clips);
    this.redraw();
  }

  /** Fits the view to the clip that plays. @param {boolean} fromFront */
  frameClip(fromFront) {
    if (!this.#scene) return;
    this.#camera.measure(this.#scene.before, clock.start, clock.end);
    this.showAll(fromFront);
  }

  /** @param {boolean} overlaid */
  arrange(overlaid) {
    this.#overlaid = overlaid;
    this.redraw();
  }

  /**
   * Picks a joint, or none. Returns how far off its worst vertex is, if it has one.
   * @param {string} name
   * @param {number} time at which it is most off
   * @param {boolean} ringed
   */
  mark(name, time, ringed) {
    this.#pose(time);
    this.#ringed = ringed;
    this.#place = this.#scene && worstPlace(this.#scene, name);
    this.redraw();
    return this.#place?.error;
  }

  showAll(fromFront = false) {
    this.#pose();
    this.#close = false;
    this.#camera.showAll(fromFront);
    this.redraw();
  }

  showJoint() {
    this.#pose();
    this.#ringed = true;
    if (!this.#place || !this.#scene) return;
    const { direction, size } = this.#camera;
    const from = clearView(this.#scene.before, this.#place.at(), direction, size) ?? direction;
    this.#close = true;
    this.#camera.closeIn(this.#place.at, from);
    this.redraw();
  }

  /** Where a place is drawn within a pane, in CSS pixels. @param {Vector3} place */
  #project(place) {
    const { x, y, z } = place.project(this.#camera.view);
    const visible = Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) <= 1;
    const height = this.#renderer.domElement.clientHeight;
    return { x: ((1 + x) / 2) * this.#paneWidth, y: ((1 - y) / 2) * height, visible };
  }

  /** @param {number} across @param {number} down */
  #jointAt(across, down) {
    let nearest = { name: '', distance: PICK_REACH };
    for (const [name, node] of this.#scene?.before.joints ?? []) {
      const { x, y, visible } = this.#project(node.getWorldPosition(new Vector3()));
      const distance = Math.hypot(x - across, y - down);
      if (visible && distance < nearest.distance) nearest = { name, distance };
    }
    return nearest.name;
  }

  #pose(time = clock.time) {
    this.#scene?.before.pose(time);
    this.#scene?.after.pose(time);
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
    if (!this.#scene || !width) return;
    const ratio = Math.min(devicePixelRatio, 2);
    const { width: pixels, height: lines } = renderer.domElement;
    if (pixels !== Math.floor(width * ratio) || lines !== Math.floor(height * ratio)) {
      renderer.setDrawingBufferSize(width, height, ratio);
    }
    this.#pose();
    this.#scene.difference.update();
    this.#camera.update();
    this.#ground.place(this.#camera);
    renderer.clear();
    renderer.setViewport(width - this.#paneWidth, 0, this.#paneWidth, height);
    this.#render(this.#scene.after, null);
    renderer.setViewport(0, 0, this.#paneWidth, height);
    this.#render(this.#scene.before, this.#overlaid ? this.#ghost : null);
    this.#placeRings();
  }

  /** @param {Model} model @param {MeshBasicMaterial | null} material in place of its own */
  #render({ root }, material) {
    this.#world.overrideMaterial = material;
    this.#ground.mesh.visible = !material;
    this.#renderer.render(this.#world.add(root), this.#camera.view);
    if (this.#close && !material && this.#place?.meshes.length)
      this.#drawOverAll(this.#place.meshes);
    this.#world.remove(root);
  }

  /** @param {Object3D[]} meshes of which those in the world are drawn */
  #drawOverAll(meshes) {
    const { layers } = this.#camera.view;
    for (const object of [this.#light, ...meshes]) object.layers.enable(1);
    layers.set(1);
    this.#renderer.clearDepth();
    this.#renderer.render(this.#world, this.#camera.view);
    layers.set(0);
    for (const mesh of meshes) mesh.layers.disable(1);
  }

  #placeRings() {
    const place = this.#ringed && this.#place ? this.#project(this.#place.at()) : undefined;
    this.#rings.forEach((ring, side) => {
      ring.hidden = !place?.visible || (side > 0 && this.#overlaid);
      if (place) ring.style.translate = `${place.x + side * this.#paneWidth}px ${place.y}px`;
    });
  }
}
