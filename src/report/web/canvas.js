// What the drawings have in common. An ink is the name of one of the style sheet's colours, and a
// point is two numbers: across and down.
import { clock } from './clock.js';
import { placeIn, unpack } from './series.js';

/** @import { Series } from './series.js' */

/** A cleared canvas, measured in CSS pixels. */
export class Surface {
  #style = getComputedStyle(document.body);

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.#style.fontFamily}`;
    this.pen.lineJoin = this.pen.lineCap = 'round';
  }

  /** @param {number} time */
  x = (time) => clock.place(time) * this.width;

  /** Takes up an ink, and begins a path. @param {string} ink */
  use(ink, thickness = 1, opacity = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = this.#style.getPropertyValue(`--${ink}`);
    this.pen.lineWidth = thickness;
    this.pen.globalAlpha = opacity;
    this.pen.beginPath();
    return this.pen;
  }

  /** @param {number[][][]} lines each through some points @param {string} ink */
  stroke(lines, ink, thickness = 1, opacity = 1) {
    const pen = this.use(ink, thickness, opacity);
    for (const line of lines) line.forEach(([x, y], i) => pen[i ? 'lineTo' : 'moveTo'](x, y));
    pen.stroke();
  }

  /** A line, and a tint from there down to `floor`. @param {number[][]} line @param {number} floor @param {string} ink */
  area(line, floor, ink, thickness = 1.25) {
    this.stroke([line], ink, thickness);
    for (const [x] of [line[line.length - 1], line[0]]) this.pen.lineTo(x, floor);
    this.fill(0.16);
  }

  /** Fills what was last stroked. @param {number} opacity */
  fill(opacity) {
    this.pen.globalAlpha = opacity;
    this.pen.fill();
  }

  /** @param {number[][]} points @param {number} radius @param {string} ink */
  dots(points, radius, ink) {
    const pen = this.use(ink);
    for (const [x, y] of points)
      pen.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, radius);
    pen.fill();
  }

  /** Its rim lets it be read over a drawing. @param {string} text @param {number[]} point @param {CanvasTextAlign} [align] */
  label(text, [x, y], ink = 'muted', align = 'left') {
    this.pen.textAlign = align;
    this.use('panel', 4).strokeText(text, x, y);
    this.use(ink).fillText(text, x, y);
  }
}

/** Calls `redraw` whenever a canvas gets another size or other colours, as for printing. @param {Element} canvas @param {() => void} redraw */
export function onRestyle(canvas, redraw) {
  new ResizeObserver(redraw).observe(canvas);
  for (const query of ['(prefers-color-scheme: dark)', 'print']) {
    matchMedia(query).addEventListener('change', redraw);
  }
}

/** The numbers of a series whose times are in view, and one more at each end. @param {Series} times */
export const inView = (times, series = times) =>
  unpack(series).subarray(placeIn(times, clock.from), placeIn(times, clock.to) + 2);

/** The largest of 1, 2, 5, 10 and so on that is at most `value`. @param {number} value */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((digit) => digit * power <= value) ?? 1);
}
