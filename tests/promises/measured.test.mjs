// One small scene for each way of playing a file that the bound covers, and for each cause that keeps
// part of a file lossless.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sample } from '../judge/gltf/clip.mjs';
import { stored, trim } from '../rules/trim.mjs';
import { assertFaithful, clipsOf, open, sizeOf, trimFaithfully } from '../support/judge.mjs';
import { baked, frames, Model, packGlb, turn } from '../support/model.mjs';
import { run } from '../support/program.mjs';
import { creature } from '../support/synthetic.mjs';

const MM = 0.001;
const TIMES = frames(91);
const TRIANGLE = [0, 0, 0, 1, 0, 0, 0, 0.1, 0.1];

const sway = (node, { reach = 0.3, phase = node, times = TIMES } = {}) =>
  baked(node, 'rotation', times, (t) => turn([0.2, 0.1, 1], reach * Math.sin(2 * t + phase)));

const prop = (model, fields) =>
  model.node({ mesh: model.mesh({ positions: TRIANGLE }), ...fields });

const compare = (a, b, ...flags) =>
  run([
    'compare',
    ...[a, b].map((file) => (typeof file === 'string' ? file : stored(file))),
    ...flags,
  ]);

const assertSaves = ({ before, after }, share = 0.6) =>
  assert.ok(after.keys < share * before.keys, `${after.keys} of ${before.keys} keys stayed`);

/** Judges a trim on both files after `restate` has made plain glTF of what the judge cannot play. */
async function assertFaithfulAs({ input, output }, tolerance, restate) {
  const [before, after] = [input, output].map((file) => {
    const { json, chunk } = open(file);
    restate(json);
    return packGlb(JSON.stringify(json), chunk);
  });
  return assertFaithful(before, after, { tolerance });
}

test('clips that share no channel keep the bound when played at once', async () => {
  const model = new Model();
  const joints = model.chain(5);
  prop(model, { parent: joints.at(-1) });
  for (const joint of joints) model.clip(`object${joint}`, [sway(joint, { phase: 0 })]);
  const result = await trimFaithfully(model, { tolerance: 3 * MM });
  assertSaves(result);
  assert.equal(compare(result.input, result.output, '--tolerance=3mm').status, 0);
});

test('compare adds up clips that play at once, and says so', () => {
  const [a, b] = [0, 0.8 * MM].map((shift) => {
    const model = new Model();
    const joints = model.chain(2);
    prop(model, { parent: joints[1] });
    for (const joint of joints) {
      model.clip(`object${joint}`, [baked(joint, 'translation', TIMES, (t) => [t + shift, 0, 0])]);
    }
    return model;
  });
  const { status, stderr } = compare(a, b, '--tolerance=1mm', '--planted=1');
  assert.equal(status, 1);
  assert.match(stderr, /played together/);
});

test('a part that rests hidden is measured as shown, and counts in the size', async () => {
  const model = new Model();
  const hand = model.node({ name: 'hand' });
  const sword = prop(model, { parent: hand, scale: [0, 0, 0] });
  model.clip('wave', [sway(hand), sway(sword)]);
  model.clip('draw', [sway(hand), baked(sword, 'scale', [0, 1], (t) => [2 * t, 2 * t, 2 * t])]);
  const result = trim(model, '--tolerance=1mm');
  assert.equal(result.size, 2);
  assertSaves(result);
  await assertFaithfulAs(result, MM, ({ nodes }) => (nodes[sword].scale = [2, 2, 2]));
});

test('a part that a track hides keeps the bound when a player masks that track', async () => {
  const model = new Model();
  const part = prop(model);
  model.clip('hide', [sway(part), baked(part, 'scale', TIMES, () => [1e-4, 1e-4, 1e-4])]);
  const result = trim(model, '--tolerance=1mm');
  assertSaves(result);
  await assertFaithfulAs(result, MM, ({ animations: [clip] }) => clip.channels.pop());
});

test("a pointer to a node's rotation spends the tolerance like a channel", async () => {
  const model = new Model();
  const part = prop(model);
  model.clip('turn', [{ ...sway(part), path: `/nodes/${part}/rotation`, type: 'VEC4' }]);
  const result = trim(model, '--tolerance=1mm');
  assertSaves(result);
  await assertFaithfulAs(result, MM, ({ animations: [{ channels }] }) => {
    channels[0].target = { node: part, path: 'rotation' };
  });
});

/** A bare node that sways, and a boom of 10 m that a constraint ties to it. */
function constrained(constraint, motion = sway) {
  const model = new Model();
  const source = model.node({ name: 'source' });
  const extensions = { VRMC_node_constraint: { specVersion: '1.0', constraint } };
  const boom = model.node({ name: 'boom', extensions });
  prop(model, { parent: boom, translation: [10, 0, 0] });
  model.use('VRMC_node_constraint');
  model.clip('sway', [motion(source)]);
  return model;
}

for (const [kind, fields] of [['rotation'], ['roll', { rollAxis: 'Z' }]]) {
  test(`what a ${kind} constraint turns keeps the bound`, async () => {
    const aboutZ = (node) =>
      baked(node, 'rotation', TIMES, (t) => turn([0, 0, 1], Math.sin(t) / 5));
    const result = trim(
      constrained({ [kind]: { source: 0, ...fields } }, aboutZ),
      '--tolerance=5mm',
    );
    assertSaves(result);
    await assertFaithfulAs(result, 5 * MM, ({ animations: [{ channels }] }) => {
      channels[0].target.node = 1;
    });
  });
}

test('what an aim constraint turns keeps the bound', () => {
  const near = (node) => baked(node, 'translation', TIMES, (t) => [0.5, Math.sin(t) / 10, 0]);
  const model = constrained({ aim: { source: 0, aimAxis: 'PositiveX' } }, near);
  const result = trim(model, '--tolerance=5mm');
  assertSaves(result);
  const [before, after] = [result.input, result.output].map((file) => clipsOf(file)[0].tracks[0]);
  const angle = (track, time, at = []) => (sample(track, time, at), Math.atan2(at[1], at[0]));
  const worst = Math.max(...TIMES.map((t) => 11 * Math.abs(angle(before, t) - angle(after, t))));
  assert.ok(worst <= 5 * MM, `the tip is ${worst} m off`);
});

test('a constraint that cannot be followed keeps its source lossless, and --max-size says so', () => {
  const model = constrained({ spring: { source: 0 } });
  const cause = /lossless.*a node constraint that keytrim cannot follow/;
  const { after, warnings } = trim(model, '--tolerance=5mm');
  assert.equal(after.keys, TIMES.length);
  assert.match(warnings.join(), cause);
  const { status, stderr } = run([stored(model), '--max-size=600']);
  assert.notEqual(status, 0);
  assert.match(stderr, cause);
});

test('where the tolerance cannot be held, the clip stays lossless and a warning says so', () => {
  // The target trembles by far less than the tolerance, but so near the pivot that the boom swings.
  const trembling = (node) =>
    baked(node, 'translation', TIMES, (t) => [1e-4, 1e-6 * Math.sin(9 * t), 0]);
  const model = constrained({ aim: { source: 0, aimAxis: 'PositiveX' } }, trembling);
  const { input, output, warnings } = trim(model, '--tolerance=5mm');
  assert.match(warnings.join(), /"sway".*losslessly: the tolerance could not be held/);
  assert.equal(compare(input, output, '--tolerance=5mm').status, 0);
});

test('--max-size names the pointers that no tolerance covers', () => {
  const model = new Model();
  const material = model.add('materials', {});
  const path = `/materials/${material}/alphaCutoff`;
  model.clip('fade', [sway(prop(model)), baked(undefined, path, TIMES, (t) => [Math.sin(t) ** 2])]);
  assert.match(run([stored(model), '--max-size=900']).stderr, /without --curve-tolerance/);
});

/** A VRM animation of one expression, under a parent of this scale. */
function expression(scale, weightAt) {
  const model = new Model();
  const parent = model.node({ scale: [scale, scale, scale] });
  const node = model.node({ name: 'smile', parent });
  model.use('VRMC_vrm_animation');
  const expressions = { preset: { happy: { node } } };
  model.json.extensions = { VRMC_vrm_animation: { specVersion: '1.0', expressions } };
  model.clip('smile', [baked(node, 'translation', TIMES, (t) => [weightAt(t), 0, 0])]);
  return model;
}

test('an expression keeps its 0.01 at any scale, and is never dropped', () => {
  for (const scale of [0, 0.001, 1000]) {
    const { input, output } = trim(
      expression(scale, (t) => Math.sin(t) ** 2),
      '--tolerance=50m',
    );
    const [before, after] = [input, output].map((file) => clipsOf(file)[0].tracks[0]);
    const weight = (track, time, value = []) => (sample(track, time, value), value[0]);
    assert.ok(TIMES.every((t) => Math.abs(weight(before, t) - weight(after, t)) <= 0.01));
    assert.ok(!scale || after.times.length < TIMES.length / 2);
  }
  assert.equal(
    trim(
      expression(1, () => 0),
      '--constants=drop',
      '--tolerance=1m',
    ).after.tracks,
    1,
  );
});

test('compare fails on weights and expressions over their limit, however little moves', () => {
  const morphing = (weight) => {
    const model = new Model();
    const mesh = model.mesh({ positions: TRIANGLE, morphs: [TRIANGLE.map((x) => x * MM)] });
    model.clip('morph', [baked(model.node({ mesh }), 'weights', [0, 1], (t) => [t * weight])]);
    return model;
  };
  for (const make of [morphing, (weight) => expression(MM, () => weight)]) {
    assert.equal(compare(make(0.5), make(0.505), '--tolerance=5cm').status, 0);
    const { status, stderr } = compare(make(0.5), make(0.52), '--tolerance=5cm');
    assert.equal(status, 1);
    assert.match(stderr, /differs by 0\.02/);
  }
});

/** An arm at some distance from the origin, whose root also drifts by `shift`. */
function placed(distance, shift = 0) {
  const model = new Model();
  const joints = model.chain(3, { parent: model.node({ translation: [distance, 0, 0] }) });
  prop(model, { parent: joints[2] });
  const drift = baked(joints[0], 'translation', TIMES, (t) => [Math.sin(t) + shift, 0, 0]);
  model.clip('sway', [drift, ...joints.map((joint) => sway(joint))]);
  return model;
}

test('a model far out saves as much, and compare allows it no more', async () => {
  const near = await trimFaithfully(placed(0), { tolerance: MM });
  const far = await trimFaithfully(placed(9999), { tolerance: MM });
  assert.ok(far.after.keys <= 1.1 * near.after.keys);
  const flags = ['--tolerance=1mm', '--planted=1'];
  assert.equal(compare(placed(9999), placed(9999, 0.95 * MM), ...flags).status, 0);
  assert.equal(compare(placed(9999), placed(9999, 1.05 * MM), ...flags).status, 1);
});

test('where floats cannot reach the tolerance, the track is named and the rest is trimmed', async () => {
  const model = new Model();
  const ship = prop(model, { name: 'ship' });
  model.clip('fly', [sway(ship), baked(ship, 'translation', TIMES, (t) => [1e5 + t * t, 0, 0])]);
  const result = await trimFaithfully(model, { tolerance: MM });
  assertSaves(result, 0.8);
  assert.match(result.stderr, /translation of node "ship" stayed lossless: floats cannot reach/);
});

test('a still node that only one file has is listed by compare, and is no failure', () => {
  const more = placed(0);
  more.node({ name: 'socket', parent: 2 });
  const { status, stdout } = compare(placed(0), more, '--tolerance=1mm');
  assert.equal(status, 0);
  assert.match(stdout, /node "socket" is only in the second file/);
});

test('compare names a hold that drifts', () => {
  const [still, drifting] = [0, MM].map((drift) => {
    const model = new Model();
    const at = (t) => [Math.min(t, 1) + drift * t, 0, 0];
    model.clip('stop', [baked(prop(model, { name: 'car' }), 'translation', TIMES, at)]);
    return model;
  });
  assert.match(compare(still, drifting).stderr, /node "car" moves during a hold/);
  assert.equal(compare(still, trim(still, '--tolerance=1cm').output).stderr, '');
});

test('a foot that glides along the ground keeps the planted share, which the summary gives', async () => {
  const model = new Model();
  const hips = model.node({ name: 'hips', translation: [0, 1, 0] });
  const foot = model.node({ name: 'foot', parent: hips, translation: [0, -1, 0] });
  model.skinned([hips, foot]);
  model.clip('walk', [
    sway(hips, { reach: 0.2 }),
    baked(hips, 'translation', TIMES, (t) => [0, 1, t + Math.sin(3 * t) / 5]),
  ]);
  const held = await trimFaithfully(model, { tolerance: 4 * MM });
  const [, slide] = held.stdout.match(/Planted slide +([\d.]+) mm \(1(\.0*)? mm allowed\)/);
  assert.ok(slide > 0.5 && slide <= 1, slide);
  assert.ok(trim(model, '--tolerance=4mm', '--planted=1').planted.error > MM);
});

/** A prop that wanders by `pace` metres a second, and its twin, which lies `shift` aside. */
const wandering = (pace, shift) =>
  [0, shift].map((y) => {
    const model = new Model();
    model.clip('creep', [baked(prop(model), 'translation', TIMES, (t) => [pace * t, y, 0])]);
    return stored(model);
  });

test('a trim and a comparison give the same error and slide for each clip', () => {
  const model = new Model();
  const joints = model.chain(4, { step: 0.25 });
  prop(model, { parent: joints.at(-1) });
  const slowing = TIMES.map((t) => t * t * t);
  for (const reach of [0.1, 0.3, 0.5]) {
    const turns = joints.map((joint) => ({ ...sway(joint, { reach }), times: slowing }));
    model.clip(`reach ${reach}`, turns);
  }
  const trimmed = trim(model, '--tolerance=0.3%');
  const { stdout } = compare(trimmed.input, trimmed.output, '--tolerance=0.3%', '--json');
  const peaks = ({ clips }) => clips.map(({ world, planted }) => [world, planted]);
  assert.ok(trimmed.clips.every(({ planted }) => planted.error > 0));
  assert.deepEqual(peaks(JSON.parse(stdout).files[0]), peaks(trimmed));
});

test('a looser tolerance never fails what a tighter one passes', () => {
  const verdicts = (files) =>
    [1, 2, 3, 4, 5, 6, 8].map((mm) => compare(...files, `--tolerance=${mm}mm`).status).join('');
  // Only from 4 mm on would the first count as at rest. The second always is, and slides.
  assert.equal(verdicts(wandering(18 * MM, 1.4 * MM)), '1000000');
  assert.equal(verdicts(wandering(0, 1.4 * MM)), '1111100');
});

test('clips that repeat a track are never larger with a tolerance than without', () => {
  const model = new Model();
  const joints = model.chain(2, { step: 0.5 });
  prop(model, { parent: joints[1] });
  for (let c = 1; c <= 8; c++) {
    const own = baked(joints[0], 'translation', [0, 3], (t) => [0, c * t, 0]);
    const stretch = baked(joints[0], 'scale', [0, 3], () => Array(3).fill(1 + c / 4));
    model.clip(`take ${c}`, [own, stretch, sway(joints[1])]);
  }
  const [lossless, lossy] = [[], ['--tolerance=1mm']].map((bound) =>
    trim(model, '--dedup', ...bound),
  );
  assert.ok(lossy.after.bytes <= lossless.after.bytes, `${lossy.after.bytes} bytes`);
});

test('a steady spin keeps the keys that nlerp wants only if some player may use it', async () => {
  const model = new Model();
  model.clip('spin', [baked(prop(model), 'rotation', TIMES, (t) => turn([0, 0, 1], 2 * t))]);
  const fewest = ['--minimize', 'keys'];
  const any = await trimFaithfully(model, { tolerance: MM, flags: fewest });
  const slerp = await trimFaithfully(model, {
    tolerance: MM,
    flags: [...fewest, '--for', 'three'],
  });
  assert.ok(slerp.after.keys <= 4 && any.after.keys > 8, `${slerp.after.keys}, ${any.after.keys}`);
});

test('bodies on their own key times are trimmed, also on a carrier', async () => {
  for (const carried of [false, true]) {
    const model = new Model();
    const parent = carried ? model.node({ name: 'deck' }) : undefined;
    const mesh = model.mesh({ positions: TRIANGLE });
    const tracks = Array.from({ length: 500 }, (_, body) => {
      const times = frames(40).map((time) => Math.fround(time + body / 16000));
      return sway(model.node({ mesh, parent }), { times, reach: 0.1 });
    });
    model.clip('fall', carried ? [sway(parent, { times: [0, 2] }), ...tracks] : tracks);
    const result = trim(model, '--tolerance=2mm');
    assertSaves(result, 0.3);
    assert.deepEqual(result.warnings, []);
    assert.equal(compare(result.input, result.output, '--tolerance=2mm').status, 0);
  }
});

test('a rig of hundreds of limbs is trimmed, though mending one disturbs the rest', () => {
  const result = trim(creature({ limbs: 400, vertices: 6000 }), '--tolerance=0.1%');
  assert.deepEqual(result.warnings, []);
  assert.ok(result.after.keys < 0.2 * result.before.keys);
});

test('the rounded constants of a long chain do not add up past the tolerance', () => {
  const model = new Model();
  const joints = model.chain(1000, { step: 0.001 });
  prop(model, { parent: joints.at(-1) });
  const held = (node) => baked(node, 'translation', [0, 1, 3], () => [0.000985, 0, 0]);
  model.clip('stiff', [sway(prop(model)), ...joints.map(held)]);
  const { input, output, warnings } = trim(model, '--tolerance=1mm', '--meshopt');
  assert.deepEqual(warnings, []);
  assert.equal(compare(input, output, '--tolerance=1mm').status, 0);
});

test('weights that lie on the 8-bit grid are stored so, however tight the tolerance', async () => {
  const model = new Model();
  const morphs = [[0, 0, 1, 0, 0, 1, 0, 0, 1]];
  const face = model.node({ mesh: model.mesh({ positions: TRIANGLE, morphs }) });
  const weight = (t) => [Math.round(127 + 120 * Math.sin(9 * t)) / 255];
  model.clip('talk', [baked(face, 'weights', TIMES, weight)]);
  const { input, output } = trim(model, '--tolerance=0.1mm', '--quantize');
  await assertFaithful(input, output, { tolerance: 0.1 * MM });
  const { accessors, animations } = open(output).json;
  assert.equal(accessors[animations[0].samplers[0].output].componentType, 5121);
});

test('scales that cancel each other are trimmed, and so is what they carry', async () => {
  const model = new Model();
  const [outer, inner] = model.chain(2, { step: 0 });
  const scaled = (power) => (t) => Array(3).fill(50 ** (power * Math.sin(t / 2)));
  model.clip('pulse', [
    baked(outer, 'scale', TIMES, scaled(1)),
    baked(inner, 'scale', TIMES, scaled(-1)),
    sway(prop(model, { parent: inner })),
  ]);
  const result = await trimFaithfully(model, { tolerance: 0.005 * sizeOf(model.glb()) });
  assertSaves(result);
  assert.equal(result.stderr, '');
});

test('cubic keys go only where they are level, or for players that follow the tangents', () => {
  const cubic = (rate, ...flags) => {
    const model = new Model();
    const key = (t) => [rate * Math.cos(t), rate * Math.sin(t), rate * Math.cos(t)];
    const track = baked(prop(model), 'translation', TIMES, (t) => key(t).flatMap((x) => [x, 0, 0]));
    model.clip('swing', [{ ...track, interpolation: 'CUBICSPLINE' }]);
    return trim(model, '--tolerance=1mm', ...flags);
  };
  assert.equal(cubic(1).after.keys, TIMES.length);
  assertSaves(cubic(1, '--for', 'three'));
  assertSaves(cubic(0));
});
