// Runs the recipes of docs/pipelines.md as they are written there.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { KEYTRIM, ROOT, run, temporaryFolder } from '../support/program.mjs';

/** For each first tool, its defaults with compression, and what keeps nodes comparable. */
export const TOOLS = {
  gltfpack: { defaults: '-i hero.glb -o alone.glb -cc', more: ['-kn'] },
  'gltf-transform': { defaults: 'optimize hero.glb alone.glb', more: [] },
};

/**
 * The gzipped size of the source, and the size and error, as a share of the model's size, of the
 * tool's defaults and of the recipe.
 * @param {keyof typeof TOOLS} tool @param {Uint8Array} bytes of a GLB file
 */
export function followManual(tool, bytes) {
  const manual = readFileSync(join(ROOT, 'docs/pipelines.md'), 'utf8').split('\n');
  const line = manual.findIndex((text) => text.startsWith(`${tool} `) && text.includes('hero.glb'));
  const [first, second] = manual.slice(line, line + 2).map((text) => text.split(' ').slice(1));
  const cwd = temporaryFolder({ 'hero.glb': bytes });
  const { defaults, more } = TOOLS[tool];
  for (const args of [defaults.split(' '), first]) {
    execFileSync(join(ROOT, 'node_modules/.bin', tool), [...args, ...more], { cwd, stdio: 'pipe' });
  }
  execFileSync(KEYTRIM, second, { cwd, stdio: 'pipe' });

  const gzip = (/** @type {string} */ name) =>
    gzipSync(readFileSync(join(cwd, name)), { level: 9 }).length;
  const [alone, trimmed] = ['alone.glb', 'web.glb'].map((name) => {
    const [file] = JSON.parse(run(['compare', 'hero.glb', name, '--json'], { cwd }).stdout).files;
    return { gzip: gzip(name), share: file.world.error / file.size };
  });
  return { source: gzip('hero.glb'), alone, trimmed };
}
