// What the report says of the chosen file, above and below its table of clips.
import { placeText } from './columns.js';
import { mainError, mayDiffer, packedCharts } from './data.js';
import { element, linkButton } from './dom.js';
import {
  formatAllowed,
  formatAmount,
  formatBytes,
  formatCount,
  formatPlural,
  formatShare,
} from './format.js';

/** @import { ClipRow, FileReport, Peak } from './data.js' */

/** @param {FileReport} file @param {(peak: Peak) => void} goTo */
function errorFacts(file, goTo) {
  const { world, planted, curve, percentile_99 } = file;
  const placed = (/** @type {Peak} */ peak) => [
    formatAllowed(peak),
    peak.clip === null ? '' : linkButton(`${peak.clip}, ${placeText(peak)}`, () => goTo(peak)),
    peak.playback ? element('p', { class: 'muted' }, peak.playback) : '',
  ];
  if (!file.matched) return {};
  if (!mayDiffer(file)) {
    return { 'Float rounding': world?.error && `at most ${formatAmount(world.error, 'm')}` };
  }
  const main = mainError(file, file);
  const apart = main && [world, planted, curve].every((peak) => peak?.error !== main.error);
  return {
    'Nearest to its limit': apart && placed(main),
    'Largest error': world && placed(world),
    '99th percentile': percentile_99 && formatAmount(percentile_99, 'm'),
    'Planted slide': planted && placed(planted),
    'Curve error': curve?.target && placed(curve),
  };
}

/** @param {FileReport} file @param {(peak: Peak) => void} goTo shows where an error was */
export function fileFacts(file, goTo) {
  const { size, tolerance, animation_share: share, after } = file;
  const others = [
    after?.mesh_bytes && `meshes ${formatBytes(after.mesh_bytes)}`,
    after?.texture_bytes && `textures ${formatBytes(after.texture_bytes)}`,
  ];
  const facts = {
    [file.rigs.length > 1 ? 'Rigs' : 'Rig']: file.rigs.join(', '),
    'Model size': size && formatAmount(size, 'm'),
    Tolerance: tolerance &&
      size && [
        formatAmount(tolerance, 'm'),
        element('p', { class: 'muted' }, `${formatShare(tolerance / size)} of the size`),
      ],
    ...errorFacts(file, goTo),
    Animation: share && [
      `${formatShare(share)} of the file`,
      element('p', { class: 'muted' }, others.filter(Boolean).join(', ')),
    ],
  };
  return Object.entries(facts).flatMap(([label, parts]) =>
    parts ? element('div', {}, element('dt', {}, label), element('dd', {}, ...[parts].flat())) : [],
  );
}

/** @param {FileReport} file */
export function fileRemarks(file) {
  const more = (/** @type {number} */ count, /** @type {string} */ what) =>
    count ? [`… and ${formatCount(count)} more ${what}`] : [];
  return [
    ...(file.cause ? [file.cause] : []),
    ...file.unmatched.map((line) => `Unmatched: ${line}`),
    ...more(file.unmatched_left_out, 'unmatched'),
    ...file.warnings.map((line) => `Warning: ${line}`),
    ...more(file.warnings_left_out, 'warnings'),
  ].map((line) => element('li', {}, line));
}

/** As a POSIX shell takes it. @param {string} word */
const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Says what is missing, and how to see it. @param {FileReport} file @param {ClipRow} [chosen] */
export function omissions(file, chosen) {
  const notes = [];
  if (file.clips.length < file.clip_count) {
    notes.push(
      `Only ${formatCount(file.clips.length)} of ${formatPlural(file.clip_count, 'clip')} fit. `,
    );
  }
  if (chosen?.summary.dropped) {
    notes.push(`The clip ${chosen.summary.name} is removed from the file, so it has no charts.`);
  } else if (file.clip_count && !packedCharts(file, chosen)) {
    const inputs =
      file.status === 'compared' ? ['compare', file.input, `${file.output}`] : [file.input];
    const clip = chosen && file.clip_count > 1 ? ['--clip', chosen.summary.name] : [];
    const words = ['keytrim', ...inputs, ...clip, '--report', 'clip.html'];
    const original = file.output === file.input ? ' on the original file' : '';
    notes.push(
      `The charts of this ${chosen ? 'clip' : 'file'} were left out to keep the page small. `,
      `To see them, add your tolerance and other options to this, and run it${original}: `,
      element('code', {}, words.map(shellWord).join(' ')),
    );
  }
  return notes;
}
