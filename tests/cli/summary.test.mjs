// The summary of a folder: it fits a screen, and its next steps give true figures.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clip, GLB, project, TIDY_CLIP } from './fixtures.mjs';

const many = (count, file) => Object.fromEntries(Array.from({ length: count }, (_, i) => file(i)));
const BINARY = Buffer.concat([Buffer.alloc(48), Buffer.from('2021.3.1f1\0')]);
BINARY.writeUInt32BE(22, 8);

/** A flat stretch of this many keys, and then a slow bend that only a tolerance thins. */
const bend = (flat) =>
  clip({ values: [...Array(flat).fill(0), ...Array.from({ length: 60 }, (_, i) => i * i)] });

/** With the copy that the editor keeps of its curve. */
const withCopy = (text) =>
  text.replace(
    '  m_Events',
    `  m_EditorCurves:\n${text.match(/ {2}- curve:[^]*?script.*\n/)[0]}$&`,
  );

test('a large folder fits a screen, with the files that save most; -v has the rest', () => {
  const deep = 'Assets/Characters/Heroes/Animations/Locomotion/Ground';
  const p = project({
    ...many(30, (i) => [`${deep}/walk${i}.anim`, bend(3 + i)]),
    ...many(30, (i) => [`Assets/tidy${i}.anim`, TIDY_CLIP]),
    ...many(9, (i) => [`Assets/old${i}.anim`, BINARY]),
  });
  const flags = ['Assets', '--tolerance', '1mm', '--find-rigs'];
  const { stdout, stderr } = p.succeed(...flags);
  const lines = (stderr + stdout).split('\n');
  assert.ok(lines.length <= 36, `${lines.length} lines`);
  assert.deepEqual(
    lines.filter(({ length }) => length > 80),
    [],
  );
  assert.deepEqual(stdout.match(/walk\d+/g), ['walk29', 'walk28', 'walk27', 'walk26', 'walk25']);
  assert.match(stdout, /69 files: 30 would change, 30 unchanged, 9 skipped/);
  assert.match(stdout, /old0\.anim and 8 other files\n {2}a binary Unity asset/);
  assert.match(stdout, /Runtime keys.*in the game\n.*File bytes.*in the repository/);
  assert.equal(stderr.match(/\[tolerance-unreached]/g).length, 1);
  assert.match(stderr, /and\s+29\s+other\s+files/);

  const verbose = p.succeed(...flags, '-v');
  assert.equal(verbose.stdout.match(/(lossless|unchanged|skipped) {2}Assets/g).length, 69);
  assert.ok(verbose.stderr.match(/\[tolerance-unreached]/g).length >= 30);
});

test('the next steps give the figures that taking them gives', () => {
  const p = project({
    ...many(3, (i) => [`clips/${i}.anim`, withCopy(bend(5))]),
    ...many(2, (i) => [`models/${i}.glb`, GLB]),
  });
  const after = (...args) => p.json(...args).totals.after;
  const advice = p.succeed('.').stdout.split('To save more:')[1].replace(/\s+/g, ' ');
  const assertBytes = (step, bytes) =>
    assert.equal(Number(advice.match(step)[1]), Number((bytes / 1000).toPrecision(3)), advice);
  assertBytes(
    /repository: --drop-editor-curves .*? to ([\d.]+) kB/,
    after('clips', '--drop-editor-curves').file_bytes,
  );
  assertBytes(
    /--tolerance 0\.1% .*? to ([\d.]+) kB/,
    after('models', '--tolerance', '0.1%').file_bytes,
  );
  const { keys, editor_keys } = after('clips', '--curve-tolerance', '0.1%');
  assert.match(advice, RegExp(`game: --curve-tolerance 0\\.1% .*? to ${keys - editor_keys}\\.`));
  const taken = ['--drop-editor-curves', '--tolerance', '0.1%', '--curve-tolerance', '0.1%'];
  assert.doesNotMatch(p.succeed('.', ...taken).stdout, /To save more/);
});

test('a project that is saved as binary is told so, whatever the options', () => {
  const p = project({ 'Assets/a.anim': BINARY, 'Assets/b.anim': BINARY, 'Assets/c.glb': GLB });
  for (const more of [[], ['--exclude', '*.glb']]) {
    const { stdout } = p.succeed('Assets', '--tolerance', '1mm', '--find-rigs', ...more);
    assert.match(stdout, /a binary Unity asset[^]*Force\s+Text/);
  }
});
