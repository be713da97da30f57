// Whole files after gzip: each first tool's defaults, beside the manual's recipe for it.
import { readFileSync } from 'node:fs';
import { followManual } from '../tests/pipelines/manual.mjs';
import { count, table } from './measure.mjs';

const kilobytes = (/** @type {number} */ bytes) => `${count(bytes / 1000)} kB`;

/** @param {{ gzip: number, share: number }} result */
const cell = ({ gzip, share }) => `${kilobytes(gzip)}, ${Number((100 * share).toPrecision(2))}%`;

/** @param {import('./corpus.mjs').Corpus} corpus */
export function pipelines(corpus) {
  const rows = corpus.models.map(({ name, path }) => {
    const bytes = readFileSync(path);
    const results = [followManual('gltfpack', bytes), followManual('gltf-transform', bytes)];
    const cells = results.flatMap(({ alone, trimmed }) => [cell(alone), cell(trimmed)]);
    return [name, kilobytes(results[0].source), ...cells];
  });
  const tools = ['`gltfpack -cc`', 'with keytrim', '`gltf-transform optimize`', 'with keytrim'];
  return table(['Model', 'Source', ...tools], rows);
}
