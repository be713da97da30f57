// The options that single out clips: leaving them out, and keeping what cross-fades need.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { compareMotion } from '../judge/gltf/motion.mjs';
import { Scene } from '../judge/gltf/scene.mjs';
import { newValidatorErrors } from '../judge/gltf/intact.mjs';
import { flicker } from '../report/clips.mjs';
import { assertFaithful, clipsOf, open, trimFaithfully } from '../support/judge.mjs';
import { baked, frames, Model, swayingArm, turn } from '../support/model.mjs';
import { run, temporaryFolder } from '../support/program.mjs';

const NAMES = ['Idle', 'Walk', 'Walk Back', 'Run'];
const arm = () => swayingArm({ clips: NAMES });

/** Runs keytrim on a model. `output` is the file's bytes, and `file` its part of the JSON. */
function trim(model, ...flags) {
  const cwd = temporaryFolder({ 'in.glb': model.glb() });
  const result = run(['in.glb', '-o', 'out.glb', '--json', ...flags], { cwd });
  const written = result.status === 0 && { output: readFileSync(join(cwd, 'out.glb')) };
  return { ...result, ...written, cwd, file: result.stdout && JSON.parse(result.stdout).files[0] };
}

const namesIn = (file) => clipsOf(file).map(({ name }) => name);

for (const [flags, kept] of [
  ['--drop-clips Walk*', ['Idle', 'Run']],
  ['--drop-clips Idle --drop-clips Run --meshopt', ['Walk', 'Walk Back']],
  ['--keep-clips Run --keep-clips Idle', ['Idle', 'Run']],
  ['--keep-clips Walk* --drop-clips *Back', ['Walk']],
]) {
  test(`${flags} leaves ${kept}`, async () => {
    const { output, file, cwd } = trim(arm(), '--tolerance=1mm', ...flags.split(' '));
    assert.deepEqual(namesIn(output), kept);
    const originals = clipsOf(arm().glb()).filter(({ name }) => kept.includes(name));
    const { error } = compareMotion(new Scene(open(output), originals), originals, clipsOf(output));
    assert.ok(error > 0.0001 && error <= 0.001, `${error}`);
    assert.deepEqual([...(await newValidatorErrors(open(arm().glb()), open(output)))], []);

    const gone = file.clips.filter(({ dropped }) => dropped);
    assert.deepEqual(
      gone.map(({ name }) => name),
      NAMES.filter((name) => !kept.includes(name)),
    );
    assert.ok(gone.every((clip) => clip.keys_before === 732 && clip.keys_after === 0));
    const compare = (...more) =>
      run(['compare', 'in.glb', 'out.glb', '--tolerance=1mm', ...more], { cwd }).status;
    assert.deepEqual(
      [compare(), compare(...flags.split(' ').filter((flag) => flag !== '--meshopt'))],
      [1, 0],
    );
  });
}

test('keeping clips from keytrim.json never empties a file, and dropped ones are counted', () => {
  const cwd = temporaryFolder({
    'a.glb': arm().glb(),
    'b.glb': swayingArm({ clips: ['Jump'] }).glb(),
    'keytrim.json': '{ "keepClips": ["Walk*"] }',
  });
  const { files } = JSON.parse(run(['.', '--json'], { cwd }).stdout);
  assert.deepEqual(
    files.map((file) => [file.dropped_clips, file.warning_codes]),
    [
      [2, []],
      [0, ['nothing-to-keep']],
    ],
  );
});

test('a Unity clip cannot be dropped, so a mixed run trims it', () => {
  const cwd = temporaryFolder({ 'a.glb': arm().glb(), 'b.anim': flicker() });
  const { files } = JSON.parse(run(['.', '--drop-clips', '[FR]*', '--json'], { cwd }).stdout);
  assert.deepEqual(
    files.map((file) => [file.status, file.dropped_clips]),
    [
      ['changed', 1],
      ['changed', 0],
    ],
  );
});

test('a clip goes with all its bytes, even if nothing else can', async () => {
  const { output } = trim(swayingArm({ clips: ['Idle', 'Walk'] }), '--drop-clips', 'Walk');
  const alone = trim(swayingArm({ clips: ['Idle'] })).output;
  assert.deepEqual(output, alone);
  await assertFaithful(swayingArm({ clips: ['Idle'] }).glb(), output);
});

test('without any clip a valid model is left, and a file of nothing else is refused', async () => {
  const { output } = trim(arm(), '--drop-clips', '*');
  assert.equal(open(output).json.animations, undefined);
  assert.deepEqual([...(await newValidatorErrors(open(arm().glb()), open(output)))], []);

  const model = new Model();
  model.clip('Idle', [baked(model.node(), 'translation', frames(3), (t) => [t, 0, 0])]);
  assert.match(trim(model, '--drop-clips', '*').stderr, /nothing would be left/);
});

test('a glob that matches no clip is an error, which drops nothing', () => {
  const { status, stderr } = trim(arm(), '--keep-clips', 'Wlak');
  assert.equal(status, 2);
  assert.match(stderr, /no clip matches "Wlak"; nearest: "Walk"/);
});

for (const [name, addition, harmless] of [
  ['a behaviour graph', { extensions: { KHR_interactivity: { graphs: [] } } }],
  ['a pointer', { extras: { target: '/animations/2' } }],
  ['an index', { extensions: { MOZ_hubs_components: { activeClipIndices: [0, 2] } } }, 'Run'],
]) {
  test(`${name} that may name a clip which would move refuses the run`, () => {
    const model = arm();
    Object.assign(model.json, addition);
    const { status, stderr } = trim(model, '--drop-clips', 'Walk');
    assert.equal(status, 2);
    assert.match(stderr, /animations\[1\] cannot go: "[^"]+", at byte \d+ of the JSON/);
    if (harmless) assert.equal(trim(model, '--drop-clips', harmless).status, 0);
  });
}

test('numbers in extras that name no clip are no obstacle', () => {
  const model = arm();
  model.json.extras = { animationSpeed: 1, clip_start: 2, animation: 'Run' };
  assert.equal(trim(model, '--drop-clips', 'Idle').status, 0);
});

for (const tolerance of [0, 0.001]) {
  test(`--constants unused keeps a resting track that another clip moves, at ${tolerance}`, async () => {
    const model = new Model();
    const joints = model.chain(4);
    model.skinned(joints);
    const times = frames(31);
    const clip = (angles) =>
      joints.map((joint) =>
        baked(joint, 'rotation', times, (t) => turn([1, 0, 0], angles(t)[joint])),
      );
    model.clip(
      'Idle',
      clip((t) => [t, 0, 0, 0]),
    );
    // The third joint is so little off its rest that only the finished reduction shows it.
    model.clip(
      'Wave',
      clip((t) => [t, t * t, tolerance ? 0.5 : 0.0005, 0]),
    );
    const flags = ['--constants', 'unused'];
    const { output } = await trimFaithfully(model, { tolerance, flags });
    const [idle, wave] = clipsOf(output).map(({ tracks }) => tracks.map(({ node }) => node));
    assert.deepEqual([idle, wave], [joints.slice(0, 3), joints.slice(0, 3)]);
  });
}

test('--max-gzip finds the least tolerance that fits after gzip', async () => {
  const { file, output } = trim(arm(), '--max-gzip', '2k');
  const { after } = await assertFaithful(arm().glb(), output, { tolerance: file.tolerance });
  // Node has another build of zlib, whose sizes differ a little.
  assert.ok(after.gzip <= 2060 && file.after.gzip_bytes <= 2000, `${after.gzip}`);
  assert.ok(trim(arm(), `--tolerance=${file.tolerance / 2}m`).file.after.gzip_bytes > 2000);
  assert.match(trim(arm(), '--max-gzip', '100').stderr, /the floor is \d+ bytes after gzip/);
});

test('--clip-tolerance gives each clip its own bound, and 0 is lossless', () => {
  const flags = [
    '--tolerance=2mm',
    '--clip-tolerance=Walk*=0.2mm',
    '--clip-tolerance=*Back=0',
    '--clip-tolerance=Run=1%',
  ];
  const { output, cwd } = trim(arm(), ...flags);
  const [originals, trimmed] = [arm().glb(), output].map(clipsOf);
  const scene = new Scene(open(output), originals);
  [0.002, 0.0002, 0, 0.01 * scene.size].forEach((limit, c) => {
    const { error } = compareMotion(scene, [originals[c]], [trimmed[c]]);
    assert.ok(error <= (limit || 4e-6) && error >= limit / 4, `${NAMES[c]}: ${error}`);
  });
  const compare = (...more) => run(['compare', 'in.glb', 'out.glb', ...more], { cwd }).status;
  assert.deepEqual([compare(...flags), compare(...flags, '--clip-tolerance=Idle=0.2mm')], [0, 1]);
});

test('--max-gzip does not count a trial that would not be written', () => {
  // No key of a zigzag can go at small tolerances, which only round its values.
  const model = new Model();
  let key = 0;
  const zigzag = () => [1, 2, 3].map((c) => 0.3 * (-1) ** key + 0.1 * Math.sin(c * key ** 2));
  const track = baked(model.chain(2)[1], 'translation', frames(900), () => (key++, zigzag()));
  model.clip('zigzag', [track]);
  const first = trim(model, '--tolerance=0.0123mm');
  const budget = first.file.after.gzip_bytes - 1500;
  const { file } = trim({ glb: () => first.output }, `--max-gzip=${budget}`);
  assert.ok(file.after.gzip_bytes <= budget, `${file.after.gzip_bytes}`);
});
