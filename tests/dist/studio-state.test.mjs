// The studio never shows one thing while its file holds another, whatever is done in whatever order.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { swayingArm } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { touchOn } from '../report/page-touch.mjs';
import { asset, baked, split } from '../unity/clip.mjs';
import {
  assertSameBytes,
  colours,
  download,
  downloadedFiles,
  drop,
  enter,
  goTo,
  open,
  page,
  pick,
  press,
  refusalOf,
  runCommand,
  settled,
  textOf,
  WINDOW,
} from './studio-page.mjs';
import {
  avatar,
  face,
  farPivot,
  foreignMesh,
  glossySquare,
  greenImage,
  headAndToe,
  heavyArm,
  square,
  texturedSquare,
  unityArm,
  unityOthers,
} from './studio-samples.mjs';

const arm = (options) => ({ 'arm.glb': swayingArm(options).glb() });
const summaryOf = (files, ...args) =>
  JSON.parse(succeed([...args, '--json'], { cwd: temporaryFolder(files) }).stdout).files[0];
const boxOf = (selector) => page.locator(selector).first().boundingBox();
const PHONE = { width: 390, height: 700 };

// Settings outlast a file, and so would outlast a test.
beforeEach(async () => {
  await page.setViewportSize(WINDOW);
  await settled();
  await page.evaluate(() => {
    for (const [id, value] of Object.entries({ player: '', tolerance: '0.1%' })) {
      const field = Object.assign(document.getElementById(id), { value });
      for (const type of ['input', 'change', 'blur']) field.dispatchEvent(new Event(type));
    }
  });
});

async function tighten(joint) {
  await page.selectOption('#picked', joint);
  await press(`Add ${joint}`);
  await settled();
}

test('Worst goes to the clip, moment and joint of the current result', async () => {
  const files = { 'two.glb': headAndToe().glb() };
  await open(files);
  assert.equal(await textOf('#clips [aria-current] td'), 'Idle');
  await page.fill('#tolerance', '1%');
  await press('Worst moment');
  await settled();
  const { world } = summaryOf(files, 'two.glb', '--tolerance', '1%');
  assert.deepEqual([world.clip, world.target], ['Walk', 'toe']);
  assert.deepEqual(
    [
      await textOf('#clips [aria-current] td'),
      await page.inputValue('#picked'),
      await textOf('#time'),
    ],
    [world.clip, world.target, `${world.time.toFixed(3)} s`],
  );
});

test('Zoom to joint shows the part of a face that is off', async () => {
  await open({ 'face.glb': face().glb() });
  await enter('#tolerance', '0.5%');
  await press('Worst moment');
  await press('Zoom to joint');
  const [, after] = await colours();
  assert.ok(after.solid > 1000 && after.red > 0.2 * after.solid, JSON.stringify(after));
});

test('an error at a pivot, far from the surface, is told as such', async () => {
  await open({ 'eye.glb': farPivot().glb() });
  await enter('#tolerance', '10%');
  await press('Worst moment');
  assert.match(await textOf('#place-note'), /of ball are at its pivot.*surface is then off by/);
});

test('a budget is for the whole download, and tells of the rest and of a ruinous tolerance', async () => {
  const files = { 'heavy.glb': heavyArm().glb() };
  const sizeAt = (tolerance) =>
    gzipSync(
      succeed(['heavy.glb', '-o', '-', '--tolerance', tolerance], { cwd: temporaryFolder(files) })
        .stdoutBytes,
    ).length;
  await open(files);
  for (const [tolerance, ruinous] of [
    ['0.05%', false],
    ['3%', true],
  ]) {
    const budget = sizeAt(tolerance) + 100;
    await enter('#budget', `${budget / 1000}`);
    const size = gzipSync(await assertSameBytes(files)).length;
    assert.ok(size <= 1.005 * budget && size > 0.95 * budget, `${size} for ${budget}`);
    assert.match(await textOf('#budget-note'), /the rest weigh 2\d(\.\d)? kB gzipped/);
    assert.equal(/which will show/.test(await textOf('#budget-note')), ruinous);
  }
  await enter('#budget', '15');
  assert.match(await textOf('#refusal'), /^Nothing fits 15(\.0)? kB.*shrinks only the animation/);
});

test('a tighter joint is never looser than the tolerance, a budget or the joint above', async () => {
  const files = arm({ keys: 121 });
  await open(files);
  await enter('#tolerance', '1%');
  await tighten('joint2');
  assert.match(await textOf('#command'), /--joint joint2=2\.1mm/);
  for (const [field, value] of [
    ['#tolerance', '0.01%'],
    ['#budget', '100'],
  ]) {
    await enter(field, value);
    assert.doesNotMatch(await textOf('#command'), /--joint/);
    assert.match(await page.innerText('#rules'), /Not in use/);
  }
  await enter('#tolerance', '0.01%');
  const cwd = temporaryFolder({ ...files, 'out.glb': (await download()).bytes });
  succeed(['compare', 'arm.glb', 'out.glb', '--tolerance', '0.01%'], { cwd });

  await enter('#tolerance', '1%');
  await tighten('joint1');
  await enter('[aria-label="Tolerance of joint1"]', '0.5mm');
  assert.deepEqual((await textOf('#command')).match(/joint\d=\S+/g), ['joint1=0.5mm']);
  for (const joint of ['joint1', 'joint2']) await press(`Remove ${joint}`);
});

test('the field and the result agree after a drop, with or without Enter', async () => {
  await page.fill('#tolerance', 'lossless');
  await open(arm(), drop);
  assert.equal(await page.inputValue('#tolerance'), 'Lossless');
  assert.ok(
    (await download()).bytes.equals(
      succeed(['arm.glb', '-o', '-'], { cwd: temporaryFolder(arm()) }).stdoutBytes,
    ),
  );
  await open(unityOthers());
  await enter('#tolerance', '0.01abs');
  await open(arm(), drop);
  assert.equal(await page.inputValue('#tolerance'), '0.1%');
  assert.match(await textOf('#command'), /--tolerance 0\.1% /);
});

test('Download takes a value that was just typed, even after a refusal', async () => {
  await open(arm());
  const cwd = temporaryFolder(arm());
  for (const tolerance of ['3mm', '5mm']) {
    await page.fill('#tolerance', tolerance);
    const { bytes } = await download(() => page.click('#download', { force: true }));
    assert.ok(
      bytes.equals(succeed(['arm.glb', '-o', '-', '--tolerance', tolerance], { cwd }).stdoutBytes),
    );
    await enter('#tolerance', 'much');
  }
});

test('a refused file leaves all as it was', async () => {
  await open({ 'a.glb': square('node').glb(), ...arm() });
  await refusalOf(() => drop({ 'cut.glb': 'glTF' }));
  await refusalOf(() => drop({ 'b.gltf': square('node').gltf('absent.bin') }));
  assert.equal(await page.inputValue('#models'), 'a.glb');
  await open('arm.glb', (path) => page.selectOption('#models', path));
  await assertSameBytes(arm());
});

test('the settings stay when a texture, a rig or another clip follows', async () => {
  const model = texturedSquare('green.ktx2');
  model.clip('other', [{ node: 0, path: 'scale', times: [0, 1], values: [1, 1, 1, 2, 2, 2] }]);
  await open({ 'square.gltf': model.gltf() });
  await enter('#tolerance', '2mm');
  await page.selectOption('#player', 'godot');
  await page.getByLabel('Keep other').uncheck();
  await settled();
  await tighten('square');
  const config = await textOf('#config');
  await open({ 'green.ktx2': greenImage() }, drop);
  assert.equal(await textOf('#config'), config);

  const { 'body.prefab': prefab, 'swing.anim': clip } = unityArm();
  await open({ 'swing.anim': clip });
  await open({ 'body.prefab': prefab });
  await page.click('#tighten');
  await settled();
  const ruled = await textOf('#config');
  assert.match(ruled, /"tolerance": "2mm",\s*"joint"/);
  await open({ 'again.anim': clip });
  assert.equal(await textOf('#config'), ruled);
});

test('a prefab is the rig only of the clips that it fits', async () => {
  await open(unityArm());
  for (const [name, clip] of Object.entries(unityOthers())) {
    await open({ [name]: clip });
    assert.equal(await page.inputValue('#rigs'), '');
    assert.match(await textOf('#command'), /trimmed\.anim --curve-tolerance 0\.1% /);
    assert.match(await textOf('#meaning'), /^No curve strays/);
  }
  await open({ 'swing.anim': unityArm()['swing.anim'] });
  assert.equal(await page.inputValue('#rigs'), 'body.prefab');
});

test('0.5° bounds rotations and muscles, and is no tolerance for a model', async () => {
  const { 'bow.anim': humanoid } = unityOthers();
  for (const files of [unityArm(), { 'bow.anim': humanoid }]) {
    await open(files);
    await enter('#tolerance', '0.5°');
    assert.match(await textOf('#meaning'), /^No rotation strays more than 0\.5°/);
    await assertSameBytes(files);
  }
  await open(arm());
  await enter('#tolerance', '0.5°');
  assert.match(await textOf('#refusal'), /^“0\.5°” is no tolerance here\. Type a distance/);
});

test('a finger scrolls from the chart of sizes, and a tap on it chooses', async () => {
  await page.setViewportSize(PHONE);
  await page.locator('#sizes').scrollIntoViewIfNeeded();
  const touch = await touchOn(page, '#sizes');
  const top = await page.evaluate(() => scrollY);
  await touch.swipe([-100, 0], [-104, -120]);
  await page.waitForFunction((from) => scrollY > from, top);
  const hasStopped = () => globalThis.lastScroll === (globalThis.lastScroll = scrollY);
  await page.waitForFunction(hasStopped, null, { polling: 300 });
  assert.equal(await page.inputValue('#tolerance'), '0.1%');
  await page.tap('#sizes', { position: { x: 9, y: 50 } });
  assert.equal(await page.inputValue('#tolerance'), 'Lossless');
});

test('a drop shows at once, and no name stands over another model', async () => {
  await open(arm());
  const seen = await page.evaluateHandle(() => {
    const log = [];
    const text = (id) => document.getElementById(id).textContent;
    const note = () =>
      log.push([
        text('loading'),
        text('title'),
        document.getElementById('model').hidden,
        text('totals'),
      ]);
    new MutationObserver(note).observe(document.body, { subtree: true, childList: true });
    return log;
  });
  await open({ 'square.glb': square('node').glb() });
  const log = await seen.jsonValue();
  const [[loading, name, , totals], ...later] = log.slice(log.findIndex(([text]) => text));
  assert.deepEqual([loading, name], ['Opening square.glb…', 'arm.glb']);
  const renamed = later.filter(([, title]) => title === 'square.glb');
  assert.deepEqual(renamed[0], ['Trimming square.glb…', 'square.glb', true, '']);
  assert.ok(renamed.every((moment) => moment[3] !== totals));
});

test('a specular-glossiness model has its colour', async () => {
  await open({ 'glossy.glb': glossySquare().glb() });
  const [original] = await colours();
  assert.ok(original.green > 0.9 * original.solid, JSON.stringify(original));
});

test('the command works for a .gltf that lacks an image', async () => {
  const files = {
    'bare.gltf': square('node')
      .gltf()
      .replace('"scene": 0', '"images": [{ "uri": "gone.png" }], $&'),
  };
  await open(files);
  assert.match(await textOf('#remarks'), /Drawn without gone\.png/);
  assert.ok(existsSync(join(await runCommand(files), 'trimmed/bare.gltf')));
});

test('meshes that three.js cannot read get a plain message, and the skeleton', async () => {
  await open({ 'acme.glb': foreignMesh().glb() });
  assert.match(
    await textOf('#view-note'),
    /^three\.js cannot read ACME_mesh, so only the skeleton is drawn\. [\w ]+\.$/,
  );
  assert.ok(await page.isVisible('#skeletons'));
});

test('long names of clips keep off their sizes, and all or none can be kept', async () => {
  const clips = ['Armature|mixamo.com|Layer0_Take_001_with_a_very_long_name', 'b', 'c'];
  const files = { 'many.glb': square('node', clips).glb() };
  await open(files);
  const [name, size] = [await boxOf('#clips td button'), await boxOf('#clips td:nth-child(2)')];
  assert.ok(name.x + name.width <= size.x && size.x + size.width < WINDOW.width);
  await press('Keep none');
  await settled();
  assert.match(await textOf('#view-note'), /no animation/);
  await assertSameBytes(files);
  await page.getByLabel('Keep c').check();
  await settled();
  assert.match(await textOf('#command'), /--keep-clips c /);
  await assertSameBytes(files);
  await press('Keep all');
  assert.equal(await textOf('#kept-clips'), '3 of 3 clips kept');
});

test('on a phone, the header and the side of each joint can be read', async () => {
  await page.setViewportSize(PHONE);
  const model = swayingArm();
  model.json.nodes.forEach(
    (node, i) =>
      (node.name = `mixamorig_export:${i % 2 ? 'Left' : 'Right'}HandMiddleFingerTip${i}`),
  );
  const cut = (selector) =>
    page.$$eval(selector, (nodes) =>
      nodes
        .filter(
          (node) =>
            node.offsetWidth &&
            (node.scrollWidth > node.clientWidth + 1 ||
              node.getBoundingClientRect().right > innerWidth),
        )
        .map((node) => node.textContent),
    );
  await open({ 'a character with a long name.glb': model.glb() });
  assert.deepEqual(await cut('h1, #open, .name > :last-child, #tighten'), []);
  assert.match(await textOf('#tighten'), /^Add (Left|Right)Hand/);
  assert.ok((await boxOf('#picked')).width > 200);
  const { 'rise.vrma': motion, ...rig } = avatar();
  await open({ ...rig, 'rise.vrma': motion, 'fall.vrma': motion });
  for (const list of ['#models', '#rigs']) assert.ok((await boxOf(list)).width > 250, list);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width);
});

test('a VRM that follows its animation becomes its rig, and no message names a flag', async () => {
  const { 'rise.vrma': motion, ...rig } = avatar();
  const assertPlain = async (pattern) => {
    assert.match(await textOf('#remarks'), pattern);
    assert.doesNotMatch(await textOf('#limit'), /--\w|\b[a-z]+(Tolerance|Rigs|Curves)\b/);
  };
  const meshless = swayingArm();
  meshless.json.nodes.at(-1).mesh = meshless.json.nodes.at(-1).skin = undefined;
  meshless.json.meshes = meshless.json.skins = undefined;
  await open({ 'bones.glb': meshless.glb() });
  await assertPlain(/Drop it together with its model/);
  await open({ 'rise.vrma': motion });
  await open(rig);
  assert.deepEqual(
    [await textOf('#title'), await page.inputValue('#rigs')],
    ['rise.vrma', 'avatar.vrm'],
  );
  await open({ 'fade.anim': unityOthers()['fade.anim'] });
  await enter('#tolerance', '1mm');
  await assertPlain(/A share such as 0\.1% reaches/);
});

test('packing is a choice, is drawn, and can be undone', async () => {
  const files = { 'square.glb': square('skin').glb() };
  await open(files);
  await page.check('#pack');
  await settled();
  assert.match(await textOf('#remarks'), /must register keytrim’s loader/);
  const [[, start], [, end]] = [await goTo(0), await goTo(0.5)];
  assert.ok(end.height > start.height + 10);
  const packed = { 'packed.glb': await assertSameBytes(files) };
  assert.ok(packed['packed.glb'].includes('KEYTRIM_animation'));
  await open(packed);
  await page.selectOption('#player', 'godot');
  await settled();
  assert.ok((await page.isDisabled('#pack')) && !(await page.isChecked('#pack')));
  assert.match(await textOf('#command'), /--no-pack/);
  assert.ok(!(await assertSameBytes(packed)).includes('KEYTRIM_animation'));
  await page.selectOption('#player', '');
  await page.uncheck('#pack');
});

test('dropping the editor’s curves is a choice, with what it saves', async () => {
  const keys = baked(61, (t) => [Math.sin(t), t, 0]);
  const editor = split(keys, 'm_LocalPosition', 'Arm');
  const files = { 'move.anim': asset({ position: [{ path: 'Arm', keys }], editor }) };
  await open(files);
  const whole = await assertSameBytes(files);
  assert.match(await textOf('#editor-note'), /^[\d.]+ kB of copies/);
  await page.check('#editor-curves');
  await settled();
  assert.ok((await assertSameBytes(files)).length < 0.7 * whole.length);
  await page.uncheck('#editor-curves');
});

test('a download that is opened again says what it has spent', async () => {
  await open(arm());
  await enter('#tolerance', '2mm');
  const again = { 'again.glb': (await download()).bytes };
  await open(again);
  assert.match(await textOf('#meaning'), /An earlier run has spent [\d.]+ mm/);
  await enter('#tolerance', '10mm');
  assert.match(await textOf('#meaning'), /more than 10 mm.*spends only the rest/);
  const cwd = temporaryFolder({ ...arm(), 'out.glb': await assertSameBytes(again) });
  assert.equal(run(['compare', 'arm.glb', 'out.glb', '--tolerance', '10mm'], { cwd }).status, 0);
});

test('a Unity clip comes with the list of what it has spent, which later trims heed', async () => {
  const { 'body.prefab': prefab, 'swing.anim': clip } = unityArm();
  const files = { 'body.prefab': prefab, 'swing (1).anim': clip };
  await open(files);
  await enter('#tolerance', '3mm');
  await assertSameBytes(files);
  const downloaded = await downloadedFiles();
  assert.deepEqual(Object.keys(downloaded), ['swing (1).trimmed.anim', '.keytrim-spent']);
  const trimmed = downloaded['swing (1).trimmed.anim'];
  const cwd = temporaryFolder({ ...downloaded, 'body.prefab': prefab });
  const args = ['swing (1).trimmed.anim', '--rig', 'body.prefab', '--tolerance', '3mm', '--json'];
  const [{ status, spent_before }] = JSON.parse(run(args, { cwd }).stdout).files;
  assert.deepEqual([status, spent_before], ['unchanged', 0.003]);

  // The page remembers its own download, and once reloaded reads the list, as Windows saves both.
  await open({ 'again.anim': trimmed });
  assert.match(await textOf('#meaning'), /An earlier run has spent 3 mm/);
  await page.reload();
  await settled();
  const saved = (text) => `\ufeff${text}`.replaceAll('\n', '\r\n');
  await open({ 'body.prefab': prefab, 'again.anim': saved(trimmed) });
  assert.doesNotMatch(await textOf('#meaning'), /earlier run/);
  await open({ '.keytrim-spent': saved(downloaded['.keytrim-spent']) });
  assert.match(await textOf('#meaning'), /An earlier run has spent 3 mm/);
  const refusal = await refusalOf(() =>
    pick({ '.keytrim-spent': 'keytrim spent 1\n<<<<<<< HEAD' }),
  );
  assert.match(refusal, /^\.keytrim-spent, line 2, is not/);
});
