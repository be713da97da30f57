// What the HTML report must not hide: every morph target, each error's own limit, and the reason
// for a failure.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { unpackCharts } from '../../src/report/web/data.js';
import { Motion } from '../../src/report/web/poses.js';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import { asset, baked as bakedKeys, split } from '../unity/clip.mjs';
import { prefab } from '../unity/prefab.mjs';
import { openArm, openReport, page, redraws, textOf } from './page.mjs';

const textsOf = (selector) => page.locator(selector).allTextContents();
const open = (files, args, status) => openReport(temporaryFolder(files), args, status);

test('every morph target is listed by name with its error, the worst first', async () => {
  const names = Array.from({ length: 20 }, (_, i) => `shape${i}`);
  const face = (drift) => {
    const model = new Model();
    const morphs = names.map(() => Array(3).fill([0, 0, 0.01]));
    const mesh = model.mesh({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0], morphs });
    model.json.meshes[mesh].extras = { targetNames: names };
    const weights = (time) => names.map((_, i) => time / 2 + drift * (i + 1));
    model.clip('talk', [baked(model.node({ mesh }), 'weights', frames(9), weights)]);
    return model.glb();
  };
  await open({ 'a.glb': face(0), 'b.glb': face(0.001) }, ['compare', 'a.glb', 'b.glb']);
  assert.deepEqual(await textsOf('.curve .name'), [...[...names].reverse(), 'difference']);
  assert.equal(await textOf('.curve .off'), 'error 0.02');
});

test('a planted figure has its limit and its clip, and leads to the foot', async () => {
  const { planted } = await open({ 'a.glb': figure().glb() }, ['a.glb', '--tolerance', '4mm']);
  const fact = page.locator('#facts div', { hasText: 'Planted slide' });
  assert.match(await fact.textContent(), new RegExp(`of 1 mm allowed${planted.clip}, `));
  await fact.getByRole('button').click();
  await page.waitForFunction((name) => location.hash.includes(name), planted.target);
  assert.equal(await page.inputValue('#joint'), planted.target);
  assert.ok(await redraws('#skeletons', () => page.press('#skeletons', 'Shift+ArrowLeft')));
  assert.ok(await redraws('#skeletons', () => page.click('#to-body')));
});

test('each error stands against its own limit, and as a share of it', async () => {
  const files = { 'arm.glb': swayingArm().glb(), 'other.glb': swayingArm({ keys: 31 }).glb() };
  await open(files, ['.', '--tolerance', '1mm', '--joint', 'joint2=10mm']);
  const rows = (await textsOf('#worst ol:first-of-type .joint > :nth-child(3)')).map((text) =>
    text.match(/([\d.]+) mm of (\d+) mm/),
  );
  assert.ok(rows.every(([, error, limit]) => Number(error) <= Number(limit)));
  assert.deepEqual([...new Set(rows.map((row) => row[2]))].sort(), ['1', '10']);
  for (const table of ['#file-table', '#clip-table']) {
    assert.match(await textOf(`${table} .share`), /^(100|\d\d)%$/);
  }
  assert.match(await textOf('#totals button'), /(arm|other)\.glb$/);
});

test('a comparison that fails says why first, and unrelated files match nothing', async () => {
  const moving = (clip, name, reach) => {
    const model = new Model();
    const place = (time) => [reach * time, 0, 0];
    model.clip(clip, [baked(model.node({ name }), 'translation', [0, 1], place)]);
    model.clip(`${clip} again`, [baked(0, 'translation', [0, 1], place)]);
    return model.glb();
  };
  const files = {
    'a.glb': moving('go', 'box', 1),
    'b.glb': moving('go', 'box', 1.5),
    'c.glb': moving('fly', 'bird', 1),
  };
  await open(files, ['compare', 'a.glb', 'b.glb', '--tolerance', '1mm'], 1);
  assert.match(await textOf('header #failures'), /box.*500 mm|500 mm.*box/);
  await open(files, ['compare', 'a.glb', 'c.glb']);
  assert.match(await textOf('#totals'), /Largest errorUnknownnothing matched/);
});

test('a joint with no tracks lists those that move it', async () => {
  const model = new Model();
  const [shoulder] = model.chain(3, { step: 1 });
  const swing = (time) => turn([0, 0, 1], Math.sin(4 * time));
  model.clip('swing', [baked(shoulder, 'rotation', frames(61), swing)]);
  await open({ 'a.glb': model.glb() }, ['a.glb', '--tolerance', '5mm']);
  await page.click('#worst .joint:has-text("joint2")');
  assert.match(await textOf('#tracks h4'), /^The tracks that move joint2/);
  assert.deepEqual(await textsOf('.track .name'), ['joint0']);
});

test('a search matches each word, and says when nothing does', async () => {
  await openArm();
  await page.fill('#track-filter', 'ROT joint1');
  assert.deepEqual(await textsOf('.track .name'), ['joint1']);
  await page.fill('#track-filter', 'tail');
  assert.equal(await textOf('#no-tracks'), 'None found.');
});

test('rotations are in degrees, and times in frames too', async () => {
  await openArm();
  await page.fill('#scrubber', '0.5');
  assert.match(await textOf('.curve-label'), /\d° → .*\d°/);
  assert.match(await textOf('#clip'), /1\.000 s frame 30 at 30 fps/);
});

test('a Unity curve is listed once, and its rig is posed by it', async () => {
  const keys = bakedKeys(31, (time) => turn([0, 0, 1], (time * Math.PI) / 2));
  const clip = { rotation: [{ path: 'Arm', keys }], editor: split(keys, 'm_LocalRotation', 'Arm') };
  const arm = { name: 'Arm', children: [{ name: 'Hand', position: [1, 0, 0] }] };
  const files = { 'a.anim': asset(clip), 'a.prefab': prefab({ name: 'Body', children: [arm] }) };
  await open(files, ['a.anim', '--rig', 'a.prefab', '--tolerance', '1mm']);
  assert.equal(await page.locator('.track').count(), 1);
  assert.match(await textOf('#clip-note'), /editor's copy of this motion, in 4 curves/);
  const { poses } = await unpackCharts(JSON.parse(await textOf('#report')).charts[0].packed);
  const { place } = new Motion(poses, 1).at(1)[poses.names.indexOf('Hand')];
  assert.ok(Math.hypot(place[0], place[1] - 1) < 0.01, `${place}`);
  await page.selectOption('#joint', 'Hand');
  assert.match(await textOf('#tracks h4'), /^The tracks that move Hand/);
});
