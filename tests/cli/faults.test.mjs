// Nothing is ever lost. strace kills the program, or fails a system call, at each step in turn.
import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEYTRIM, temporaryFolder } from '../support/program.mjs';
import { arm, BIN, clip, project, sha256 } from './fixtures.mjs';

/** A clip, a model with its own buffer, and one that shares its buffer with a bystander. */
const FILES = {
  'in/a.anim': clip(),
  'in/b.gltf': arm.gltf('b.bin'),
  'in/b.bin': BIN,
  'in/c.gltf': arm.gltf('shared.bin'),
  'in/shared.bin': BIN,
  'in/bystander.gltf': arm.gltf('shared.bin'),
};
// strace counts calls by thread.
const TRIM = ['in', '--exclude=bystander*', '--in-place', '-q', '-j1'];
const UNDO = ['undo', '-q', '-j1'];
const MIRROR = ['in', '--include=b.gltf', '-o', 'out/deep', '-q', '-j1'];

const NAMING = /^(rename|unlink|mkdir|rmdir)/;
const WRITING = /^(write|fsync|rename|mkdir)/;
// LeakSanitizer cannot work in a process that is being traced.
const env = { ...process.env, ASAN_OPTIONS: 'detect_leaks=0' };
const log = join(temporaryFolder(), 'trace');

function traced(cwd, options, args) {
  const child = spawnSync('strace', ['-o', log, ...options, KEYTRIM, ...args], { cwd, env });
  assert.ifError(child.error);
  assert.doesNotMatch(String(child.stderr), /Sanitizer|runtime error/);
  return child;
}

function fresh({ trimmed = false } = {}) {
  const p = project(FILES);
  if (trimmed) fs.cpSync(reference.cwd, p.cwd, { recursive: true });
  return p;
}

/** The calls of a sound run that match, each as its name and its count among those of that name. */
function stepsOf(p, args, pattern) {
  assert.equal(traced(p.cwd, ['-e', 'trace=%file,write,fsync'], args).status, 0);
  const counts = {};
  const names = fs.readFileSync(log, 'utf8').match(/^\w+(?=\()/gm);
  const steps = names.filter((name) => pattern.test(name));
  assert.ok(steps.length > 3);
  return steps.map((name) => ({ name, count: (counts[name] = (counts[name] ?? 0) + 1) }));
}

const inject = ({ name, count }, fault) => [
  '-e',
  name,
  '-e',
  `inject=${name}:${fault}:when=${count}`,
];

const reference = project(FILES);
const OLD = reference.snapshot();
reference.succeed(...TRIM);
const NEW = reference.snapshot();

function assertWhole(p, step) {
  const now = p.snapshot();
  for (const name of Object.keys({ ...OLD, ...now })) {
    assert.ok([OLD[name], NEW[name]].includes(now[name]), `${name} at ${JSON.stringify(step)}`);
  }
}

function assertUndone(p, step) {
  const { status, stderr } = p.run('undo');
  assert.ok(status === 0 || /nothing to undo/.test(stderr), stderr);
  assert.deepEqual(p.snapshot(), OLD, JSON.stringify(step));
  const left = Object.keys(p.snapshot({ journal: true }));
  assert.deepEqual(
    left.filter((name) => /\.keytrim\/\w+\//.test(name)),
    [],
  );
}

/** Whether a model was replaced without its buffer, or the reverse. */
function isTorn(p) {
  const now = p.snapshot();
  return (now['in/b.gltf'] === OLD['in/b.gltf']) !== (now['in/b.bin'] === OLD['in/b.bin']);
}

test('a run that is killed leaves whole files, and can be undone', () => {
  for (const step of stepsOf(fresh(), TRIM, /^(rename|unlink|mkdir|write)/)) {
    const p = fresh();
    assert.equal(traced(p.cwd, inject(step, 'signal=KILL'), TRIM).signal, 'SIGKILL');
    assertWhole(p, step);
    assertUndone(p, step);
  }
});

test('an undo that is killed can be run again', () => {
  for (const step of stepsOf(fresh({ trimmed: true }), UNDO, NAMING)) {
    const p = fresh({ trimmed: true });
    assert.equal(traced(p.cwd, inject(step, 'signal=KILL'), UNDO).signal, 'SIGKILL');
    assertWhole(p, step);
    p.run('undo');
    assert.deepEqual(p.snapshot(), OLD, JSON.stringify(step));
  }
});

test('the next run mends a model that a kill left half replaced', () => {
  for (const [args, trimmed] of [
    [TRIM, false],
    [UNDO, true],
  ]) {
    const steps = stepsOf(fresh({ trimmed }), args, /^rename/).reverse();
    let p;
    do {
      p = fresh({ trimmed });
      traced(p.cwd, inject(steps.shift(), 'signal=KILL'), args);
    } while (!isTorn(p));
    p.succeed(...TRIM);
    assert.deepEqual(p.snapshot(), NEW);
    p.succeed('undo');
    assertUndone(p);
  }
});

test('a disk that is full at any step fails the run, and tears no model', () => {
  for (const step of stepsOf(fresh(), TRIM, WRITING)) {
    const p = fresh();
    const { status, stderr } = traced(p.cwd, inject(step, 'error=ENOSPC'), TRIM);
    assert.equal(status, 2, JSON.stringify(step));
    assert.match(String(stderr), /No space left/);
    assertWhole(p, step);
    assert.ok(!isTorn(p));
    assertUndone(p, step);
  }
});

test('an undo that finds the disk full can be run again', () => {
  for (const step of stepsOf(fresh({ trimmed: true }), UNDO, /^(write|fsync|rename)/)) {
    const p = fresh({ trimmed: true });
    assert.equal(traced(p.cwd, inject(step, 'error=ENOSPC'), UNDO).status, 2);
    assertWhole(p, step);
    p.run('undo');
    assert.deepEqual(p.snapshot(), OLD, JSON.stringify(step));
  }
});

test('a limit on file size leaves no partial file', () => {
  for (const args of [TRIM, MIRROR]) {
    const p = project({ ...FILES, 'in/a.anim': clip({ values: Array(99).fill(1) }) });
    const before = p.snapshot();
    const limited = ['-c', 'ulimit -f 1 && exec "$0" "$@"', KEYTRIM, ...args];
    assert.equal(spawnSync('sh', limited, { cwd: p.cwd }).status, 2);
    assert.deepEqual(p.snapshot({ journal: true }), before);
  }
});

const withLittleMemory = (args, cwd) =>
  spawnSync('sh', ['-c', 'ulimit -v 100000 && exec "$0" "$@"', KEYTRIM, ...args], { cwd });

// A sanitizer needs more addresses than that to start.
const skip = withLittleMemory(['--version']).status !== 0;

test('memory that runs out while other models are asked leaves nothing staged', { skip }, () => {
  const vast = `{"buffers":[{"uri":"b.bin"}],"extras":[${'0,'.repeat(8e6)}0]}`;
  for (const args of [TRIM, ['in', '--exclude=bystander*', '-o', 'out/deep', '-j1']]) {
    const p = project({ ...FILES, 'in/bystander.gltf': vast });
    const { status, stderr } = withLittleMemory(args, p.cwd);
    assert.deepEqual([status, String(stderr)], [2, 'keytrim: out of memory\n']);
    assert.deepEqual(p.snapshot(), { ...OLD, 'in/bystander.gltf': sha256(vast) });
    assert.ok(!Object.keys(p.snapshot({ journal: true })).some((name) => name.endsWith('.tmp')));
  }
});

test('under -o, a full disk or Ctrl+C leaves all of a model or nothing', () => {
  const sound = fresh();
  for (const step of stepsOf(sound, MIRROR, WRITING)) {
    const p = fresh();
    assert.equal(traced(p.cwd, inject(step, 'error=ENOSPC'), MIRROR).status, 2);
    assert.deepEqual(p.snapshot(), OLD);
    assert.equal(traced(p.cwd, inject(step, 'signal=INT'), MIRROR).signal, 'SIGINT');
    assert.deepEqual(p.snapshot(), /rename/.test(step.name) ? sound.snapshot() : OLD);
  }
});

test('under -o, a failure puts back the buffer of an earlier output', () => {
  const earlier = () =>
    project({ ...FILES, 'out/deep/b.gltf': FILES['in/b.gltf'], 'out/deep/b.bin': BIN });
  for (const step of stepsOf(earlier(), MIRROR, WRITING)) {
    const p = earlier();
    const before = p.snapshot();
    assert.equal(traced(p.cwd, inject(step, 'error=ENOSPC'), MIRROR).status, 2);
    assert.deepEqual(p.snapshot(), before, JSON.stringify(step));
  }
});

test('Ctrl+C leaves nothing behind, or else a finished run', () => {
  const outcomes = stepsOf(fresh(), TRIM, /^(write|rename)/).map((step) => {
    const p = fresh();
    assert.equal(traced(p.cwd, inject(step, 'signal=INT'), TRIM).signal, 'SIGINT');
    const finished = fs.existsSync(p.path('.keytrim'));
    assert.deepEqual(p.snapshot(), finished ? NEW : OLD);
    return finished;
  });
  assert.deepEqual([outcomes[0], outcomes.at(-1)], [false, true]);
});

test('every file is flushed before it is renamed, and the run before any is replaced', () => {
  // Many files are flushed together where the file system allows it.
  for (const more of [0, 40]) {
    const clips = Array.from({ length: more }, (_, i) => [`in/${i}.anim`, clip()]);
    const p = project({ ...FILES, ...Object.fromEntries(clips) });
    traced(p.cwd, ['-y', '-e', 'trace=%file,write,fsync,syncfs'], TRIM);
    const unflushed = new Set();
    let replaced = 0;
    for (const line of fs.readFileSync(log, 'utf8').split('\n')) {
      const [, call, file] = line.match(/^(\w+)\(\d+<.*?\.keytrim\/(.*?)>/) ?? [];
      if (call === 'write') unflushed.add(file);
      if (call === 'fsync') unflushed.delete(file);
      if (call === 'syncfs') unflushed.clear();
      const [, from, to] = line.match(/^rename.*\.keytrim\/(staging.*?)".*"(.*)"/) ?? [];
      if (!from) continue;
      assert.ok(!unflushed.delete(from) || to.endsWith('.gitignore'), line);
      if (to.includes('.keytrim')) {
        unflushed.add(to.match(/objects|runs/)?.[0]).delete(undefined);
      } else {
        assert.deepEqual([...unflushed], [], line);
        replaced++;
      }
    }
    assert.equal(replaced, 5 + more);
  }
});

test('files on another file system than the journal go by way of a copy', () => {
  const renames = stepsOf(fresh(), TRIM, /^rename/);
  const last = renames.at(-1);
  const crossing = inject(last, 'error=EXDEV');
  const p = fresh();
  assert.equal(traced(p.cwd, crossing, TRIM).status, 0);
  assert.deepEqual(p.snapshot(), NEW);

  // The copy gets its mode after the four staged files that replace one.
  const chmod = { name: 'fchmod', count: 5 };
  const killed = fresh();
  const both = [...crossing, ...inject(chmod, 'signal=KILL'), '-e', `fchmod,${last.name}`];
  assert.equal(traced(killed.cwd, both, TRIM).signal, 'SIGKILL');
  assert.ok(Object.keys(killed.snapshot()).some((name) => name.endsWith('.tmp')));
  assertUndone(killed);
});

test('Ctrl+C does not stop the copy of a file whose buffer has been replaced', () => {
  const crossing = inject(stepsOf(fresh(), TRIM, /^rename/).at(-1), 'error=EXDEV:signal=INT');
  const p = fresh();
  assert.equal(traced(p.cwd, crossing, TRIM).signal, 'SIGINT');
  assert.deepEqual(p.snapshot(), NEW);
});

/** Starts a run that stops itself, holding the lock, once it has read its first file. */
async function pausedRun(p, args) {
  const pause = inject({ name: 'fsync', count: 1 }, 'signal=STOP');
  const own = join(temporaryFolder(), 'trace');
  // With -D the child is keytrim itself.
  const child = spawn('strace', ['-D', '-o', own, ...pause, KEYTRIM, ...args], { cwd: p.cwd, env });
  const ended = once(child, 'exit');
  while (!fs.existsSync(own) || !fs.readFileSync(own, 'utf8').includes('stopped by SIGSTOP')) {
    assert.equal(child.exitCode, null);
    await sleep(10);
  }
  return async () => {
    child.kill('SIGCONT');
    return (await ended)[0];
  };
}

test('a second run waits for the first', async () => {
  const p = fresh();
  const resume = await pausedRun(p, TRIM);
  const second = spawn(KEYTRIM, UNDO, { cwd: p.cwd });
  const ended = once(second, 'exit');
  const [notice] = await once(second.stderr, 'data');
  assert.deepEqual([await resume(), (await ended)[0]], [0, 0]);
  assert.match(String(notice), /waiting for another keytrim/);
  assert.deepEqual(p.snapshot(), OLD);
});

test('of runs that start at once, one trims and the rest find nothing to do', async () => {
  const p = fresh();
  const start = async () => (await once(spawn(KEYTRIM, TRIM, { cwd: p.cwd }), 'exit'))[0];
  assert.deepEqual(await Promise.all([start(), start(), start(), start()]), [0, 0, 0, 0]);
  assert.deepEqual(p.snapshot(), NEW);
  assertUndone(p);
});

test('a file that is saved during a run is left alone', async () => {
  const p = fresh();
  const resume = await pausedRun(p, TRIM);
  fs.writeFileSync(p.path('in/a.anim'), 'new work');
  assert.equal(await resume(), 2);
  assert.deepEqual(p.snapshot(), { ...NEW, 'in/a.anim': sha256('new work') });
  p.succeed('undo');
  assert.deepEqual(p.snapshot(), { ...OLD, 'in/a.anim': sha256('new work') });
});
