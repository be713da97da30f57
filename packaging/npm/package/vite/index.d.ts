import type { FilterPattern, Plugin } from 'vite';
import type { FileOptions, TrimOptions } from '../index.js';

type NoSetting =
  'buffers' | 'rigBuffers' | 'rigs' | 'config' | 'path' | 'report' | 'exactGzip' | 'onProgress';

/** What `keytrim.json` may hold. */
export interface Settings extends Omit<TrimOptions, NoSetting | keyof FileOptions | 'rig'> {
  /** The path, from Vite's root, of a model that lends its meshes to one that has none. */
  rig?: string;
}

/** Settings given here win over those of `keytrim.json`. */
export interface Options extends Settings, Pick<FileOptions, 'gltfpack'> {
  /** Other settings for the models that `files` matches. */
  overrides?: (Settings & { files: string | string[] })[];
  /** Another file than the nearest `keytrim.json` at or above Vite's root, or `false` for none. */
  config?: string | false;
  /** Take only these models. */
  include?: FilterPattern;
  /** Leave these models as they are. */
  exclude?: FilterPattern;
}

/** Trims the models that a project imports, and those in `public/`. The sources stay as they are. */
export function keytrim(options?: Options): Plugin[];
export default keytrim;
