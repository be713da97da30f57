// What the program does when a library that it loads late is damaged.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { swayingArm } from '../support/model.mjs';
import { KEYTRIM, run, succeed, temporaryFolder } from '../support/program.mjs';

const soname = readFileSync(KEYTRIM, 'latin1').match(/libmeshoptimizer\.so[.\w]*/)?.[0];
const env = { LD_LIBRARY_PATH: temporaryFolder({ [soname ?? 'none']: 'not a library' }) };
const skip =
  (!soname || run(['--version'], { env }).status !== 0) && 'this build links meshoptimizer';

test('only compressed files need meshoptimizer, and say so', { skip }, () => {
  const cwd = temporaryFolder({ 'plain.glb': swayingArm({ keys: 600 }).glb() });
  succeed(['plain.glb', '-o', 'packed.glb', '--meshopt'], { cwd });
  succeed(['plain.glb', '-o', 'trimmed.glb', '--tolerance', '1mm'], { cwd, env });
  const before = readdirSync(cwd);
  for (const [input, ...flags] of [['plain.glb', '--meshopt'], ['packed.glb']]) {
    const { status, stderr } = run([input, '-o', 'out.glb', ...flags], { cwd, env });
    assert.equal(status, 2);
    assert.match(stderr, new RegExp(`^keytrim: ${input}: .*needs meshoptimizer: .*${soname}.*\n$`));
    assert.deepEqual(readdirSync(cwd), before);
  }
});
