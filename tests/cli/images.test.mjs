// --copy-images.
import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { writeFiles } from '../support/program.mjs';
import { arm, BIN, project } from './fixtures.mjs';

/** A model at `path`.gltf with its buffer, and images at these URIs. */
function model(path, ...uris) {
  const json = JSON.parse(arm.gltf(`${path.split('/').at(-1)}.bin`));
  const images = uris.map((uri) => ({ uri }));
  return { [`${path}.gltf`]: JSON.stringify({ ...json, images }), [`${path}.bin`]: BIN };
}

/** Each image of a model, as a browser would find it: its path, and its content. */
const imagesOf = (p, path) =>
  JSON.parse(p.read(path)).images.map(({ uri }) => {
    const found = join(dirname(path), decodeURIComponent(uri.split('?')[0]));
    return [found, String(p.read(found))];
  });

test('a folder becomes complete, wherever its images lay', () => {
  const p = project({
    ...model('in/a/hero', 'sk%C3%AFn%201.png', '../maps/both.jpg?v=2', '../../shared/far.ktx2'),
    ...model('in/foe', 'maps\\both.jpg'),
    ...{ 'in/a/skïn 1.png': 'skin', 'in/maps/both.jpg': 'both', 'shared/far.ktx2': 'far' },
    'in/unused.png': '',
  });
  p.succeed('in', '-o', 'out', '--copy-images');
  assert.deepEqual(imagesOf(p, 'out/a/hero.gltf'), [
    ['out/a/skïn 1.png', 'skin'],
    ['out/maps/both.jpg', 'both'],
    ['out/external/shared/far.ktx2', 'far'],
  ]);
  assert.deepEqual(imagesOf(p, 'out/foe.gltf'), [['out/maps/both.jpg', 'both']]);
  const once = p.snapshot();
  assert.ok(!once['out/unused.png']);

  writeFiles(p.cwd, { 'in/maps/both.jpg': 'repainted' });
  p.succeed('in', '-o', 'out', '--copy-images');
  assert.equal(String(p.read('out/maps/both.jpg')), 'repainted');
  assert.deepEqual(Object.keys(p.snapshot()), Object.keys(once));
});

test("models from different folders keep their own images, and spare another's", () => {
  const p = project({
    ...model('a/x', 't.png'),
    ...model('b/y', 't.png'),
    'a/t.png': 'a',
    'b/t.png': 'b',
  });
  p.succeed('a/x.gltf', 'b/y.gltf', '-o', 'out', '--copy-images');
  assert.deepEqual(imagesOf(p, 'out/x.gltf'), [['out/x.gltf.images/t.png', 'a']]);
  assert.deepEqual(imagesOf(p, 'out/y.gltf'), [['out/y.gltf.images/t.png', 'b']]);
  p.refuse(/y\.gltf needs the other image/, 'a/x.gltf', '-o', 'b/x.gltf', '--copy-images');
  p.succeed('a/x.gltf', '-o', 'a/small.gltf', '--copy-images');
  assert.deepEqual(imagesOf(p, 'a/small.gltf'), [['a/t.png', 'a']]);
});

test('a model whose image cannot be copied leaves nothing, and URLs are left alone', () => {
  const urls = ['https://example.com/a.png', 'data:image/png;base64,AAAA'];
  const p = project({
    ...model('in/gone', 'deep/here.png', 'gone.png'),
    ...model('in/page', 'index.html'),
    ...model('in/far', '../far.png'),
    ...model('in/web', ...urls),
    ...{ 'in/deep/here.png': '', 'in/index.html': '', 'far.png': '' },
  });
  const copying = ['-o', 'out/', '--copy-images'];
  p.refuse(/gone\.png: cannot read it/, 'in/gone.gltf', ...copying);
  p.refuse(/index\.html: not named as an image/, 'in/page.gltf', ...copying);
  p.refuse(/far\.png: outside/, 'in/far.gltf', '--confine', 'in', ...copying);
  p.refuse(/needs -o/, 'in/web.gltf', '--in-place', '--copy-images');
  p.refuse(/stream/, 'in/web.gltf', '-o', '-', '--copy-images');
  p.succeed('in/web.gltf', ...copying);
  assert.deepEqual(
    JSON.parse(p.read('out/web.gltf')).images.map(({ uri }) => uri),
    urls,
  );
});
