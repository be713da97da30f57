// One clip: its skeletons, worst joints, error and tracks, all on one clock.
import { onRestyle } from './canvas.js';
import { clock } from './clock.js';
import { isCompared, mayDiffer } from './data.js';
import { byId } from './dom.js';
import { drawErrors } from './errors.js';
import { unpack } from './series.js';
import { TrackList } from './tracks.js';
import { scrubOn, startTransport } from './transport.js';
import { Viewer } from './viewer.js';
import { mainOffender, worstList } from './worst.js';

/** @import { Charts, FileReport } from './data.js' */
/** @typedef {{ target: string | null, time?: number | null, kind?: string, node?: number, track?: number }} Choice a joint or a curve */

const USUAL_RATES = [30, 24, 25, 60, 50, 120];

const TIMELINE_MARKUP = `
  <div id="timeline" class="panel">
    <div class="lane transport">
      <div class="row controls">
        <button id="play">Play</button>
        <button id="frame-back" aria-label="Previous frame">‹</button>
        <button id="frame-on" aria-label="Next frame">›</button>
        <button id="to-worst" aria-label="Worst moment">Worst</button>
        <button id="zoom-out" aria-label="Zoom out in time">−</button>
        <button id="zoom-in" aria-label="Zoom in on time">+</button>
        <p class="moment live"><strong id="time"></strong> <br /><small id="frame" class="muted"></small></p>
      </div>
      <div>
        <input id="scrubber" type="range" min="0" max="1" step="any" aria-label="Time" />
        <canvas id="ruler" aria-hidden="true"></canvas>
      </div>
    </div>
    <div class="lanes">
      <div id="error-lane" class="lane">
        <div class="lane-label over">
          <h3>Error over time</h3>
          <p id="error-caption" class="muted"></p>
        </div>
        <canvas id="errors" role="img" aria-labelledby="error-caption"></canvas>
      </div>
      <div class="lane tracks-bar over">
        <input id="track-filter" type="search" placeholder="Find a track or a morph target" aria-label="Find a track" />
        <p class="muted">
          <span id="kept" class="legend tick"></span>
          <span id="removed" class="legend tick before"></span>
          <span class="hint">Select a track to see its curves</span>
        </p>
      </div>
      <div id="tracks"></div>
      <div class="lane overlay" aria-hidden="true"><div id="playhead"></div></div>
    </div>
  </div>`;

/** Frames a second: the clip's own, or else a usual rate on whose frames its keys lie. @param {Charts} charts */
function frameRate({ frame, timelines }) {
  const { count = 0, times } = timelines.at(-1) ?? {};
  if (frame || !times) return frame ? 1 / frame : USUAL_RATES[0];
  const [keys, own] = [unpack(times), (count - 1) / (times[2] - times[1])];
  // Exporters round times, some to a millisecond.
  const fits = (/** @type {number} */ rate) =>
    keys.every((time) => (time - keys[0] + 0.0011) % (1 / rate) <= 0.0022);
  return [...USUAL_RATES, own].find((rate) => rate >= 10 && fits(rate)) ?? USUAL_RATES[0];
}

/** Where Worst goes in a clip. @param {Charts} charts @returns {Choice} */
export const worstChoice = (charts) => mainOffender(charts) ?? { target: '', time: charts.focus };

export class ClipPanel {
  /** @type {{ file: FileReport, charts: Charts } | undefined} */
  #shown;
  #showWorst;

  /**
   * @param {HTMLElement[]} hosts of the skeletons, the worst joints, and what lies along time
   * @param {(choice: Choice) => void} onChoose
   * @param {() => void} onWorst
   */
  constructor(hosts, onChoose, onWorst) {
    this.viewer = new Viewer(hosts[0], onChoose);
    this.#showWorst = worstList(hosts[1], (choice) => {
      onChoose(choice);
      // On a narrow screen, the list is far from what shows the choice.
      const place = choice.node === undefined ? '.curves' : '.picture';
      queueMicrotask(() => document.querySelector(place)?.scrollIntoView({ block: 'nearest' }));
    });
    hosts[2].insertAdjacentHTML('beforeend', TIMELINE_MARKUP);
    this.tracks = new TrackList();
    startTransport();
    scrubOn(byId('errors'));
    byId('to-worst').addEventListener('click', onWorst);
    clock.addEventListener(
      'view',
      () => this.#shown && drawErrors(this.#shown.file, this.#shown.charts),
    );
    onRestyle(byId('ruler'), () => this.#shown && clock.announce('view'));
  }

  /**
   * Opens a clip at its worst moment.
   * @param {FileReport} file
   * @param {Charts} charts
   * @param {boolean} [keepView] for the same clip again: the time, camera, search and open track stay
   */
  show(file, charts, keepView = false) {
    this.#shown = { file, charts };
    byId('kept').textContent = isCompared(file) ? 'Key in the second file' : 'Kept';
    byId('removed').textContent = isCompared(file) ? 'Key in the first' : 'Removed';
    byId('to-worst').hidden = !mayDiffer(file);
    const worst = worstChoice(charts).time ?? 0;
    if (!keepView) clock.reset(charts.start, charts.end, worst, frameRate(charts));
    this.#showWorst(file, charts);
    this.viewer.show(file, charts, keepView);
    this.tracks.show(file, charts, keepView);
    clock.announce('view');
    clock.announce('time');
  }

  /** Goes to a joint or a curve, and to a moment of it. @param {Choice} choice */
  choose({ target, time, kind, node, track }) {
    const { poses, tracks } = this.#shown?.charts ?? {};
    node ??= poses?.points.find(({ name }) => name === target)?.node;
    track ??= tracks?.find(({ peak, name }) => (peak?.target ?? name) === target)?.index;
    if (node !== undefined && kind !== 'curve') {
      this.viewer.mark(node);
      this.tracks.showJoint(target ?? '', node);
    } else if (track !== undefined) this.tracks.showTrack(track, true);
    if (kind === 'planted') this.viewer.frame();
    if (time !== undefined) clock.stopAt(time ?? 0);
  }
}
