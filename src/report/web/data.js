// The data that keytrim writes into a report, and how to read it. Files, clips and totals have the
// fields of the JSON report; src/report/page_*.c write the charts. An infinite error is null.

/** @import { ClipSummary, Peak, Summary, Weight } from '../../../packaging/npm/package/index.js' */
/** @import { Sampled, Series } from './series.js' */
/**
 * @typedef {ClipSummary & { index: number }} Clip
 * @typedef {Peak & { target: string, time: number, node?: number }} PlacedPeak
 *
 * @typedef {object} PageFields
 * @property {string} status
 * @property {string | null} cause with one, the weights are null
 * @property {boolean} matched false if a comparison found nothing to compare
 * @property {number} warning_count these three count also what had no room
 * @property {number} unmatched_count
 * @property {number} clip_count
 * @property {Clip[]} clips the worst first
 * @property {string[]} charts of the first of those clips: JSON, gzipped and in base 64
 * @typedef {Omit<Summary, keyof PageFields> & PageFields} FileReport
 *
 * @typedef {object} Report
 * @property {string} version
 * @property {'write' | 'simulate' | 'check' | 'compare'} mode
 * @property {Record<string, number> & { before: Weight, after: Weight }} totals
 * @property {FileReport[]} files
 *
 * @typedef {object} Component `off` is the metres that a morph target's error moves a vertex
 * @property {string} name
 * @property {number | null} error
 * @property {number} [off]
 * @property {Series[][]} edges its value before and its change; twice if thinned, low and high
 *
 * @typedef {object} Plot a track's curves; unless all are still, it also has `Curves`
 * @property {{ name: string, value: number | null }[]} still the components that never change
 * @property {number} left_out how many more there was no room for
 * @property {string | null} unit
 * @property {string | null} order of a quaternion, drawn as Euler angles: the axes in order of turning
 *
 * @typedef {object} Curves
 * @property {Component[]} components
 * @property {Series} keys at each time, 1 for a key before plus 2 for a key after
 * @property {Series} differences at each time, the largest change; for a quaternion, the angle
 *
 * @typedef {object} Track
 * @property {number} index
 * @property {string} name
 * @property {string} property
 * @property {number | null} node
 * @property {number} before the index of a timeline
 * @property {number} after
 * @property {string | null} note
 * @property {PlacedPeak} [peak] of a Unity curve
 * @property {Plot & Partial<Sampled & Curves>} [plot]
 *
 * @typedef {Partial<Sampled> & { count: number, places?: Series }} Timeline thinned times come
 *   with their `places` among all the keys
 * @typedef {{ parent: number, name: string, node?: number }} Point a root is its own parent, and
 *   the end of a joint's axis has no node
 * @typedef {Sampled & { points: Point[], places: Series[] }} Poses the `places` are x, y and z
 *   before, then their changes; each by point, then by time
 *
 * @typedef {object} Charts all that is drawn of one clip
 * @property {number} start
 * @property {number} end
 * @property {number | null} frame seconds, if the file says
 * @property {number} focus the worst moment
 * @property {PlacedPeak[]} worst of joints, the nearest to its limit first
 * @property {PlacedPeak[]} slides the same for planted joints
 * @property {Sampled & { values: Series, tolerance: number, world_peak_time: number | null }}
 *   [errors] in the world, or else of curves: as shares, if those have a tolerance
 * @property {number} [joint_count]
 * @property {Poses} [poses]
 * @property {number} track_count
 * @property {number} copy_count Unity's editor curves that repeat others, and are not listed
 * @property {Timeline[]} timelines by rising count of keys
 * @property {Track[]} tracks
 */

/** A clip's charts as they are stored, if they had room. @param {FileReport} file @param {Clip} [clip] */
export const packedCharts = (file, clip) => clip && file.charts[file.clips.indexOf(clip)];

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

/** An error as a share of its own limit, or 0 if it has none. @param {Peak} peak */
export const shareOf = ({ error, tolerance }) => (tolerance ? (error ?? Infinity) / tolerance : 0);

/** The nearest to its limit first, and of those with none the largest. @param {Peak} a @param {Peak} b */
export const worstFirst = (a, b) =>
  shareOf(b) - shareOf(a) || (b.error ?? Infinity) - (a.error ?? Infinity) || 0;

/** The error that matters most in a file or one of its clips; a lossless run has none. @param {FileReport} file @param {FileReport | Clip} part */
export function mainError(file, { nearest, world, curve } = file) {
  if (!mayDiffer(file) || !file.matched) return undefined;
  const largest = [world, curve].filter((peak) => peak !== null).sort(worstFirst)[0];
  return nearest?.tolerance && nearest.error !== largest?.error ? nearest : largest;
}

/** The clip in which a peak of a file lies. @param {FileReport} file @param {Peak} [peak] */
export const clipOf = (file, peak) =>
  file.clips.find(
    ({ name, nearest, world, planted, curve }) =>
      name === peak?.clip &&
      [nearest, world, planted, curve].some((own) => own?.error === peak.error),
  );

/** The clip to look at first, unless all are removed. @param {FileReport} file */
export const worstClip = (file) =>
  clipOf(file, mainError(file)) ?? file.clips.find(({ dropped }) => !dropped);

/** Each file's main error, the worst first. @param {FileReport[]} files */
export const rankErrors = (files) =>
  files
    .flatMap((file) => {
      const peak = mainError(file);
      return peak ? { file, peak } : [];
    })
    .sort((a, b) => worstFirst(a.peak, b.peak));

/** The joints that carry a node, nearest first. @param {Point[]} points @param {number} [node] */
export function jointsAbove(points, node) {
  const chain = [];
  let point = points.find((own) => own.node === node);
  while (point && points[point.parent] !== point) chain.push((point = points[point.parent]));
  return chain;
}
