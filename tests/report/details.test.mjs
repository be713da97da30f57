// What the HTML report must not hide: every morph target, each error's own limit, and the reason
// for a failure.
import assert from 'node:assert/strict';
import { figure } from '../../examples/figure/figure.mjs';
import { unpackCharts } from '../../src/report/web/data.js';
import { formatAmount } from '../../src/report/web/format.js';
import { Motion } from '../../src/report/web/poses.js';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import { asset, baked as bakedKeys, split } from '../unity/clip.mjs';
import { prefab } from '../unity/prefab.mjs';
import { armFolder, openArm, openReport, page, redraws, settled, test, textOf } from './page.mjs';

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
  assert.equal(await textOf('.curve .off'), 'off by 0.2 mm');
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
  await open({ 'a.glb': model.glb() }, ['a.glb', '--tolerance', '50mm']);
  await page.click('#worst .joint:has-text("joint2")');
  assert.match(await textOf('#tracks h4'), /^The tracks that move joint2/);
  assert.deepEqual(await textsOf('.track .name'), ['joint0']);
});

test('a search matches each word, and says when nothing does', async () => {
  await openArm();
  await page.fill('#track-filter', 'ROT joint1');
  assert.deepEqual(await textsOf('.track .name'), ['joint1']);
  await page.fill('#track-filter', 'tail');
  assert.equal(await textOf('#timeline .none'), 'None found.');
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
  const { poses } = await unpackCharts(JSON.parse(await textOf('#report')).files[0].charts[0]);
  const place = new Motion(poses, 1).at(1)[poses.points.findIndex(({ name }) => name === 'Hand')];
  assert.ok(Math.hypot(place[0], place[1] - 1) < 0.01, `${place}`);
  await page.selectOption('#joint', 'Hand');
  assert.match(await textOf('#tracks h4'), /^The tracks that move Hand/);
});

/** A model whose nodes each rise in their clips by a height that `clips` gives. */
function rising(clips) {
  const model = new Model();
  const nodes = { body: model.node({ name: 'body' }), hand: model.node({ name: 'hand' }) };
  for (const [name, heights] of Object.entries(clips)) {
    const track = ([node, height]) =>
      baked(nodes[node], 'translation', [0, 1], (t) => [0, t * (1 + height), 0]);
    model.clip(name, Object.entries(heights).map(track));
  }
  return model.glb();
}

test('a clip that fails on a joint’s rule stands against that limit, and comes first', async () => {
  const files = {
    'a.glb': rising({ fine: { body: 0, hand: 0 }, bad: { body: 0, hand: 0 } }),
    'b.glb': rising({ fine: { body: 0.009, hand: 0 }, bad: { body: 0.004, hand: 0.002 } }),
  };
  await open(files, ['compare', 'a.glb', 'b.glb', '--tolerance', '10mm', '--joint', 'hand=1mm'], 1);
  assert.match(await textOf('#clip-table [aria-current]'), /^bad.*2 mm 200%.*hand at 1 s/);
  assert.match(await textOf('#totals'), /Nearest to its limit2 mmof 1 mm allowed/);
});

/** Checks that every figure for each clip's worst error and slide is the same, and that Worst goes there. */
async function assertOneFigure() {
  const [{ clips }] = JSON.parse(await textOf('#report')).files;
  for (const { world, planted, name } of clips) {
    await page.click(`#clip-table td:first-child:has-text("${name}")`);
    await settled();
    const [error, slide] = [world, planted].map((peak) => formatAmount(peak.error, 'm'));
    assert.ok((await textOf('[aria-label="Worst joints"] .joint')).includes(error), name);
    assert.ok((await textOf('#error-caption')).includes(`peaks at ${error}`), name);
    if (planted.target)
      assert.ok((await textOf('[aria-label="Planted joints"] .joint')).includes(slide), name);
    await page.press('#scrubber', 'Home');
    await page.click('#to-worst');
    assert.deepEqual(
      [await textOf('#time'), await page.inputValue('#joint')],
      [`${world.time.toFixed(3)} s`, world.target],
    );
  }
}

test('a slide or an error has one figure, and says if clips were played together', async () => {
  await open({ 'a.glb': figure().glb() }, ['a.glb', '--tolerance', '4mm']);
  await assertOneFigure();
  const nested = (drift) => {
    const model = new Model();
    const [head, eye] = model.chain(2);
    const jaw = model.node({ name: 'jaw', parent: head });
    const move = (node, by, at) => [
      baked(node, 'translation', frames(31), (t) => [
        t + drift * by * Math.max(0, 1 - 5 * Math.abs(t - at)),
        0,
        0,
      ]),
    ];
    model.clip('nod', move(head, 1, 0.5));
    model.clip('look', move(eye, 3, 0.5));
    model.clip('chew', move(jaw, 2, 0.6));
    return model.glb();
  };
  await open({ 'a.glb': nested(0), 'b.glb': nested(0.001) }, ['compare', 'a.glb', 'b.glb']);
  assert.match(await textOf('#facts'), /Largest error4 mmlook, .*played together/);
  assert.match(await textOf('#clip-note'), /played together/);
  await assertOneFigure();
});

test('morph targets rank by how far the mesh moves, and a search finds them', async () => {
  const face = (drift) => {
    const model = new Model();
    const morphs = [0.001, 0.1, 1].map((reach) => Array(3).fill([0, 0, reach]));
    const mesh = model.mesh({ positions: [0, 0, 0, 1, 0, 0, 0, 1, 0], morphs });
    model.json.meshes[mesh].extras = { targetNames: ['twitch', 'jawOpen', 'unused'] };
    const weights = (time) => [time / 2 + 10 * drift, time / 2 + drift, 0];
    model.clip('talk', [
      baked(model.node({ mesh, scale: [2, 2, 2] }), 'weights', frames(9), weights),
    ]);
    return model.glb();
  };
  await open({ 'a.glb': face(0), 'b.glb': face(0.01) }, ['compare', 'a.glb', 'b.glb']);
  assert.deepEqual(await textsOf('.curve .name'), ['jawOpen', 'twitch', 'difference']);
  assert.deepEqual(await textsOf('.curve .off'), ['off by 2 mm', 'off by 0.2 mm', '']);
  await page.fill('#track-filter', 'TWIT');
  assert.deepEqual(await textsOf('.curve .name'), ['twitch', 'difference']);
  await page.fill('#track-filter', 'unused');
  assert.match(await textOf('.curves'), /Constant: unused 0/);
});

test('a dropped clip is said to be removed', async () => {
  await openReport(armFolder(), ['arm.glb', '--drop-clips', 'sway']);
  assert.notEqual(await textOf('#clip-heading'), 'Clip sway');
  await page.click('#clip-table td:has-text("sway (removed)")');
  assert.equal(
    await textOf('#file-note'),
    'The clip sway is removed from the file, so it has no charts.',
  );
});

test('a folder opens on its worst clip', async () => {
  const blips = (keys, heights) => {
    const model = new Model();
    const node = model.node();
    for (const [name, height] of Object.entries(heights)) {
      model.clip(name, [
        baked(node, 'translation', frames(keys), (t, key) => [t, key === 9 ? height : 0, 0]),
      ]);
    }
    return model.glb();
  };
  const files = {
    'long.glb': blips(900, { a: 0.002 }),
    'short.glb': blips(30, { b: 0.001, c: 0.007 }),
  };
  await open(files, ['.', '--tolerance', '10mm', '--keep-values']);
  assert.deepEqual(
    [await textOf('#file-heading'), await textOf('#clip-heading')],
    ['short.glb', 'Clip c'],
  );
});
