// The time that every view shares. It sends "time" when the playhead moves, and "view" when all
// that lies along time must be drawn again.

/** Seconds. Zooming in further would show nothing between two frames. */
export const SHORTEST_VIEW = 0.25;

class Clock extends EventTarget {
  /** The clip. */
  start = 0;
  end = 1;
  /** The part of it that is in view. */
  from = 0;
  to = 1;
  time = 0;
  /** Frames a second. */
  rate = 30;
  playing = false;
  #frame = 0;

  /** @param {number} start @param {number} end @param {number} time @param {number} rate */
  reset(start, end, time, rate) {
    this.pause();
    // A clip of one moment still needs a width.
    const last = end > start ? end : start + Math.max(1, Math.abs(start));
    Object.assign(this, { start, end: last, from: start, to: last, time, rate });
  }

  /** @param {'time' | 'view'} type */
  announce(type) {
    this.dispatchEvent(new Event(type));
  }

  /** Moves the playhead, and the view if the playhead would leave it. @param {number} time */
  seek(time) {
    this.time = Math.max(this.start, Math.min(time, this.end));
    if (this.time < this.from || this.time > this.to) {
      this.#frameView(this.to - this.from, this.playing ? 0 : 0.5);
    }
    this.announce('time');
  }

  /** @param {number} time */
  stopAt(time) {
    this.pause();
    this.seek(time);
  }

  /** Stops on the frame that lies `frames` before or after the playhead. @param {number} frames */
  step(frames) {
    const frame = Number((this.time * this.rate).toFixed(2));
    this.stopAt(((frames > 0 ? Math.floor(frame) : Math.ceil(frame)) + frames) / this.rate);
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
    this.announce('time');
  }

  /** @param {number} factor above 1 shows less */
  zoom(factor) {
    this.#frameView((this.to - this.from) / factor, 0.5);
    this.announce('time');
  }

  /** Brings a part of the clip into view. @param {number} from @param {number} to */
  showSpan(from, to) {
    this.time = from;
    this.#frameView(to - from, 0);
    this.seek(this.from);
  }

  /** @param {number} seconds @param {number} place of the playhead in it, 0 to 1 */
  #frameView(seconds, place) {
    const span = Math.max(seconds, SHORTEST_VIEW);
    this.from = Math.max(this.start, Math.min(this.time - span * place, this.end - span));
    this.to = Math.min(this.from + span, this.end);
    this.announce('view');
  }

  /** Where a time lies in the view, 0 to 1. @param {number} time */
  place(time) {
    return (time - this.from) / (this.to - this.from);
  }

  /** The time at a place in the view. @param {number} place */
  timeAt(place) {
    return this.from + place * (this.to - this.from);
  }

  play() {
    let previous = performance.now();
    const tick = (/** @type {number} */ now) => {
      const next = this.time + Math.max(0, now - previous) / 1000;
      previous = now;
      this.#frame = requestAnimationFrame(tick);
      this.seek(next > this.end ? this.start : next);
    };
    this.playing = true;
    this.#frame = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.#frame);
    this.playing = false;
  }
}

export const clock = new Clock();
