// A clip's worst joints, planted joints and curves, each against its own limit.
import { clock } from './clock.js';
import { mayDiffer, shareOf, worstFirst } from './data.js';
import { button, element, meter, muted, shortenable } from './dom.js';
import { formatAllowed, formatAmount, formatFrame, formatMoment } from './format.js';
import { List } from './list.js';

/** @import { Charts, FileReport, PlacedPeak } from './data.js' */
/** @typedef {PlacedPeak & { track?: number }} Offender a joint has a `node`, and a curve a `track` */

/** Rows in all: as many as stand beside the skeletons. */
const MOST_OFFENDERS = 10;

/** The lists that have any, by heading. @param {Charts} charts */
function offenders({ worst, slides, tracks }) {
  const curves = tracks.flatMap(({ name, property, index, peak }) =>
    peak ? { ...peak, target: `${name} ${property}`.trim(), track: index } : [],
  );
  const room = (MOST_OFFENDERS - slides.length) / (worst.length && curves.length ? 2 : 1);
  /** @type {Record<string, Offender[]>} */
  const lists = {
    'Worst joints': worst.slice(0, room),
    'Worst curves': curves.sort(worstFirst).slice(0, room),
    'Planted joints': slides,
  };
  return Object.entries(lists).filter(([, list]) => list.length);
}

/** The nearest to its limit. A planted joint counts only once it is past that. @param {Charts} charts */
export const mainOffender = (charts) =>
  offenders(charts)
    .map(([, [first]]) => first)
    .filter((first) => first.kind !== 'planted' || shareOf(first) > 1)
    .sort(worstFirst)
    .at(0);

/** @param {Offender} offender @param {Offender[]} list @param {() => void} act */
function offenderButton(offender, list, act) {
  const { rate } = clock;
  const { target, time, error, tolerance, unit } = offender;
  // A full bar is the limit; with no limit, it is the largest error.
  const full = tolerance ?? (Math.max(...list.map((other) => other.error ?? 0)) || 1);
  const limit = tolerance ? muted(` of ${formatAmount(tolerance, unit)}`) : '';
  const made = button(
    'joint row item',
    act,
    shortenable(target),
    muted(formatFrame(Math.round(time * rate) / rate, rate)),
    element('span', {}, formatAmount(error, unit), limit),
    meter((error ?? Infinity) / full, shareOf(offender) > 1 ? 'bad' : 'off'),
  );
  made.title = `${formatAllowed(offender)}, at ${formatMoment(time, rate)}`;
  return made;
}

/** Returns a function that shows a clip's. @param {HTMLElement} host @param {(offender: Offender) => void} onChoose */
export function worstList(host, onChoose) {
  const panel = host.appendChild(element('div', { id: 'worst', class: 'panel' }));
  /** @type {List<Element>} */
  const shown = new List(panel, (part) => [part]);
  const choose = (/** @type {Offender} */ offender, /** @type {Offender[]} */ all) => {
    shown.mark(all.indexOf(offender));
    onChoose(offender);
  };
  return (/** @type {FileReport} */ file, /** @type {Charts} */ charts) => {
    const lists = mayDiffer(file) ? offenders(charts) : [];
    const all = lists.flatMap(([, list]) => list);
    const parts = lists.flatMap(([heading, list]) => {
      const items = list.map((own) =>
        element(
          'li',
          {},
          offenderButton(own, list, () => choose(own, all)),
        ),
      );
      return [element('h3', {}, heading), element('ol', { 'aria-label': heading }, ...items)];
    });
    panel.hidden = !parts.length;
    shown.show(parts);
  };
}
