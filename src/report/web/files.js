// Moving through a report: its tables of files and clips, and the URL that follows them.
import { ClipPanel } from './clip.js';
import { clock } from './clock.js';
import { clipColumns, errorColumn, pairColumns } from './columns.js';
import { clipOf, mainError, packedCharts, rankErrors, unpackCharts, worstClip } from './data.js';
import { byId, element, inputById, matcher, muted } from './dom.js';
import { fileFacts, fileRemarks, omissions } from './facts.js';
import { formatBytes, formatCount } from './format.js';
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
      'Worst error',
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

/** In the file's order. @param {FileReport} file */
const listedClips = (file) => [...file.clips].sort((a, b) => a.index - b.index);

/** The file with the worst error, or else the one that lost most keys. @param {FileReport[]} files */
function worstFile(files) {
  const keys = (/** @type {FileReport} */ { before }) => before?.keys ?? -1;
  const lost = (/** @type {FileReport} */ file) => keys(file) - (file.after?.keys ?? 0);
  const byKeys = [...files].sort((a, b) => lost(b) - lost(a) || keys(b) - keys(a));
  return rankErrors(files)[0]?.file ?? byKeys.at(0);
}

/** A wheel sends events faster than browsers let a URL change. */
const WHEEL_REST_MS = 200;

export class ReportBrowser {
  #files;
  #panel = new ClipPanel(byId('clip'));
  #filter = inputById('file-filter');
  #fileTable;
  /** @type {{ file: FileReport, table: Table<ClipRow>, row?: ClipRow } | undefined} */
  #shown;
  /** Whether the panel has the chosen clip yet. */
  #drawn = false;

  /** @param {Report} report */
  constructor(report) {
    this.#files = report.files;
    this.#fileTable = new Table(byId('file-table'), 'Files', fileColumns(report), (file) =>
      this.#go(file),
    );
    this.#filter.addEventListener('input', () => {
      this.#listFiles();
      this.#record();
    });
    byId('files').hidden = report.files.length < 2;
    addEventListener('popstate', () => this.followRoute());
    // Each of these ends a gesture, or types a letter of a search.
    for (const type of ['pointerup', 'pointercancel', 'click', 'dblclick', 'keyup', 'change']) {
      addEventListener(type, () => this.#record());
    }
    byId('track-filter').addEventListener('input', () => this.#record());
    let timer = 0;
    addEventListener('wheel', () => {
      clearTimeout(timer);
      timer = window.setTimeout(() => this.#record(), WHEEL_REST_MS);
    });
  }

  /** Shows what the URL names, or else the worst clip. */
  async followRoute() {
    const route = readRoute();
    const file = this.#files.find(({ input }) => input === route.file) ?? worstFile(this.#files);
    this.#filter.value = route.find ?? '';
    this.#fileTable.order = Number(route.files) || 0;
    this.#listFiles();
    if (!file) return;
    const named = listedClips(file).find(({ summary }) => summary.name === route.clip);
    const drawing = this.#show(
      file,
      named ?? file.clips.find((row) => `#${row.index}` === route.clip),
    );
    if (this.#shown) this.#shown.table.order = Number(route.clips) || 0;
    if (await drawing) this.#panel.route = route;
  }

  /** Shows where an error was. @param {FileReport} file @param {Peak} peak */
  async goToPeak(file, peak) {
    if (!(await this.#go(file, clipOf(file, peak)))) return;
    const planted = peak === file.planted || peak.kind === 'planted';
    this.#panel.choose({ name: peak.target ?? '', time: peak.time ?? 0, planted });
    this.#record();
    byId('clip').scrollIntoView();
  }

  #listFiles() {
    const matches = matcher(this.#filter.value);
    this.#fileTable.show(this.#files.filter((file) => matches(file.input)));
  }

  /** @param {FileReport} file @param {ClipRow} [row] */
  #go(file, row) {
    const drawing = this.#show(file, row);
    this.#record('pushState');
    return drawing;
  }

  /** @param {'pushState' | 'replaceState'} how */
  #record(how = 'replaceState') {
    if (!this.#shown || (how === 'replaceState' && byId('clip').ariaBusy === 'true')) return;
    const { file, table, row } = this.#shown;
    const first = listedClips(file).find(({ summary }) => summary.name === row?.summary.name);
    const route = {
      file: file.input,
      clip: first === row ? row?.summary.name : `#${row?.index}`,
      find: this.#filter.value,
      files: `${this.#fileTable.order || ''}`,
      clips: `${table.order || ''}`,
    };
    writeRoute({ ...route, ...(this.#drawn && this.#panel.route) }, how);
  }

  /** @param {FileReport} file */
  #showFile(file) {
    const focused = byId('file').contains(document.activeElement);
    const table = new Table(byId('clip-table'), 'Clips', clipColumns(file), (row) =>
      this.#go(file, row),
    );
    this.#fileTable.mark(file);
    byId('file').hidden = false;
    byId('file-heading').textContent = file.input;
    byId('file-heading').hidden = this.#files.length === 1;
    byId('facts').replaceChildren(...fileFacts(file, (peak) => this.goToPeak(file, peak)));
    byId('advice').textContent = file.advice;
    byId('remarks').replaceChildren(...fileRemarks(file));
    byId('clip-table').hidden = !file.clips.length;
    table.order = this.#shown?.table.order ?? 0;
    table.show(listedClips(file));
    if (focused) byId('file-heading').focus({ preventScroll: true });
    return table;
  }

  /** Resolves to whether the clip's charts are on the page. @param {FileReport} file @param {ClipRow} [row] */
  async #show(file, row = worstClip(file) ?? file.clips.at(0)) {
    const table = this.#shown?.file === file ? this.#shown.table : this.#showFile(file);
    const shown = (this.#shown = { file, table, row });
    const packed = packedCharts(file, row);
    this.#drawn = false;
    clock.pause();
    table.mark(row);
    byId('file-note').replaceChildren(...omissions(file, row));
    byId('clip').ariaBusy = 'true';
    const charts = packed && (await unpackCharts(packed));
    if (shown !== this.#shown) return false;
    byId('clip').ariaBusy = 'false';
    byId('clip').hidden = !charts;
    if (!charts || !row) return false;
    byId('clip-heading').replaceChildren(muted('Clip '), row.summary.name);
    this.#panel.show(file, row.summary, charts);
    this.#drawn = true;
    return true;
  }
}
