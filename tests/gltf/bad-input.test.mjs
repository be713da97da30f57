// What no player could play is refused with its place; what one could is left as it is.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { open } from '../support/judge.mjs';
import {
  baked,
  FLOAT,
  frames,
  Model,
  packGlb,
  SHORT,
  swayingArm,
  UNSIGNED_BYTE,
} from '../support/model.mjs';
import {
  along,
  assertRefused,
  compressed,
  edited,
  straight,
  tracksOf,
  triangle,
  trim,
  trimUnjudged,
} from './support.mjs';

const sampler = (json) => json.animations[0].samplers[1];
const channel = (json) => json.animations[0].channels[1];
const output = (json) => json.accessors[sampler(json).output];
const zeros = (json, type, count) => json.accessors.push({ componentType: FLOAT, type, count }) - 1;
const nested = (depth) => Array.from({ length: depth }).reduce((inner) => [inner], []);

const REFUSED = [
  [/animations\[0\]\.samplers\[1\]: no such input/, (json) => (sampler(json).input = 999)],
  [/animations\[0\]\.samplers\[1\]: no such output/, (json) => (sampler(json).output = -1)],
  [/animations\[0\]\.channels\[1\]: no such sampler/, (json) => (channel(json).sampler = 0.5)],
  [/animations\[0\]\.channels\[1\]: no such node/, (json) => (channel(json).target.node = 2 ** 32)],
  [/animations\[0\]\.channels\[1\]: no target/, (json) => delete channel(json).target],
  [/animations\[0\]: no array of channels/, (json) => (json.animations[0].channels = {})],
  [/samplers\[1\]: it has fewer values/, (json) => output(json).count--],
  [/samplers\[1\]: the type of its output/, (json) => (output(json).type = 'VEC3')],
  [
    /samplers\[1\]: its input is not SCALAR/,
    (json) => (sampler(json).input = sampler(json).output),
  ],
  [/samplers\[1\]: accessors\[\d+\]: count/, (json) => (output(json).count = 0)],
  [/samplers\[1\]: accessors\[\d+\]: .* past the end/, (json) => (output(json).count = 4e9)],
  [
    /samplers\[1\]: accessors\[\d+\]: no such bufferView/,
    (json) => (output(json).bufferView = 999),
  ],
  [/samplers\[1\]: accessors\[\d+\]: unknown type/, (json) => (output(json).componentType = 5124)],
  [
    /samplers\[1\]: accessors\[\d+\]: a sparse index/,
    (json) => {
      const part = { bufferView: output(json).bufferView, byteOffset: 12 };
      output(json).sparse = { count: 1, indices: { ...part, componentType: 5125 }, values: part };
    },
  ],
  [
    /animations\[0\]\.samplers\[1\]: more keys than the limit/,
    (json) =>
      Object.assign(sampler(json), {
        input: zeros(json, 'SCALAR', 4e9),
        output: zeros(json, 'VEC4', 4e9),
      }),
  ],
  [/bufferViews\[2\]: runs past the end/, (json) => (json.bufferViews[2].byteOffset = 2 ** 32 - 4)],
  [/bufferViews\[2\]: no such buffer/, (json) => (json.bufferViews[2].buffer = 1)],
  [/bufferViews\[2\]: byteOffset/, (json) => (json.bufferViews[2].byteOffset = -4)],
  [/nodes\[0\]: .* cycle/, (json) => (json.nodes[3].children = [0])],
  [/nodes\[2\]: .* cycle/, (json) => json.nodes[2].children.push(2)],
  [/nodes\[3\]\.children: no such node/, (json) => (json.nodes[3].children = [99])],
  [/nodes\[1\]\.scale: not 3 finite/, (json) => (json.nodes[1].scale = [1e300, 1, 1])],
  [/nodes\[4\]: no such mesh/, (json) => (json.nodes[4].mesh = 1)],
  [/nodes\[4\]: no such skin/, (json) => (json.nodes[4].skin = 1)],
  [/skins\[0\]\.joints: no such node/, (json) => json.skins[0].joints.push(99)],
  [/skins\[0\]: "inverseBindMatrices": .* too short/, (json) => json.skins[0].joints.push(4)],
  [
    /meshes\[0\]\.primitives\[0\]: POSITION/,
    (json) => (json.meshes[0].primitives[0].attributes.POSITION = 99),
  ],
  [
    /more decoded data than the limit/,
    (json) => {
      delete json.nodes[4].skin;
      json.nodes[3].children = [4];
      json.nodes[4].extensions = {
        EXT_mesh_gpu_instancing: { attributes: { SCALE: zeros(json, 'VEC3', 1e9) } },
      };
    },
  ],
  [/buffers\[0\]: cannot read "gone\.bin"/, (json) => (json.buffers[0].uri = 'gone.bin')],
  [/buffers\[0\]: malformed data URI/, (json) => (json.buffers[0].uri = 'data:;base64,!')],
  [/JSON line 1, column \d+: nested too deeply/, (json) => (json.extras = nested(300))],
  [/glTF 1\.0/, (json) => (json.asset.version = '1.0')],
  [/asset\.version: missing/, (json) => delete json.asset],
];

for (const [pattern, change] of REFUSED) {
  test(`refused: ${pattern.source.replaceAll('\\', '')}`, () =>
    assertRefused(edited(swayingArm({ keys: 5 }), change), pattern));
}

test('only relative URIs are followed', () => {
  for (const uri of [
    '/data.bin',
    '%2Fdata.bin',
    '\\data.bin',
    'C:/data.bin',
    'file:data.bin',
    'data.bin%00.txt',
  ]) {
    const model = triangle(straight(0));
    assertRefused(model.gltf(uri), /buffers\[0\]: .* only relative paths/, {
      'data.bin': model.binary(),
    });
  }
});

test('broken containers and JSON are refused', () => {
  const glb = triangle(straight(0)).glb();
  const withWord = (at, word) => {
    const copy = Buffer.from(glb);
    copy.writeUInt32LE(word, at);
    return copy;
  };
  assertRefused(glb.subarray(0, -1), /cut short/);
  assertRefused(withWord(4, 1), /glTF 1\.0/);
  assertRefused(withWord(12, 2 ** 32 - 1), /GLB chunk: .* past the end/);
  assertRefused('{"asset":{"version":"2.0"}\n "nodes":[]}', /JSON line 2, column 2/);
  assertRefused(packGlb('{"asset":{"version":"2.0"},"x":NaN}', Buffer.alloc(0)), /JSON line 1/);
});

test('damaged compressed data is refused', () => {
  const glb = compressed(triangle(straight(0)), [{ view: 2, stride: 12 }]);
  open(glb).stored(2)[0] = 0;
  assertRefused(glb, /samplers\[0\]: bufferViews\[2\]: the compressed data is damaged/);
});

const move = (times, values, more) => ({ node: 0, path: 'translation', times, values, ...more });
const STILL = along(1, 1, 1, 1);
const TIMES = [0, 1, 2, 3];

const LEFT_ALONE = {
  'NaN or infinite': [
    () => move(TIMES, along(1, 1, NaN, 1)),
    () => move(TIMES, along(1, 1, 1, Infinity)),
  ],
  'times repeat or decrease': [() => move([0, 2, 1, 3], STILL)],
  'zero length': [() => move(TIMES, Array(16).fill(0), { path: 'rotation' })],
  'more values than key times': [() => move([0, 1, 2], STILL)],
  'interpolation is unknown': [() => move(TIMES, STILL, { interpolation: 'CATMULLROMSPLINE' })],
  'no target that keytrim knows': [
    () => move(TIMES, STILL, { node: undefined }),
    () => move(TIMES, STILL, { path: 'colour' }),
  ],
  'times are not floats': [
    (model) => move(model.accessor(TIMES, 'SCALAR', { componentType: SHORT }), STILL),
  ],
  'matrices of small integers': [
    (model) => {
      const values = model.accessor(Array(32).fill(0), 'MAT2', {
        componentType: UNSIGNED_BYTE,
        count: 4,
      });
      return { path: '/extras/matrix', times: TIMES, values };
    },
  ],
};

for (const [cause, makers] of Object.entries(LEFT_ALONE)) {
  test(`left as it is, beside a track that is trimmed: ${cause}`, () => {
    for (const make of makers) {
      const model = triangle();
      model.clip('clip', [make(model), straight(model.node())]);
      for (const flags of [[], ['--tolerance', '1mm', '--meshopt', '--constants', 'drop']]) {
        const { bytes, said } = trimUnjudged(model.glb(), flags);
        assert.match(
          said,
          new RegExp(`animations\\[0\\]\\.samplers\\[0\\]: left as it is: .*${cause}`),
        );
        assert.deepEqual(tracksOf(bytes)[0], tracksOf(model.glb())[0]);
        assert.equal(tracksOf(bytes)[1].times.length, 2);
      }
    }
  });
}

test('thousands of odd tracks give a few warnings and a count', () => {
  const model = triangle();
  model.clip(
    'clip',
    Array.from({ length: 1000 }, () => move([0, 0], along(0, 1), { node: model.node() })),
  );
  const { said } = trimUnjudged(model.glb());
  assert.ok(said.match(/left as it is/g).length <= 20);
  assert.match(said, /\d+ more/);
});

const TRIMMED = {
  'zero and negative scales': (model) => {
    model.json.nodes[1].scale = [-1, 1, 1];
    model.clip('shrink', [baked(2, 'scale', frames(61), (t) => [1 - t, 0, 1])]);
  },
  'keys years apart': (model) => model.clip('slow', [move([0, 1e8, 2e8, 4e8], along(0, 1, 2, 0))]),
  'a rest rotation of zeros': (model) => (model.json.nodes[4].rotation = [0, 0, 0, 0]),
  'a joint index that the skin lacks': (model) => model.json.skins[0].joints.pop(),
  'a broken accessor that nothing uses': (model) =>
    model.add('accessors', { bufferView: 0, count: -1 }),
  'a clip with no channels': (model) => model.add('animations', { channels: [], samplers: [] }),
  'an unknown required extension': (model) => {
    model.use('ACME_secret');
    model.json.extensionsRequired = ['ACME_secret'];
  },
};

test('null and -1 stand for what is absent', () => {
  const glb = edited(swayingArm({ keys: 21 }), (json) => {
    Object.assign(json.nodes[0], { mesh: -1, skin: -1, matrix: null, translation: [null, 0, 0] });
    Object.assign(json.meshes[0].primitives[0].attributes, { JOINTS_1: -1, WEIGHTS_1: -1 });
    Object.assign(output(json), { sparse: null });
    sampler(json).interpolation = null;
  });
  const { bytes, said } = trimUnjudged(glb);
  assert.doesNotMatch(said, /warning/);
  assert.equal(tracksOf(bytes)[0].times.length, 2);
});

for (const [oddity, change] of Object.entries(TRIMMED)) {
  test(`trimmed all the same: ${oddity}`, async () => {
    const model = swayingArm({ keys: 21 });
    change(model);
    const { before, after } = await trim(model, { tolerance: 0.001 });
    assert.ok(after.keys < before.keys);
  });
}

for (const [spacing, gap] of Object.entries({ microseconds: 2e-6, frames: 1 / 30 })) {
  test(`a chain of thousands of nodes, each keyed at its own ${spacing}, is not measured`, () => {
    const NODES = 3000;
    const model = new Model();
    const tracks = Array.from({ length: NODES }, (_, i) => ({
      node: model.node({ parent: i ? i - 1 : undefined }),
      path: 'translation',
      times: [0, 1, 2].map((key) => gap * (i + key * NODES)),
      values: along(0, 1, 1.5),
    }));
    model.clip('swarm', tracks);
    const { said } = trimUnjudged(model.glb(), ['--tolerance', '1mm']);
    assert.match(said, /"swarm" was only trimmed losslessly: too many nodes move for too long/);
  });
}
