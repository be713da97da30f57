// A packed file as standard glTF: by the judge's own reader, and by keytrim's --no-pack.
// @ts-nocheck
import { execFileSync } from 'node:child_process';
import { basename, dirname, join } from 'node:path';
import { Asset } from './asset.mjs';
import { readClips } from './clip.mjs';
import { unpackAsset } from './packed.mjs';

const extensionOf = ({ json }) => json.extensions?.KEYTRIM_animation;

/** An asset whose clips and nodes can be read. Its meshes stay behind. */
export function unpacked(asset) {
  const { json, data } = unpackAsset(asset.json, asset.view(extensionOf(asset).bufferView));
  json.buffers.at(-1).uri = `data:;base64,${Buffer.from(data).toString('base64')}`;
  return new Asset(Buffer.from(JSON.stringify(json)), asset.folder);
}

const sameFloats = (a, b) =>
  a.length === b.length && a.every((x, i) => Object.is(Math.fround(x), Math.fround(b[i])));

const sameTrack = (a, b) =>
  ['node', 'path', 'interpolation'].every((key) => a[key] === b[key]) &&
  sameFloats(a.times, b.times) &&
  sameFloats(a.values, b.values);

const allMatch = (a, b, same) => a.length === b.length && a.every((item, i) => same(item, b[i]));

/**
 * Opens an output to be judged. If it is packed, that is what --no-pack writes beside it, which must
 * have exactly the keys that the judge decodes.
 */
export function openPlayable(keytrim, path) {
  const asset = Asset.open(path);
  if (!extensionOf(asset)) return asset;
  const plainPath = join(dirname(path), `plain-${basename(path)}`);
  execFileSync(keytrim, [path, '-o', plainPath, '--no-pack'], { stdio: 'pipe' });
  const plain = Asset.open(plainPath);
  const [ours, theirs] = [unpacked(asset), plain].map(readClips);
  if (!allMatch(ours, theirs, (a, b) => allMatch(a.tracks, b.tracks, sameTrack)))
    throw new Error('--no-pack gives other keys than the stream holds');
  return plain;
}
