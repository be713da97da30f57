#!/usr/bin/env node
// usage: cases.mjs KEYTRIM SHARED [NAME...]
// Small inputs on which keytrim has gone wrong, each with its right result. They lie in SHARED/cases.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { extname, join, resolve } from 'node:path';
import { Asset, packGlb } from './gltf/asset.mjs';
import { readClips, sample } from './gltf/clip.mjs';
import { Scene } from './gltf/scene.mjs';
import { judge } from './gltf/verdict.mjs';
import { curvesOf, judgeWorld, Rigged } from './unity-world.mjs';
import { judge as judgeUnity, readAsset } from './unity.mjs';

const [program, shared, ...chosen] = process.argv.slice(2);
const keytrim = resolve(program);
const scratch = mkdtempSync(join(tmpdir(), 'keytrim-cases-'));
const input = (name) => join(shared, 'cases', name);
const model = (name) => join(shared, 'corpus/gltf/bench', `${name}.glb`);
const rigged = (name) => join(shared, 'corpus/unity-rigs', name);
const runIn = (cwd, ...args) => spawnSync(keytrim, args, { cwd, encoding: 'utf8' });
const run = (...args) => runIn(undefined, ...args);
const PLAYERS = [
  'three',
  'babylon',
  'model-viewer',
  'playcanvas',
  'godot',
  'blender',
  'bevy',
  'gltfast',
];

let outputs = 0;
function trim(file, ...flags) {
  const output = join(scratch, `${outputs++}${extname(file)}`);
  const { status, stdout, stderr } = run(file, '-o', output, '--json', ...flags);
  assert.equal(status, 0, stderr);
  return { output, ...JSON.parse(stdout).files[0] };
}

/** Trims and judges. `restate` rewrites both files' JSON into the plain glTF that plays the same. */
async function within(file, tolerance, restate = () => {}) {
  const result = trim(file, '--tolerance', `${tolerance}m`);
  const assets = [file, result.output].map(Asset.open);
  assets.forEach(({ json }) => restate(json));
  const { faults } = await judge(...assets, { tolerance });
  assert(!faults.length, faults.join('; '));
  return result;
}

/** A new folder holding `files`: text or bytes by path, or the case to copy there. */
function folderWith(files) {
  const folder = join(scratch, `${outputs++}`);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(join(folder, path, '..'), { recursive: true });
    if (content.from) cpSync(input(content.from), join(folder, path), { recursive: true });
    else writeFileSync(join(folder, path), content);
  }
  spawnSync('chmod', ['-R', 'u+w', folder]);
  return folder;
}

/** Judges two files by all the promises of default flags. */
async function playsAnywhere(file, output, tolerance = 0) {
  const { faults } = await judge(Asset.open(file), Asset.open(output), {
    tolerance,
    defaults: true,
  });
  assert(!faults.length, faults.join('; '));
}

/** The largest jump of slope at a key or across the loop, as a share of the steepest slope. */
function kinkOf({ keys }) {
  const jump = (a, b) => Math.hypot(...a.inSlope.map((slope, c) => slope - b.outSlope[c]));
  const steepest = Math.max(...keys.map(({ outSlope }) => Math.hypot(...outSlope)));
  return (
    Math.max(jump(keys.at(-1), keys[0]), ...keys.slice(1, -1).map((key) => jump(key, key))) /
    steepest
  );
}

const atMost = (value, limit, what) => assert(value <= limit, `${what}: ${value}, over ${limit}`);
const differ = (...args) =>
  assert.equal(run('compare', ...args).status, 1, 'compare does not exit 1');

function unityHolds(name) {
  const { output } = trim(input(name), '--curve-tolerance', '0.5deg');
  const { firstProblem } = judgeUnity(readAsset(input(name)), readAsset(output), 1);
  assert(!firstProblem, JSON.stringify(firstProblem));
}

/** Soldier after an edit of its JSON. `add` appends floats and returns their accessor. */
function soldier(edit) {
  const { json, chunk } = Asset.open(model('Soldier'));
  let data = chunk;
  edit(json, (floats, accessor) => {
    const bufferView =
      json.bufferViews.push({ buffer: 0, byteOffset: data.length, byteLength: floats.length * 4 }) -
      1;
    data = Buffer.concat([data, Buffer.from(Float32Array.from(floats).buffer)]);
    json.buffers[0].byteLength = data.length;
    return json.accessors.push({ bufferView, componentType: 5126, count: 2, ...accessor }) - 1;
  });
  const file = join(scratch, `${outputs++}.glb`);
  writeFileSync(file, packGlb(json, data));
  return file;
}

const withParkedNode = () =>
  soldier((json, add) => {
    const node = json.nodes.push({ name: 'parked' }) - 1;
    json.scenes[0].nodes.push(node);
    const sampler = {
      input: add([0, 0.5], { type: 'SCALAR', min: [0], max: [0.5] }),
      output: add([0, 0, 0, 0, -9999, 0], { type: 'VEC3' }),
      interpolation: 'STEP',
    };
    json.animations[0].channels.push({
      sampler: json.animations[0].samplers.push(sampler) - 1,
      target: { node, path: 'translation' },
    });
  });

const CASES = {
  // What is measured
  'quantized-draco'() {
    const asset = Asset.open(input('quantized-draco.glb'));
    const { size } = trim(input('quantized-draco.glb'), '--tolerance', '0.1%');
    atMost(
      Math.abs(size / new Scene(asset, readClips(asset)).size - 1),
      0.01,
      'the size is off by a share of',
    );
  },
  'shown-by-another-clip': () => within(input('shown-by-another-clip.gltf'), 0.001),
  'masked-scale': () =>
    within(
      input('masked-scale.gltf'),
      0.001,
      ({ animations: [clip] }) =>
        (clip.channels = clip.channels.filter(({ target }) => target.path !== 'scale')),
    ),
  'clip-per-object': () => within(input('clip-per-object.gltf'), 0.001),
  'pops-in': () =>
    atMost(
      Math.abs(trim(input('pops-in.gltf'), '--tolerance', '0.1%').size - 0.02),
      1e-6,
      'the size is not 20 mm, but off by',
    ),
  'one-weight-pointer': () =>
    within(input('one-weight-pointer.gltf'), 0.001, ({ animations: [{ channels }] }) =>
      channels
        .filter(({ target }) => target.path === 'pointer')
        .forEach((channel) => (channel.target = { node: 1, path: 'weights' })),
    ),
  constraint: () =>
    within(input('constraint.gltf'), 0.001, ({ animations: [{ channels }] }) =>
      channels.filter(({ target }) => target.node === 1).forEach(({ target }) => (target.node = 2)),
    ),
  'expression-scaled'() {
    const file = input('expression-scaled.gltf');
    const [a, b] = [file, trim(file, '--tolerance', '2mm').output].map((name) =>
      readClips(Asset.open(name))[0].tracks.find(({ node }) => node === 1),
    );
    const weight = (track, time, value = []) => (sample(track, time, value), value[0]);
    for (const time of a.times)
      atMost(Math.abs(weight(a, time) - weight(b, time)), 0.01, 'an expression changed by');
  },
  'expression-held'() {
    const { output } = trim(input('expression-held.gltf'), '--constants', 'drop');
    assert(
      readClips(Asset.open(output))[0].tracks.some(({ node }) => node === 1),
      'the expression is gone',
    );
  },

  // What an animator means
  'feet-on-the-ground': () => within(model('Soldier'), 0.00185),
  hold: () => within(input('hold.gltf'), 0.005),
  'hidden-by-scale': () => within(input('hidden-by-scale.gltf'), 0.001),
  'weights-in-range': () => within(input('weights-in-range.gltf'), 0.001),
  'unity-dead-stop': () => unityHolds('dead-stop.anim'),
  'unity-hold': () => unityHolds('hold.anim'),
  'unity-wide-span'() {
    const { output } = trim(input('wide-quaternion-span.anim'), '--curve-tolerance', '0.5deg');
    const { keys } = readAsset(output).clips[0].curves.find(
      ({ section }) => section === 'm_RotationCurves',
    );
    const agree = (a, b) => a.value.reduce((sum, x, c) => sum + x * b.value[c], 0) > 0;
    assert(
      keys.slice(1).every((key, k) => agree(keys[k], key)),
      'two neighbouring keys lie half a turn or more apart',
    );
  },

  // Far from the origin
  'far-from-origin': async () =>
    atMost((await within(input('far-from-origin.glb'), 0.001)).after.keys, 2000, 'keys'),
  'two-props': () =>
    atMost(
      trim(input('two-props.glb'), '--tolerance', '1mm', '--shell', '2cm').after.keys,
      200,
      'keys',
    ),
  async 'placed-300-m-out'() {
    const file = soldier(
      ({ scenes: [scene], nodes }) =>
        (scene.nodes = [nodes.push({ translation: [300, 0, 0], children: scene.nodes }) - 1]),
    );
    atMost(
      (await within(file, 0.001)).after.keys,
      1.1 * trim(model('Soldier'), '--tolerance', '1mm').after.keys,
      'keys',
    );
  },
  'parked-node': async () =>
    atMost(
      (await within(withParkedNode(), 0.001)).after.keys,
      1.1 * trim(model('Soldier'), '--tolerance', '1mm').after.keys,
      'keys',
    ),

  // compare as a gate
  'compare-parked-node'() {
    const file = withParkedNode();
    differ(file, trim(file, '--tolerance', '30mm', '--planted', '1').output, '--tolerance', '1mm');
  },
  'compare-weight': () =>
    differ(input('weight-a.gltf'), input('weight-b.gltf'), '--tolerance', '5cm'),
  'compare-expression': () =>
    differ(
      input('expression-a.gltf'),
      input('expression-b.gltf'),
      '--tolerance',
      '5cm',
      '--planted',
      '1',
    ),

  // Savings
  'own-times': () =>
    atMost(trim(input('own-times.glb'), '--tolerance', '0.1%').after.keys, 18000, 'keys'),
  'noise-at-zero': async () =>
    atMost((await within(input('noise-at-zero.gltf'), 0)).after.keys, 2, 'keys'),
  'empty-accessor': () =>
    atMost(
      statSync(trim(input('empty-accessor.gltf'), '--tolerance', '5mm').output).size,
      1000,
      'file bytes',
    ),
  async 'sparse-weights'() {
    const { before, after } = await within(input('sparse-weights.gltf'), 0.001);
    atMost(after.keys, before.keys - 299, 'keys');
  },
  'unity-stepped-axes': () =>
    atMost(
      trim(input('stepped-still-axes.anim'), '--curve-tolerance', '0.5deg').after.keys,
      2,
      'keys',
    ),
  'never-over-lossless'() {
    const [lossy, lossless] = [['--tolerance', '0.1%'], []].map(
      (flags) => trim(input('compensated.gltf'), ...flags).after.bytes,
    );
    atMost(lossy, lossless, 'bytes');
  },
  'looser-is-smaller'() {
    const sizes = ['0.05%', '0.15%', '0.3%', '0.5%', '1%', '2%'].map(
      (share) => trim(input('cubic.glb'), '--tolerance', share).after.bytes,
    );
    sizes
      .slice(1)
      .forEach((bytes, i) => atMost(bytes, 1.03 * sizes[i], 'bytes at a looser tolerance'));
  },

  // Players as they are
  'presets-keep-channels'() {
    const targets = (file) =>
      readClips(Asset.open(file)).map(({ tracks }) =>
        tracks.map(({ node, path }) => `${node}/${path}`).sort(),
      );
    for (const player of PLAYERS)
      assert.deepEqual(
        targets(trim(model('Soldier'), '--for', player, '--tolerance', '0.1%').output),
        targets(model('Soldier')),
        `--for ${player} drops channels`,
      );
  },
  'gltfast-without-meshopt': () =>
    assert(
      !readFileSync(trim(model('Soldier'), '--for', 'gltfast').output).includes('_meshopt_'),
      'it uses meshopt',
    ),
  'bevy-unit-rotations'() {
    const tracks = readClips(
      Asset.open(trim(model('Soldier'), '--for', 'bevy', '--tolerance', '0.1%').output),
    ).flatMap((clip) => clip.tracks);
    for (const { values } of tracks.filter(({ path }) => path === 'rotation'))
      for (let at = 0; at < values.length; at += 4)
        atMost(
          Math.abs(Math.hypot(...values.subarray(at, at + 4)) ** 2 - 1),
          2e-4,
          'a squared length is off by',
        );
  },
  async 'no-empty-accessors'() {
    const { json, chunk } = Asset.open(model('CesiumMan'));
    const file = join(
      folderWith({ 'a.glb': packGlb({ ...json, extensionsUsed: ['VENDOR_unknown'] }, chunk) }),
      'a.glb',
    );
    await playsAnywhere(file, trim(file).output);
  },
  async 'tangents-ignored'() {
    for (const [name, tolerance] of [
      ['cubic-ease.gltf', 0],
      ['cubic-sine.glb', 0.001],
    ])
      for (const flags of [[], ['--for', 'blender'], ['--for', 'gltfast']])
        await playsAnywhere(
          input(name),
          trim(input(name), ...(tolerance ? ['--tolerance', `${tolerance}m`] : []), ...flags)
            .output,
          tolerance,
        );
  },
  'steps-played-as-ramps'() {
    const file = input('stepped-blink.vrma');
    for (const [limit, ...flags] of [[1e-6], [0.01, '--for', 'three', '--tolerance', '1mm']]) {
      const [was, is] = [file, trim(file, ...flags).output].map(
        (name) => readClips(Asset.open(name))[0].tracks,
      );
      const ramp = (track, time, value = []) => (
        sample({ ...track, interpolation: 'LINEAR' }, time, value),
        value[0]
      );
      for (const track of was.filter(({ interpolation }) => interpolation === 'STEP')) {
        const twin = is.find(({ node, path }) => node === track.node && path === track.path);
        for (const time of track.times)
          atMost(
            Math.abs(ramp(track, time) - ramp(twin, time)),
            limit,
            'as a ramp, an expression changed by',
          );
      }
    }
  },
  'name-only-clip'() {
    const { before, after, output } = trim(input('name-only-clip.gltf'), '--minimize', 'keys');
    assert(
      after.keys < before.keys && readFileSync(output, 'utf8').includes('"empty"'),
      'nothing was trimmed, or the empty clip is gone',
    );
  },

  // Nothing lost, nothing leaked
  'outside-file'() {
    const json = JSON.parse(readFileSync(input('hold.gltf')));
    json.buffers.push({ uri: '../notes.txt', byteLength: 1 });
    const folder = folderWith({
      'notes.txt': 'not for the web',
      'upload/model.gltf': JSON.stringify(json),
      'out/.keep': '',
    });
    runIn(folder, 'upload', '-o', 'out');
    for (const name of readdirSync(join(folder, 'out'), { recursive: true }).map((file) =>
      join(folder, 'out', file),
    ))
      assert(
        !statSync(name).isFile() || !readFileSync(name).includes('not for the web'),
        'a file that is no buffer was copied to the output',
      );
  },
  'keep-clips-typo'() {
    const folder = folderWith({
      'hero.gltf': { from: 'hold.gltf' },
      'keytrim.json': '{ "keepClips": ["no such clip"] }',
    });
    runIn(folder, 'hero.gltf', '--in-place');
    assert(Asset.open(join(folder, 'hero.gltf')).json.animations?.length, 'every clip was deleted');
  },
  async 'shared-buffer'() {
    const folder = folderWith({ models: { from: 'shared-buffer' } });
    assert.equal(runIn(folder, 'models/hero.gltf', '--in-place').status, 0);
    const { faults } = await judge(
      ...[input('shared-buffer'), join(folder, 'models')].map((at) =>
        Asset.open(join(at, 'skins/red.gltf')),
      ),
    );
    assert(!faults.length, `the other model: ${faults.join('; ')}`);
  },
  'settings-above-the-repository'() {
    const folder = folderWith({
      'keytrim.json': '{ "tolerance": "1%" }',
      'project/.git/HEAD': 'ref: refs/heads/main\n',
      'project/a.glb': { from: 'trimmed-twice.glb' },
    });
    assert(
      !JSON.parse(runIn(join(folder, 'project'), 'a.glb', '--json').stdout).files[0].lossy,
      'a file outside the repository made the run lossy',
    );
  },
  async 'trimmed-twice'() {
    const file = input('trimmed-twice.glb');
    await playsAnywhere(
      file,
      trim(trim(file, '--tolerance', '5mm').output, '--tolerance', '5mm').output,
      0.005,
    );
  },
  'clips-by-index': () =>
    assert.equal(
      run(input('clips-by-index.gltf'), '--drop-clips', 'Idle').status,
      2,
      'stale clip indices are left',
    ),
  'copies-differ'() {
    const { output } = trim(input('copies-differ.anim'), '--drop-editor-curves');
    assert(
      readAsset(output).clips[0].curves.some(({ section }) => section === 'm_EditorCurves'),
      'editor curves that cannot be rebuilt are gone',
    );
  },
  'scaled-model'() {
    const clip = input('scaled-model/Assets/Wave.anim');
    const { faults } = judgeWorld(clip, trim(clip, '--find-rigs', '--tolerance', '1mm').output, {
      rig: input('scaled-model-unpacked.prefab'),
      tolerance: 0.001,
    });
    assert(!faults.length, faults.join('; '));
  },

  // One promise for both formats
  'unity-curve-alone'() {
    const [clip, rig] = ['jammo-walk.anim', 'jammo-player.prefab'].map(rigged);
    const played = new Rigged(readAsset(clip).clips[0], rig);
    const shell = `${(played.scene.size * 0.02).toFixed(9)}m`;
    const [was, is] = [
      clip,
      trim(clip, '--rig', rig, '--tolerance', '10mm', '--shell', shell).output,
    ].map(curvesOf);
    is.forEach((curve, i) =>
      atMost(
        played.measure(was.map((own, k) => (k === i ? curve : own))).error,
        0.01,
        'one curve alone moves a point by',
      ),
    );
  },
  'unity-clip-tolerance'() {
    const [clip, rig] = ['jammo-walk.anim', 'jammo-player.prefab'].map(rigged);
    const { error } = judgeWorld(
      clip,
      trim(clip, '--rig', rig, '--tolerance', '10mm', '--clip-tolerance', 'a_*=1mm').output,
      { rig },
    );
    assert(error > 0.0002 && error <= 0.001, `the error is ${error}, not near 1 mm`);
  },
  'unity-smooth-loop'() {
    const { output, before, after } = trim(input('loop-seam.anim'), '--curve-tolerance', '1mm');
    atMost(kinkOf(curvesOf(output)[0]), 0.01, 'the speed jumps by a share of');
    atMost(after.keys, before.keys / 8, 'keys');
  },

  // Files and figures
  'colon-in-uri'() {
    const json = JSON.parse(readFileSync(input('hold.gltf')));
    writeFileSync(
      join(scratch, 'Take 1: walk.bin'),
      Buffer.from(json.buffers[0].uri.split(',')[1], 'base64'),
    );
    json.buffers[0].uri = 'Take%201%3A%20walk.bin';
    writeFileSync(join(scratch, 'colon.gltf'), JSON.stringify(json));
    trim(join(scratch, 'colon.gltf'));
  },
  'gzip-in-summary'() {
    for (const name of ['BrainStem', 'facecap', 'stacy']) {
      const shown = run(model(name)).stdout.match(/^ *Gzip.*?([-+]\d+)%/m)?.[1];
      const { before, after } = trim(model(name));
      if (shown)
        atMost(
          Math.abs(shown - 100 * (after.gzip_bytes / before.gzip_bytes - 1)),
          2,
          `${name}: the gzip change is off by points`,
        );
    }
  },
};

const counts = { passed: 0, failed: 0 };
for (const name of chosen.length ? chosen : Object.keys(CASES)) {
  try {
    await CASES[name]();
    counts.passed++;
  } catch (failure) {
    counts.failed++;
    console.log(`${name}: ${failure.message.trim().split('\n')[0]}`);
  }
}
rmSync(scratch, { recursive: true });
console.log(`${counts.passed} passed, ${counts.failed} failed`);
process.exit(counts.failed ? 1 : 0);
