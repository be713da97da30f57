// The table of clips: which one is on view, what each weighs, and which are left out.
import { byId, element, muted } from '../src/report/web/dom.js';
import { formatBytes, formatCount, formatPlural } from '../src/report/web/format.js';
import { Table } from '../src/report/web/table.js';
import { changeSettings, set, shownClip, state, watch } from './state.js';

/** @import { Column } from '../src/report/web/table.js' */
/** @import { Opened } from './state.js' */
/**
 * @typedef {object} Row its cells are changed in place, so that the focus stays
 * @property {number} index in the original
 * @property {string} name
 * @property {number} before bytes
 * @property {HTMLElement} after
 * @property {HTMLInputElement} box
 */

/** @type {{ opened: Opened, rows: Row[], table: Table<Row> } | undefined} */
let listed;

/** @param {Row} row */
const bytesAfter = ({ index }) => state.result?.output.summary.clips[index].bytes_after ?? 0;

/** The command line knows clips by name, so those of one name go together. @param {string} name */
function keepBox(name) {
  const box = element('input', { type: 'checkbox', 'aria-label': `Keep ${name}` });
  box.addEventListener('click', (event) => event.stopPropagation());
  box.addEventListener('change', () => {
    const dropped = new Set(state.settings.dropped);
    dropped[box.checked ? 'delete' : 'add'](name);
    changeSettings({ dropped });
  });
  return box;
}

/** @param {Opened} opened */
function list(opened) {
  const rows = opened.summary.clips.map(({ name, bytes_before: before }, index) => ({
    index,
    name,
    before,
    after: element('span'),
    box: keepBox(name),
  }));
  /** @type {Column<Row>[]} */
  const columns = [
    { title: 'Clip', kind: 'words', value: (row) => row.name },
    { title: 'Before', value: (row) => row.before, show: (row) => muted(formatBytes(row.before)) },
    { title: 'After', value: bytesAfter, show: (row) => row.after },
  ];
  if (opened.kind === 'gltf') {
    columns.push({
      title: 'Keep',
      value: (row) => Number(row.box.checked),
      show: (row) => row.box,
    });
  }
  const table = new Table(byId('clip-table'), 'Clips', columns, ({ index }) =>
    set({ clip: index, choice: undefined }),
  );
  table.show(rows);
  byId('clips').hidden = !rows.length;
  byId('keep-row').hidden = opened.kind !== 'gltf' || rows.length < 2;
  return { opened, rows, table };
}

function drawClips() {
  const { opened, settings, result } = state;
  if (!opened) return;
  if (listed?.opened !== opened) listed = list(opened);
  for (const row of listed.rows) {
    row.box.checked = !settings.dropped.has(row.name);
    const known = result && !result.output.summary.clips[row.index].dropped && row.box.checked;
    row.after.textContent = known ? formatBytes(bytesAfter(row)) : '';
  }
  const kept = listed.rows.filter(({ box }) => box.checked).length;
  byId('kept-clips').textContent =
    `${formatCount(kept)} of ${formatPlural(listed.rows.length, 'clip')} kept`;
  listed.table.mark(listed.rows[shownClip()?.index ?? -1]);
}

export function startClips() {
  byId('keep-all').addEventListener('click', () => changeSettings({ dropped: new Set() }));
  byId('keep-none').addEventListener('click', () =>
    changeSettings({ dropped: new Set(state.opened?.summary.clips.map(({ name }) => name)) }),
  );
  watch(() => [state.opened, state.settings, state.result, state.clip], drawClips);
}
