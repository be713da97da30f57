import assert from 'node:assert/strict';
import { test } from 'node:test';
import { swayingArm } from '../support/model.mjs';
import { clip, GLB, project } from './fixtures.mjs';

const files = { 'a.glb': GLB, 'b.glb': swayingArm({ clips: ['wave'] }).glb(), 'a.anim': clip() };

/** The second curve ends early on a flat key, while the first holds the clip's length. */
const TWO_CURVES = clip().replace(
  '  m_SampleRate',
  clip({ values: [1, 1] })
    .match(/ {2}- curve:[^]*?script.*\n/)[0]
    .replace('Lamp', 'Torch') + '$&',
);

test('bad usage is explained, and writes nothing', () => {
  const p = project(files);
  p.refuse(/no input/);
  for (const [line, message] of [
    ['a.glb --tolerence 1mm', /unknown option --tolerence.*--tolerance/],
    ['a.glb --inplace', /--in-place/],
    ['udno', /compare or undo/],
    ['a.glb --tolerance', /--tolerance needs a value/],
    ['a.glb -o --meshopt', /-o needs a value/],
    ['a.glb --meshopt=yes', /takes no value/],
    ['a.glb --tolerance 0.1', /with its unit/],
    ['a.glb --tolerance -1mm', /with its unit/],
    ['a.glb --tolerance 1e999m', /with its unit/],
    ['a.glb --tolerance nanmm', /with its unit/],
    ['a.glb --tolerance 1deg', /a distance/],
    ['a.glb --tolerance 0,1%', /not a comma/],
    ['a.glb --planted 2', /from 0 to 1/],
    ['a.glb --joint 1mm', /GLOB=D/],
    ['a.glb --shell 0', /more than 0/],
    ['a.glb --max-size 0', /a size/],
    ['a.glb --minimize byte', /bytes\|keys/],
    ['a.glb --keep-times 1,,2', /times in seconds/],
    ['a.glb --jobs 0', /1 or more/],
    ['a.glb --jobs 1.5', /1 or more/],
    ['a.anim --curve-tolerance 0.001', /0\.001abs/],
    ['--report a.glb b.glb', /report\.html/],
    ['--report hero.prefab b.glb', /report\.html/],
    ['a.glb -o c.glb --in-place', /cannot be used together/],
    ['a.glb --tolerance 1mm --max-size 1k', /cannot be used together/],
    ['a.glb --check --tolerance 1mm', /lossless/],
    ['a.glb -o - --json', /standard output/],
    ['- --in-place', /standard input/],
    ['a.glb --force', /option of keytrim undo/],
    ['compare a.glb', /two files/],
    ['compare a.glb b.glb -o c.glb', /not of keytrim compare/],
    ['undo a.glb', /takes no files/],
    ['undo --keep 1', /needs --clear/],
    ['a.glb --rig missing.glb', /--rig missing\.glb/],
    ['a.glb --rig a.glb --rig b.glb', /--rig can be given only once/],
    ['a.glb --confine missing', /no such folder/],
    ['a.glb -o c.glb --report missing/r.html', /--report missing/],
  ]) {
    p.refuse(message, ...line.split(' '));
  }
});

test('an option for a format that no input has is an error', () => {
  const p = project(files);
  p.refuse(/--curve-tolerance/, 'a.anim', '--in-place', '--tolerance', '1mm');
  p.refuse(/for Unity files/, 'a.glb', 'b.glb', '-o', 'out', '--keep-last-keys');
  p.refuse(/for glTF files/, 'compare', 'a.anim', 'a.anim', '--tolerance', '1mm');
  p.succeed('.', '--tolerance', '1mm', '--keep-last-keys');
});

test('a glob must match in some file, which is known before any is written', () => {
  const p = project(files);
  p.refuse(/"sway"/, 'a.glb', '--clip', 'swat', '-o', 'c.glb');
  p.refuse(/in any file matches "wavy"; nearest: .*"wave"/, '.', '--clip', 'wavy', '--in-place');
  p.refuse(/"joint1"/, '.', '--joint', 'jont1=1mm', '-o', 'out/deep');
  p.refuse(/walk/, '.', '--keep-times', 'walk=1', '--in-place');
  p.refuse(/m_Colour/, '.', '--curve-tolerance', 'm_Colour=1%', '--in-place');
  assert.deepEqual(
    p.json('.', '--clip', 'wave').files.map(({ status }) => status),
    ['unchanged', 'unchanged', 'changed'],
  );
});

test('a distance may be spelled in many ways', () => {
  const p = project(files);
  const read = (...args) => p.json('a.glb', ...args).files[0];
  for (const text of ['2mm', '0.2cm', '.002m', '2e-3M', '2 mm']) {
    assert.equal(read('--tolerance', text).tolerance, 0.002, text);
  }
  assert.equal(read('--tolerance=0.1%').tolerance_share, 0.001);
  assert.equal(read('--tolerance=0.1pct').tolerance_share, 0.001);
  assert.equal(read('--tolerance', '0').lossy, false);
  assert.equal(read('--tolerance=2mm', '--planted=50%').planted_tolerance, 0.001);
});

test('each option reaches the library', () => {
  const twins = swayingArm({ clips: ['a', 'b'] });
  const p = project({
    ...files,
    'twins.glb': twins.glb(),
    'flat.anim': clip({ values: [1, 1, 1], slope: 0.001 }),
    'two.anim': TWO_CURVES,
  });
  const output = (line) => p.succeed(...line.split(' '), '-o', '-').stdoutBytes;
  for (const [base, ...options] of [
    [
      'a.glb',
      '--tolerance 1mm',
      '--constants one',
      '--meshopt',
      '--keep-times sway=0.5',
      '--dedup',
    ],
    [
      'a.glb --tolerance 1mm',
      '--minimize keys',
      '--quantize',
      '--keep-values',
      '--shell 1m',
      '--joint joint3=0',
    ],
    ['twins.glb', '--clip a'],
    ['a.anim', '--curve-tolerance 1%'],
    ['flat.anim', '--flat-slope 0.01'],
    ['two.anim', '--keep-last-keys'],
  ]) {
    const plain = output(base);
    for (const option of options) assert.ok(!output(`${base} ${option}`).equals(plain), option);
  }
});

test('--json tells of a failure too', () => {
  const p = project(files);
  for (const args of [['missing.glb'], ['compare', 'a.glb', 'missing.glb']]) {
    assert.equal(JSON.parse(p.refuse(/missing/, ...args, '--json').stdout).totals.failed, 1);
  }
});

test('--max-size counts in thousands, and writes nothing if nothing fits', () => {
  const p = project(files);
  const lossless = p.json('a.glb').totals.after.bytes;
  const size = lossless - 200;
  const [file] = p.json('a.glb', '--max-size', `${size / 1000}k`).files;
  assert.deepEqual(p.json('a.glb', '--max-size', `${size}`).files, [file]);
  assert.ok(file.after.bytes <= size && file.tolerance > 0);
  p.refuse(/a\.glb/, 'a.glb', '--max-size', '10', '-o', 'c.glb');
});

test('-- ends the options, and the commands', () => {
  const p = project({ '-v': clip(), undo: clip() });
  assert.equal(p.json('./undo').totals.changed, 1);
  assert.match(p.succeed('--', '-v', 'undo').stdout, /-v[^]*undo/);
});

test('names cannot drive the terminal or break the JSON', () => {
  const names = ['\x1b[2Ja\n.anim', '\x1b]0;b\x07.glb'];
  const p = project({ [names[0]]: clip(), [names[1]]: 'glTF' });
  const results = [p.run('.', '-v', '--in-place'), p.run('undo', '-v'), p.run('--\x1b[2J')];
  for (const { stdout, stderr } of results) {
    assert.ok((stdout + stderr).includes('\\x1b') && !(stdout + stderr).includes('\x1b'));
  }
  const { files: listed } = JSON.parse(p.run('.', '--json').stdout);
  assert.deepEqual(
    listed.map(({ input }) => input),
    names,
  );
});
