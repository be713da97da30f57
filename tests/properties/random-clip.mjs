// Random clips: every kind of track, timeline and motion that exporters write, and some that few do.
import { multiply } from '../../examples/figure/vectors.mjs';
import { BYTE, FLOAT, SHORT, turn, UNSIGNED_BYTE } from '../support/model.mjs';

const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

/** Each makes a function of time with values of about -1 to 1. */
const SIGNALS = {
  zero: () => () => 0,
  constant(random) {
    const value = random.between(-1, 1);
    return () => value;
  },
  ramp(random, seconds) {
    const slope = random.between(-1, 1) / seconds;
    return (t) => slope * t;
  },
  wave(random) {
    const [rate, phase] = [random.between(0.2, 8), random.between(0, 7)];
    return (t) => Math.sin(rate * t + phase);
  },
  loop: (random, seconds) => (t) => Math.sin(Math.PI * (t / seconds)) ** 2,
  holds(random) {
    const wave = SIGNALS.wave(random);
    return (t) => clamp(2 * wave(t), -1, 1);
  },
  jumps(random) {
    const wave = SIGNALS.wave(random);
    return (t) => Math.round(wave(t));
  },
  spike(random, seconds) {
    const at = random.between(0, seconds);
    return (t) => Math.max(0, 1 - 20 * Math.abs(t - at));
  },
  captured(random) {
    const [wave, noise] = [SIGNALS.wave(random), random.pick([1e-7, 1e-3, 0.05])];
    return (t) => wave(t) + random.between(-noise, noise);
  },
};

/** A function of time with `width` components, which reach a share of `most`. */
function signal(random, seconds, width, most) {
  const make = SIGNALS[random.pick([...Object.keys(SIGNALS), 'zero', 'wave'])];
  const reach = most * random.pick([1e-6, 0.002, 0.05, 0.3, 0.3, 1]);
  const parts = Array.from({ length: width }, () => make(random, seconds));
  return (t) => parts.map((part) => reach * part(t));
}

/** Per path, makes a function of time that moves about the node's rest value. */
const MOTIONS = {
  translation(random, { node, seconds, length }) {
    const offset = signal(random, seconds, 3, 0.5 * length);
    return (t) => offset(t).map((x, c) => node.translation[c] + x);
  },
  rotation(random, { node, seconds }) {
    const [offset, axis] = [signal(random, seconds, 3, 1.5), random.vector(1)];
    const spin = random.chance(0.1) ? random.pick([1, 10, 85]) : 0;
    return (t) => {
      const [x, y, z] = offset(t);
      const sway = multiply(turn([1, 0, 0], x), multiply(turn([0, 1, 0], y), turn([0, 0, 1], z)));
      return multiply(node.rotation ?? [0, 0, 0, 1], multiply(turn(axis, spin * t), sway));
    };
  },
  scale(random, { node, seconds }) {
    const offset = signal(random, seconds, 3, 0.3);
    const wave = SIGNALS.wave(random);
    const [hidden, mirrored] = [(t) => clamp(4 * wave(t) + 2, 0, 1), wave];
    const factor = random.chance(0.1) ? random.pick([hidden, mirrored]) : () => 1;
    return (t) => offset(t).map((x, c) => (node.scale?.[c] ?? 1) * (1 + x) * factor(t));
  },
  weights(random, { seconds, width }) {
    const parts = Array.from({ length: width }, () => signal(random, seconds, 1, 1));
    return (t) => parts.map((part) => Math.abs(part(t)[0]));
  },
};

/** The clip's main timeline, then some that a few tracks use instead. */
function timelines(random, keys) {
  const [rate, start] = [random.pick([24, 30, 30, 60, 120]), random.pick([0, 0, 0, 0.5, 100])];
  const main = Array.from({ length: keys }, (_, frame) => Math.fround(start + frame / rate));
  const uneven = main.map((time) => Math.fround(time + random.between(0, 0.8) / rate));
  const sparse = main.filter((_, frame) => frame === 0 || random.chance(0.15));
  const part = main.slice(random.integer(0, keys >> 1), keys - random.integer(0, keys >> 2));
  return [main, uneven, sparse, part, [main[0], main.at(-1)], [main[0]]];
}

/** In-tangent, value and out-tangent for each key. */
function cubicValues(times, valueAt) {
  return times.flatMap((time) => {
    const [before, value, after] = [-0.01, 0, 0.01].map((step) => valueAt(time + step));
    const slope = after.map((x, c) => (x - before[c]) / 0.02);
    return [slope, value, slope];
  });
}

function randomTrack(random, { index, path, times, ...target }) {
  const motion = MOTIONS[path](random, target);
  const valueAt = (time) => motion(time - target.start);
  const track = { node: index, path, times };
  if (times.length > 1 && random.chance(target.unusual)) {
    return { ...track, interpolation: 'CUBICSPLINE', values: cubicValues(times, valueAt) };
  }
  track.values = times.map(valueAt);
  if (random.chance(target.unusual)) track.interpolation = 'STEP';
  if (path === 'rotation' && random.chance(target.unusual)) {
    track.values = track.values.map((q) => (random.chance(0.3) ? q.map((x) => -x) : q));
  }
  const integers = { rotation: [SHORT, SHORT, BYTE], weights: [UNSIGNED_BYTE, SHORT] }[path];
  const fits = track.values.every((value) => value.every((x) => Math.abs(x) <= 1));
  track.componentType =
    integers && fits && random.chance(target.unusual) ? random.pick(integers) : FLOAT;
  return track;
}

/** The joints' transforms and the meshes' weights: all that a clip could animate. */
function targetsOf({ json }, joints) {
  const transforms = joints.flatMap((index) =>
    ['translation', 'rotation', 'scale'].map((path) => ({ index, path })),
  );
  const weights = json.nodes.flatMap(({ mesh }, index) => {
    const width = json.meshes?.[mesh]?.primitives[0].targets?.length;
    return width ? [{ index, path: 'weights', width }] : [];
  });
  return [...transforms, ...weights];
}

/** Points some rotation channels at the data of others, in this clip or the first. */
function shareData(random, animations) {
  const rotationsOf = ({ channels }) => channels.filter(({ target }) => target.path === 'rotation');
  const [clip, source] = [animations.at(-1), random.pick([animations[0], animations.at(-1)])];
  for (const channel of rotationsOf(clip)) {
    const other = random.pick(rotationsOf(source));
    if (!other || random.chance(0.7)) continue;
    if (source === clip && random.chance(0.5)) channel.sampler = other.sampler;
    else clip.samplers[channel.sampler] = { ...source.samplers[other.sampler] };
  }
}

export function addRandomClip(model, random, { joints, length }, keys) {
  const [main, ...others] = timelines(random, keys);
  const [unusual, density] = [random.pick([0, 0, 0.1, 0.3]), random.pick([0.3, 0.7, 1])];
  const clip = { start: main[0], seconds: main.at(-1) - main[0], length, unusual };
  const tracks = targetsOf(model, joints)
    .filter((_, i) => i === 1 || random.chance(density))
    .map((target) => {
      const times = random.chance(unusual) ? random.pick(others) : main;
      return randomTrack(random, {
        ...target,
        ...clip,
        times,
        node: model.json.nodes[target.index],
      });
    });
  model.clip(`clip${model.json.animations?.length ?? 0}`, tracks);
  if (random.chance(0.2)) shareData(random, model.json.animations);
}
