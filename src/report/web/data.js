// The data that keytrim writes into a report, and how to read it. Files, clips and totals have the
// fields of the JSON report; src/report/page_*.c write the charts. An infinite error is null.

/**
 * @typedef {[count: number, least: number, greatest: number, digits: string]} Series
 *
 * @typedef {object} Weight
 * @property {number} keys
 * @property {number | null} timelines
 * @property {number} bytes
 * @property {number | null} gzip_bytes
 * @property {number} file_bytes
 * @property {number | null} mesh_bytes
 * @property {number | null} texture_bytes
 *
 * @typedef {{ error: number | null, clip: string | null, target: string | null,
 *   time: number | null, tolerance: number | null, unit: string | null,
 *   playback: string | null, kind: string }} Peak
 * @typedef {{ world: Peak | null, planted: Peak | null, curve: Peak | null,
 *   nearest: Peak | null }} Peaks
 * @typedef {Peaks & { name: string, start: number, end: number, dropped: boolean,
 *   keys_before: number, keys_after: number, bytes_before: number,
 *   bytes_after: number }} ClipSummary
 *
 * @typedef {object} FileFields
 * @property {boolean} matched false if a comparison found nothing to compare
 * @property {string} advice on meshes or textures that outweigh the animation, or empty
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
 * @property {string[]} warning_codes
 * @property {string[]} unmatched
 * @property {string[]} failures
 * @property {string[]} rigs
 * @property {number | null} animation_share
 * @property {number} warnings_left_out
 * @property {number} unmatched_left_out
 * @property {number} clip_count
 * @property {ClipRow[]} clips those that fit the page, the worst first
 * @property {string[]} charts of the first of those clips: JSON, gzipped and in base 64
 * @typedef {FileFields & Peaks} FileReport
 *
 * @typedef {object} Timeline
 * @property {number} id
 * @property {number} count
 * @property {Series} [times]
 * @property {Series} [bins] instead of the times: the keys in each equal part of the clip
 *
 * @typedef {object} Plot a track's curves: `samples`, `bands` or both, unless all are still
 * @property {{ name: string, error: number | null, off?: number }[]} components those that are
 *   drawn; a morph target is `off` by the metres that its error moves a vertex
 * @property {{ name: string, value: number | null }[]} still those that never change
 * @property {number} left_out how many more there was no room for
 * @property {string | null} unit
 * @property {string | null} order of a quaternion, drawn as Euler angles: the axes in order of turning
 * @property {Series} [times]
 * @property {Series} [keys] at each time, 1 for a key before plus 2 for a key after
 * @property {Series[]} [samples] for each component, its value before and its change
 * @property {Series} [differences] at each time, the largest change; for a quaternion, the angle
 * @property {Series[]} [bands] for each component, low and high before, low and high after
 * @property {Series} [gaps] in each band, the largest difference
 *
 * @typedef {object} Track
 * @property {number} index
 * @property {string} name
 * @property {string} property
 * @property {string} [target] what a peak calls it, if it is a Unity curve
 * @property {number} [node]
 * @property {number} before a timeline's id
 * @property {number} after
 * @property {string} [note]
 * @property {{ error: number | null, time: number, tolerance: number, unit: string | null }} [peak]
 * @property {Plot} [plot]
 *
 * @typedef {object} Poses
 * @property {string[]} names of the joints; further points are the ends of axes
 * @property {number[]} nodes of the joints
 * @property {number[]} parents of all points; a root is its own
 * @property {number} smooth_start outside this span, frames lie too far apart to blend
 * @property {number} smooth_end
 * @property {Series} times
 * @property {Series[]} places x, y and z before, then their changes; by point, then by frame
 *
 * @typedef {{ name: string, node: number, error: number | null, time: number,
 *   tolerance: number }} JointPeak
 *
 * @typedef {object} Charts all that is drawn of one clip
 * @property {number} start
 * @property {number} end
 * @property {number} frame_rate
 * @property {number} focus the worst moment
 * @property {JointPeak[]} worst the nearest to its limit first
 * @property {JointPeak[]} slides the same for planted joints
 * @property {{ times: Series, values: Series, world: boolean, relative: boolean, tolerance: number,
 *   thinned: boolean, unbounded: boolean }} [errors] if `unbounded`, the greatest value is infinite
 * @property {number} [joint_count]
 * @property {Poses} [poses]
 * @property {number} track_count
 * @property {number} copy_count Unity's editor curves that repeat others, and are not listed
 * @property {Timeline[]} timelines
 * @property {Track[]} tracks
 *
 * @typedef {{ index: number, summary: ClipSummary }} ClipRow
 *
 * @typedef {object} Report
 * @property {string} version
 * @property {'write' | 'simulate' | 'check' | 'compare'} mode
 * @property {{ files: number, changed: number, unchanged: number, compared: number,
 *   skipped: number, failed: number, before: Weight, after: Weight }} totals
 * @property {FileReport[]} files
 */

/** The data of a report's page. @param {string} html @returns {Report} */
export function readReport(html) {
  const opening = 'type="application/json">';
  const start = html.indexOf(opening) + opening.length;
  return JSON.parse(html.slice(start, html.indexOf('<', start)));
}

/** A clip's charts as they are stored, if they had room. @param {FileReport} file @param {ClipRow} [row] */
export const packedCharts = (file, row) => row && file.charts[file.clips.indexOf(row)];

/** @param {string} packed @returns {Promise<Charts>} */
export function unpackCharts(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'));
  return new Response(stream).json();
}

/** @param {FileReport} file */
export const isCompared = (file) => file.status === 'compared';

/** Whether the two versions may differ by more than rounding. @param {FileReport} file */
export const mayDiffer = (file) => file.lossy || isCompared(file);

/** What the two versions are called. @param {FileReport} file */
export const sidesOf = (file) =>
  isCompared(file) ? ['First file', 'Second file'] : ['Before', 'After'];

/** An error as a share of its own limit, or 0 if it has none. @param {Pick<Peak, 'error' | 'tolerance'>} peak */
export const shareOf = ({ error, tolerance }) => (tolerance ? (error ?? Infinity) / tolerance : 0);

/**
 * Sorts errors: the nearest to its limit first, and of those with none the largest.
 * @param {Pick<Peak, 'error' | 'tolerance'>} a
 * @param {Pick<Peak, 'error' | 'tolerance'>} b
 */
export const worstFirst = (a, b) =>
  shareOf(b) - shareOf(a) || (b.error ?? Infinity) - (a.error ?? Infinity) || 0;

/**
 * The error that matters most: the nearest to its own limit. A lossless run has none.
 * @param {Peaks} peaks of a file, or of one of its clips
 * @param {FileReport} file
 * @returns {Peak | undefined}
 */
export function mainError({ nearest, world, curve }, file) {
  if (!mayDiffer(file) || !file.matched) return undefined;
  const largest = [world, curve].filter((peak) => peak !== null).sort(worstFirst)[0];
  return nearest?.tolerance && nearest.error !== largest?.error ? nearest : largest;
}

/** The clip in which a peak of a file lies. @param {FileReport} file @param {Peak} peak */
export const clipOf = (file, peak) =>
  file.clips.find(
    ({ summary: { name, nearest, world, planted, curve } }) =>
      name === peak.clip &&
      [nearest, world, planted, curve].some((own) => own?.error === peak.error),
  );

/** The clip to look at first, unless all are removed. @param {FileReport} file */
export function worstClip(file) {
  const peak = mainError(file, file);
  return (peak && clipOf(file, peak)) ?? file.clips.find(({ summary }) => !summary.dropped);
}

/** Each file's main error, the worst first. @param {FileReport[]} files */
export const rankErrors = (files) =>
  files
    .flatMap((file) => {
      const peak = mainError(file, file);
      return peak ? { file, peak } : [];
    })
    .sort((a, b) => worstFirst(a.peak, b.peak));

const DIGIT_VALUES = new Uint8Array(128);
[...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'].forEach((digit, value) => {
  DIGIT_VALUES[digit.charCodeAt(0)] = value;
});

/** @type {WeakMap<Series, Float64Array>} */
const unpacked = new WeakMap();

/** The numbers of a series, as kt_page_clip_series spells them. @param {Series} series */
export function unpack(series) {
  let numbers = unpacked.get(series);
  if (numbers) return numbers;
  const [count, least, greatest, text] = series;
  const digits = text.length / count;
  numbers = new Float64Array(count).fill(least);
  const steps = 64 ** digits;
  for (let i = 0, step = 0; text && i < count; i++) {
    let change = 0;
    for (let digit = 0; digit < digits; digit++) {
      change = change * 64 + DIGIT_VALUES[text.charCodeAt(digit * count + i)];
    }
    step = (step + (change % 2 ? steps - (change + 1) / 2 : change / 2)) % steps;
    numbers[i] += ((greatest - least) * step) / (steps - 1);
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
