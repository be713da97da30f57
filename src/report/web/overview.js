// The top of the page: what was done, and the totals.
import { errorCard, weightCard } from './cards.js';
import { byId, element } from './dom.js';
import { formatBytes, formatCount, formatPlural } from './format.js';

/** @import { GoToPeak } from './cards.js' */
/** @import { FileReport, Report } from './data.js' */

const SIMULATED = 'This was a simulation: nothing was written.';

/** @param {FileReport} file @param {boolean} simulated */
function fileStatus(file, simulated) {
  const { status, input, output } = file;
  if (file.cause) return `It ${status === 'failed' ? 'failed' : 'was skipped'}.`;
  if (status === 'compared') {
    const judged = file.matched && (file.tolerance || file.curve_tolerance || file.failures.length);
    const verdict = `: they ${file.within_tolerance ? '' : 'do not '}agree within the tolerance`;
    return `Compared with ${output}${judged ? verdict : ''}.`;
  }
  if (output) return output === input ? 'Trimmed in place.' : `Written to ${output}.`;
  return simulated ? SIMULATED : 'There was nothing to trim.';
}

/** @param {Report['totals']} totals @param {boolean} simulated */
function folderStatus(totals, simulated) {
  const changed = simulated ? 'would change' : 'trimmed';
  const parts = ['changed', 'compared', 'unchanged', 'skipped', 'failed']
    .filter((status) => totals[status])
    .map((status) => `${formatCount(totals[status])} ${status === 'changed' ? changed : status}`);
  return `${parts.join(', ') || 'Nothing was found'}. ${simulated ? SIMULATED : ''}`;
}

/** @param {Report} report @param {GoToPeak} goTo */
export function showOverview({ version, mode, totals, files }, goTo) {
  const simulated = mode === 'simulate' || mode === 'check';
  const only = totals.files === 1 ? files[0] : undefined;
  const title = only?.input ?? formatPlural(totals.files, 'file');
  document.title = `${title} · keytrim`;
  byId('version').textContent = version;
  byId('title').textContent = title;
  byId('status').textContent = only ? fileStatus(only, simulated) : folderStatus(totals, simulated);
  for (const line of only?.failures ?? []) byId('failures').append(element('li', {}, line));
  if (totals.files === totals.failed + totals.skipped) return;

  const scope = files.some((file) => file.format === 'unity') ? ' (glTF)' : '';
  const relation = mode === 'compare' ? 'against' : 'from';
  /** @param {string} label @param {keyof Report['totals']['after']} field */
  const total = (label, field, format = formatBytes) =>
    weightCard(label, [totals.before[field], totals.after[field]], format, relation);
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
