// Makes npm projects that have keytrim installed, and sets them up as the manual says.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, temporaryFolder, writeFiles } from '../support/program.mjs';

/**
 * Runs a command, given as a list of words, which must end with `status`.
 * @param {string[]} words
 * @param {import('node:child_process').SpawnSyncOptions & { status?: number }} [options]
 */
export function exec([command, ...args], { env, status = 0, ...options } = {}) {
  const child = spawnSync(command, args, {
    timeout: 1_200_000,
    maxBuffer: 2 ** 30,
    env: { ...process.env, ...env },
    ...options,
  });
  if (child.error) throw child.error;
  const [stdout, stderr] = [String(child.stdout), String(child.stderr)];
  assert.equal(child.status, status, `${command} ${args.join(' ')}\n${stdout}${stderr}`);
  return { stdout, stderr, stdoutBytes: child.stdout };
}

/** The path of the one package in dist/ whose name matches. @param {RegExp} pattern */
export function packageFile(pattern) {
  const names = readdirSync(join(ROOT, 'dist')).filter((name) => pattern.test(name));
  assert.equal(names.length, 1, `dist/ should hold one ${pattern}: run make dist`);
  return join(ROOT, 'dist', names[0]);
}

/**
 * Makes an empty project, installs the npm tarball in it, and returns its folder. `others` maps the
 * names of more packages to those of this checkout that stand for them.
 * @param {Record<string, string>} others
 */
export function installNpm(others = {}) {
  const cwd = temporaryFolder({ 'package.json': '{ "private": true, "type": "module" }' });
  const tarball = packageFile(/^keytrim-.*\.tgz$/);
  exec(['npm', 'install', '--offline', '--no-audit', '--ignore-scripts', tarball], { cwd });
  for (const [name, ours] of Object.entries(others)) {
    symlinkSync(join(ROOT, 'node_modules', ours), join(cwd, 'node_modules', name));
  }
  return cwd;
}

/** The files that a page of the manual spells out: code blocks that start with a file's name. @param {string} page */
export function filesInManual(page) {
  const text = readFileSync(join(ROOT, 'docs', page), 'utf8');
  const blocks = text.matchAll(/```\w+\n(?:\/\/|<!--) ([\w./]+\.\w+)(?: -->)?\n([^]*?)```/g);
  return Object.fromEntries([...blocks].map(([, name, code]) => [name, code]));
}

/**
 * Runs the README's first blocks of commands on a model, and returns the project's folder. What they
 * install comes from this checkout, and the server is left for the caller to start.
 * @param {Uint8Array} hero @param {number} blocks
 */
export function followReadme(hero, blocks) {
  const lines = [...readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/```sh\n([^]*?)\n```/g)]
    .slice(0, blocks)
    .flatMap(([, block]) => block.split('\n'))
    .map((line) => line.replace(/ +#.*/, ''));
  const names = lines
    .filter((line) => line.startsWith('npm install '))
    .flatMap((line) => line.split(' ').slice(2))
    .filter((word) => /^[a-z]+$/.test(word));
  const cwd = installNpm(Object.fromEntries(names.map((name) => [name, name])));
  writeFiles(cwd, { ...filesInManual('../README.md'), 'hero.glb': hero });
  for (const line of lines.filter((text) => text.startsWith('npx keytrim '))) {
    exec(['sh', '-ec', line], { cwd, env: { npm_config_offline: 'true' } });
  }
  return cwd;
}
