import type { Transform } from '@gltf-transform/core';
import type { Summary, TrimOptions } from '../index.js';

/** glTF-Transform's writer makes the bytes, so the options about compression and files are left out. */
export interface Options extends Omit<
  TrimOptions,
  | 'meshopt'
  | 'meshoptVersion'
  | 'maxGzip'
  | 'pack'
  | 'gltfpack'
  | 'splitClips'
  | 'addClips'
  | 'buffers'
  | 'report'
> {
  /** Told what was done. Its sizes are those before any compression. */
  onSummary?: (summary: Summary) => unknown;
}

/** A transform that takes the place of `resample()`. Without a tolerance it is lossless. */
export function keytrim(options?: Options): Transform;
export default keytrim;
