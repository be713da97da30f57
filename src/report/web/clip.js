// One clip: its skeletons, worst joints, error and tracks, all on one clock.
import { clock } from './clock.js';
import { comparing, sides } from './data.js';
import { byId, element, markCurrent, meter, muted, rove, shortenable } from './dom.js';
import { drawErrors } from './errors.js';
import { formatAmount, formatCount, formatPlural, formatTime } from './format.js';
import { TrackList } from './tracks.js';
import { scrubOn, startTransport, stopAt } from './transport.js';
import { Viewer } from './viewer.js';

/** @import { FileReport, Scene } from './data.js' */
/** @typedef {{ name: string, text: string, time: number, share: number }} Offender */

const WORST_CURVES = 10;

/** @type {{ viewer: Viewer, tracks: TrackList, resetFocus: () => void } | undefined} */
let views;
/** @type {{ file: FileReport, scene: Scene } | undefined} */
let current;

/** The worst joints, or for Unity the worst curves. @param {FileReport} file @param {Scene} scene @returns {Offender[]} */
function offenders(file, { worst, tracks }) {
  const joints = worst.map((peak) => ({ ...peak, tolerance: file.tolerance, unit: 'm' }));
  const curves = tracks.flatMap(({ name, peak }) => (peak ? { name, ...peak } : []));
  const peaks = [...joints, ...curves];
  const largest = peaks.reduce((most, { error }) => Math.max(most, error ?? 0), 0);
  const listed = peaks.map(({ name, error, time, tolerance, unit }) => {
    const share = error === null ? Infinity : error / (tolerance || largest);
    return { name, time, share, text: formatAmount(error, unit) };
  });
  listed.sort((a, b) => b.share - a.share || 0);
  // A full bar is the tolerance, or the largest error if that is over it.
  const full = Math.max(listed.find(({ share }) => share < Infinity)?.share ?? 0, 1);
  return listed.slice(0, WORST_CURVES).map((item) => ({ ...item, share: item.share / full }));
}

/** @param {Offender} offender @param {() => void} choose */
function offenderItem({ name, text, time, share }, choose) {
  const button = element(
    'button',
    { type: 'button', class: 'joint', tabindex: '-1' },
    shortenable(name),
    muted(`at ${formatTime(time)}`),
    element('span', {}, text),
    meter(share, 'error'),
  );
  button.addEventListener('click', () => {
    markCurrent(byId('worst').querySelectorAll('button'), button);
    choose();
  });
  return element('li', {}, button);
}

/** Says what was thinned to fit the page. @param {Scene} scene */
function thinningNotes({ start, end, poses, joint_count, errors, tracks, track_count }) {
  const notes = [];
  if (poses && poses.smooth_end - poses.smooth_start < (end - start) * 0.999) {
    const span = `${formatTime(poses.smooth_start)} to ${formatTime(poses.smooth_end)}`;
    notes.push(`the skeletons play smoothly from ${span}, and in steps elsewhere`);
  }
  if (joint_count && !poses) notes.push(`the ${formatPlural(joint_count, 'joint')} are not drawn`);
  if (errors?.thinned) notes.push('the error chart has the peak of each short stretch');
  if (tracks.length < track_count) {
    notes.push(
      `only ${formatCount(tracks.length)} of ${formatCount(track_count)} tracks are listed`,
    );
  }
  return notes.length ? `To keep the page small, ${notes.join('; ')}.` : '';
}

function redraw() {
  if (!current) return;
  clock.announce('view');
  clock.announce('time');
}

function startViews() {
  const legends = {
    before: sides[0],
    after: sides[1],
    kept: comparing ? 'Key in the second file' : 'Kept',
    removed: comparing ? 'Key in the first' : 'Removed',
  };
  for (const [kind, text] of Object.entries(legends)) {
    document.querySelector(`.legend.${kind}`)?.append(text);
  }
  startTransport();
  scrubOn(byId('errors'));
  byId('to-worst').addEventListener('click', () => stopAt(current?.scene.focus ?? 0));
  clock.addEventListener('view', () => current && drawErrors(current.file, current.scene));
  addEventListener('resize', redraw);
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', redraw);
  return {
    viewer: new Viewer(),
    tracks: new TrackList(),
    resetFocus: rove(byId('worst'), 'button'),
  };
}

/** Opens a clip at its worst moment, or hides it. @param {FileReport} file @param {Scene} [scene] */
export function showClip(file, scene) {
  clock.pause();
  current = scene && { file, scene };
  byId('clip').hidden = !scene;
  if (!scene) return;
  const { viewer, tracks, resetFocus } = (views ??= startViews());
  const unity = file.format === 'unity';
  const worst = file.lossy || comparing ? offenders(file, scene) : [];
  const items = worst.map((offender) =>
    offenderItem(offender, () => {
      viewer.mark(offender.name);
      tracks.reveal(offender.name);

      stopAt(offender.time);
    }),
  );
  byId('clip-heading').replaceChildren(muted('Clip '), scene.summary.name);
  const still = scene.joint_count === 0 ? 'No joint moves here, so there are no skeletons. ' : '';
  byId('clip-note').textContent = still + thinningNotes(scene);
  byId('worst-heading').textContent = unity ? 'Worst curves' : 'Worst joints';
  byId('worst').replaceChildren(...items);
  byId('worst-panel').hidden = byId('to-worst').hidden = !worst.length;
  resetFocus();
  clock.reset(scene.start, scene.end, scene.focus);
  viewer.show(scene.poses, file.size ?? 1, worst.length > 0);
  viewer.mark(worst[0]?.name ?? '');
  tracks.show(scene, !unity);
  redraw();
}
