// Files as people really save them, and the things that are found in their place.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { succeed, temporaryFolder } from '../support/program.mjs';
import { asset, baked, clipDocument, HEADER, keysOf, split } from './clip.mjs';
import { refusal, trim, trimFaithfully } from './trim.mjs';

const sway = baked(20, (t) => [Math.sin(t), 0.5, t * t]);
const clip = {
  position: [{ keys: sway, path: 'Hips/Left Leg' }],
  scale: [{ keys: keysOf(Array(4).fill([0.5, 0.5, 0.5])) }],
  reference: [{ keys: keysOf([1, 1, 1, 2]) }],
  editor: split(sway, 'm_LocalPosition', 'Hips/Left Leg'),
};
const text = asset(clip);

/** Each gives a file that means the same, and leaves rewritten numbers alone. */
const FORMS = {
  CRLF: (file) => file.replaceAll('\n', '\r\n'),
  'mixed line ends': (file) => file.replaceAll('}\n', '}\r\n'),
  'a byte order mark': (file) => `\ufeff${file}`,
  'no final newline': (file) => file.trimEnd(),
  'no trailing spaces': (file) => file.replace(/ +$/gm, ''),
  'trailing spaces': (file) => file.replaceAll('\n', '  \n'),
  'blank lines': (file) => file.replace(/(tangentMode: .*\n)/g, '$1\n'),
  'folded vectors and references': (file) => file.replace(/, (z|type):/g, ',\n          $1:'),
  'folded paths': (file) => file.replaceAll('Left Leg', 'Left\n      Leg'),
  'deeper lists': (file) => file.replace(/^ {6}(- | {2})/gm, '        $1'),
  'a file that ends in a key list': (file) =>
    file.slice(0, file.indexOf('  m_AnimationClipSettings')),
};

for (const flags of [[], ['--curve-tolerance', '1mm']]) {
  const clean = trim(text, flags).text;
  for (const [name, form] of Object.entries(FORMS)) {
    test(`${name}: the same result as a clean file ${flags.join(' ')}`, () => {
      assert.notEqual(form(text), text);
      assert.ok(clean.length < text.length);
      assert.equal(trim(form(text), flags).text, form(clean));
    });
  }
}

test('a file with nothing to trim, or no clip, is copied', () => {
  const trimmed = trimFaithfully(text).text;
  for (const file of [
    trimmed,
    asset({}),
    `${HEADER}--- !u!91 &9100000\nAnimatorController:\n  m_Name: A\n`,
  ]) {
    assert.equal(trim(file).text, file);
  }
});

test('clips are trimmed among the other documents of a controller or a timeline', () => {
  const keyLike = clipDocument(clip)
    .replace('!u!74 ', '!u!114 ')
    .replace('AnimationClip:', 'MonoBehaviour:');
  const stripped = '--- !u!74 &5 stripped\nAnimationClip:\n  m_PrefabInstance: {fileID: 3}\n';
  const note =
    "  m_Events:\n  - time: 0\n    data: 'it''s: here\n\n'\n    functionName: \"a\\\"\n      b: '\"\n";
  const around = (document) =>
    HEADER + keyLike + document.replace('  m_Events: []\n', note) + stripped + document + keyLike;
  assert.equal(
    trimFaithfully(around(clipDocument(clip))).text,
    around(trim(text).text.slice(HEADER.length)),
  );
});

test('escaped, quoted and raw names are matched and shown as text', () => {
  const flat = keysOf([1, 1, 1]);
  const file = asset(
    {
      name: '"\\u8D70\\u308B \\uD83C\\uDFC3"',
      float: [{ keys: flat, path: '"K\\xF6rper/\\u001B[2J"' }],
    },
    { name: "'it''s\n    folded'", float: [{ keys: flat }] },
    { name: 'Ходьба', float: [{ keys: flat }] },
  );
  const lengths = (name) => trim(file, ['--clip', name]).times.map((times) => times.length);
  assert.deepEqual(lengths('走る 🏃'), [2, 3, 3]);
  assert.deepEqual(lengths("it's folded"), [3, 2, 3]);
  assert.deepEqual(lengths('Ход*'), [3, 3, 2]);
  assert.match(trim(file, ['-v']).stdout, /Körper\/\\x1b\[2J/i);
});

test('a folder takes any letter case and non-ASCII paths, in any locale', () => {
  const names = ['Läufer/歩く.ANIM', 'a.Controller', 'b.PLAYABLE'];
  const folder = temporaryFolder(Object.fromEntries(names.map((name) => [`in/${name}`, text])));
  const flags = ['--curve-tolerance', '0.5mm'];
  succeed(['in', '-o', 'out', ...flags], { cwd: folder, env: { LC_ALL: 'de_DE.UTF-8' } });
  const expected = trim(text, flags).text;
  for (const name of names) assert.equal(readFileSync(join(folder, 'out', name), 'utf8'), expected);
});

test('compressed rotation curves keep their bytes, with a warning', () => {
  const packed = (file) =>
    file.replace(
      'm_CompressedRotationCurves: []',
      'm_CompressedRotationCurves:\n  - m_Path: Hips\n    m_Times:\n      m_NumItems: 3\n      m_Data: 000000',
    );
  const result = trimFaithfully(packed(text));
  assert.equal(result.text, packed(trim(text).text));
  assert.match(result.said, /compressed rotation curves are left as they are/);
});

test('a binary asset, a Git LFS pointer and a merge conflict each get their cause and mend', () => {
  for (const [version, editor] of [
    [17, 20],
    [22, 48],
  ]) {
    const binary = Buffer.alloc(200);
    binary.writeUInt32BE(version, 8);
    binary.write('2021.3.1f1', editor);
    assert.match(refusal(binary), /binary Unity asset.*Force Text/);
  }
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;
  assert.match(refusal(pointer), /Git LFS pointer.*git lfs pull/);
  const conflict = (ours) => `<<<<<<< HEAD\n${ours}=======\n${ours}>>>>>>> theirs\n`;
  assert.match(
    refusal(text.replace(/.*m_Name.*\n/, conflict)),
    /line 5: .*merge conflict.*resolve/,
  );
  assert.match(refusal(conflict(text)), /line 1: .*merge conflict/);
  assert.match(refusal(Buffer.from(`\ufeff${text}`, 'utf16le')), /UTF-16.*save it as UTF-8/);
  assert.match(refusal(text.replaceAll('\n', '\r')), /carriage return.*LF or CRLF/);
});

test('a broken clip is refused with its line and the cause', () => {
  const file = asset({ float: [{ keys: keysOf([1, 2.5]) }] });
  const line = file.slice(0, file.indexOf('2.5')).split('\n').length;
  const changed = (from, to) => refusal(file.replace(from, to));
  assert.match(
    changed('2.5', '2,5'),
    new RegExp(`line ${line}: value should be a number, not "2,5"`),
  );
  assert.match(changed('        value: 2.5', '\tvalue: 2.5'), new RegExp(`line ${line}: .*tab`));
  assert.match(changed('value: 2.5', 'time: 1'), /a key has time twice/);
  assert.match(changed('        value: 2.5\n', ''), /a key has no value/);
  assert.match(changed('      - serializedVersion', '    - serializedVersion'), /line \d+: /);
  assert.match(changed('m_Name: Take', "m_Name: 'Take"), /line 5: a quoted string does not close/);
  assert.match(changed('m_ScaleCurves: []', 'm_ScaleCurves: [1]'), /content of m_ScaleCurves/);
  assert.match(refusal(text.replace(', z: 0}', '}')), /should be {x, y, z}/);
  assert.match(refusal(file.slice(0, file.indexOf('2.5') + 2)), /cut short/);
  assert.match(refusal(file.slice(0, file.indexOf('      m_PreInfinity'))), /cut short/);
});
