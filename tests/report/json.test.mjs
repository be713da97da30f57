// The JSON report keeps its shape in every mode, and the manual lists all of it.
import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { swayingArm } from '../support/model.mjs';
import { ROOT, run, temporaryFolder } from '../support/program.mjs';
import { flicker } from './clips.mjs';

// Scripts depend on these. Add to them freely; taking one away needs a step in the changelog.
const FIELDS = {
  Report: 'schema version mode totals files',
  Totals: 'files changed unchanged compared skipped failed before after',
  File: `input output status cause format lossy meshopt packed dropped_clips droppable_bytes spent_before clip_files nearest
    before after size tolerance
    tolerance_share planted_tolerance curve_tolerance curve_unit within_tolerance world planted
    curve percentile_99 rigs warnings warning_codes notes unmatched failures animation_share
    advice clips`,
  Weight: 'keys editor_keys tracks timelines bytes gzip_bytes file_bytes mesh_bytes texture_bytes',
  Clip: 'name start end dropped keys_before keys_after bytes_before bytes_after world planted curve nearest',
  Peak: 'error clip target time tolerance unit kind playback',
};

const fieldsOf = (kind) => FIELDS[kind].split(/\s+/).sort();

function assertShape(report) {
  const check = (kind, value) => assert.deepEqual(Object.keys(value).sort(), fieldsOf(kind));
  const checkPresent = (kind, values) => values.forEach((value) => value && check(kind, value));
  check('Report', report);
  check('Totals', report.totals);
  checkPresent('Weight', [report.totals.before, report.totals.after]);
  for (const file of report.files) {
    check('File', file);
    checkPresent('Weight', [file.before, file.after]);
    checkPresent('Clip', file.clips);
    for (const { world, planted, curve } of [file, ...file.clips]) {
      checkPresent('Peak', [world, planted, curve]);
    }
  }
}

function reportOf(cwd, args, status = 0) {
  const result = run([...args, '--json'], { cwd });
  assert.equal(result.status, status, result.stderr);
  const report = JSON.parse(result.stdout);
  assertShape(report);
  return report;
}

test('a lossy run gives its weights, tolerance and largest error', () => {
  const cwd = temporaryFolder({ 'a.glb': swayingArm().glb() });
  const report = reportOf(cwd, ['a.glb', '-o', 'b.glb', '--tolerance', '1mm']);
  const [file] = report.files;
  assert.deepEqual([report.schema, report.mode], [1, 'write']);
  assert.deepEqual(
    [file.input, file.output, file.status, file.format, file.lossy, file.tolerance],
    ['a.glb', 'b.glb', 'changed', 'glb', true, 0.001],
  );
  assert.equal(file.before.keys, 12 * 61);
  assert.equal(file.after.file_bytes, statSync(join(cwd, 'b.glb')).size);
  assert.deepEqual(report.totals.after, file.after);
  assert.ok(Math.abs(file.tolerance_share * file.size - 0.001) < 1e-9);
  assert.ok(file.world.error > 0 && file.world.error <= 0.001);
  assert.match(file.world.target, /^joint\d$/);
  assert.deepEqual(file.clips[0].world, file.world);
});

test('a simulation and a check name no output', () => {
  const cwd = temporaryFolder({ 'a.glb': swayingArm().glb() });
  for (const [mode, flags, status] of [
    ['simulate', [], 0],
    ['check', ['--check'], 1],
  ]) {
    const report = reportOf(cwd, ['a.glb', ...flags], status);
    const [{ output, world, lossy }] = report.files;
    assert.deepEqual([report.mode, output, world, lossy], [mode, null, null, false]);
    assert.equal(report.totals.changed, 1);
  }
});

test('a comparison gives its verdict and what is unmatched', () => {
  const cwd = temporaryFolder({
    'a.glb': swayingArm({ clips: ['sway', 'extra'] }).glb(),
    'b.glb': swayingArm().glb(),
  });
  const report = reportOf(cwd, ['compare', 'a.glb', 'b.glb', '--tolerance', '1mm'], 1);
  const [file] = report.files;
  assert.deepEqual(
    [report.mode, file.status, file.output, file.within_tolerance, file.percentile_99],
    ['compare', 'compared', 'b.glb', false, 0],
  );
  assert.deepEqual(file.world, {
    error: 0,
    clip: null,
    target: null,
    time: null,
    tolerance: 0.001,
    unit: 'm',
    kind: 'world',
    playback: null,
  });
  assert.match(file.unmatched.join(), /extra/);
});

test('a folder lists both formats, skipped files and failures', () => {
  const cwd = temporaryFolder({
    'in/a.glb': swayingArm().glb(),
    'in/b.anim': flicker(),
    'in/c.anim': 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n',
    'in/d.glb': swayingArm().glb().subarray(0, 100),
  });
  const { files, totals } = reportOf(cwd, ['in', '--curve-tolerance', '0.01abs'], 2);
  assert.deepEqual(
    files.map(({ status, format }) => [status, format]),
    [
      ['changed', 'glb'],
      ['changed', 'unity'],
      ['skipped', null],
      ['failed', null],
    ],
  );
  assert.match(files[2].cause, /LFS/);
  assert.deepEqual([files[1].after.timelines, files[1].size, files[3].after], [null, null, null]);
  assert.ok(files[1].curve.error > 0 && files[1].curve.error <= files[1].curve_tolerance);
  assert.equal(totals.before.keys, 12 * 61 + 2 * 61);
  assert.deepEqual([totals.files, totals.changed, totals.skipped, totals.failed], [4, 2, 1, 1]);
});

test('any name survives as text', () => {
  const name = '"\\\u001b[2J\n\u202e</script>腕';
  const cwd = temporaryFolder({ 'a.glb': swayingArm({ clips: [name] }).glb() });
  assert.equal(reportOf(cwd, ['a.glb']).files[0].clips[0].name, name);
});

test('the manual lists exactly these fields', () => {
  const sections = readFileSync(join(ROOT, 'docs/reports.md'), 'utf8').split(/^##+ /m);
  for (const kind of Object.keys(FIELDS)) {
    const section = sections.find((text) => text.startsWith(`${kind}\n`));
    const named = new Set(section.match(/(?<=`)\w+(?=`)/g));
    assert.deepEqual([...named].sort(), fieldsOf(kind));
  }
});
