// Playing, scrubbing and zooming, and the ruler of seconds and frames.
import { roundStep, Surface } from './canvas.js';
import { clock, SHORTEST_VIEW } from './clock.js';
import { byId, canvasById, inputById } from './dom.js';
import { formatFrame, formatNumber, formatTime } from './format.js';
import { onGestures } from './gestures.js';

/** Ticks lie at least 40% of this many pixels apart, which a label needs. */
const TICK_PIXELS = 190;

function drawRuler() {
  const surface = new Surface(canvasById('ruler'));
  const { width, height, x } = surface;
  const step = roundStep(((clock.to - clock.from) / width) * TICK_PIXELS);
  const first = Math.ceil(clock.from / step);
  for (let tick = 0; tick < width / 50 && (first + tick) * step <= clock.to; tick++) {
    const time = (first + tick) * step;
    surface.use('before').fillRect(Math.round(x(time)), height - 4, 1, 4);
    const align = x(time) < 30 ? 'left' : x(time) > width - 30 ? 'right' : 'center';
    surface.label(formatTime(time), [x(time), height - 20], 'text', align);
    surface.label(formatFrame(time, clock.rate), [x(time), height - 7], 'muted', align);
  }
  // A disabled button would lose the keyboard's focus.
  const span = clock.to - clock.from;
  byId('zoom-in').ariaDisabled = String(span <= SHORTEST_VIEW * 1.001);
  byId('zoom-out').ariaDisabled = String(span >= (clock.end - clock.start) * 0.999);
}

function showTime() {
  const place = clock.place(clock.time);
  const [seconds, frame] = [`${clock.time.toFixed(3)} s`, formatFrame(clock.time, clock.rate)];
  inputById('scrubber').valueAsNumber = place;
  byId('scrubber').ariaValueText = `${seconds}, ${frame}`;
  byId('time').textContent = seconds;
  byId('frame').textContent = `${frame} at ${formatNumber(clock.rate, 4)} fps`;
  byId('play').textContent = clock.playing ? 'Pause' : 'Play';
  byId('playhead').style.transform = `translateX(${place * 100}%)`;
}

/** Keys step by time, not by a share of the slider, and so can leave the view. @param {KeyboardEvent} event */
function scrubByKey(event) {
  const page = (clock.to - clock.from) / 10;
  const frames = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 }[event.key];
  const leap = { PageUp: page, PageDown: -page, Home: -Infinity, End: Infinity }[event.key];
  if (event.altKey || event.metaKey) return;
  if (event.key === ' ') clock.toggle();
  else if (frames) clock.step(frames);
  else if (leap) clock.stopAt(clock.time + leap);
  else return;
  event.preventDefault();
}

/** Lets a drawing along time be scrubbed, and zoomed by pinching. @param {HTMLElement} drawing */
export function scrubOn(drawing) {
  const scrub = (/** @type {PointerEvent} */ { offsetX }) =>
    clock.stopAt(clock.timeAt(Math.max(0, Math.min(offsetX / drawing.clientWidth, 1))));
  drawing.classList.add('scrubbed');
  onGestures(drawing, { drag: scrub, tap: scrub, pinch: (factor) => clock.zoom(factor) });
}

export function startTransport() {
  const scrubber = inputById('scrubber');
  scrubber.addEventListener('input', () => clock.stopAt(clock.timeAt(scrubber.valueAsNumber)));
  scrubber.addEventListener('keydown', scrubByKey);
  scrubOn(byId('ruler'));
  byId('play').addEventListener('click', () => clock.toggle());
  byId('frame-back').addEventListener('click', () => clock.step(-1));
  byId('frame-on').addEventListener('click', () => clock.step(1));
  byId('zoom-in').addEventListener('click', () => clock.zoom(2));
  byId('zoom-out').addEventListener('click', () => clock.zoom(0.5));
  clock.addEventListener('time', showTime);
  clock.addEventListener('view', drawRuler);
}
