// Reads KEYTRIM_animation by docs/packed-format.md, sharing nothing with keytrim's decoder.
// @ts-nocheck
import { COMPONENT, WIDTH } from './asset.mjs';

const NAME = 'KEYTRIM_animation';
const PATHS = ['translation', 'rotation', 'scale', 'weights'];
const RESTS = [
  [0, 0, 0],
  [0, 0, 0, 1],
  [1, 1, 1],
];
const FORMS = ['grid', 'float', 127, 255, 32767, 65535, 'quaternion', 127, 255, 32767, 65535];
const FILTERS = [
  [0, 0, 0],
  [4, 0, -1],
  [4, 3, 0],
  [7, -1, 0],
  [8, 1, -2],
  [11, -3, -1],
  [13, -7, 1],
  [19, -16, 5],
  [8, 0, 0],
];
const [REGRIDS, HELD, LOOPS] = [1, 2, 3];

const { abs, floor, fround, max, min, sign, sqrt, trunc } = Math;
const clamp = (x, low, high) => min(max(x, low), high);
const len = (x) => 32 - Math.clz32(x);
const D = (p) => (4 + (p & 3)) * 2 ** ((p >> 2) - 2);
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const floats = new Float32Array(1);
const words = new Uint32Array(floats.buffer);
const bitsOf = (x) => ((floats[0] = x), words[0]);

function log(x) {
  let p = 4 * floor(Math.log2(x)) + 4;
  while (D(p) > x) p--;
  return p;
}

function move(x, from, to) {
  const moved = (x * D(to)) / D(from);
  return abs(moved) < 1e12 ? trunc(moved) : 0;
}

function must(condition, what) {
  if (!condition) throw new Error(`${NAME}: wrong ${what}`);
  return condition;
}

class Numbers {
  #rows = new Map();
  #previous = {};
  #range = 2 ** 32 - 1;
  #code = 0;

  constructor(bytes, at) {
    Object.assign(this, { bytes, at });
    for (let i = 0; i < 4; i++) this.#takeByte();
  }

  #takeByte() {
    this.#code = this.#code * 256 + (this.bytes[this.at++] ?? 0);
  }

  #refill() {
    for (; this.#range < 2 ** 24; this.#range *= 256) this.#takeByte();
  }

  row(name) {
    if (!this.#rows.has(name)) this.#rows.set(name, []);
    return this.#rows.get(name);
  }

  bit(row, index) {
    const cell = (row[index] ??= { p: 32768, seen: 0 });
    const split = (this.#range >>> 16) * cell.p;
    const bit = Number(this.#code < split);
    this.#range = bit ? split : this.#range - split;
    this.#code -= bit ? 0 : split;
    cell.p += trunc((65536 * bit - cell.p) / (cell.seen + 2));
    cell.seen = min(cell.seen + 1, 64);
    this.#refill();
    return bit;
  }

  raw(count) {
    let result = 0;
    for (let m; (m = min(count, 12)); count -= m) {
      this.#range >>>= m;
      const part = floor(this.#code / this.#range);
      this.#code -= part * this.#range;
      this.#refill();
      result = result * 2 ** m + part;
    }
    return result;
  }

  gamma(row) {
    let n = 0;
    while (n < 32 && this.bit(row, min(n, 23))) n++;
    return n < 2 ? n : (2 + this.bit(row, 24 + min(n - 2, 23))) * 2 ** (n - 2) + this.raw(n - 2);
  }

  number(name, a = 0) {
    const row = this.row(`${name} ${min(a, 15)} ${min(this.#previous[name] ?? 0, 3)}`);
    return (this.#previous[name] = this.gamma(row));
  }

  /** Signed; add `>>> 0` for the unsigned number. */
  near(expected, name, a) {
    const x = this.number(name, a);
    return (expected + (x % 2 ? -(x + 1) / 2 : x / 2)) | 0;
  }
}

const unitOf = ({ form, precisions }, k) => (typeof form === 'number' ? form : D(precisions[k]));
const isGridRotation = ({ form, path }) => form === 'grid' && path === 1;

function gridRotation(codes, unit, origin) {
  const [p, a] = [codes.map((code) => code / unit), origin.map((x) => x / 64)];
  const [A, P, r] = [1 - dot(a, a), 1 - dot(p, p), 1 / ((1 + dot(a, a)) * (1 + dot(p, p)))];
  const cross = (i) => a[(i + 1) % 3] * p[(i + 2) % 3] - a[(i + 2) % 3] * p[(i + 1) % 3];
  const xyz = p.map((_, i) => (2 * (A * p[i] + P * a[i]) + 4 * cross(i)) * r);
  return [...xyz, (A * P - 4 * dot(a, p)) * r];
}

function meshoptQuaternion(c) {
  const [one, square] = [c[3] | 3, (x) => fround(x * x)];
  const sum = fround(square(c[0]) + fround(square(c[1]) + square(c[2])));
  const parts = [fround(sqrt(max(0, fround(2 * square(one) - sum)))), c[0], c[1], c[2]];
  const scale = fround(fround(32767 / fround(Math.SQRT2)) / one);
  const value = [];
  for (const [n, part] of parts.entries()) {
    const exact = fround(part * scale);
    const short = abs(exact % 1) === 0.5 ? 2 * Math.round(exact / 2) : Math.round(exact);
    value[(n + c[3]) & 3] = max(-1, (short | 0) / 32767);
  }
  return value;
}

function valuesOf(channel, k) {
  const [codes, unit] = [channel.codes.map((column) => column[k]), unitOf(channel, k)];
  if (isGridRotation(channel)) return gridRotation(codes, unit, channel.origin);
  if (channel.form === 'quaternion') return meshoptQuaternion(codes);
  return codes.map((code) => (channel.form === 'grid' ? code / unit : max(-1, code / unit)));
}

/** A channel's `codes` and `bits` are lists of columns. */
class Stream extends Numbers {
  channels = [];
  targets = [];
  state = { channels: 0, rate: 0, next: 0, precision: 0, miss: 0, load: 0 };

  clip(nodes) {
    const { state } = this;
    state.channels = this.near(state.channels, 'CHANNELS');
    const count = this.number('MOMENTS');
    state.rate = this.near(state.rate, 'RATE') >>> 0;
    state.load += 16 + count;
    let [tick, step] = [0, 0];
    const moments = Array.from({ length: count }, (_, i) => {
      const next = this.near(tick + step, 'TICK', min(i, 2)) >>> 0;
      [tick, step] = [next, next - tick];
      return { tick, bits: this.near(bitsOf(tick / state.rate), 'ULPS', len(tick)), surprise: 0 };
    });
    const timelines = [undefined, moments, [moments[0], moments.at(-1)], [moments[0]]];
    const channels = Array.from({ length: state.channels }, () => this.channel(timelines, nodes));
    for (const keys of new Set(channels.map(({ keys }) => keys))) state.load += keys.length;
    return channels;
  }

  target() {
    const { state, targets } = this;
    let index = targets.length;
    if (this.number('NEW', Number(state.next === index))) {
      const path = this.number('PATH');
      const node = this.near(targets.at(-1)?.node ?? 0, 'NODE', path);
      targets.push({ path, node, width: RESTS[path]?.length ?? this.number('WIDTH'), source: 0 });
    } else {
      index = (state.next + this.number('SKIP')) % index;
    }
    state.next = index + 1;
    return must(targets[index], 'target');
  }

  timeline(moments) {
    const count = this.number('KEYS', len(moments.length));
    let [spare, at] = [moments.length - count, 0];
    return Array.from({ length: count }, (_, k) => {
      const left = count - k;
      let skip = 0;
      if (spare && !k) skip = this.number('GAP');
      else if (spare && left === 1) skip = spare - this.number('GAP');
      else if (spare) skip = this.number('GAP', 1 + len(trunc((4 * spare) / left)));
      spare -= skip;
      at += skip + 1;
      return must(moments[at - 1], 'gap');
    });
  }

  channel(timelines, nodes) {
    const target = this.target();
    const { node, path } = target;
    const source = (target.source = this.number('SOURCE', 4 * min(path, 3) + target.source));
    const interpolation = ['LINEAR', 'STEP', 'CUBICSPLINE'][this.number('INTERPOLATION', source)];
    const width = target.width * (interpolation === 'CUBICSPLINE' ? 3 : 1);
    const number =
      this.number('TIMELINE', source) || timelines.push(this.timeline(timelines[1])) - 1;
    const keys = must(timelines[number], 'timeline');
    const channel = { node, path, interpolation, width, keys };
    this.state.load += 16 + keys.length * (width + 1);
    this.channels.push(channel);
    if (source === 0) {
      this.coded(channel, target.coded);
      target.coded = channel;
    } else if (source === 1) {
      const rest = keys.length ? (nodes[node][PATHS[path]] ?? RESTS[path]) : [];
      channel.bits = rest.map((x) => keys.map(() => bitsOf(x)));
    } else {
      const like = source === 2 ? target.coded : this.channels.at(-2 - this.number('BACK'));
      Object.assign(channel, { codes: must(like, 'repeat').codes, bits: like.bits });
    }
    return channel;
  }

  coded(channel, last) {
    const { path, width, keys } = channel;
    channel.formNumber = this.number('FORM', path);
    channel.form = must(FORMS[channel.formNumber], 'form');
    if (channel.form === 'float') channel.digits = 24 - this.number('DIGITS');
    const earlier =
      last?.formNumber === channel.formNumber && last.width === width ? last : undefined;
    if (isGridRotation(channel)) {
      channel.origin = [0, 1, 2].map((i) =>
        this.near(earlier?.origin[i] ?? 0, 'ORIGIN', earlier ? 3 : i),
      );
    }
    this.kinds(channel, earlier);
    Object.assign(channel, { codes: [], bits: [] });
    for (let i = 0; i < (isGridRotation(channel) ? 3 : width); i++)
      this.column(channel, i, earlier);
    if (channel.form === 'float') return;
    const values = keys.map((_, k) => valuesOf(channel, k));
    channel.bits = Array.from({ length: width }, (_, i) => values.map((key) => bitsOf(key[i])));
  }

  kinds(channel, earlier) {
    const count = channel.keys.length;
    const special = count > 2 && this.number('SPECIAL');
    const expected = earlier?.precisions[0] ?? this.state.precision;
    const precisions = [this.near(expected, 'PRECISION', 2 * channel.path + Number(count > 2))];
    const kinds = [0];
    for (let k = 1; k < count; k++) {
      kinds[k] =
        k === count - 1 ? this.number('KIND', min(k, 2)) : special ? this.number('KIND') : 0;
      precisions[k] = precisions[kinds[k] === LOOPS ? 0 : k - 1];
      if (kinds[k] === REGRIDS) precisions[k] = this.near(precisions[k], 'PRECISION', 15);
    }
    this.state.precision = precisions.at(-1);
    const moves = kinds.slice(1).some((kind) => kind < HELD);
    Object.assign(channel, { kinds, precisions, moves });
  }

  column(channel, i, earlier) {
    const { path, precisions, moves } = channel;
    const expected = earlier ? move(earlier.codes[i][0], earlier.precisions[0], precisions[0]) : 0;
    const context = Number(Boolean(earlier)) + 2 * moves + 4 * min(path, 3);
    channel.codes[i] = [this.near(expected, 'FIRST', context)];
    const level = moves ? this.number('LEVEL', 3 * path + min(i, 2)) : 0;
    const filter = level && this.number('FILTER', level);
    const share = level && this.near(0, 'SHARE', i);
    let guide;
    if (share) {
      const distance = this.number('DISTANCE', i);
      const j = this.near(i, 'COLUMN', i + (distance ? 0 : 4));
      const lag = this.number('LAG', Number(!distance && j === i));
      const other = this.channels.at(-1 - distance);
      guide = (k) => [other, j, clamp(k - lag, 0, other.keys.length - 1)];
    }
    const lead = (k) => {
      const [other, j, key] = guide?.(k) ?? [];
      return other ? share * (other.codes[j]?.[key] ?? 0) : 0;
    };
    this.codes(channel, i, { level, filter, lead });
    if (channel.form !== 'float') return;
    const bits = (channel.bits[i] = []);
    for (const [k, kind] of channel.kinds.entries()) {
      const like = k ? (guide?.(k) ?? [channel, i, k - 1]) : [earlier, i, 0];
      bits[k] = kind < HELD ? this.float(channel, i, k, like) : bits[kind === HELD ? k - 1 : 0];
    }
  }

  codes(channel, i, { level, filter, lead }) {
    const { keys, kinds, precisions } = channel;
    const code = channel.codes[i];
    let [height, recent, gap, s] = [8 * code[0] - lead(0), D(2 * level), 0, [0, 0, 0]];
    for (let k = 1; k < keys.length; k++) {
      const ticks = clamp((keys[k].tick - keys[k - 1].tick) >>> 0, 1, 4096);
      const reach = min(ticks, 3 * gap);
      gap = ticks;
      if (kinds[k] === REGRIDS) {
        height = move(height, precisions[k - 1], precisions[k]);
        s.fill(move(s[0], precisions[k - 1], precisions[k]));
      }
      code[k] = code[kinds[k] === LOOPS ? 0 : k - 1];
      if (level && kinds[k] < HELD) {
        const rise = Number((BigInt(dot(FILTERS[filter], s)) * BigInt(reach)) / 4096n);
        let guess = 8 * (height + lead(k)) + rise;
        if (filter === 8) {
          const rest = [2, 1, 0].reduce(
            (left, j) => left - channel.codes[j][k] ** 2,
            unitOf(channel, k) ** 2,
          );
          guess = (guess < 0 ? -1 : 1) * trunc(64 * sqrt(max(0, rest)));
        }
        const expected = log(8 + trunc((recent + 3 * D(2 * level)) / 4));
        const size = clamp(expected + trunc(keys[k].surprise / 16), 0, 148);
        code[k] = (floor((guess + 32) / 64) + this.miss(size, s[0] * reach, guess)) | 0;
        const off = abs(64 * code[k] - guess);
        recent = trunc((recent + off) / 2);
        keys[k].surprise +=
          2 * clamp(log(off + 32) - expected, -12, 12) - trunc(keys[k].surprise / 8);
      }
      const reached = 8 * code[k] - lead(k);
      const slope = trunc((((reached - height) | 0) * 4096) / gap);
      [height, s] = [reached, k === 1 ? [slope, slope, slope] : [slope, s[0], s[1]]];
    }
  }

  miss(size, step, guess) {
    const shift = max(0, (size >> 2) - 7);
    const speed = Number(step !== 0) + Number(abs(step) >= 2 ** (17 + shift));
    let miss = this.gamma(this.row(`MISS ${(size >> 1) - 2 * shift} ${speed}`)) * 2 ** shift;
    miss += this.raw(shift);
    const signs = this.row(`SIGN ${sign(this.state.miss)} ${sign(step)}`);
    return (this.state.miss = miss && this.bit(signs, floor(guess / 32) & 1) ? -miss : miss);
  }

  float(channel, i, k, [like, j, key]) {
    const [code, { digits }] = [channel.codes[i][k], channel];
    const [m, coarse] = [abs(code), bitsOf(code / unitOf(channel, k))];
    const [likeCode, likeBits] = like ? [like.codes[j][key], like.bits[j][key]] : [0, 0];
    if (m && len(m) >= digits) return coarse;
    if (m === abs(likeCode) && this.number('SAME', Number(!m) + Number(!likeBits))) {
      return m ? (likeBits % 2 ** 31) + (code < 0 ? 2 ** 31 : 0) : likeBits;
    }
    if (m) return coarse + this.raw(digits - len(m)) * 2 ** (24 - digits);
    const exponent = this.number('EXPONENT', Number(!likeBits));
    return this.raw(1) * 2 ** 31 + (exponent && (exponent - 1) * 2 ** 23 + this.raw(23));
  }
}

const floatsOf = (bits) => new Float32Array(Uint32Array.from(bits).buffer);

/** Each clip's channels: `{ node, path, interpolation, times, values }`. */
export function readStream(bytes, nodes = []) {
  const hash = bytes.subarray(5).reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 2166136261);
  must(bytes.length > 5 && bytes[0] === 1, 'version');
  must(hash === (bytes[1] | (bytes[2] << 8) | (bytes[3] << 16) | (bytes[4] << 24)), 'hash');
  let at = 5;
  const count = () =>
    bytes[at] < 128 ? bytes[at++] : must(bytes[at++], 'header') - 128 + 128 * count();
  const [clipCount, channelCount, load] = [count(), count(), count()];
  must(load <= min(2 ** 27, 2 ** 20 + 64 * bytes.length), 'load');
  const stream = new Stream(bytes, at);
  const clips = Array.from({ length: clipCount }, () => stream.clip(nodes));
  must(stream.channels.length === channelCount && stream.state.load === load, 'count');
  return clips.map((channels) =>
    channels.map(({ node, path, interpolation, keys, bits }) => ({
      node: node < 0 ? undefined : node,
      path: PATHS[path],
      interpolation,
      times: floatsOf(keys.map((moment) => moment.bits)),
      values: floatsOf(keys.flatMap((_, k) => bits.map((column) => column[k]))),
    })),
  );
}

function bytesOf(numbers, componentType) {
  const { size, get } = COMPONENT[componentType];
  if (get === 'getFloat32') return Buffer.from(numbers.buffer);
  const view = new DataView(new ArrayBuffer(4 * Math.ceil((size * numbers.length) / 4)));
  numbers.forEach((x, i) => view[get.replace('get', 'set')](size * i, x, true));
  return Buffer.from(view.buffer);
}

/** The JSON with standard animations, and `data`: their keys, for the buffer that it now ends with. */
export function unpackAsset(packed, stream) {
  const json = structuredClone(packed);
  const { bufferView, animations } = json.extensions[NAME];
  const clips = readStream(stream, json.nodes);
  must(clips.length === animations.length, 'number of animations');
  const [pieces, view] = [[], { buffer: json.buffers.length, byteLength: 0 }];
  const add = (numbers, fields) => {
    const { componentType = 5126, type } = fields;
    const [count, byteOffset] = [numbers.length / WIDTH[type], view.byteLength];
    pieces.push(bytesOf(numbers, componentType));
    view.byteLength += pieces.at(-1).length;
    return (
      (json.accessors ??= []).push({ bufferView, byteOffset, componentType, count, ...fields }) - 1
    );
  };
  json.animations = animations.map((entry, c) => {
    const channels = clips[c].map(({ node, path }, sampler) => ({
      sampler,
      target: { node, path },
    }));
    const samplers = clips[c].map(({ path, interpolation, times, values }, i) => {
      const { input, output, ...members } = entry.samplers?.[i] ?? {};
      const type = { translation: 'VEC3', rotation: 'VEC4', scale: 'VEC3' }[path] ?? 'SCALAR';
      return {
        interpolation,
        ...members,
        input: add(times, { type: 'SCALAR', min: [times[0]], max: [times.at(-1)], ...input }),
        output: add(values, { type, ...output }),
      };
    });
    return samplers.length ? { channels, ...entry, samplers } : entry;
  });
  json.buffers.push({ byteLength: view.byteLength });
  json.bufferViews[bufferView] = view;
  delete json.extensions[NAME];
  return { json, data: Buffer.concat(pieces) };
}
