// A later run spends only what earlier ones left of its tolerance.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { compareMotion } from '../judge/gltf/motion.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { judgeWorld } from '../judge/unity-world.mjs';
import { flicker } from '../report/clips.mjs';
import { clipsOf, open } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { asset, baked } from '../unity/clip.mjs';
import { prefab } from '../unity/prefab.mjs';
import { trim } from './trim.mjs';

const arm = () => swayingArm({ keys: 121, clips: ['Idle', 'Run'] });
const noteOf = ({ output }) => open(output).json.asset.extras?.keytrim;
const again = ({ output }, ...flags) => trim(readFileSync(output), ...flags);

function errorOf(source, output) {
  const before = clipsOf(source);
  return compareMotion(new Scene(open(source), before), before, clipsOf(output)).error;
}

test('the same or a tighter tolerance finds nothing left, and a lossless run keeps the note', () => {
  const first = trim(arm(), '--tolerance', '2mm');
  assert.deepEqual(noteOf(first), { version: 1, world: 0.002 });
  for (const [flags, warning] of [
    [['--tolerance', '2mm'], /spent 2 mm, so only the rest/],
    [['--tolerance', '1mm'], /spent 2 mm, so the error may already be past/],
    [['--joint', 'joint1=2mm'], /spent 2 mm/],
    [['--meshopt'], /^$/],
  ]) {
    const second = again(first, ...flags);
    assert.equal(second.lossy, false, `${flags}`);
    assert.match(second.warnings.join(), warning);
    assert.deepEqual(noteOf(second), noteOf(first));
  }
  assert.equal(noteOf(trim(arm())), undefined);
});

test('a looser tolerance, or a budget, spends the rest and holds from the source', () => {
  const first = trim(arm(), '--tolerance', '2mm');
  for (const flags of [
    ['--tolerance', '10mm'],
    ['--max-size', `${Math.round(0.9 * first.after.bytes)}`],
  ]) {
    const second = again(first, ...flags);
    assert.deepEqual([second.lossy, second.spent_before], [true, 0.002]);
    assert.equal(noteOf(second).world, second.tolerance);
    assert.ok(second.world.error <= second.tolerance - 0.002);
    assert.ok(errorOf(first.input, second.output) <= second.tolerance);
  }
});

test('a later run takes what was spent from the planted share too', () => {
  // The arm sways slowly enough to rest under the looser tolerances, and not under the first.
  const first = trim(swayingArm({ keys: 241 }), '--tolerance', '2mm');
  for (const tolerance of ['10mm', '16mm', '30mm']) {
    const second = again(first, '--tolerance', tolerance);
    const { status, stdout } = run([
      'compare',
      first.input,
      second.output,
      '--tolerance',
      tolerance,
    ]);
    assert.ok(second.lossy && status === 0, stdout);
    assert.ok(second.planted.error <= second.tolerance / 4 - 0.002, tolerance);
  }
});

test('where earlier runs spent more than the planted share, a later one adds nothing', () => {
  const first = trim(swayingArm({ keys: 241 }), '--tolerance', '2mm');
  const second = again(first, '--tolerance', '6mm');
  assert.ok(second.lossy && (second.planted?.error ?? 0) <= 4e-6 * second.size);
  assert.match(second.warnings.join(), /planted joints may already be past their share/);
  assert.doesNotMatch(again(first, '--tolerance', '9mm').warnings.join(), /planted/);
});

test('keys that were compressed and then packed take a tolerance as they are unpacked', () => {
  const packed = again(trim(arm(), '--tolerance', '1mm', '--meshopt'), '--pack');
  const plain = again(packed, '--no-pack', '--tolerance', '10mm');
  assert.deepEqual(plain.warning_codes, ['already-spent']);
  assert.ok(plain.after.keys < packed.after.keys);
});

test('each clip has its own remainder', () => {
  const first = trim(arm(), '--tolerance', '2mm', '--clip', 'Idle');
  assert.deepEqual(noteOf(first), { version: 1, world: 0.002, clips: { Run: 0 } });
  const second = again(first, '--tolerance', '2mm');
  assert.deepEqual(
    second.clips.map(({ world }) => world.error > 0.001),
    [false, true],
  );
  assert.deepEqual(noteOf(second), { version: 1, world: 0.002 });
});

test('clips that are split off and added again bring their own note', () => {
  const cwd = temporaryFolder({
    'a.glb': arm().glb(),
    'new.glb': swayingArm({ keys: 121, clips: ['New'] }).glb(),
  });
  const json = (...flags) =>
    JSON.parse(succeed([...flags, '--tolerance=2mm', '--json'], { cwd }).stdout).files[0];
  const parts = json('a.glb', '-o', 'out/', '--split-clips').clip_files.map(
    ({ name }) => `out/${name}`,
  );
  const added = [...parts, 'new.glb'].flatMap((file) => ['--add-clips', file]);
  const { clips } = json('out/a.glb', '-o', 'all.glb', ...added);
  assert.deepEqual(
    clips.map(({ world }) => world.error > 0.001),
    [false, false, true],
  );
  assert.equal(
    run(['compare', 'a.glb', 'all.glb', '--tolerance=2mm', '--drop-clips=New'], { cwd }).status,
    0,
  );
});

test('a note that cannot be read leaves nothing to spend, and stays', () => {
  for (const note of [{ version: 2, world: 0 }, { version: 1, world: -1 }, 'text']) {
    const model = arm();
    model.json.asset.extras = { keytrim: note };
    const file = trim(model, '--tolerance', '2mm');
    assert.deepEqual(
      [file.lossy, file.warning_codes, noteOf(file)],
      [false, ['already-spent'], note],
    );
  }
});

test('a rule that reaches nothing is not noted', () => {
  const file = trim(arm(), '--tolerance', '2mm', '--curve-tolerance', '1%');
  assert.deepEqual(noteOf(file), { version: 1, world: 0.002 });
});

/** Trims a.anim of a new folder in place, once for each call. */
function project(files) {
  const cwd = temporaryFolder({
    'a.anim.meta':
      'fileFormatVersion: 2\nguid: 0123456789abcdef0123456789abcdef\nNativeFormatImporter:\n  userData: \n',
    ...files,
  });
  const inPlace = (flags) =>
    JSON.parse(succeed(['a.anim', '--in-place', '--json', ...flags.split(' ')], { cwd }).stdout)
      .files[0];
  return { cwd, inPlace };
}

function riggedProject() {
  const keys = baked(90, (t) => [
    0,
    0,
    Math.sin(0.3 * Math.sin(5 * t)),
    Math.cos(0.3 * Math.sin(5 * t)),
  ]);
  const source = asset({ rotation: [{ path: 'Arm', keys }] });
  const rig = prefab({
    name: 'Body',
    children: [{ name: 'Arm', children: [{ name: 'Hand', position: [1, 0, 0] }] }],
  });
  return project({ 'a.anim': source, 'source.anim': source, 'a.prefab': rig });
}

test('a Unity curve gets the rest of its own unit, and nothing of another', () => {
  const { inPlace } = project({ 'a.anim': flicker() });
  assert.equal(inPlace('--curve-tolerance 0.001abs').lossy, true);
  for (const tolerance of ['0.001abs', '5%']) {
    const { lossy, warning_codes } = inPlace(`--curve-tolerance ${tolerance}`);
    assert.ok(!lossy && warning_codes.includes('already-spent'), tolerance);
  }
  const { lossy, curve } = inPlace('--curve-tolerance 0.1abs');
  assert.deepEqual([lossy, curve.tolerance], [true, 0.099]);
});

test('a rigged Unity clip holds its tolerance from the source over several runs', () => {
  const { cwd, inPlace } = riggedProject();
  const at = (tolerance) =>
    inPlace(`--rig a.prefab --shell 1cm --curve-tolerance 1% --tolerance ${tolerance}`);
  assert.deepEqual(
    [at('1mm').lossy, at('1mm').status, inPlace('--curve-tolerance 5deg').status],
    [true, 'unchanged', 'unchanged'],
  );
  assert.equal(at('20mm').lossy, true);
  const { error } = judgeWorld(join(cwd, 'source.anim'), join(cwd, 'a.anim'), {
    rig: join(cwd, 'a.prefab'),
  });
  assert.ok(error > 0.001 && error <= 0.02, `${error}`);
});

test('a Unity clip meets a budget after gzip or fails, and notes the tolerance that it took', () => {
  const { cwd, inPlace } = riggedProject();
  const budget = gzipSync(readFileSync(join(cwd, 'a.anim'))).length >> 1;
  assert.match(
    run(['a.anim', '--rig=a.prefab', '--max-gzip=20'], { cwd }).stderr,
    /cannot fit in 20 bytes/,
  );
  const { tolerance, after } = inPlace(`--rig a.prefab --max-gzip ${budget}`);
  assert.ok(tolerance > 0 && after.gzip_bytes <= budget);
  assert.equal(inPlace(`--rig a.prefab --tolerance ${tolerance}m`).spent_before, tolerance);
});
