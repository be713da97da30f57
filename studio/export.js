// Taking the result away: the file, and the command or keytrim.json that gives the same bytes.
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { byId, element } from '../src/report/web/dom.js';
import { formatBytes } from '../src/report/web/format.js';
import { resolve } from './files.js';
import { want } from './form.js';
import { commandOf, configOf, hasParts, outputName } from './settings.js';
import { LIST_NAME, listFor, needsList } from './spent.js';
import { currentResult, isBusy, set, state, watch } from './state.js';

/** @import { Source } from './files.js' */
/** @import { Output } from './trimmer.js' */

const CONFIRMATION_MS = 1500;
const BUTTONS = /** @type {const} */ ([
  ['download', 'download'],
  ['copy-command', 'command'],
  ['copy-config', 'config'],
]);

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const link = element('a', { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {string} name */
const stemOf = (name) => name.replace(/(?<=\.trimmed)\.[^.]*$/, '');

/** A model with its buffers and images, as deep in folders as its URIs climb. @param {Source} source @param {Output} output @returns {[string, Blob][]} */
function modelFiles({ input }, { data, buffers }) {
  const parts = [...input.images, ...buffers];
  const depth = Math.max(0, ...parts.map(([uri]) => uri.split('../').length - 1));
  const model = 'model/'.repeat(depth) + input.name;
  /** @type {[string, Blob][]} */
  const placed = parts.map(([uri, blob]) => [resolve(model, uri), blob]);
  return [[model, data], ...placed];
}

/** In a folder of their own, so that unpacking them replaces no other list. @param {string} name @param {Output} output @returns {Promise<[string, Blob][]>} */
async function clipFiles(name, { data, spent = '' }) {
  return [
    [`${stemOf(name)}/${name}`, data],
    [`${stemOf(name)}/${LIST_NAME}`, await listFor(name, data, spent)],
  ];
}

/** @param {Source} source @param {Output} output */
const isZipped = (source, output) => hasParts(source) || needsList(output);

/** @param {Source} source @param {Output} output */
async function download(source, output) {
  const name = outputName(source);
  if (!isZipped(source, output)) return save(output.data, name);
  const files = needsList(output) ? await clipFiles(name, output) : modelFiles(source, output);
  /** @type {Record<string, Uint8Array>} */
  const contents = {};
  for (const [path, blob] of files) contents[path] = new Uint8Array(await blob.arrayBuffer());
  save(
    new Blob([/** @type {BlobPart} */ (zipSync(contents, { level: 0 }))]),
    `${stemOf(name)}.zip`,
  );
}

/** @param {string} id of the text; its button is copy-ID */
async function copy(id) {
  // If the browser denies the clipboard, the text stays selected for Ctrl+C.
  getSelection()?.selectAllChildren(byId(id));
  const copying = navigator.clipboard?.writeText(byId(id).textContent ?? '');
  if (
    !(await copying?.then(
      () => true,
      () => false,
    ))
  )
    return;
  getSelection()?.empty();
  byId(`copy-${id}`).textContent = 'Copied';
  setTimeout(() => (byId(`copy-${id}`).textContent = 'Copy'), CONFIRMATION_MS);
}

/** Nothing is offered that the settings no longer mean, so a click waits for their result. */
function drawExport() {
  const [{ opened, refusal, progress, wanted }, result] = [state, currentResult()];
  for (const [id] of BUTTONS) byId(id).ariaDisabled = String(Boolean(refusal));
  const waiting = wanted === 'download' ? 'Trimming, then downloading…' : 'Trimming…';
  byId('progress').textContent = isBusy() ? waiting : '';
  byId('download').style.setProperty('--done', `${progress * 100}%`);
  const size =
    opened &&
    result &&
    (isZipped(opened.source, result.output) ? 'a zip' : formatBytes(result.output.data.size));
  byId('download-size').textContent = size ?? '';
}

function drawCommand() {
  const [source, result] = [state.opened?.source, currentResult()];
  byId('command').textContent = source && result ? commandOf(source, result.options) : '…';
  byId('config').textContent = source && result ? configOf(source, result.options) : '…';
}

function deliver() {
  const [{ opened, wanted }, result] = [state, currentResult()];
  if (!opened || !result || !wanted || wanted === 'worst') return;
  set({ wanted: undefined });
  if (wanted === 'download') download(opened.source, result.output);
  else copy(wanted);
}

export function startExport() {
  for (const [id, wanted] of BUTTONS) byId(id).addEventListener('click', () => want(wanted));
  watch(() => [state], drawExport);
  watch(() => [currentResult()], drawCommand);
  watch(() => [currentResult(), state.wanted], deliver);
}
