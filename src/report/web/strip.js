// One track's strip of kept and removed keys.
import { inView, Surface } from './canvas.js';
import { clock } from './clock.js';
import { isWhole, numberAt, placeIn } from './series.js';

/** @import { Timeline } from './data.js' */

/** Keys closer than this many pixels are drawn as the share that stayed, not one by one. */
const TICK_SPACING = 2.5;
const BAR_WIDTH = 3;

/** How many keys lie between two places of the view. @param {Timeline} timeline @param {number[]} edges */
function keysBetween({ times, places }, edges) {
  if (!times) return 0;
  const [earlier, later] = edges.map((edge) => {
    const [time, place] = [clock.timeAt(edge), placeIn(times, clock.timeAt(edge))];
    return (places ? numberAt(places, place) : Math.ceil(place)) + Number(time >= times[2]);
  });
  return later - earlier;
}

/** @param {HTMLCanvasElement} canvas @param {Timeline[]} timelines before and after */
export function drawStrip(canvas, timelines) {
  const surface = new Surface(canvas);
  const { width, height } = surface;
  timelines.forEach((timeline, side) => {
    const ink = side ? 'after' : 'removed';
    const times = timeline.times ? inView(timeline.times) : [];
    if (isWhole(timeline, clock.from, clock.to) && times.length * TICK_SPACING <= width) {
      const thickness = times.length * 2 * TICK_SPACING > width ? 1 : 2;
      const [pen, tall] = [surface.use(ink), height * (side ? 0.9 : 0.55)];
      for (const time of times) {
        const left = Math.round(clock.place(time) * (width - thickness));
        pen.fillRect(left, (height - tall) / 2, thickness, tall);
      }
      return;
    }
    const pen = surface.use(ink, 1, side ? 0.75 : 0.6);
    for (let left = 0; left < width; left += BAR_WIDTH) {
      const edges = [left / width, (left + BAR_WIDTH) / width];
      const share = keysBetween(timeline, edges) / keysBetween(timelines[0], edges);
      const tall = Math.max(1, Math.min(share, 1) * (height - 2));
      if (share > 0) pen.fillRect(left, height - 1 - tall, BAR_WIDTH, tall);
    }
  });
}
