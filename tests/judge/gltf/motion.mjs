// How far one version of a clip strays from another, in world space. README.md defines the terms.
// @ts-nocheck
import { sample, sampleTimes } from './clip.mjs';
import { addPoint, follows, multiply, Pose } from './scene.mjs';

const SHELL = 0.02;
const PLANTED_SECONDS = 0.1;
const NEAR_GROUND = 0.03;

const norm = (x, y, z) => Math.sqrt(x * x + y * y + z * z);
const axis = (m, a) => norm(m[a * 3], m[a * 3 + 1], m[a * 3 + 2]);

/** Per node and axis, the local distance at which its shell point lies. */
export function shellsOf(scene, clip) {
  const pose = new Pose(scene, clip.tracks);
  const scales = scene.nodes.map(() => [0, 0, 0]);
  for (const time of sampleTimes([clip], 1))
    pose.at(time).world.forEach((m, i) => {
      for (let a = 0; a < 3; a++) scales[i][a] = Math.max(scales[i][a], axis(m, a));
    });
  return scene.nodes.map((node, i) => {
    const farSighted = node.camera !== undefined || node.extensions?.KHR_lights_punctual;
    return scales[i].map((scale) =>
      scale > 1e-12 ? (scene.size * (farSighted ? 1 : SHELL)) / scale : 0,
    );
  });
}

/** Vertices grouped by the joints that move them, each group with a bounding sphere to skip it by. */
function groupsOf({ influences, positions: p }) {
  const groups = new Map();
  influences.forEach((list, v) => {
    const joints = list.map(([j]) => j).sort();
    const key = joints.join();
    if (!groups.has(key)) groups.set(key, { joints, vertices: [] });
    groups.get(key).vertices.push(v);
  });
  return [...groups.values()].map(({ joints, vertices }) => {
    const [x, y, z] = [0, 1, 2].map(
      (c) => vertices.reduce((sum, v) => sum + p[v * 3 + c], 0) / vertices.length,
    );
    const radius = vertices.reduce(
      (r, v) => Math.max(r, norm(p[v * 3] - x, p[v * 3 + 1] - y, p[v * 3 + 2] - z)),
      0,
    );
    return { joints, vertices, x, y, z, radius };
  });
}

function addMorph(out, morph, moved, weight) {
  for (let k = 0; k < moved.length; k++) out[moved[k]] += weight * morph[moved[k]];
}

/** `side` chooses which of the surface's two buffers is written. */
function morphed(surface, weights, side) {
  const { positions, morphs } = surface;
  if (!morphs.some((morph, m) => morph && weights[m])) return positions;
  // Most targets move a small part of their mesh.
  surface.moved ??= morphs.map(
    (morph) => morph && Int32Array.from(morph.keys()).filter((i) => morph[i] !== 0),
  );
  surface.shapes ??= [positions.slice(), positions.slice()];
  const out = surface.shapes[side];
  out.set(positions);
  morphs.forEach((morph, m) => {
    if (morph && weights[m]) addMorph(out, morph, surface.moved[m], weights[m]);
  });
  return out;
}

const shift = new Float64Array(3);

function groupReach({ joints, x, y, z, radius }, gaps) {
  let reach = 0;
  for (const j of joints) {
    addPoint(gaps[j], x, y, z, 1, shift.fill(0));
    reach = Math.max(
      reach,
      axis(shift, 0) + radius * norm(axis(gaps[j], 0), axis(gaps[j], 1), axis(gaps[j], 2)),
    );
  }
  return reach;
}

/** The largest vertex error of a surface, or `floor` if none is larger. */
function surfaceError(surface, before, after, nodeGaps, floor) {
  const { joints, binds, influences, node } = surface;
  const gaps = (surface.gaps ??= joints.map(() => new Float64Array(12)));
  const groups = (surface.groups ??= groupsOf(surface));
  // A skin lists all its joints, of which one mesh may follow few.
  surface.followed ??= [...new Set(groups.flatMap((group) => group.joints))];
  for (const j of surface.followed) multiply(nodeGaps[joints[j]], binds[j], gaps[j]);
  const [p, q] = [before, after].map((pose, side) =>
    morphed(surface, pose.state[node].weights, side),
  );
  const morphing = p !== q;
  const skin =
    morphing &&
    joints.map((joint, j) =>
      multiply(after.world[joint], binds[j], new Float64Array(12)).fill(0, 9),
    );

  for (const group of groups) {
    if (!morphing && groupReach(group, gaps) <= floor) continue;
    for (const v of group.vertices) {
      const x = p[v * 3],
        y = p[v * 3 + 1],
        z = p[v * 3 + 2];
      shift[0] = shift[1] = shift[2] = 0;
      for (const influence of influences[v]) {
        addPoint(gaps[influence[0]], x, y, z, influence[1], shift);
        if (morphing)
          addPoint(
            skin[influence[0]],
            q[v * 3] - x,
            q[v * 3 + 1] - y,
            q[v * 3 + 2] - z,
            influence[1],
            shift,
          );
      }
      floor = Math.max(floor, axis(shift, 0));
    }
  }
  return floor;
}

/** The largest error of a node's origin at a time around which the original holds it within `still`. */
export function plantedError(times, places, errors, still) {
  let worst = 0;
  times.forEach((time, s) => {
    if (
      errors[s] <= worst ||
      time - PLANTED_SECONDS < times[0] ||
      time + PLANTED_SECONDS > times.at(-1)
    )
      return;
    for (const step of [-1, 1])
      for (let r = s + step; r >= 0 && r < times.length; r += step) {
        const [a, b] = [r * 3, s * 3];
        if (
          norm(
            places[a] - places[b],
            places[a + 1] - places[b + 1],
            places[a + 2] - places[b + 2],
          ) > still
        )
          return;
        if (Math.abs(times[r] - time) >= PLANTED_SECONDS) break;
      }
    worst = errors[s];
  });
  return worst;
}

/** The largest relative change in channels that move no geometry, such as a material's colour. */
function propertyError(before, after, times) {
  let worst = 0;
  for (const track of before.tracks.filter(({ node }) => node === undefined)) {
    const twin = after.tracks.findLast(
      ({ node, path }) => node === undefined && path === track.path,
    );
    if (!twin) return Infinity;
    if (
      track !==
      before.tracks.findLast(({ node, path }) => node === undefined && path === track.path)
    )
      continue;
    const [a, b] = [[], []];
    const magnitude = track.values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
    for (const time of times) {
      (sample(track, time, a), sample(twin, time, b));
      a.forEach((value, c) => (worst = Math.max(worst, Math.abs(value - b[c]) / magnitude)));
    }
  }
  return worst;
}

/** A dropped scale track plays the file's own rest scale, not the one at which the scene shows a hidden node. */
function withDroppedScales({ json }, before, after) {
  const scaled = ({ tracks }) =>
    new Set(tracks.filter(({ path }) => path === 'scale').map(({ node }) => node));
  const kept = scaled(after);
  const rest = (node) => ({
    node,
    path: 'scale',
    width: 3,
    times: [0],
    values: Float64Array.from(json.nodes[node].scale ?? [1, 1, 1]),
  });
  return [...after.tracks, ...[...scaled(before)].filter((node) => !kept.has(node)).map(rest)];
}

/** Compares clips pair by pair on one scene. Gives up once the error passes `stopAbove`. */
export function compareMotion(
  scene,
  clipsBefore,
  clipsAfter,
  { tolerance = 0, stopAbove = Infinity, times: givenTimes } = {},
) {
  const result = {
    error: 0,
    plantedError: 0,
    groundError: 0,
    weightError: 0,
    propertyError: 0,
    extent: scene.size,
  };

  const skinJoints = new Set((scene.json.skins ?? []).flatMap(({ joints }) => joints));

  for (const [c, clip] of clipsBefore.entries()) {
    const moves = scene.movedBy([...clip.tracks, ...clipsAfter[c].tracks]);
    const moving = scene.order.filter((i) => moves[i]);
    const surfaces = scene.surfaces.filter((surface) => follows(surface, moves));
    const gaps = scene.nodes.map(() => new Float64Array(12));
    const times = givenTimes ?? sampleTimes([clip, clipsAfter[c]]);
    const [before, after] = [clip.tracks, withDroppedScales(scene, clip, clipsAfter[c])].map(
      (tracks) => new Pose(scene, tracks),
    );
    const shells = (clip.shells ??= shellsOf(scene, clip));
    const origins = moving.map(() => ({
      places: new Float64Array(times.length * 3),
      errors: new Float64Array(times.length),
    }));

    for (const [s, time] of times.entries()) {
      const note = (error, node) => {
        if (error <= result.error) return;
        result.error = Number.isNaN(error) ? Infinity : error;
        result.worst = { clip: clip.name ?? c, time, node: scene.nodes[node].name ?? node };
      };
      (before.at(time), after.at(time));
      moving.forEach((i, n) => {
        const gap = gaps[i];
        for (let e = 0; e < 12; e++) gap[e] = after.world[i][e] - before.world[i][e];
        for (let e = 0; e < 3; e++) origins[n].places[s * 3 + e] = before.world[i][9 + e];
        note((origins[n].errors[s] = axis(gap, 3)), i);
        if (
          skinJoints.has(i) &&
          Math.abs(before.world[i][10] - scene.ground) <= NEAR_GROUND * scene.size
        )
          result.groundError = Math.max(result.groundError, origins[n].errors[s]);
        shells[i].forEach((d, a) =>
          note(
            norm(
              gap[9] + d * gap[a * 3],
              gap[10] + d * gap[a * 3 + 1],
              gap[11] + d * gap[a * 3 + 2],
            ),
            i,
          ),
        );
        result.extent = Math.max(result.extent, axis(before.world[i], 3));
        before.state[i].weights.forEach((weight, m) => {
          result.weightError = Math.max(
            result.weightError,
            Math.abs(weight - after.state[i].weights[m]),
          );
        });
      });
      for (const surface of surfaces)
        note(surfaceError(surface, before, after, gaps, result.error), surface.node);
      if (result.error > stopAbove) return result;
    }
    for (const { places, errors } of origins)
      result.plantedError = Math.max(
        result.plantedError,
        plantedError(times, places, errors, tolerance / 2),
      );
    result.propertyError = Math.max(
      result.propertyError,
      propertyError(clip, clipsAfter[c], times),
    );
  }
  return result;
}
