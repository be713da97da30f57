/** A whole file. A Node `Buffer` is a `Uint8Array`. */
export type Bytes = Uint8Array | ArrayBuffer;

/** The external buffers of a `.gltf` file, by their URIs, percent-decoded. */
export type Buffers = Record<string, Bytes>;

/** Reads a file that is asked for by name, or returns nothing if there is none. */
export type Reader = (name: string) => Bytes | undefined;

/** A length such as `'1mm'`, `'0.2cm'` or `'0.002m'`, or a share of the model's size: `'0.1%'`. */
export type Distance = string | 0;

/** A project's settings. The other options win over them, and a glob may then match nothing. */
interface ProjectOptions {
  /** The text of a `keytrim.json`, or of several, each laid over the one before. */
  config?: string | string[];
  /** The file's path from the folder of `keytrim.json`, with slashes, for `overrides` to match. */
  path?: string;
  /** The files that `config` names as a `rig`. */
  rigs?: Buffers | Reader;
}

/** An option with a flag's name takes that flag's values; an array repeats the flag. */
interface CommonOptions extends ProjectOptions {
  /** glTF and rigs: how far any vertex or joint may move. The default, 0, is lossless. */
  tolerance?: Distance;
  /** glTF and rigs: the share of the tolerance that a resting joint may use. Default 0.25. */
  planted?: number;
  /** glTF and rigs: another tolerance for some nodes and those below them, as in `'*Hand=0.2mm'`. */
  joint?: string | string[];
  /** glTF and rigs: the distance from a node to its shell points. */
  shell?: Distance;
  /** A glTF file that lends its meshes to one that has none, or the prefab of a Unity clip. */
  rig?: Bytes;
  /** Unity: without `rig`, a clip that keys the position of every joint is its own rig. */
  findRigs?: boolean;
  /** A bound for Unity curves and glTF pointer channels, as in `'rotation=0.5deg'`. */
  curveTolerance?: string | string[];
  /** Globs for the clips to work on. The default is all of them. */
  clip?: string | string[];
  /** Another tolerance for some clips, as in `'Face*=0.2mm'`; 0 is lossless. */
  clipTolerance?: string | string[];
  /** glTF: globs for clips to remove from the file. */
  dropClips?: string | string[];
  /** glTF: globs for the only clips to stay in the file. */
  keepClips?: string | string[];
  buffers?: Buffers | Reader;
  /** The rig's external buffers or, for a prefab, those that it nests, by their GUIDs. */
  rigBuffers?: Buffers | Reader;
  /** Also make the visual report. */
  report?: boolean;
  /** `false` leaves out the summary's gzipped sizes, which saves time. */
  exactGzip?: boolean;
  /** Told the share of the work done, 0 to 1. Returning `false` cancels. */
  onProgress?: (done: number) => unknown;
}

export type Player =
  'three' | 'babylon' | 'model-viewer' | 'playcanvas' | 'godot' | 'blender' | 'bevy' | 'gltfast';

/** A glTF file whose clips are to be added. */
export interface AddedFile {
  /** Such as `'walk.glb'`. A clip whose own name is missing or taken is named after it. */
  name: string;
  data: Bytes;
  buffers?: Buffers | Reader;
}

/** glTF: what goes into a model, and which files come out. No `keytrim.json` holds these. */
export interface FileOptions {
  /**
   * In Node: have the npm package gltfpack compress the meshes first, with `-cc` or with these flags.
   * The tolerance still holds from the source.
   */
  gltfpack?: boolean | string[];
  /** Take the clips of other files with the same skeleton. */
  addClips?: AddedFile[];
  /** Move each clip into `clipFiles`, named after this name of the model, or else `'model.glb'`. */
  splitClips?: boolean | string;
}

export interface TrimOptions extends CommonOptions, FileOptions {
  /** glTF: store keys as tightly as these players read. Other options override it, `false` included. */
  for?: Player | Player[];
  /** glTF and rigs: find the smallest tolerance at which the animation fits, as in `'200k'`. */
  maxSize?: string | number;
  /** The same, for the animation after gzip. */
  maxGzip?: string | number;
  /** Unity: the `spent` of the result that this clip came from, so that only the rest is spent. */
  spent?: string;
  /** Default `'bytes'`. */
  minimize?: 'bytes' | 'keys';
  /** glTF: what a constant track keeps. Default `'two'`. */
  constants?: 'two' | 'one' | 'drop' | 'unused';
  /** glTF: rotations and morph weights may become normalized integers. */
  quantize?: boolean;
  /** glTF: identical tracks may share an accessor or a sampler. */
  dedup?: boolean;
  /** glTF: store animation with EXT_meshopt_compression. */
  meshopt?: boolean;
  /** glTF: 1 compresses with KHR_meshopt_compression instead. */
  meshoptVersion?: 0 | 1;
  /** glTF: the smallest form, which needs keytrim's loader. `false` gives standard glTF back. */
  pack?: boolean;
  /** Only delete keys; never refit those that stay. */
  keepValues?: boolean;
  /** The key nearest each time stays: `[0.5, 1]`, or `'Run=0.5,1'` for one clip. */
  keepTimes?: string | number | (string | number)[];
  /** Unity: never drop a curve's last key. */
  keepLastKeys?: boolean;
  /** Unity: remove the editor's copies of the curves, where it can rebuild them. */
  dropEditorCurves?: boolean;
  /** Unity: the slope under which a tangent is flat. Default 0.0001. */
  flatSlope?: number;
}

/** The tolerances decide `summary.within_tolerance`. */
export interface CompareOptions extends CommonOptions {
  /** The second file's external buffers. */
  otherBuffers?: Buffers | Reader;
}

/** What animation weighs. */
export interface Weight {
  keys: number;
  /** Unity: those of `keys` that only the editor reads. */
  editor_keys: number;
  tracks: number;
  timelines: number | null;
  bytes: number;
  gzip_bytes: number | null;
  file_bytes: number;
  /** glTF: the parts of `file_bytes` that are meshes and embedded textures. */
  mesh_bytes: number | null;
  texture_bytes: number | null;
}

/** The largest error of some kind, and where it was. */
export interface Peak {
  /** `null` if it is infinite, as when a comparison meets a value that is not finite. */
  error: number | null;
  clip: string | null;
  target: string | null;
  time: number | null;
  /** What was allowed there, which a rule may have set; `null` if nothing was. */
  tolerance: number | null;
  /** Of the error and the tolerance; `null` for a curve's own. */
  unit: 'm' | 'deg' | null;
  kind: 'world' | 'planted' | 'weight' | 'curve';
  /** How the clip was played there; `null` if alone and plainly. */
  playback: string | null;
}

interface Peaks {
  world: Peak | null;
  planted: Peak | null;
  curve: Peak | null;
  /** The error of any kind that came nearest to its limit, or furthest past it. */
  nearest: Peak | null;
}

export interface ClipSummary extends Peaks {
  name: string;
  start: number;
  end: number;
  /** Whether it has left the file. */
  dropped: boolean;
  keys_before: number;
  keys_after: number;
  /** Its part of the animation's bytes. What clips share is divided between them. */
  bytes_before: number;
  bytes_after: number;
}

/** One entry of `files` in the command line's `--json`. Distances are in metres. */
export interface Summary extends Peaks {
  input: string;
  output: string | null;
  status: 'changed' | 'unchanged' | 'compared';
  cause: null;
  format: 'glb' | 'gltf' | 'unity';
  lossy: boolean;
  /** Whether a page needs the meshopt decoder. */
  meshopt: boolean;
  /** Whether a page needs one of keytrim's loaders. */
  packed: boolean;
  dropped_clips: number;
  /** Unity: what `dropEditorCurves` would take off the output. */
  droppable_bytes: number;
  clip_files: { clip: string; name: string; bytes: number }[];
  before: Weight;
  after: Weight;
  /** `after.bytes` over `after.file_bytes`. */
  animation_share: number;
  /** Names the tool for meshes or textures, if those are most of the file. */
  advice: string | null;
  size: number | null;
  tolerance: number | null;
  tolerance_share: number | null;
  /** Of the tolerance, by earlier runs. */
  spent_before: number;
  planted_tolerance: number | null;
  curve_tolerance: number | null;
  curve_unit: string | null;
  within_tolerance: boolean | null;
  percentile_99: number | null;
  /** The names of the rigs that were lent or found. */
  rigs: string[];
  warnings: string[];
  /** For each warning, a word for its kind that later versions keep, such as `'no-rig'`. */
  warning_codes: string[];
  /** What `for` chose, and what the page must then do. */
  notes: string[];
  unmatched: string[];
  /** Why `within_tolerance` is false. */
  failures: string[];
  clips: ClipSummary[];
}

export interface CompareResult {
  summary: Summary;
  /** A self-contained web page, if `report` was set. */
  report?: string;
}

export interface TrimResult extends CompareResult {
  /** The trimmed file, in the input's container. */
  data: Uint8Array;
  /** Its external buffers, to be stored at these paths relative to it. */
  buffers: Record<string, Uint8Array>;
  /** With `splitClips`, a GLB for each clip, to be stored beside the model. */
  clipFiles: { clip: string; name: string; data: Uint8Array }[];
  /** The tolerances spent so far, if any. A glTF file holds them; keep them with a Unity clip. */
  spent?: string;
}

/** Why a call failed. The message is one line that names the place and the cause. */
export class KeytrimError extends Error {
  private constructor();
  readonly code:
    | 'ARGUMENT'
    | 'INVALID'
    | 'UNSUPPORTED'
    | 'LIMIT'
    | 'MEMORY'
    | 'IO'
    | 'CANCELLED'
    | 'NO_MATCH'
    | 'NO_FIT';
}

/** Trims a glTF file or a Unity clip. The work runs on the calling thread. */
export function trim(bytes: Bytes, options?: TrimOptions): Promise<TrimResult>;

/** Measures how far the second file's motion is from the first's. */
export function compare(
  first: Bytes,
  second: Bytes,
  options?: CompareOptions,
): Promise<CompareResult>;
