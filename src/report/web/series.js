// Rows of numbers along time, as src/report/series.c thins and spells them.

/**
 * @typedef {[count: number, least: number, greatest: number, digits: string,
 *   unpacked?: Float64Array]} Series the range is of the finite numbers; any other is Infinity
 * @typedef {object} Sampled
 * @property {Series} times
 * @property {Series} [whole] if they are thinned: the two times between which they are not
 */

/** Seconds by which two spellings of one time may differ. */
const SLACK = 0.001;

/** @param {Series} series */
function decode([count, least, greatest, text]) {
  const numbers = new Float64Array(count).fill(least);
  const steps = 64 ** (text.length / count);
  for (let i = 0, step = 0; text && i < count; i++) {
    let change = 0;
    for (let at = i; at < text.length; at += count) {
      // Digits count from "(", and leave out the backslash.
      change = change * 64 + text.charCodeAt(at) - (text[at] > '\\' ? 41 : 40);
    }
    step = (step + (change % 2 ? steps - (change + 1) / 2 : change / 2)) % steps;
    numbers[i] += step < steps - 1 ? ((greatest - least) * step) / (steps - 2) : Infinity;
  }
  return numbers;
}

/** @param {Series} series */
export const unpack = (series) => (series[4] ??= decode(series));

/** Whether nothing was thinned between two times. @param {Partial<Sampled>} sampled @param {number} from */
export const isWhole = ({ whole }, from, to = from) =>
  !whole || (from + SLACK >= whole[1] && to - SLACK <= whole[2]);

/** Where a time lies among ascending ones, as an index with a fraction. @param {Series} series @param {number} time */
export function placeIn(series, time) {
  const times = unpack(series);
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  const gap = times[low + 1] - times[low];
  return low + (gap > 0 ? Math.max(time - times[low], 0) / gap : 0);
}

/** The number at such a place. @param {Series} series @param {number} place */
export function numberAt(series, place) {
  const [numbers, share] = [unpack(series), place % 1];
  return numbers[Math.floor(place)] * (1 - share) + (share && numbers[Math.ceil(place)] * share);
}

/** The least and the greatest of the finite numbers. @param {Iterable<number>} numbers */
export function rangeOf(numbers) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const number of numbers) {
    if (isFinite(number)) [least, greatest] = [Math.min(least, number), Math.max(greatest, number)];
  }
  return [least, greatest];
}
