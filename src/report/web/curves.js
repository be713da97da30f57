// The selected track's curves before and after: a row for each component, and one for the change.
import { drawArea, drawLabel, drawLine, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { indexAt, sides, unpack } from './data.js';
import { element } from './dom.js';
import { highestPoints } from './errors.js';
import { formatAmount, formatCount, formatNumber, formatTime } from './format.js';
import { scrubOn } from './transport.js';

/** @import { Surface } from './canvas.js' */
/** @import { Plot, Series, Track } from './data.js' */
/** @typedef {Required<Pick<Plot, 'times' | 'keys' | 'samples'>>} Sampled */

const ROW_HEIGHT = 60;
const INKS = ['removed', 'after'];

/** @param {Plot} plot */
const componentCount = ({ samples, bands, constant }) =>
  constant?.length ?? (samples ? samples.length / 2 : (bands?.length ?? 0) / 4);

/** @param {Track} track @param {Plot} plot @param {number} row */
function componentName({ property }, plot, row) {
  const index = plot.components?.[row] ?? row;
  const count = plot.width ?? componentCount(plot);
  if (property === 'weights' || count > 4) return `#${index}`;
  return count > 1 ? 'xyzw'[index] : 'value';
}

/** The samples, if they cover what is in view. @param {Plot} plot @returns {Sampled | undefined} */
function samplesInView({ times, keys, samples, bands }) {
  if (!times || !keys || !samples) return undefined;
  const slack = (clock.to - clock.from) / 100;
  const covered = times[1] <= clock.from + slack && times[2] >= clock.to - slack;
  return !bands || covered ? { times, keys, samples } : undefined;
}

/** @param {Series[]} all */
const magnitudeOf = (all) => Math.max(...all.flatMap(([, low, high]) => [-low, high]));

/**
 * Fits the values of several lines into a row, and labels it. Returns the height of a value.
 * @param {number} row
 * @param {ArrayLike<number>[]} lines
 * @param {Series[]} all the track's, so that noise in a small component is not blown up
 */
function rowScale(row, lines, all) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const line of lines) {
    for (let i = 0; i < line.length; i++) {
      least = Math.min(least, line[i]);
      greatest = Math.max(greatest, line[i]);
    }
  }
  const finest = 1e-4 * magnitudeOf(all);
  const span = Math.max(greatest - least, finest) || 1;
  const y = (/** @type {number} */ value) =>
    (row + 0.5) * ROW_HEIGHT - ((value - (least + greatest) / 2) / span) * (ROW_HEIGHT - 26) + 6;
  const [low, high] = [least, greatest].map((value) =>
    formatNumber(Math.abs(value) < Math.max(finest / 100, span / 2000) ? 0 : value, 4),
  );
  return { y, range: low === high ? low : `${low} to ${high}` };
}

/**
 * @param {Surface} surface
 * @param {Sampled} sampled
 * @param {number} row
 * @param {number[]} shown the sides that have keys
 */
function drawSampledRow(surface, sampled, row, shown) {
  const { pen, color, width, x } = surface;
  const all = unpack(sampled.times);
  const inView = (/** @type {Series} */ series) =>
    unpack(series).subarray(indexAt(all, clock.from), indexAt(all, clock.to) + 2);
  const [times, keys] = [inView(sampled.times), inView(sampled.keys)];
  const before = inView(sampled.samples[2 * row]);
  const lines = [before, inView(sampled.samples[2 * row + 1]).map((d, i) => before[i] + d)];
  const { y, range } = rowScale(row, lines, sampled.samples);
  for (const side of shown) {
    const points = Array.from(times, (time, i) => [x(time), y(lines[side][i])]);
    drawLine(surface, points, INKS[side], side ? 1.25 : 4.5);
    const dots = points.filter((_, i) => Math.round(keys[i]) & (1 << side));
    pen.fillStyle = color(side ? 'after' : 'before');
    for (const [across, down] of dots.length * 7 < width ? dots : []) {
      pen.beginPath();
      pen.arc(across, down, side ? 2.6 : 1.6, 0, 2 * Math.PI);
      pen.fill();
    }
  }
  return range;
}

/** The middle of each of `count` equal parts of the clip. @param {number} count */
const bandTimes = (count) =>
  Float64Array.from(
    { length: count },
    (_, band) => clock.start + ((band + 0.5) / count) * (clock.end - clock.start),
  );

/** @param {Surface} surface @param {Series[]} bands @param {number} row @param {number[]} shown */
function drawBandedRow(surface, bands, row, shown) {
  const { pen, color, x } = surface;
  const edges = bands.slice(4 * row, 4 * row + 4).map(unpack);
  const times = bandTimes(edges[0].length);
  const { y, range } = rowScale(row, edges, bands);
  const outline = (/** @type {Float64Array} */ edge) =>
    Array.from(times, (time, band) => [x(time), y(edge[band])]);
  for (const side of shown) {
    const points = [...outline(edges[2 * side]), ...outline(edges[2 * side + 1]).reverse()];
    drawLine(surface, points, INKS[side], side ? 1.25 : 4);
    pen.fillStyle = color(INKS[side]);
    pen.globalAlpha = side ? 0.45 : 1;
    pen.fill();
    pen.globalAlpha = 1;
  }
  return range;
}

/** The largest change in any component, along time. @param {Plot} plot @param {Sampled} [sampled] */
function changesOf({ gaps }, sampled) {
  if (!sampled) {
    const values = gaps ? unpack(gaps) : new Float64Array(1);
    return [bandTimes(values.length), values];
  }
  const changes = sampled.samples.filter((_, index) => index % 2).map(unpack);
  const times = unpack(sampled.times);
  return [times, times.map((_, i) => Math.max(...changes.map((change) => Math.abs(change[i]))))];
}

/**
 * @param {Surface} surface
 * @param {Float64Array[]} changes
 * @param {number} row
 * @param {number} rounding a change that is too small to be drawn large
 */
function drawChangeRow(surface, [times, values], row, rounding) {
  const points = highestPoints(times, values, surface.x);
  const largest = Math.max(...points.map(([, change]) => change));
  const floor = (row + 1) * ROW_HEIGHT - 6;
  const y = (/** @type {number} */ change) =>
    floor - (change / (Math.max(largest, 10 * rounding) || 1)) * (ROW_HEIGHT - 26);
  drawArea(
    surface,
    points.map(([across, change]) => [across, y(change)]),
    floor,
  );
  if (largest > rounding) return `up to ${formatNumber(largest, 2)}`;
  return largest ? 'only float rounding' : 'none';
}

/** @param {HTMLCanvasElement} canvas @param {Track} track @param {Plot} plot @param {number[]} shown */
function drawCurves(canvas, track, plot, shown) {
  const count = componentCount(plot);
  canvas.style.height = `${(count + shown.length - 1) * ROW_HEIGHT}px`;
  const surface = surfaceOf(canvas);
  const sampled = samplesInView(plot);
  const caption = (/** @type {number} */ row, /** @type {string} */ text) => {
    surface.pen.fillStyle = surface.color('line');
    if (row) surface.pen.fillRect(0, row * ROW_HEIGHT, surface.width, 1);
    drawLabel(surface, text, 4, row * ROW_HEIGHT + 13);
  };
  for (let row = 0; row < count; row++) {
    const range = sampled
      ? drawSampledRow(surface, sampled, row, shown)
      : drawBandedRow(surface, plot.bands ?? [], row, shown);
    caption(row, `${componentName(track, plot, row)}: ${range}`);
  }
  if (shown.length > 1) {
    const rounding = 1e-6 * magnitudeOf(plot.samples ?? plot.bands ?? []);
    const size = drawChangeRow(surface, changesOf(plot, sampled), count, rounding);
    caption(count, `difference: ${size}`);
  }
}

/** @param {Track} track */
function curveNotes({ note, peak, plot }) {
  const notes = note ? [`${note[0].toUpperCase()}${note.slice(1)}.`] : [];
  if (peak) {
    const limit = peak.tolerance ? `, of ${formatAmount(peak.tolerance, peak.unit)} allowed` : '';
    const error = formatAmount(peak.error, peak.unit);
    notes.push(`Largest error ${error} at ${formatTime(peak.time)}${limit}.`);
  }
  if (plot?.width) {
    notes.push(`The ${componentCount(plot)} of ${formatCount(plot.width)} values that move most.`);
  }
  if (plot?.bands) {
    notes.push(
      'Not every key fits the page: zoomed out, bands show the lowest and highest values.',
    );
  }
  if (plot?.bands && plot.times) {
    const [, from, to] = plot.times;
    notes.push(`Zoom in between ${formatTime(from)} and ${formatTime(to)} to see every key.`);
  }
  return notes;
}

/**
 * The panel that opens below a track, and a function that draws it.
 * @param {Track} track
 * @param {number[]} counts of its keys, before and after
 */
export function curvePanel(track, counts) {
  const { plot } = track;
  const shown = [0, 1].filter((side) => counts[side]);
  const legend = shown.map((side) =>
    element('span', { class: `legend ${side ? 'after' : 'before'}` }, sides[side]),
  );
  const notes = curveNotes(track).map((note) => element('p', {}, note));
  const name = element('strong', {}, `${track.name} ${track.property}`);
  const label = element('div', { class: 'lane-label' }, element('div', {}, name), ...notes);
  const panel = element('div', { class: 'lane curves' }, label);
  if (!plot || plot.constant) {
    const values = plot?.constant?.map((value) => formatNumber(value ?? NaN, 6)).join(', ');
    const missing = 'Its curves were left out: they cannot be played, or the page had no room.';
    panel.append(element('p', {}, plot ? `Constant: ${values}` : missing));
    return { panel, draw: () => {} };
  }
  const canvas = element('canvas', { role: 'img', 'aria-label': `Curves of ${track.name}` });
  scrubOn(canvas);
  label.insertBefore(element('div', {}, ...legend), notes[0] ?? null);
  panel.append(canvas);
  return { panel, draw: () => drawCurves(canvas, track, plot, shown) };
}
