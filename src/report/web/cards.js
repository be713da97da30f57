// The cards of totals: a size before and after, and the worst error.
import { isCompared, rankErrors, shareOf } from './data.js';
import { element, linkButton, meter, muted } from './dom.js';
import { formatAmount, formatChange } from './format.js';

/** @import { FileReport, Peak } from './data.js' */
/** @typedef {(file: FileReport, peak: Peak) => void} GoToPeak */

/** @param {string} label @param {(Node | string)[]} content */
const card = (label, ...content) =>
  element('div', {}, element('dt', {}, label), element('dd', {}, ...content));

/**
 * No card if the size is not known.
 * @param {string} label
 * @param {number | null} before
 * @param {number | null} after
 * @param {(value: number) => string} format
 */
export function weightCard(label, before, after, format, relation = 'from') {
  if (before === null || after === null) return [];
  return card(
    label,
    element('strong', {}, format(after)),
    element(
      'p',
      { class: 'origin' },
      muted(`${relation} ${format(before)}`),
      element('span', { class: after < before ? 'good' : 'muted' }, formatChange(before, after)),
    ),
    meter(before ? after / before : 0),
  );
}

/** @param {FileReport[]} files @param {GoToPeak} [goTo] shows where it was */
export function errorCard(files, goTo) {
  const errors = rankErrors(files);
  if (!errors.length) {
    const [text, remark] = files.some(isCompared)
      ? ['Unknown', 'nothing matched']
      : ['None', 'lossless'];
    return card('Largest error', element('strong', {}, text), element('p', {}, muted(remark)));
  }
  const [{ file, peak }] = errors;
  const { error, tolerance, unit } = peak;
  const over = shareOf(peak) > 1 && file.within_tolerance === false;
  const limit = tolerance ? `of ${formatAmount(tolerance, unit)} allowed` : 'no tolerance given';
  const largest =
    errors.length === 1 && [file.world, file.curve].some((own) => own?.error === error);
  return card(
    largest || !tolerance ? 'Largest error' : 'Nearest to its limit',
    element('strong', { class: over ? 'bad' : '' }, formatAmount(error, unit)),
    element('p', { class: 'muted' }, limit),
    tolerance ? meter(shareOf(peak), over ? 'over' : 'error') : '',
    files.length > 1 ? linkButton(file.input, () => goTo?.(file, peak)) : '',
  );
}
