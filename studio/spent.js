// What tolerance Unity clips have had spent on them, which a clip has no place for. The command line
// keeps it in lists, which know a clip by its content: see docs/undo.md.

/** @import { Files } from './files.js' */

export const LIST_NAME = '.keytrim-spent';
const HEADING = 'keytrim spent 1';
const CARRIAGE_RETURN = 13;

/** By digest: those of every list that was dropped or downloaded. @type {Map<string, string>} */
const notes = new Map();

/** Of a clip's bytes without a byte order mark and carriage returns, which checkouts change. @param {Blob} clip */
async function digestOf(clip) {
  const bytes = new Uint8Array(await clip.arrayBuffer());
  const text = bytes.subarray(`${bytes.subarray(0, 3)}` === '239,187,191' ? 3 : 0);
  const plain = text.includes(CARRIAGE_RETURN)
    ? text.filter((byte) => byte !== CARRIAGE_RETURN)
    : text;
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', plain));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}

/** @param {string} path @param {string} text */
function readList(path, text) {
  text.split(/\r?\n/).forEach((line, index) => {
    // Two branches that each began a list bring a heading each.
    if (!line || line === HEADING) return;
    const [, digest, note] = /^\S* ([0-9a-f]{64}) (.*)/.exec(line) ?? [];
    if (!index || !digest) {
      throw new Error(
        `${path}, line ${index + 1}, is not as keytrim writes a list of spent tolerance.`,
      );
    }
    notes.set(digest, note);
  });
}

/** Reads the lists among some files, and returns the others. @param {Files} files */
export async function takeLists(files) {
  const others = new Map(files);
  for (const [path, file] of files) {
    if (path.split('/').at(-1) !== LIST_NAME) continue;
    readList(path, await file.text());
    others.delete(path);
  }
  return others;
}

/** The note of what a clip has spent, if one is known. @param {Blob} clip */
export const spentOn = async (clip) => (notes.size ? notes.get(await digestOf(clip)) : undefined);

/** A glTF file holds its own note. @param {import('./trimmer.js').Output} output */
export const needsList = ({ summary, spent }) => summary.format === 'unity' && Boolean(spent);

/** The list that goes beside a trimmed clip. @param {string} name @param {Blob} clip @param {string} note */
export async function listFor(name, clip, note) {
  const path = encodeURIComponent(name).replace(
    /[!'()*]/g,
    (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  const text = `${HEADING}\n${path} ${await digestOf(clip)} ${note}\n`;
  readList(LIST_NAME, text);
  return new Blob([text]);
}
