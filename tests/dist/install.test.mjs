// `make install` from a fresh clone, and each way for C and C++ programs to use the library.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { assertFaithful } from '../support/judge.mjs';
import { swayingArm } from '../support/model.mjs';
import { ROOT, temporaryFolder } from '../support/program.mjs';
import { exec, exportsOf, PUBLIC_NAMES, testMainJob, VERSION } from './packages.mjs';

const [clone, prefix] = [temporaryFolder(), temporaryFolder()];
// Git for Windows sets core.autocrlf, and WSL then builds in its clones.
exec([
  'git',
  'clone',
  '--quiet',
  '--config',
  'core.autocrlf=true',
  pathToFileURL(ROOT).href,
  clone,
]);
exec(['make', 'install', `PREFIX=${prefix}`], { cwd: clone });

const EXAMPLE = join(clone, 'examples/trim_file.c');
const [, FETCH_CONTENT] = readFileSync(join(clone, 'docs/install.md'), 'utf8').match(
  /```cmake\n([^`]*)/,
);
const env = { PKG_CONFIG_PATH: join(prefix, 'lib/pkgconfig') };
const shell = (script, cwd) => exec(['sh', '-ec', script], { cwd, env }).stdout;
const needsSharedLibrary = (program) =>
  exec(['readelf', '--dynamic', program]).stdout.includes('[libkeytrim.so.0]');

/** Runs a build of the example. */
async function assertTrims(program) {
  const cwd = temporaryFolder({ 'in.glb': swayingArm().glb() });
  exec([program, 'in.glb', 'out.glb'], { cwd });
  const { before, after } = await assertFaithful(join(cwd, 'in.glb'), join(cwd, 'out.glb'));
  assert.ok(after.keys < before.keys);
}

/** Builds the example in a project that knows only C, and returns the program's path. */
function buildWithCMake(findKeytrim, target) {
  const cwd = temporaryFolder({
    'CMakeLists.txt': `cmake_minimum_required(VERSION 3.18)
      project(game LANGUAGES C)
      set(KEYTRIM_REPOSITORY ${clone})
      set(KEYTRIM_COMMIT ${exec(['git', 'rev-parse', 'HEAD'], { cwd: clone }).stdout})
      add_executable(game ${EXAMPLE})
      ${findKeytrim}
      target_link_libraries(game PRIVATE ${target})`,
  });
  exec(['cmake', '-S', '.', '-B', 'build', `-DCMAKE_PREFIX_PATH=${prefix}`], { cwd });
  exec(['cmake', '--build', 'build', '--parallel', process.env.JOBS ?? '1'], { cwd });
  return join(cwd, 'build/game');
}

testMainJob(() => [join(prefix, 'bin/keytrim')]);

test('both libraries show the functions of the header, and nothing else', () => {
  assert.ok(PUBLIC_NAMES.includes('keytrim_trim'));
  assert.deepEqual(exportsOf(join(prefix, 'lib/libkeytrim.a')), PUBLIC_NAMES);
  assert.deepEqual(exportsOf(join(prefix, `lib/libkeytrim.so.${VERSION}`)), PUBLIC_NAMES);
});

test('pkg-config alone builds the example', async () => {
  const cwd = temporaryFolder();
  assert.equal(shell('pkg-config --modversion keytrim').trim(), VERSION);
  shell(`cc ${EXAMPLE} $(pkg-config --cflags --libs keytrim)`, cwd);
  assert.ok(needsSharedLibrary(join(cwd, 'a.out')));
  await assertTrims(join(cwd, 'a.out'));
});

test('pkg-config --static lists all that the static library needs', async () => {
  const cwd = temporaryFolder();
  const flags = '$(pkg-config --static --cflags --libs keytrim | sed s/-lkeytrim/-l:libkeytrim.a/)';
  shell(`cc ${EXAMPLE} ${flags}`, cwd);
  assert.ok(!needsSharedLibrary(join(cwd, 'a.out')));
  await assertTrims(join(cwd, 'a.out'));
});

test('the decoder of packed files is installed, and compiles alone', () => {
  shell(`cc -std=c99 -pedantic-errors -c ${prefix}/share/keytrim/unpack.c`, temporaryFolder());
});

test('the header serves C++', () => {
  const cwd = temporaryFolder({
    'user.cpp': `#include <keytrim.h>
      #include <iostream>
      int main() { std::cout << keytrim_version(); }`,
  });
  const strict = '-std=c++11 -Wall -Wextra -Wpedantic -Werror';
  const script = `c++ ${strict} user.cpp $(pkg-config --cflags --libs keytrim) && ./a.out`;
  assert.equal(shell(script, cwd), VERSION);
});

for (const [findKeytrim, target, isShared] of [
  [`find_package(keytrim ${VERSION} REQUIRED)`, 'keytrim::keytrim', true],
  ['find_package(keytrim REQUIRED COMPONENTS static)', 'keytrim::static', false],
  [FETCH_CONTENT, 'keytrim::keytrim', false],
]) {
  test(`CMake links ${target} after ${findKeytrim.split('\n')[0]}`, async () => {
    const program = buildWithCMake(findKeytrim, target);
    assert.equal(needsSharedLibrary(program), isShared);
    await assertTrims(program);
  });
}

test('man finds the page, and formats it without a warning', () => {
  const page = exec(['man', '--warnings', '-M', join(prefix, 'share/man'), 'keytrim']);
  assert.match(page.stdout, /tolerance/);
  assert.equal(page.stderr, '');
});

test('bash and zsh find their completions', () => {
  const bash = `source ${prefix}/share/bash-completion/completions/keytrim; complete -p keytrim`;
  assert.match(exec(['bash', '-ec', bash]).stdout, /^complete .* keytrim$/m);
  const zsh = `fpath+=${prefix}/share/zsh/site-functions; autoload compinit; compinit -uD
    print $_comps[keytrim]`;
  assert.equal(exec(['zsh', '-fc', zsh]).stdout, '_keytrim\n');
});

test('DESTDIR stages an install that names the final prefix', () => {
  const stage = temporaryFolder();
  exec(['make', 'install', 'PREFIX=/opt/key trim', `DESTDIR=${stage}`], { cwd: clone });
  assert.ok(existsSync(join(stage, 'opt/key trim/bin/keytrim')));
  const description = readFileSync(join(stage, 'opt/key trim/lib/pkgconfig/keytrim.pc'), 'utf8');
  assert.match(description, /^libdir=\/opt\/key\\ trim\/lib$/m);
});
