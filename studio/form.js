// The controls of the settings: tolerance, budget, player and tighter joints.
import { byId, element, inputById, shortenable } from '../src/report/web/dom.js';
import { formatAmount, formatNumber, formatShare } from '../src/report/web/format.js';
import { defaultSettings, LOSSLESS, readDistance } from './settings.js';
import { Slider } from './slider.js';

/** @import { Summary } from '../packaging/npm/package/index.js' */
/** @import { Kind } from './settings.js' */

/** A joint's first rule, as a share of the tolerance. */
const TIGHTER = 0.25;

/** @param {Kind} kind @param {Summary} summary @param {string} asked */
function meaningOf(kind, { lossy, tolerance, size }, asked) {
  if (kind === 'curves' && lossy) {
    return `No curve strays more than ${asked}${asked.endsWith('%') ? ' of its range' : ''}. Drop the clip’s prefab here to bound the skeleton instead.`;
  }
  if (!lossy || !tolerance || !size)
    return 'Only keys that change nothing are removed. The motion stays as it is.';
  const what = kind === 'gltf' ? 'vertex or joint' : 'joint';
  const [distance, share] = [formatAmount(tolerance, 'm'), formatShare(tolerance / size)];
  return `No ${what} moves more than ${distance}, which is ${share} of the model’s ${formatAmount(size, 'm')}.`;
}

export class Form {
  settings = defaultSettings('gltf');
  slider = new Slider((tolerance) => this.#setTolerance(tolerance));
  #tolerance = inputById('tolerance');
  #budget = inputById('budget');
  #player = /** @type {HTMLSelectElement} */ (byId('player'));
  #joint = '';
  /** The tolerance of the result on show, in metres. */
  #distance = 0;
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
    this.#tolerance.addEventListener('change', () =>
      this.#setTolerance(readDistance(this.#tolerance.value)),
    );
    this.#budget.addEventListener('change', () => {
      this.settings.budget = Math.max(0, Math.round(this.#budget.valueAsNumber * 1000) || 0);
      onChange();
    });
    this.#player.addEventListener('change', () => {
      this.settings.player = this.#player.value;
      this.changeAll();
    });
    byId('tighten').addEventListener('click', () => this.#addRule(this.#joint));
  }

  /** Starts afresh, for a new file. @param {Kind} kind */
  reset(kind) {
    this.settings = { ...defaultSettings(kind), player: kind === 'gltf' ? this.#player.value : '' };
    this.#budget.value = '';
    byId('budget-unit').textContent = kind === 'gltf' ? 'kB gzipped' : 'kB';
    byId('budget-row').hidden = byId('rules-part').hidden = kind === 'curves';
    byId('player-row').hidden = kind !== 'gltf';
    byId('rules').replaceChildren();
    this.slider.clear();
  }

  /** For a setting that changes the size at every tolerance. */
  changeAll() {
    this.slider.clear();
    this.#onChange();
  }

  /** @param {string} tolerance */
  #setTolerance(tolerance) {
    Object.assign(this.settings, { tolerance, budget: 0 });
    this.#budget.value = '';
    this.#tolerance.value = tolerance === LOSSLESS ? 'Lossless' : tolerance;
    this.#onChange();
  }

  /** Says what a result's tolerance came to. @param {Summary} summary */
  show(summary) {
    const { kind, tolerance, budget } = this.settings;
    const share = summary.lossy ? summary.tolerance_share : 0;
    const text = budget ? (share ? formatShare(share) : LOSSLESS) : tolerance;
    if (document.activeElement !== this.#tolerance)
      this.#tolerance.value = text === LOSSLESS ? 'Lossless' : text;
    this.#distance = (summary.lossy && summary.tolerance) || 0;
    byId('meaning').textContent = meaningOf(kind, summary, tolerance);
    this.slider.show(budget ? '' : tolerance, summary);
    this.offerJoint(this.#joint);
  }

  /** @param {string} name of the joint that is picked, or none */
  offerJoint(name) {
    this.#joint = name;
    byId('tighten').textContent = name ? `Add ${name}` : 'Pick a joint';
    byId('tighten').toggleAttribute(
      'disabled',
      !name || !this.#distance || this.settings.joints.has(name),
    );
  }

  /** @param {string} name */
  #addRule(name) {
    const { joints } = this.settings;
    const value = `${formatNumber(this.#distance * TIGHTER * 1000, 2)}mm`;
    const field = element('input', { type: 'text', value, 'aria-label': `Tolerance of ${name}` });
    const remove = element(
      'button',
      { type: 'button', class: 'plain', 'aria-label': `Remove ${name}` },
      '×',
    );
    const row = element('li', { class: 'row' }, shortenable(name), field, remove);
    const change = () => {
      this.offerJoint(this.#joint);
      this.changeAll();
    };
    field.addEventListener('change', () => {
      joints.set(name, readDistance(field.value));
      change();
    });
    remove.addEventListener('click', () => {
      joints.delete(name);
      row.remove();
      change();
      byId('tighten').focus();
    });
    joints.set(name, value);
    byId('rules').append(row);
    field.focus();
    change();
  }
}
