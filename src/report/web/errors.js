// The chart of the error over time, against the tolerance.
import { drawArea, drawLabel, drawLine, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { indexAt, mayDiffer, unpack } from './data.js';
import { byId, canvasById } from './dom.js';
import { formatAmount, formatMoment, formatShare } from './format.js';

/** @import { Charts, FileReport } from './data.js' */

const UNBOUNDED = 'At the top it has no measure, as where a value is infinite.';

/**
 * The points of a series that are in view, and of those that share a pixel only the highest.
 * @param {Float64Array} times
 * @param {ArrayLike<number>} values
 * @param {(time: number) => number} x
 */
export function highestPoints(times, values, x) {
  const last = Math.min(indexAt(times, clock.to) + 1, times.length - 1);
  /** @type {number[][]} */
  const points = [];
  for (let i = indexAt(times, clock.from); i <= last; i++) {
    const point = [x(times[i]), values[i]];
    const previous = points.at(-1);
    if (!previous || Math.floor(previous[0]) !== Math.floor(point[0])) points.push(point);
    else if (point[1] > previous[1]) points[points.length - 1] = point;
  }
  return points;
}

/** @param {FileReport} file @param {Charts} charts */
export function drawErrors(file, { errors }) {
  byId('error-lane').hidden = !errors;
  if (!errors) return;
  const { world, relative } = errors;
  const tolerance = relative ? 1 : errors.tolerance;
  const format = (/** @type {number} */ error) =>
    relative ? formatShare(error) : formatAmount(error, world ? 'm' : null);
  const [times, values] = [unpack(errors.times), unpack(errors.values)];
  const peak = errors.values[2];
  const meanings = world
    ? ['The farthest that any vertex or joint is off', 'The worst vertex or joint']
    : ['The worst curve, in its own unit', 'The worst curve'];
  const meaning = relative ? `${meanings[1]}, as a share of its own limit` : meanings[0];
  const highestAt = values.reduce((best, value, i) => (value > values[best] ? i : best), 0);
  const at = world && peak ? ` at ${formatMoment(times[highestAt], clock.rate)}` : '';
  const cause = mayDiffer(file) || !peak ? '' : ' That is only float rounding.';
  byId('error-caption').textContent =
    `${meaning}. ${errors.unbounded ? UNBOUNDED : `It peaks at ${format(peak)}${at}.${cause}`}`;

  const surface = surfaceOf(canvasById('errors'));
  const { pen, width, height, x } = surface;
  const [top, floor] = [24, height - 8];
  const ceiling = Math.max(peak, tolerance) || 1;
  const y = (/** @type {number} */ error) => floor - (error / ceiling) * (floor - top);
  const level = (/** @type {number} */ error) => [0, width].map((edge) => [edge, y(error)]);
  drawLine(surface, level(0), 'line', 1);
  const points = highestPoints(times, values, x);
  drawArea(
    surface,
    points.map(([across, error]) => [across, y(error)]),
    floor,
  );
  pen.setLineDash([4, 5]);
  drawLine(surface, level(tolerance || peak), tolerance ? 'text' : 'before', 1);
  pen.setLineDash([]);
  const highest = errors.unbounded ? 'Beyond measure' : format(peak);
  const label = relative ? 'Its limit' : tolerance ? `Tolerance ${format(tolerance)}` : highest;
  drawLabel(surface, label, 4, y(tolerance || peak) - 6, 'left', 'text');
}
