// What the studio says of a result, in the words of its own controls.
import { formatAmount, formatBytes, formatShare } from '../src/report/web/format.js';
import { boundsCurves, budgetOf, spellBound } from './settings.js';
import { needsList } from './spent.js';

/** @import { Opened, Result } from './state.js' */

/** From this share of its size, a model's error shows without looking for it. */
const RUINOUS_SHARE = 0.005;

/** What to do here about a warning, in place of keytrim's advice. @type {Record<string, string>} */
const ADVICE = {
  'no-mesh': 'Drop it together with its model to measure the mesh.',
  'no-rig': 'Drop its prefab here.',
  'tolerance-unreached': 'A share such as 0.1% reaches every kind of curve.',
};

/** A clause, which may quote the user's names. */
const CLAUSE = /(?:"[^"]*"|[;:](?! )|[^;:])+(?:[;:] |$)/g;
/** A flag, or one of the npm module's options that is no word. */
const OPTION =
  /(^|\s)(--[a-z]|options\.|(findRigs|curveTolerance|max(Size|Gzip)|(drop|keep)[A-Z]\w+)\b)/;

/** keytrim's advice names flags or options, which the page does not have. @param {string} message */
export function withoutOptions(message) {
  const clauses = message.match(CLAUSE) ?? [];
  const kept = clauses.filter((clause) => !OPTION.test(clause.replace(/"[^"]*"|“[^”]*”/g, '')));
  return kept.join('').replace(/[;:] $/, '') || message;
}

/** @param {string} text */
const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1).replace(/\.?$/, '.')}`;

/** The part of a download that is not animation. @param {Opened} opened @param {Pick<Result, 'output' | 'download'>} result */
export function restOf({ kind }, { output, download }) {
  const { bytes, gzip_bytes } = output.summary.after;
  return download - (kind === 'gltf' ? (gzip_bytes ?? 0) : bytes);
}

/** @param {Opened} opened @param {number} bytes */
const restText = ({ kind }, bytes) =>
  kind === 'gltf'
    ? `Meshes, textures and the rest weigh ${formatBytes(Math.max(bytes, 0))} gzipped`
    : `All but the keys weighs ${formatBytes(Math.max(bytes, 0))}`;

/** @param {Opened} opened */
const remedyOf = ({ kind }) =>
  kind === 'gltf'
    ? 'Packing, naming a player or keeping fewer clips may make room.'
    : 'Dropping the editor’s curves may make room.';

/** @param {Opened} opened @param {number} budget @param {number} rest what is not animation */
export function budgetRefusal(opened, budget, rest) {
  const ending =
    rest >= budget
      ? 'and keytrim shrinks only the animation.'
      : `and at no tolerance does the animation fit the other ${formatBytes(budget - rest)}. ${remedyOf(opened)}`;
  return `Nothing fits ${formatBytes(budget)}. ${restText(opened, rest)}, ${ending}`;
}

/** What a result's tolerance comes to. @param {Opened} opened @param {Result} result */
export function meaningOf(opened, { settings, output }) {
  const { lossy, tolerance, size, spent_before: spent } = output.summary;
  const asked = settings.tolerance;
  if (lossy && !budgetOf(settings, opened) && boundsCurves(asked, opened)) {
    const [subject, unit] = asked.endsWith('%')
      ? ['curve', ' of its range']
      : [asked.endsWith('deg') ? 'rotation' : asked.endsWith('m') ? 'position' : 'curve', ''];
    const offer = opened.kind === 'curves' && !opened.humanoid && !opened.rigs.length;
    const rig = offer ? ' If it moves a skeleton, drop its prefab here to bound that instead.' : '';
    return `No ${subject} strays more than ${spellBound(asked)}${unit}.${rig}`;
  }
  const earlier = spent ? `An earlier run has spent ${formatAmount(spent, 'm')}` : '';
  if (!lossy || !tolerance || !size) {
    const cause = earlier && `${earlier}, which leaves nothing. `;
    return `${cause}Only keys that change nothing are removed. The motion stays as it is.`;
  }
  const what = opened.kind === 'gltf' ? 'vertex or joint' : 'joint';
  const [distance, share] = [formatAmount(tolerance, 'm'), formatShare(tolerance / size)];
  const rest = earlier && ` ${earlier} of that, so this one spends only the rest.`;
  return `No ${what} moves more than ${distance}, which is ${share} of the model’s ${formatAmount(size, 'm')}.${rest}`;
}

/** What a budget went on, and whether that is ruinous. @param {Opened} opened @param {Result} result */
export function budgetNote(opened, { settings, output, download }) {
  if (!budgetOf(settings, opened)) return { text: '', ruinous: false };
  const { lossy, tolerance_share: share } = output.summary;
  const rest = restOf(opened, { output, download });
  const parts = `${restText(opened, rest)}, and the animation ${formatBytes(download - rest)}.`;
  const ruinous = lossy && (share ?? 0) > RUINOUS_SHARE;
  const warning = `This takes a tolerance of ${formatShare(share ?? 0)}, which will show. ${remedyOf(opened)} `;
  return { text: (ruinous ? warning : '') + parts, ruinous };
}

/** @param {Opened} opened @param {Result} result */
export function remarksOf({ source }, { file, output }) {
  const { meshopt, packed } = output.summary;
  const missing = (source.rig ?? source.input).missingImages;
  const warnings = file.warnings.flatMap((text, index) => {
    const code = file.warning_codes[index];
    // The line below the tolerance tells of this one.
    if (code === 'already-spent' && file.spent_before) return [];
    const advice = code === 'no-mesh' && source.input.drawable ? '' : (ADVICE[code] ?? '');
    return `${sentence(withoutOptions(text))} ${advice}`.trim();
  });
  return [
    missing.length && `Drawn without ${missing.join(', ')}. Drop the images here to see them.`,
    packed && 'Your page must register keytrim’s loader, keytrim/three or keytrim/babylon.',
    meshopt && 'The animation is stored with meshopt, so the player needs its decoder.',
    ...warnings,
    needsList(output) &&
      'The clip comes in a folder with its .keytrim-spent. Keep them together, and a later trim spends only what is left.',
    file.advice && `${file.advice.split(':')[0]}: gltfpack or glTF-Transform can shrink them.`,
  ].flatMap((text) => text || []);
}
