// The view of one clip: the model or else its skeleton, the worst joints, and the charts along time.
import { ClipPanel, worstChoice } from '../src/report/web/clip.js';
import { clock } from '../src/report/web/clock.js';
import { jointsAbove, worstClip } from '../src/report/web/data.js';
import { byId, canvasById, inputById, jointOptions } from '../src/report/web/dom.js';
import { formatAmount, formatCount } from '../src/report/web/format.js';
import { appearance, ERROR_COLOURS } from './difference.js';
import { want } from './form.js';
import { Stage } from './stage.js';
import { currentResult, pickedJoint, set, shownCharts, shownClip, state, watch } from './state.js';

/** @import { Charts, Clip, PlacedPeak } from '../src/report/web/data.js' */
/** @import { Choice } from '../src/report/web/clip.js' */
/** @import { Asset, Source } from './files.js' */
/** @import { Opened, Result } from './state.js' */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500];
/** A required extension of any other maker is the likely cause when three.js fails. */
const KNOWN_EXTENSIONS = /^(KHR|EXT|VRMC|KEYTRIM)_/;

/** For a clip whose charts had no room, or for none. @param {Clip} [row] @returns {Charts} */
function emptyCharts(row) {
  const { start = 0, end = 0, world } = row ?? {};
  const lists = { worst: [], slides: [], timelines: [], tracks: [], track_count: 0, copy_count: 0 };
  return { start, end, focus: world?.time ?? start, frame: null, ...lists };
}

/** @param {Result} result @param {Clip | undefined} row */
function noteOf({ scene }, row) {
  const playback = row?.world?.playback;
  const notes = [
    typeof scene === 'string' && scene,
    !row && 'There is no animation to show.',
    row && !shownCharts() && 'This clip’s charts had no room. Keep fewer clips to see them.',
    playback && `The largest error arises ${playback}.`,
  ];
  return notes.filter(Boolean).join(' ');
}

/** Explains an error that the colours do not show. @param {PlacedPeak | undefined} peak @param {number} [surface] */
function placeNote(peak, surface = Infinity) {
  if (!peak?.error || surface > peak.error / 2) return '';
  const [whole, part] = [peak.error, surface].map((error) => formatAmount(error, 'm'));
  return `The ${whole} of ${peak.target} are at its pivot or axes, where something could be attached. Its surface is then off by ${part}.`;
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
  #panel = new ClipPanel(
    ['skeleton', 'joints', 'time-part'].map(byId),
    (choice) => set({ choice: { ...choice } }),
    () => want('worst'),
  );
  /** @type {Stage | undefined} */
  #stage;
  /** What the camera and the clock were last fitted to. @type {{ opened?: Opened, clip?: number }} */
  #framed = {};

  constructor() {
    byId('colours').style.background = `linear-gradient(to right, ${ERROR_COLOURS})`;
    listenForKeys();
    listenForLook();
    this.#picked.addEventListener('change', () => set({ choice: { target: this.#picked.value } }));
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
      this.#stage ??= new Stage(canvasById('meshes'), rings, (target) =>
        set({ choice: { target } }),
      );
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
    for (const points of charts.map(({ poses }) => poses?.points ?? [])) {
      const joint = points.find((point) => point.name === name);
      if (joint) return jointsAbove(points, joint.node).map((above) => above.name);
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
    this.#panel.show(result.file, charts, sameClip);
    this.#stage?.play(kept, row?.index ?? -1, /together/.test(row?.world?.playback ?? ''));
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
    const peak = charts.worst.find((own) => own.target === name);
    const chosen = state.choice?.target === name;
    const surface = this.#stage?.mark(name, peak?.time ?? clock.time, chosen);
    this.#picked.value = name;
    byId('place-note').textContent = chosen ? placeNote(peak, surface) : '';
    this.#panel.viewer.mark(charts.poses?.points.find((point) => point.name === name)?.node);
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice} choice */
  #follow(choice) {
    this.#panel.choose(choice);
    if (choice.kind === 'planted') this.#stage?.showJoint();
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
