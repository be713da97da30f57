// A plug-in for three.js's GLTFLoader: loader.register(keytrim). three.js changes keys in place, as
// when it makes a clip additive, so no two tracks get the same ones.
import { decode, expand, NAME, sizeOf } from './decode.js';

/** @typedef {import('./decode.js').Clip} Clip */

/** Whether the stream says all there is to say of its channels. @param {Clip} clip */
const isPlain = ({ entry }) => !entry.channels && !entry.samplers;

/**
 * @param {any[]} tracks
 * @param {Clip['channels']} channels
 * @param {Record<string, Record<string, any[]>>[]} patterns
 * @param {Int32Array} words
 */
function addTracks(tracks, channels, patterns, words) {
  const patternsOf = (/** @type {Clip['channels'][0]} */ { target, interpolation }) =>
    patterns[target.node][target.path][interpolation];
  let used = 0;
  for (const channel of channels)
    used += patternsOf(channel).length * (channel.count + channel.length);
  const pool = new Int32Array(used);
  const { buffer } = pool;
  /** @param {number} at @param {number} length */
  const copy = (at, length) => {
    used -= length;
    for (let i = 0; i < length; i++) pool[used + i] = words[at + i];
    return new Float32Array(buffer, 4 * used, length);
  };
  for (const channel of channels) {
    for (const like of patternsOf(channel)) {
      const times = copy(channel.times, channel.count);
      const track = new like.constructor(like.name, times, copy(channel.values, channel.length));
      track.createInterpolant = like.createInterpolant;
      tracks.push(track);
    }
  }
}

/** @param {any} parser */
export function keytrim(parser) {
  const { json } = parser;
  /** @type {Awaited<ReturnType<typeof decode>> | undefined} */
  let decoded;
  /** @type {Promise<Record<string, Record<string, any[]>>[]> | undefined} */
  let patterns;

  /** Only a plug-in that reads the JSON pays for its channels. @param {Int32Array} words @param {Clip} clip */
  function lazily(words, clip) {
    /** @type {any} */
    let whole;
    const get = () =>
      (whole ??= expand(json, words, clip, ({ type }, numbers, index) => {
        parser.cache.add(`accessor:${index}`, { array: numbers.slice(), itemSize: sizeOf(type) });
      }));
    return {
      ...clip.entry,
      get channels() {
        return get().channels ?? [];
      },
      get samplers() {
        return get().samplers;
      },
    };
  }

  /** By node, path and interpolation: the tracks that the parser makes of such a channel.
   * @param {Clip[]} clips */
  async function findPatterns(clips) {
    /** @type {Record<string, Record<string, any[]>>[]} */
    const found = [];
    const keys = { array: new Float32Array(1) };
    for (const { channels } of clips.filter(isPlain)) {
      for (const channel of channels) {
        const { target, interpolation } = channel;
        const own = ((found[target.node] ??= {})[target.path] ??= {});
        if (own[interpolation]) continue;
        const node = await parser.getDependency('node', target.node);
        node.updateMatrix();
        own[interpolation] = parser._createAnimationTracks(node, keys, keys, channel, target);
      }
    }
    return found;
  }

  /** The parser would spend several promises on each of thousands of channels, so it makes only
   * the empty clip. @param {number} index @param {NonNullable<typeof decoded>} all */
  async function load(index, { clips, words }) {
    const [clip, whole] = [clips[index], json.animations[index]];
    if (isPlain(clip)) json.animations[index] = { ...clip.entry, channels: [] };
    const loading = parser.loadAnimation(index);
    json.animations[index] = whole;
    const [made, found] = await Promise.all([loading, (patterns ??= findPatterns(clips))]);
    for (const track of made.tracks) {
      track.times = track.times.slice();
      track.values = track.values.slice();
    }
    if (isPlain(clip)) addTracks(made.tracks, clip.channels, found, words);
    return made.resetDuration();
  }

  return {
    name: NAME,

    async beforeRoot() {
      const extension = json.extensions?.[NAME];
      if (!extension) return;
      const stream = await parser.getDependency('bufferView', extension.bufferView);
      const { clips, words } = (decoded = await decode(json, new Uint8Array(stream)));
      json.animations = clips.map((clip) => lazily(words, clip));
    },

    /** @param {number} index */
    loadAnimation: (index) => decoded && load(index, decoded),
  };
}
