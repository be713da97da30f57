// Which files count as a model's buffers, and which of their bytes reach an output.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertFaithful, open } from '../support/judge.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { straight, triangle } from './support.mjs';

const SECRET = 'not for the web';

/** A folder with in/hero.gltf, whose buffer is at `uri`, after `change` has had its JSON. */
function project(model, uri, files, change = () => {}) {
  const { json } = open(model.glb());
  json.buffers[0].uri = uri;
  change(json);
  return temporaryFolder({ 'in/hero.gltf': JSON.stringify(json), 'out/.keep': '', ...files });
}

const trimIn = (cwd) => run(['in/hero.gltf', '-o', 'out/hero.gltf'], { cwd });

function assertNoSecret(folder) {
  for (const name of readdirSync(join(folder, 'out')))
    assert(!readFileSync(join(folder, 'out', name)).includes(SECRET), `${name} has it`);
}

test('a buffer that no view uses is not copied, and still resolves', () => {
  const model = triangle(straight(0));
  const files = { 'in/hero.bin': model.binary(), 'in/notes.bin': SECRET };
  const folder = project(model, 'hero.bin', files, (json) =>
    json.buffers.push({ uri: 'notes.bin', byteLength: SECRET.length }),
  );
  assert.equal(trimIn(folder).status, 0);
  assertNoSecret(folder);
  const { buffers } = JSON.parse(readFileSync(join(folder, 'out/hero.gltf')));
  assert.equal(buffers[1].uri, '../in/notes.bin');
});

test('bytes past byteLength stay behind, whether or not the buffer changes', async () => {
  for (const model of [triangle(straight(0)), triangle()]) {
    const bytes = Buffer.concat([model.binary(), Buffer.from(SECRET)]);
    const folder = project(model, 'hero.bin', { 'in/hero.bin': bytes });
    assert.equal(trimIn(folder).status, 0);
    assertNoSecret(folder);
    await assertFaithful(join(folder, 'in/hero.gltf'), join(folder, 'out/hero.gltf'));
  }
});

test('a file with neither the name nor the size of a buffer is refused', () => {
  const model = triangle(straight(0));
  const files = { 'in/hero.bin': model.binary(), 'in/notes.txt': `${SECRET}, and more of it` };
  const folder = project(model, 'hero.bin', files, (json) => {
    json.buffers.push({ uri: 'notes.txt', byteLength: SECRET.length });
    json.bufferViews.push({ buffer: 1, byteLength: SECRET.length });
  });
  const { status, stderr } = trimIn(folder);
  assert.equal(status, 2);
  assert.match(stderr, /buffers\[1\].*notes\.txt/);
  assertNoSecret(folder);
});

test('a query or fragment is no part of the name, but a bare mark in a name is', () => {
  const model = triangle(straight(0));
  const uris = { 'hero.bin?v=2': 'hero.bin', 'hero.bin#a': 'hero.bin', 'a#1.bin': 'a#1.bin' };
  for (const [uri, name] of Object.entries(uris)) {
    const cwd = project(model, uri, { [`in/${name}`]: model.binary() });
    succeed(['in/hero.gltf', '-o', 'out/hero.gltf'], { cwd });
    succeed(['compare', 'in/hero.gltf', 'out/hero.gltf'], { cwd });
  }
});
