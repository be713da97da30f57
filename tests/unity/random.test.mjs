// Seeded clips that mix every awkward kind of key, held against the judge.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { asset, SECTIONS, VERSIONS } from './clip.mjs';
import { judgeWorld } from '../judge/unity-world.mjs';
import { compare, trim, trimFaithfully } from './trim.mjs';

const WIDTHS = { rotation: 4, euler: 3, position: 3, scale: 3 };
const SLOPES = [0, 0, 0, 0, 0.00002, -0.00009, 0.002, -0.3, 'Infinity', '-Infinity', 'NaN'];

function randomClips(seed, count) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const several = (most, make) => Array.from({ length: Math.floor(random() * (most + 1)) }, make);

  function curve(section) {
    const oddness = pick([0, 0.1, 0.5]);
    const odd = (usual, items) => (random() < oddness ? pick(items) : usual);
    const shape = (make) =>
      WIDTHS[section] ? Array.from({ length: WIDTHS[section] }, make) : make();
    const stride = section === 'reference' ? 1 : pick([0.0004, 0.003, 1]);
    let [time, level] = [odd(0, [-1, 0.5]), pick([0, 1])];
    const keys = several(12, () => ({
      time: (time += odd(0.25, [0.25, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1, 40, 0])),
      value: ((level += pick([0, 0, 0, 0, 0, 1, -1]) * stride), shape(() => level)),
      inSlope: shape(() => odd(0, SLOPES)),
      outSlope: shape(() => odd(0, SLOPES)),
      inWeight: odd(undefined, [undefined, 0, 0.7, 1]),
      outWeight: odd(undefined, [undefined, 0, 0.7, 1]),
    }));
    return {
      keys,
      wrap: odd(2, [2, 0, 1]),
      attribute: pick(['m_Alpha', 'm_Alpha', 'm_Enabled', 'lives']),
    };
  }

  const sections = () => Object.keys(SECTIONS).map((name) => [name, several(2, () => curve(name))]);
  return Array.from({ length: count }, (_, i) => ({
    name: `Take ${i}`,
    unity: pick(VERSIONS),
    ...Object.fromEntries(sections()),
  }));
}

const text = asset(...randomClips(Number(process.env.SEED ?? 1), 80));

test('without loss, the judge agrees on every key, and a second run changes nothing', () => {
  const result = trimFaithfully(text);
  assert.ok(result.verdict.keysAfter < 0.8 * result.verdict.keysBefore);
  assert.equal(trim(result.text).text, result.text);
  assert.equal(compare(text, result.text, ['--curve-tolerance', '0abs']).status, 0);
});

for (const flags of [[], ['--keep-values']]) {
  test(`with a tolerance, the judge and a comparison agree that it holds ${flags}`, () => {
    const result = trimFaithfully(text, { tolerance: 0.002, flags });
    assert.ok(result.verdict.maxDifference > 0.001);
    assert.equal(compare(text, result.text, ['--curve-tolerance', '0.002abs']).status, 0);
    assert.equal(compare(text, result.text, ['--curve-tolerance', '0.001abs']).status, 1);
  });
}

/** A chain whose keys have steps, corners and weights that hide peaks between a search's samples. */
function randomChain(seed) {
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  const pick = (items) => items[Math.floor(random() * items.length)];
  const keys = (middle, reach) => {
    const phases = middle.map(() => 6 * random());
    return Array.from({ length: 24 }, (_, frame) => ({
      time: frame / 15,
      value: middle.map((x, c) => x + reach * Math.sin(frame / 4 + phases[c])),
      slope: phases.map((phase) => 3.75 * reach * Math.cos(frame / 4 + phase)),
      outSlope: random() < 0.05 ? pick([0, 'Infinity']) : undefined,
      outWeight: pick([undefined, undefined, 0, 1]),
      inWeight: pick([undefined, undefined, 0, 1]),
    }));
  };
  const paths = ['A', 'A/B', 'A/B/Camera', 'A/C'];
  const curves = (chosen, ...motion) => chosen.map((path) => ({ path, keys: keys(...motion) }));
  const position = curves(paths, [0, 0.3, 0], 0.02);
  return {
    position,
    rotation: curves(paths.slice(0, 2), [0, 0, 0, 1], 0.05),
    euler: curves(paths.slice(2), [0, 0, 0], 10),
    scale: curves(paths.slice(0, 1), [1, 1, 1], 0.05),
  };
}

test('in the world, awkward keys hold the tolerance too', () => {
  for (const seed of [1, 2, 3].map((n) => n + 3 * Number(process.env.SEED ?? 0))) {
    const flags = ['--tolerance', '3mm', '--find-rigs'];
    const { input, output, said } = trim(randomChain(1000 * seed), flags);
    const { faults, keysBefore, keysAfter } = judgeWorld(input, output, { tolerance: 0.003 });
    assert.deepEqual(faults, [], `seed ${seed}`);
    assert.ok(keysAfter < 0.8 * keysBefore && !said.includes('warning'), said);
  }
});
