// The tolerance slider, under a chart of the animation's size at each tolerance.
import { drawLabel, drawLine, surfaceOf } from '../src/report/web/canvas.js';
import { byId, canvasById, inputById } from '../src/report/web/dom.js';
import { formatBytes, formatNumber } from '../src/report/web/format.js';
import { LOSSLESS } from './settings.js';

/** @import { Summary, Weight } from '../packaging/npm/package/index.js' */

/** Ten round numbers in each decade, nearly even on a logarithmic scale. */
const DECADE = [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const PERCENTS = [0.001, 0.01, 0.1, 1]
  .flatMap((power) => DECADE.map((n) => Number(formatNumber(n * power))))
  .filter((percent) => percent <= 2);
/** The slider's stops. Lossless takes several, to stand apart from the least tolerance. */
const STOPS = [...Array(3).fill(LOSSLESS), ...PERCENTS.map((percent) => `${percent}%`)];
/** The chart's points, in an order that gives its shape early. Each costs a whole run. */
const CHARTED = [LOSSLESS, ...[1, 0.1, 0.01, 0.001, 0.3, 0.03, 0.003, 2].map((n) => `${n}%`)];
const LABELS = { [LOSSLESS]: 'Lossless', '0.01%': '0.01%', '0.1%': '0.1%', '1%': '1%' };
const [TOP, BOTTOM, SIDE] = [22, 4, 8];

/** The stop nearest a tolerance. @param {string} tolerance @param {Summary} summary */
function stopOf(tolerance, { tolerance_share: share, lossy }) {
  if (STOPS.includes(tolerance)) return STOPS.indexOf(tolerance);
  const percent = share ? share * 100 : parseFloat(tolerance);
  if (!lossy || !(percent > 0)) return 0;
  const gaps = PERCENTS.map((stop) => Math.abs(Math.log(stop / percent)));
  return STOPS.length - PERCENTS.length + gaps.indexOf(Math.min(...gaps));
}

export class Slider {
  #input = inputById('slider');
  #canvas = canvasById('sizes');
  /** What the animation weighs, by stop. @type {Map<number, Weight>} */
  #weights = new Map();
  /** The result on show. @type {{ stop: number, weight: Weight } | undefined} */
  #shown;

  /** @param {(tolerance: string) => void} onChange */
  constructor(onChange) {
    const [input, canvas] = [this.#input, this.#canvas];
    const change = () => {
      this.#draw();
      onChange(STOPS[input.valueAsNumber]);
    };
    const point = (/** @type {PointerEvent} */ { buttons, offsetX }) => {
      const stop = input.valueAsNumber;
      if (buttons & 1)
        input.valueAsNumber =
          ((offsetX - SIDE) / (canvas.clientWidth - 2 * SIDE)) * (STOPS.length - 1);
      if (input.valueAsNumber !== stop) change();
    };
    input.max = String(STOPS.length - 1);
    input.addEventListener('input', change);
    canvas.addEventListener('pointerdown', point);
    canvas.addEventListener('pointermove', point);
    new ResizeObserver(() => this.#draw()).observe(canvas);
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.#draw());
    for (const [tolerance, text] of Object.entries(LABELS)) {
      const label = byId('stops').appendChild(document.createElement('span'));
      label.textContent = text;
      label.style.left = `${(100 * STOPS.indexOf(tolerance)) / (STOPS.length - 1)}%`;
    }
  }

  /** Forgets the chart, as when another setting changes. */
  clear() {
    this.#weights.clear();
    this.#shown = undefined;
    this.#draw();
  }

  /** The tolerances that the chart still lacks. */
  get missing() {
    return CHARTED.filter((tolerance) => !this.#weights.has(STOPS.indexOf(tolerance)));
  }

  /** @param {string} tolerance @param {Summary} summary */
  add(tolerance, { after }) {
    if (STOPS.includes(tolerance)) this.#weights.set(STOPS.indexOf(tolerance), after);
    this.#draw();
  }

  /** @param {string} tolerance as asked for, or none for a budget @param {Summary} summary */
  show(tolerance, summary) {
    this.#shown = { stop: stopOf(tolerance, summary), weight: summary.after };
    if (STOPS[this.#input.valueAsNumber] !== tolerance)
      this.#input.valueAsNumber = this.#shown.stop;
    this.add(tolerance, summary);
  }

  #draw() {
    const tolerance = STOPS[this.#input.valueAsNumber];
    this.#input.setAttribute('aria-valuetext', tolerance === LOSSLESS ? 'lossless' : tolerance);
    const surface = surfaceOf(this.#canvas);
    const { pen, width, height, color } = surface;
    const shown = this.#shown;
    const weights = [
      ...(shown ? new Map(this.#weights).set(shown.stop, shown.weight) : this.#weights),
    ].sort(([a], [b]) => a - b);
    const gzipped = weights.every(([, weight]) => weight.gzip_bytes !== null);
    const sizeOf = (/** @type {Weight} */ weight) => (gzipped && weight.gzip_bytes) || weight.bytes;
    const largest = Math.max(1, ...weights.map(([, weight]) => sizeOf(weight)));
    const floor = height - BOTTOM;
    const x = (/** @type {number} */ stop) =>
      SIDE + (stop / (STOPS.length - 1)) * (width - 2 * SIDE);
    const y = (/** @type {Weight} */ weight) => floor - (sizeOf(weight) / largest) * (floor - TOP);
    const points = weights.map(([stop, weight]) => [x(stop), y(weight)]);
    const dot = (/** @type {number[]} */ [across, down], /** @type {number} */ radius) => {
      pen.beginPath();
      pen.arc(across, down, radius, 0, 2 * Math.PI);
      pen.fill();
    };

    const cursor = x(this.#input.valueAsNumber);
    drawLine(
      surface,
      [
        [SIDE, floor],
        [width - SIDE, floor],
      ],
      'line',
      1,
    );
    drawLine(
      surface,
      [
        [cursor, TOP],
        [cursor, height],
      ],
      'removed',
      1,
    );
    this.#canvas.setAttribute(
      'aria-label',
      `Size against tolerance: ${weights.map(([stop, weight]) => `${formatBytes(sizeOf(weight))} at ${STOPS[stop]}`).join(', ')}`,
    );
    if (!points.length) return;
    drawLine(surface, points, 'after', 1.75);
    pen.lineTo(points[points.length - 1][0], floor);
    pen.lineTo(points[0][0], floor);
    pen.fillStyle = color('after');
    pen.globalAlpha = 0.1;
    pen.fill();
    pen.globalAlpha = 1;
    for (const point of points) dot(point, 2.25);
    if (shown) dot([x(shown.stop), y(shown.weight)], 5);
    drawLabel(surface, gzipped ? 'Animation, gzipped' : 'Animation', SIDE + 4, floor - 8, 'left');
    const label = (
      /** @type {number} */ stop,
      /** @type {Weight} */ weight,
      /** @type {string} */ ink,
    ) => {
      const across = Math.min(x(stop) - 4, width - 48);
      drawLabel(surface, formatBytes(sizeOf(weight)), across, y(weight) - 10, 'left', ink);
    };
    if (!shown || x(shown.stop) > x(weights[0][0]) + 56) label(...weights[0], 'muted');
    if (shown) label(shown.stop, shown.weight, 'text');
  }
}
