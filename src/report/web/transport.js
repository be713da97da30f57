// Playing, scrubbing and zooming, and the ruler of seconds.
import { canvasById, byId, inputById } from './dom.js';
import { drawLabel, roundStep, surfaceOf } from './canvas.js';
import { clock } from './clock.js';
import { formatTime } from './format.js';

const SHORTEST_VIEW = 0.25;
const FRAME = 1 / 30;

function drawRuler() {
  const surface = surfaceOf(canvasById('ruler'));
  const { pen, width, height, color, x } = surface;
  const step = roundStep(((clock.to - clock.from) / width) * 160);
  const first = Math.ceil(clock.from / step);
  for (let tick = 0; tick < width / 50 && (first + tick) * step <= clock.to; tick++) {
    const time = (first + tick) * step;
    pen.fillStyle = color('before');
    pen.fillRect(Math.round(x(time)), height - 5, 1, 5);
    const align = x(time) < 20 ? 'left' : x(time) > width - 20 ? 'right' : 'center';
    drawLabel(surface, formatTime(time), x(time), height - 9, align);
  }
  const span = clock.to - clock.from;
  byId('zoom-in').toggleAttribute('disabled', span / 2 < SHORTEST_VIEW);
  byId('zoom-out').toggleAttribute('disabled', span >= (clock.end - clock.start) * 0.999);
}

function showTime() {
  const place = clock.place(clock.time);
  const text = `${clock.time.toFixed(3)} s`;
  inputById('scrubber').valueAsNumber = place;
  byId('scrubber').setAttribute('aria-valuetext', text);
  byId('time').textContent = text;
  byId('play').textContent = clock.playing ? 'Pause' : 'Play';
  byId('playhead').style.transform = `translateX(${place * 100}%)`;
}

/** @param {number} time */
export function stopAt(time) {
  clock.pause();
  clock.seek(time);
}

/** Keys step by time, not by a share of the slider, and so can leave the view. @param {KeyboardEvent} event */
function scrubByKey(event) {
  const page = (clock.to - clock.from) / 10;
  /** @type {Record<string, number>} */
  const steps = {
    ArrowRight: FRAME,
    ArrowUp: FRAME,
    ArrowLeft: -FRAME,
    ArrowDown: -FRAME,
    PageUp: page,
    PageDown: -page,
    Home: -Infinity,
    End: Infinity,
  };
  if (event.key === ' ') byId('play').click();
  else if (event.key in steps) stopAt(clock.time + steps[event.key]);
  else return;
  event.preventDefault();
}

/** Lets a drawing along time be scrubbed. @param {HTMLElement} drawing */
export function scrubOn(drawing) {
  const scrub = (/** @type {PointerEvent} */ event) => {
    if (!(event.buttons & 1)) return;
    stopAt(clock.timeAt(Math.max(0, Math.min(event.offsetX / drawing.clientWidth, 1))));
  };
  drawing.addEventListener('pointerdown', scrub);
  drawing.addEventListener('pointermove', scrub);
}

export function startTransport() {
  const scrubber = inputById('scrubber');
  scrubber.addEventListener('input', () => stopAt(clock.timeAt(scrubber.valueAsNumber)));
  scrubber.addEventListener('keydown', scrubByKey);
  scrubOn(byId('ruler'));
  byId('play').addEventListener('click', () => {
    if (clock.playing) clock.pause();
    else clock.play();
    showTime();
  });
  byId('zoom-in').addEventListener('click', () => clock.zoom(2));
  byId('zoom-out').addEventListener('click', () => clock.zoom(0.5));
  clock.addEventListener('time', showTime);
  clock.addEventListener('view', drawRuler);
}
