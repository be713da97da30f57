// What an animator means by a value, and a distance alone would let go: holds, hidden parts, weights in range.
// @ts-nocheck
import { sample } from './clip.mjs';

const HOLD_SECONDS = 0.25;
const STILL = 2e-6;

/** The spans `[from, to]` of two or more neighbouring keys, each pair of which passes `test`. */
function runsOf({ times, values, width }, test) {
  const runs = [];
  const key = (k) => values.subarray(k * width, (k + 1) * width);
  for (let k = 1; k < times.length; k++) {
    if (!test(key(k - 1), key(k))) continue;
    if (runs.at(-1)?.[1] === times[k - 1]) runs.at(-1)[1] = times[k];
    else runs.push([times[k - 1], times[k]]);
  }
  return runs;
}

/** A track's values at both ends of a span, and at its keys between. A step may leave at the very end. */
function valuesOver(track, [from, to]) {
  return [
    from,
    ...track.times.filter((time) => time > from && time < to),
    to - (track.interpolation === 'STEP' ? 1e-6 : 0),
  ].map((time) => {
    const value = [];
    sample(track, time, value);
    return value;
  });
}

function drifts(track, span) {
  const [first, ...rest] = valuesOver(track, span);
  const apart = (value, sign) =>
    value.some(
      (x, c) => Math.abs(x - sign * first[c]) > STILL * Math.max(1, ...first.map(Math.abs)),
    );
  return rest.some((value) => apart(value, 1) && (track.path !== 'rotation' || apart(value, -1)));
}

/** `twin` is `track` after trimming. Holds are judged only with `holds`. */
export function lostIntent(track, twin, { holds }) {
  if (
    track.node === undefined ||
    track.interpolation === 'CUBICSPLINE' ||
    twin.interpolation === 'CUBICSPLINE'
  )
    return [];
  if (track.times.some((time, k) => !(k === 0 || time > track.times[k - 1]))) return [];
  const leaves = (low, high) =>
    track.values.every((x) => x >= low && x <= high) &&
    twin.values.some((x) => x < low || x > high);
  const hidden =
    track.path === 'scale' ? runsOf(track, (a, b) => [...a, ...b].every((x) => x === 0)) : [];
  const held = holds
    ? runsOf(track, (a, b) => a.every((x, c) => x === b[c])).filter(
        ([from, to]) => to - from >= HOLD_SECONDS,
      )
    : [];
  return [
    hidden.some((span) =>
      valuesOver(twin, span)
        .flat()
        .some((x) => x !== 0),
    ) && 'a part hidden by a scale of 0 shows',
    track.path === 'scale' && leaves(0, Infinity) && 'a scale became negative',
    track.path === 'weights' && leaves(0, 1) && 'a morph weight left 0 to 1',
    held.some((span) => drifts(twin, span)) && 'a hold drifts',
  ].filter(Boolean);
}
