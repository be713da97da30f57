// Getting about in the HTML report: by its URL, by keyboard, by touch, and on paper.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { figure } from '../../examples/figure/figure.mjs';
import { swayingArm } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import { inkOf, openArm, openReport, page, redraws, settled, textOf } from './page.mjs';

function openFolder() {
  const arm = swayingArm({ clips: ['sway', 'nod'] }).glb();
  return openReport(temporaryFolder({ 'a.glb': arm, 'b c.glb': arm }), ['.', '--tolerance', '2mm']);
}

async function choose(table, name) {
  await page.click(`${table} td:has-text("${name}")`);
  await settled();
}

const shows = (file, clip) =>
  page.waitForSelector(
    `main:has(#file-heading:has-text("${file}")) #clip-heading:has-text("${clip}")`,
  );

test('Back and a reload keep the file, the clip and the time', async () => {
  await openFolder();
  await choose('#file-table', 'b c.glb');
  await choose('#clip-table', 'nod');
  await page.press('#scrubber', 'End');
  await page.reload();
  await shows('b c.glb', 'nod');
  assert.equal(await textOf('#time'), '2.000 s');
  await choose('#file-table', 'a.glb');
  await page.goBack();
  await shows('b c.glb', 'nod');
});

test('changing the file by keyboard keeps the focus', async () => {
  await openFolder();
  await page.focus('#file-table th:last-child button');
  for (const key of ['Tab', 'End', 'Enter']) await page.keyboard.press(key);
  await shows('b c.glb', 'Clip');
  assert.match(await textOf(':focus'), /b c\.glb/);
});

test('printing draws the strips that were never on the screen', async () => {
  await openReport(temporaryFolder({ 'a.glb': figure().glb() }), ['a.glb', '--tolerance', '2mm']);
  await page.pdf();
  assert.ok((await inkOf('.track:last-of-type canvas', 'after')).length > 0);
});

test('it fits a phone, where two fingers zoom', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await openFolder();
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  await openArm();
  await page.locator('#skeletons').scrollIntoViewIfNeeded();
  const { x, y, width, height } = await page.locator('#skeletons').boundingBox();
  const session = await page.context().newCDPSession(page);
  const touch = (type, ...offsets) =>
    session.send('Input.dispatchTouchEvent', {
      type,
      touchPoints: offsets.map((by, id) => ({ x: x + width / 2 + by, y: y + height / 2, id })),
    });
  const pinch = async () => {
    await touch('touchStart', -20, 20);
    await touch('touchMove', -80, 80);
    await touch('touchEnd');
  };
  assert.ok(await redraws('#skeletons', pinch));
});
