// trim and compare. ../binding.c reads the options with the command line's own parser.
import { CODES, KeytrimError } from './error.js';
import { Instance } from './instance.js';

/**
 * @typedef {import('./index.js').Bytes} Bytes
 * @typedef {import('./index.js').TrimOptions & import('./index.js').CompareOptions} Options
 * @typedef {Pick<typeof import('./gltfpack.js'), 'jobFor' | 'runGltfpack'>} Gltfpack
 *
 * @typedef {object} Source one file of a call
 * @property {string} [name]
 * @property {Bytes} [data]
 * @property {Options['buffers']} [buffers]
 */

// What option_kind of ../binding.c returns.
const [SWITCH, VALUE] = [1, 2];
// The options that stand for no flag of the parser.
const OWN = [
  ...['buffers', 'otherBuffers', 'rigBuffers', 'rigs', 'config', 'path', 'onProgress'],
  ...['gltfpack', 'addClips', 'splitClips', 'spent'],
];
const RENDER_JSON = 2;

/**
 * An option stands for the flag of its name: `maxSize` is --max-size.
 * @param {Instance} wasm @param {string} name @param {unknown} value @returns {string[]}
 */
function flagsOf(wasm, name, value) {
  const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  if (value === undefined || OWN.includes(name)) return [];
  if (name === 'exactGzip') return value ? ['--json'] : [];
  if (name === 'rig') return ['--rig=rig'];
  if (name === 'report') return value ? ['--report=report.html'] : [];
  const kind = name.includes('-') ? 0 : wasm.exports.option_kind(wasm.put(flag));
  if (kind === SWITCH) return value === null ? [] : [value ? flag : `--no${flag.slice(1)}`];
  if (kind === VALUE) return [value].flat().map((item) => `${flag}=${item}`);
  throw new KeytrimError('ARGUMENT', `unknown option ${name}`);
}

/**
 * Messages name flags, and a caller of the module knows options.
 * @param {Instance} wasm @param {string} message
 */
function withOptionNames(wasm, message) {
  return message.replace(/(?<![\w"/-])--[a-z]+(-[a-z]+)*/g, (flag) =>
    wasm.exports.option_kind(wasm.put(flag)) || /^--(add|split)-clips$/.test(flag)
      ? flag.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase())
      : flag,
  );
}

/** @param {Bytes} bytes */
function asUint8(bytes) {
  if (ArrayBuffer.isView(bytes)) {
    return new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }
  if (Object.prototype.toString.call(bytes) === '[object ArrayBuffer]')
    return new Uint8Array(bytes);
  throw new KeytrimError('ARGUMENT', 'a file must be given as a Uint8Array or an ArrayBuffer');
}

/** @param {Options['buffers']} files @param {string} name */
function find(files = {}, name) {
  const file =
    typeof files === 'function' ? files(name) : Object.hasOwn(files, name) && files[name];
  return file ? asUint8(file) : undefined;
}

/**
 * Copies a file into the module. Returns its address, or 0 if there is none, and stores its size.
 * @param {Instance} wasm @param {Options['buffers']} files
 * @param {number} nameAddress @param {number} sizeAddress
 */
function lend(wasm, files, nameAddress, sizeAddress) {
  const file = find(files, wasm.text(nameAddress));
  if (!file) return 0;
  wasm.view(sizeAddress).setUint32(0, file.length, true);
  return wasm.put(file);
}

/** Gathers what one call of the module tells. */
class Call {
  /** @type {any} */
  result = { buffers: {}, clipFiles: [] };
  /** @type {KeytrimError | undefined} */
  failure;

  /**
   * @param {Instance} wasm @param {Source[]} sources @param {Options} options
   * @returns {import('./instance.js').Imports}
   */
  imports(wasm, sources, options) {
    return {
      // If the callback throws, the instance is abandoned and the call rejects with that error.
      host_progress: (_user, done) => options.onProgress?.(done) !== false,
      host_buffer: (source, path, size) => lend(wasm, sources[source].buffers, path, size),
      host_rig: (name, size) => lend(wasm, options.rigs, name, size),
      host_output: (path, data, size) => {
        const bytes = wasm.bytes(data, size).slice();
        if (path) this.result.buffers = { ...this.result.buffers, [wasm.text(path)]: bytes };
        else this.result.data = bytes;
      },
      host_clip_file: (clip, name, data, size) => {
        const bytes = wasm.bytes(data, size).slice();
        this.result.clipFiles.push({ clip: wasm.text(clip), name: wasm.text(name), data: bytes });
      },
      host_spent: (note) => {
        if (note) this.result.spent = wasm.text(note);
      },
      host_rendering: (rendering, text) => {
        if (rendering === RENDER_JSON) this.result.summary = JSON.parse(wasm.text(text)).files[0];
        else this.result.report = wasm.text(text);
      },
      host_failure: (status, message) => {
        this.failure = new KeytrimError(CODES[status], withOptionNames(wasm, wasm.text(message)));
      },
    };
  }
}

/** The model's file name, after which its clips' files are named. @param {Options} options */
function splitNameOf({ splitClips, path }) {
  if (splitClips === true) return path?.split('/').at(-1) || 'model.glb';
  if (!splitClips || typeof splitClips === 'string') return splitClips || undefined;
  throw new KeytrimError('ARGUMENT', "splitClips must be true, or a name such as 'hero.glb'");
}

/** @param {Options} options @returns {Source[]} */
function addedFilesOf({ addClips = [] }) {
  const isFile = (/** @type {Source} */ file) => typeof file?.name === 'string' && file.data;
  if (Array.isArray(addClips) && addClips.every(isFile)) return addClips;
  throw new KeytrimError('ARGUMENT', "addClips must be a list of { name: 'walk.glb', data }");
}

/**
 * Copies in the `request` of ../binding.c.
 * @param {Instance} wasm @param {string[]} words @param {Source[]} sources @param {Options} options
 */
function putRequest(wasm, words, sources, options) {
  const flags = Object.entries({ ...options, exactGzip: options.exactGzip ?? true }).flatMap(
    ([name, value]) => flagsOf(wasm, name, value),
  );
  const configs = [options.config ?? []].flat();
  if (configs.some((text) => typeof text !== 'string')) {
    throw new KeytrimError('ARGUMENT', 'config must be the text of a keytrim.json');
  }
  if (options.spent !== undefined && typeof options.spent !== 'string') {
    throw new KeytrimError('ARGUMENT', 'spent must be the `spent` of an earlier result');
  }
  const put = (/** @type {Uint8Array | string | undefined} */ content) =>
    content === undefined ? 0 : wasm.put(content);
  const files = sources.flatMap(({ name, data }) => {
    const bytes = data === undefined ? undefined : asUint8(data);
    return [put(name), put(bytes), bytes?.length ?? 0];
  });
  return wasm.putWords([
    wasm.putTexts([...words, ...flags]),
    words.length + flags.length,
    wasm.putWords(files),
    sources.length,
    wasm.putTexts(configs),
    put(`./${options.path ?? ''}`),
    put(splitNameOf(options)),
    put(options.spent),
  ]);
}

/**
 * Each call has an instance of its own, whose memory goes back when the call ends.
 * @param {WebAssembly.Module} module
 * @param {string[]} words the verb, and a name for each input
 * @param {{ input: Source, other?: Source, original?: Source }} inputs
 * @param {Options} options
 */
async function run(module, words, { input, other = {}, original = {} }, options) {
  const rig = { data: options.rig, buffers: options.rigBuffers };
  // In the order of keytrim_source.
  const sources = [input, other, rig, original, ...addedFilesOf(options)];
  const call = new Call();
  const wasm = await Instance.create(module, (made) => call.imports(made, sources, options));
  wasm.exports._initialize();
  wasm.exports.run(putRequest(wasm, words, sources, options));
  if (call.failure) throw call.failure;
  const { summary } = call.result;
  summary.warnings = summary.warnings.map((/** @type {string} */ line) =>
    withOptionNames(wasm, line),
  );
  return call.result;
}

/** @param {Gltfpack | undefined} gltfpack @param {Uint8Array} model @param {Options} options */
function compressMeshes(gltfpack, model, options) {
  if (!gltfpack) throw new KeytrimError('ARGUMENT', 'gltfpack runs only in Node');
  const job = gltfpack.jobFor(model, options.gltfpack, (path) => {
    const buffer = find(options.buffers, path);
    if (!buffer) throw new KeytrimError('IO', `buffer ${path}: it is not in options.buffers`);
    return buffer;
  });
  return job && gltfpack.runGltfpack(job);
}

/**
 * @param {() => Promise<WebAssembly.Module>} load compiles keytrim.wasm; called on first use
 * @param {Gltfpack} [gltfpack] in Node
 * @returns {Pick<typeof import('./index.js'), 'trim' | 'compare'>}
 */
export function createApi(load, gltfpack) {
  /** @type {Promise<WebAssembly.Module> | undefined} */
  let compiling;
  const compile = () =>
    (compiling ??= load().catch((error) => {
      compiling = undefined;
      throw error;
    }));
  return {
    async trim(bytes, options = {}) {
      const source = { data: asUint8(bytes), buffers: options.buffers };
      const packed = options.gltfpack && (await compressMeshes(gltfpack, source.data, options));
      const inputs = packed ? { input: packed, original: source } : { input: source };
      const result = await run(await compile(), ['input'], inputs, options);
      for (const line of packed ? packed.warnings : []) {
        result.summary.warnings.push(line);
        result.summary.warning_codes.push('gltfpack');
      }
      return result;
    },
    async compare(first, second, options = {}) {
      const input = { data: asUint8(first), buffers: options.buffers };
      const other = { data: asUint8(second), buffers: options.otherBuffers };
      const words = ['compare', 'first', 'second'];
      const { summary, report } = await run(await compile(), words, { input, other }, options);
      return { summary, report };
    },
  };
}
