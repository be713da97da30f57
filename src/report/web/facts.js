// What the report says of the chosen file and clip, around its table of clips.
import { isCompared, mainError, mayDiffer, packedCharts } from './data.js';
import { button, byId, element, term } from './dom.js';
import {
  formatAllowed,
  formatAmount,
  formatBytes,
  formatCount,
  formatPlace,
  formatPlural,
  formatShare,
  formatTime,
  sentences,
} from './format.js';

/** @import { Peak } from '../../../packaging/npm/package/index.js' */
/** @import { GoToPeak } from './cards.js' */
/** @import { Charts, Clip, FileReport } from './data.js' */

/** @param {FileReport} file @param {GoToPeak} goTo */
function errorFacts(file, goTo) {
  const { world, planted, curve, percentile_99 } = file;
  const placed = (/** @type {Peak} */ peak) => [
    formatAllowed(peak),
    peak.clip === null
      ? ''
      : button('link', () => goTo(file, peak), `${peak.clip}, ${formatPlace(peak)}`),
    element('p', 'muted', peak.playback ?? ''),
  ];
  if (!mayDiffer(file)) {
    return { 'Float rounding': world?.error && `at most ${formatAmount(world.error, 'm')}` };
  }
  const main = mainError(file);
  const apart = main && [world, planted, curve].every((peak) => peak?.error !== main.error);
  return {
    'Nearest to its limit': apart && placed(main),
    'Largest error': world && placed(world),
    '99th percentile': percentile_99 && formatAmount(percentile_99, 'm'),
    'Planted slide': planted && placed(planted),
    'Curve error': curve?.target && placed(curve),
  };
}

/** Some lines, of `count` in all. @param {string} label @param {string[]} lines @param {number} count @param {string} noun */
const remarkLines = (label, lines, count, noun) =>
  lines
    .map((line) => `${label}: ${line}`)
    .concat(count > lines.length ? `… and ${formatCount(count - lines.length)} more ${noun}` : []);

/** @param {FileReport} file @param {GoToPeak} goTo shows where an error was */
export function showFacts(file, goTo) {
  const { size, tolerance, tolerance_share: ofSize, animation_share: share, after } = file;
  const others = [
    after?.mesh_bytes && `meshes ${formatBytes(after.mesh_bytes)}`,
    after?.texture_bytes && `textures ${formatBytes(after.texture_bytes)}`,
  ];
  const noted = (/** @type {string[]} */ ...[text, note]) => [text, element('p', 'muted', note)];
  const facts = {
    [file.rigs.length > 1 ? 'Rigs' : 'Rig']: file.rigs.join(', '),
    'Model size': size && formatAmount(size, 'm'),
    Tolerance: ofSize && noted(formatAmount(tolerance, 'm'), `${formatShare(ofSize)} of the size`),
    ...(file.matched && errorFacts(file, goTo)),
    Animation:
      share && noted(`${formatShare(share)} of the file`, others.filter(Boolean).join(', ')),
  };
  const remarks = [
    ...(file.cause ? [file.cause] : []),
    ...remarkLines('Unmatched', file.unmatched, file.unmatched_count, 'unmatched'),
    ...remarkLines('Warning', file.warnings, file.warning_count, 'warnings'),
  ];
  byId('facts').replaceChildren(
    ...Object.entries(facts).flatMap(([label, parts]) =>
      parts ? term('', label, ...[parts].flat()) : [],
    ),
  );
  byId('advice').textContent = file.advice;
  byId('remarks').replaceChildren(...remarks.map((line) => element('li', {}, line)));
}

/** As a POSIX shell takes it. @param {string} word */
const shellWord = (word) => (/^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** Says what is missing, and how to see it. @param {FileReport} file @param {Clip} [clip] */
export function omissions(file, clip) {
  const { input, output, clips, clip_count: count } = file;
  const cut =
    clips.length < count &&
    `Only ${formatCount(clips.length)} of ${formatPlural(count, 'clip')} fit.`;
  const dropped =
    clip?.dropped && `The clip ${clip.name} is removed from the file, so it has no charts.`;
  if (dropped || !count || packedCharts(file, clip)) return [sentences(cut, dropped)];
  const inputs = isCompared(file) ? ['compare', input, `${output}`] : [input];
  const only = clip && count > 1 ? ['--clip', clip.name] : [];
  const words = ['keytrim', ...inputs, ...only, '--report', 'clip.html'];
  const original = output === input ? ' on the original file' : '';
  const text = sentences(
    cut,
    `The charts of this ${clip ? 'clip' : 'file'} were left out to keep the page small.`,
    `To see them, add your tolerance and other options to this, and run it${original}: `,
  );
  return [text, element('code', {}, words.map(shellWord).join(' '))];
}

/** Says what a clip's charts do not show. @param {FileReport} file @param {Clip} clip @param {Charts} charts */
export function clipNote(
  file,
  { world },
  { poses, joint_count, errors, tracks, track_count, copy_count },
) {
  const playback = mayDiffer(file) && world?.playback;
  const smooth = poses?.whole && `${formatTime(poses.whole[1])} to ${formatTime(poses.whole[2])}`;
  const listed = `${formatCount(tracks.length)} of ${formatCount(track_count)} tracks`;
  const thinned = [
    smooth && `the skeletons play smoothly from ${smooth}, and in steps elsewhere`,
    joint_count && !poses && `the ${formatPlural(joint_count, 'joint')} are not drawn`,
    errors?.whole && 'the error chart has the peak of each short stretch',
    tracks.length < track_count && `only ${listed} are listed`,
  ].filter(Boolean);
  return sentences(
    playback && `The largest error arises ${playback}.`,
    playback && poses && 'The skeletons play this clip alone.',
    joint_count === 0 && 'No joint moves here, so there are no skeletons.',
    copy_count &&
      `Not listed: the editor's copy of this motion, in ${formatPlural(copy_count, 'curve')}.`,
    thinned.length && `To keep the page small, ${thinned.join('; ')}.`,
  );
}
