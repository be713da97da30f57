// The report and the studio in Firefox, opened from disk: each draws, and its main controls work.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { swayingArm } from '../support/model.mjs';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { launchFirefox, until } from './firefox.mjs';
import { packageFile } from './packages.mjs';

// WebDriver's codes for these keys.
const [END, BACKSPACE] = ['\uE010', '\uE003'];

const cwd = temporaryFolder({ 'arm.glb': swayingArm({ clips: ['sway', 'nod'] }).glb() });
let firefox;

before(async () => (firefox = await launchFirefox(cwd)));
after(() => firefox.close());

const textOf = (selector) => firefox.read(selector, (node) => node.textContent);
const isShown = (selector) => firefox.read(selector, (node) => node.offsetWidth > 0);
const hasInk = (selector) =>
  firefox.read(
    selector,
    (canvas) =>
      canvas.width > 0 &&
      canvas
        .getContext('2d')
        .getImageData(0, 0, canvas.width, canvas.height)
        .data.some((byte) => byte),
  );

test('the report draws, and a reload keeps its view', async () => {
  succeed(['arm.glb', '--tolerance', '2mm', '--report', 'report.html'], { cwd });
  await firefox.goTo(pathToFileURL(join(cwd, 'report.html')).href);
  for (const canvas of ['#skeletons', '#errors', '.curves canvas'])
    await until(() => hasInk(canvas));
  await firefox.type('#scrubber', END);
  await firefox.reload();
  await until(() => isShown('.curves'));
  assert.equal(await textOf('#time'), '2.000 s');
});

test('the studio opens a model, and downloads the bytes of the command', async (t) => {
  await firefox.goTo(pathToFileURL(packageFile(/^keytrim-studio-.*\.html$/)).href);
  await firefox.type('#picker', join(cwd, 'arm.glb'));
  await until(async () => (await textOf('#command')).includes('arm.glb'));
  assert.ok(await hasInk('#sizes'));
  if (!(await isShown('#meshes'))) {
    assert.match(await textOf('#view-note'), /no WebGL 2/);
    await until(() => hasInk('#skeletons'));
    t.diagnostic('this Firefox has no WebGL 2, so the meshes were not drawn');
  }
  await firefox.type('#tolerance', `${END}${BACKSPACE.repeat(4)}2 mm`);
  await firefox.click('#download');
  const { stdoutBytes } = succeed(['arm.glb', '-o', '-', '--tolerance', '2mm'], { cwd });
  const path = join(cwd, 'arm.trimmed.glb');
  await until(() => existsSync(path) && readFileSync(path).length);
  assert.match(await textOf('#command'), /--tolerance 2mm /);
  assert.ok(readFileSync(path).equals(stdoutBytes));
});
