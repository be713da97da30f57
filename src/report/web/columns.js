// The columns of the tables of clips and of files.
import { isCompared, mainError, mayDiffer, packedCharts, shareOf } from './data.js';
import { element, muted } from './dom.js';
import {
  formatAllowed,
  formatAmount,
  formatBytes,
  formatChange,
  formatCount,
  formatPlace,
  formatTime,
} from './format.js';

/** @import { Peak } from '../../../packaging/npm/package/index.js' */
/** @import { Clip, FileReport, Report } from './data.js' */
/** @import { Column } from './table.js' */

/**
 * Three columns: before, after, and the change. A narrow screen shows only the bytes after.
 * @template Row
 * @param {string} title
 * @param {boolean} compared
 * @param {(row: Row) => number[]} pair or none
 * @returns {Column<Row>[]}
 */
function pairColumns(title, compared, pair, format = formatBytes) {
  /** @type {Column<Row>[]} */
  const columns = (compared ? [', first', ', second'] : [' before', ' after']).map(
    (which, side) => ({
      title: title + which,
      kind: side && format === formatBytes ? '' : 'minor',
      value: (row) => pair(row)[side] ?? -1,
      show: (row) => (pair(row).length ? format(pair(row)[side]) : ''),
    }),
  );
  return columns.concat({
    title: 'change',
    kind: 'minor',
    value: (row) => (pair(row)[0] ? 1 - pair(row)[1] / pair(row)[0] : 0),
    show: (row) => muted(formatChange(pair(row)[0], pair(row)[1])),
  });
}

/** An error, with whole percents of its limit; never 100 if it is past that. @param {Peak} peak */
function errorCell(peak) {
  const share = shareOf(peak);
  const percent = formatCount(Math.max(Math.round(share * 100), share > 1 ? 101 : 0));
  const part = element(
    'span',
    `share ${share > 1 ? 'bad' : 'muted'}`,
    isFinite(share) ? `${percent}%` : '',
  );
  const amount = formatAmount(peak.error, peak.unit);
  return element('span', { title: formatAllowed(peak) }, amount, ' ', peak.tolerance ? part : '');
}

/**
 * Errors, which sort by their shares of their limits.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Peak | string} peakOf or what a row with no error says
 * @returns {Column<Row>}
 */
const errorColumn = (title, peakOf, kind = '') => ({
  title,
  kind,
  value: (row, peak = peakOf(row)) =>
    typeof peak === 'string' ? -1 : shareOf(peak) || (peak.error ?? Infinity),
  show: (row, peak = peakOf(row)) => (typeof peak === 'string' ? muted(peak) : errorCell(peak)),
});

/** @param {Report} report @returns {Column<FileReport>[]} */
export function fileColumns({ mode }) {
  const both = (/** @type {'keys' | 'file_bytes'} */ field) => (/** @type {FileReport} */ file) =>
    file.cause ? [] : [file.before[field], file.after[field]];
  const error = (/** @type {FileReport} */ file) =>
    mainError(file) ?? (file.cause ? file.status : file.matched ? 'lossless' : 'nothing matched');
  const result = (/** @type {FileReport} */ { status, cause, warnings }) => {
    const changed = mode === 'write' ? 'trimmed' : 'would change';
    const text = cause ? `${status}: ${cause}` : status === 'changed' ? changed : status;
    return warnings.length ? `${text}, with warnings` : text;
  };
  const resultCell = (/** @type {FileReport} */ file) =>
    element('span', file.status === 'failed' ? 'bad' : 'muted', result(file));
  return [
    { title: 'File', kind: 'words', value: (file) => file.input },
    ...pairColumns('Keys', mode === 'compare', both('keys'), formatCount),
    ...pairColumns('Size', mode === 'compare', both('file_bytes')),
    errorColumn('Worst error', error),
    { title: 'Result', kind: 'words minor', value: result, show: resultCell },
  ];
}

/** @param {Peak | string} peak */
function whereText(peak) {
  if (typeof peak === 'string' || !peak.clip) return '';
  const together = peak.playback?.includes('together') ? ', clips together' : '';
  return `${formatPlace(peak)}${peak.kind === 'planted' ? ', planted' : ''}${together}`;
}

/** @param {FileReport} file @returns {Column<Clip>[]} */
export function clipColumns(file) {
  const name = (/** @type {Clip} */ clip) => {
    const remark = clip.dropped ? ' (removed)' : packedCharts(file, clip) ? '' : ' (not drawn)';
    return element('span', {}, clip.name, remark && muted(remark));
  };
  const length = (/** @type {Clip} */ { start, end }) => end - start;
  const keys = (/** @type {Clip} */ clip) => [clip.keys_before, clip.keys_after];
  const bytes = (/** @type {Clip} */ clip) => [clip.bytes_before, clip.bytes_after];
  const error = (/** @type {Clip} */ clip) => (!clip.dropped && mainError(file, clip)) || '';
  const slide = (/** @type {Clip} */ { planted }) => (planted?.target ? planted : '');
  /** @type {Column<Clip>[]} */
  const columns = [
    { title: 'Clip', kind: 'words', value: (clip) => clip.name, show: name },
    { title: 'Length', kind: 'minor', value: length, show: (clip) => formatTime(length(clip)) },
    ...pairColumns('Keys', isCompared(file), keys, formatCount),
    ...pairColumns('Bytes', isCompared(file), bytes),
  ];
  if (!mayDiffer(file) || !file.matched) return columns;
  return columns.concat(
    errorColumn('Worst error', error),
    file.planted?.target ? errorColumn('Planted slide', slide, 'minor') : [],
    { title: 'Where', kind: 'words minor', value: (clip) => whereText(error(clip)) },
  );
}
