// The Debian package, unpacked in a folder so that the system stays as it is.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { temporaryFolder } from '../support/program.mjs';
import { assertStudio, exec, packageFile, testMainJob, VERSION } from './packages.mjs';

const [deb, root] = [packageFile(/\.deb$/), temporaryFolder()];
exec(['dpkg-deb', '--extract', deb, root]);

testMainJob(() => [join(root, 'usr/bin/keytrim')]);

test('apt would install it, with the libraries that it links', () => {
  const { stdout } = exec(['apt-get', 'install', '--simulate', '--reinstall', deb]);
  assert.match(stdout, new RegExp(`^Inst keytrim .*${VERSION}`, 'm'));
  const depends = exec(['dpkg-deb', '--field', deb, 'Depends']).stdout;
  for (const library of ['libdraco', 'libdeflate']) {
    assert.ok(depends.includes(library), depends);
  }
});

test('its files lie where Debian looks for them', () => {
  assertStudio(join(root, 'usr/share/keytrim'));
  const lib = `lib/${exec(['cc', '-print-multiarch']).stdout.trim()}`;
  const expected = [
    ...['libkeytrim.so.0', 'libkeytrim.a', 'pkgconfig/keytrim.pc'].map((name) => `${lib}/${name}`),
    'include/keytrim.h',
    'share/man/man1/keytrim.1.gz',
    'share/bash-completion/completions/keytrim',
    'share/zsh/vendor-completions/_keytrim',
    'share/doc/keytrim/copyright',
    'share/doc/keytrim/copyright.draco',
  ];
  const isMissing = (path) => !existsSync(join(root, 'usr', path));
  assert.deepEqual(expected.filter(isMissing), []);
});
