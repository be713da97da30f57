// The table of clips: which one is on view, what each weighs, and which are left out.
import { byId, element, muted, shortenable } from '../src/report/web/dom.js';
import { formatBytes } from '../src/report/web/format.js';
import { Table } from '../src/report/web/table.js';

/** @import { Column } from '../src/report/web/table.js' */
/** @import { ClipSummary } from '../packaging/npm/package/index.js' */
/**
 * @typedef {object} Clip
 * @property {number} index in the original
 * @property {string} name
 * @property {number} before bytes
 * @property {number} after
 * @property {HTMLElement} cell shows `after`; it is changed in place, so the focus stays
 * @property {HTMLInputElement} box
 */

export class ClipList {
  /** @type {Clip[]} */
  #clips;
  /** Those in the result on show. @type {Clip[]} */
  #kept = [];
  #table;
  /** @type {Clip | undefined} */
  #chosen;

  /**
   * @param {ClipSummary[]} summaries of all of a file's clips
   * @param {Set<string>} dropped the names of those left out, which this list edits
   * @param {boolean} droppable
   * @param {{ onChoose: () => void, onDrop: () => void }} listeners
   */
  constructor(summaries, dropped, droppable, { onChoose, onDrop }) {
    this.#clips = summaries.map(({ name, bytes_before: before }, index) => {
      const box = element('input', { type: 'checkbox', checked: '', 'aria-label': `Keep ${name}` });
      box.addEventListener('click', (event) => event.stopPropagation());
      box.addEventListener('change', () => {
        dropped[box.checked ? 'delete' : 'add'](name);
        // The command line knows clips by name, so those of one name go together.
        for (const clip of this.#clips) clip.box.checked = !dropped.has(clip.name);
        onDrop();
      });
      return { index, name, before, after: before, cell: element('span'), box };
    });
    /** @type {Column<Clip>[]} */
    const columns = [
      {
        title: 'Clip',
        words: true,
        value: (clip) => clip.name,
        show: (clip) => shortenable(clip.name),
      },
      {
        title: 'Before',
        value: (clip) => clip.before,
        show: (clip) => muted(formatBytes(clip.before)),
      },
      { title: 'After', value: (clip) => clip.after, show: (clip) => clip.cell },
    ];
    if (droppable) {
      columns.push({
        title: 'Keep',
        value: (clip) => Number(clip.box.checked),
        show: (clip) => clip.box,
      });
    }
    this.#table = new Table(byId('clips'), 'Clips', columns, (clip) => {
      this.#chosen = clip;
      onChoose();
    });
    this.#table.show(this.#clips);
    byId('clips').hidden = !summaries.length;
  }

  /** Takes the sizes of a result. @param {ClipSummary[]} summaries */
  weigh(summaries) {
    this.#kept = this.#clips.filter(({ index }) => !summaries[index].dropped);
    for (const clip of this.#kept) {
      clip.after = summaries[clip.index].bytes_after;
      clip.cell.textContent = formatBytes(clip.after);
    }
  }

  /**
   * The clip to show: the chosen one if it is kept. Its index in each file, or -1 if there is none.
   * @param {number} otherwise an index in the original
   */
  current(otherwise) {
    if (!this.#chosen || !this.#kept.includes(this.#chosen)) {
      this.#chosen = this.#kept.find(({ index }) => index === otherwise) ?? this.#kept.at(0);
      this.#table.mark(this.#chosen);
    }
    const chosen = this.#chosen;
    return { before: chosen?.index ?? -1, after: chosen ? this.#kept.indexOf(chosen) : -1 };
  }
}
