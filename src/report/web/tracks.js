// The list of a clip's tracks, grouped by the timeline that they share.
import { clock } from './clock.js';
import { curvePanel } from './curves.js';
import { byId, element, inputById, muted, rove, shortenable } from './dom.js';
import { formatCount, formatPlural } from './format.js';
import { drawStrip } from './strip.js';

/** @import { Scene, Timeline, Track } from './data.js' */
/** @typedef {{ track: Track, keys: Timeline[], heading: string, group: number }} TrackRow */

const TRACKS_AT_ONCE = 300;

/**
 * The heading of a timeline's tracks, and its place, the most telling first: shared timelines that
 * lost keys, tracks that share none, timelines that are as they were, and constant tracks.
 * @param {Timeline} timeline
 * @param {Track[]} users
 */
function groupOf({ id, count }, users) {
  if (users.length < 2)
    return { heading: 'Tracks with a timeline of their own', tier: 1, group: -1 };
  const keys = count ? `on one timeline of ${formatPlural(count, 'key')}` : 'with no keys';
  const tier = count <= 2 ? 3 : users.every(({ before }) => before === id) ? 2 : 0;
  return { heading: `${formatPlural(users.length, 'track')} ${keys}`, tier, group: id };
}

/** In groups, and within them down the skeleton. @param {Scene} scene @param {boolean} grouped */
function arrangeTracks(scene, grouped) {
  const timelines = new Map(scene.timelines.map((timeline) => [timeline.id, timeline]));
  const joints = new Map(scene.poses?.names.map((name, index) => [name, index]));
  /** @type {Map<number, Track[]>} */
  const usersOf = new Map(scene.timelines.map(({ id }) => [id, []]));
  for (const track of scene.tracks) usersOf.get(track.after)?.push(track);
  const rows = scene.timelines.flatMap((after) => {
    const users = usersOf.get(after.id) ?? [];
    const place = grouped ? groupOf(after, users) : { heading: '', tier: 0, group: 0 };
    return users.map((track) => {
      const keys = [timelines.get(track.before) ?? after, after];
      return { track, keys, joint: joints.get(track.name) ?? joints.size, ...place };
    });
  });
  // Timelines are numbered by rising count of keys.
  return rows.sort(
    (a, b) =>
      a.tier - b.tier || b.group - a.group || a.joint - b.joint || a.track.index - b.track.index,
  );
}

export class TrackList {
  #list = byId('tracks');
  #filter = inputById('track-filter');
  #more = byId('more-tracks');
  #resetFocus = rove(this.#list, '.track');
  #limit = TRACKS_AT_ONCE;
  /** @type {TrackRow[]} */
  #rows = [];
  /** @type {Map<Element, TrackRow>} */
  #rowOf = new Map();
  /** @type {{ button: Element, panel: Element, draw: () => void } | undefined} */
  #open;
  /** Only the strips on the screen are drawn. @type {Set<Element>} */
  #visible = new Set();
  #watcher = new IntersectionObserver((changes) => this.#noteVisible(changes), {
    rootMargin: '600px',
  });

  constructor() {
    this.#filter.addEventListener('input', () => this.#fill());
    this.#more.addEventListener('click', () => {
      const firstNew = this.#limit;
      this.#limit += TRACKS_AT_ONCE;
      this.#fill();
      /** @type {HTMLElement} */ ([...this.#rowOf.keys()][firstNew]).focus();
    });
    clock.addEventListener('view', () => {
      this.#visible.forEach((button) => this.#drawRow(button));
      this.#open?.draw();
    });
  }

  /** @param {Scene} scene @param {boolean} grouped */
  show(scene, grouped) {
    this.#rows = arrangeTracks(scene, grouped);
    this.#limit = TRACKS_AT_ONCE;
    this.reveal('');
  }

  /** Lists the tracks whose names hold `name`, and opens one that moves. @param {string} name */
  reveal(name) {
    this.#filter.value = name;
    this.#fill();
    const moving = [...this.#rowOf].filter(([, { track }]) => track.plot && !track.plot.constant);
    const [button] = moving.find(([, { track }]) => track.name === name) ?? moving[0] ?? [];
    if (button) this.#toggle(button);
  }

  /** @param {IntersectionObserverEntry[]} changes */
  #noteVisible(changes) {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) this.#drawRow(target);
      this.#visible[isIntersecting ? 'add' : 'delete'](target);
    }
  }

  /** @param {Element} button */
  #drawRow(button) {
    const [row, canvas] = [this.#rowOf.get(button), button.querySelector('canvas')];
    if (row && canvas) drawStrip(canvas, row.keys[0], row.keys[1]);
  }

  /** @param {Element} button */
  #toggle(button) {
    const [previous, row] = [this.#open, this.#rowOf.get(button)];
    previous?.panel.remove();
    previous?.button.setAttribute('aria-expanded', 'false');
    this.#open = undefined;
    if (!row || previous?.button === button) return;
    const counts = row.keys.map((timeline) => timeline.count);
    this.#open = { button, ...curvePanel(row.track, counts) };
    button.setAttribute('aria-expanded', 'true');
    button.after(this.#open.panel);
    this.#open.draw();
  }

  /** @param {TrackRow} row */
  #button(row) {
    const { track, keys } = row;
    const label = element(
      'span',
      { class: 'track-label' },
      shortenable(track.name),
      muted(track.property),
      muted(keys.map((timeline) => formatCount(timeline.count)).join(' → ')),
    );
    const attributes = { type: 'button', tabindex: '-1', 'aria-expanded': 'false' };
    const strip = element('canvas', { width: '0', height: '0' });
    const button = element('button', { class: 'lane track', ...attributes }, label, strip);
    button.addEventListener('click', () => this.#toggle(button));
    this.#rowOf.set(button, row);
    this.#watcher.observe(button);
    return button;
  }

  #fill() {
    const wanted = this.#filter.value.toLowerCase();
    const matching = this.#rows.filter(({ track }) =>
      `${track.name} ${track.property}`.toLowerCase().includes(wanted),
    );
    const shown = matching.slice(0, this.#limit);
    this.#watcher.disconnect();
    this.#visible.clear();
    this.#rowOf.clear();
    this.#open = undefined;
    this.#list.replaceChildren();
    shown.forEach((row, index) => {
      if (row.heading && row.group !== shown[index - 1]?.group) {
        this.#list.append(element('h4', {}, row.heading));
      }
      this.#list.append(this.#button(row));
    });
    const rest = matching.length - shown.length;
    this.#more.hidden = !rest;
    this.#more.textContent = `Show more of the other ${formatCount(rest)}`;
    this.#resetFocus();
  }
}
