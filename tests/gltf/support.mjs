// What the glTF tests share: small models, other tools' ways of storing them, and checks.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { MeshoptEncoder } from 'meshoptimizer';
import { clipsOf, open, trimFaithfully } from '../support/judge.mjs';
import { baked, frames, Model, packGlb } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';

await MeshoptEncoder.ready;

export const TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 1, 0];
export const FEWEST_KEYS = ['--minimize', 'keys'];

/** Keys along the x axis. */
export const along = (...xs) => xs.map((x) => [x, 0, 0]);

/** A track of 60 keys, of which a lossless run keeps the first and the last. */
export const straight = (node, path = 'translation') =>
  baked(node, path, frames(60, 32), (t) => [1 + t, 1, 1]);

/** A model whose node 0 draws a triangle, with a clip of `tracks` if there are any. */
export function triangle(...tracks) {
  const model = new Model();
  model.node({ name: 'triangle', mesh: model.mesh({ positions: TRIANGLE }) });
  if (tracks.length) model.clip('clip', tracks);
  return model;
}

/** The tracks of a file's first clip, with plain arrays for `times` and `values`. */
export const tracksOf = (file) =>
  clipsOf(file)[0].tracks.map((t) => ({ ...t, times: [...t.times], values: [...t.values] }));

/** `trimFaithfully`, with the output's `json`, `text`, `bytes`, `tracks`, and all that it `said`. */
export async function trim(source, options) {
  const result = await trimFaithfully(source, options);
  const { json, bytes } = open(result.output);
  const said = result.stdout + result.stderr;
  return { ...result, json, bytes, text: bytes.toString(), tracks: tracksOf(result.output), said };
}

/** Trims what the judge cannot read. Returns the output's bytes, and all that keytrim `said`. */
export function trimUnjudged(bytes, flags = []) {
  const folder = temporaryFolder({ 'in.glb': bytes });
  const { stdout, stderr } = succeed(['in.glb', '-o', 'out.glb', ...flags], { cwd: folder });
  return { bytes: readFileSync(join(folder, 'out.glb')), said: stdout + stderr };
}

/** Asserts exit status 2, one line that names the file and matches, and nothing written. */
export function assertRefused(bytes, pattern, others = {}) {
  const folder = temporaryFolder({ 'in.glb': bytes, ...others });
  const before = readdirSync(folder);
  const { status, stderr } = run(['in.glb', '-o', 'out.glb'], { cwd: folder });
  assert.equal(status, 2, stderr);
  assert.match(stderr, /^[^\n]*in\.glb[^\n]*\n$/);
  assert.match(stderr, pattern);
  assert.deepEqual(readdirSync(folder), before);
  assert.deepEqual(readFileSync(join(folder, 'in.glb')), Buffer.from(bytes));
}

/** A model as a GLB, after `change` has had its whole JSON, buffers included. */
export function edited(model, change) {
  const { json } = open(model.glb());
  change(json);
  return packGlb(JSON.stringify(json), model.binary());
}

/** Puts all of a model's data in one view. */
export function poolViews(model) {
  const { json } = model;
  for (const accessor of json.accessors) {
    accessor.byteOffset = json.bufferViews[accessor.bufferView].byteOffset;
    accessor.bufferView = 0;
  }
  json.bufferViews = [{ buffer: 0, byteLength: model.binary().length }];
}

/**
 * A model as a GLB in which some views are compressed. Each of `views` is
 * `{ view, stride, filter, elements }`, where `elements` are the filtered bytes, if any.
 */
export function compressed(model, views, { name = 'EXT_meshopt_compression', version = 0 } = {}) {
  const asset = open(model.glb());
  const { json } = asset;
  const pieces = [];
  const lengths = [0, 0];
  const append = (buffer, length) => {
    const offset = lengths[buffer];
    lengths[buffer] += length + (-length & 3);
    return offset;
  };
  json.bufferViews = json.bufferViews.map((view, index) => {
    const { stride, filter, elements } = views.find((entry) => entry.view === index) ?? {};
    const plain = elements ?? asset.stored(index);
    const count = plain.length / stride;
    const bytes = stride
      ? MeshoptEncoder.encodeGltfBuffer(plain, count, stride, 'ATTRIBUTES', version)
      : plain;
    pieces.push(bytes, Buffer.alloc(-bytes.length & 3));
    const place = { buffer: 0, byteOffset: append(0, bytes.length), byteLength: bytes.length };
    if (!stride) return { ...view, ...place };
    const packed = { ...place, byteStride: stride, count, mode: 'ATTRIBUTES', filter };
    return {
      ...view,
      buffer: 1,
      byteOffset: append(1, plain.length),
      extensions: { [name]: packed },
    };
  });
  json.buffers = lengths.map((byteLength) => ({ byteLength }));
  json.buffers[1].extensions = { [name]: { fallback: true } };
  json.extensionsUsed = [...(json.extensionsUsed ?? []), name];
  json.extensionsRequired = [name];
  return packGlb(JSON.stringify(json), Buffer.concat(pieces));
}
