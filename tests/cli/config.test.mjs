// keytrim.json. A setting is right if it gives the bytes that its flag gives.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { succeed, writeFiles } from '../support/program.mjs';
import { clip, GLB, project, statuses, TIDY_CLIP } from './fixtures.mjs';
import { source } from './option-table.mjs';

const configured = (settings, files = { 'a.glb': GLB }) =>
  project({ ...files, 'keytrim.json': JSON.stringify(settings, null, 1) });
const output = (p, line) => p.succeed(...line.split(' '), '-o', '-').stdoutBytes;

function assertMeans(p, line, flags) {
  const plain = `${line.split(' ')[0]} --no-config ${flags}`.trim();
  assert.ok(output(p, line).equals(output(p, plain)), `${line} is not ${flags}`);
}

// The file is never changed: every later release must read it in the same way.
test('the settings file of the first release keeps its meaning', () => {
  const p = project({
    'keytrim.json': source('tests/cli/config-v1/keytrim.json'),
    ...{ 'hero.glb': GLB, 'props/door.glb': GLB, 'props/tight.glb': GLB, 'ui/a.anim': clip() },
  });
  const times = '--keep-times 0.5 --keep-times sway=0.25,0.75';
  const [common, players] = [`--planted 0.5 ${times}`, '--for three --for babylon'];
  assertMeans(p, 'hero.glb', `${common} ${players} --tolerance 0.1% --joint joint2=0.5mm`);
  assertMeans(p, 'props/door.glb', `${common} ${players} --tolerance 1% --no-meshopt`);
  const tight = '--max-size 1M --minimize keys --constants one --quantize --dedup --keep-values';
  assertMeans(p, 'props/tight.glb', `${common} ${tight} --shell 10cm --rig hero.glb --clip sw*`);
  assertMeans(
    p,
    'ui/a.anim',
    '--curve-tolerance 1% --keep-times 0.5 --keep-last-keys --flat-slope 0.001',
  );
});

test('the nearest file serves, its globs start at its folder, and the summary names it', () => {
  const overrides = [{ files: 'game/props/*', tolerance: '5mm', rig: 'rig.glb' }];
  const p = configured(
    { tolerance: '2mm', overrides },
    { 'game/a.glb': GLB, 'game/props/b.glb': GLB, 'rig.glb': GLB },
  );
  const cwd = p.path('game');
  const tolerances = (...args) =>
    JSON.parse(succeed([...args, '--json'], { cwd }).stdout).files.map((file) => file.tolerance);
  assert.deepEqual(tolerances('.'), [0.002, 0.005]);
  assert.deepEqual(tolerances(p.path('game/props/b.glb')), [0.005]);
  assert.equal(
    succeed(['.'], { cwd }).stdout.match(/Settings from \.\.\/keytrim\.json/g).length,
    1,
  );

  // As Windows editors save it.
  writeFiles(cwd, { 'keytrim.json': '\uFEFF{\r\n"tolerance": "1mm"\r\n}\r\n' });
  assert.deepEqual(tolerances('.'), [0.001, 0.001]);
  assert.deepEqual(tolerances('.', '--config', '../keytrim.json'), [0.002, 0.005]);
  const both = ['--config', 'keytrim.json', '--config', '../props.json'];
  writeFiles(p.cwd, { 'props.json': JSON.stringify({ overrides }) });
  assert.deepEqual(tolerances('.', ...both), [0.001, 0.005]);
  assert.deepEqual(tolerances('.', '--no-config'), [0, 0]);
});

test('a flag replaces its setting, and any that it excludes', () => {
  const p = configured({ tolerance: '2mm', joint: 'joint3=0', meshoptVersion: 1 });
  assertMeans(p, 'a.glb --joint joint1=1mm --no-meshopt', '--tolerance 2mm --joint joint1=1mm');
  assertMeans(p, 'a.glb --max-size 1M', '--max-size 1M --joint joint3=0 --meshopt-version 1');
  assertMeans(p, 'a.glb --for godot', '--for godot --tolerance 2mm --joint joint3=0');
});

test('null brings back the default of its own setting only', () => {
  const overrides = [{ files: '*', meshopt: null, maxSize: null }];
  assertMeans(
    configured({ tolerance: '2mm', meshopt: true, overrides }),
    'a.glb',
    '--tolerance 2mm',
  );
});

test('--check stays lossless, and compare takes settings only if asked', () => {
  const settings = { tolerance: '0.001mm', curveTolerance: '50%', meshopt: false };
  const p = configured(settings, { 'a.glb': GLB, 'a.anim': clip({ values: [0, 1.01, 2] }) });
  p.succeed('a.anim', '--check');
  assert.equal(p.json('a.anim').totals.changed, 1);
  p.succeed('a.glb', '-o', 'b.glb', '--tolerance', '2cm');
  p.succeed('compare', 'a.glb', 'b.glb');
  assert.equal(p.run('compare', 'a.glb', 'b.glb', '--config', 'keytrim.json').status, 1);
  p.refuse(/"swat"/, 'compare', 'a.glb', 'b.glb', '--config', 'keytrim.json', '--clip', 'swat');
});

test('a setting that fits no input is no error, though such a flag still is', () => {
  const settings = {
    tolerance: '1mm',
    for: 'three',
    joint: 'Tail=0',
    dropClips: 'Jump',
    keepLastKeys: true,
  };
  const p = configured(
    { ...settings, overrides: [{ files: 'none/*' }] },
    { 'a.glb': GLB, 'a.anim': TIDY_CLIP },
  );
  assert.doesNotMatch(p.succeed('a.anim').stdout, /three/);
  p.succeed('a.glb');
  p.refuse(/"swat"/, 'a.glb', '--clip', 'swat', '-o', 'b.glb');
});

test('in place, a tolerance from the file is spent once, and the rig may be trimmed too', () => {
  const overrides = [{ files: 'b.glb', tolerance: '1mm', rig: 'a.glb' }];
  const p = configured({ overrides }, { 'a.glb': GLB, 'b.glb': GLB });
  const run = () => statuses(p.json('.', '--in-place')).map(([, status]) => status);
  assert.deepEqual([...run(), ...run()], ['changed', 'changed', 'unchanged', 'unchanged']);
});

test('a fault in the file is told with its line, and nothing is written', () => {
  const p = project({ 'a.glb': GLB });
  for (const [text, message] of [
    ['{\n\n"tolerence": "1mm"}', /keytrim\.json: line 3: .*"tolerence"; nearest: "tolerance"/],
    ['{"max-size": 1}', /nearest: "maxSize"/],
    ['{"overides": []}', /nearest: "overrides"/],
    ['{"inPlace": true}', /only how to trim.*--in-place/],
    ['{"output": "b.glb"}', /only how to trim/],
    ['{"tolerance": 0.1}', /tolerance 0\.1: expected a distance with its unit/],
    ['{"tolerance": ["1mm"]}', /tolerance: expected/],
    ['{"meshopt": "yes"}', /true or false/],
    ['{"for": "unreal"}', /three\|babylon/],
    ['{"tolerance": "1mm", "maxSize": "1k"}', /cannot be used together/],
    ['{"files": "*"}', /belongs in an entry of overrides/],
    ['{"overrides": {}}', /expected a list/],
    ['{"overrides": [\n{"dedup": true}]}', /line 2: an override needs "files"/],
    ['{"overrides": [{"files": "none", "dedupe": true}]}', /nearest: "dedup"/],
    ['{"rig": "gone.glb"}', /keytrim\.json: rig .*gone\.glb: cannot read/],
    ['{"dedup": true,}', /line 1, column 1[56]: .*trailing comma/],
    ['{\n// smaller\n"dedup": true}', /line 2, column 1: .*comment/],
    ['[]', /expected settings/],
    [Buffer.from('\uFEFF{}', 'utf16le'), /UTF-16/],
  ]) {
    writeFiles(p.cwd, { 'keytrim.json': text });
    p.refuse(message, 'a.glb', '--in-place');
  }
  p.succeed('undo', '--list');
  p.refuse(/other\.json: cannot read/, 'a.glb', '--config', 'other.json');
});
