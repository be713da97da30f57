#!/usr/bin/env node
// usage: grow.mjs MODEL.glb OUT.glb SECONDS
// Makes one long take at 30 keys a second: the model's longest clip, played to and fro at a drifting speed.
import { writeFileSync } from 'node:fs';
import { Asset, packGlb } from './gltf/asset.mjs';
import { readClips, sample } from './gltf/clip.mjs';

const [model, output, seconds] = process.argv.slice(2);
if (!(seconds > 0)) {
  console.error('usage: grow.mjs MODEL.glb OUT.glb SECONDS');
  process.exit(2);
}
const asset = Asset.open(model);
const { json } = asset;
const [{ tracks, start, end }] = readClips(asset).sort(
  (a, b) => b.end - b.start - (a.end - a.start),
);
const chunks = [asset.chunk];

function append(values, type, count, bounds) {
  const byteOffset = chunks.reduce((sum, { length }) => sum + length, 0);
  chunks.push(Buffer.from(values.buffer));
  const bufferView =
    json.bufferViews.push({ buffer: 0, byteOffset, byteLength: values.byteLength }) - 1;
  return json.accessors.push({ bufferView, componentType: 5126, type, count, ...bounds }) - 1;
}

const times = Float32Array.from({ length: seconds * 30 + 1 }, (_, frame) => frame / 30);
const input = append(times, 'SCALAR', times.length, { min: [0], max: [times.at(-1)] });
const take = { name: 'take', samplers: [], channels: [] };
for (const track of tracks.filter(({ path }) =>
  ['translation', 'rotation', 'scale'].includes(path),
)) {
  const { node, path, width } = track;
  const values = new Float32Array(times.length * width);
  const value = new Float64Array(width);
  times.forEach((time, key) => {
    const laps = (0.987 * time + 0.4 * Math.sin(time / 7)) / (end - start);
    sample(track, end - Math.abs((laps % 2) - 1) * (end - start), value);
    values.set(value, key * width);
  });
  const sampler =
    take.samplers.push({ input, output: append(values, `VEC${width}`, times.length) }) - 1;
  take.channels.push({ sampler, target: { node, path } });
}
const chunk = Buffer.concat(chunks);
writeFileSync(
  output,
  packGlb({ ...json, animations: [take], buffers: [{ byteLength: chunk.length }] }, chunk),
);
