// Fills the report's page from its data, and moves through its files and clips.
import { ClipPanel, worstChoice } from './clip.js';
import { clock } from './clock.js';
import { clipColumns, fileColumns } from './columns.js';
import { clipOf, packedCharts, rankErrors, unpackCharts, worstClip } from './data.js';
import { byId, inputById, matcher, muted } from './dom.js';
import { clipNote, omissions, showFacts } from './facts.js';
import { showOverview } from './overview.js';
import { clipRoute, followClipRoute, onViewChange, readRoute, writeRoute } from './route.js';
import { Table } from './table.js';

/** @import { Peak } from '../../../packaging/npm/package/index.js' */
/** @import { Charts, Clip, FileReport } from './data.js' */

/** @type {import('./data.js').Report} */
const report = JSON.parse(byId('report').textContent ?? '');
const fileFilter = inputById('file-filter');
const fileTable = new Table(byId('file-table'), 'Files', fileColumns(report), (file) => goTo(file));
/** @type {ClipPanel} */
const clipPanel = new ClipPanel(
  ['stage', 'stage', 'clip'].map(byId),
  (choice) => clipPanel.choose(choice),
  () => chosen?.charts && clipPanel.choose(worstChoice(chosen.charts)),
);
/** It has charts once they are on the page. @type {{ file: FileReport, table: Table<Clip>, clip?: Clip, charts?: Charts } | undefined} */
let chosen;

/** In the file's order. @param {FileReport} file */
const listedClips = (file) => [...file.clips].sort((a, b) => a.index - b.index);

/** The file with the worst error, or else the one that lost most keys. */
function worstFile() {
  const keys = (/** @type {FileReport} */ { before }) => before?.keys ?? -1;
  const lost = (/** @type {FileReport} */ file) => keys(file) - (file.after?.keys ?? 0);
  const byKeys = [...report.files].sort((a, b) => lost(b) - lost(a) || keys(b) - keys(a));
  return rankErrors(report.files)[0]?.file ?? byKeys.at(0);
}

function listFiles() {
  const matches = matcher(fileFilter.value);
  fileTable.show(report.files.filter((file) => matches(file.input)));
}

/** Returns its table of clips. @param {FileReport} file */
function showFile(file) {
  const focused = byId('file').contains(document.activeElement);
  const table = new Table(byId('clip-table'), 'Clips', clipColumns(file), (clip) =>
    goTo(file, clip),
  );
  fileTable.mark(file);
  byId('file').hidden = false;
  byId('file-heading').textContent = file.input;
  byId('file-heading').hidden = report.files.length === 1;
  byId('clip-table').hidden = !file.clips.length;
  showFacts(file, goToPeak);
  table.order = chosen?.table.order ?? 0;
  table.show(listedClips(file));
  if (focused) byId('file-heading').focus({ preventScroll: true });
  return table;
}

/** Resolves to whether the clip's charts are on the page. @param {FileReport} file @param {Clip} [clip] */
async function showClip(file, clip = worstClip(file) ?? file.clips.at(0)) {
  const table = chosen?.file === file ? chosen.table : showFile(file);
  const asked = (chosen = { file, table, clip });
  const packed = packedCharts(file, clip);
  clock.pause();
  table.mark(clip);
  byId('file-note').replaceChildren(...omissions(file, clip));
  byId('clip').ariaBusy = 'true';
  const charts = packed && (await unpackCharts(packed));
  if (asked !== chosen) return false;
  byId('clip').ariaBusy = 'false';
  byId('clip').hidden = !charts;
  if (!charts || !clip) return false;
  byId('clip-heading').replaceChildren(muted('Clip '), clip.name);
  byId('clip-note').textContent = clipNote(file, clip, charts);
  clipPanel.show(file, charts);
  chosen.charts = charts;
  return true;
}

/** A clip goes by its name, or as "#3" by its index if an earlier one has that name. @param {'pushState' | 'replaceState'} how */
function recordRoute(how = 'replaceState') {
  if (!chosen || (how === 'replaceState' && byId('clip').ariaBusy === 'true')) return;
  const { file, table, clip, charts } = chosen;
  const first = listedClips(file).find(({ name }) => name === clip?.name);
  const route = {
    file: file.input,
    clip: first === clip ? clip?.name : `#${clip?.index}`,
    find: fileFilter.value,
    files: `${fileTable.order || ''}`,
    clips: `${table.order || ''}`,
  };
  writeRoute({ ...route, ...(charts && clipRoute(clipPanel)) }, how);
}

/** Shows what the URL names, or else the worst clip. */
async function followRoute() {
  const route = readRoute();
  const file = report.files.find(({ input }) => input === route.file) ?? worstFile();
  fileFilter.value = route.find ?? '';
  fileTable.order = Number(route.files) || 0;
  listFiles();
  if (!file) return;
  const named = listedClips(file).find(({ name }) => name === route.clip);
  const drawing = showClip(
    file,
    named ?? file.clips.find(({ index }) => `#${index}` === route.clip),
  );
  if (chosen) chosen.table.order = Number(route.clips) || 0;
  chosen?.table.show();
  if (await drawing) followClipRoute(clipPanel, route);
}

/** @param {FileReport} file @param {Clip} [clip] */
function goTo(file, clip) {
  const drawing = showClip(file, clip);
  recordRoute('pushState');
  return drawing;
}

/** Shows where an error was. @param {FileReport} file @param {Peak} peak */
async function goToPeak(file, peak) {
  if (!(await goTo(file, clipOf(file, peak)))) return;
  clipPanel.choose(peak);
  recordRoute();
  byId('clip').scrollIntoView();
}

showOverview(report, goToPeak);
byId('files').hidden = report.files.length < 2;
fileFilter.addEventListener('input', listFiles);
addEventListener('popstate', followRoute);
onViewChange(() => recordRoute());
followRoute();
