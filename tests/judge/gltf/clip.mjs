// Animation channels, and their value at any time as the glTF 2.0 specification defines it.
// @ts-nocheck

/** `{ node, path }` for a node's transform or weights, `{ path }` for any other pointer. */
function targetOf({ target }) {
  const pointer = target.extensions?.KHR_animation_pointer?.pointer;
  if (pointer === undefined) return { node: target.node, path: target.path };
  const [, node, path] =
    pointer.match(/^\/nodes\/(\d+)\/(translation|rotation|scale|weights)$/) ?? [];
  return path ? { node: Number(node), path } : { path: pointer };
}

export function readClips(asset) {
  return (asset.json.animations ?? []).map((animation) => {
    const tracks = animation.channels.map((channel) => {
      const { input, output, interpolation = 'LINEAR' } = animation.samplers[channel.sampler];
      const [times, values] = [asset.accessor(input), asset.accessor(output)];
      const width = Math.floor(
        values.length / times.length / (interpolation === 'CUBICSPLINE' ? 3 : 1),
      );
      return { ...targetOf(channel), times, values, width, interpolation };
    });
    const start = tracks.reduce((least, { times }) => Math.min(least, times[0]), Infinity);
    const end = tracks.reduce((most, { times }) => Math.max(most, times.at(-1)), 0);
    return { name: animation.name, tracks, start, end };
  });
}

function normalize(q) {
  const length = Math.sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]) || 1;
  for (let c = 0; c < 4; c++) q[c] /= length;
}

const [from, to] = [new Float64Array(4), new Float64Array(4)];

function slerp(values, key, u, nlerp, out) {
  let dot = 0;
  for (let c = 0; c < 4; c++) ((from[c] = values[key * 4 + c]), (to[c] = values[key * 4 + 4 + c]));
  normalize(from);
  normalize(to);
  for (let c = 0; c < 4; c++) dot += from[c] * to[c];
  const angle = nlerp ? 0 : Math.acos(Math.min(1, Math.abs(dot)));
  const a = angle < 1e-6 ? 1 - u : Math.sin((1 - u) * angle);
  const b = (angle < 1e-6 ? u : Math.sin(u * angle)) * (dot < 0 ? -1 : 1);
  for (let c = 0; c < 4; c++) out[c] = a * from[c] + b * to[c];
}

/** The clip as played by programs that blend quaternions component by component. */
export const withNlerp = (clip) => ({
  ...clip,
  tracks: clip.tracks.map((track) => ({ ...track, nlerp: true })),
});

/** The clip as played by programs that join the values of cubic keys, whatever their tangents say. */
export const withoutTangents = (clip) => ({
  ...clip,
  tracks: clip.tracks.map((track) =>
    track.interpolation !== 'CUBICSPLINE'
      ? track
      : {
          ...track,
          interpolation: 'LINEAR',
          values: track.values.filter((_, i) => Math.floor(i / track.width) % 3 === 1),
        },
  ),
});

export function sample({ times, values, width, interpolation, path, nlerp }, time, out) {
  let [key, above] = [0, times.length];
  while (above - key > 1) {
    const middle = (key + above) >> 1;
    if (times[middle] <= time) key = middle;
    else above = middle;
  }
  const cubic = interpolation === 'CUBICSPLINE';
  const span = times[key + 1] - times[key];
  const u = (time - times[key]) / span;

  if (!(u > 0 && span > 0) || interpolation === 'STEP') {
    for (let c = 0; c < width; c++) out[c] = values[(cubic ? key * 3 + 1 : key) * width + c];
  } else if (cubic) {
    const blend = u * u * (3 - 2 * u);
    for (let c = 0, at = (key * 3 + 1) * width; c < width; c++, at++)
      out[c] =
        (1 - blend) * values[at] +
        blend * values[at + 3 * width] +
        span * u * (1 - u) * ((1 - u) * values[at + width] - u * values[at + 2 * width]);
  } else if (path === 'rotation') {
    slerp(values, key, u, nlerp, out);
  } else {
    for (let c = 0, at = key * width; c < width; c++, at++)
      out[c] = values[at] + u * (values[at + width] - values[at]);
  }
  if (path === 'rotation') normalize(out);
}

/** Every key time of the clips, with each gap cut into `parts` or more, none longer than 1/30 s. */
export function sampleTimes(clips, parts = 4) {
  const lines = new Set(clips.flatMap(({ tracks }) => tracks.map(({ times }) => times)));
  const keys = Float64Array.from(new Set([...lines].flatMap((line) => [...line]))).sort();
  // Times that differ only by float rounding are one instant.
  const instants = keys.filter((time, i) => !(keys[i + 1] - time < 1e-5));
  const times = [];
  instants.forEach((time, i) => {
    const gap = (instants[i + 1] ?? time) - time;
    const cuts = gap > 1e-3 ? Math.min(256, Math.max(parts, Math.ceil(gap * 30 - 0.01))) : 1;
    for (let cut = 0; cut < cuts; cut++) times.push(time + (gap * cut) / cuts);
  });
  return times;
}
