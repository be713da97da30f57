// The chart of the error over time, against the tolerance.
import { inView, Surface } from './canvas.js';
import { clock } from './clock.js';
import { mayDiffer } from './data.js';
import { byId, canvasById } from './dom.js';
import { formatAmount, formatMoment, formatShare } from './format.js';
import { unpack } from './series.js';

/** @import { Charts, FileReport } from './data.js' */
/** @import { Series } from './series.js' */

/**
 * Draws the errors that are in view, and of those that share a pixel only the highest.
 * @param {Surface} surface
 * @param {Series} times
 * @param {Series} errors
 * @param {(error: number) => number} y
 */
export function drawPeaks(surface, times, errors, y) {
  const heights = inView(times, errors).map(y);
  /** @type {number[][]} */
  const line = [];
  inView(times).forEach((time, i) => {
    const [point, last] = [[surface.x(time), Math.max(heights[i], 1)], line.at(-1)];
    if (!last || Math.floor(last[0]) !== Math.floor(point[0])) line.push(point);
    else if (point[1] < last[1]) line[line.length - 1] = point;
  });
  surface.area(line, y(0), 'error');
}

/** @param {FileReport} file @param {Charts} charts */
export function drawErrors(file, { errors }) {
  byId('error-lane').hidden = !errors;
  if (!errors) return;
  const { times, values, tolerance, world_peak_time: time } = errors;
  const [world, peak] = [time !== null, values[2]];
  const relative = !world && tolerance > 0;
  const highest = relative ? formatShare(peak) : formatAmount(peak, world ? 'm' : null);
  const meaning = world
    ? 'The farthest that any vertex or joint is off'
    : `The worst curve, ${relative ? 'as a share of its own limit' : 'in its own unit'}`;
  const at = time !== null && peak ? ` at ${formatMoment(time, clock.rate)}` : '';
  const cause = mayDiffer(file) || !peak ? '' : ' That is only float rounding.';
  byId('error-caption').textContent = unpack(values).includes(Infinity)
    ? `${meaning}. At the top it has no measure, as where a value is infinite.`
    : `${meaning}. It peaks at ${highest}${at}.${cause}`;

  const surface = new Surface(canvasById('errors'));
  const [top, floor] = [24, surface.height - 8];
  const y = (/** @type {number} */ error) =>
    floor - (error / (Math.max(peak, tolerance) || 1)) * (floor - top);
  const level = (/** @type {number} */ error) => [0, surface.width].map((x) => [x, y(error)]);
  surface.stroke([level(0)], 'line');
  drawPeaks(surface, times, values, y);
  surface.pen.setLineDash([4, 5]);
  surface.stroke([level(tolerance || peak)], tolerance ? 'text' : 'before');
  surface.pen.setLineDash([]);
  const limit = relative ? 'Its limit' : `Tolerance ${formatAmount(tolerance, 'm')}`;
  surface.label(tolerance ? limit : highest, [4, y(tolerance || peak) - 6], 'text');
}
