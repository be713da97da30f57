// Small projects for the command line to work on, and ways to see what it did to them.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { swayingArm } from '../support/model.mjs';
import { run, succeed, temporaryFolder } from '../support/program.mjs';

/** A flat stretch, which goes losslessly, and then a ramp, which takes a tolerance. */
const FLAT_THEN_RAMP = [0, 0, 0, 0, 1, 2.001, 3, 4];

/** A Unity clip with one float curve, keyed each second. */
export function clip({ name = 'blink', values = FLAT_THEN_RAMP, slope = 0 } = {}) {
  const keys = values.map(
    (value, time) => `      - serializedVersion: 2
        time: ${time}
        value: ${value}
        inSlope: ${time ? value - values[time - 1] || slope : slope}
        outSlope: ${(values[time + 1] ?? value) - value || slope}
        tangentMode: 1
`,
  );
  return `%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!74 &7400000
AnimationClip:
  m_Name: ${name}
  serializedVersion: 6
  m_FloatCurves:
  - curve:
      serializedVersion: 2
      m_Curve:
${keys.join('')}      m_PreInfinity: 2
      m_PostInfinity: 2
    attribute: m_Intensity
    path: Lamp
    classID: 108
    script: {fileID: 0}
  m_SampleRate: 60
  m_Events: []
`;
}

export const TIDY_CLIP = clip({ values: [0, 1] });
export const LFS_POINTER = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 9\n`;

export const arm = swayingArm({ keys: 31 });
export const GLB = arm.glb();
export const BIN = arm.binary();

/** A clip, a GLB, a .gltf with its .bin, and two that share one. */
export const PROJECT = {
  'Assets/blink.anim': clip(),
  'Assets/blink.anim.meta': 'fileFormatVersion: 2\n',
  'Assets/Models/arm.glb': GLB,
  'Assets/Models/hero.gltf': arm.gltf('hero.bin'),
  'Assets/Models/hero.bin': BIN,
  'Assets/Twins/left.gltf': arm.gltf('both.bin'),
  'Assets/Twins/right.gltf': arm.gltf('both.bin'),
  'Assets/Twins/both.bin': BIN,
};

export const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/**
 * Every name below a folder, with a file's hash or a link's target. The journal is left out unless
 * `journal` is set.
 */
export function snapshot(folder, { journal = false } = {}) {
  const found = {};
  const visit = (relative) => {
    for (const entry of readdirSync(join(folder, relative), { withFileTypes: true })) {
      const name = join(relative, entry.name);
      if (entry.isSymbolicLink()) {
        found[name] = `link to ${readlinkSync(join(folder, name))}`;
      } else if (!entry.isDirectory()) {
        found[name] = entry.isFile() ? sha256(readFileSync(join(folder, name))) : 'special';
      } else if (journal || entry.name !== '.keytrim') {
        found[name] = 'folder';
        visit(name);
      }
    }
  };
  visit('');
  return found;
}

/** A folder of files, and the means to run keytrim in it. */
export function project(files = PROJECT) {
  const cwd = temporaryFolder(files);
  return {
    cwd,
    path: (name) => join(cwd, name),
    read: (name) => readFileSync(join(cwd, name)),
    snapshot: (options) => snapshot(cwd, options),
    succeed: (...args) => succeed(args, { cwd }),
    json: (...args) => JSON.parse(succeed([...args, '--json'], { cwd }).stdout),
    run: (...args) => run(args, { cwd }),
    /** Asserts exit status 2, a message that matches, and that not even a journal was left. */
    refuse(message, ...args) {
      const before = snapshot(cwd, { journal: true });
      const result = run(args, { cwd });
      assert.equal(result.status, 2, `keytrim ${args.join(' ')}\n${result.stderr}`);
      assert.match(result.stderr, message);
      assert.deepEqual(snapshot(cwd, { journal: true }), before);
      return result;
    },
  };
}

/** Each input of a JSON report with its status, in order. */
export const statuses = (report) => report.files.map(({ input, status }) => [input, status]);
