// The columns of the tables of clips and of files.
import { isCompared, mainError, mayDiffer, packedCharts, shareOf } from './data.js';
import { element, muted } from './dom.js';
import {
  formatAllowed,
  formatAmount,
  formatBytes,
  formatChange,
  formatCount,
  formatTime,
} from './format.js';

/** @import { ClipRow, FileReport, Peak } from './data.js' */
/** @import { Column } from './table.js' */

/**
 * Three columns: before, after, and the change. A narrow screen shows the last two of bytes only.
 * @template Row
 * @param {string} title
 * @param {boolean} compared
 * @param {(row: Row) => (number | undefined)[]} pair
 * @param {(value: number) => string} format
 * @returns {Column<Row>[]}
 */
export function pairColumns(title, compared, pair, format) {
  const titles = compared
    ? [`${title}, first`, `${title}, second`]
    : [`${title} before`, `${title} after`];
  /** @type {Column<Row>[]} */
  const columns = titles.map((heading, side) => ({
    title: heading,
    minor: !side || format !== formatBytes,
    value: (row) => pair(row)[side] ?? -1,
    show: (row) => {
      const value = pair(row)[side];
      return value === undefined ? '' : format(value);
    },
  }));
  return columns.concat({
    title: 'change',
    minor: true,
    value: (row) => (pair(row)[0] ? 1 - Number(pair(row)[1]) / Number(pair(row)[0]) : 0),
    show: (row) => muted(formatChange(pair(row)[0] ?? 0, pair(row)[1] ?? 0)),
  });
}

/** Whole percents, but never 100 for an error past its limit. @param {number} share */
function percentText(share) {
  if (share === Infinity) return '';
  return `${formatCount(share > 1 ? Math.max(Math.round(share * 100), 101) : Math.round(share * 100))}%`;
}

/**
 * Errors, each with its share of its own limit, by which they sort.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Peak | null | undefined} peakOf
 * @param {(row: Row) => string} [otherwise] what a row with no error says
 * @returns {Column<Row>}
 */
export function errorColumn(title, peakOf, otherwise = () => '') {
  return {
    title,
    value(row) {
      const peak = peakOf(row);
      return peak ? shareOf(peak) || (peak.error ?? Infinity) : -1;
    },
    show(row) {
      const peak = peakOf(row);
      if (!peak) return muted(otherwise(row));
      const share = shareOf(peak);
      const attributes = { class: `share ${share > 1 ? 'bad' : 'muted'}` };
      const percent = peak.tolerance ? element('span', attributes, percentText(share)) : '';
      const amount = formatAmount(peak.error, peak.unit);
      return element('span', { title: formatAllowed(peak) }, amount, ' ', percent);
    },
  };
}

/** @param {Peak} peak */
export const placeText = ({ target, time }) =>
  target ? `${target} at ${formatTime(time ?? 0)}` : 'a morph weight';

/** @param {Peak | undefined} peak */
function whereText(peak) {
  if (!peak?.clip) return '';
  const together = peak.playback?.includes('together') && 'clips together';
  return [placeText(peak), peak.kind === 'planted' && 'planted', together]
    .filter(Boolean)
    .join(', ');
}

/** @param {FileReport} file @param {ClipRow} row */
function clipName(file, row) {
  const { name, dropped } = row.summary;
  const remark = dropped ? ' (removed)' : packedCharts(file, row) ? '' : ' (not drawn)';
  return element('span', {}, name, remark && muted(remark));
}

/** @param {FileReport} file @returns {Column<ClipRow>[]} */
export function clipColumns(file) {
  const compared = isCompared(file);
  const duration = (/** @type {ClipRow} */ { summary }) => summary.end - summary.start;
  const error = (/** @type {ClipRow} */ { summary }) =>
    summary.dropped ? undefined : mainError(summary, file);
  const slide = (/** @type {ClipRow} */ { summary }) =>
    summary.planted?.target ? summary.planted : null;
  const keys = (/** @type {ClipRow} */ { summary }) => [summary.keys_before, summary.keys_after];
  const bytes = (/** @type {ClipRow} */ { summary }) => [summary.bytes_before, summary.bytes_after];
  /** @type {Column<ClipRow>[]} */
  const columns = [
    {
      title: 'Clip',
      words: true,
      value: ({ summary }) => summary.name,
      show: (row) => clipName(file, row),
    },
    { title: 'Length', minor: true, value: duration, show: (row) => formatTime(duration(row)) },
    ...pairColumns('Keys', compared, keys, formatCount),
    ...pairColumns('Bytes', compared, bytes, formatBytes),
  ];
  if (!mayDiffer(file) || !file.matched) return columns;
  return columns.concat(
    errorColumn('Worst error', error),
    file.planted?.target ? { ...errorColumn('Planted slide', slide), minor: true } : [],
    { title: 'Where', words: true, minor: true, value: (row) => whereText(error(row)) },
  );
}
