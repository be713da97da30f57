import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { ROOT, succeed, temporaryFolder, writeFiles } from '../support/program.mjs';
import { clip, project, sha256, snapshot } from './fixtures.mjs';

const objects = (p) => fs.readdirSync(p.path('.keytrim/objects'));
const runs = (p) => p.json('undo', '--list').runs.map(({ run }) => run);

/** A project after one run on a.anim and b.anim. */
function trimmedPair() {
  const p = project({ 'a.anim': clip({ name: 'a' }), 'b.anim': clip({ name: 'b' }) });
  const before = p.snapshot();
  p.succeed('.', '--in-place');
  return { p, before };
}

test('undo goes back one run at a time, and frees what it no longer needs', () => {
  const p = project();
  const states = [];
  for (const flags of [[], ['--curve-tolerance=1%'], ['--tolerance=1mm']]) {
    states.push(p.snapshot());
    p.succeed('Assets', '--in-place', ...flags);
  }
  const listed = p.json('undo', '--list').runs;
  assert.match(listed[1].time, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  assert.deepEqual(listed[1], {
    run: 2,
    time: listed[1].time,
    command: 'keytrim Assets --in-place --curve-tolerance=1%',
    lossy: true,
    files: ['Assets/blink.anim'],
  });
  assert.match(
    p.succeed('undo', '--list').stdout,
    /^Run 3 .*\nRun 2 .*\nRun 1 .*5 files, lossless/,
  );
  while (states.length) {
    assert.equal(p.json('undo').runs[0].run, states.length);
    assert.deepEqual(p.snapshot(), states.pop());
  }
  assert.deepEqual(objects(p), []);
  p.refuse(/nothing to undo/, 'undo');
});

test('without a journal there is nothing to undo, and none is made', () => {
  const p = project({});
  assert.match(p.succeed('undo', '--list').stdout, /No runs/);
  p.succeed('undo', '--clear');
  p.refuse(/nothing to undo/, 'undo');
  assert.deepEqual(fs.readdirSync(p.cwd), []);
});

test('originals are kept under their SHA-256, whatever their length', () => {
  const texts = Array.from({ length: 65 }, (_, i) => clip({ name: 'a'.repeat(i + 1) }));
  const p = project(Object.fromEntries(texts.map((text, i) => [`${i}.anim`, text])));
  p.succeed('.', '--in-place');
  assert.deepEqual(objects(p), texts.map(sha256).sort());
});

test('the nearest journal serves, also for files outside, and moves with its project', () => {
  const p = project({ 'game/Assets/100%\n.anim': clip(), 'other/b.anim': clip() });
  const before = p.snapshot();
  fs.mkdirSync(p.path('game/.keytrim'));
  succeed(['.', '../../other', '--in-place'], { cwd: p.path('game/Assets') });
  assert.ok(!fs.existsSync(p.path('game/Assets/.keytrim')));
  const moved = join(temporaryFolder(), 'moved');
  fs.renameSync(p.path('game'), moved);
  succeed(['undo'], { cwd: moved });
  fs.renameSync(moved, p.path('game'));
  assert.deepEqual(p.snapshot(), before);
});

test('if a file changed since, nothing is restored unless forced, and the change is kept', () => {
  const { p, before } = trimmedPair();
  fs.writeFileSync(p.path('b.anim'), 'new work');
  p.refuse(/b\.anim: changed since[^]*--force/, 'undo');
  const [, kept] = p.succeed('undo', '--force').stderr.match(/kept as (.*)/);
  assert.deepEqual(p.snapshot(), before);
  assert.equal(fs.readFileSync(kept, 'utf8'), 'new work');
});

test('so too if a file or its folder is gone, or it is read-only', () => {
  const p = project();
  const before = p.snapshot();
  p.succeed('Assets', '--in-place');
  fs.rmSync(p.path('Assets/Models'), { recursive: true });
  fs.chmodSync(p.path('Assets/blink.anim'), 0o444);
  p.refuse(/arm\.glb: moved or deleted[^]*blink\.anim: read-only/, 'undo');
  p.succeed('undo', '--force');
  assert.deepEqual(p.snapshot(), before);
});

test('a file that is already back as it was is no obstacle', () => {
  const { p, before } = trimmedPair();
  fs.writeFileSync(p.path('a.anim'), clip({ name: 'a' }));
  p.succeed('undo');
  assert.deepEqual(p.snapshot(), before);
});

test('--clear forgets the oldest runs, and keeps the originals that the rest need', () => {
  const p = project({ 'a.anim': clip(), 'b.anim': clip({ name: 'b' }), 'c.anim': clip() });
  for (const name of ['a', 'b', 'c']) p.succeed(`${name}.anim`, '--in-place');
  const trimmed = p.snapshot();
  p.succeed('undo', '--clear', '--keep', '1');
  assert.deepEqual([runs(p), objects(p), p.snapshot()], [[3], [sha256(clip())], trimmed]);
  assert.deepEqual(p.json('undo', '--clear'), { runs: [] });
  assert.deepEqual([objects(p), p.snapshot()], [[], trimmed]);
});

test('a version 1 journal can be undone', () => {
  const data = join(ROOT, 'tests/cli/journal-v1');
  const p = project({});
  fs.cpSync(join(data, 'after'), p.cwd, { recursive: true });
  fs.cpSync(join(data, 'journal'), p.path('.keytrim'), { recursive: true });
  assert.deepEqual(runs(p), [2, 1]);
  assert.equal(p.json('.', '--in-place', '--curve-tolerance=9%').totals.skipped, 1);
  while (runs(p).length) p.succeed('undo');
  assert.deepEqual(p.snapshot(), snapshot(join(data, 'before')));
});

test('a damaged journal gives a clear error, restores nothing, and can be cleared', () => {
  const { p } = trimmedPair();
  const manifest = String(p.read('.keytrim/runs/1'));
  for (const [text, message] of [
    ['', /runs\/1 is damaged: line 1: cut short/],
    [manifest.replace('journal 1', 'journal 2'), /version 2 needs a newer keytrim/],
    [manifest.replace('end\n', ''), /line 6: cut short/],
    [`${manifest}more\n`, /text follows the end/],
    [manifest.replace('lossless ', 'lossless ../'), /line 4: not a SHA-256/],
    [manifest.replace(' b.anim', ' ../b.anim'), /line 5: a path with/],
    [manifest.replace(' b.anim', ' b%00.anim'), /line 5: a bad escape/],
    [manifest.replaceAll('lossless', 'buffer'), /trimmed file is missing/],
  ]) {
    writeFiles(p.cwd, { '.keytrim/runs/1': text });
    p.refuse(message, 'undo', '--force');
  }
  p.refuse(/damaged/, 'undo', '--list');
  p.refuse(/damaged/, '.', '--in-place');

  const object = `.keytrim/objects/${objects(p)[1]}`;
  writeFiles(p.cwd, { '.keytrim/runs/1': manifest, [object]: 'rot' });
  p.refuse(/its original.*is damaged/, 'undo');
  fs.rmSync(p.path(object));
  p.refuse(/its original.*is missing[^]*--force restores the rest/, 'undo');
  writeFiles(p.cwd, { '.keytrim/runs/1': 'rot' });
  p.succeed('undo', '--clear');
  assert.deepEqual([runs(p), objects(p)], [[], []]);
});

test('--force gets past a lost original, and leaves its model whole and known as lossy', () => {
  const p = project();
  const before = p.snapshot();
  p.succeed('Assets/blink.anim', '--in-place');
  const earlier = p.snapshot();
  const lossy = ['--in-place', '--tolerance=1mm'];
  p.succeed('Assets/Models', ...lossy);
  const hero = Object.entries(p.snapshot()).filter(([name]) => name.includes('hero'));
  fs.rmSync(p.path(`.keytrim/objects/${before['Assets/Models/hero.gltf']}`));

  const { status, stderr } = p.run('undo', '--force');
  assert.equal(status, 2);
  assert.match(stderr, /hero\.gltf: cannot be restored[^]*1 file could not/);
  assert.deepEqual(p.snapshot(), { ...earlier, ...Object.fromEntries(hero) });
  assert.equal(p.json('Assets/Models/hero.gltf', ...lossy).totals.unchanged, 1);
  p.succeed('undo');
  assert.deepEqual(p.snapshot(), { ...before, ...Object.fromEntries(hero) });
  assert.ok(objects(p).includes(before['Assets/Models/hero.bin']));
  p.succeed('undo', '--clear');
  assert.deepEqual([objects(p), fs.readdirSync(p.path('.keytrim/runs'))], [[], []]);
});

test('a tolerance is not spent twice, wherever each run was started', () => {
  const p = project({ 'a/deep/x.anim': clip(), 'b/y.anim': clip({ name: 'y' }) });
  const lossy = ['--in-place', '--curve-tolerance=1%'];
  succeed(['.', '../b', ...lossy], { cwd: p.path('a') });
  const spentOn = (input, cwd = '.') =>
    JSON.parse(succeed([input, ...lossy, '--json'], { cwd: p.path(cwd) }).stdout).files.map(
      ({ status, warning_codes }) =>
        status === 'unchanged' && warning_codes.includes('already-spent'),
    );
  assert.deepEqual([spentOn('a/deep/x.anim'), spentOn('.')], [[true], [true, true]]);

  writeFiles(p.cwd, { 'a/z.anim': clip({ name: 'z' }) });
  assert.deepEqual([spentOn('a/z.anim'), spentOn('z.anim', 'a')], [[false], [true]]);
});

test('a planted journal cannot write to other kinds of file', () => {
  const p = project({ 'game/setup.sh': 'true', profile: 'true' });
  fs.symlinkSync('../profile', p.path('game/link.anim'));
  for (const path of ['game/setup.sh', p.path('profile'), p.path('new.sh'), 'game/link.anim']) {
    const change = `lossless ${sha256('false')} ${sha256('true')} ${path}`;
    writeFiles(p.path('.keytrim'), {
      '.gitignore': '*\n',
      [`objects/${sha256('false')}`]: 'false',
      'runs/1': `keytrim journal 1\ntime -\ncommand -\n${change}\nend\n`,
    });
    fs.mkdirSync(p.path('.keytrim/staging'), { recursive: true });
    p.refuse(/does not look like a file that keytrim trimmed/, 'undo', '--force');
  }
});

test('a planted link cannot have files cleared elsewhere', () => {
  const p = project({ 'photos/1': 'one', '.keytrim/.gitignore': '*\n' });
  fs.symlinkSync('../photos', p.path('.keytrim/runs'));
  assert.match(p.run('undo', '--clear').stderr, /is a link/);
  assert.deepEqual(fs.readdirSync(p.path('photos')), ['1']);
});

test('a clip under another extension can be undone', () => {
  const p = project({ 'clip.asset': clip() });
  p.succeed('clip.asset', '--in-place');
  p.succeed('undo');
  assert.equal(String(p.read('clip.asset')), clip());
});
