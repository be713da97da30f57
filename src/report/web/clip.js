// One clip: its skeletons, worst joints, error and tracks, all on one clock.
import { clock } from './clock.js';
import { mayDiffer } from './data.js';
import { byId, element } from './dom.js';
import { formatCount, formatPlural, formatTime } from './format.js';
import { joinNumbers, splitNumbers } from './route.js';
import { Timeline } from './timeline.js';
import { Viewer } from './viewer.js';
import { mainOffender, WorstList } from './worst.js';

/** @import { Charts, ClipSummary, FileReport } from './data.js' */
/** @import { Route } from './route.js' */
/** @typedef {Partial<import('./worst.js').Offender> & { name: string }} Choice */

/** Says what was thinned to fit the page. @param {Charts} charts */
function thinningNote({ start, end, poses, joint_count, errors, tracks, track_count }) {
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

/** @param {FileReport} file @param {ClipSummary} summary @param {Charts} charts */
function clipNote(file, { world }, charts) {
  const copies = formatPlural(charts.copy_count, 'curve');
  const playback = mayDiffer(file) && world?.playback;
  const notes = [
    playback && `The largest error arises ${playback}.`,
    playback && charts.poses && 'The skeletons play this clip alone.',
    charts.joint_count === 0 && 'No joint moves here, so there are no skeletons.',
    charts.copy_count && `Not listed: the editor's copy of this motion, in ${copies}.`,
    thinningNote(charts),
  ];
  return notes.filter(Boolean).join(' ');
}

/** On a narrow screen, the list that a choice came from is far from what shows it. @param {Choice} choice @param {Element} stage */
export function revealChoice({ track }, stage) {
  const shown = track === undefined ? stage : document.querySelector('.curves');
  shown?.scrollIntoView({ block: 'nearest' });
}

/** Where Worst goes in a clip. @param {Charts} charts @returns {Choice} */
export const worstChoice = (charts) => mainOffender(charts) ?? { name: '', time: charts.focus };

/** Completes a choice with its joint's node, or else its curve's index. @param {Charts} charts @param {Choice} choice */
export function locate({ poses, tracks }, choice) {
  const { name, node = poses?.nodes[poses.names.indexOf(name)] } = choice;
  const track = choice.track ?? tracks.find((item) => (item.target ?? item.name) === name)?.index;
  return { ...choice, node, track: node === undefined ? track : undefined };
}

export class ClipPanel {
  #note = element('p', { id: 'clip-note', class: 'note' });
  #viewer;
  #worst;
  #timeline;
  /** @type {Charts | undefined} */
  #charts;

  /** @param {HTMLElement} host */
  constructor(host) {
    const stage = element('div', { class: 'stage' });
    host.append(stage, this.#note);
    this.#viewer = new Viewer(stage, (choice) => this.choose(choice));
    this.#worst = new WorstList(stage, (choice) => {
      this.choose(choice);
      revealChoice(choice, byId('viewer'));
    });
    this.#timeline = new Timeline(
      host,
      () => this.#charts && this.choose(worstChoice(this.#charts)),
    );
  }

  /** Opens a clip at its worst moment. @param {FileReport} file @param {ClipSummary} summary @param {Charts} charts */
  show(file, summary, charts) {
    this.#charts = charts;
    this.#note.textContent = clipNote(file, summary, charts);
    this.#worst.show(file, charts);
    this.#viewer.show(file, charts);
    this.#timeline.show(file, charts);
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice} choice */
  choose(choice) {
    if (!this.#charts) return;
    const { name, node, track, time, planted } = locate(this.#charts, choice);
    if (node !== undefined) {
      this.#viewer.mark(node);
      this.#timeline.tracks.showJoint(name, node);
    }
    if (track !== undefined) this.#timeline.tracks.showTrack(track, true);
    if (planted) this.#viewer.zoomToJoint();
    if (time !== undefined) clock.stopAt(time);
  }

  /** All that can be changed within the clip. @returns {Route} */
  get route() {
    const { joint, search, opened } = this.#timeline.tracks;
    return {
      joint,
      search,
      track: opened?.toString(),
      time: joinNumbers([clock.time]),
      span:
        clock.to - clock.from < clock.end - clock.start ? joinNumbers([clock.from, clock.to]) : '',
      camera: joinNumbers(this.#viewer.camera),
    };
  }

  set route({ joint, search, track, time, span, camera }) {
    const [[moment] = [], range] = [splitNumbers(time, 1), splitNumbers(span, 2)];
    if (joint) this.choose({ name: joint });
    if (search) this.#timeline.tracks.search = search;
    if (track) this.#timeline.tracks.showTrack(Number(track));
    if (range) clock.showSpan(range[0], range[1]);
    if (moment !== undefined) clock.stopAt(moment);
    this.#viewer.camera = splitNumbers(camera, this.#viewer.camera.length) ?? this.#viewer.camera;
  }
}
