// The studio's main jobs, in a real browser.
import assert from 'node:assert/strict';
import { readFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { draco } from '@gltf-transform/functions';
import draco3d from 'draco3dgltf';
import { unzipSync } from 'three/addons/libs/fflate.module.js';
import { figure } from '../../examples/figure/figure.mjs';
import { gltfpack, io } from '../judge/gltf/rivals.mjs';
import { swayingArm } from '../support/model.mjs';
import { succeed, temporaryFolder, writeFiles } from '../support/program.mjs';
import {
  assertSameBytes,
  colours,
  download,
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
} from './studio-page.mjs';
import {
  avatar,
  greenImage,
  square,
  SQUARES,
  texturedSquare,
  unityArm,
} from './studio-samples.mjs';

test('it starts on the example, and the chart of sizes fills in', async () => {
  await settled();
  assert.equal(await textOf('#title'), 'figure.glb');
  assert.match(await page.innerText('#example'), /is an example.*Unity clip/);
  assert.match(await textOf('#meaning'), /1\.77 mm/);
  assert.ok((await colours()).every(({ solid }) => solid > 1000));
  await page.waitForFunction(() => document.getElementById('sizes').ariaLabel.includes(' at 2%'));
  const sizes = [...(await page.getAttribute('#sizes', 'aria-label')).matchAll(/([\d.]+) kB/g)];
  assert.ok(sizes.length >= 8 && Number(sizes[0][1]) > 1.5 * Number(sizes.at(-1)[1]));
  assert.ok((await page.locator('.track').count()) > 20);
});

test('the command and keytrim.json give the bytes of the download', async () => {
  await page.focus('#slider');
  await page.keyboard.press('ArrowRight');
  await page.selectOption('#player', 'three');
  await page.getByLabel('Keep Wave').uncheck();
  await page.selectOption('#picked', 'LeftHand');
  await settled();
  await press('Add LeftHand');
  await enter('#rules input', '0,2 mm');
  assert.match(
    await textOf('#command'),
    /0\.125% --joint LeftHand=0\.2mm --for three --drop-clips Wave/,
  );
  const files = { 'figure.glb': figure().glb() };
  const bytes = await assertSameBytes(files);
  const cwd = temporaryFolder({ ...files, 'keytrim.json': await textOf('#config') });
  assert.ok(succeed(['figure.glb', '-o', '-'], { cwd }).stdoutBytes.equals(bytes));

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.click('#copy-command');
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), await textOf('#command'));
});

test('a budget finds its tolerance, and one that nothing fits is refused', async () => {
  const files = { 'arm.glb': swayingArm({ keys: 121 }).glb() };
  await open(files);
  assert.ok(await page.isHidden('#example'));
  await page.selectOption('#player', '');
  await enter('#budget', '0.01');
  assert.notEqual(await textOf('#refusal'), '');
  assert.ok(await page.isDisabled('#download'));
  await enter('#budget', '2.5');
  assert.match(await textOf('#command'), /--max-gzip \d+ /);
  assert.match(await page.inputValue('#tolerance'), /^[\d.]+%$/);
  await assertSameBytes(files);
});

test('a new setting cancels the old, and keeps the view', async () => {
  await page.fill('#scrubber', '0.5');
  const time = await textOf('#time');
  await page.focus('#slider');
  for (const key of ['Home', 'ArrowRight', 'ArrowRight', 'ArrowRight', 'End']) {
    await page.keyboard.press(key, { delay: 70 });
  }
  await settled();
  assert.match(await textOf('#command'), /--tolerance 2% /);
  assert.equal(await textOf('#time'), time);
});

for (const kind of Object.keys(SQUARES)) {
  test(`the surface is coloured by the error of a ${kind}`, async () => {
    await open({ 'square.glb': square(kind).glb() });
    await enter('#tolerance', '1%');
    await press('Worst moment');
    const [original, trimmed] = await colours();
    const [, atStart] = await goTo(0);
    assert.deepEqual([original.red, atStart.red], [0, 0]);
    assert.ok(trimmed.solid > 1000 && trimmed.red > 0.95 * trimmed.solid, JSON.stringify(trimmed));
    assert.ok(trimmed.height > atStart.height + 10);
  });
}

test('the difference can be magnified and overlaid, and the camera obeys the keys', async () => {
  const [original, trimmed] = await goTo(0.5);
  assert.ok(Math.abs(original.height - trimmed.height) < 3);
  await page.fill('#exaggerate', '4');
  assert.ok((await colours())[1].height < original.height - 10);
  await page.check('#overlaid');
  assert.ok((await colours()).every(({ blue }) => blue > 200));
  await page.check('#apart');
  await page.fill('#exaggerate', '0');

  await page.press('#meshes', '-');
  assert.ok((await colours())[0].solid < 0.8 * original.solid);
  await page.press('#meshes', '.');
  assert.match(await textOf('#time'), /^0\.533/);
  await press('Zoom to joint');
  await colours();
  const [ring, stage] = await Promise.all(
    ['.ring', '#meshes'].map((selector) => page.locator(selector).first().boundingBox()),
  );
  assert.ok(Math.abs(ring.x + ring.width / 2 - stage.x - stage.width / 4) < 2);
  assert.ok(Math.abs(ring.y + ring.height / 2 - stage.y - stage.height / 2) < 2);
});

test('Draco and meshopt models are drawn', async () => {
  io.registerDependencies({ 'draco3d.encoder': await draco3d.createEncoderModule() });
  const plain = square('skin').glb();
  const packed = [
    await io.writeBinary(await (await io.readBinary(plain)).transform(draco())),
    (await gltfpack(plain, '-cc')).bytes,
  ];
  for (const bytes of packed) {
    await open({ 'packed.glb': bytes });
    assert.equal(await textOf('#view-note'), '');
    assert.ok((await colours()).every(({ solid }) => solid > 1000));
  }
});

test('a .gltf asks for its buffer, shows its KTX2 image, and comes back as a zip', async () => {
  const model = texturedSquare('maps/gr%C3%BCn%201.ktx2');
  const gltf = { 'my square.gltf': model.gltf('my%20data.bin') };
  assert.match(await refusalOf(() => drop(gltf)), /my square\.gltf needs my data\.bin/);
  await open({ 'my data.bin': model.binary(), 'grün 1.ktx2': greenImage() }, drop);
  const [original] = await colours();
  assert.ok(original.green > 0.9 * original.solid, JSON.stringify(original));

  const parts = { 'my data.bin': model.binary(), 'maps/grün 1.ktx2': greenImage() };
  const cwd = await runCommand({ ...gltf, ...parts });
  const zipped = unzipSync((await download()).bytes);
  assert.deepEqual(Object.keys(zipped).sort(), Object.keys({ ...gltf, ...parts }).sort());
  for (const [path, bytes] of Object.entries(zipped)) {
    assert.ok(readFileSync(join(cwd, 'trimmed', path)).equals(bytes), path);
  }
});

test('a VRM animation plays on its VRM', async () => {
  const files = avatar();
  await open(files);
  assert.deepEqual(
    [await textOf('#title'), await page.inputValue('#rigs')],
    ['rise.vrma', 'avatar.vrm'],
  );
  const [[start], [, end]] = [await goTo(0), await goTo(0.5)];
  assert.ok(end.height > start.height + 10);
  await assertSameBytes(files);
});

test('a Unity clip shows its curves, and its skeleton once its prefab is dropped', async () => {
  const { 'body.prefab': prefab, ...clip } = unityArm();
  await open(clip);
  assert.ok(await page.locator('.curves canvas').first().isVisible());
  assert.ok(await page.isHidden('#skeletons'));
  await assertSameBytes(clip);
  await open({ 'body.prefab': prefab });
  assert.ok(await page.isVisible('#skeletons'));
  assert.match(await textOf('#command'), /--rig body\.prefab --tolerance/);
  await assertSameBytes(unityArm());
});

test('names stay text, in the page and in the command', async () => {
  const clips = ['<img src=x onerror=alert(1)>', `it's $HOME [1]*`, 'plain'];
  const files = { "it's $x.glb": square('node', clips).glb() };
  await open(files);
  assert.deepEqual(await page.locator('#clips td:first-child').allTextContents(), clips);
  assert.equal(await page.locator('body img, body b').count(), 0);
  await page.getByLabel(`Keep ${clips[1]}`).uncheck();
  await settled();
  const { json } = await io.binaryToJSON(await assertSameBytes(files));
  assert.deepEqual(
    json.animations.map(({ name }) => name),
    [clips[0], clips[2]],
  );
});

test('a wrong, broken or oversized file gets a message, and the model stays', async () => {
  const folder = temporaryFolder();
  writeFiles(folder, { 'huge.glb': '' });
  truncateSync(join(folder, 'huge.glb'), 400e6);
  const refusals = [
    [() => pick({ 'notes.txt': 'hello' }), /^notes\.txt cannot be opened: /],
    [() => pick({ 'empty.glb': '' }), /^empty\.glb cannot be opened: /],
    [() => pick({ 'cut.glb': figure().glb().subarray(0, 9000) }), /^cut\.glb cannot be opened: /],
    [() => pick({ 'a.txt': '', 'b.txt': '' }), /^None of these files/],
    [() => page.setInputFiles('#picker', join(folder, 'huge.glb')), /^huge\.glb is 400 MB/],
  ];
  for (const [give, message] of refusals) assert.match(await refusalOf(give), message);
  await enter('#tolerance', 'much');
  assert.match(await textOf('#refusal'), /much/);
  await enter('#tolerance', '1 mm');
  assert.equal((await download()).name, "it's $x.trimmed.glb");
});

test('it fits a phone', async () => {
  await page.setViewportSize({ width: 360, height: 700 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  const slider = await page.locator('#slider').boundingBox();
  const stage = await page.locator('#meshes').boundingBox();
  assert.ok(slider.y + slider.height - stage.y < 700, 'the model and the slider share the screen');
});

test('it carries the licences of what is in it', async () => {
  const [file] = await Promise.all([page.waitForEvent('download'), press('Licences')]);
  const text = readFileSync(await file.path(), 'utf8');
  for (const owner of [/keytrim authors/, /three\.js authors/, /pixiv/, /Binomial/, /Draco/]) {
    assert.match(text, owner);
  }
});
