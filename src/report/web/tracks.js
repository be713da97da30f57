// The list of a clip's tracks, grouped by the timeline that they share.
import { clock } from './clock.js';
import { curvePanel } from './curves.js';
import { sidesOf } from './data.js';
import { byId, element, inputById, linkButton, matcher, muted, rove, shortenable } from './dom.js';
import { formatCount, formatPlural } from './format.js';
import { drawStrip } from './strip.js';

/** @import { Charts, FileReport, Poses, Timeline, Track } from './data.js' */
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

/** In groups, and within them down the skeleton. @param {Charts} charts @param {boolean} grouped */
function arrangeTracks(charts, grouped) {
  const timelines = new Map(charts.timelines.map((timeline) => [timeline.id, timeline]));
  const joints = new Map(charts.poses?.nodes.map((node, index) => [node, index]));
  /** @type {Map<number, Track[]>} */
  const usersOf = new Map(charts.timelines.map(({ id }) => [id, []]));
  for (const track of charts.tracks) usersOf.get(track.after)?.push(track);
  const rows = charts.timelines.flatMap((after) => {
    const users = usersOf.get(after.id) ?? [];
    const place = grouped ? groupOf(after, users) : { heading: '', tier: 0, group: 0 };
    return users.map((track) => {
      const keys = [timelines.get(track.before) ?? after, after];
      return { track, keys, joint: joints.get(track.node ?? -1) ?? joints.size, ...place };
    });
  });
  // Timelines are numbered by rising count of keys.
  return rows.sort(
    (a, b) =>
      a.tier - b.tier || b.group - a.group || a.joint - b.joint || a.track.index - b.track.index,
  );
}

/** A node and the joints above it, nearest first. @param {Poses | undefined} poses @param {number} node */
export function chainOf(poses, node) {
  const chain = [node];
  let joint = poses?.nodes.indexOf(node) ?? -1;
  for (; poses && joint >= 0 && poses.parents[joint] !== joint; joint = poses.parents[joint]) {
    chain.push(poses.nodes[poses.parents[joint]]);
  }
  return chain;
}

/** @param {TrackRow} row */
const moves = ({ track }) => Boolean(track.plot?.components.length);

/**
 * What a search finds of a track: all of it, some of its morph targets, or nothing.
 * @param {Track} track
 * @param {string} search
 * @returns {((name: string) => boolean) | undefined} a test for the names of its components
 */
function findIn({ name, property, plot }, search) {
  const matches = matcher(search);
  if (matches(`${name} ${property}`)) return () => true;
  const found = (/** @type {string} */ target) => matches(`${name} ${property} ${target}`);
  const targets = plot && property === 'weights' ? [...plot.components, ...plot.still] : [];
  return targets.some((target) => found(target.name)) ? found : undefined;
}

export class TrackList {
  #list = byId('tracks');
  #filter = inputById('track-filter');
  #more = byId('more-tracks');
  #resetFocus = rove(this.#list, '.track');
  #limit = TRACKS_AT_ONCE;
  /** @type {TrackRow[]} */
  #rows = [];
  /** The tracks of one joint, while only those are listed. @type {TrackRow[] | undefined} */
  #narrowed;
  /** That joint's name. @type {string | undefined} */
  joint;
  /** @type {Poses | undefined} */
  #poses;
  /** @type {string[]} */
  #sides = [];
  /** @type {Map<Element, TrackRow>} */
  #rowOf = new Map();
  /** @type {{ button: Element, track: Track } & ReturnType<typeof curvePanel> | undefined} */
  #open;
  /** Only the strips on the screen are drawn. @type {Set<Element>} */
  #visible = new Set();
  #watcher = new IntersectionObserver((changes) => this.#noteVisible(changes), {
    rootMargin: '600px',
  });

  constructor() {
    this.#filter.addEventListener('input', () => (this.search = this.#filter.value));
    this.#more.addEventListener('click', () => {
      const firstNew = this.#limit;
      this.#limit += TRACKS_AT_ONCE;
      this.#fill();
      /** @type {HTMLElement} */ ([...this.#rowOf.keys()][firstNew]).focus();
    });
    const drawAll = () => this.#rowOf.forEach((_, button) => this.#drawRow(button));
    addEventListener('beforeprint', drawAll);
    clock.addEventListener('view', () => {
      if (matchMedia('print').matches) drawAll();
      else this.#visible.forEach((button) => this.#drawRow(button));
      this.#open?.draw();
    });
    clock.addEventListener('time', () => this.#open?.showValues());
  }

  /** The index of the track whose curves are shown. */
  get opened() {
    return this.#open?.track.index;
  }

  get search() {
    return this.#filter.value;
  }

  /** Lists what has all these words. A morph target is a row of its track, which therefore opens. */
  set search(words) {
    this.#narrow(undefined, words);
    const matches = matcher(words);
    this.#openFirst(({ track }) => !matches(`${track.name} ${track.property}`));
  }

  /** @param {FileReport} file @param {Charts} charts @param {boolean} keepView */
  show(file, charts, keepView) {
    const { opened } = this;
    this.#rows = arrangeTracks(charts, file.format !== 'unity');
    this.#poses = charts.poses;
    this.#sides = sidesOf(file);
    if (keepView) {
      const fresh = new Map(this.#rows.map((row) => [row.track.index, row]));
      const renewed = this.#narrowed?.map((row) => {
        const { track, keys } = fresh.get(row.track.index) ?? row;
        return { ...row, track, keys };
      });
      this.#narrow(renewed, this.#filter.value);
    } else {
      this.#limit = TRACKS_AT_ONCE;
      this.#narrow(undefined);
    }
    this.#openFirst(keepView ? ({ track }) => track.index === opened : moves);
  }

  /** Lists the tracks that move a joint: its own, then those above it. @param {string} name @param {number} node */
  showJoint(name, node) {
    const heading = `The tracks that move ${name}, nearest first`;
    const rows = chainOf(this.#poses, node).flatMap((above, depth) =>
      this.#rows.filter(
        ({ track }) => track.node === above && (!depth || track.property !== 'weights'),
      ),
    );
    this.#narrow(rows.length ? rows.map((row) => ({ ...row, heading, group: 0 })) : undefined);
    this.joint = name;
    this.#openFirst(moves);
  }

  /** Opens a track's curves, and lists it alone if it is not listed. @param {number} index */
  showTrack(index, alone = false) {
    const isIt = (/** @type {TrackRow} */ { track }) => track.index === index;
    const row = this.#rows.find(isIt);
    if (row && (alone || ![...this.#rowOf.values()].some(isIt))) {
      this.#narrow([{ ...row, heading: 'One track', group: 0 }]);
    }
    if (this.opened !== index) this.#openFirst(isIt);
  }

  /** @param {TrackRow[] | undefined} rows */
  #narrow(rows, search = '') {
    this.#narrowed = rows;
    this.joint = undefined;
    this.#filter.value = search;
    this.#fill();
  }

  /** @param {(row: TrackRow) => boolean} wanted */
  #openFirst(wanted) {
    const [button] = [...this.#rowOf].find(([, row]) => wanted(row)) ?? [];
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
    const panel = curvePanel(row.track, counts, this.#sides, findIn(row.track, this.search));
    this.#open = { button, track: row.track, ...panel };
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
    const matching = this.#narrowed ?? this.#rows.filter(({ track }) => findIn(track, this.search));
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
    const showAll = () => {
      this.#narrow(undefined);
      this.#filter.focus();
    };
    if (this.#narrowed)
      this.#list.firstElementChild?.append(' · ', linkButton('Show all', showAll));
    byId('no-tracks').textContent = shown.length ? '' : 'None found.';
    const rest = matching.length - shown.length;
    this.#more.hidden = !rest;
    this.#more.textContent = `Show more of the other ${formatCount(rest)}`;
    this.#resetFocus();
  }
}
