// All of a clip that lies along time: the transport, the error chart and the tracks.
import { onRestyle } from './canvas.js';
import { clock } from './clock.js';
import { isCompared, mayDiffer } from './data.js';
import { byId, canvasById } from './dom.js';
import { drawErrors } from './errors.js';
import { TrackList } from './tracks.js';
import { scrubOn, startTransport } from './transport.js';
import { mainOffender } from './worst.js';

/** @import { Charts, FileReport } from './data.js' */

const TIMELINE_MARKUP = `
  <div id="timeline" class="panel">
    <div class="lane transport">
      <div class="controls">
        <button id="play" type="button">Play</button>
        <button id="frame-back" type="button" aria-label="Previous frame">‹</button>
        <button id="frame-on" type="button" aria-label="Next frame">›</button>
        <button id="to-worst" type="button" aria-label="Worst moment">Worst</button>
        <button id="zoom-out" type="button" aria-label="Zoom out in time">−</button>
        <button id="zoom-in" type="button" aria-label="Zoom in on time">+</button>
        <p class="moment"><span id="time"></span> <span id="frame" class="muted"></span></p>
      </div>
      <div>
        <input id="scrubber" type="range" min="0" max="1" step="any" aria-label="Time" />
        <canvas id="ruler" aria-hidden="true"></canvas>
      </div>
    </div>
    <div class="lanes">
      <div id="error-lane" class="lane">
        <div class="lane-label">
          <h3>Error over time</h3>
          <p id="error-caption"></p>
        </div>
        <canvas id="errors" role="img" aria-labelledby="error-caption"></canvas>
      </div>
      <div class="lane tracks-bar">
        <input id="track-filter" type="search" placeholder="Find a track or a morph target" aria-label="Find a track" />
        <p>
          <span id="kept" class="legend kept"></span>
          <span id="removed" class="legend removed"></span>
          <span class="hint">Select a track to see its curves</span>
        </p>
      </div>
      <div id="tracks"></div>
      <p id="no-tracks" class="none" role="status"></p>
      <div class="lane overlay" aria-hidden="true"><div><div id="playhead"></div></div></div>
    </div>
    <button id="more-tracks" class="more" type="button" hidden></button>
  </div>`;

export class Timeline {
  /** @type {{ file: FileReport, charts: Charts } | undefined} */
  #shown;

  /** @param {HTMLElement} host @param {() => void} onWorst */
  constructor(host, onWorst) {
    host.insertAdjacentHTML('beforeend', TIMELINE_MARKUP);
    this.tracks = new TrackList();
    startTransport();
    scrubOn(byId('errors'));
    byId('to-worst').addEventListener('click', onWorst);
    clock.addEventListener('view', () => {
      if (this.#shown) drawErrors(this.#shown.file, this.#shown.charts);
    });
    onRestyle(canvasById('ruler'), () => this.#shown && clock.announce('view'));
  }

  /**
   * Sets the clock to a clip, at its worst moment.
   * @param {FileReport} file
   * @param {Charts} charts
   * @param {boolean} [keepView] for the same clip again: the time, the search and the open track stay
   */
  show(file, charts, keepView = false) {
    this.#shown = { file, charts };
    byId('kept').textContent = isCompared(file) ? 'Key in the second file' : 'Kept';
    byId('removed').textContent = isCompared(file) ? 'Key in the first' : 'Removed';
    byId('to-worst').hidden = !mayDiffer(file);
    const worst = mainOffender(charts)?.time ?? charts.focus;
    if (!keepView) clock.reset(charts.start, charts.end, worst, charts.frame_rate);
    this.tracks.show(file, charts, keepView);
    clock.announce('view');
    clock.announce('time');
  }
}
