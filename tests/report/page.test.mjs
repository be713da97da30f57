// The HTML report, used in a real browser.
import assert from 'node:assert/strict';
import { unpackCharts } from '../../src/report/web/data.js';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { flicker, floatClip } from './clips.mjs';
import {
  armFolder,
  firstColumn,
  inkOf,
  openArm,
  openReport,
  page,
  redraws,
  settled,
  test,
  textOf,
} from './page.mjs';

test('it opens on the worst moment, with the totals', async () => {
  const { world, after: weight } = await openArm();
  assert.match(await textOf('#status'), /nothing was written/);
  assert.equal(await textOf('#totals strong'), weight.keys.toLocaleString('en-US'));
  assert.equal(await textOf('#clip-heading'), `Clip ${world.clip}`);
  assert.equal(await textOf('#time'), `${world.time.toFixed(3)} s`);
  assert.equal(await textOf('#worst .name'), world.target);
  assert.equal(await textOf('#clip-note'), '');
  for (const canvas of ['#skeletons', '.curves canvas']) {
    assert.ok((await inkOf(canvas, 'after')).length > 50, canvas);
    assert.ok((await inkOf(canvas, 'removed')).length > 50, canvas);
  }
  assert.ok((await inkOf('#errors', 'error')).length > 50);
});

test('the skeletons hold the true poses and their difference', async () => {
  const arm = (reach) => {
    const model = new Model();
    const base = model.node({ translation: [5, 0, 0] });
    const [shoulder, hand] = model.chain(2, { step: 1, parent: base });
    model.clip('raise', [
      baked(shoulder, 'rotation', frames(31), (time) => turn([0, 0, 1], (time * Math.PI) / 2)),
      baked(hand, 'translation', [0, 1], () => [0, reach, 0]),
    ]);
    return model.glb();
  };
  const cwd = temporaryFolder({ 'a.glb': arm(1), 'b.glb': arm(1.25) });
  await openReport(cwd, ['compare', 'a.glb', 'b.glb']);
  const data = JSON.parse(await textOf('#report'));
  const { points, places } = (await unpackCharts(data.files[0].charts[0])).poses;
  assert.deepEqual(
    points.flatMap(({ name }) => name ?? []),
    ['joint0', 'joint1'],
  );
  // The hand swings from above the shoulder to its left, and in the second file it reaches further.
  const [x, , , shiftX, shiftY] = places.map(([, least, greatest]) => [least, greatest]);
  assert.ok(x[0] > 3.8 && x[0] < 4.001 && x[1] >= 5 && x[1] < 5.2, `${x}`);
  assert.ok(Math.abs(shiftX[0] + 0.25) < 1e-5 && Math.abs(shiftY[1] - 0.25) < 1e-5);
  assert.match(await textOf('#status'), /Compared with b\.glb/);
  assert.match(await textOf('#totals'), /Largest error250 mm/);
});

test('the skeletons play, scrub, orbit and magnify, by keyboard too', async () => {
  await openArm();
  const opening = await textOf('#time');
  for (const [control, key] of [
    ['#skeletons', 'ArrowLeft'],
    ['#skeletons', '+'],
    ['#magnify', 'ArrowRight'],
    ['#scrubber', 'Home'],
    ['#scrubber', 'PageUp'],
  ]) {
    assert.ok(await redraws('#skeletons', () => page.press(control, key)), key);
  }
  assert.equal(await textOf('#time'), '0.200 s');
  const drag = () => page.dragAndDrop('#skeletons', '#worst h3');
  assert.ok(await redraws('#skeletons', drag));
  await page.press('#play', 'Enter');
  await page.waitForFunction(() => document.getElementById('time').textContent !== '0.200 s');
  await page.press('#to-worst', 'Enter');
  assert.deepEqual([await textOf('#time'), await textOf('#play')], [opening, 'Play']);
});

test('strips show the kept keys by timeline, and a track opens its curves', async () => {
  await openArm();
  const headings = await page.locator('#tracks h4').allTextContents();
  assert.ok(headings.includes('8 tracks on one timeline of 2 keys'), `${headings}`);
  await page.fill('#track-filter', 'joint2 scale');
  assert.match(await textOf('.track'), /61 → 2$/);
  await page.waitForFunction(() => document.querySelector('.track canvas').width > 0);
  const kept = await inkOf('.track canvas', 'after');
  assert.ok(kept.length && kept.every(([x]) => x < 0.01 || x > 0.99));
  const removed = await inkOf('.track canvas', 'removed');
  assert.equal(new Set(removed.map(([x]) => Math.round(x * 60))).size, 59);

  await page.fill('#track-filter', 'joint2');
  await page.keyboard.press('Tab');
  await page.keyboard.press('End');
  await page.keyboard.press('Enter');
  assert.match(await textOf('.curves'), /joint2 scale.*Constant: 1, 1, 1/);
  await page.keyboard.press('Home');
  await page.keyboard.press('Enter');
  assert.match(await textOf('.curves'), /joint2 rotation/);
  assert.ok(await redraws('.curves canvas', () => page.click('#zoom-in')));
});

test('clips sort, and can be chosen by keyboard', async () => {
  await openArm();
  assert.deepEqual(await firstColumn('#clip-table'), ['sway', 'bow', 'nod']);
  await page.press('#clip-table th button', 'Enter');
  assert.deepEqual(await firstColumn('#clip-table'), ['bow', 'nod', 'sway']);
  await page.keyboard.press('Enter');
  assert.deepEqual(await firstColumn('#clip-table'), ['sway', 'nod', 'bow']);
  await page.focus('#clip-table th:last-child button');
  for (const key of ['Tab', 'Home', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await settled();
  assert.equal(await textOf('#clip-heading'), 'Clip nod');
});

test('text has contrast, and drawings follow, in light and in dark', async () => {
  await openArm();
  const luminance = (color) => {
    const [r, g, b] = color.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const styleOf = (selector, property) =>
    page.$eval(selector, (node, name) => getComputedStyle(node)[name], property);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const ground = luminance(await styleOf('body', 'backgroundColor'));
    assert.equal(ground > 0.5, colorScheme === 'light');
    for (const selector of ['h1', '#status', '.good', '.brand']) {
      const ink = luminance(await styleOf(selector, 'color'));
      assert.ok(Math.max(ink / ground, ground / ink) >= 4.5, `${selector} in ${colorScheme}`);
    }
    assert.ok((await inkOf('#skeletons', 'after')).length > 50);
  }
});

test('names stay text', async () => {
  const name = '</script><!--<img src=x onerror="alert(1)">&amp;';
  const model = swayingArm({ clips: [name] });
  for (const node of model.json.nodes) node.name = name;
  const cwd = temporaryFolder({ '<b>&.glb': model.glb() });
  await openReport(cwd, ['<b>&.glb', '--tolerance', '2mm']);
  assert.equal(await textOf('h1'), '<b>&.glb');
  for (const selector of ['#clip-table td', '#worst .name', '.track .name']) {
    assert.equal(await textOf(selector), name);
  }
  assert.equal(await page.locator('img, b').count(), 0);
});

test('a Unity clip has curves and errors, but no skeletons', async () => {
  const cwd = temporaryFolder({ 'a.anim': flicker() });
  await openReport(cwd, ['a.anim', '--curve-tolerance', '0.01abs']);
  assert.ok(await page.isHidden('#viewer'));
  assert.match(await textOf('#worst .name'), /m_Intensity/);
  assert.match(await textOf('.curves'), /m_Intensity.*of 0\.01 allowed/);
  assert.ok((await inkOf('#errors', 'error')).length > 50);
  assert.ok((await inkOf('.curves canvas', 'after')).length > 50);
});

test('curves that differ beyond measure are shown as such', async () => {
  const clip = (value) => floatClip({ m_Range: [1, 2, value, 4] });
  const cwd = temporaryFolder({ 'a.anim': clip(3), 'b.anim': clip('Infinity') });
  await openReport(cwd, ['compare', 'a.anim', 'b.anim']);
  assert.match(await textOf('#worst'), /m_Range.*infinite/);
  assert.match(await textOf('#error-caption'), /has no measure/);
});

test('a long take is thinned, says so, and keeps its one bad moment', async () => {
  const times = frames(18_001);
  const take = (glitch) => {
    const model = new Model();
    const joints = model.chain(2);
    for (let finger = 0; finger < 30; finger++) model.node({ parent: joints[1] });
    const place = (time, key) => [Math.sin(time) / 10, key === 12_345 ? glitch : 0, 0];
    model.clip('take', [baked(joints[0], 'translation', times, place)]);
    return model.glb();
  };
  const cwd = temporaryFolder({ 'a.glb': take(0), 'b.glb': take(0.5) });
  await openReport(cwd, ['compare', 'a.glb', 'b.glb']);
  assert.equal(await textOf('#time'), '411.500 s');
  assert.match(await textOf('#clip-note'), /play smoothly from 3\d\d.* to [45]\d\d/);
  const peaks = (await inkOf('#errors', 'error')).filter(([, y]) => y < 0.3);
  assert.ok(peaks.length && peaks.every(([x]) => Math.abs(x - 411.5 / 600) < 0.005));
});

test('curves that do not fit become bands, which keep their peaks', async () => {
  const model = new Model();
  const place = (time, key) => [key === 30_001 ? 7 : Math.sin(time), 0, 0];
  model.clip('take', [baked(model.node(), 'translation', frames(40_000), place)]);
  const files = Array.from({ length: 20 }, (_, i) => [`in/${i}.glb`, new Model().glb()]);
  const cwd = temporaryFolder({ ...Object.fromEntries(files), 'in/take.glb': model.glb() });
  await openReport(cwd, ['in']);
  assert.match(await textOf('.curves'), /bands show the lowest and highest.*Zoom in/);
  const tips = (await inkOf('.curves canvas', 'after')).filter(([, y]) => y < 0.25);
  assert.ok(tips.length && tips.every(([x]) => Math.abs(x - 0.75) < 0.005));

  // Near the moment that it opens on, the strip has each key.
  await page.evaluate(() => (location.hash = 'span=0_1'));
  await page.waitForSelector('#zoom-out[aria-disabled=false]');
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  const ticks = (await inkOf('.track canvas', 'after')).map(([x]) => x * 30);
  assert.equal(new Set(ticks.map(Math.round)).size, 31);
  assert.ok(ticks.every((frame) => Math.abs(frame - Math.round(frame)) < 0.15));
});

test('hundreds of files fit, sort and filter, and those left out say how to see them', async () => {
  const shaking = (keys) => {
    const model = new Model();
    const noise = (time, key) => [1, 2, 3].map((axis) => Math.sin(axis * key * key));
    model.clip('shake', [baked(model.node(), 'translation', frames(keys), noise)]);
    model.clip('rest', [baked(0, 'scale', frames(keys), () => [1, 1, 1])]);
    const { samplers, channels } = model.json.animations[0];
    for (const name of ['again', 'more', 'last'])
      model.add('animations', { name, samplers, channels });
    return model.glb();
  };
  const file = shaking(1500);
  const files = Array.from({ length: 598 }, (_, i) => [`in/take ${i}.glb`, file]);
  const cwd = temporaryFolder({
    ...Object.fromEntries(files),
    'in/take 1 large.glb': shaking(2000),
    'in/broken.glb': file.subarray(0, 100),
  });
  await openReport(cwd, ['in'], 2);
  assert.equal(await textOf('h1'), '600 files');
  assert.match(await textOf('#status'), /599 would change, 1 failed/);
  assert.equal(await textOf('#file-heading'), 'in/take 1 large.glb');
  await page.click('#file-table th:nth-child(2)');
  assert.equal((await firstColumn('#file-table'))[0], 'in/take 1 large.glb');
  await page.click('#file-table .more');
  assert.equal((await firstColumn('#file-table')).length, 600);
  await page.fill('#file-filter', '597 take');
  await page.click('#file-table td');
  await page.click('#clip-table td:has-text("last (not drawn)")');
  await page.waitForSelector('#file-note code');
  assert.match(await textOf('#file-note'), /left out to keep the page small/);
  assert.equal(
    await textOf('#file-note code'),
    "keytrim 'in/take 597.glb' --clip last --report clip.html",
  );
  assert.ok(await page.isHidden('#clip'));
  await page.fill('#file-filter', 'broken');
  assert.match(await textOf('#file-table tbody'), /failed: /);
});

test('no name is too long, and no clips are too many', async () => {
  const model = new Model();
  const track = baked(model.node(), 'translation', frames(3), (time) => [time, 0, 0]);
  model.clip('x'.repeat(6e6), [track]);
  const [{ samplers, channels }] = model.json.animations;
  for (let c = 1; c < 30_000; c++) model.add('animations', { samplers, channels });
  await openReport(temporaryFolder({ 'a.glb': model.glb() }), ['a.glb']);
  assert.match(await textOf('#clip-heading'), /^Clip x{1023}$/);
  assert.match(await textOf('#file-note'), /^Only [\d,]+ of 30,000 clips fit/);
});

test('a lossless run, a file with no animation and a failure have pages too', async () => {
  const cwd = armFolder();
  succeed(['arm.glb', '-o', 'small.glb'], { cwd });
  await openReport(cwd, ['small.glb']);
  assert.match(await textOf('#totals'), /Largest errorNone/);
  assert.ok((await inkOf('#skeletons', 'after')).length > 50);

  const others = temporaryFolder({ 'still.glb': new Model().glb(), 'bad.glb': 'glTF' });
  await openReport(others, ['still.glb']);
  assert.ok(await page.isHidden('#clip'));
  const bad = await openReport(others, ['bad.glb'], 2);
  assert.equal(await textOf('#remarks'), bad.cause);
});

test('frames are counted at a usual rate that the keys lie on, or else at their own', async () => {
  const model = new Model();
  const node = model.node();
  for (const rate of [24, 17]) {
    const times = Array.from({ length: 40 }, (_, key) => Math.round((1000 * key) / rate) / 1000);
    model.clip(`at ${rate}`, [baked(node, 'translation', times, (time) => [time * time, 0, 0])]);
  }
  await openReport(temporaryFolder({ 'a.glb': model.glb() }), ['a.glb']);
  for (const rate of [24, 17]) {
    await page.click(`#clip-table td:has-text("at ${rate}")`);
    await settled();
    assert.match(await textOf('#frame'), new RegExp(` at ${rate} fps`));
  }
});

test('a long list of tracks grows, and its open track stays open', async () => {
  const model = new Model();
  const place = (time) => [time * time, 0, 0];
  model.clip(
    'crowd',
    Array.from({ length: 260 }, () => baked(model.node(), 'translation', frames(5), place)),
  );
  await openReport(temporaryFolder({ 'a.glb': model.glb() }), ['a.glb']);
  await page.click('#timeline .more');
  assert.equal(await page.locator('.track').count(), 260);
  assert.match(await textOf(':focus'), /^#250/);
  assert.match(await textOf('.track[aria-expanded=true] + .curves'), /^#0 translation/);
});
