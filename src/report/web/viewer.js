// The two skeletons, drawn over each other, and the camera that looks at them.
import { onRestyle, roundStep, Surface } from './canvas.js';
import { clock } from './clock.js';
import { mayDiffer, sidesOf } from './data.js';
import { byId, canvasById, inputById, jointOptions } from './dom.js';
import { formatCount } from './format.js';
import { onGestures } from './gestures.js';
import { Motion } from './poses.js';
import { rangeOf } from './series.js';

/** @import { Charts, FileReport } from './data.js' */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
/** The view opens with the largest difference magnified to at most this share of the model. */
const OPENING_SHIFT = 0.035;
const GRID_LINES = 4;
/** Close enough to see a foot slide, with the ankle and the ground still in view. */
const JOINT_ZOOM = 5;
/** Pixels from a joint within which a tap picks it: about a fingertip. */
const PICK_RADIUS = 22;
/** What a key stands for: a pinch, and a drag in pixels. @type {Record<string, number[]>} */
const KEY_MOVES = {
  ArrowLeft: [1, -18, 0],
  ArrowRight: [1, 18, 0],
  ArrowUp: [1, 0, -18],
  ArrowDown: [1, 0, 18],
  '+': [1.25, 0, 0],
  '=': [1.25, 0, 0],
  '-': [0.8, 0, 0],
};

const VIEWER_MARKUP = `
  <div id="viewer" class="panel picture">
    <canvas id="skeletons" tabindex="0" role="img" aria-label="Both skeletons. Arrow keys orbit,
      and with Shift they pan; plus and minus zoom."></canvas>
    <p class="viewer-hint mouse muted">Drag to orbit, Shift-drag to pan, + and − to zoom</p>
    <p class="viewer-hint touch muted">Drag to orbit; two fingers pan and zoom</p>
    <div class="viewer-bar row controls">
      <select id="joint" aria-label="Joint"></select>
      <button id="to-joint" type="button">Zoom to joint</button>
      <button id="to-body" type="button">Whole body</button>
    </div>
    <div class="viewer-bar row">
      <span class="legend before"></span>
      <span class="legend"></span>
      <label class="magnify row">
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
  /** The pan is in pixels. */
  #eye = { yaw: 0.6, pitch: 0.25, zoom: 1, across: 0, down: 0 };

  /** @param {HTMLElement} host @param {(joint: { target: string, node?: number }) => void} onPick */
  constructor(host, onPick) {
    host.insertAdjacentHTML('beforeend', VIEWER_MARKUP);
    const canvas = (this.#canvas = canvasById('skeletons'));
    this.#slider = inputById('magnify');
    this.#joints = /** @type {HTMLSelectElement} */ (byId('joint'));
    const pick = (/** @type {number} */ index) => {
      const joint = this.#motion?.joints[index];
      if (joint) onPick({ target: joint.name, node: joint.node });
    };
    onGestures(canvas, {
      drag: ({ shiftKey, buttons }, ...drag) => this.#move([1, ...drag], shiftKey || buttons > 1),
      pinch: (...pinch) => this.#move(pinch, true),
      tap: ({ offsetX, offsetY }) => {
        const distances = this.#drawn.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
        pick(distances.indexOf(Math.min(rangeOf(distances)[0], PICK_RADIUS)));
      },
    });
    canvas.addEventListener('contextmenu', (event) => event.preventDefault());
    canvas.addEventListener('dblclick', () => this.frame());
    canvas.addEventListener('wheel', (event) => {
      // Until the view is chosen, the wheel scrolls the page.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.#move([event.deltaY < 0 ? 1.15 : 1 / 1.15, 0, 0]);
    });
    canvas.addEventListener('keydown', (event) => {
      const move = KEY_MOVES[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || (!move && event.key !== ' ')) return;
      event.preventDefault();
      if (move) this.#move(move, event.shiftKey);
      else clock.toggle();
    });
    this.#joints.addEventListener('change', () => pick(this.#joints.selectedIndex));
    byId('to-joint').addEventListener('click', () => this.frame());
    byId('to-body').addEventListener('click', () => this.frame(1));
    this.#slider.addEventListener('input', () => this.#draw());
    clock.addEventListener('time', () => this.#draw());
    onRestyle(canvas, () => this.#draw());
  }

  /** @param {FileReport} file @param {Charts} charts @param {boolean} [keepView] the camera and joint */
  show(file, { poses, worst }, keepView = false) {
    const marked = keepView ? this.#motion?.joints[this.#joints.selectedIndex] : undefined;
    const motion = (this.#motion = poses && new Motion(poses, file.size || 1));
    byId('viewer').hidden = !motion;
    if (!motion) return;
    const legends = byId('viewer').querySelectorAll('.legend');
    legends.forEach((legend, side) => (legend.textContent = sidesOf(file)[side]));
    this.#joints.replaceChildren();
    for (const option of jointOptions(motion.joints.map(({ name }) => name)))
      this.#joints.add(option);
    const differ = mayDiffer(file) && worst.length > 0;
    const wanted = (OPENING_SHIFT * motion.extent) / motion.largestShift;
    const step = MAGNIFICATIONS.findLastIndex((factor) => factor <= wanted);
    this.#slider.valueAsNumber = differ && wanted < 2000 ? Math.max(step, 0) : 0;
    this.mark((marked ?? (differ ? worst : motion.joints)[0]).node);
    if (!keepView) this.frame(1);
  }

  /** Rings a joint, which zooming then closes in on. @param {number} [node] */
  mark(node) {
    this.#joints.selectedIndex = this.#motion?.joints.findIndex((own) => own.node === node) ?? -1;
    this.#draw();
  }

  /** Where it looks from, which joint is ringed, and the step of magnification. */
  get camera() {
    return [...Object.values(this.#eye), this.#joints.selectedIndex, this.#slider.valueAsNumber];
  }

  set camera([yaw, pitch, zoom, across, down, joint, step]) {
    this.#eye = { yaw, pitch, zoom: zoom || 1, across, down };
    [this.#joints.selectedIndex, this.#slider.valueAsNumber] = [joint, step];
    this.#draw();
  }

  frame(zoom = JOINT_ZOOM) {
    Object.assign(this.#eye, { zoom, across: 0, down: 0 });
    this.#draw();
  }

  /** Zooms by a factor, and orbits or pans by pixels. @param {number[]} move */
  #move([factor, across, down], pans = false) {
    const eye = this.#eye;
    const zoom = Math.max(0.25, Math.min(eye.zoom * factor, 200));
    this.#eye = {
      yaw: eye.yaw - (pans ? 0 : across / 120),
      pitch: Math.max(-1.5, Math.min(eye.pitch + (pans ? 0 : down / 120), 1.5)),
      zoom,
      across: (eye.across * zoom) / eye.zoom + (pans ? across : 0),
      down: (eye.down * zoom) / eye.zoom + (pans ? down : 0),
    };
    this.#draw();
  }

  /** From the world to the screen. @param {Surface} surface @param {number[]} centre @param {number} extent */
  #projection({ width, height }, centre, extent) {
    const { yaw, pitch, zoom, across, down } = this.#eye;
    const scale = (0.82 * zoom * Math.min(width, height)) / extent;
    return (/** @type {number[]} */ place) => {
      const [x, y, z] = place.map((value, axis) => (value - centre[axis]) * scale);
      const up = y * Math.cos(pitch) - (x * Math.sin(yaw) + z * Math.cos(yaw)) * Math.sin(pitch);
      return [width / 2 + across + x * Math.cos(yaw) - z * Math.sin(yaw), height / 2 + down - up];
    };
  }

  #draw() {
    const motion = this.#motion;
    if (!motion || !this.#canvas.clientWidth) return;
    const factor = MAGNIFICATIONS[this.#slider.valueAsNumber];
    byId('magnification').textContent = `× ${formatCount(factor)}`;
    this.#slider.ariaValueText = `${factor} times`;

    const surface = new Surface(this.#canvas);
    const [before, after] = [motion.at(clock.time), motion.at(clock.time, factor)];
    const marked = this.#joints.selectedIndex;
    const body = motion.centre(before);
    // Zooming closes in on the marked joint.
    const pull = Math.max(0, 1 - 1 / this.#eye.zoom ** 2);
    const centre = body.map((own, axis) => own + ((before[marked] ?? body)[axis] - own) * pull);
    const project = this.#projection(surface, centre, motion.extent);
    surface.stroke(
      groundLines(body, motion).map((line) => line.map(project)),
      'line',
    );
    drawSkeleton(surface, before.map(project), motion, 'removed', 6);
    this.#drawn = drawSkeleton(surface, after.map(project), motion, 'after', 1.75);
    if (marked >= 0) drawRing(surface, this.#drawn[marked], this.#joints.options[marked].text);
  }
}

/** @param {number[]} centre @param {Motion} motion */
function groundLines(centre, { extent, ground }) {
  const step = roundStep(extent / GRID_LINES);
  const [x, , z] = centre.map((value) => Math.round(value / step));
  const ends = [-GRID_LINES, GRID_LINES];
  return Array.from({ length: 2 * GRID_LINES + 1 }, (_, i) => i - GRID_LINES).flatMap((line) => [
    ends.map((end) => [(x + line) * step, ground, (z + end) * step]),
    ends.map((end) => [(x + end) * step, ground, (z + line) * step]),
  ]);
}

/** Returns where its joints are. @param {Surface} surface @param {number[][]} points @param {Motion} motion @param {string} ink @param {number} thickness */
function drawSkeleton(surface, points, { joints, bones }, ink, thickness) {
  const lines = (/** @type {boolean} */ rigid) =>
    bones.filter((bone) => bone.rigid === rigid).map(({ ends }) => ends.map((end) => points[end]));
  const dots = points.slice(0, joints.length);
  surface.stroke(lines(false), ink, 1, 0.3);
  surface.stroke(lines(true), ink, thickness);
  surface.dots(dots, thickness / 2 + 1.25, ink);
  return dots;
}

/** The name stands clear of the body, on the nearer side. @param {Surface} surface @param {number[]} point @param {string} name */
function drawRing(surface, [x, y], name) {
  const pen = surface.use('error', 1.5);
  const way = x < surface.width / 2 ? -1 : 1;
  pen.ellipse(x, y, 9, 9, way < 0 ? Math.PI : 0, 0, 2 * Math.PI);
  pen.lineTo(x + 60 * way, y);
  pen.stroke();
  const length = pen.measureText(name).width;
  const left = Math.min(way < 0 ? x - 65 - length : x + 65, surface.width - length - 4);
  surface.label(name, [Math.max(4, left), y + 4], 'error');
}
