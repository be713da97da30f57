// The view of one clip: the model or else its skeleton, the worst joints, and the charts along time.
import { clock } from '../src/report/web/clock.js';
import { byId, canvasById, inputById } from '../src/report/web/dom.js';
import { formatAmount, formatCount } from '../src/report/web/format.js';
import { Timeline } from '../src/report/web/timeline.js';
import { Viewer } from '../src/report/web/viewer.js';
import { WorstList } from '../src/report/web/worst.js';
import { appearance, ERROR_COLOURS } from './difference.js';
import { Stage } from './stage.js';

/** @import { Charts, FileReport } from '../src/report/web/data.js' */
/** @import { Choice } from '../src/report/web/clip.js' */
/** @import { Asset, Source } from './files.js' */

const MAGNIFICATIONS = [1, 2, 5, 10, 20, 50, 100, 200, 500];

export class View {
  #picked = /** @type {HTMLSelectElement} */ (byId('picked'));
  #skeletons = new Viewer(byId('skeleton'), (choice) => this.#choose(choice));
  #worst = new WorstList(byId('joints'), (choice) => this.#choose(choice));
  #timeline = new Timeline(byId('time-part'), () => clock.stopAt(this.#charts?.focus ?? 0));
  /** @type {Stage | undefined} */
  #stage;
  /** @type {Source | undefined} */
  #source;
  /** @type {Charts | undefined} */
  #charts;
  /** Why the meshes are not drawn, if they are not. */
  #note = '';
  /** The error at the end of the colours. */
  #tolerance = 0;
  #framed = false;
  #onJoint;

  /** @param {(name: string) => void} onJoint told which joint is picked, or none */
  constructor(onJoint) {
    this.#onJoint = onJoint;
    byId('colours').style.background = `linear-gradient(to right, ${ERROR_COLOURS})`;
    inputById('exaggerate').max = String(MAGNIFICATIONS.length - 1);
    for (const id of ['apart', 'overlaid', 'coloured', 'exaggerate']) {
      byId(id).addEventListener('input', () => this.#restyle());
    }
    this.#picked.addEventListener('change', () => this.#choose({ name: this.#picked.value }));
    byId('close-up').addEventListener('click', () => this.#stage?.showJoint());
    byId('meshes').addEventListener('dblclick', () => this.#stage?.showJoint());
    byId('show-all').addEventListener('click', () => this.#stage?.showAll());
    addEventListener('keydown', ({ key, target }) => {
      if (target instanceof Element && target.matches('select, input:not([type=range])')) return;
      if (key === ',' || key === '.') clock.step(key === ',' ? -1 : 1);
    });
    addEventListener('keydown', (event) => {
      if (event.key !== ' ' || ![document.body, byId('meshes')].some((e) => e === event.target))
        return;
      event.preventDefault();
      clock.toggle();
    });
  }

  /**
   * Loads what is to be drawn. The function that is returned swaps it in; show a clip after that.
   * @param {Source} source
   * @param {Asset} output
   */
  async prepare(source, output) {
    const isNew = source !== this.#source;
    let [swap, note] = [/** @type {(() => void) | undefined} */ (undefined), ''];
    try {
      if ((source.rig ?? source.input).drawable) {
        const rings = /** @type {HTMLElement[]} */ ([...document.querySelectorAll('.ring')]);
        this.#stage ??= new Stage(canvasById('meshes'), rings, (name) => this.#choose({ name }));
        swap = await this.#stage.prepare(source, output, isNew);
      }
    } catch (error) {
      note = `The meshes cannot be drawn, but trimming works. ${/** @type {Error} */ (error).message}`;
    }
    return () => {
      [this.#source, this.#note] = [source, note];
      if (swap) swap();
      else this.#stage?.clear();
      byId('model').hidden = !swap;
      byId('skeleton').hidden = Boolean(swap);
      if (!isNew) return;
      this.#framed = false;
      this.#picked.replaceChildren();
      for (const name of this.#stage?.jointNames ?? []) this.#picked.add(new Option(name, name));
    };
  }

  /**
   * @param {FileReport} file
   * @param {Charts} charts
   * @param {{ before: number, after: number }} clip its index in each file, or -1
   * @param {boolean} keepView as when only the settings changed
   * @param {string} note
   */
  show(file, charts, { before, after }, keepView, note) {
    const playing = this.#framed ? clock.playing : !matchMedia('(prefers-reduced-motion)').matches;
    const kept = keepView && this.#framed;
    this.#charts = charts;
    this.#tolerance = file.lossy ? (file.tolerance ?? 0) : 0;
    byId('view-note').textContent = `${this.#note} ${note}`.trim();
    byId('time-part').hidden = before < 0;
    this.#worst.show(file, charts);
    this.#skeletons.show(file, charts, kept);
    this.#timeline.show(file, charts, kept);
    this.#stage?.play(before, after);
    this.#restyle();
    if (kept) return;
    this.#stage?.frameClip(!this.#framed);
    if (!this.#framed) this.#mark(charts.worst[0]?.name ?? charts.poses?.names[0] ?? '', false);
    this.#framed = true;
    if (playing && before >= 0) clock.toggle();
  }

  /** @param {string} name @param {boolean} ringed */
  #mark(name, ringed) {
    this.#picked.value = name;
    this.#stage?.mark(name, ringed);
    this.#onJoint(name);
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice} choice */
  #choose({ name, node, track, time, planted }) {
    const poses = this.#charts?.poses;
    const joint = node ?? poses?.nodes[poses.names.indexOf(name)];
    if (time !== undefined) clock.stopAt(time);
    if (track !== undefined) return this.#timeline.tracks.showTrack(track, true);
    this.#mark(name, true);
    if (joint === undefined) return;
    this.#skeletons.mark(joint);
    this.#timeline.tracks.showJoint(name, joint);
    if (!planted) return;
    this.#skeletons.zoomToJoint();
    this.#stage?.showJoint();
  }

  #restyle() {
    const factor = MAGNIFICATIONS[inputById('exaggerate').valueAsNumber];
    const coloured = inputById('coloured').checked && this.#tolerance > 0;
    appearance.magnification.value = factor;
    appearance.errorScale.value = coloured ? this.#tolerance : 0;
    byId('exaggerate').setAttribute('aria-valuetext', `${factor} times`);
    byId('magnified').textContent = factor > 1 ? `difference × ${formatCount(factor)}` : '';
    byId('key').hidden = !coloured;
    byId('key-end').textContent = formatAmount(this.#tolerance, 'm');
    this.#stage?.arrange(inputById('overlaid').checked);
  }
}
