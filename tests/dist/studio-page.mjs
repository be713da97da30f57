// One browser for a file of tests of the studio of dist/, opened from disk, and ways to use it.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { after, afterEach, before } from 'node:test';
import { pathToFileURL } from 'node:url';
import { unzipSync } from 'three/addons/libs/fflate.module.js';
import { launchBrowser } from '../support/browser.mjs';
import { KEYTRIM, temporaryFolder } from '../support/program.mjs';
import { exec, packageFile } from './packages.mjs';

// A small window, and no playing unless asked: each frame is drawn in software.
export const WINDOW = { width: 960, height: 600 };

let browser;
export let page;
/** The page's errors, and whatever it asks for besides itself. */
const problems = [];

before(async () => {
  const url = pathToFileURL(packageFile(/^keytrim-studio-.*\.html$/)).href;
  browser = await launchBrowser();
  page = await browser.newPage({ viewport: WINDOW, reducedMotion: 'reduce', hasTouch: true });
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => {
    // three.js logs each image that was not dropped, of which the page tells too.
    const expected = message.text().endsWith("Couldn't load texture data:,");
    if (message.type() === 'error' && !expected) problems.push(message.text());
  });
  page.on('request', (request) => {
    if (request.url() !== url && !/^(blob|data):/.test(request.url())) problems.push(request.url());
  });
  await page.goto(url);
});
afterEach(() => assert.deepEqual(problems.splice(0), []));
after(() => browser.close());

export const textOf = (selector) => page.locator(selector).first().textContent();
export const settled = () => page.waitForSelector('main[aria-busy=false]');
export const press = (name) => page.getByRole('button', { name, exact: true }).click();

export async function enter(selector, text) {
  await page.fill(selector, text);
  await page.press(selector, 'Enter');
  await settled();
}

export const pick = (files) =>
  page.setInputFiles(
    '#picker',
    Object.entries(files).map(([name, data]) => ({
      name,
      mimeType: '',
      buffer: Buffer.from(data),
    })),
  );

/** Gives the page files, and waits for the result. */
export async function open(files, give = pick) {
  await give(files);
  await settled();
  assert.deepEqual([await textOf('#problem-text'), await textOf('#refusal')], ['', '']);
}

export async function drop(files) {
  const dataTransfer = await page.evaluateHandle(
    (entries) => {
      const transfer = new DataTransfer();
      for (const [name, data] of entries)
        transfer.items.add(new File([new Uint8Array(data)], name));
      return transfer;
    },
    Object.entries(files).map(([name, data]) => [name, [...Buffer.from(data)]]),
  );
  await page.dispatchEvent('body', 'dragover', { dataTransfer });
  assert.ok(await page.isVisible('#drop'));
  await page.dispatchEvent('#drop', 'drop', { dataTransfer });
}

/** The message for files that cannot be opened. */
export async function refusalOf(give) {
  await give();
  await page.waitForSelector('#problem:not([hidden])');
  const text = await textOf('#problem-text');
  await press('Dismiss');
  return text;
}

export async function download(click = () => page.click('#download')) {
  const [file] = await Promise.all([page.waitForEvent('download'), click()]);
  return { name: file.suggestedFilename(), bytes: readFileSync(await file.path()) };
}

/** Runs the page's command in a shell, beside `files`. Returns that folder. */
export async function runCommand(files) {
  const cwd = temporaryFolder(files);
  const env = { PATH: `${dirname(KEYTRIM)}:${process.env.PATH}` };
  exec(['sh', '-c', await textOf('#command')], { cwd, env });
  return cwd;
}

/** The download's files by name, the model first: it alone, or those in the folder of a clip's zip. */
export async function downloadedFiles() {
  const { name, bytes } = await download();
  if (!name.endsWith('.zip')) return { [name]: bytes };
  const inFolder = ([path, data]) => [
    path.slice(name.length - '.zip'.length + 1),
    Buffer.from(data),
  ];
  return Object.fromEntries(Object.entries(unzipSync(bytes)).map(inFolder));
}

/** Returns the model's. */
export async function assertSameBytes(files) {
  const [downloaded, cwd] = [await downloadedFiles(), await runCommand(files)];
  for (const [name, bytes] of Object.entries(downloaded)) {
    assert.ok(bytes.equals(readFileSync(join(cwd, name))), name);
  }
  return Object.values(downloaded)[0];
}

/** For each half of the stage, how many pixels have each strong colour, and their mean height. */
export function colours() {
  return page.$eval('#meshes', async (canvas) => {
    // A WebGL canvas can be read only in the frame that draws it, which this event asks for.
    document.getElementById('coloured').dispatchEvent(new Event('input'));
    await new Promise(queueMicrotask);
    await new Promise(requestAnimationFrame);
    const { width, height } = canvas;
    const pen = new OffscreenCanvas(width, height).getContext('2d');
    pen.drawImage(canvas, 0, 0);
    return [0, width / 2].map((left) => {
      const { data } = pen.getImageData(left, 0, width / 2, height);
      const half = { solid: 0, red: 0, green: 0, blue: 0, height: 0 };
      for (let i = 0; i < data.length; i += 4) {
        const [r, g, b, a] = data.subarray(i, i + 4);
        if (b > r + 80 && a > 100) half.blue++;
        if (a < 255) continue;
        half.solid++;
        half.height += height - i / 2 / width;
        if (r > 1.8 * g) half.red++;
        if (g > 1.8 * r) half.green++;
      }
      return { ...half, height: half.height / half.solid };
    });
  });
}

export async function goTo(place) {
  await page.fill('#scrubber', String(place));
  return colours();
}
