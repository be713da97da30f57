// What the drawings have in common.
import { clock } from './clock.js';

/**
 * @typedef {object} Surface a cleared canvas, measured in CSS pixels
 * @property {CanvasRenderingContext2D} pen
 * @property {number} width
 * @property {number} height
 * @property {(name: string) => string} color one of the style sheet's
 * @property {(time: number) => number} x
 */

/** @param {HTMLCanvasElement} canvas @returns {Surface} */
export function surfaceOf(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const style = getComputedStyle(document.body);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${style.fontFamily}`;
  pen.lineJoin = pen.lineCap = 'round';
  return {
    pen,
    width,
    height,
    color: (name) => style.getPropertyValue(`--${name}`),
    x: (time) => clock.place(time) * width,
  };
}

/**
 * Calls `redraw` whenever a canvas gets another size or other colours, as for printing.
 * @param {HTMLCanvasElement} canvas
 * @param {() => void} redraw
 */
export function onRestyle(canvas, redraw) {
  new ResizeObserver(redraw).observe(canvas);
  for (const query of ['(prefers-color-scheme: dark)', 'print']) {
    matchMedia(query).addEventListener('change', redraw);
  }
}

/**
 * Text with a rim of the background, so that it can be read over a drawing.
 * @param {Surface} surface
 * @param {string} text
 * @param {number} x
 * @param {number} y
 * @param {CanvasTextAlign} [align]
 */
export function drawLabel({ pen, color }, text, x, y, align = 'left', ink = 'muted') {
  pen.textAlign = align;
  pen.lineWidth = 4;
  pen.strokeStyle = color('panel');
  pen.fillStyle = color(ink);
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/**
 * Strokes a line through points.
 * @param {Surface} surface
 * @param {number[][]} points
 * @param {string} ink
 * @param {number} thickness
 */
export function drawLine({ pen, color }, points, ink, thickness) {
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.strokeStyle = color(ink);
  pen.lineWidth = thickness;
  pen.stroke();
}

/**
 * Fills the area under a line, and strokes the line.
 * @param {Surface} surface
 * @param {number[][]} points
 * @param {number} floor
 */
export function drawArea(surface, points, floor) {
  const { pen, color } = surface;
  drawLine(surface, points, 'error', 1.25);
  pen.lineTo(points[points.length - 1][0], floor);
  pen.lineTo(points[0][0], floor);
  pen.fillStyle = color('error');
  pen.globalAlpha = 0.16;
  pen.fill();
  pen.globalAlpha = 1;
}

/** The largest of 1, 2, 5, 10 and so on that is at most `value`. @param {number} value */
export function roundStep(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([5, 2].find((digit) => digit * power <= value) ?? 1);
}
