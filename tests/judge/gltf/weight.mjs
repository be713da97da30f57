// What a file's animations weigh, apart from its meshes and images.
// @ts-nocheck
import { gzipSync } from 'node:zlib';
import { COMPONENT, meshoptOf, WIDTH } from './asset.mjs';

/** The stored bytes that the accessors cover, each byte once; a compressed view counts whole. */
function dataOf(asset, accessors) {
  const spans = new Map();
  const cover = (view, from, to) => spans.set(view, [...(spans.get(view) ?? []), [from, to]]);
  for (const { bufferView, byteOffset = 0, count, type, componentType, sparse } of accessors) {
    if (sparse)
      for (const part of [sparse.indices, sparse.values]) cover(part.bufferView, 0, Infinity);
    if (bufferView === undefined) continue;
    if (meshoptOf(asset.json.bufferViews[bufferView])) cover(bufferView, 0, Infinity);
    else
      cover(
        bufferView,
        byteOffset,
        byteOffset + count * WIDTH[type] * COMPONENT[componentType].size,
      );
  }
  const views = [...spans.keys()].sort((a, b) => a - b);
  const pieces = views.flatMap((view) => {
    let reached = 0;
    return spans
      .get(view)
      .sort(([a], [b]) => a - b)
      .map(([from, to]) => {
        const piece = asset.stored(view).subarray(Math.max(from, reached), Math.max(to, reached));
        reached = Math.max(reached, to);
        return piece;
      });
  });
  return { views, data: Buffer.concat(pieces) };
}

/** The same for animation under KEYTRIM_animation: that object, less names and extras, and every view that it names. */
export function weighPacked(asset) {
  const packed = asset.json.extensions?.KEYTRIM_animation;
  if (!packed || asset.json.animations)
    throw new Error('the animation is not all under KEYTRIM_animation');
  const about = JSON.stringify(packed, (key, value) =>
    ['name', 'extras'].includes(key) ? undefined : value,
  );
  const views = [
    ...new Set([...about.matchAll(/"bufferView":(\d+)/g)].map(([, index]) => Number(index))),
  ];
  const all = Buffer.concat([
    Buffer.from(about + JSON.stringify(views.map((i) => asset.json.bufferViews[i]))),
    ...views.map((i) => asset.stored(i)),
  ]);
  return { bytes: all.length, gzip: gzipSync(all, { level: 9 }).length };
}

export function weigh(asset) {
  const { animations = [], accessors = [], bufferViews = [] } = asset.json;
  const samplers = animations.flatMap(({ samplers }) => samplers);
  const used = [...new Set(samplers.flatMap(({ input, output }) => [input, output]))]
    .sort((a, b) => a - b)
    .map((i) => accessors[i]);
  const { views, data } = dataOf(asset, used);
  const tables = animations.map(({ channels, samplers }) => ({ channels, samplers }));
  const text = Buffer.from(JSON.stringify([tables, used, views.map((i) => bufferViews[i])]));
  const played = animations.flatMap(({ channels, samplers }) =>
    channels.map(({ sampler }) => samplers[sampler]),
  );
  return {
    channels: played.length,
    keys: played.reduce((sum, { input }) => sum + accessors[input].count, 0),
    data: data.length,
    bytes: text.length + data.length,
    gzip: gzipSync(Buffer.concat([text, data]), { level: 9 }).length,
  };
}
