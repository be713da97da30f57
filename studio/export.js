// Taking the result away: the file, and the command or keytrim.json that gives the same bytes.
import { zipSync } from 'three/addons/libs/fflate.module.js';
import { byId, element } from '../src/report/web/dom.js';
import { formatBytes } from '../src/report/web/format.js';
import { resolve } from './files.js';
import { commandOf, configOf, hasParts, outputName } from './settings.js';

/** @import { TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Source } from './files.js' */
/** @import { Result } from './trimmer.js' */

const CONFIRMATION_MS = 1500;

/** @type {{ source: Source, result: Result } | undefined} */
let current;

/** @param {Blob} blob @param {string} name */
export function save(blob, name) {
  const link = element('a', { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** A model with its buffers and images, as deep in folders as its URIs climb. @param {Source} source @param {Result} result */
async function archiveOf({ input }, { data, buffers }) {
  const parts = [...input.images, ...buffers];
  const depth = Math.max(0, ...parts.map(([uri]) => uri.split('../').length - 1));
  const model = 'model/'.repeat(depth) + input.name;
  /** @type {Record<string, Uint8Array>} */
  const files = { [model]: new Uint8Array(await data.arrayBuffer()) };
  for (const [uri, blob] of parts)
    files[resolve(model, uri)] = new Uint8Array(await blob.arrayBuffer());
  return new Blob([/** @type {BlobPart} */ (zipSync(files, { level: 0 }))]);
}

async function download() {
  if (!current) return;
  const { source, result } = current;
  const name = outputName(source);
  if (hasParts(source)) save(await archiveOf(source, result), name.replace(/(\.gltf)?$/i, '.zip'));
  else save(result.data, name);
}

/** @param {string} id of the text; its button is copy-ID */
function copyOnClick(id) {
  const button = byId(`copy-${id}`);
  button.addEventListener('click', async () => {
    // If the browser denies the clipboard, the text stays selected for Ctrl+C.
    getSelection()?.selectAllChildren(byId(id));
    await navigator.clipboard.writeText(byId(id).textContent ?? '');
    getSelection()?.empty();
    button.textContent = 'Copied';
    setTimeout(() => (button.textContent = 'Copy'), CONFIRMATION_MS);
  });
}

export function startExport() {
  byId('download').addEventListener('click', download);
  copyOnClick('command');
  copyOnClick('config');
}

/** Until the next result, nothing is offered that the settings no longer mean. */
export function withholdExport() {
  current = undefined;
  for (const id of ['download', 'copy-command', 'copy-config'])
    byId(id).setAttribute('disabled', '');
}

/** @param {Source} source @param {TrimOptions} options @param {Result} result */
export function offerExport(source, options, result) {
  current = { source, result };
  for (const id of ['download', 'copy-command', 'copy-config'])
    byId(id).removeAttribute('disabled');
  byId('download-size').textContent = hasParts(source) ? 'a zip' : formatBytes(result.data.size);
  byId('command').textContent = commandOf(source, options);
  byId('config').textContent = configOf(source, options);
}
