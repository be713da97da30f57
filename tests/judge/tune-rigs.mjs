#!/usr/bin/env node
// usage: tune-rigs.mjs KEYTRIM FOLDER > rigs.json
// For each clip of FOLDER/rigs.json, finds the pair of per-curve tolerances that keeps the fewest keys within 0.1% of the size.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { curvesOf, Rigged, runtimeKeys } from './unity-world.mjs';
import { readAsset } from './unity.mjs';

const RUNGS = 20;
const [keytrim, folder] = process.argv.slice(2);
const clips = JSON.parse(readFileSync(join(folder, 'rigs.json')));
const scratch = mkdtempSync(join(tmpdir(), 'keytrim-rigs-'));
for (const [file, entry] of Object.entries(clips)) {
  const rigged = new Rigged(
    readAsset(join(folder, file)).clips[0],
    entry.rig && join(folder, entry.rig),
  );
  const tolerance = Number((rigged.scene.size / 1000).toPrecision(3));
  const ladder = Array.from({ length: RUNGS }, (_, k) => {
    const [rotation, position] = [
      `${(0.5 / 1.35 ** k).toFixed(5)}deg`,
      `${(200 / 1.9 ** k).toFixed(5)}mm`,
    ];
    const flags = ['scale=0.00001abs', rotation, position].flatMap((rule) => [
      '--curve-tolerance',
      rule,
    ]);
    const hasScale = curvesOf(join(folder, file)).some(
      ({ section }) => section === 'm_ScaleCurves',
    );
    execFileSync(keytrim, [
      join(folder, file),
      '-q',
      '-o',
      join(scratch, file),
      ...flags.slice(hasScale ? 0 : 2),
    ]);
    return { rotation, position, curves: curvesOf(join(scratch, file)) };
  });
  let best;
  for (const turn of ladder)
    for (const move of ladder) {
      const curves = turn.curves.map((curve, c) =>
        curve.section === 'm_PositionCurves' ? move.curves[c] : curve,
      );
      const keys = runtimeKeys(curves);
      if (keys >= best?.keys || rigged.measure(curves, { stopAbove: tolerance }).error > tolerance)
        continue;
      best = { setting: `${turn.rotation} ${move.position}`, keys };
    }
  clips[file] = { rig: entry.rig, size: rigged.scene.size, tolerance, perCurve: best };
}
rmSync(scratch, { recursive: true });
console.log(JSON.stringify(clips, null, 1));
