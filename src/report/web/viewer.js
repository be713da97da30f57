// The two skeletons, drawn over each other.
import { drawLabel, roundStep, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { byId, canvasById, inputById } from './dom.js';
import { formatCount } from './format.js';
import { centreOf, Motion } from './poses.js';

/** @import { Surface } from './canvas.js' */
/** @import { Poses } from './data.js' */
/** @typedef {(place: number[]) => number[]} Projection */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10000];
/** The view opens with the largest difference magnified to at most this share of the model. */
const OPENING_SHIFT = 0.035;
const GRID_LINES = 4;

export class Viewer {
  #canvas = canvasById('skeletons');
  #slider = inputById('magnify');
  /** @type {Motion | undefined} */
  #motion;
  #marked = '';
  #yaw = 0.6;
  #pitch = 0.25;
  #zoom = 1;

  constructor() {
    const canvas = this.#canvas;
    canvas.addEventListener('pointerdown', (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener('pointermove', ({ buttons, movementX, movementY }) => {
      if (buttons & 1) this.#move(-movementX / 120, movementY / 120, 1);
    });
    canvas.addEventListener('wheel', (event) => {
      // Until the view is chosen, the wheel scrolls the page.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.#move(0, 0, event.deltaY < 0 ? 1.15 : 1 / 1.15);
    });
    canvas.addEventListener('keydown', (event) => this.#moveByKey(event));
    this.#slider.addEventListener('input', () => this.#draw());
    clock.addEventListener('time', () => this.#draw());
  }

  /**
   * @param {Poses | undefined} poses
   * @param {number} size of the model
   * @param {boolean} differ by more than rounding, so that magnifying tells something
   */
  show(poses, size, differ) {
    const motion = (this.#motion = poses && new Motion(poses, size));
    byId('viewer').hidden = !motion;
    this.#zoom = 1;
    if (!motion) return;
    const wanted = (OPENING_SHIFT * motion.extent) / motion.largestShift;

    const step = MAGNIFICATIONS.findLastIndex((factor) => factor <= wanted);
    this.#slider.valueAsNumber = differ && wanted < 2000 ? Math.max(step, 0) : 0;
  }

  /** Rings a joint. @param {string} name */
  mark(name) {
    this.#marked = name;
  }

  /** @param {KeyboardEvent} event */
  #moveByKey(event) {
    /** @type {Record<string, [number, number, number]>} */
    const moves = {
      ArrowLeft: [0.15, 0, 1],
      ArrowRight: [-0.15, 0, 1],
      ArrowUp: [0, -0.15, 1],
      ArrowDown: [0, 0.15, 1],
      '+': [0, 0, 1.25],
      '=': [0, 0, 1.25],
      '-': [0, 0, 0.8],
    };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === ' ') byId('play').click();
    else if (event.key in moves) this.#move(...moves[event.key]);
    else return;
    event.preventDefault();
  }

  /** @param {number} yaw @param {number} pitch @param {number} zoom */
  #move(yaw, pitch, zoom) {
    this.#yaw += yaw;
    this.#pitch = Math.max(-1.5, Math.min(this.#pitch + pitch, 1.5));
    this.#zoom = Math.max(0.25, Math.min(this.#zoom * zoom, 200));
    this.#draw();
  }

  /** @param {Surface} surface @param {number[]} centre @param {number} extent @returns {Projection} */
  #projection({ width, height }, centre, extent) {
    const scale = (0.82 * this.#zoom * Math.min(width, height)) / extent;
    const [sinYaw, cosYaw] = [Math.sin(this.#yaw), Math.cos(this.#yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.#pitch), Math.cos(this.#pitch)];
    return (place) => {
      const [x, y, z] = place.map((value, axis) => value - centre[axis]);
      const up = y * cosPitch - (x * sinYaw + z * cosYaw) * sinPitch;
      return [width / 2 + (x * cosYaw - z * sinYaw) * scale, height / 2 - up * scale];
    };
  }

  #draw() {
    const motion = this.#motion;
    if (!motion) return;
    const factor = MAGNIFICATIONS[this.#slider.valueAsNumber];
    byId('magnification').textContent = `× ${formatCount(factor)}`;
    this.#slider.setAttribute('aria-valuetext', `${factor} times`);

    const surface = surfaceOf(this.#canvas);
    const points = motion.at(clock.time);
    const marked = motion.names.indexOf(this.#marked);
    const body = motion.travels ? centreOf(points) : motion.middle;
    // Zooming closes in on the marked joint.
    const pull = marked < 0 ? 0 : Math.max(0, 1 - 1 / this.#zoom);
    const centre = body.map((value, axis) =>
      pull ? value + (points[marked].place[axis] - value) * pull : value,
    );
    const project = this.#projection(surface, centre, motion.extent);
    const before = points.map(({ place }) => project(place));
    const after = points.map(({ place, shift }) =>
      project(place.map((value, axis) => value + shift[axis] * factor)),
    );
    drawGround(surface, project, body, motion);
    drawSkeleton(surface, before, motion, 'removed', 6);
    drawSkeleton(surface, after, motion, 'after', 1.75);
    if (marked >= 0) drawRing(surface, after[marked], this.#marked);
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
  drawLabel(surface, name, x + 65 * way, y + 4, way < 0 ? 'right' : 'left', 'error');
}
