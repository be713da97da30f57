// Moving through a report: its tables of files and clips, and the URL that follows them.
import { ClipPanel } from './clip.js';
import { clock } from './clock.js';
import { clipColumns, errorColumn, pairColumns } from './columns.js';
import { clipRows, mainError, unpackCharts } from './data.js';
import { byId, element, inputById, matcher, muted } from './dom.js';
import { fileFacts, fileRemarks, FOR_LACK_OF_ROOM, omissions } from './facts.js';
import { formatBytes, formatCount, formatPlural } from './format.js';
import { readRoute, writeRoute } from './route.js';
import { Table } from './table.js';

/** @import { ClipRow, FileReport, Peak, Report } from './data.js' */
/** @import { Column } from './table.js' */

/** @param {Report} report @returns {Column<FileReport>[]} */
function fileColumns({ mode }) {
  /** @param {'keys' | 'file_bytes'} field */
  const both = (field) => (/** @type {FileReport} */ file) => [
    file.before?.[field],
    file.after?.[field],
  ];
  /** @param {FileReport} file */
  const result = ({ status, cause, warnings }) => {
    const changed = mode === 'write' ? 'trimmed' : 'would change';
    const text = cause ? `${status}: ${cause}` : status === 'changed' ? changed : status;
    return warnings.length ? `${text}, with warnings` : text;
  };
  return [
    { title: 'File', words: true, value: (file) => file.input },
    ...pairColumns('Keys', mode === 'compare', both('keys'), formatCount),
    ...pairColumns('Size', mode === 'compare', both('file_bytes'), formatBytes),
    errorColumn(
      'Largest error',
      (/** @type {FileReport} */ file) => mainError(file, file),
      (file) => (file.cause ? file.status : file.matched ? 'lossless' : 'nothing matched'),
    ),
    {
      title: 'Result',
      words: true,
      minor: true,
      value: result,
      show: (file) =>
        element('span', { class: file.status === 'failed' ? 'bad' : 'muted' }, result(file)),
    },
  ];
}

export class ReportBrowser {
  #report;
  #panel = new ClipPanel(byId('clip'));
  #fileTable;
  /** @type {{ file: FileReport, rows: ClipRow[], table: Table<ClipRow> } | undefined} */
  #shown;
  /** @type {ClipRow | undefined} */
  #row;

  /** @param {Report} report */
  constructor(report) {
    const files = report.files.toSorted((a, b) => a.index - b.index);
    const filter = inputById('file-filter');
    this.#report = report;
    this.#fileTable = new Table(byId('file-table'), 'Files', fileColumns(report), (file) =>
      this.#go(file),
    );
    this.#fileTable.show(files);
    filter.addEventListener('input', () => {
      const matches = matcher(filter.value);
      this.#fileTable.show(files.filter((file) => matches(file.input)));
    });
    byId('files').hidden = report.totals.files < 2;
    if (files.length < report.totals.files) {
      byId('files-note').textContent =
        `Only ${formatPlural(files.length, 'file')} are listed, ${FOR_LACK_OF_ROOM}: ` +
        'failures, and those that lost the most keys. The totals cover all.';
    }
    addEventListener('popstate', () => this.followRoute());
    for (const type of ['click', 'keyup', 'change']) {
      byId('clip').addEventListener(type, (event) => {
        // Browsers limit how often a URL may change, and typing a search changes nothing in it.
        if (event.target !== byId('track-filter')) this.#record('replaceState', true);
      });
    }
  }

  /** Shows what the URL names, or else the worst clip. */
  async followRoute() {
    const { files, charts } = this.#report;
    const route = readRoute();
    const file =
      files.find(({ input }) => input === route.file) ??
      files.find(({ index }) => index === charts[0]?.file) ??
      files[0];
    if (!file) return;
    const rows = this.#showFile(file);
    const row =
      rows.find(({ summary }) => summary.name === route.clip) ??
      rows.find(({ index }) => `#${index}` === route.clip);
    if (!(await this.#showClip(row))) return;
    if (route.joint) this.#panel.choose(route.joint);
    if (route.track) this.#panel.timeline.tracks.showTrack(Number(route.track));
    if (Number.isFinite(Number(route.time))) clock.stopAt(Number(route.time));
  }

  /** Shows where an error was. @param {FileReport} file @param {Peak} peak */
  async goToPeak(file, peak) {
    const rows = this.#showFile(file).filter(({ summary }) => summary.name === peak.clip);
    const planted = peak === file.planted;
    const isIt = (/** @type {Peak | null} */ other) => other?.error === peak.error;
    const row = rows.find(({ summary }) =>
      [summary.world, summary.planted, summary.curve].some(isIt),
    );
    if (!(await this.#go(file, row))) return;
    this.#panel.choose({ name: peak.target ?? '', time: peak.time ?? 0, planted });
    this.#record('replaceState', true);
    byId('clip').scrollIntoView();
  }

  /** @param {FileReport} file @param {ClipRow} [row] */
  #go(file, row) {
    this.#showFile(file);
    const shown = this.#showClip(row);
    this.#record('pushState');
    return shown;
  }

  /** @param {'pushState' | 'replaceState'} how */
  #record(how, inDetail = false) {
    const [name, index] = [this.#row?.summary.name, this.#row?.index];
    const first = this.#shown?.rows.find(({ summary }) => summary.name === name);
    const detail = {
      joint: this.#panel.joint,
      track: this.#panel.timeline.tracks.opened?.toString(),
      time: clock.time.toFixed(3),
    };
    const route = { file: this.#shown?.file.input, clip: first === this.#row ? name : `#${index}` };
    writeRoute(inDetail ? { ...route, ...detail } : route, how);
  }

  /** Returns the file's clips. @param {FileReport} file */
  #showFile(file) {
    if (this.#shown?.file === file) return this.#shown.rows;
    const focused = byId('file').contains(document.activeElement);
    const rows = clipRows(this.#report, file);
    const [name, ...columns] = clipColumns(file);
    const show = (/** @type {ClipRow} */ { summary, packed }) =>
      element('span', {}, summary.name, packed ? '' : muted(' (not drawn)'));
    const table = new Table(byId('clip-table'), 'Clips', [{ ...name, show }, ...columns], (row) =>
      this.#go(file, row),
    );
    this.#shown = { file, rows, table };
    this.#fileTable.mark(file);
    byId('file').hidden = false;
    byId('file-heading').textContent = file.input;
    byId('file-heading').hidden = this.#report.totals.files === 1;
    byId('facts').replaceChildren(...fileFacts(file, (peak) => this.goToPeak(file, peak)));
    byId('advice').textContent = file.advice;
    byId('remarks').replaceChildren(...fileRemarks(file));
    byId('clip-table').hidden = !rows.length;
    table.show(rows);
    if (focused) byId('file-heading').focus({ preventScroll: true });
    return rows;
  }

  /** Resolves to whether its charts are on the page. @param {ClipRow} [wanted] else the worst */
  async #showClip(wanted) {
    if (!this.#shown) return false;
    const { file, rows, table } = this.#shown;
    const worst = this.#report.charts.find((entry) => entry.file === file.index);
    const row = (this.#row = wanted ?? worst ?? rows.at(0));
    clock.pause();
    table.mark(row);
    byId('file-note').replaceChildren(...omissions(file, rows, row));
    byId('clip').ariaBusy = 'true';
    const charts = row?.packed && (await unpackCharts(row.packed));
    if (row !== this.#row) return false;
    byId('clip').ariaBusy = 'false';
    byId('clip').hidden = !charts;
    if (!charts) return false;
    byId('clip-heading').replaceChildren(muted('Clip '), row.summary.name);
    this.#panel.show(file, charts);
    return true;
  }
}
