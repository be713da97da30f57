#!/usr/bin/env node
// usage: unity-world.mjs BEFORE.anim AFTER.anim [--rig FILE.prefab] [--tolerance DISTANCE] [--planted SHARE]
// How far the joints of a Transform clip stray in the world. README.md defines the terms.
// @ts-nocheck
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { compareMotion } from './gltf/motion.mjs';
import { Scene } from './gltf/scene.mjs';
import { components, evaluate, judge, readAsset } from './unity.mjs';

const PATHS = {
  m_PositionCurves: 'translation',
  m_RotationCurves: 'rotation',
  m_EulerCurves: 'rotation',
  m_ScaleCurves: 'scale',
};
const COPIES = {
  m_PositionCurves: 'm_LocalPosition',
  m_RotationCurves: 'm_LocalRotation',
  m_ScaleCurves: 'm_LocalScale',
};
const SAMPLES_PER_FRAME = 4;

const unquote = (s = '') =>
  s[0] === "'"
    ? s.slice(1, -1).replaceAll("''", "'")
    : s[0] === '"'
      ? JSON.parse(s.replaceAll('\\x', '\\u00'))
      : s;
const transformCurves = (clip) =>
  clip.curves.filter(({ section, keys }) => section in PATHS && keys.length);
const stepsOf = ({ path }) => (unquote(path) ? unquote(path).split('/') : []);

/** The plain Transforms of a prefab, as glTF nodes. Handedness does not change a distance. */
function readPrefab(file) {
  const documents = readFileSync(file, 'latin1')
    .split(/^--- /m)
    .slice(1)
    .map((text) => {
      const [, kind, id, stripped] = text.match(/^!u!(\d+) &(-?\d+)( stripped)?/);
      const field = (name) =>
        text.match(new RegExp(`^  ${name}: *(\\{[^}]*\\}|.*?)\\r?$`, 'm'))?.[1];
      return { kind, id, stripped, field, link: (name) => field(name).match(/fileID: (-?\d+)/)[1] };
    });
  const transforms = documents.filter(
    ({ kind, stripped }) => ['4', '224'].includes(kind) && !stripped,
  );
  return transforms.map(({ id, field, link }) => ({
    name: unquote(documents.find((other) => other.id === link('m_GameObject')).field('m_Name')),
    translation: components(field('m_LocalPosition')),
    rotation: components(field('m_LocalRotation')),
    scale: components(field('m_LocalScale')),
    children: transforms.flatMap((other, i) => (other.link('m_Father') === id ? [i] : [])),
  }));
}

const follow = (nodes, from, steps) =>
  steps.reduce((at, name) => nodes[at]?.children.find((i) => nodes[i].name === name), from);

/** With no prefab: the nodes that the clip's paths name, resting in its first pose. */
function nodesOfClip(curves) {
  const nodes = [{ name: '', children: [] }];
  for (const curve of curves) {
    let at = 0;
    for (const name of stepsOf(curve)) {
      if (follow(nodes, at, [name]) === undefined)
        nodes[at].children.push(nodes.push({ name, children: [] }) - 1);
      at = follow(nodes, at, [name]);
    }
    nodes[at][PATHS[curve.section]] = valueOf(curve, 0);
  }
  return nodes;
}

function valueOf(curve, time) {
  const { value } = evaluate(curve, time);
  if (curve.section !== 'm_EulerCurves') return value;
  return [...['012', '021', '120', '102', '201', '210'][curve.order]].reduce(
    ([x, y, z, w], axis) => {
      const [a, b, c] = [0, 1, 2].map((i) =>
        i === Number(axis) ? Math.sin((value[i] * Math.PI) / 360) : 0,
      );
      const d = Math.cos((value[axis] * Math.PI) / 360);
      return [
        d * x + a * w + b * z - c * y,
        d * y + b * w + c * x - a * z,
        d * z + c * w + a * y - b * x,
        d * w - a * x - b * y - c * z,
      ];
    },
    [0, 0, 0, 1],
  );
}

/** A clip on its rig: the node of the prefab below which most of its paths are found. */
export class Rigged {
  constructor(clip, prefab) {
    const curves = transformCurves(clip);
    this.nodes = prefab ? readPrefab(prefab) : nodesOfClip(curves);
    const found = this.nodes.map(
      (_, i) =>
        curves.filter((curve) => follow(this.nodes, i, stepsOf(curve)) !== undefined).length,
    );
    this.root = found.indexOf(Math.max(...found));
    const end = Math.max(...curves.map(({ keys }) => keys.at(-1).time));
    const count = Math.max(1, Math.round((end / Math.max(clip.frame, 1 / 60)) * SAMPLES_PER_FRAME));
    this.times = Float64Array.from({ length: count + 1 }, (_, i) => (end * i) / count);
    this.original = this.bake(curves);
    this.scene = new Scene({ json: { nodes: this.nodes } }, [this.original]);
  }

  /** The curves as played, sampled into glTF tracks. */
  bake(curves) {
    const tracks = curves.map((curve) => {
      curve.baked ??= Float64Array.from([...this.times].flatMap((time) => valueOf(curve, time)));
      const node = follow(this.nodes, this.root, stepsOf(curve));
      return {
        node,
        path: PATHS[curve.section],
        times: this.times,
        values: curve.baked,
        width: curve.baked.length / this.times.length,
      };
    });
    return { tracks: tracks.filter(({ node }) => node !== undefined) };
  }

  measure(curves, options) {
    return compareMotion(this.scene, [this.original], [this.bake(curves)], {
      ...options,
      times: this.times,
    });
  }
}

/** The largest difference between a runtime Transform curve and the editor's copy of it. */
function copyGap(clip, times) {
  const copies = new Map(
    clip.curves
      .filter(({ section }) => section === 'm_EditorCurves')
      .map((c) => [`${c.path}:${c.attribute}`, c]),
  );
  let gap = 0;
  for (const curve of transformCurves(clip)) {
    const parts = [...'xyzw'].map((axis) =>
      copies.get(`${curve.path}:${COPIES[curve.section]}.${axis}`),
    );
    if (!parts.some(Boolean)) continue;
    for (const time of times)
      evaluate(curve, time).value.forEach((value, c) => {
        if (parts[c]?.keys.length)
          gap = Math.max(gap, Math.abs(value - evaluate(parts[c], time).value[0]));
      });
  }
  return gap;
}

export const runtimeKeys = (curves) => curves.reduce((sum, { keys }) => sum + keys.length, 0);
export const curvesOf = (file) => transformCurves(readAsset(file).clips[0]);

export function judgeWorld(beforeFile, afterFile, { rig, tolerance = 0, planted = 0.25 }) {
  const [before, after] = [beforeFile, afterFile].map(readAsset);
  const rigged = new Rigged(before.clips[0], rig);
  const [curves, reduced] = [before, after].map(({ clips }) => transformCurves(clips[0]));
  const { error, plantedError, worst } = rigged.measure(reduced, { tolerance });
  const [gapBefore, gapAfter] = [before, after].map(({ clips }) => copyGap(clips[0], rigged.times));
  const { firstProblem } = judge(before, after, Infinity);
  const faults = [
    tolerance && error > tolerance && `a point moved by ${error}`,
    tolerance && plantedError > tolerance * planted && `a planted joint moved by ${plantedError}`,
    gapAfter > gapBefore + 2e-4 && `an editor curve is ${gapAfter} from its runtime curve`,
    firstProblem && JSON.stringify(firstProblem),
  ].filter(Boolean);
  return {
    size: rigged.scene.size,
    tolerance,
    error,
    plantedError,
    worst,
    keysBefore: runtimeKeys(curves),
    keysAfter: runtimeKeys(reduced),
    faults,
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      rig: { type: 'string' },
      tolerance: { type: 'string', default: '0' },
      planted: { type: 'string', default: '0.25' },
    },
  });
  const report = judgeWorld(...positionals, {
    rig: values.rig,
    tolerance: Number(values.tolerance),
    planted: Number(values.planted),
  });
  console.log(JSON.stringify(report));
  process.exit(report.faults.length ? 1 : 0);
}
