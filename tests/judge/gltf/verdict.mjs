// Holds a reduced file against its original and lists every promise that it breaks.
// @ts-nocheck
import { readClips, sample, withNlerp, withoutTangents } from './clip.mjs';
import { changedContent, newValidatorErrors } from './intact.mjs';
import { lostIntent } from './intent.mjs';
import { compareMotion } from './motion.mjs';
import { Scene } from './scene.mjs';
import { weigh } from './weight.mjs';

/** What float32 rounding may move a point by, as a share of the scene's extent. */
export const ROUNDING = 4e-6;

const targetOf = ({ node, path }) => `${node}/${path}`;
const targetsOf = ({ tracks }) => [...new Set(tracks.map(targetOf))].sort().join();
const modeOf = ({ interpolation }) =>
  ['STEP', 'CUBICSPLINE'].includes(interpolation) ? interpolation : 'LINEAR';

/** Clips that share no channel, as Blender exports one for each object, are often all played at once. */
function playTogether(clips) {
  const targets = clips.flatMap(({ tracks }) => [...new Set(tracks.map(targetOf))]);
  return clips.length > 1 && new Set(targets).size === targets.length;
}

const merged = (clips) => ({ name: 'all', tracks: clips.flatMap(({ tracks }) => tracks) });

/** The bytes of all buffers, fallbacks aside. */
const storedBy = ({ json, chunk }) =>
  (json.buffers ?? [])
    .filter(
      ({ uri, extensions = {} }, i) =>
        (uri || (i === 0 && chunk)) && !Object.values(extensions).some(({ fallback }) => fallback),
    )
    .reduce((sum, { byteLength }) => sum + byteLength, 0);

/** The component type of each channel's values, in a fixed order. */
const typesOf = ({ json: { animations = [], accessors } }) =>
  animations
    .map(({ channels, samplers }) =>
      channels
        .map(
          ({ target, sampler }) =>
            `${target.node}/${target.path}/${accessors[samplers[sampler].output].componentType}`,
        )
        .sort(),
    )
    .join();

/** Accessors with no data at all, which Bevy's glTF reader refuses. Those of Draco meshes count alike in both files. */
const emptyAccessors = ({ json }) =>
  (json.accessors ?? []).filter(({ bufferView, sparse }) => bufferView === undefined && !sparse)
    .length;

/** How far a track's value at the clip's end is from that at its start. */
function seamOf(track, { start, end }) {
  const [a, b] = [[], []];
  (sample(track, start, a), sample(track, end, b));
  const gap = (sign) =>
    a.reduce(
      (most, value, c) =>
        Math.max(most, Math.abs(value - sign * b[c]) / Math.max(1, Math.abs(value))),
      0,
    );
  return track.path === 'rotation' ? Math.min(gap(1), gap(-1)) : gap(1);
}

const byTarget = ({ tracks }) => new Map(tracks.map((track) => [targetOf(track), track]));

function lostIntents(clips, reduced, options) {
  return new Set(
    clips.flatMap((clip, c) => {
      const twins = byTarget(reduced[c]);
      return [...byTarget(clip)].flatMap(([target, track]) =>
        twins.has(target) ? lostIntent(track, twins.get(target), options) : [],
      );
    }),
  );
}

/** What default options must not do, because some player trips over it. Tracks on one accessor share their `values`. */
function unsafeChanges(clips, reduced) {
  const found = new Set();
  const sources = new Map();
  clips.forEach((clip, c) => {
    const twins = byTarget(reduced[c]);
    for (const [target, track] of byTarget(clip)) {
      const twin = twins.get(target);
      if (!twin) continue;
      if (modeOf(track) !== modeOf(twin)) found.add('an interpolation mode changed');
      if (twin.times.length === 1 && track.times.at(-1) > track.times[0])
        found.add('a track was left with one key');
      if (seamOf(track, clip) === 0 && seamOf(twin, clip) > 1e-6)
        found.add('a loop no longer closes');
      if ((sources.get(twin.values) ?? track.values) !== track.values)
        found.add('an output accessor is newly shared');
      sources.set(twin.values, track.values);
    }
  });
  return found;
}

/** `defaults` adds the promises that hold only without --for, --meshopt, --quantize, --dedup and --constants. */
export async function judge(
  before,
  after,
  { tolerance = 0, planted = 0.25, dropRest = false, defaults = false, nlerp = true } = {},
) {
  const [clips, reduced] = [before, after].map(readClips);
  const report = { before: weigh(before), after: weigh(after), faults: [] };
  const fault = (broken, text) => broken && report.faults.push(text);
  if (fault(clips.length !== reduced.length, `${clips.length} clips became ${reduced.length}`))
    return report;

  clips.forEach((clip, c) => {
    fault(
      clip.start !== reduced[c].start || clip.end !== reduced[c].end,
      `clip ${c} starts or ends at another time`,
    );
    fault(
      !dropRest && targetsOf(clip) !== targetsOf(reduced[c]),
      `clip ${c} lost or gained a channel`,
    );
  });
  const scene = new Scene(before, clips);
  const { extent, ...motion } = compareMotion(scene, clips, reduced, { tolerance });
  const rounding = ROUNDING * extent;
  const [limit, footLimit] = tolerance ? [tolerance, tolerance * planted] : [rounding, rounding];
  fault(motion.error > limit, `a point moved by ${motion.error}`);
  fault(motion.plantedError > footLimit, `a planted joint moved by ${motion.plantedError}`);
  fault(motion.groundError > footLimit, `a joint on the ground moved by ${motion.groundError}`);
  if (playTogether(clips)) {
    const { error, extent } = compareMotion(scene, [merged(clips)], [merged(reduced)]);
    fault(
      error > (tolerance || ROUNDING * extent),
      `with all clips playing at once a point moved by ${error}`,
    );
  }
  if (tolerance) report.faults.push(...lostIntents(clips, reduced, { holds: planted < 1 }));
  fault(
    motion.weightError > (tolerance ? 0.01 : 1e-6),
    `a morph weight changed by ${motion.weightError}`,
  );
  fault(!(motion.propertyError <= 1e-6), `a property changed by ${motion.propertyError}`);

  const nlerpError = compareMotion(scene, clips.map(withNlerp), reduced.map(withNlerp)).error;
  const looseLimit = Math.max(2 * tolerance, 1e-4 * scene.size, rounding);
  fault(nlerp && nlerpError > looseLimit, `under nlerp a point moved by ${nlerpError}`);
  fault(emptyAccessors(after) > emptyAccessors(before), 'an accessor is left with no view');

  if (defaults) {
    report.faults.push(...unsafeChanges(clips, reduced));
    if (clips.some(({ tracks }) => tracks.some((track) => modeOf(track) === 'CUBICSPLINE'))) {
      const { error } = compareMotion(
        scene,
        clips.map(withoutTangents),
        reduced.map(withoutTangents),
      );
      fault(error > looseLimit, `with tangents ignored a point moved by ${error}`);
    }
    fault(typesOf(before) !== typesOf(after), 'a component type changed');
    for (const name of after.json.extensionsRequired ?? [])
      fault(!before.json.extensionsRequired?.includes(name), `${name} is newly required`);
  }
  const leftOver = storedBy(after) - report.after.data - (storedBy(before) - report.before.data);
  const padding = 1024 + 4 * (after.json.bufferViews?.length ?? 0);
  fault(
    leftOver > padding + 0.02 * report.before.data,
    `${leftOver} bytes of old animation data are still in the buffers`,
  );
  const changed = changedContent(before, after);
  fault(changed, `content changed at ${changed}`);
  for (const code of await newValidatorErrors(before, after))
    fault(true, `new validator error ${code}`);
  return { size: scene.size, tolerance, ...motion, nlerpError, ...report };
}
