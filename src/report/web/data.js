// The data that keytrim writes into the page. Files, clips and totals have the fields of the JSON
// report; scenes are written by src/report/scene*.c. An error is null if it is not finite.

/**
 * @typedef {[count: number, least: number, greatest: number, digits: string]} Series
 *
 * @typedef {object} Weight
 * @property {number} keys
 * @property {number | null} timelines
 * @property {number} bytes
 * @property {number | null} gzip_bytes
 * @property {number} file_bytes
 *
 * @typedef {{ error: number | null, clip: string | null, target: string | null,
 *   time: number | null }} Peak
 * @typedef {{ world: Peak | null, planted: Peak | null, curve: Peak | null }} Peaks
 * @typedef {Peaks & { name: string, start: number, end: number, keys_before: number,
 *   keys_after: number }} ClipSummary
 *
 * @typedef {object} FileFields
 * @property {number} index
 * @property {string} input
 * @property {string | null} output
 * @property {string} status
 * @property {string | null} cause
 * @property {string | null} format
 * @property {boolean} lossy
 * @property {Weight | null} before
 * @property {Weight | null} after
 * @property {number | null} size
 * @property {number | null} tolerance
 * @property {number | null} planted_tolerance
 * @property {number | null} curve_tolerance
 * @property {string | null} curve_unit
 * @property {boolean | null} within_tolerance
 * @property {number | null} percentile_99
 * @property {string[]} warnings
 * @property {string[]} unmatched
 * @property {number} warnings_left_out
 * @property {number} unmatched_left_out
 * @property {number} clip_count
 * @typedef {FileFields & Peaks} FileReport
 *
 * @typedef {object} Timeline
 * @property {number} id
 * @property {number} count
 * @property {Series} [times]
 * @property {Series} [bins] instead of the times: the keys in each equal part of the clip
 *
 * @typedef {object} Plot a track's curves: `constant`, or `samples`, `bands` or both
 * @property {number} [width] the track's, if only some components are plotted
 * @property {number[]} [components] which those are
 * @property {number[]} [constant]
 * @property {Series} [times]
 * @property {Series} [keys] at each time, 1 for a key before plus 2 for a key after
 * @property {Series[]} [samples] for each component, its value before and its change
 * @property {Series[]} [bands] for each component, low and high before, low and high after
 * @property {Series} [gaps] in each band, the largest change
 *
 * @typedef {object} Track
 * @property {number} index
 * @property {string} name
 * @property {string} property
 * @property {number} before a timeline's id
 * @property {number} after
 * @property {string} [note]
 * @property {{ error: number | null, time: number, tolerance: number, unit: string | null }} [peak]
 * @property {Plot} [plot]
 *
 * @typedef {object} Poses
 * @property {string[]} names of the joints; further points are the ends of axes
 * @property {number[]} parents of all points; a root is its own
 * @property {number} smooth_start outside this span, frames lie too far apart to blend
 * @property {number} smooth_end
 * @property {Series} times
 * @property {Series[]} places x, y and z before, then their changes; by frame, then by point
 *
 * @typedef {object} Scene
 * @property {number} index of the clip
 * @property {ClipSummary} summary
 * @property {number} start
 * @property {number} end
 * @property {number} focus the worst moment
 * @property {{ name: string, error: number | null, time: number }[]} worst
 * @property {{ times: Series, values: Series, relative: boolean, thinned: boolean,
 *   unbounded: boolean }} [errors] if `unbounded`, the greatest value stands for infinity
 * @property {number} [joint_count]
 * @property {Poses} [poses]
 * @property {number} track_count
 * @property {Timeline[]} timelines
 * @property {Track[]} tracks
 *
 * @typedef {object} Report
 * @property {string} version
 * @property {'write' | 'simulate' | 'check' | 'compare'} mode
 * @property {{ files: number, changed: number, unchanged: number, compared: number,
 *   skipped: number, failed: number, before: Weight, after: Weight,
 *   gzip_estimated: boolean }} totals
 * @property {FileReport[]} files
 * @property {{ file: number, clips: ClipSummary[] }[]} clips
 * @property {{ file: number, clips: Scene[] }[]} scenes the worst clip first
 */

/** @type {Report} */
export const report = JSON.parse(document.getElementById('report')?.textContent ?? '');

export const comparing = report.mode === 'compare';

/** What the two versions are called. */
export const sides = comparing ? ['First file', 'Second file'] : ['Before', 'After'];

const DIGIT_VALUES = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach((digit, value) => {
  DIGIT_VALUES[digit.charCodeAt(0)] = value;
});

/** @type {WeakMap<Series, Float64Array>} */
const unpacked = new WeakMap();

/** The numbers of a series. @param {Series} series */
export function unpack(series) {
  let numbers = unpacked.get(series);
  if (numbers) return numbers;
  const [count, least, greatest, text] = series;
  const digits = text.length / count;
  numbers = new Float64Array(count).fill(least);
  for (let i = 0; text && i < count; i++) {
    let step = 0;
    for (let at = i * digits; at < (i + 1) * digits; at++) {
      step = step * 64 + DIGIT_VALUES[text.charCodeAt(at)];
    }
    numbers[i] += ((greatest - least) * step) / (64 ** digits - 1);
  }
  unpacked.set(series, numbers);
  return numbers;
}

/**
 * The last of ascending `times` that is not after `time`, or the first.
 * @param {Float64Array} times
 * @param {number} time
 */
export function indexAt(times, time) {
  let [low, high] = [0, times.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (times[middle] <= time) low = middle;
    else high = middle - 1;
  }
  return low;
}
