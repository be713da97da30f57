// A page that imports keytrim, through each bundler with no settings for it.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { buildSync } from 'esbuild';
import webpack from 'webpack';
import { launchBrowser } from '../support/browser.mjs';
import { swayingArm } from '../support/model.mjs';
import { succeed, writeFiles } from '../support/program.mjs';
import { installNpm } from './packages.mjs';
import { serve, viteBuild, viteDev, VITES } from './servers.mjs';

const ARM = swayingArm().glb();
const EXPECTED = succeed(['-', '-o', '-', '--tolerance', '1mm'], { input: ARM }).stdoutBytes;
const browser = await launchBrowser();
after(() => browser.close());

function project(script, others) {
  const cwd = installNpm(others);
  writeFiles(cwd, {
    'index.html': `<script type="module" src="/${script}"></script>`,
    'main.js': "import { trim } from 'keytrim'; window.trim = trim;",
  });
  return cwd;
}

async function assertTrims(url) {
  const page = await browser.newPage();
  await page.goto(url);
  await page.waitForFunction(() => window.trim);
  const data = await page.evaluate(
    async (bytes) => [...(await window.trim(Uint8Array.from(bytes), { tolerance: '1mm' })).data],
    [...ARM],
  );
  await page.close();
  assert.ok(EXPECTED.equals(Buffer.from(data)));
}

for (const [version, vite] of Object.entries(VITES)) {
  test(`Vite ${version}, in development and built`, async (t) => {
    const cwd = project('main.js', { vite });
    await assertTrims(await viteDev(t, cwd));
    viteBuild(cwd);
    await assertTrims(await serve(t, join(cwd, 'dist')));
  });
}

test('esbuild', async (t) => {
  const cwd = project('out.js');
  buildSync({ absWorkingDir: cwd, entryPoints: ['main.js'], bundle: true, outfile: 'out.js' });
  await assertTrims(await serve(t, cwd));
});

test('webpack', async (t) => {
  const context = project('dist/main.js');
  const output = { path: join(context, 'dist') };
  const stats = await new Promise((resolve, reject) =>
    webpack({ context, entry: './main.js', mode: 'production', output }, (error, stats) =>
      error ? reject(error) : resolve(stats),
    ),
  );
  assert.deepEqual(stats.compilation.errors, []);
  await assertTrims(await serve(t, context));
});
