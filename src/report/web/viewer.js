// The two skeletons, drawn over each other, and the camera that looks at them.
import { drawLabel, onRestyle, roundStep, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { mayDiffer, sidesOf } from './data.js';
import { byId, canvasById, inputById, jointOptions } from './dom.js';
import { formatCount } from './format.js';
import { onGestures } from './gestures.js';
import { centreOf, Motion } from './poses.js';

/** @import { Surface } from './canvas.js' */
/** @import { Charts, FileReport } from './data.js' */
/** @typedef {(place: number[]) => number[]} Projection */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
/** The view opens with the largest difference magnified to at most this share of the model. */
const OPENING_SHIFT = 0.035;
const GRID_LINES = 4;
/** Close enough to see a foot slide, with the ankle and the ground still in view. */
const JOINT_ZOOM = 5;
/** Pixels from a joint within which a tap picks it: about a fingertip. */
const PICK_RADIUS = 22;

const VIEWER_MARKUP = `
  <div id="viewer" class="panel">
    <canvas id="skeletons" tabindex="0" role="img" aria-label="Both skeletons. Arrow keys orbit,
      and with Shift they pan; plus and minus zoom."></canvas>
    <p class="viewer-hint mouse">Drag to orbit, Shift-drag to pan, + and − to zoom</p>
    <p class="viewer-hint touch">Drag to orbit; two fingers pan and zoom</p>
    <div class="viewer-bar controls">
      <select id="joint" aria-label="Joint"></select>
      <button id="to-joint" type="button">Zoom to joint</button>
      <button id="to-body" type="button">Whole body</button>
    </div>
    <div class="viewer-bar">
      <span class="legend before"></span>
      <span class="legend after"></span>
      <label class="magnify">
        Magnify the difference
        <input id="magnify" type="range" min="0" max="12" step="1" />
        <output id="magnification" for="magnify"></output>
      </label>
    </div>
  </div>`;

export class Viewer {
  #canvas;
  #slider;
  #joints;
  /** @type {Motion | undefined} */
  #motion;
  /** Where the joints were last drawn. @type {number[][]} */
  #drawn = [];
  #yaw = 0.6;
  #pitch = 0.25;
  #zoom = 1;
  /** In pixels. */
  #pan = [0, 0];

  /** @param {HTMLElement} host @param {(joint: { name: string, node: number }) => void} onPick */
  constructor(host, onPick) {
    host.insertAdjacentHTML('beforeend', VIEWER_MARKUP);
    const canvas = (this.#canvas = canvasById('skeletons'));
    this.#slider = inputById('magnify');
    this.#joints = /** @type {HTMLSelectElement} */ (byId('joint'));
    const pick = (/** @type {number} */ joint) => {
      if (!this.#motion || joint < 0) return;
      onPick({ name: this.#motion.names[joint], node: this.#motion.nodes[joint] });
    };
    onGestures(canvas, {
      drag: ({ shiftKey, buttons }, across, down) =>
        shiftKey || buttons > 1 ? this.#move(1, across, down) : this.#orbit(across, down),
      pinch: (factor, across, down) => this.#move(factor, across, down),
      tap: ({ offsetX, offsetY }) => pick(this.#jointAt(offsetX, offsetY)),
    });
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    canvas.addEventListener('dblclick', () => this.zoomToJoint());
    canvas.addEventListener('wheel', (event) => {
      // Until the view is chosen, the wheel scrolls the page.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.#move(event.deltaY < 0 ? 1.15 : 1 / 1.15);
    });
    canvas.addEventListener('keydown', (event) => this.#moveByKey(event));
    this.#joints.addEventListener('change', () => pick(this.#joints.selectedIndex));
    byId('to-joint').addEventListener('click', () => this.zoomToJoint());
    byId('to-body').addEventListener('click', () => this.#frame(1));
    this.#slider.addEventListener('input', () => this.#draw());
    clock.addEventListener('time', () => this.#draw());
    onRestyle(canvas, () => this.#draw());
  }

  /** @param {FileReport} file @param {Charts} charts @param {boolean} [keepView] the camera and joint */
  show(file, { poses, worst }, keepView = false) {
    const marked = this.#motion?.nodes[this.#joints.selectedIndex];
    const motion = (this.#motion = poses && new Motion(poses, file.size || 1));
    byId('viewer').hidden = !motion;
    if (!motion) return;
    byId('viewer')
      .querySelectorAll('.legend')
      .forEach((legend, side) => (legend.textContent = sidesOf(file)[side]));
    this.#joints.replaceChildren();
    for (const option of jointOptions(motion.names)) this.#joints.add(option);
    const differ = mayDiffer(file) && worst.length > 0;
    const wanted = (OPENING_SHIFT * motion.extent) / motion.largestShift;
    const step = MAGNIFICATIONS.findLastIndex((factor) => factor <= wanted);
    this.#slider.valueAsNumber = differ && wanted < 2000 ? Math.max(step, 0) : 0;
    const first = differ ? worst[0].node : motion.nodes[0];
    this.mark(keepView ? (marked ?? first) : first);
    if (!keepView) this.#frame(1);
  }

  /** Rings a joint, which zooming then closes in on. @param {number} node */
  mark(node) {
    this.#joints.selectedIndex = this.#motion?.nodes.indexOf(node) ?? -1;
    this.#draw();
  }

  /** Where it looks from, which joint is ringed, and the step of magnification. */
  get camera() {
    const controls = [this.#joints.selectedIndex, this.#slider.valueAsNumber];
    return [this.#yaw, this.#pitch, this.#zoom, ...this.#pan, ...controls];
  }

  set camera([yaw, pitch, zoom, across, down, joint, step]) {
    [this.#yaw, this.#pitch, this.#zoom, this.#pan] = [yaw, pitch, zoom || 1, [across, down]];
    [this.#joints.selectedIndex, this.#slider.valueAsNumber] = [joint, step];
    this.#draw();
  }

  zoomToJoint() {
    this.#frame(JOINT_ZOOM);
  }

  /** @param {number} zoom */
  #frame(zoom) {
    this.#zoom = zoom;
    this.#pan = [0, 0];
    this.#draw();
  }

  /** The nearest joint, or -1 if none is near. @param {number} x @param {number} y */
  #jointAt(x, y) {
    const distances = this.#drawn.map((place) => Math.hypot(place[0] - x, place[1] - y));
    return distances.indexOf(distances.reduce((a, b) => Math.min(a, b), PICK_RADIUS));
  }

  /** @param {KeyboardEvent} event */
  #moveByKey(event) {
    const { key } = event;
    const arrow = {
      ArrowLeft: [-18, 0],
      ArrowRight: [18, 0],
      ArrowUp: [0, -18],
      ArrowDown: [0, 18],
    }[key];
    const zoom = { '+': 1.25, '=': 1.25, '-': 0.8 }[key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === ' ') clock.toggle();
    else if (zoom) this.#move(zoom);
    else if (arrow && event.shiftKey) this.#move(1, arrow[0], arrow[1]);
    else if (arrow) this.#orbit(arrow[0], arrow[1]);
    else return;
    event.preventDefault();
  }

  /** @param {number} across in pixels @param {number} down */
  #orbit(across, down) {
    this.#yaw -= across / 120;
    this.#pitch = Math.max(-1.5, Math.min(this.#pitch + down / 120, 1.5));
    this.#draw();
  }

  /** Zooms by a factor, and pans by pixels. @param {number} factor */
  #move(factor, across = 0, down = 0) {
    const zoom = Math.max(0.25, Math.min(this.#zoom * factor, 200));
    this.#pan = [across, down].map((step, axis) => (this.#pan[axis] * zoom) / this.#zoom + step);
    this.#zoom = zoom;
    this.#draw();
  }

  /** @param {Surface} surface @param {number[]} centre @param {number} extent @returns {Projection} */
  #projection({ width, height }, centre, extent) {
    const scale = (0.82 * this.#zoom * Math.min(width, height)) / extent;
    const [left, top] = [width / 2 + this.#pan[0], height / 2 + this.#pan[1]];
    const [sinYaw, cosYaw] = [Math.sin(this.#yaw), Math.cos(this.#yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.#pitch), Math.cos(this.#pitch)];
    return (place) => {
      const [x, y, z] = place.map((value, axis) => value - centre[axis]);
      const up = y * cosPitch - (x * sinYaw + z * cosYaw) * sinPitch;
      return [left + (x * cosYaw - z * sinYaw) * scale, top - up * scale];
    };
  }

  #draw() {
    const motion = this.#motion;
    if (!motion || !this.#canvas.clientWidth) return;
    const factor = MAGNIFICATIONS[this.#slider.valueAsNumber];
    byId('magnification').textContent = `× ${formatCount(factor)}`;
    this.#slider.setAttribute('aria-valuetext', `${factor} times`);

    const surface = surfaceOf(this.#canvas);
    const points = motion.at(clock.time);
    const marked = this.#joints.selectedIndex;
    const body = motion.travels ? centreOf(points) : motion.middle;
    // Zooming closes in on the marked joint.
    const pull = marked < 0 ? 0 : Math.max(0, 1 - 1 / this.#zoom ** 2);
    const centre = body.map((value, axis) =>
      pull ? value + (points[marked].place[axis] - value) * pull : value,
    );
    const project = this.#projection(surface, centre, motion.extent);
    const before = points.map(({ place }) => project(place));
    const after = points.map(({ place, shift }) =>
      project(place.map((value, axis) => value + shift[axis] * factor)),
    );
    this.#drawn = after.slice(0, motion.names.length);
    drawGround(surface, project, body, motion);
    drawSkeleton(surface, before, motion, 'removed', 6);
    drawSkeleton(surface, after, motion, 'after', 1.75);
    if (marked >= 0) drawRing(surface, after[marked], this.#joints.options[marked].text);
  }
}

/** @param {Surface} surface @param {Projection} project @param {number[]} centre @param {Motion} motion */
function drawGround({ pen, color }, project, centre, { extent, ground }) {
  const step = roundStep(extent / GRID_LINES);
  const [x, z] = [centre[0], centre[2]].map((value) => Math.round(value / step) * step);
  const reach = GRID_LINES * step;
  const segment = (/** @type {number[]} */ ...[x0, z0, x1, z1]) => {
    const [from, to] = [project([x0, ground, z0]), project([x1, ground, z1])];
    pen.moveTo(from[0], from[1]);
    pen.lineTo(to[0], to[1]);
  };
  pen.beginPath();
  for (let line = -GRID_LINES; line <= GRID_LINES; line++) {
    segment(x + line * step, z - reach, x + line * step, z + reach);
    segment(x - reach, z + line * step, x + reach, z + line * step);
  }
  pen.strokeStyle = color('line');
  pen.lineWidth = 1;
  pen.stroke();
}

/**
 * @param {Surface} surface
 * @param {number[][]} places on the screen
 * @param {Motion} motion
 * @param {string} ink
 * @param {number} thickness
 */
function drawSkeleton({ pen, color }, places, { names, parents, bones }, ink, thickness) {
  pen.strokeStyle = pen.fillStyle = color(ink);
  for (const solid of [false, true]) {
    pen.beginPath();
    parents.forEach((parent, point) => {
      if (bones[point] !== solid) return;
      pen.moveTo(places[parent][0], places[parent][1]);
      pen.lineTo(places[point][0], places[point][1]);
    });
    pen.lineWidth = solid ? thickness : 1;
    pen.globalAlpha = solid ? 1 : 0.3;
    pen.stroke();
  }
  pen.beginPath();
  for (const [x, y] of places.slice(0, names.length)) {
    pen.moveTo(x, y);
    pen.arc(x, y, thickness / 2 + 1.25, 0, 2 * Math.PI);
  }
  pen.fill();
}

/** @param {Surface} surface @param {number[]} place @param {string} name */
function drawRing(surface, [x, y], name) {
  const { pen, color, width } = surface;
  pen.beginPath();
  pen.arc(x, y, 9, 0, 2 * Math.PI);
  // The name stands clear of the body, on the nearer side.
  const way = x < width / 2 ? -1 : 1;
  pen.moveTo(x + 9 * way, y);
  pen.lineTo(x + 60 * way, y);
  pen.strokeStyle = color('error');
  pen.lineWidth = 1.5;
  pen.stroke();
  const length = pen.measureText(name).width;
  const left = Math.max(4, Math.min(way < 0 ? x - 65 - length : x + 65, width - length - 4));
  drawLabel(surface, name, left, y + 4, 'left', 'error');
}
