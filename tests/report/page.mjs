// One browser for a file of tests of the HTML report, and ways to read its page.
import assert from 'node:assert/strict';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { after, afterEach, before, test as anyTest } from 'node:test';
import { pathToFileURL } from 'node:url';
import { launchBrowser } from '../support/browser.mjs';
import { swayingArm } from '../support/model.mjs';
import { needsNode } from '../support/node.mjs';
import { run, temporaryFolder } from '../support/program.mjs';

const withBrowser = needsNode(20, 'Playwright');
export const test = (name, steps) => anyTest(name, withBrowser, steps);

let browser;
export let page;
/** The page's errors, and whatever it asks for besides itself. */
const problems = [];

before(async () => {
  if (withBrowser.skip) return;
  browser = await launchBrowser();
  page = await browser.newPage({ viewport: { width: 1280, height: 1400 }, hasTouch: true });
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on(
    'request',
    (request) => /\/report\.html(#|$)/.test(request.url()) || problems.push(request.url()),
  );
});
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(() => browser?.close());

/** Waits until the chosen clip's charts are unpacked. */
export const settled = () =>
  page.waitForSelector('#clip:not([aria-busy=true])', { state: 'attached' });

/** Runs keytrim with --report and opens the page. Returns the JSON report's first file. */
export async function openReport(cwd, args, status = 0) {
  const result = run([...args, '--report', 'report.html', '--json'], { cwd });
  assert.equal(result.status, status, result.stderr);
  const path = join(cwd, 'report.html');
  assert.ok(statSync(path).size < 10e6);
  await page.goto(pathToFileURL(path).href);
  await settled();
  return JSON.parse(result.stdout).files[0];
}

export const armFolder = () =>
  temporaryFolder({ 'arm.glb': swayingArm({ clips: ['sway', 'bow', 'nod'] }).glb() });
export const openArm = () => openReport(armFolder(), ['arm.glb', '--tolerance', '2mm']);

export const textOf = (selector) => page.locator(selector).first().textContent();
export const pictureOf = (selector) => page.$eval(selector, (canvas) => canvas.toDataURL());
export const firstColumn = (table) => page.locator(`${table} td:first-child`).allTextContents();

/** Where a canvas has one of the style sheet's colours, as [x, y] in shares of its size. */
export const inkOf = (selector, name) =>
  page.$eval(
    selector,
    (canvas, property) => {
      const { width, height } = canvas;
      const hex = getComputedStyle(canvas).getPropertyValue(property);
      const ink = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
      const { data } = canvas.getContext('2d').getImageData(0, 0, width, height);
      const found = [];
      for (let i = 0; i < width * height; i++) {
        const same = ink.every((value, c) => Math.abs(data[4 * i + c] - value) < 8);
        if (same && data[4 * i + 3] > 90) found.push([(i % width) / width, i / width / height]);
      }
      return found;
    },
    `--${name}`,
  );

/** Whether a canvas changes when `act` is done. */
export async function redraws(selector, act) {
  const earlier = await pictureOf(selector);
  await act();
  return (await pictureOf(selector)) !== earlier;
}
