// The cards of totals: a size before and after, and the worst error.
import { isCompared, rankErrors, shareOf } from './data.js';
import { button, element, meter, muted, term } from './dom.js';
import { formatAmount, formatChange } from './format.js';

/** @import { Peak } from '../../../packaging/npm/package/index.js' */
/** @import { FileReport } from './data.js' */
/** @typedef {(file: FileReport, peak: Peak) => void} GoToPeak */

/** No card if the size is not known. @param {string} label @param {(number | null)[]} sizes @param {(value: number) => string} format */
export function weightCard(label, [before, after], format, relation = 'from') {
  if (before === null || after === null) return [];
  const change = element('span', after < before ? 'good' : 'muted', formatChange(before, after));
  const origin = element('p', 'row apart', muted(`${relation} ${format(before)}`), change);
  const bar = meter(before ? after / before : 0);
  return term('panel', label, element('strong', {}, format(after)), origin, bar);
}

/** @param {FileReport[]} files @param {GoToPeak} [goTo] shows where it was */
export function errorCard(files, goTo) {
  const errors = rankErrors(files);
  if (!errors.length) {
    const [text, remark] = files.some(isCompared)
      ? ['Unknown', 'nothing matched']
      : ['None', 'lossless'];
    return term(
      'panel',
      'Largest error',
      element('strong', {}, text),
      element('p', 'muted', remark),
    );
  }
  const [{ file, peak }] = errors;
  const { error, tolerance, unit } = peak;
  const over = shareOf(peak) > 1 && file.within_tolerance === false;
  const limit = tolerance ? `of ${formatAmount(tolerance, unit)} allowed` : 'no tolerance given';
  const largest =
    errors.length === 1 && [file.world, file.curve].some((own) => own?.error === error);
  return term(
    'panel',
    largest || !tolerance ? 'Largest error' : 'Nearest to its limit',
    element('strong', over ? 'bad' : '', formatAmount(error, unit)),
    element('p', 'muted', limit),
    tolerance ? meter(shareOf(peak), over ? 'bad' : 'off') : '',
    files.length > 1 ? button('link', () => goTo?.(file, peak), file.input) : '',
  );
}
