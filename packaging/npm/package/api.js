// trim and compare. ../binding.c reads the options with the command line's own parser.
import { Instance } from './instance.js';

/**
 * @typedef {import('./index.js').Bytes} Bytes
 * @typedef {import('./index.js').TrimOptions & import('./index.js').CompareOptions} Options
 */

// What option_kind of ../binding.c returns.
const [SWITCH, VALUE] = [1, 2];
// These two are in the order of keytrim_source and keytrim_status.
const BUFFERS = /** @type {const} */ (['buffers', 'otherBuffers', 'rigBuffers']);
// The options that stand for no flag.
const OWN = [...BUFFERS, 'onProgress', 'config', 'path', 'rigs'];
const CODES = /** @type {const} */ ([
  'ARGUMENT',
  'INVALID',
  'UNSUPPORTED',
  'LIMIT',
  'MEMORY',
  'IO',
  'CANCELLED',
  'NO_MATCH',
  'NO_FIT',
]);
const RENDER_JSON = 2;

export class KeytrimError extends Error {
  name = 'KeytrimError';

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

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
    wasm.exports.option_kind(wasm.put(flag))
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

/**
 * Copies a file into the module. Returns its address, or 0 if there is none, and stores its size.
 * @param {Instance} wasm @param {Options['buffers']} files
 * @param {number} nameAddress @param {number} sizeAddress
 */
function lend(wasm, files = {}, nameAddress, sizeAddress) {
  const name = wasm.text(nameAddress);
  const file =
    typeof files === 'function' ? files(name) : Object.hasOwn(files, name) && files[name];
  if (!file) return 0;
  wasm.view(sizeAddress).setUint32(0, file.byteLength, true);
  return wasm.put(asUint8(file));
}

/** Gathers what one call of the module tells. */
class Call {
  /** @type {any} */
  result = { buffers: {} };
  /** @type {KeytrimError | undefined} */
  failure;

  /** @param {Instance} wasm @param {Options} options @returns {import('./instance.js').Imports} */
  imports(wasm, options) {
    return {
      // If the callback throws, the instance is abandoned and the call rejects with that error.
      host_progress: (_user, done) => options.onProgress?.(done) !== false,
      host_buffer: (source, path, size) => lend(wasm, options[BUFFERS[source]], path, size),
      host_rig: (name, size) => lend(wasm, options.rigs, name, size),
      host_output: (path, data, size) => {
        const bytes = wasm.bytes(data, size).slice();
        if (path) this.result.buffers = { ...this.result.buffers, [wasm.text(path)]: bytes };
        else this.result.data = bytes;
      },
      host_rendering: (rendering, text) => {
        if (rendering === RENDER_JSON) this.result.summary = JSON.parse(wasm.text(text)).files[0];
        else this.result.report = wasm.text(text);
      },
      host_failure: (status, message) => {
        this.failure = new KeytrimError(
          CODES[status - 1],
          withOptionNames(wasm, wasm.text(message)),
        );
      },
    };
  }
}

/**
 * Each call has an instance of its own, whose memory goes back when the call ends.
 * @param {WebAssembly.Module} module
 * @param {string[]} words the verb, and a name for each input
 * @param {Bytes[]} inputs
 * @param {Options} options
 */
async function run(module, words, inputs, options) {
  const [input, other] = inputs.map(asUint8);
  const files = [input, other, options.rig === undefined ? undefined : asUint8(options.rig)];
  const call = new Call();
  const wasm = await Instance.create(module, (instance) => call.imports(instance, options));
  wasm.exports._initialize();
  const flags = Object.entries({ ...options, exactGzip: options.exactGzip ?? true }).flatMap(
    ([name, value]) => flagsOf(wasm, name, value),
  );
  const args = [...words, ...flags];
  const places = files.flatMap((file) => (file ? [wasm.put(file), file.length] : [0, 0]));
  const configs = [options.config ?? []].flat();
  if (configs.some((text) => typeof text !== 'string')) {
    throw new KeytrimError('ARGUMENT', 'config must be the text of a keytrim.json');
  }
  const project = [wasm.putTexts(configs), wasm.put(`./${options.path ?? ''}`)];
  wasm.exports.run(wasm.putTexts(args), args.length, wasm.putWords(places), ...project);
  if (call.failure) throw call.failure;
  const { summary } = call.result;
  summary.warnings = summary.warnings.map((/** @type {string} */ line) =>
    withOptionNames(wasm, line),
  );
  return call.result;
}

/**
 * @param {() => Promise<WebAssembly.Module>} load compiles keytrim.wasm; called on first use
 * @returns {Pick<typeof import('./index.js'), 'trim' | 'compare'>}
 */
export function createApi(load) {
  /** @type {Promise<WebAssembly.Module> | undefined} */
  let compiling;
  const compile = () =>
    (compiling ??= load().catch((error) => {
      compiling = undefined;
      throw error;
    }));
  return {
    async trim(bytes, options = {}) {
      return run(await compile(), ['input'], [bytes], options);
    },
    async compare(first, second, options = {}) {
      const words = ['compare', 'first', 'second'];
      const { summary, report } = await run(await compile(), words, [first, second], options);
      return { summary, report };
    },
  };
}
