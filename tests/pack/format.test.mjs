// The packed format is stored in people's files. What is in streams/ must decode to the same values
// for ever, in every reader: add to it, but never write it again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { project } from '../cli/fixtures.mjs';
import { readStream } from '../judge/gltf/packed.mjs';
import { unpack } from '../players/loaders.mjs';
import { open } from '../support/judge.mjs';
import { ROOT, temporaryFolder } from '../support/program.mjs';

const STREAMS = join(ROOT, 'tests/pack/streams');

const exactly = ({ node, path, interpolation, times, values }) => ({
  node,
  path,
  interpolation,
  times: Array.from(times, Math.fround),
  values: Array.from(values, Math.fround),
});

/** Each clip's channels in a standard GLB. */
function channelsOf(bytes) {
  const asset = open(bytes);
  return asset.json.animations.map(({ channels, samplers }) =>
    channels.map(({ sampler, target: { node, path } }) => {
      const { input, output, interpolation = 'LINEAR' } = samplers[sampler];
      const [times, values] = [asset.accessor(input), asset.accessor(output)];
      return exactly({
        node,
        path: path === 'pointer' ? undefined : path,
        interpolation,
        times,
        values,
      });
    }),
  );
}

const streamOf = (asset) => asset.stored(asset.json.extensions.KEYTRIM_animation.bufferView);

for (const name of readdirSync(STREAMS).filter((name) => name.endsWith('.glb'))) {
  const packed = readFileSync(join(STREAMS, name));
  const text = readFileSync(join(STREAMS, name.replace('.glb', '.json')), 'utf8');
  const expected = JSON.parse(text).map((clip) => clip.map(exactly));

  test(`${name} has its values in keytrim, the web's decoder and the judge's`, async () => {
    const plain = project({ [name]: packed }).succeed(name, '--no-pack', '-o', '-').stdoutBytes;
    assert.deepEqual(channelsOf(plain), expected);
    assert.deepEqual(channelsOf(await unpack(packed)), expected);
    const clips = readStream(streamOf(open(packed)), open(packed).json.nodes);
    assert.deepEqual(
      clips.map((clip) => clip.map(exactly)),
      expected,
    );
  });
}

test('the decoder compiles alone as C99', () => {
  const names = ['unpack.c', 'unpack.h'];
  const cwd = temporaryFolder(
    Object.fromEntries(
      names.map((name) => [name, readFileSync(join(ROOT, 'src/pack/decoder', name))]),
    ),
  );
  const flags = ['-std=c99', '-pedantic-errors', '-Wall', '-Wextra', '-Werror'];
  execFileSync('cc', [...flags, '-shared', '-fPIC', '-Wl,--no-undefined', 'unpack.c', '-lm'], {
    cwd,
  });
});
