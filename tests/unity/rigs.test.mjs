// --rig and --find-rigs: which hierarchy a Unity clip is measured on. A prefab is read rightly if
// the clip comes out as it does on the same hierarchy written flat.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { judgeWorld } from '../judge/unity-world.mjs';
import { swayingArm } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';
import { asset, baked, keysOf, readKeys } from './clip.mjs';
import {
  blendTree,
  controller,
  guidOf,
  ids,
  oldPrefab,
  overrideController,
  prefab,
  withMetas,
} from './prefab.mjs';

const TOLERANCE = ['--tolerance', '2mm', '--shell', '1cm'];

const turns = (paths) =>
  paths.map((path, i) => ({
    path,
    keys: baked(24, (t) => {
      const half = 0.3 * Math.sin(7 * t + i) + 0.01 * Math.sin(40 * t);
      return [0, 0, Math.sin(half), Math.cos(half)];
    }),
  }));

/** A clip that only turns joints, so that their lengths must come from a prefab. */
const turning = (...paths) => asset({ rotation: turns(paths) });
const WAVE = turning('Arm', 'Arm/Hand');

const hand = (more = {}) => ({
  name: 'Hand',
  position: [1, 0, 0],
  children: [{ name: 'Tip', position: [0.5, 0, 0] }],
  ...more,
});
const arm = (children = [hand()]) => ({ name: 'Arm', position: [0, 1, 0], children });
const hero = (more = {}) => ({ name: 'Hero', children: [arm()], ...more });
const scaled = (by, more = {}) => hero({ scale: [by, by, by], ...more });

/** Trims Wave.anim among `files`. */
function trim(files, flags, input = 'Wave.anim') {
  const cwd = temporaryFolder(withMetas({ [input]: WAVE, ...files }));
  const { stdout, stderr } = succeed([input, '-o', 'out', '--json', ...TOLERANCE, ...flags], {
    cwd,
  });
  const [file] = JSON.parse(stdout).files;
  const text = readFileSync(join(cwd, 'out'), 'utf8');
  return { ...file, cwd, text, stderr, warned: file.warnings.join('\n') };
}

const on = (files, more = {}) => trim({ ...files, ...more }, ['--rig', Object.keys(files)[0]]);
const flat = (root) => on({ 'Flat.prefab': prefab(root) });
const find = (files, input) => trim(files, ['--find-rigs'], input);
const plain = flat(hero());

function assertHolds({ cwd }, rig) {
  const options = { rig: join(cwd, rig), tolerance: 0.002, shell: 0.01 };
  const { error } = judgeWorld(join(cwd, 'Wave.anim'), join(cwd, 'out'), options);
  // The judge's shell points lie further out than ours, by under a twentieth of the reach.
  assert.ok(error > 0 && error <= 0.002 * 1.05, `${rig}: ${error}`);
}

function assertSameAs(result, root) {
  const expected = flat(root);
  assert.notEqual(expected.text, plain.text);
  assert.deepEqual([result.warned, result.size, result.text], ['', expected.size, expected.text]);
}

function assertLossless(result, reason) {
  assert.deepEqual([result.lossy, result.rigs], [false, []]);
  assert.match(result.warned, reason);
}

function refusal(files) {
  const cwd = temporaryFolder(withMetas({ 'Wave.anim': WAVE, ...files }));
  const { status, stderr } = run(['Wave.anim', ...TOLERANCE, '--rig', Object.keys(files)[0]], {
    cwd,
  });
  assert.equal(status, 2, stderr);
  return stderr;
}

test('the world is the prefab’s, and the paths may start below its root', () => {
  assert.deepEqual([plain.lossy, plain.rigs], [true, ['Flat.prefab']]);
  const large = flat({ name: 'Stage', scale: [20, 20, 20], children: [{ name: 'Light' }, hero()] });
  assertHolds(plain, 'Flat.prefab');
  assertHolds(large, 'Flat.prefab');
  assert.ok(plain.after.keys < large.after.keys);
});

test('a prefab means the same in the old format, with CRLF and a byte order mark', () => {
  const text = `\ufeff${oldPrefab(hero()).replaceAll('\n', '\r\n')}`;
  assert.equal(on({ 'Old Héro.prefab': text }).text, plain.text);
});

test('names are matched unescaped, and may hold slashes', () => {
  const root = hero({ children: [{ ...arm([hand({ name: "'a/b: c'" })]), name: '"\\u8155"' }] });
  const files = { 'Hero.prefab': prefab(root), 'Wave.anim': turning('腕', '"\\u8155/a/b: c"') };
  const { rigs, warned, after } = find(files);
  assert.deepEqual([rigs, warned, after.keys], [['Hero.prefab'], '', plain.after.keys]);
});

test('a variant of a variant reaches into a nested prefab', () => {
  const result = on({
    'Giant.prefab': prefab({
      source: 'Tall.prefab',
      overrides: [
        [ids('Tip', 'Claw.prefab', 'Base.prefab').transform, 'm_LocalPosition.x', 7],
        [ids('Hero', 'Base.prefab').transform, 'm_LocalScale.y', 3],
        [123n, 'm_LocalScale.x', 100],
      ],
    }),
    'Tall.prefab': prefab({
      source: 'Base.prefab',
      overrides: [
        [ids('Hero').transform, 'm_LocalScale.y', 2],
        [ids('Hero').transform, 'm_LocalScale.x', 2],
      ],
    }),
    'Base.prefab': prefab(
      hero({
        children: [
          arm([{ source: 'Claw.prefab', overrides: [[ids('Claw').object, 'm_Name', 'Hand']] }]),
        ],
      }),
    ),
    'Parts/Claw.prefab': prefab(hand({ name: 'Claw' })),
  });
  const long = hand({ children: [{ name: 'Tip', position: [7, 0, 0] }] });
  assertSameAs(result, hero({ scale: [2, 3, 1], children: [arm([long])] }));
});

test('a variant adds and removes objects', () => {
  const spear = { name: 'Spear', position: [0, 9, 0] };
  const base = { 'Hero.prefab': prefab(hero()), 'Spear.prefab': prefab(spear) };
  const variant = (changes) =>
    on({ 'Variant.prefab': prefab({ source: 'Hero.prefab', ...changes }) }, base);
  const holding = (children) => hero({ children: [arm([hand({ children })])] });
  const removedObjects = [ids('Tip').object];
  assertSameAs(variant({ removedObjects, added: [[ids('Tip').transform, spear]] }), holding([]));
  assertSameAs(
    variant({ removedObjects, added: [[ids('Hand').transform, { source: 'Spear.prefab' }]] }),
    holding([spear]),
  );
});

test('where the paths start twice, an Animator decides, or else the bound holds on both', () => {
  const twins = (overrides) =>
    on(
      {
        'Twins.prefab': prefab({
          name: 'Twins',
          children: [
            { source: 'Hero.prefab', label: 'small' },
            { source: 'Hero.prefab', label: 'large', ...overrides },
          ],
        }),
      },
      { 'Hero.prefab': prefab(hero({ controller: 'Hero.controller' })) },
    );
  const overrides = [...'xyz'].map((axis) => [ids('Hero').transform, `m_LocalScale.${axis}`, 20]);
  assert.ok(twins({ overrides }).after.keys > plain.after.keys);
  assert.equal(twins({ overrides, removedComponents: [ids('Hero').animator] }).text, plain.text);
});

test('bones that cannot be read are never guessed', () => {
  const model = { 'Hero.fbx': 'Kaydara FBX Binary  \0' };
  const inside = /Hero\.fbx, a model file, whose insides cannot be read.*Unpack/;
  assertLossless(on({ 'A.prefab': prefab({ source: 'Hero.fbx' }) }, model), inside);
  const forearm = { source: 'Hero.fbx', overrides: [[1n, 'm_Name', 'Hand']] };
  assertLossless(on({ 'A.prefab': prefab(hero({ children: [arm([forearm])] })) }, model), inside);
  const lost = new RegExp(`not found \\(GUID ${guidOf('Lost.prefab')}`);
  assertLossless(on({ 'A.prefab': prefab({ source: 'Lost.prefab' }) }), lost);
  assertLossless(flat({ name: 'Crate' }), /Flat\.prefab has none of its paths, such as "Arm"/);
  assert.match(refusal(model), /--rig Hero\.fbx: an FBX model file/);
});

test('a rig that lacks a path, or carries a model, serves with a warning', () => {
  const files = {
    'Hero.prefab': prefab(hero({ children: [arm([hand(), { source: 'Axe.fbx' }])] })),
    'Axe.fbx': '',
  };
  const carrying = on(files);
  assert.equal(carrying.text, plain.text);
  assert.match(carrying.warned, /carries Axe\.fbx, a model file/);
  const partial = on({ 'Hero.prefab': prefab(hero()), 'Wave.anim': turning('Arm', 'Tail') });
  assert.match(partial.warned, /Hero\.prefab lacks 1 of its 2 paths, such as "Tail"/);
  assert.ok(partial.after.keys >= 24 && partial.lossy);
});

/** `turning`, with curves that give the bones at some paths their lengths. */
const placing = (paths, lengths) =>
  asset({
    rotation: turns(paths),
    position: Object.entries(lengths).map(([path, value]) => ({ path, keys: keysOf([value]) })),
  });
const PLACED = placing(['Arm', 'Arm/Hand'], { Arm: [0, 1, 0], 'Arm/Hand': [1, 0, 0] });
const playing = {
  'Hero.controller': controller(['Wave.anim']),
  'Hero.fbx': '',
};

test('inside a model the clip gives the bones, and the prefab still gives the scale', () => {
  const model = (...overrides) => ({ source: 'Hero.fbx', overrides });
  const named = [1n, 'm_Name', 'Arm'];
  const enlarged = (id, by) => [...'xyz'].map((axis) => [id, `m_LocalScale.${axis}`, by]);
  const animated = { controller: 'Hero.controller' };
  const bare = scaled(20, { children: [arm([hand({ children: [] })])] });
  const expected = on({ 'Flat.prefab': prefab(bare), 'Wave.anim': PLACED });
  assert.ok(expected.after.keys > find({ 'Wave.anim': PLACED }).after.keys);
  const above = find({
    ...playing,
    'Wave.anim': PLACED,
    'Hero.prefab': prefab(scaled(20, { ...animated, children: [model(named)] })),
  });
  assert.deepEqual([above.rigs, above.warned, above.text], [['Hero.prefab'], '', expected.text]);
  const variant = model(
    [9n, 'm_Controller', 'Hero.controller'],
    ...enlarged(2n, 4),
    ...enlarged(3n, 5),
  );
  const inside = find({ ...playing, 'Wave.anim': PLACED, 'Hero.prefab': prefab(variant) });
  assert.equal(inside.text, expected.text);
});

test('a rig that stands in for a larger one that cannot be read is made as large', () => {
  const model = scaled(20, { controller: 'Hero.controller', children: [{ source: 'Hero.fbx' }] });
  const result = find({
    ...playing,
    'Model.prefab': prefab(model),
    'Small.prefab': prefab(hero()),
  });
  assert.equal(result.text, flat(scaled(20)).text);
});

test('a clip stays lossless if a prefab that may play it cannot be read', () => {
  const spoilt = (root) => `${prefab(root)}<<<<<<< HEAD\n`;
  const animated = { controller: 'Hero.controller' };
  const among = (files) => find({ ...playing, 'Wave.anim': PLACED, ...files });
  const giant = spoilt(scaled(20, animated));
  assertLossless(among({ 'Giant.prefab': giant }), /cannot be read: Giant\.prefab: line/);
  assertLossless(among({ 'Giant.prefab': giant, 'Small.prefab': prefab(hero()) }), /Giant/);
  for (const name of ['A variant.prefab', 'Variant.prefab']) {
    const files = {
      'Hero.prefab': prefab(hero(animated)),
      [name]: spoilt({ source: 'Hero.prefab' }),
    };
    assertLossless(among(files), /ariant\.prefab: line/);
  }
  assertLossless(among({ 'Far.prefab': 'version https://git-lfs' }), /could not be read/);
  assert.ok(among({ 'Other.prefab': spoilt(hero()) }).lossy);
});

test('a prefab with most of the paths serves for the part whose bound is sure', () => {
  const paths = ['Arm', 'Arm/Hand', 'Leg', 'Leg/Foot'];
  const leg = (children) => ({ name: 'Leg', position: [0, -1, 0], children });
  const near = { 'Near.prefab': prefab(hero({ children: [arm(), leg([])] })) };
  const counts = ({ text }) => readKeys(text).map((keys) => keys.length < 24);
  const unsure = find({ ...near, 'Wave.anim': turning(...paths) });
  assert.deepEqual([unsure.rigs, counts(unsure)], [['Near.prefab'], [true, true, false, false]]);
  assert.match(unsure.warned, /lacks 1 of its 4 paths, such as "Leg\/Foot".*--rig Near\.prefab/);

  const whole = hero({ children: [arm(), leg([{ name: 'Foot', position: [3, 0, 0] }])] });
  const clip = { 'Wave.anim': placing(paths, { 'Leg/Foot': [3, 0, 0] }) };
  assert.equal(find({ ...near, ...clip }).text, on({ 'A.prefab': prefab(whole) }, clip).text);
});

test('prefabs with only some of the paths are named, with the flag', () => {
  const result = find({
    'Wave.anim': turning('Arm', 'Arm/Hand', 'Leg', 'Tail'),
    'Armless.prefab': prefab(hero({ children: [arm([])] })),
    'Large.prefab': prefab(scaled(2)),
    'Small.prefab': prefab(hero()),
  });
  assertLossless(result, /2 of the 4 are in Large\.prefab, Small\.prefab; .* --rig Large\.prefab/);
});

test('a broken prefab is refused by its file and line', () => {
  const good = prefab(hero());
  const lineOf = (text) => good.slice(0, good.indexOf(text)).split('\n').length;
  const tip = lineOf(`&${ids('Tip').transform}`);
  const cases = [
    [good.replace('x: 0.5', 'x: NaN'), `line ${lineOf('x: 0.5')}: m_LocalPosition is not finite`],
    [good.replace(/.*m_LocalScale.*\n/, ''), `line ${tip}: a Transform has no m_LocalScale`],
    [
      good.slice(0, good.lastIndexOf('--- !u!1 ')),
      "line \\d+: this object's parent, file ID \\d+, is not in",
    ],
    [
      good.replace('m_Father: {fileID: 0}', `m_Father: {fileID: ${ids('Tip').transform}}`),
      `line ${tip}: .* a cycle`,
    ],
    [
      good.replace(`&${ids('Arm').object}`, `&${ids('Tip').transform}`),
      `line \\d+: .* same file ID as the one on line ${tip}`,
    ],
    ['version https://git-lfs.github.com/spec/v1\n', 'a Git LFS pointer'],
    [WAVE, 'holds no Transform'],
  ];
  for (const [text, cause] of cases) {
    const files = { 'Outer.prefab': prefab({ source: 'Inner.prefab' }), 'Inner.prefab': text };
    assert.match(refusal(files), new RegExp(`--rig Outer.prefab nests Inner.prefab: ${cause}`));
  }
});

test('cycles, and nesting that doubles at each level, are refused', () => {
  const nesting = (...sources) =>
    prefab({
      name: 'Root',
      children: sources.map((source, i) => ({ source, label: `${source} ${i}` })),
    });
  const cycle = { 'A.prefab': nesting('B.prefab'), 'B.prefab': nesting('A.prefab') };
  assert.match(refusal(cycle), /B\.prefab: line 3: nests A\.prefab, .* in a cycle/);
  const levels = Array.from({ length: 9 }, (_, i) => [
    `${i}.prefab`,
    nesting(...Array(i < 8 ? 150 : 0).fill(`${i + 1}.prefab`)),
  ]);
  assert.match(
    refusal(Object.fromEntries(levels)),
    /5\.prefab: line \d+: more than 262144 objects/,
  );
});

test('a search goes by reference, through blend trees and override controllers', () => {
  const rig = (by, name) => prefab(scaled(by, { controller: name }));
  const { rigs } = find({
    'Direct.prefab': rig(1, 'Base.controller'),
    'Base.controller': controller(['Idle.anim', 'Moves.asset']),
    'Moves.asset': blendTree(['Wave.anim', 'Moves.asset']),
    'Keeps.prefab': rig(2, 'Keeps.overrideController'),
    'Keeps.overrideController': overrideController('Base.controller', { 'Wave.anim': '' }),
    'Drops.prefab': rig(3, 'Drops.overrideController'),
    'Drops.overrideController': overrideController('Base.controller', { 'Wave.anim': 'Idle.anim' }),
    'Gains.prefab': rig(4, 'Gains.overrideController'),
    'Gains.overrideController': overrideController('Other.controller', {
      'Idle.anim': 'Wave.anim',
    }),
    'Other.prefab': rig(5, 'Other.controller'),
    'Other.controller': controller(['Idle.anim']),
    'Switched.prefab': prefab({
      source: 'Other.prefab',
      overrides: [[ids('Hero').animator, 'm_Controller', 'Base.controller']],
    }),
    'Legacy.prefab': prefab(scaled(6, { clips: ['Idle.anim', 'Wave.anim'] })),
    'Unrelated.prefab': prefab(scaled(7)),
  });
  assert.deepEqual(
    rigs,
    ['Direct', 'Gains', 'Keeps', 'Legacy', 'Switched'].map((name) => `${name}.prefab`),
  );
});

test('failing that it goes by paths, holds on all that fit, and counts like rigs once', () => {
  const result = find({
    'A level.prefab': prefab({
      name: 'Level',
      rotation: [0, 1, 0, 0],
      children: [{ source: 'Small.prefab' }],
    }),
    'Armless.prefab': prefab(scaled(50, { children: [arm([])] })),
    'Broken.prefab': prefab(hero()).replace('m_Father', 'm_Mother'),
    'Large.prefab': prefab(scaled(10)),
    'Model.prefab': prefab({
      source: 'Hero.fbx',
      overrides: [[9n, 'm_Controller', 'Hero.controller']],
    }),
    'Hero.controller': controller(['Wave.anim']),
    'Hero.fbx': '',
    'Small.prefab': prefab(hero()),
    'Twin.prefab': prefab(hero({ name: 'Twin', position: [5, 0, 0] })),
  });
  assert.deepEqual(result.rigs, ['Large.prefab', 'Small.prefab']);
  result.rigs.forEach((rig) => assertHolds(result, rig));
  assert.match(result.warned, /not measured in Model\.prefab, where it plays in Hero\.fbx/);
  assert.match(result.stderr, /--find-rigs left out Broken\.prefab: line \d+: .* no m_Father/);
});

test('a search covers the Unity project around a clip, but not its caches or beyond --confine', () => {
  const files = {
    'Game/ProjectSettings/ProjectVersion.txt': '',
    'Game/Assets/Prefabs/Hero.prefab': prefab(hero()),
    'Game/Packages/kit/Kit.prefab': prefab(scaled(2)),
    'Game/Packages/kit/Samples~/Sample.prefab': prefab(scaled(3)),
    'Game/Library/Cached.prefab': prefab(scaled(4)),
    'Elsewhere/Stranger.prefab': prefab(scaled(5)),
  };
  const input = 'Game/Assets/Clips/Wave.anim';
  const { rigs, cwd } = find(files, input);
  assert.deepEqual(rigs, ['Game/Assets/Prefabs/Hero.prefab', 'Game/Packages/kit/Kit.prefab']);
  const { stdout } = succeed([input, '--find-rigs', ...TOLERANCE], { cwd });
  assert.match(
    stdout,
    /^ +Rigs +Game\/Assets\/Prefabs\/Hero\.prefab, Game\/Packages\/kit\/Kit\.prefab$/m,
  );
  assertLossless(
    trim(files, ['--find-rigs', '--confine', 'Game/Assets/Clips'], input),
    /no prefab was found.*--rig/,
  );
});

test('a clip that too many different rigs fit stays lossless', () => {
  const crowd = Array.from({ length: 257 }, (_, i) => [`${i}.prefab`, prefab(scaled(i + 1))]);
  assertLossless(find(Object.fromEntries(crowd)), /more than 256 different rigs/);
});

test('in a mixed folder a prefab is for the Unity clips, and a tolerance without one says so', () => {
  const cwd = temporaryFolder({
    'in/a.glb': swayingArm().glb(),
    'in/b.anim': WAVE,
    'Hero.prefab': prefab(hero()),
  });
  const { stdout } = succeed(['in', ...TOLERANCE, '--rig', 'Hero.prefab', '--json'], { cwd });
  assert.deepEqual(
    JSON.parse(stdout).files.map(({ lossy, rigs }) => [lossy, ...rigs]),
    [[true], [true, 'Hero.prefab']],
  );
  assert.match(
    succeed(['in', '-v', ...TOLERANCE], { cwd }).stderr,
    /b\.anim: warning: .*--find-rigs/,
  );
  for (const [args, cause] of [
    [['in/b.anim'], /--tolerance .* --rig FILE\.prefab or --find-rigs/],
    [['in/a.glb', '--rig', 'Hero.prefab'], /the rig is a Unity asset/],
    [['in/a.glb', '--find-rigs'], /--find-rigs is for Unity files/],
  ]) {
    const { status, stderr } = run([...args, '--tolerance', '2mm'], { cwd });
    assert.deepEqual([status, cause.test(stderr)], [2, true], stderr);
  }
});

test('a walk counts the FBX files that it passes, and --include widens it to .asset files', () => {
  const still = asset({ float: [{ keys: keysOf([1, 1, 1]) }] });
  const cwd = temporaryFolder({
    'a.anim': still,
    'Baked.asset': still,
    'Settings.asset': controller([]),
    'Terrain.asset': 'neither',
    'Hero.fbx': '',
    'Deep/Run.FBX': '',
  });
  const inputs = (...flags) =>
    JSON.parse(succeed(['.', '--json', ...flags], { cwd }).stdout).files.map(
      ({ input, status }) => `${input} ${status}`,
    );
  assert.deepEqual(inputs('--include', '*'), ['a.anim changed']);
  assert.deepEqual(inputs('--include', '*.asset'), [
    'Baked.asset changed',
    'Settings.asset unchanged',
    'Terrain.asset skipped',
  ]);
  assert.match(succeed(['.'], { cwd }).stdout, /2 FBX files.*editor package/s);
  assert.match(succeed(['.', '--exclude', 'Deep'], { cwd }).stdout, /1 FBX file\b/);
});
