// Vectors as [x, y, z] and quaternions as [x, y, z, w].
import { turn } from '../../tests/support/model.mjs';

/** @typedef {number[]} Vector */

/** @type {(a: Vector, b: Vector) => Vector} */
export const add = (a, b) => a.map((x, c) => x + b[c]);
/** @type {(a: Vector, b: Vector) => Vector} */
export const subtract = (a, b) => a.map((x, c) => x - b[c]);
/** @type {(a: Vector, factor: number) => Vector} */
export const scale = (a, factor) => a.map((x) => x * factor);
/** @type {(a: Vector) => Vector} */
export const normalize = (a) => scale(a, 1 / Math.hypot(...a));

/** @type {(q: Vector) => Vector} */
export const inverse = ([x, y, z, w]) => [-x, -y, -z, w];

/** The rotation `b`, then `a`. @type {(a: Vector, b: Vector) => Vector} */
export const multiply = ([ax, ay, az, aw], [bx, by, bz, bw]) => [
  aw * bx + ax * bw + ay * bz - az * by,
  aw * by - ax * bz + ay * bw + az * bx,
  aw * bz + ax * by - ay * bx + az * bw,
  aw * bw - ax * bx - ay * by - az * bz,
];

/** @type {(q: Vector, v: Vector) => Vector} */
export const rotate = (q, v) => multiply(multiply(q, [...v, 0]), inverse(q)).slice(0, 3);

/** Turns about X, then Z, then Y. @type {(x: number, y?: number, z?: number) => Vector} */
export const euler = (x, y = 0, z = 0) =>
  multiply(turn([0, 1, 0], y), multiply(turn([0, 0, 1], z), turn([1, 0, 0], x)));

/** The shortest turn from straight down to a direction. @type {(to: Vector) => Vector} */
export function fromDown(to) {
  const [x, y, z] = normalize(to);
  return y > 0.9999 ? [1, 0, 0, 0] : normalize([-z, 0, x, 1 - y]);
}
