// A clip's two skeletons as numbers: where their points are at any time, and how to frame them.
import { isWhole, numberAt, placeIn, rangeOf } from './series.js';

/** @import { Poses } from './data.js' */

const SAMPLED_POSES = 16;
const AXES = [0, 1, 2];

/** The box around places, as a range on each axis. @param {number[][]} places */
const boxOf = (places) => AXES.map((axis) => rangeOf(places.map((place) => place[axis])));

/** @param {number[][]} box */
const longestSide = (box) => Math.max(...box.map(([least, greatest]) => greatest - least));

export class Motion {
  #poses;
  #middle;

  /** @param {Poses} poses @param {number} size of the model */
  constructor(poses, size) {
    this.#poses = poses;
    this.joints = poses.points.filter(({ node }) => node !== undefined);
    const ranges = poses.places.map(([, least, greatest]) => [least, greatest]);
    /** The lowest that any point comes. */
    this.ground = ranges[1][0];
    /** The most that any point differs along an axis. */
    this.largestShift = Math.max(...ranges.slice(3).flat().map(Math.abs));
    const [, start, end] = poses.times;
    const sampled = Array.from({ length: SAMPLED_POSES }, (_, i) =>
      this.at(start + ((end - start) * i) / SAMPLED_POSES),
    );
    /** From each point to its parent. One is `rigid` if it keeps its length, as that of an IK target does not. */
    this.bones = poses.points.map(({ parent }, point) => {
      const lengths = sampled.map((at) =>
        Math.hypot(...AXES.map((c) => at[point][c] - at[parent][c])),
      );
      return { ends: [parent, point], rigid: Math.min(...lengths) >= 0.9 * Math.max(...lengths) };
    });
    const whole = longestSide(ranges.slice(0, 3));
    const body = Math.max(...sampled.map(boxOf).map(longestSide), size / 3);
    // The camera follows a body that travels far.
    const travels = whole > 2 * body;
    this.extent = travels ? 1.25 * body : Math.max(whole, body);
    this.#middle = travels
      ? undefined
      : AXES.map((axis) => (ranges[axis][0] + ranges[axis][1]) / 2);
  }

  /** Where to look, with the points at these places. @param {number[][]} places */
  centre = (places) =>
    this.#middle ??
    AXES.map((axis) => places.reduce((sum, at) => sum + at[axis], 0) / places.length);

  /** Each point's place before, plus its change times a factor. @param {number} time */
  at(time, factor = 0) {
    const { points, times, places } = this.#poses;
    const exact = placeIn(times, time);
    // A blend of poses that lie far apart would be a pose that never was.
    const frame = isWhole(this.#poses, time) ? exact : Math.round(exact);
    return points.map((_, point) => {
      const number = (/** @type {number} */ row) => numberAt(places[row], point * times[0] + frame);
      return AXES.map((axis) => number(axis) + (factor && factor * number(3 + axis)));
    });
  }
}
