// The top of the page: what was done, and the totals.
import { errorCard, weightCard } from './cards.js';
import { byId, element } from './dom.js';
import { formatBytes, formatCount, formatPlural } from './format.js';

/** @import { GoToPeak } from './cards.js' */
/** @import { FileReport, Report, Weight } from './data.js' */

/** @param {Report} report @param {FileReport | undefined} only */
function statusText({ mode, totals }, only) {
  if (only?.cause) return `It ${only.status === 'failed' ? 'failed' : 'was skipped'}.`;
  if (only && mode === 'compare') {
    if (!only.matched) return `Compared with ${only.output}.`;
    if (!only.tolerance && !only.curve_tolerance && !only.failures.length)
      return `Compared with ${only.output}.`;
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

/** @param {Report} report @param {GoToPeak} goTo */
export function showOverview(report, goTo) {
  const { totals, files } = report;
  const only = totals.files === 1 ? files[0] : undefined;
  const title = only?.input ?? formatPlural(totals.files, 'file');
  document.title = `${title} · keytrim`;
  byId('version').textContent = report.version;
  byId('title').textContent = title;
  byId('status').textContent = statusText(report, only);
  byId('failures').replaceChildren(
    ...(only?.failures ?? []).map((line) => element('li', {}, line)),
  );
  if (totals.files === totals.failed + totals.skipped) return;

  const scope = files.some((file) => file.format === 'unity') ? ' (glTF)' : '';
  const relation = report.mode === 'compare' ? 'against' : 'from';
  /** @param {string} label @param {keyof Weight} field */
  const total = (label, field, format = formatBytes) =>
    weightCard(label, totals.before[field], totals.after[field], format, relation);
  const cards = [
    total('Keys', 'keys', formatCount),
    total('Animation', 'bytes'),
    totals.after.gzip_bytes ? total(`Gzipped${scope}`, 'gzip_bytes') : [],
    total(`Timelines${scope}`, 'timelines', formatCount),
    total('File size', 'file_bytes'),
    errorCard(files, goTo),
  ];
  byId('totals').replaceChildren(...cards.flat());
}
