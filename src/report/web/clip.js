// One clip: its skeletons, worst joints, error and tracks, all on one clock.
import { clock } from './clock.js';
import { element } from './dom.js';
import { formatCount, formatPlural, formatTime } from './format.js';
import { Timeline } from './timeline.js';
import { Viewer } from './viewer.js';
import { WorstList } from './worst.js';

/** @import { Charts, FileReport } from './data.js' */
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

/** @param {Charts} charts @param {boolean} skeletons whether they are wanted */
function clipNote(charts, skeletons) {
  const copies = formatPlural(charts.copy_count, 'curve');
  const notes = [
    skeletons && charts.joint_count === 0 && 'No joint moves here, so there are no skeletons.',
    charts.copy_count && `Not listed: the editor's copy of this motion, in ${copies}.`,
    thinningNote(skeletons ? charts : { ...charts, poses: undefined, joint_count: 0 }),
  ];
  return notes.filter(Boolean).join(' ');
}

export class ClipPanel {
  #note = element('p', { id: 'clip-note', class: 'note' });
  #viewer;
  #worst;
  #onChoose;
  /** @type {Charts | undefined} */
  #charts;
  /** The name of the joint whose tracks are listed. @type {string | undefined} */
  joint;

  /**
   * @param {HTMLElement} host
   * @param {{ skeletons?: boolean, onChoose?: (choice: Choice) => void }} [options]
   */
  constructor(host, { skeletons = true, onChoose } = {}) {
    const stage = element('div', { class: 'stage' });
    const choose = (/** @type {Choice} */ choice) => {
      this.choose(choice);
      this.#onChoose?.(choice);
    };
    host.append(stage, this.#note);
    this.#onChoose = onChoose;
    this.#viewer = skeletons ? new Viewer(stage, choose) : undefined;
    this.#worst = new WorstList(stage, choose);
    this.timeline = new Timeline(host);
  }

  /** Opens a clip at its worst moment. @param {FileReport} file @param {Charts} charts */
  show(file, charts) {
    this.#charts = charts;
    this.joint = undefined;
    this.#note.textContent = clipNote(charts, Boolean(this.#viewer));
    this.#worst.show(file, charts);
    this.#viewer?.show(file, charts);
    this.timeline.show(file, charts);
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice | string} choice or a name */
  choose(choice) {
    const { name, node, track, time, planted } = /** @type {Choice} */ (
      typeof choice === 'string' ? { name: choice } : choice
    );
    const { poses, tracks = [] } = this.#charts ?? {};
    const joint = node ?? poses?.nodes[poses.names.indexOf(name)];
    const index = track ?? tracks.find((item) => (item.target ?? item.name) === name)?.index;
    this.joint = joint === undefined ? undefined : name;
    if (joint !== undefined) {
      this.#viewer?.mark(joint);
      this.timeline.tracks.showJoint(name, joint);
    } else if (index !== undefined) {
      this.timeline.tracks.showTrack(index, true);
    }
    if (planted) this.#viewer?.zoomToJoint();
    if (time !== undefined) clock.stopAt(time);
  }
}
