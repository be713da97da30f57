// Indices that keytrim cannot see: those of clips that go, and of accessors that must stay put.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { open } from '../support/judge.mjs';
import { packGlb } from '../support/model.mjs';
import { run, temporaryFolder } from '../support/program.mjs';
import { edited, FEWEST_KEYS, straight, triangle, trim, trimUnjudged } from './support.mjs';

/** The exit status of dropping the second of three clips, with this JSON text as a node's extras. */
function dropWith(extras) {
  const model = triangle();
  for (const name of ['Idle', 'Walk', 'Run']) model.clip(name, [straight(0)]);
  model.json.nodes[0].extras = 'EXTRAS';
  const text = JSON.stringify(open(model.glb()).json).replace('"EXTRAS"', extras);
  const cwd = temporaryFolder({ 'in.glb': packGlb(text, model.binary()) });
  return run(['in.glb', '--drop-clips', 'Walk'], { cwd }).status;
}

test('a clip cannot go if its index or a later one may be stored', () => {
  for (const extras of [
    '{"animations":{"a":0,"b":2}}',
    '{"animations":{"2":{"loop":true}}}',
    '{"clips":[{"index":1}]}',
    '{"clipMap":{"a":[[2]]}}',
    '{"\\u0061nimation":2}',
    '{"states":{"run":2}}',
    '{"states":[{"name":"Run","at":2}]}',
    '{"target":"\\/animations\\/2\\/extras"}',
    '{"target":"#%2Fanimations%2F1"}',
    '{"/animations/{clip}":true}',
  ])
    assert.equal(dropWith(extras), 2, extras);
});

test('other numbers, and the indices of earlier clips, do not keep it', () => {
  for (const extras of [
    '{"animations":{"idle":0,"fps":30}}',
    '{"target":"/animations/0"}',
    '{"icon":"/animations/walk.png"}',
    '{"name":"Run","speed":1}',
    '{"clipping":2}',
  ])
    assert.equal(dropWith(extras), 0, extras);
});

test('accessors that only hold a place have a view', async () => {
  const model = triangle(straight(0), straight(0, 'scale'));
  model.accessor([1], 'SCALAR');
  model.use('VENDOR_unknown');
  const { json } = await trim(model, { flags: FEWEST_KEYS });
  assert.equal(json.accessors.length, model.json.accessors.length);
  assert(json.accessors.every(({ bufferView }) => json.bufferViews[bufferView]));
});

test('a clip that has only a name stays, and the others are trimmed', () => {
  const bytes = edited(triangle(straight(0)), (json) => json.animations.unshift({ name: 'bare' }));
  const { animations, accessors } = open(trimUnjudged(bytes).bytes).json;
  assert.deepEqual(animations[0], { name: 'bare' });
  assert.equal(accessors[animations[1].samplers[0].input].count, 2);
});
