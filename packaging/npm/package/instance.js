// A running WebAssembly module, and ways to pass it bytes and text. It works in Node and in a page.

const WASI_NOT_SUPPORTED = 52;

/** @typedef {Record<string, (...values: any[]) => unknown>} Imports */

/** What carries a cause from `kt_unwind` to its guard, through the module's frames. */
class Unwinding extends Error {
  /** @param {number} status */
  constructor(status) {
    super('keytrim stopped outside any guard');
    this.status = status;
  }
}

export class Instance {
  /** @type {any} */
  exports;
  /** @type {WebAssembly.Memory | undefined} */
  #shared;

  /**
   * @param {WebAssembly.Module} module
   * @param {(instance: Instance) => Imports} importsOf the C functions that the module lacks
   * @param {WebAssembly.Memory} [shared] for a module that has no memory of its own
   */
  static async create(module, importsOf, shared) {
    const instance = new Instance();
    const env = {
      ...instance.#guards(),
      ...importsOf(instance),
      ...(shared && { memory: shared }),
    };
    const imports = { env, wasi_snapshot_preview1: instance.#wasi(module) };
    instance.exports = (await WebAssembly.instantiate(module, imports)).exports;
    instance.#shared = shared;
    return instance;
  }

  /**
   * WebAssembly has no setjmp. These stand in for it in src/base/guard.c.
   * @returns {Imports}
   */
  #guards() {
    return {
      host_unwind: (status) => {
        throw new Unwinding(status);
      },
      host_guard: (work, context) => {
        try {
          this.exports.enter_guard(work, context);
          return 0;
        } catch (thrown) {
          if (thrown instanceof Unwinding) return thrown.status;
          throw thrown;
        }
      },
    };
  }

  /**
   * keytrim asks the C library for the time. Its other system calls only lead up to an abort.
   * @param {WebAssembly.Module} module
   * @returns {Imports}
   */
  #wasi(module) {
    const names = WebAssembly.Module.imports(module).map(({ name }) => name);
    return {
      ...Object.fromEntries(names.map((name) => [name, () => WASI_NOT_SUPPORTED])),
      clock_time_get: (_clock, _precision, result) => {
        this.view(result).setBigUint64(0, BigInt(Date.now()) * 1_000_000n, true);
        return 0;
      },
    };
  }

  // Addresses and sizes arrive as signed numbers. A view lasts only until the memory grows.

  get #buffer() {
    return (this.#shared ?? this.exports.memory).buffer;
  }

  /** @param {number} address */
  view(address) {
    return new DataView(this.#buffer, address >>> 0);
  }

  /** @param {number} address @param {number} size */
  bytes(address, size) {
    return new Uint8Array(this.#buffer, address >>> 0, size >>> 0);
  }

  /** The bytes of a C string, without its terminator. @param {number} address */
  textBytes(address) {
    const rest = new Uint8Array(this.#buffer, address >>> 0);
    return rest.subarray(0, rest.indexOf(0));
  }

  /** @param {number} address */
  text(address) {
    return new TextDecoder().decode(this.textBytes(address));
  }

  /** Copies bytes or text in, adds a terminator, and returns the address. @param {Uint8Array | string} content */
  put(content) {
    const bytes = typeof content === 'string' ? new TextEncoder().encode(content) : content;
    const address = bytes.length < 2 ** 32 - 1 ? this.exports.malloc(bytes.length + 1) : 0;
    if (!address) throw new RangeError('out of memory');
    const copy = this.bytes(address, bytes.length + 1);
    copy.set(bytes);
    copy[bytes.length] = 0;
    return address;
  }

  /** Copies in an array of addresses or sizes. @param {number[]} words */
  putWords(words) {
    return this.put(new Uint8Array(Uint32Array.from(words).buffer));
  }

  /** Copies in a NULL-terminated array of strings. @param {string[]} texts */
  putTexts(texts) {
    return this.putWords([...texts.map((text) => this.put(text)), 0]);
  }
}
