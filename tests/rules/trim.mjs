import { join } from 'node:path';
import { succeed, temporaryFolder } from '../support/program.mjs';

/** The path of a new file that holds a Model or bytes. */
export const stored = (source) =>
  join(temporaryFolder({ 'in.glb': source.glb?.() ?? source }), 'in.glb');

/** Trims a Model or bytes, and returns the file's entry in `--json`, which has both paths. */
export function trim(source, ...flags) {
  const input = stored(source);
  const output = input.replace(/in\.glb$/, 'out.glb');
  const [entry] = JSON.parse(succeed([input, '-o', output, '--json', ...flags]).stdout).files;
  return { ...entry, input, output };
}
