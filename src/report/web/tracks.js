// The list of a clip's tracks, grouped by the timeline that they share.
import { clock } from './clock.js';
import { curvePanel } from './curves.js';
import { jointsAbove, sidesOf } from './data.js';
import { button, byId, element, inputById, matcher, muted, shortenable } from './dom.js';
import { formatCount, formatPlural } from './format.js';
import { List } from './list.js';
import { drawStrip } from './strip.js';

/** @import { Charts, FileReport, Timeline, Track } from './data.js' */
/** @typedef {{ track: Track, keys: Timeline[], heading: string, group: number }} TrackRow */

const UNGROUPED = { heading: '', tier: 0, group: 0 };

/**
 * The heading of a timeline's tracks, and its place, the most telling first: shared timelines that
 * lost keys, tracks that share none, timelines that are as they were, and constant tracks.
 * @param {Track[]} users
 * @param {number} count of keys
 */
function groupOf(users, count) {
  if (users.length < 2)
    return { heading: 'Tracks with a timeline of their own', tier: 1, group: -1 };
  const keys = count ? `on one timeline of ${formatPlural(count, 'key')}` : 'with no keys';
  const tier = count <= 2 ? 3 : users.every(({ before, after }) => before === after) ? 2 : 0;
  return { heading: `${formatPlural(users.length, 'track')} ${keys}`, tier, group: users[0].after };
}

/** In groups, and within them down the skeleton. @param {Charts} charts @param {boolean} grouped */
function arrangeTracks({ poses, timelines, tracks }, grouped) {
  const joints = new Map(poses?.points.map(({ node }, index) => [node, index]));
  const usersOf = timelines.map(() => /** @type {Track[]} */ ([]));
  for (const track of tracks) usersOf[track.after].push(track);
  const rows = usersOf.flatMap((users, after) => {
    const place = grouped ? groupOf(users, timelines[after].count) : UNGROUPED;
    return users.map((track) => {
      const keys = [timelines[track.before], timelines[after]];
      return { track, keys, joint: joints.get(track.node ?? -1) ?? joints.size, ...place };
    });
  });
  return rows.sort(
    (a, b) =>
      a.tier - b.tier || b.group - a.group || a.joint - b.joint || a.track.index - b.track.index,
  );
}

/** @param {Track} track */
const moves = ({ plot }) => Boolean(plot?.components);

/** A test for the components of a track that a search finds. @param {Track} track @param {string} search */
function finder({ name, property }, search) {
  const matches = matcher(search);
  return (target = '') => matches(`${name} ${property} ${property === 'weights' ? target : ''}`);
}

/** Whether a search finds a track, or some of its morph targets. @param {Track} track @param {string} search */
function isFound(track, search) {
  const [finds, { components = [], still = [] }] = [finder(track, search), track.plot ?? {}];
  return finds() || [...components, ...still].some(({ name }) => finds(name));
}

export class TrackList {
  #filter = inputById('track-filter');
  #showAll = button('link', () => this.search(''), 'Show all');
  /** @type {List<TrackRow>} */
  #list = new List(byId('tracks'), (row, index, rows) => this.#render(row, rows[index - 1]));
  /** @type {{ rows: TrackRow[], sides: string[], points: import('./data.js').Point[] }} */
  #clip = { rows: [], sides: [], points: [] };
  /** While only some tracks are listed: which. @type {{ heading: string, pick: () => TrackRow[], joint?: string } | undefined} */
  narrowed;
  /** The track whose curves are shown. @type {{ track: Track } & ReturnType<typeof curvePanel> | undefined} */
  open;
  /** Only the strips near the screen are drawn. */
  #watcher = new IntersectionObserver(
    (changes) =>
      this.#draw(changes.flatMap((change) => (change.isIntersecting ? change.target : []))),
    { rootMargin: '600px' },
  );

  constructor() {
    byId('tracks').after(...this.#list.footer);
    this.#showAll.addEventListener('click', () => this.#filter.focus());
    this.#filter.addEventListener('input', () => this.search(this.#filter.value));
    addEventListener('beforeprint', () => this.#draw(this.#list.items));
    clock.addEventListener('time', () => this.open?.showValues());
    clock.addEventListener('view', () => {
      this.#watcher.disconnect();
      for (const item of this.#list.items) this.#watcher.observe(item);
      if (matchMedia('print').matches) this.#draw(this.#list.items);
      this.open?.draw();
    });
  }

  /** @param {FileReport} file @param {Charts} charts @param {boolean} keepView */
  show(file, charts, keepView) {
    const rows = arrangeTracks(charts, file.format !== 'unity');
    const opened = this.open?.track.index;
    this.#clip = { rows, sides: sidesOf(file), points: charts.poses?.points ?? [] };
    if (keepView) this.#fill(({ index }) => index === opened, this.narrowed, this.#filter.value);
    else this.#fill(moves);
  }

  /** Lists what has all these words. A morph target is a row of its track, which therefore opens. @param {string} words */
  search(words) {
    this.#fill((track) => !finder(track, words)(), undefined, words);
  }

  /** Lists the tracks that move a joint: its own, then those above it. @param {string} joint @param {number} node */
  showJoint(joint, node) {
    const pick = () => {
      const { rows, points } = this.#clip;
      const own = rows.filter(({ track }) => track.node === node);
      const posing = rows.filter(({ track }) => track.property !== 'weights');
      const above = jointsAbove(points, node).map((point) => point.node);
      return [...own, ...above.flatMap((at) => posing.filter(({ track }) => track.node === at))];
    };
    this.#fill(moves, { heading: `The tracks that move ${joint}, nearest first`, pick, joint });
  }

  /** Opens a track's curves, and lists it alone if it is not listed. @param {number} index */
  showTrack(index, alone = false) {
    const isIt = (/** @type {Track} */ track) => track.index === index;
    const pick = () => this.#clip.rows.filter(({ track }) => isIt(track));
    const at = this.#list.rows.findIndex(({ track }) => isIt(track));
    if (alone || !this.#list.items[at]) this.#fill(isIt, { heading: 'One track', pick });
    else if (this.open?.track.index !== index) this.#toggle(this.#list.rows[at]);
  }

  /** @param {(track: Track) => boolean} wanted the first such opens @param {TrackList['narrowed']} [narrowed] */
  #fill(wanted, narrowed, search = '') {
    const picked = narrowed?.pick() ?? [];
    const found = this.#clip.rows.filter(({ track }) => isFound(track, search));
    this.narrowed = picked.length ? narrowed : undefined;
    this.#filter.value = search;
    this.open = undefined;
    this.#watcher.disconnect();
    this.#list.show(picked.length ? picked : found);
    const first = this.#list.rows.find(({ track }) => wanted(track));
    if (first) this.#toggle(first);
  }

  /** @param {TrackRow} row @param {TrackRow} [previous] */
  #render(row, previous) {
    const { track, keys, heading, group } = row;
    const counts = muted(keys.map(({ count }) => formatCount(count)).join(' → '));
    const label = [shortenable(track.name), muted(track.property), counts];
    const parts = [element('span', 'track-label', ...label), element('canvas', { width: '0' })];
    const item = button('lane track item', () => this.#toggle(row), ...parts);
    const opened = this.open?.track === track ? [this.open.panel] : [];
    item.ariaExpanded = String(opened.length > 0);
    this.#watcher.observe(item);
    const title = this.narrowed ? [this.narrowed.heading, ' · ', this.#showAll] : [heading];
    const heads = this.narrowed ? !previous : heading && group !== previous?.group;
    return [...(heads ? [element('h4', 'over', ...title)] : []), item, ...opened];
  }

  /** @param {Element[]} wanted some of the list's items */
  #draw(wanted) {
    this.#list.items.forEach((item, index) => {
      const canvas = wanted.includes(item) && item.querySelector('canvas');
      if (canvas) drawStrip(canvas, this.#list.rows[index].keys);
    });
  }

  /** @param {TrackRow} row */
  #toggle(row) {
    const { track, keys } = row;
    const { items, rows } = this.#list;
    const item = this.open?.track === track ? undefined : items[rows.indexOf(row)];
    this.open?.panel.remove();
    this.open = undefined;
    for (const other of items) other.ariaExpanded = String(other === item);
    if (!item) return;
    const sides = [0, 1].filter((side) => keys[side].count);
    const wanted = finder(track, this.#filter.value);
    this.open = { track, ...curvePanel(track, sides, this.#clip.sides, wanted) };
    item.after(this.open.panel);
    this.open.draw();
  }
}
