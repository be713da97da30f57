// The studio: opens a model, trims it whenever a setting changes, and shows the result.
import { packedCharts, readReport, unpackCharts } from '../src/report/web/data.js';
import { byId } from '../src/report/web/dom.js';
import { ClipList } from './clips.js';
import { listenForFiles } from './drop.js';
import { embedded } from './embedded.js';
import { offerExport, save, startExport, withholdExport } from './export.js';
import { checkUse, combine, firstModel, modelsIn, readSource, rigsFor } from './files.js';
import { Form } from './form.js';
import { showTotals } from './results.js';
import { optionsOf } from './settings.js';
import { trim } from './trimmer.js';
import { View } from './view.js';

/** @import { Charts, ClipRow, FileReport } from '../src/report/web/data.js' */
/** @import { Files, Source } from './files.js' */

/** A slider that is being dragged would otherwise start a worker at every stop. */
const SETTLE_MS = 60;

const form = new Form(update);
const view = new View((name) => form.offerJoint(name));
const [models, rigs] = /** @type {HTMLSelectElement[]} */ ([byId('models'), byId('rigs')]);

/** What was last dropped, even if it could not be opened: the rest may follow. @type {Files} */
let files = new Map();
/** @type {{ source: Source, clips: ClipList } | undefined} */
let opened;
/** The result on show. @type {{ clips: ClipList, file: FileReport, rows: ClipRow[], worst: number, clip?: number } | undefined} */
let shown;
let [opening, trimming] = [new AbortController(), new AbortController()];

/** @param {string} text or none when all is done @param {number} [done] */
function showProgress(text, done = 0) {
  byId('progress').textContent = text;
  byId('download').style.setProperty('--done', `${done * 100}%`);
  byId('studio').ariaBusy = String(Boolean(text));
}

/** @param {string} text or none */
function showProblem(text) {
  byId('problem').hidden = !text;
  byId('problem-text').textContent = text;
}

/** For a clip whose charts had no room, or for none. @param {ClipRow} [row] @returns {Charts} */
function emptyCharts(row) {
  const { start = 0, end = 0, world } = row?.summary ?? {};
  const lists = { worst: [], slides: [], timelines: [], tracks: [], track_count: 0, copy_count: 0 };
  return { start, end, focus: world?.time ?? start, frame_rate: 30, ...lists };
}

async function showClip() {
  const result = shown;
  if (!result) return;
  const clip = result.clips.current(result.worst);
  const row = result.rows.find(({ index }) => index === clip.before);
  const packed = packedCharts(result.file, row);
  const charts = packed ? await unpackCharts(packed) : emptyCharts(row);
  if (result !== shown) return;
  let note = '';
  if (!row) note = 'There is no animation to show.';
  else if (!packed) note = 'This clip’s charts had no room. Leave other clips out to see them.';
  view.show(result.file, charts, clip, clip.before === result.clip, note);
  result.clip = clip.before;
}

/** @param {NonNullable<typeof opened>} model @param {AbortSignal} signal */
async function trimAndShow({ source, clips }, signal) {
  const options = optionsOf(form.settings);
  const onProgress = (/** @type {number} */ done) => showProgress('Trimming…', done);
  const result = await trim(source, { ...options, report: true }, signal, onProgress);
  const swap = await view.prepare(source, { ...source.input, ...result });
  signal.throwIfAborted();
  const report = readReport(result.report ?? '');
  const [file] = report.files;
  const [worst, clip] = [
    file.clips[0]?.index ?? 0,
    shown?.clips === clips ? shown.clip : undefined,
  ];
  shown = { clips, file, rows: file.clips, worst, clip };
  swap();
  clips.weigh(result.summary.clips);
  form.show(result.summary);
  showTotals(source, file);
  await showClip();
  signal.throwIfAborted();
  offerExport(source, options, result);
}

/** Trims with the settings as they now are, and then fills in the chart of sizes. */
async function update() {
  const model = opened;
  if (!model) return;
  trimming.abort();
  const { signal } = (trimming = new AbortController());
  withholdExport();
  showProgress('Trimming…');
  byId('refusal').textContent = '';
  try {
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    await trimAndShow(model, signal);
  } catch (error) {
    if (signal.aborted) return;
    byId('refusal').textContent = /** @type {Error} */ (error).message;
  }
  showProgress('');
  for (const tolerance of form.slider.missing) {
    const options = optionsOf({ ...form.settings, tolerance, budget: 0 });
    // What fails here only leaves a gap in the chart.
    const result = await trim(model.source, options, signal).catch(() => undefined);
    if (signal.aborted) return;
    if (result) form.slider.add(tolerance, result.summary);
  }
}

/** What a model holds, found by a lossless run. @param {Source} source @param {AbortSignal} signal */
async function examine(source, signal) {
  const { input, rig } = source;
  const { summary } = await trim(source, { exactGzip: false }, signal).catch((error) => {
    throw new Error(
      `${input.name} cannot be opened${rig ? ` on ${rig.name}` : ''}: ${error.message}`,
    );
  });
  return summary;
}

/** @param {HTMLSelectElement} list @param {string[]} paths @param {string} chosen */
function offer(list, paths, chosen) {
  const optionOf = (/** @type {string} */ path) =>
    new Option(path || 'no rig', path, path === chosen, path === chosen);
  list.replaceChildren(...paths.map(optionOf));
  list.hidden = paths.length < 2;
}

/**
 * Opens a model. If that fails, the one before stays.
 * @param {Files | Promise<Files>} adding
 * @param {{ path?: string, rig?: string }} [wanted] among all the files; a rig of '' is none
 */
async function open(adding, wanted = {}) {
  opening.abort();
  const { signal } = (opening = new AbortController());
  try {
    const added = await adding;
    const all = (files = combine(files, added));
    const again = !modelsIn(added).length && all.has(models.value) ? models.value : undefined;
    const path = wanted.path ?? again ?? (await firstModel(all));
    const candidates = await rigsFor(all, path);
    const [only] = [candidates.filter((other) => added.has(other)), candidates].find(
      (list) => list.length === 1,
    ) ?? [candidates.includes(rigs.value) ? rigs.value : ''];
    let [rig, problem] = [wanted.rig ?? only, ''];
    let source = await readSource(all, path, rig);
    checkUse(source, added);
    const summary = await examine(source, signal).catch((error) => {
      if (!rig) throw error;
      [rig, problem, source] = ['', error.message, { input: source.input }];
      return examine(source, signal);
    });
    const unity = summary.format === 'unity';
    form.reset(unity ? (rig ? 'rig' : 'curves') : 'gltf');
    const listeners = { onChoose: showClip, onDrop: () => form.changeAll() };
    const clips = new ClipList(summary.clips, form.settings.dropped, !unity, listeners);
    opened = { source, clips };
    document.title = `${source.input.name} · keytrim studio`;
    byId('title').textContent = source.input.name;
    const others = modelsIn(all).filter((other) => other !== rig);
    offer(models, others, path);
    offer(rigs, ['', ...candidates], rig);
    showProblem(problem);
    update();
  } catch (error) {
    if (signal.aborted) return;
    showProblem(/** @type {Error} */ (error).message);
    for (const option of [...models, ...rigs]) option.selected = option.defaultSelected;
  }
}

listenForFiles(open);
models.addEventListener('change', () => open(new Map(), { path: models.value }));
rigs.addEventListener('change', () => open(new Map(), { path: models.value, rig: rigs.value }));
startExport();
showProgress('Starting…');
byId('dismiss').addEventListener('click', () => showProblem(''));
byId('licenses').addEventListener('click', async () => {
  save(await embedded('licenses.txt'), 'keytrim-studio-licenses.txt');
});
open(embedded('figure.glb').then((blob) => new Map([['figure.glb', blob]])));
