// Takes files from the picker, and files or folders that are dropped anywhere on the page.
import { byId, inputById } from '../src/report/web/dom.js';
import { LIST_NAME } from './spent.js';

/** @import { Files } from './files.js' */

/** Listing more would hold up the page for seconds. */
const MOST_FILES = 5000;

/** @param {FileSystemEntry} entry @param {Files} files */
async function addEntry(entry, files) {
  if (files.size >= MOST_FILES)
    throw new Error('That folder is too large. Drop one model from it.');
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    files.set(entry.fullPath.slice(1), await new Promise((ok, fail) => file.file(ok, fail)));
    return;
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise((ok, fail) => reader.readEntries(ok, fail));
    if (!batch.length) return;
    for (const child of batch) {
      if (!child.name.startsWith('.') || child.name === LIST_NAME) await addEntry(child, files);
    }
  }
}

/** @param {Iterable<File>} list @returns {Files} */
const pickedFiles = (list) => new Map([...list].map((file) => [file.name, file]));

/** Call it during the drop: the browser empties `transfer` after. @param {DataTransfer} transfer */
async function droppedFiles(transfer) {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFiles(transfer.files);
  /** @type {Files} */
  const files = new Map();
  for (const entry of entries) await addEntry(entry, files);
  return files;
}

/** @param {FileList} list */
const nameOf = (list) => (list.length > 1 ? `${list.length} files` : list[0].name);

/** @param {(name: string, files: Files | Promise<Files>) => void} open */
export function listenForFiles(open) {
  const [picker, cover] = [inputById('picker'), byId('drop')];
  byId('open').addEventListener('click', () => picker.click());
  picker.addEventListener('change', () => {
    if (picker.files?.length) open(nameOf(picker.files), pickedFiles(picker.files));
    picker.value = '';
  });
  addEventListener('dragover', (event) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    cover.hidden = false;
  });
  cover.addEventListener('dragleave', () => (cover.hidden = true));
  addEventListener('drop', (event) => {
    cover.hidden = true;
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    open(nameOf(event.dataTransfer.files), droppedFiles(event.dataTransfer));
  });
}
