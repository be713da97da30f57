// The view of one clip: the model or else its skeleton, the worst joints, and the charts along time.
import { locate, revealChoice, worstChoice } from '../src/report/web/clip.js';
import { clock } from '../src/report/web/clock.js';
import { worstClip } from '../src/report/web/data.js';
import { byId, canvasById, inputById, jointOptions } from '../src/report/web/dom.js';
import { formatAmount, formatCount } from '../src/report/web/format.js';
import { Timeline } from '../src/report/web/timeline.js';
import { chainOf } from '../src/report/web/tracks.js';
import { Viewer } from '../src/report/web/viewer.js';
import { WorstList } from '../src/report/web/worst.js';
import { appearance, ERROR_COLOURS } from './difference.js';
import { want } from './form.js';
import { Stage } from './stage.js';
import { currentResult, pickedJoint, set, shownCharts, shownClip, state, watch } from './state.js';

/** @import { Charts, ClipRow, JointPeak } from '../src/report/web/data.js' */
/** @import { Choice } from '../src/report/web/clip.js' */
/** @import { Asset, Source } from './files.js' */
/** @import { Opened, Result } from './state.js' */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
/** A required extension of any other maker is the likely cause when three.js fails. */
const KNOWN_EXTENSIONS = /^(KHR|EXT|VRMC|KEYTRIM)_/;

/** For a clip whose charts had no room, or for none. @param {ClipRow} [row] @returns {Charts} */
function emptyCharts(row) {
  const { start = 0, end = 0, world } = row?.summary ?? {};
  const lists = { worst: [], slides: [], timelines: [], tracks: [], track_count: 0, copy_count: 0 };
  return { start, end, focus: world?.time ?? start, frame_rate: 30, ...lists };
}

/** @param {Result} result @param {ClipRow | undefined} row */
function noteOf({ scene }, row) {
  const playback = row?.summary.world?.playback;
  const notes = [
    typeof scene === 'string' && scene,
    !row && 'There is no animation to show.',
    row && !shownCharts() && 'This clip’s charts had no room. Keep fewer clips to see them.',
    playback && `The largest error arises ${playback}.`,
  ];
  return notes.filter(Boolean).join(' ');
}

/** Explains an error that the colours do not show. @param {JointPeak | undefined} peak @param {number} [surface] */
function placeNote(peak, surface = Infinity) {
  if (!peak?.error || surface > peak.error / 2) return '';
  const [whole, part] = [peak.error, surface].map((error) => formatAmount(error, 'm'));
  return `The ${whole} of ${peak.name} are at its pivot or axes, where something could be attached. Its surface is then off by ${part}.`;
}

/** Goes to the worst clip, moment and place, once the settings have their result. */
function goToWorst() {
  const result = currentResult();
  if (state.wanted !== 'worst' || !result) return;
  const row = worstClip(result.file);
  const charts = row && result.charts[result.file.clips.indexOf(row)];
  set({ wanted: undefined, clip: row?.index, choice: worstChoice(charts ?? emptyCharts(row)) });
}

function listenForKeys() {
  addEventListener('keydown', (event) => {
    const { key, target } = event;
    if (target instanceof Element && target.matches('select, input:not([type=range])')) return;
    if (key === ',' || key === '.') clock.step(key === ',' ? -1 : 1);
    if (key !== ' ' || (target !== document.body && target !== byId('meshes'))) return;
    event.preventDefault();
    clock.toggle();
  });
}

function listenForLook() {
  const [overlaid, coloured, slider] = ['overlaid', 'coloured', 'exaggerate'].map(inputById);
  slider.max = String(MAGNIFICATIONS.length - 1);
  for (const control of [byId('apart'), overlaid, coloured, slider]) {
    control.addEventListener('input', () => {
      const magnification = MAGNIFICATIONS[slider.valueAsNumber];
      set({ look: { overlaid: overlaid.checked, coloured: coloured.checked, magnification } });
    });
  }
}

export class View {
  #picked = /** @type {HTMLSelectElement} */ (byId('picked'));
  #skeletons = new Viewer(byId('skeleton'), (choice) => set({ choice: { ...choice } }));
  #worst = new WorstList(byId('joints'), (choice) => {
    set({ choice: { ...choice } });
    queueMicrotask(() => revealChoice(choice, byId('view')));
  });
  #timeline = new Timeline(byId('time-part'), () => want('worst'));
  /** @type {Stage | undefined} */
  #stage;
  /** What the camera and the clock were last fitted to. @type {{ opened?: Opened, clip?: number }} */
  #framed = {};

  constructor() {
    byId('colours').style.background = `linear-gradient(to right, ${ERROR_COLOURS})`;
    listenForKeys();
    listenForLook();
    this.#picked.addEventListener('change', () => set({ choice: { name: this.#picked.value } }));
    byId('close-up').addEventListener('click', () => this.#stage?.showJoint());
    byId('meshes').addEventListener('dblclick', () => this.#stage?.showJoint());
    byId('show-all').addEventListener('click', () => this.#stage?.showAll());
    watch(() => [state.wanted, currentResult()], goToWorst);
    watch(
      () => [state.result, shownClip()],
      () => this.#drawClip(),
    );
    watch(
      () => [state.result, shownClip(), state.choice],
      () => this.#drawJoint(),
    );
    watch(
      () => [state.choice],
      () => state.choice && this.#follow(state.choice),
    );
    watch(
      () => [state.result, state.look],
      () => this.#drawLook(),
    );
  }

  /** Resolves to what is to be drawn, or to why no mesh is. @param {Source} source @param {Asset} output */
  async load(source, output) {
    const { drawable, required } = source.rig ?? source.input;
    if (!drawable) return '';
    const ending = 'so only the skeleton is drawn. The meshes are kept as they are.';
    try {
      const rings = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('.ring')]);
      this.#stage ??= new Stage(canvasById('meshes'), rings, (name) => set({ choice: { name } }));
      return await this.#stage.load(source, output);
    } catch {
      if (!this.#stage) return `This browser has no WebGL 2, ${ending}`;
      const unknown = required.filter((name) => !KNOWN_EXTENSIONS.test(name));
      return `three.js cannot read ${unknown.join(' or ') || 'this model’s meshes'}, ${ending}`;
    }
  }

  /** The names of the joints that carry one. @param {string} name */
  jointsAbove(name) {
    const { scene, charts = [] } = state.result ?? {};
    const poses = charts.find((own) => own.poses?.names.includes(name))?.poses;
    if (poses) {
      const chain = chainOf(poses, poses.nodes[poses.names.indexOf(name)]).slice(1);
      return chain.map((node) => poses.names[poses.nodes.indexOf(node)]);
    }
    const joints = typeof scene === 'object' ? scene.before.joints : new Map();
    const above = new Set();
    joints.get(name)?.traverseAncestors((/** @type {unknown} */ node) => above.add(node));
    return [...joints].flatMap(([other, node]) => (above.has(node) ? other : []));
  }

  #drawClip() {
    const [{ opened, result }, row] = [state, shownClip()];
    const scene = typeof result?.scene === 'object' ? result.scene : undefined;
    const charts = shownCharts() ?? emptyCharts(row);
    byId('model').hidden = !scene;
    byId('skeleton').hidden = !result || Boolean(scene);
    byId('time-part').hidden = !row;
    byId('view-note').textContent = result ? noteOf(result, row) : '';
    this.#stage?.show(scene);
    if (!result) {
      byId('worst').hidden = true;
      return;
    }
    const isNew = this.#framed.opened !== opened;
    const sameClip = !isNew && this.#framed.clip === row?.index;
    const playing = isNew ? !matchMedia('(prefers-reduced-motion)').matches : clock.playing;
    const kept = result.output.summary.clips.flatMap(({ dropped }, index) =>
      dropped ? [] : index,
    );
    this.#framed = { opened, clip: row?.index };
    this.#worst.show(result.file, charts);
    this.#skeletons.show(result.file, charts, sameClip);
    this.#timeline.show(result.file, charts, sameClip);
    this.#stage?.play(kept, row?.index ?? -1, /together/.test(row?.summary.world?.playback ?? ''));
    if (isNew) {
      const names = [...(scene?.before.joints.keys() ?? [])];
      this.#picked.replaceChildren(...jointOptions(names));
    }
    if (sameClip) return;
    this.#stage?.frameClip(isNew);
    if (playing && row) clock.toggle();
  }

  #drawJoint() {
    const [name, charts] = [pickedJoint(), shownCharts() ?? emptyCharts()];
    const peak = charts.worst.find((own) => own.name === name);
    const chosen = state.choice?.name === name;
    const surface = this.#stage?.mark(name, peak?.time ?? clock.time, chosen);
    this.#picked.value = name;
    byId('place-note').textContent = chosen ? placeNote(peak, surface) : '';
    this.#skeletons.mark(locate(charts, { name }).node ?? -1);
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice} choice */
  #follow(choice) {
    const { name, node, track, time, planted } = locate(shownCharts() ?? emptyCharts(), choice);
    if (time !== undefined) clock.stopAt(time);
    if (track !== undefined) this.#timeline.tracks.showTrack(track, true);
    if (node !== undefined) this.#timeline.tracks.showJoint(name, node);
    if (!planted) return;
    this.#skeletons.zoomToJoint();
    this.#stage?.showJoint();
  }

  #drawLook() {
    const { overlaid, coloured, magnification } = state.look;
    const file = state.result?.file;
    const scale = (coloured && file?.lossy && file.tolerance) || 0;
    appearance.magnification.value = magnification;
    appearance.errorScale.value = scale;
    byId('exaggerate').setAttribute('aria-valuetext', `${magnification} times`);
    byId('magnified').textContent =
      magnification > 1 ? `difference × ${formatCount(magnification)}` : '';
    byId('key').hidden = !scale;
    byId('key-end').textContent = formatAmount(scale, 'm');
    this.#stage?.arrange(overlaid);
  }
}
