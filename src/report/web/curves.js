// The selected track's curves before and after: a row for each component, and one for the change.
import { drawArea, drawLine, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { indexAt, unpack } from './data.js';
import { element, muted, shortenable } from './dom.js';
import { highestPoints } from './errors.js';
import {
  formatAllowed,
  formatAmount,
  formatCount,
  formatMoment,
  formatNumber,
  formatPlural,
  formatTime,
} from './format.js';
import { scrubOn } from './transport.js';

/** @import { Surface } from './canvas.js' */
/** @import { Plot, Series, Track } from './data.js' */
/** @typedef {Required<Pick<Plot, 'times' | 'keys' | 'samples' | 'differences'>>} Sampled */

const INKS = ['removed', 'after'];
const ROW_MARGIN = 7;

/** @param {Plot} plot @param {number} value */
const formatValue = ({ unit }, value, digits = 4) =>
  formatNumber(value, digits) + (unit ? '°' : '');

/** The samples, if they cover what is in view. @param {Plot} plot @returns {Sampled | undefined} */
function samplesInView({ times, keys, samples, differences, bands }) {
  if (!times || !keys || !samples || !differences) return undefined;
  const slack = (clock.to - clock.from) / 100;
  const covered = times[1] <= clock.from + slack && times[2] >= clock.to - slack;
  return !bands || covered ? { times, keys, samples, differences } : undefined;
}

/** What is noise beside the plot's largest values, or beside a half turn. @param {Plot} plot */
function roundingOf({ unit, samples, bands }) {
  const all = [...(samples ?? []), ...(bands ?? [])];
  return 1e-6 * all.reduce((most, [, low, high]) => Math.max(most, -low, high), unit ? 180 : 0);
}

/**
 * Fits the values of several lines into a row. Returns the height of a value, and their range.
 * @param {Surface} surface
 * @param {Plot} plot
 * @param {ArrayLike<number>[]} lines
 */
function rowScale({ height }, plot, lines) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const line of lines) {
    for (let i = 0; i < line.length; i++) {
      least = Math.min(least, line[i]);
      greatest = Math.max(greatest, line[i]);
    }
  }
  const rounding = roundingOf(plot);
  const span = Math.max(greatest - least, 100 * rounding) || 1;
  const y = (/** @type {number} */ value) =>
    height / 2 - ((value - (least + greatest) / 2) / span) * (height - 2 * ROW_MARGIN);
  const [low, high] = [least, greatest].map((value) =>
    formatValue(plot, Math.abs(value) < Math.max(rounding, span / 2000) ? 0 : value),
  );
  return { y, range: low === high ? low : `${low} to ${high}` };
}

/**
 * @param {Surface} surface
 * @param {Plot & Sampled} plot
 * @param {number} row
 * @param {number[]} shown the sides that have keys
 */
function drawSampledRow(surface, plot, row, shown) {
  const { pen, color, width, x } = surface;
  const all = unpack(plot.times);
  const inView = (/** @type {Series} */ series) =>
    unpack(series).subarray(indexAt(all, clock.from), indexAt(all, clock.to) + 2);
  const [times, keys] = [inView(plot.times), inView(plot.keys)];
  const before = inView(plot.samples[2 * row]);
  const lines = [before, inView(plot.samples[2 * row + 1]).map((d, i) => before[i] + d)];
  const { y, range } = rowScale(surface, plot, lines);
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

/** @param {Surface} surface @param {Plot} plot @param {number} row @param {number[]} shown */
function drawBandedRow(surface, plot, row, shown) {
  const { pen, color, x } = surface;
  const edges = (plot.bands ?? []).slice(4 * row, 4 * row + 4).map(unpack);
  const times = bandTimes(edges[0].length);
  const { y, range } = rowScale(surface, plot, edges);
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

/** @param {Surface} surface @param {Plot} plot @param {Sampled} [sampled] */
function drawDifference(surface, plot, sampled) {
  const values = unpack(/** @type {Series} */ (sampled?.differences ?? plot.gaps));
  const times = sampled ? unpack(sampled.times) : bandTimes(values.length);
  const points = highestPoints(times, values, surface.x);
  const largest = Math.max(...points.map(([, change]) => change));
  const [rounding, floor] = [roundingOf(plot), surface.height - ROW_MARGIN];
  const scale = (floor - ROW_MARGIN) / (Math.max(largest, 10 * rounding) || 1);
  drawArea(
    surface,
    points.map(([across, change]) => [across, floor - change * scale]),
    floor,
  );
  if (largest > rounding) return `up to ${formatValue(plot, largest, 2)}`;
  return largest ? 'only float rounding' : 'none';
}

/** Each component's value at the playhead on one side, if it is known. @param {Plot} plot @param {number} side */
function valuesNow({ components, times, samples, bands }, side) {
  if (!times || !samples || (bands && (clock.time < times[1] || clock.time > times[2]))) return [];
  const all = unpack(times);
  const at = indexAt(all, clock.time);
  const next = Math.min(at + 1, all.length - 1);
  const blend = all[next] > all[at] ? Math.max(clock.time - all[at], 0) / (all[next] - all[at]) : 0;
  const now = (/** @type {Series} */ series) =>
    unpack(series)[at] * (1 - blend) + unpack(series)[next] * blend;
  return components.map((_, row) => {
    const [, low, high] = samples[2 * row];
    const value = now(samples[2 * row]) + side * now(samples[2 * row + 1]);
    return Math.abs(value) < (high - low) / 2000 ? 0 : value;
  });
}

/** @param {number[]} degrees about x, y and z @param {string} order of turning, a shift of "xyz" */
function quaternionText(degrees, order) {
  const axes = [...order].map((axis) => 'xyz'.indexOf(axis));
  const [ci, cj, ck] = axes.map((axis) => Math.cos((degrees[axis] * Math.PI) / 360));
  const [si, sj, sk] = axes.map((axis) => Math.sin((degrees[axis] * Math.PI) / 360));
  const quaternion = [0, 0, 0, ci * cj * ck + si * sj * sk];
  quaternion[axes[0]] = si * cj * ck - ci * sj * sk;
  quaternion[axes[1]] = ci * sj * ck + si * cj * sk;
  quaternion[axes[2]] = ci * cj * sk - si * sj * ck;
  return `As a quaternion: ${quaternion.map((part) => formatNumber(+part.toFixed(3))).join(', ')}`;
}

/** @param {Track} track */
function curveNotes({ note, peak, plot, property }) {
  const notes = note ? [`${note[0].toUpperCase()}${note.slice(1)}.`] : [];
  if (peak) {
    notes.push(`Largest error ${formatAllowed(peak)}, at ${formatMoment(peak.time, clock.rate)}.`);
  }
  if (!plot) return [...notes, 'Its curves cannot be played, or the page had no room for them.'];
  const moving = plot.components.length;
  if (property === 'weights' && moving > 1) {
    const rank = plot.components[0].off === undefined ? 'its weight' : 'the mesh';
    notes.push(
      `${formatPlural(moving, 'morph target')} that move, by how far each puts ${rank} off.`,
    );
  }
  if (plot.left_out) notes.push(`The page had no room for ${formatCount(plot.left_out)} more.`);
  if (plot.order) notes.push(`Euler angles, turning about ${[...plot.order].join(', then ')}.`);
  if (plot.bands) {
    notes.push(
      'Not every key fits the page: zoomed out, bands show the lowest and highest values.',
    );
  }
  if (plot.bands && plot.times) {
    const [, from, to] = plot.times;
    notes.push(`Zoom in between ${formatTime(from)} and ${formatTime(to)} to see every key.`);
  }
  return notes;
}

/** @param {Plot} plot @param {(name: string) => boolean} wanted */
function stillNote(plot, wanted) {
  const named = plot.components.length > 0 || plot.still.some(({ name }) => name.length > 1);
  const items = plot.still
    .filter(({ name }) => wanted(name))
    .map(({ name, value }) => {
      const rounded = plot.unit ? Number(value?.toFixed(3)) : (value ?? NaN);
      return `${named ? `${name} ` : ''}${formatValue(plot, rounded, 6)}`;
    });
  return items.length ? element('p', { class: 'text' }, `Constant: ${items.join(', ')}`) : '';
}

/** @param {string} name */
function curveRow(name, remark = '') {
  const [value, range] = [element('span', { class: 'live' }), muted('')];
  const canvas = element('canvas', { role: 'img', 'aria-label': `Curve of ${name}` });
  const parts = [shortenable(name), value, range, element('span', { class: 'off' }, remark)];
  const label = element('div', { class: 'curve-label' }, ...parts);
  scrubOn(canvas);
  return { line: element('div', { class: 'lane curve' }, label, canvas), canvas, value, range };
}

/**
 * The panel that opens below a track, with functions that draw it and follow the playhead.
 * @param {Track} track
 * @param {number[]} counts of its keys, before and after
 * @param {string[]} sides what those two are called
 * @param {(name: string) => boolean} [wanted] which components to show
 */
export function curvePanel(track, counts, sides, wanted = () => true) {
  const { plot } = track;
  const shown = [0, 1].filter((side) => counts[side]);
  const name = element('strong', {}, `${track.name} ${track.property}`);
  const quaternion = element('p', { class: 'muted live' });
  const notes = element('p', { class: 'muted' }, curveNotes(track).join(' '));
  const panel = element(
    'div',
    { class: 'curves' },
    element(
      'div',
      { class: 'text' },
      name,
      notes,
      plot?.order && plot.components.length ? quaternion : '',
    ),
  );
  const still = plot ? stillNote(plot, wanted) : '';
  if (!plot?.components.length) {
    panel.append(still);
    return { panel, draw() {}, showValues() {} };
  }
  name.after(
    ...shown.map((side) =>
      element('span', { class: `legend ${side ? 'after' : 'before'}` }, sides[side]),
    ),
  );
  // One Euler angle may differ by much more than the rotation does, so those have no error.
  const rows = plot.components.flatMap(({ name, error, off }, row) => {
    const amount = error === null ? 'infinite' : formatValue(plot, error, 2);
    const remark = off === undefined ? `error ${amount}` : `off by ${formatAmount(off, 'm')}`;
    if (!wanted(name)) return [];
    return { row, ...curveRow(name || 'value', plot.order || shown.length < 2 ? '' : remark) };
  });
  const difference = shown.length > 1 ? curveRow('difference') : undefined;
  panel.append(...rows.map(({ line }) => line), difference?.line ?? '', still);

  function showValues() {
    if (!plot) return;
    const values = shown.map((side) => valuesNow(plot, side)).filter(({ length }) => length);
    rows.forEach(({ value, row }) => {
      value.textContent = values.map((side) => formatValue(plot, side[row])).join(' → ');
    });
    const last = values.at(-1);
    quaternion.textContent = plot.order && last ? quaternionText(last, plot.order) : '';
  }
  function draw() {
    if (!plot) return;
    const sampled = samplesInView(plot);
    // Every size is read before any text changes, so that the page is laid out once.
    const ranges = rows.map(({ canvas, row }) =>
      sampled
        ? drawSampledRow(surfaceOf(canvas), { ...plot, ...sampled }, row, shown)
        : drawBandedRow(surfaceOf(canvas), plot, row, shown),
    );
    if (difference) {
      difference.range.textContent = drawDifference(surfaceOf(difference.canvas), plot, sampled);
    }
    rows.forEach(({ range }, index) => (range.textContent = ranges[index]));
    showValues();
  }
  return { panel, draw, showValues };
}
