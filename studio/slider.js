// The tolerance slider, under a chart of the animation's size at each tolerance.
import { onRestyle, Surface } from '../src/report/web/canvas.js';
import { byId, canvasById, element, inputById } from '../src/report/web/dom.js';
import { formatBytes, formatNumber } from '../src/report/web/format.js';
import { onGestures } from '../src/report/web/gestures.js';
import { commitTyping, shownTolerance } from './form.js';
import { LOSSLESS, spellBound } from './settings.js';
import { changeSettings, currentResult, state, watch } from './state.js';

/** @import { Weight } from '../packaging/npm/package/index.js' */

/** Ten round numbers in each decade, nearly even on a logarithmic scale. */
const DECADE = [1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8];
const PERCENTS = [0.001, 0.01, 0.1, 1]
  .flatMap((power) => DECADE.map((n) => Number(formatNumber(n * power))))
  .filter((percent) => percent <= 2);
/** The slider's stops. Lossless takes several, to stand apart from the least tolerance. */
const STOPS = [...Array(3).fill(LOSSLESS), ...PERCENTS.map((percent) => `${percent}%`)];
/** The chart's points, in an order that gives its shape early. Each costs a whole run. */
export const CHARTED = [
  LOSSLESS,
  ...[1, 0.1, 0.01, 0.001, 0.3, 0.03, 0.003, 2].map((n) => `${n}%`),
];
const LABELS = { [LOSSLESS]: 'Lossless', '0.01%': '0.01%', '0.1%': '0.1%', '1%': '1%' };
const [TOP, BOTTOM, SIDE] = [22, 4, 8];

const slider = inputById('slider');
const canvas = canvasById('sizes');

/** The stop nearest the tolerance, or none if it is not known as a share. */
function currentStop() {
  const tolerance = shownTolerance();
  if (STOPS.includes(tolerance)) return STOPS.indexOf(tolerance);
  const share = currentResult()?.output.summary.tolerance_share ?? 0;
  const percent = tolerance.endsWith('%') ? parseFloat(tolerance) : share * 100;
  if (!(percent > 0)) return undefined;
  const gaps = PERCENTS.map((stop) => Math.abs(Math.log(stop / percent)));
  return STOPS.length - PERCENTS.length + gaps.indexOf(Math.min(...gaps));
}

/** @param {Weight} weight */
const sizeOf = ({ gzip_bytes, bytes }) => gzip_bytes ?? bytes;

/** @param {number[][]} sizes stops and bytes, in order @param {number[]} [marked] one of them */
function drawChart(sizes, marked) {
  const surface = new Surface(canvas);
  const largest = Math.max(1, ...sizes.map(([, bytes]) => bytes));
  const floor = surface.height - BOTTOM;
  const placeOf = (/** @type {number[]} */ [stop, bytes]) => [
    SIDE + (stop / (STOPS.length - 1)) * (surface.width - 2 * SIDE),
    floor - (bytes / largest) * (floor - TOP),
  ];
  const label = (/** @type {number[]} */ size, /** @type {string} */ ink) => {
    const [across, down] = placeOf(size);
    surface.label(formatBytes(size[1]), [Math.min(across - 4, surface.width - 48), down - 10], ink);
  };
  surface.stroke([[0, STOPS.length - 1].map((stop) => placeOf([stop, 0]))], 'line');
  surface.stroke([[0, largest].map((bytes) => placeOf([slider.valueAsNumber, bytes]))], 'removed');
  const points = sizes.map(placeOf);
  if (!points.length) return;
  surface.area(points, floor, 'after', 1.75);
  surface.dots(points, 2.25, 'after');
  const gzipped = state.opened?.kind === 'gltf';
  surface.label(gzipped ? 'Animation, gzipped' : 'Animation', [SIDE + 4, floor - 8]);
  if (!marked || placeOf(marked)[0] > points[0][0] + 56) label(sizes[0], 'muted');
  if (!marked) return;
  surface.dots([placeOf(marked)], 5, 'after');
  label(marked, 'text');
}

function drawSlider() {
  const [stop, result] = [currentStop(), currentResult()];
  // Lossless has several stops, and the slider stays on the one that it is on.
  if (stop !== undefined && STOPS[slider.valueAsNumber] !== STOPS[stop])
    slider.valueAsNumber = stop;
  slider.setAttribute('aria-valuetext', spellBound(shownTolerance()));
  const known = new Map(
    [...state.sizes].map(([at, weight]) => [STOPS.indexOf(at), sizeOf(weight)]),
  );
  const marked =
    result && stop !== undefined ? [stop, sizeOf(result.output.summary.after)] : undefined;
  if (marked) known.set(marked[0], marked[1]);
  const sizes = [...known].sort(([a], [b]) => a - b);
  const texts = sizes.map(([at, bytes]) => `${formatBytes(bytes)} at ${STOPS[at]}`);
  canvas.ariaLabel = `Size against tolerance: ${texts.join(', ')}`;
  drawChart(sizes, marked);
}

export function startSlider() {
  const change = () => {
    commitTyping();
    changeSettings({ tolerance: STOPS[slider.valueAsNumber], budget: 0 });
  };
  const point = (/** @type {PointerEvent} */ { offsetX }) => {
    const stop = slider.valueAsNumber;
    slider.valueAsNumber =
      ((offsetX - SIDE) / (canvas.clientWidth - 2 * SIDE)) * (STOPS.length - 1);
    if (slider.valueAsNumber !== stop) change();
  };
  slider.max = String(STOPS.length - 1);
  slider.addEventListener('input', change);
  onGestures(canvas, { drag: point, tap: point });
  onRestyle(canvas, drawSlider);
  for (const [tolerance, text] of Object.entries(LABELS)) {
    const style = `left: ${(100 * STOPS.indexOf(tolerance)) / (STOPS.length - 1)}%`;
    byId('stops').append(element('span', { style }, text));
  }
  watch(() => [state.settings, state.sizes, currentResult()], drawSlider);
}
