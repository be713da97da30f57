// The table of files, and the chosen file's facts and clips.
import { showClip } from './clip.js';
import { comparing, report } from './data.js';
import { byId, element, inputById, muted } from './dom.js';
import {
  formatAmount,
  formatBytes,
  formatChange,
  formatCount,
  formatPlural,
  formatShare,
  formatTime,
} from './format.js';
import { mainError } from './overview.js';
import { Table } from './table.js';

/** @import { ClipSummary, FileReport, Peak, Peaks, Scene } from './data.js' */
/** @import { Column } from './table.js' */
/** @typedef {{ summary: ClipSummary, scene?: Scene }} ClipRow */

const FOR_LACK_OF_ROOM = 'to keep the page under 10 MB';

/**
 * Three columns: before, after, and the change.
 * @template Row
 * @param {string} title
 * @param {(row: Row) => (number | undefined)[]} pair
 * @param {(value: number) => string} format
 * @returns {Column<Row>[]}
 */
function pairColumns(title, pair, format) {
  const titles = comparing ? [`${title}, first`, 'second'] : [`${title} before`, 'after'];
  /** @type {Column<Row>[]} */
  const columns = titles.map((heading, side) => ({
    title: heading,
    value: (row) => pair(row)[side] ?? -1,
    show: (row) => {
      const value = pair(row)[side];
      return value === undefined ? '' : format(value);
    },
  }));
  return columns.concat({
    title: 'change',
    value: (row) => (pair(row)[0] ? 1 - Number(pair(row)[1]) / Number(pair(row)[0]) : 0),
    show: (row) => muted(formatChange(pair(row)[0] ?? 0, pair(row)[1] ?? 0)),
  });
}

/**
 * @template Row
 * @param {(row: Row) => [Peaks, FileReport]} source
 * @returns {Column<Row>}
 */
const errorColumn = (source) => ({
  title: 'Largest error',
  value: (row) => mainError(...source(row))?.peak.error ?? -1,
  show: (row) => mainError(...source(row))?.text ?? muted(source(row)[1].cause ? '' : 'lossless'),
});

/** @param {Peak} peak */
const placeText = ({ target, time }) =>
  target === null ? '' : `${target} at ${formatTime(time ?? 0)}`;

/** @param {FileReport} file */
function fileFacts(file) {
  const length = (/** @type {number | null} */ metres) =>
    formatAmount(metres, 'm') +
    (metres && file.size ? `, ${formatShare(metres / file.size)} of the size` : '');
  const placed = (/** @type {string} */ text, /** @type {Peak} */ peak) =>
    peak.clip === null ? text : `${text} · ${peak.clip}, ${placeText(peak)}`;

  const { world, planted, curve } = file;
  const facts = {
    'Model size': file.size && formatAmount(file.size, 'm'),
    Tolerance: file.tolerance && length(file.tolerance),
    ...(file.lossy || comparing
      ? {
          'Largest error': world && placed(formatAmount(world.error, 'm'), world),
          '99th percentile': file.percentile_99 && formatAmount(file.percentile_99, 'm'),
          'Planted slide': planted?.target && placed(formatAmount(planted.error, 'm'), planted),
        }
      : { 'Float rounding': world?.error && `at most ${formatAmount(world.error, 'm')}` }),
    'Curve tolerance': file.curve_tolerance && formatAmount(file.curve_tolerance, file.curve_unit),
    'Curve error': curve?.target && placed(formatAmount(curve.error, file.curve_unit), curve),
  };
  return Object.entries(facts).flatMap(([label, text]) =>
    text ? element('div', {}, element('dt', {}, label), element('dd', {}, text)) : [],
  );
}

/** @param {FileReport} file */
function fileRemarks(file) {
  const more = (/** @type {number} */ count, /** @type {string} */ what) =>
    count ? [`… and ${formatCount(count)} more ${what}`] : [];
  return [
    ...(file.cause ? [file.cause] : []),
    ...file.unmatched.map((line) => `Unmatched: ${line}`),
    ...more(file.unmatched_left_out, 'unmatched'),
    ...file.warnings.map((line) => `Warning: ${line}`),
    ...more(file.warnings_left_out, 'warnings'),
  ].map((line) => element('li', {}, line));
}

/** @param {FileReport} file */
const scenesOf = (file) => report.scenes.find((entry) => entry.file === file.index)?.clips ?? [];

/** @param {FileReport} file @returns {ClipRow[]} */
function clipRows(file) {
  const summaries = report.clips.find((entry) => entry.file === file.index)?.clips ?? [];
  /** @type {ClipRow[]} */
  const rows = summaries.map((summary) => ({ summary }));
  for (const scene of scenesOf(file)) rows[scene.index] = { summary: scene.summary, scene };
  return rows.filter(Boolean);
}

/** @param {FileReport} file @returns {Column<ClipRow>[]} */
function clipColumns(file) {
  const duration = (/** @type {ClipRow} */ { summary }) => summary.end - summary.start;
  /** @param {ClipRow} row */
  const place = ({ summary }) => {
    const peak = mainError(summary, file)?.peak;
    return peak ? placeText(peak) : '';
  };
  return [
    { title: 'Clip', words: true, value: ({ summary }) => summary.name },
    { title: 'Length', value: duration, show: (row) => formatTime(duration(row)) },
    ...pairColumns(
      'Keys',
      (/** @type {ClipRow} */ { summary }) => [summary.keys_before, summary.keys_after],
      formatCount,
    ),
    errorColumn(({ summary }) => [summary, file]),
    ...(file.lossy || comparing ? [{ title: 'Where', words: true, value: place }] : []),
  ];
}

/** Says what is missing. @param {FileReport} file @param {ClipRow[]} rows @param {ClipRow} [chosen] */
function omissions(file, rows, chosen) {
  const drawn = scenesOf(file).length;
  const notes = [];
  if (rows.length < file.clip_count) {
    notes.push(`Only ${formatCount(rows.length)} of ${formatPlural(file.clip_count, 'clip')} fit.`);
  }
  if (drawn < file.clip_count) {
    const which = drawn ? `${formatCount(file.clip_count - drawn)} of these clips` : 'this file';
    const whose = drawn && !chosen?.scene ? `${which}, this one among them,` : which;
    const advice = report.totals.files > 1 ? 'the file alone' : 'fewer clips, with --clip,';
    notes.push(`The tracks of ${whose} were left out ${FOR_LACK_OF_ROOM}.`);
    notes.push(`Report on ${advice} to see them.`);
  }
  return notes.join(' ');
}

/** @param {FileReport} file */
function showFile(file) {
  const rows = clipRows(file);
  const choose = (/** @type {ClipRow | undefined} */ row) => {
    byId('file-note').textContent = omissions(file, rows, row);
    showClip(file, row?.scene);
  };
  byId('file').hidden = false;
  byId('file-heading').textContent = file.input;
  byId('file-heading').hidden = report.totals.files === 1;
  byId('facts').replaceChildren(...fileFacts(file));
  byId('remarks').replaceChildren(...fileRemarks(file));
  byId('clip-table').hidden = !rows.length;
  const [worstScene] = scenesOf(file);
  const worst = worstScene && rows.find((row) => row.scene === worstScene);
  new Table(byId('clip-table'), 'Clips', clipColumns(file), choose).show(rows, worst);
  choose(worst);
}

/** @param {FileReport} file */
function resultText({ status, cause, warnings }) {
  const changed = report.mode === 'write' ? 'trimmed' : 'would change';
  const result = cause ? `${status}: ${cause}` : status === 'changed' ? changed : status;
  return warnings.length ? `${result}, with warnings` : result;
}

/** @returns {Column<FileReport>[]} */
function fileColumns() {
  /** @param {'keys' | 'file_bytes'} field */
  const both = (field) => (/** @type {FileReport} */ file) => [
    file.before?.[field],
    file.after?.[field],
  ];
  return [
    { title: 'File', words: true, value: (file) => file.input },
    ...pairColumns('Keys', both('keys'), formatCount),
    ...pairColumns('Size', both('file_bytes'), formatBytes),
    errorColumn((file) => [file, file]),
    {
      title: 'Result',
      words: true,
      value: resultText,
      show: (file) =>
        element('span', { class: file.status === 'failed' ? 'bad' : 'muted' }, resultText(file)),
    },
  ];
}

export function showFiles() {
  const files = [...report.files].sort((a, b) => a.index - b.index);
  const first = files.find((file) => file.index === report.scenes[0]?.file) ?? files[0];
  if (report.totals.files > 1) {
    byId('files').hidden = false;
    const table = new Table(byId('file-table'), 'Files', fileColumns(), showFile);
    const filter = inputById('file-filter');
    filter.addEventListener('input', () => {
      const wanted = filter.value.toLowerCase();
      table.show(files.filter((file) => file.input.toLowerCase().includes(wanted)));
    });
    table.show(files, first);
  }
  if (files.length < report.totals.files) {
    byId('files-note').textContent =
      `Only ${formatPlural(files.length, 'file')} are listed, ${FOR_LACK_OF_ROOM}: ` +
      'failures, and those that lost the most keys. The totals cover all.';
  }
  if (first) showFile(first);
}
