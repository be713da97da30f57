// A clip's two skeletons as numbers: where their points are at any time, and how to frame them.
import { indexAt, unpack } from './data.js';

/** @import { Poses } from './data.js' */
/** @typedef {{ place: number[], shift: number[] }} Point where it is before, and the way to after */

const SAMPLED_POSES = 16;

/** @param {Point[]} points */
export const centreOf = (points) =>
  [0, 1, 2].map((axis) => points.reduce((sum, { place }) => sum + place[axis], 0) / points.length);

/** @param {number[]} a @param {number[]} b */
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);

/** The longest side of the box around places. @param {number[][]} places */
function extentOf(places) {
  const sides = [0, 1, 2].map((axis) => {
    const values = places.map((place) => place[axis]);
    return values.reduce((a, b) => Math.max(a, b)) - values.reduce((a, b) => Math.min(a, b));
  });
  return Math.max(...sides);
}

export class Motion {
  #poses;
  #times;
  #numbers;

  /** @param {Poses} poses @param {number} size of the model */
  constructor(poses, size) {
    this.#poses = poses;
    this.#times = unpack(poses.times);
    this.#numbers = poses.places.map(unpack);
    this.names = poses.names;
    this.nodes = poses.nodes;
    this.parents = poses.parents;

    const ranges = poses.places.map(([, least, greatest]) => [least, greatest]);
    /** The lowest that any point comes. */
    this.ground = ranges[1][0];
    /** The most that any point differs along an axis. */
    this.largestShift = Math.max(...ranges.slice(3).flat().map(Math.abs));
    const whole = Math.max(...ranges.slice(0, 3).map(([least, greatest]) => greatest - least));
    const sampled = Array.from({ length: SAMPLED_POSES }, (_, i) => {
      const time = this.#times[Math.floor((i * this.#times.length) / SAMPLED_POSES)];
      return this.at(time).map(({ place }) => place);
    });
    /** For each point, whether it keeps its distance from its parent, as an IK target does not. */
    this.bones = this.parents.map((parent, point) => {
      const lengths = sampled.map((places) => distance(places[point], places[parent]));
      return Math.min(...lengths) >= 0.9 * Math.max(...lengths);
    });
    const body = Math.max(...sampled.map(extentOf), size / 3);
    /** Whether the body travels so far that the camera must follow it. */
    this.travels = whole > 2 * body;
    this.extent = this.travels ? 1.25 * body : Math.max(whole, body);
    this.middle = ranges.slice(0, 3).map(([least, greatest]) => (least + greatest) / 2);
  }

  /** @param {number} time @returns {Point[]} */
  at(time) {
    const times = this.#times;
    const frame = indexAt(times, time);
    const next = Math.min(frame + 1, times.length - 1);
    const gap = times[next] - times[frame];
    let blend = gap > 0 ? Math.max(0, Math.min((time - times[frame]) / gap, 1)) : 0;
    // A blend of poses that lie far apart would be a pose that never was.
    if (time < this.#poses.smooth_start || time > this.#poses.smooth_end) blend = Math.round(blend);
    const count = times.length;
    return this.parents.map((_, point) => {
      const numbers = this.#numbers.map(
        (series) =>
          series[point * count + frame] * (1 - blend) + series[point * count + next] * blend,
      );
      return { place: numbers.slice(0, 3), shift: numbers.slice(3) };
    });
  }
}
