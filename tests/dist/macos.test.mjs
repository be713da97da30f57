// The tarballs for macOS. Nothing here can run them, so this checks what their headers say.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { temporaryFolder } from '../support/program.mjs';
import {
  assertLicenses,
  assertStudio,
  exec,
  HAS_MACOS,
  llvm,
  packageFile,
  PUBLIC_NAMES,
} from './packages.mjs';

for (const processor of ['arm64', 'x86_64']) {
  test(
    `for ${processor}: only the system's library is needed, and only the API shown`,
    { skip: !HAS_MACOS },
    () => {
      const cwd = temporaryFolder();
      const tarball = packageFile(new RegExp(`macos-${processor}`));
      exec(['tar', '-xzf', tarball, '--strip-components=1'], { cwd });
      const [program, library] = ['keytrim', 'lib/libkeytrim.dylib'].map((name) => join(cwd, name));
      for (const file of [program, library]) {
        assert.equal(llvm('lipo', '-archs', file).trim(), processor);
        const headers = llvm('objdump', '--macho', '--private-headers', file);
        const needed = headers.match(/(?<=LC_LOAD_DYLIB\n.*\n +name )\S+/g);
        assert.deepEqual(needed, ['/usr/lib/libSystem.B.dylib']);
        // Apple silicon runs no code without a signature, though any will do.
        if (processor === 'arm64') assert.match(headers, /LC_CODE_SIGNATURE/);
      }
      const shown = llvm('objdump', '--macho', '--exports-trie', library);
      assert.deepEqual(shown.match(/(?<= _)k(eytrim|t)_\w+/g).sort(), PUBLIC_NAMES);
      assertLicenses(cwd, ['libc++', 'zig']);
      assertStudio(cwd);
    },
  );
}
