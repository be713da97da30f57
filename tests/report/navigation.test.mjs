// Getting about in the HTML report: by its URL, by keyboard, by touch, and on paper.
import assert from 'node:assert/strict';
import { figure } from '../../examples/figure/figure.mjs';
import { touchOn } from './page-touch.mjs';
import { swayingArm } from '../support/model.mjs';
import { temporaryFolder } from '../support/program.mjs';
import {
  inkOf,
  openArm,
  openReport,
  page,
  pictureOf,
  redraws,
  settled,
  test,
  textOf,
} from './page.mjs';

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

test('Back and a reload keep the close-up, the searches and the sorting', async () => {
  await openFolder();
  await page.fill('#file-filter', 'glb');
  for (const table of ['#file-table', '#clip-table']) await page.dblclick(`${table} th button`);
  await page.selectOption('#joint', 'joint1');
  for (const button of ['#to-joint', '#zoom-in']) await page.click(button);
  await page.press('#skeletons', 'ArrowLeft');
  await page.fill('#track-filter', 'rotation');
  const view = async () => ({
    close: await pictureOf('#skeletons'),
    ruler: await pictureOf('#ruler'),
    searches: [await page.inputValue('#file-filter'), await page.inputValue('#track-filter')],
    rows: await page.locator('td:first-child, .track').allTextContents(),
  });
  const left = await view();
  assert.deepEqual(left.rows.slice(0, 4), ['b c.glb', 'a.glb', 'sway', 'nod']);
  await page.reload();
  await settled();
  assert.deepEqual(await view(), left);
  await choose('#file-table', 'b c.glb');
  await page.fill('#file-filter', 'b c');
  await page.goBack();
  await shows('a.glb', 'Clip');
  await settled();
  assert.deepEqual(await view(), left);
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
  assert.ok(await redraws('#skeletons', (await touchOn(page, '#skeletons')).spread));
});

test('on a phone, a tapped joint comes into view, and a reload keeps a scrub by touch', async () => {
  await openArm();
  await page
    .locator('#worst .joint')
    .last()
    .evaluate((row) => row.scrollIntoView());
  await page.locator('#worst .joint').last().tap();
  const { y, height } = await page.locator('#skeletons').boundingBox();
  assert.ok(y >= 0 && y + height <= 800, `${y}`);

  await page.locator('#errors').evaluate((chart) => chart.scrollIntoView({ block: 'center' }));
  const opening = await textOf('#time');
  await (await touchOn(page, '#errors')).swipe([-100, 0], [60, 2]);
  const time = await textOf('#time');
  assert.notEqual(time, opening);
  await page.reload();
  await settled();
  assert.equal(await textOf('#time'), time);
});

test('nothing moves as a clip plays, whatever the font and the width', async () => {
  await openArm();
  await page.addStyleTag({ content: 'body { font: 15px serif; letter-spacing: 0.12em }' });
  for (const width of [390, 460, 900, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    const layouts = await page.$eval('#scrubber', (scrubber) => {
      const seen = new Set();
      for (let step = 0; step <= 40; step++) {
        scrubber.value = (step / 40) ** 2;
        scrubber.dispatchEvent(new Event('input'));
        if (step % 2) document.getElementById('play').click();
        const boxes = ['#ruler', '#to-worst', '.track:last-of-type'].map((selector) =>
          document.querySelector(selector).getBoundingClientRect(),
        );
        seen.add(boxes.map(({ x, y }) => [x, y + scrollY]).join());
      }
      return seen.size;
    });
    assert.equal(layouts, 1, `at ${width} px`);
  }
});
