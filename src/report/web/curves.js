// The selected track's curves before and after: a row for each component, and one for the change.
import { inView, Surface } from './canvas.js';
import { clock } from './clock.js';
import { element, legend, muted, shortenable } from './dom.js';
import { drawPeaks } from './errors.js';
import {
  formatAllowed,
  formatAmount,
  formatCount,
  formatMoment,
  formatNumber,
  formatTime,
  sentences,
} from './format.js';
import { isWhole, numberAt, placeIn, rangeOf } from './series.js';
import { scrubOn } from './transport.js';

/** @import { Component, Curves, Plot, Track } from './data.js' */
/** @typedef {Plot & Curves & import('./series.js').Sampled} MovingPlot */

const ROW_MARGIN = 7;

/** @param {Plot} plot @param {number} value */
const formatValue = ({ unit }, value, digits = 4) =>
  formatNumber(value, digits) + (unit ? '°' : '');

/** What is noise beside the plot's largest values, or beside a half turn. @param {MovingPlot} plot */
function roundingOf({ unit, components }) {
  const ends = components.flatMap(({ edges }) => edges.flatMap(([[, low, high]]) => [-low, high]));
  return 1e-6 * Math.max(unit ? 180 : 0, ...ends);
}

/** Returns the range that is in view. @param {Surface} surface @param {MovingPlot} plot @param {Component} component @param {number[]} sides those that have keys */
function drawComponent(surface, plot, { edges }, sides) {
  const [times, keys] = [inView(plot.times), inView(plot.times, plot.keys)];
  const whole = isWhole(plot, clock.from, clock.to);
  const bands = [0, 1].map((side) =>
    edges.slice(0, whole ? 1 : 2).map((edge) => {
      const [before, change] = edge.map((series) => inView(plot.times, series));
      return before.map((value, i) => value + (side && change[i]));
    }),
  );
  const [least, greatest] = rangeOf(bands.flat().flatMap(rangeOf));
  const rounding = roundingOf(plot);
  const span = Math.max(greatest - least, 100 * rounding) || 1;
  const scale = (surface.height - 2 * ROW_MARGIN) / span;
  const y = (/** @type {number} */ value) =>
    surface.height / 2 - (value - (least + greatest) / 2) * scale;
  for (const side of sides) {
    const [line, top = []] = bands[side].map((edge) =>
      Array.from(times, (time, i) => [surface.x(time), y(edge[i])]),
    );
    const dots = line.filter((_, i) => whole && Math.round(keys[i]) & (1 << side));
    // A band has a stronger rim, so that a peak which is narrower than a pixel shows.
    const thickness = side ? (whole ? 1.25 : 2) : 4.5;
    surface.stroke([[...line, ...top.reverse()]], side ? 'after' : 'removed', thickness);
    if (!whole) surface.fill(side ? 0.45 : 1);
    if (dots.length * 7 < surface.width)
      surface.dots(dots, side ? 2.6 : 1.6, side ? 'after' : 'before');
  }
  const [low, high] = [least, greatest].map((value) =>
    formatValue(plot, Math.abs(value) < Math.max(rounding, span / 2000) ? 0 : value),
  );
  return low === high ? low : `${low} to ${high}`;
}

/** Likewise. @param {Surface} surface @param {MovingPlot} plot */
function drawDifference(surface, plot) {
  const [, largest] = rangeOf(inView(plot.times, plot.differences));
  const [rounding, floor] = [roundingOf(plot), surface.height - ROW_MARGIN];
  const scale = (floor - ROW_MARGIN) / (Math.max(largest, 10 * rounding) || 1);
  drawPeaks(surface, plot.times, plot.differences, (change) => floor - change * scale);
  if (largest > rounding) return `up to ${formatValue(plot, largest, 2)}`;
  return largest ? 'only float rounding' : 'none';
}

/** A component's value at the playhead. @param {MovingPlot} plot @param {Component} component @param {number} side */
function valueNow({ times }, { edges }, side) {
  const [[before, change], place] = [edges[0], placeIn(times, clock.time)];
  const value = numberAt(before, place) + (side && numberAt(change, place));
  return Math.abs(value) < (before[2] - before[1]) / 2000 ? 0 : value;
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
  const { components = [], left_out, order, whole } = plot ?? {};
  const rank = components[0]?.off === undefined ? 'its weight' : 'the mesh';
  const ranked = property === 'weights' && components.length > 1;
  return sentences(
    note && `${note[0].toUpperCase()}${note.slice(1)}.`,
    peak && `Largest error ${formatAllowed(peak)}, at ${formatMoment(peak.time, clock.rate)}.`,
    !plot && 'Its curves cannot be played, or the page had no room for them.',
    ranked && `${components.length} morph targets that move, by how far each puts ${rank} off.`,
    left_out && `The page had no room for ${formatCount(left_out)} more.`,
    order && `Euler angles, turning about ${[...order].join(', then ')}.`,
    whole && 'Not every key fits the page: bands show the lowest and highest values.',
    whole &&
      `Zoom in between ${formatTime(whole[1])} and ${formatTime(whole[2])} to see every key.`,
  );
}

/** @param {Plot & Partial<Curves>} plot @param {(name: string) => boolean} wanted */
function stillNote(plot, wanted) {
  const named = plot.components || plot.still.some(({ name }) => name.length > 1);
  const items = plot.still
    .filter(({ name }) => wanted(name))
    .map(({ name, value }) => {
      const rounded = plot.unit ? Number(value?.toFixed(3)) : (value ?? NaN);
      return `${named ? `${name} ` : ''}${formatValue(plot, rounded, 6)}`;
    });
  return items.length ? element('p', 'text over', `Constant: ${items.join(', ')}`) : '';
}

/** @param {MovingPlot} plot @param {number[]} sides @param {Component} [component] or else the difference */
function curveRow(plot, sides, component) {
  const { name = 'difference', error = null, off } = component ?? {};
  const title = name || 'value';
  const amount = error === null ? 'infinite' : formatValue(plot, error, 2);
  const remark = off === undefined ? `error ${amount}` : `off by ${formatAmount(off, 'm')}`;
  // One Euler angle may differ by much more than the rotation does, so those have no error.
  const erring = element('span', 'off', component && !plot.order && sides.length > 1 ? remark : '');
  const [value, range] = [element('span', 'live'), muted('')];
  const label = element('div', 'curve-label over', shortenable(title), value, range, erring);
  const canvas = element('canvas', { role: 'img', 'aria-label': `Curve of ${title}` });
  scrubOn(canvas);
  return { line: element('div', 'lane curve', label, canvas), canvas, value, range, component };
}

/**
 * The panel that opens below a track, with functions that draw it and follow the playhead.
 * @param {Track} track
 * @param {number[]} sides those that have keys
 * @param {string[]} sideNames
 * @param {(name: string) => boolean} wanted which components to show
 */
export function curvePanel(track, sides, sideNames, wanted) {
  const plot = /** @type {MovingPlot} */ (track.plot);
  const moving = track.plot?.components;
  const components = moving?.filter(({ name }) => wanted(name)) ?? [];
  const rows = components.map((component) => curveRow(plot, sides, component));
  if (moving && sides.length > 1) rows.push(curveRow(plot, sides));
  const quaternion = element('p', 'muted live');
  const heading = element(
    'div',
    'text over',
    element('strong', '', `${track.name} ${track.property}`),
    ...(moving ? sides.map((side) => legend(side, sideNames[side])) : []),
    element('p', 'muted', curveNotes(track)),
    moving && plot.order ? quaternion : '',
  );
  const lines = rows.map(({ line }) => line);
  const panel = element('div', 'curves', heading, ...lines, plot ? stillNote(plot, wanted) : '');

  function showValues() {
    const known = moving && isWhole(plot, clock.time) ? sides : [];
    const now = known.map((side) => components.map((part) => valueNow(plot, part, side)));
    components.forEach((_, row) => {
      rows[row].value.textContent = now.map((side) => formatValue(plot, side[row])).join(' → ');
    });
    const last = now.at(-1);
    quaternion.textContent = last && plot.order ? quaternionText(last, plot.order) : '';
  }
  function draw() {
    // Every size is read before any text changes, so that the page is laid out once.
    const ranges = rows.map(({ canvas, component }) =>
      component
        ? drawComponent(new Surface(canvas), plot, component, sides)
        : drawDifference(new Surface(canvas), plot),
    );
    rows.forEach(({ range }, index) => (range.textContent = ranges[index]));
    showValues();
  }
  return { panel, draw, showValues };
}
