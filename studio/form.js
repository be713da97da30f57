// The fields of the settings: tolerance, budget, player and how the animation is stored.
import { byId, inputById } from '../src/report/web/dom.js';
import { formatBytes, formatShare } from '../src/report/web/format.js';
import { budgetNote, meaningOf } from './messages.js';
import { budgetOf, canPack, LOSSLESS, packs, readBound, spellBound } from './settings.js';
import { changeSettings, currentResult, set, state, watch } from './state.js';

/** @import { State } from './state.js' */

/** The field that is being typed in, whose text the state does not hold yet. @type {{ field: HTMLInputElement, commit: (text: string) => void } | undefined} */
let typing;

/** Puts what is being typed into the state. A drop, or a tap on a phone, leaves the focus where it is. */
export function commitTyping() {
  typing?.commit(typing.field.value);
  typing = undefined;
}

/**
 * Ties a field to the state.
 * @param {HTMLInputElement} field
 * @param {(text: string) => void} commit
 * @returns {(text: string) => void} shows the state's value, unless another is being typed
 */
export function bindField(field, commit) {
  field.addEventListener('input', () => {
    if (typing?.field !== field) commitTyping();
    typing = { field, commit };
  });
  for (const type of ['change', 'blur']) field.addEventListener(type, commitTyping);
  field.addEventListener('keydown', ({ key }) => key === 'Enter' && commitTyping());
  return (text) => {
    if (typing?.field !== field) field.value = text;
  };
}

/** Asks for something of the result, with what has just been typed. @param {State['wanted']} wanted */
export function want(wanted) {
  commitTyping();
  if (!state.refusal) set({ wanted });
}

/** The tolerance as it was asked for, or as a budget found it; none while that is unknown. */
export function shownTolerance() {
  const { settings, opened } = state;
  if (!opened || !budgetOf(settings, opened)) return settings.tolerance;
  const summary = currentResult()?.output.summary;
  if (!summary) return '';
  return summary.lossy && summary.tolerance_share ? formatShare(summary.tolerance_share) : LOSSLESS;
}

function drawChoices() {
  const { opened, settings } = state;
  if (!opened) return;
  const gltf = opened.kind === 'gltf';
  const droppable = opened.summary.droppable_bytes;
  byId('budget-row').hidden = opened.kind === 'curves';
  byId('budget-unit').textContent = gltf ? 'kB gzipped' : 'kB';
  byId('player-row').hidden = byId('pack-row').hidden = !gltf;
  inputById('player').value = settings.player;
  inputById('pack').checked = packs(settings, opened);
  inputById('pack').disabled = !canPack(settings);
  byId('pack-note').textContent = canPack(settings)
    ? 'Far smaller, for three.js or Babylon.js with keytrim’s loader'
    : 'This player has no loader for it';
  byId('editor-row').hidden = gltf;
  inputById('editor-curves').checked = settings.dropEditorCurves;
  byId('editor-note').textContent = droppable
    ? `${formatBytes(droppable)} of copies that Unity rebuilds; the game is the same`
    : 'This clip has none that Unity could rebuild';
}

function drawMeaning() {
  const [{ opened, refusal }, result] = [state, currentResult()];
  const note = opened && result && budgetNote(opened, result);
  byId('refusal').textContent = refusal;
  // Until the next result, the last one's lines stay, dimmed, so that the controls hold still.
  if (!result && state.result && !refusal) return;
  byId('meaning').textContent = opened && result ? meaningOf(opened, result) : '';
  byId('budget-note').textContent = note?.text ?? '';
  byId('budget-note').className = note?.ruinous ? 'bad' : 'muted';
}

export function startForm() {
  const showTolerance = bindField(inputById('tolerance'), (text) =>
    changeSettings({ tolerance: readBound(text), budget: 0 }),
  );
  const showBudget = bindField(inputById('budget'), (text) =>
    changeSettings({ budget: Math.max(0, Math.round(Number(text) * 1000) || 0) }),
  );
  const [player, pack, editor] = ['player', 'pack', 'editor-curves'].map(inputById);
  player.addEventListener('change', () => changeSettings({ player: player.value }));
  pack.addEventListener('change', () => changeSettings({ pack: pack.checked }));
  editor.addEventListener('change', () => changeSettings({ dropEditorCurves: editor.checked }));
  watch(() => [state.opened, state.settings], drawChoices);
  watch(
    () => [state.opened, state.settings, currentResult(), state.refusal],
    () => {
      showTolerance(spellBound(shownTolerance()));
      showBudget(`${state.settings.budget / 1000 || ''}`);
      drawMeaning();
    },
  );
}
