// A clip's worst joints, planted joints and curves, each against its own limit.
import { mayDiffer, shareOf, worstFirst } from './data.js';
import { byId, element, markCurrent, meter, muted, rove, shortenable } from './dom.js';
import { formatAllowed, formatAmount, formatFrame, formatTime } from './format.js';

/** @import { Charts, FileReport } from './data.js' */
/**
 * @typedef {object} Offender a joint, which has a `node`, or a curve, which has a `track`
 * @property {string} name
 * @property {number} time
 * @property {number | null} error
 * @property {number} tolerance
 * @property {string | null} unit
 * @property {number} [node]
 * @property {number} [track]
 * @property {boolean} [planted]
 */

/** Rows in all: as many as stand beside the skeletons. */
const MOST_OFFENDERS = 10;

/** The lists by heading. @param {Charts} charts @returns {[string, Offender[]][]} */
function offenders({ worst, slides, tracks }) {
  const curves = tracks.flatMap(({ name, property, index, peak }) =>
    peak ? { name: `${name} ${property}`.trim(), track: index, ...peak } : [],
  );
  const planted = slides.map((peak) => ({ ...peak, unit: 'm', planted: true }));
  const joints = worst.map((peak) => ({ ...peak, unit: 'm' }));
  const room = Math.floor(
    (MOST_OFFENDERS - planted.length) / (joints.length && curves.length ? 2 : 1),
  );
  return [
    ['Worst joints', joints.slice(0, room)],
    ['Worst curves', curves.sort(worstFirst).slice(0, room)],
    ['Planted joints', planted],
  ];
}

/** The nearest to its limit. A planted joint counts only once it is past that. @param {Charts} charts */
export function mainOffender(charts) {
  const firsts = offenders(charts).flatMap(([, list]) => list.slice(0, 1));
  return firsts
    .filter((first) => !first.planted || shareOf(first) > 1)
    .sort(worstFirst)
    .at(0);
}

export class WorstList {
  #onChoose;
  #resetFocus;

  /** @param {HTMLElement} host @param {(offender: Offender) => void} onChoose */
  constructor(host, onChoose) {
    host.append(element('div', { id: 'worst', class: 'panel' }));
    this.#onChoose = onChoose;
    this.#resetFocus = rove(byId('worst'), 'button');
  }

  /** @param {FileReport} file @param {Charts} charts */
  show(file, charts) {
    const lists = mayDiffer(file) ? offenders(charts).filter(([, list]) => list.length) : [];
    byId('worst').hidden = !lists.length;
    byId('worst').replaceChildren(
      ...lists.flatMap(([heading, list]) => {
        // A full bar is the limit; with no limit, it is the largest error.
        const largest = Math.max(...list.map(({ error }) => error ?? 0));
        const items = list.map((offender) => {
          const share = shareOf({ ...offender, tolerance: offender.tolerance || largest || 1 });
          return element('li', {}, this.#button(offender, share, charts.frame_rate));
        });
        return [element('h3', {}, heading), element('ol', { 'aria-label': heading }, ...items)];
      }),
    );
    this.#resetFocus();
  }

  /** @param {Offender} offender @param {number} share @param {number} rate */
  #button(offender, share, rate) {
    const { name, time, error, tolerance, unit } = offender;
    const title = `${formatAllowed(offender)}, at ${formatTime(time)}, ${formatFrame(time, rate)}`;
    const limit = tolerance ? muted(` of ${formatAmount(tolerance, unit)}`) : '';
    const button = element(
      'button',
      { type: 'button', class: 'joint', tabindex: '-1', title },
      shortenable(name),
      element('span', { class: 'muted' }, formatFrame(Math.round(time * rate) / rate, rate)),
      element('span', {}, formatAmount(error, unit), limit),
      meter(share, tolerance && share > 1 ? 'over' : 'error'),
    );
    button.addEventListener('click', () => {
      markCurrent(byId('worst').querySelectorAll('button'), button);
      this.#onChoose(offender);
    });
    return button;
  }
}
