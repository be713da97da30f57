// The top of the page: what was done, and the totals.
import { comparing, report } from './data.js';
import { byId, element, meter, muted } from './dom.js';
import { formatAmount, formatBytes, formatChange, formatCount, formatPlural } from './format.js';

/** @import { FileReport, Peaks } from './data.js' */

/**
 * The error that matters most: in the world if anything moved there, and else of a curve.
 * @param {Peaks} peaks of a file, or of one of its clips
 * @param {FileReport} file
 */
export function mainError(peaks, file) {
  const inWorld = peaks.world && (peaks.world.error !== 0 || !peaks.curve?.error);
  const peak = inWorld ? peaks.world : peaks.curve;
  if (!peak || !(file.lossy || comparing)) return undefined;
  // A file has the unit of its worst curve only, and another clip's worst may have another.
  const known = peak.target === file.curve?.target;
  const unit = inWorld ? 'm' : known ? file.curve_unit : null;
  const tolerance = (inWorld ? file.tolerance : known && file.curve_tolerance) || 0;
  return { peak, unit, tolerance, text: formatAmount(peak.error, unit) };
}

/** @param {string} label @param {(Node | string)[]} content */
const card = (label, ...content) =>
  element('div', {}, element('dt', {}, label), element('dd', {}, ...content));

/**
 * @param {string} label
 * @param {keyof import('./data.js').Weight} field
 * @param {(value: number) => string} format
 */
function weightCard(label, field, format) {
  const [before, after] = [report.totals.before[field], report.totals.after[field]];
  if (before === null || after === null) return [];
  return card(
    label,
    element('strong', {}, format(after)),
    element(
      'p',
      { class: 'origin' },
      muted(`${comparing ? 'against' : 'from'} ${format(before)}`),
      element('span', { class: after < before ? 'good' : 'muted' }, formatChange(before, after)),
    ),
    meter(before ? after / before : 0),
  );
}

function errorCard() {
  const errors = report.files.flatMap((file) => mainError(file, file) ?? []);
  if (!errors.length) {
    return card(
      'Largest error',
      element('strong', {}, 'None'),
      element('p', {}, muted('lossless')),
    );
  }
  const share = (/** @type {(typeof errors)[0]} */ { peak, tolerance }) =>
    (peak.error ?? Infinity) / (tolerance || 1);
  const worst = errors.reduce((a, b) => (share(b) > share(a) ? b : a));
  const { tolerance, unit, text } = worst;
  const limit = tolerance ? `of ${formatAmount(tolerance, unit)} allowed` : 'no tolerance given';
  return card(
    errors.length > 1 && tolerance ? 'Nearest to its tolerance' : 'Largest error',
    element('strong', { class: comparing && tolerance && share(worst) > 1 ? 'bad' : '' }, text),
    element('p', { class: 'muted' }, limit),
    tolerance ? meter(share(worst), 'error') : '',
  );
}

/** @param {FileReport | undefined} only */
function statusText(only) {
  const { mode, totals } = report;
  if (only?.cause) return `It ${only.status === 'failed' ? 'failed' : 'was skipped'}.`;
  if (only && comparing) {
    if (!only.tolerance && !only.curve_tolerance) return `Compared with ${only.output}.`;
    const verdict = only.within_tolerance ? 'they agree within' : 'they do not agree within';
    return `Compared with ${only.output}: ${verdict} the tolerance.`;
  }
  const unwritten = mode === 'simulate' || mode === 'check';
  const ending = unwritten ? 'This was a simulation: nothing was written.' : '';
  if (only?.output) {
    return only.output === only.input ? 'Trimmed in place.' : `Written to ${only.output}.`;
  }
  if (only) return ending || 'There was nothing to trim.';
  /** @type {[number, string][]} */
  const tally = [
    [totals.changed, unwritten ? 'would change' : 'trimmed'],
    [totals.compared, 'compared'],
    [totals.unchanged, 'unchanged'],
    [totals.skipped, 'skipped'],
    [totals.failed, 'failed'],
  ];
  const parts = tally.flatMap(([count, word]) => (count ? `${formatCount(count)} ${word}` : []));
  return `${parts.join(', ') || 'Nothing was found'}. ${ending}`;
}

export function showOverview() {
  const { totals, files } = report;
  const only = totals.files === 1 ? files[0] : undefined;
  const title = only?.input ?? formatPlural(totals.files, 'file');
  document.title = `${title} · keytrim`;
  byId('version').textContent = report.version;
  byId('title').textContent = title;
  byId('status').textContent = statusText(only);
  if (totals.files === totals.failed + totals.skipped) return;

  const scope = files.some((file) => file.format === 'unity') ? ' (glTF)' : '';
  const mark = totals.gzip_estimated ? '≈ ' : '';
  const cards = [
    weightCard('Keys', 'keys', formatCount),
    weightCard('Animation', 'bytes', formatBytes),
    weightCard(`Gzipped${scope}`, 'gzip_bytes', (bytes) => mark + formatBytes(bytes)),
    weightCard(`Timelines${scope}`, 'timelines', formatCount),
    weightCard('File size', 'file_bytes', formatBytes),
    errorCard(),
  ];
  byId('totals').replaceChildren(...cards.flat());
}
