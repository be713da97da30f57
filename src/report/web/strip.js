// One track's strip of kept and removed keys.
import { surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { indexAt, unpack } from './data.js';

/** @import { Timeline } from './data.js' */

/** Keys closer than this many pixels are drawn as the share that stayed, not one by one. */
const TICK_SPACING = 2.5;
const BAR_WIDTH = 3;

/** The times in view, or undefined if only bins are known. @param {Timeline} timeline */
function timesInView({ times, bins }) {
  if (!times) return bins ? undefined : new Float64Array();
  const all = unpack(times);
  return all.subarray(indexAt(all, clock.from), indexAt(all, clock.to) + 2);
}

/** How many keys lie in each equal part of the view. @param {Timeline} timeline @param {number} count */
function keysPerBar(timeline, count) {
  const bars = new Float64Array(count);
  for (const time of timesInView(timeline) ?? []) {
    const place = clock.place(time);
    if (place >= 0 && place <= 1.0001) bars[Math.min(Math.floor(place * count), count - 1)]++;
  }
  const bins = timeline.bins ? unpack(timeline.bins) : [];
  const edge = (/** @type {number} */ bin) =>
    clock.place(clock.start + ((clock.end - clock.start) * bin) / bins.length) * count;
  bins.forEach((keys, bin) => {
    const [left, right] = [edge(bin), edge(bin + 1)];
    for (let bar = Math.max(0, Math.floor(left)); bar < Math.min(right, count); bar++) {
      bars[bar] += (keys * (Math.min(right, bar + 1) - Math.max(left, bar))) / (right - left);
    }
  });
  return bars;
}

/** @param {HTMLCanvasElement} canvas @param {Timeline} before @param {Timeline} after */
export function drawStrip(canvas, before, after) {
  const { pen, width, height, color, x } = surfaceOf(canvas);
  /** @param {Timeline} timeline @param {number} tall a share of the height */
  const drawTicks = (timeline, tall) => {
    const times = timesInView(timeline);
    if (!times || times.length * TICK_SPACING > width) return false;
    const thickness = times.length * 2 * TICK_SPACING > width ? 1 : 2;
    for (const time of times) {
      const left = Math.round((x(time) / width) * (width - thickness));
      pen.fillRect(left, (height * (1 - tall)) / 2, thickness, height * tall);
    }
    return true;
  };
  const bars = Math.ceil(width / BAR_WIDTH);
  /** @param {Float64Array} shares of the height, or 0 for no bar */
  const drawBars = (shares) => {
    shares.forEach((share, bar) => {
      const tall = Math.max(1, Math.min(share, 1) * (height - 2));
      if (share > 0) pen.fillRect(bar * BAR_WIDTH, height - 1 - tall, BAR_WIDTH, tall);
    });
  };

  const had = keysPerBar(before, bars);
  pen.fillStyle = color('removed');
  if (!drawTicks(before, 0.55)) {
    pen.globalAlpha = 0.6;
    drawBars(had.map(Math.sign));
    pen.globalAlpha = 1;
  }
  pen.fillStyle = color('after');
  if (!drawTicks(after, 0.9)) {
    pen.globalAlpha = 0.75;
    drawBars(keysPerBar(after, bars).map((keys, bar) => keys && keys / had[bar]));
  }
}
