// The list of tighter joints.
import { byId, element, shortenable, splitName } from '../src/report/web/dom.js';
import { formatNumber } from '../src/report/web/format.js';
import { bindField } from './form.js';
import { readBound, spellBound, tighterRules } from './settings.js';
import { changeSettings, currentResult, pickedJoint, state, watch } from './state.js';

/** A joint's first rule, as a share of the tolerance. */
const TIGHTER = 0.25;

/** Rows outlast a change of the state, so that the focus stays. @type {Map<string, ReturnType<typeof ruleRow>>} */
const rows = new Map();

/** The tolerance in the world of the result on show, in metres, or 0. */
function worldTolerance() {
  const summary = state.result?.output.summary;
  return (summary?.lossy && summary.tolerance) || 0;
}

/** @param {string} name */
function ruleRow(name) {
  const field = element('input', { type: 'text', 'aria-label': `Tolerance of ${name}` });
  const attributes = { type: 'button', class: 'plain', 'aria-label': `Remove ${name}` };
  const remove = element('button', attributes, '×');
  const idle = element('p', { class: 'muted' }, 'Not in use: it is held as tightly without this.');
  const show = bindField(field, (text) => {
    const joints = state.settings.joints.map((rule) =>
      rule.name === name ? { ...rule, distance: readBound(text) } : rule,
    );
    changeSettings({ joints });
  });
  remove.addEventListener('click', () => {
    changeSettings({ joints: state.settings.joints.filter((rule) => rule.name !== name) });
    queueMicrotask(() => byId('tighten').focus());
  });
  const row = element('div', { class: 'row' }, shortenable(name), field, remove);
  return { item: byId('rules').appendChild(element('li', {}, row, idle)), field, idle, show };
}

function drawRules() {
  const { opened, settings } = state;
  const { joints } = settings;
  const used =
    opened && currentResult() ? tighterRules(settings, opened, worldTolerance()) : joints;
  byId('rules-part').hidden = opened?.kind === 'curves';
  for (const [name, { item }] of rows) {
    if (joints.some((rule) => rule.name === name)) continue;
    item.remove();
    rows.delete(name);
  }
  for (const rule of joints) {
    const row = rows.get(rule.name) ?? ruleRow(rule.name);
    rows.set(rule.name, row);
    row.show(spellBound(rule.distance));
    row.idle.hidden = used.includes(rule);
  }
  const picked = pickedJoint();
  byId('tighten').textContent = picked ? `Add ${splitName(picked)[1]}` : 'Pick a joint';
  byId('tighten').toggleAttribute('disabled', !picked || !worldTolerance() || rows.has(picked));
}

/** @param {(name: string) => string[]} jointsAbove */
export function startRules(jointsAbove) {
  byId('tighten').addEventListener('click', () => {
    const name = pickedJoint();
    const distance = `${formatNumber(worldTolerance() * TIGHTER * 1000, 2)}mm`;
    const rule = { name, distance, above: jointsAbove(name) };
    changeSettings({ joints: [...state.settings.joints, rule] });
    queueMicrotask(() => rows.get(name)?.field.focus());
  });
  watch(() => [state.opened, state.settings, state.result, pickedJoint()], drawRules);
}
