// The functions of src/cli/io/system.h, which documents them, over Node's file system.
import fs from 'node:fs';
import { availableParallelism, devNull } from 'node:os';
import { win32 } from 'node:path';
import { failure, lock, unlock } from './lock.js';

/**
 * @typedef {import('./instance.js').Instance} Instance
 * @typedef {import('./instance.js').Imports} Imports
 */

/** Places in the flags that the program shares with the main thread. */
export const [CATCHING, INTERRUPTED] = [0, 1];

const WINDOWS = process.platform === 'win32';
// Unless --jobs asks for more. The files being trimmed share 4 GB, and the threads one malloc.
const MOST_THREADS = 8;
const LARGEST_TRANSFER = 2 ** 30;
const [FILE, FOLDER, LINK, STREAM] = [1, 2, 3, 4];

/** WASI's numbers, which the module's C library turns into words. @type {Record<string, number>} */
// prettier-ignore
const ERRNO = {
  EACCES: 2, EAGAIN: 6, EBADF: 8, EBUSY: 10, EDQUOT: 19, EEXIST: 20, EFBIG: 22, EINTR: 27,
  EINVAL: 28, EIO: 29, EISDIR: 31, ELOOP: 32, EMFILE: 33, ENAMETOOLONG: 37, ENFILE: 41, ENOENT: 44,
  ENOLCK: 46, ENOMEM: 48, ENOSPC: 51, ENOSYS: 52, ENOTDIR: 54, ENOTEMPTY: 55, ENOTSUP: 58, ENXIO: 60,
  EPERM: 63, EPIPE: 64, EROFS: 69, ETXTBSY: 74, EXDEV: 75,
};

/** Returns 0, or the errno of a failure that is not `harmless`. @param {() => unknown} action */
function attempt(action, /** @type {string[]} */ harmless = []) {
  try {
    action();
    return 0;
  } catch (/** @type {any} */ error) {
    if (typeof error.code !== 'string') throw error;
    return harmless.includes(error.code) ? 0 : (ERRNO[error.code] ?? ERRNO.EIO);
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/**
 * Paths stay bytes, since they need not be UTF-8. On Windows, Node lifts the limit of 260
 * characters only for strings, so that is done here.
 * @param {Instance} wasm @param {number} address
 */
function pathAt(wasm, address) {
  if (!WINDOWS) return Buffer.from(wasm.textBytes(address));
  const path = wasm.text(address);
  return Buffer.from(/^nul$/i.test(path) ? devNull : win32.toNamespacedPath(path));
}

/**
 * On Windows, a virus scanner or an indexer may hold either file for a moment. The pauses grow, to
 * 5 s in all.
 * @param {Buffer} from @param {Buffer} to
 */
function rename(from, to) {
  const held = WINDOWS ? [ERRNO.EBUSY, ERRNO.EPERM, ERRNO.EACCES] : [];
  for (let tries = 1; ; tries++) {
    const code = attempt(() => fs.renameSync(from, to));
    if (!held.includes(code) || tries === 20) return code;
    sleep(25 * tries);
  }
}

/** @param {Pick<fs.Stats, 'isFile' | 'isDirectory' | 'isSymbolicLink'>} entry */
function kindOf(entry) {
  if (entry.isSymbolicLink()) return LINK;
  if (entry.isDirectory()) return FOLDER;
  return entry.isFile() ? FILE : STREAM;
}

/** Whether a file belongs to this user. Windows is taken to know no owners. @param {fs.PathLike} path */
export function isOwn(path) {
  let owner;
  attempt(() => (owner = fs.lstatSync(path).uid));
  return WINDOWS || owner === process.geteuid?.();
}

/** Fills a kt_file_status. @param {Instance} wasm @param {number} address @param {() => fs.BigIntStats} stat */
function putStatus(wasm, address, stat) {
  wasm.bytes(address, 48).fill(0);
  return attempt(() => {
    const found = stat();
    const view = wasm.view(address);
    // On Windows, libuv 1.49 and 1.50 give one file different devices in stat and fstat.
    const longs = [WINDOWS ? 0n : found.dev, found.ino, found.size, found.mtimeNs];
    const words = [found.mode & 0o7777n, found.uid, found.gid, kindOf(found)];
    longs.forEach((value, i) => view.setBigUint64(8 * i, value, true));
    words.forEach((value, i) => view.setUint32(32 + 4 * i, Number(value), true));
  });
}

/** Lends the module a C string. @param {Instance} wasm @param {Buffer} text @param {(address: number) => number} use */
function lend(wasm, text, use) {
  const address = wasm.put(text);
  const answer = use(address);
  wasm.exports.free(address);
  return answer;
}

/** @param {Instance} wasm @param {number} place of a C string's address @param {Buffer} path */
function putPath(wasm, place, path) {
  const text = WINDOWS ? Buffer.from(String(path).replaceAll('\\', '/')) : path;
  lend(wasm, text, (address) => wasm.exports.keep(place, address));
}

/** @param {Int32Array} flags @param {number[]} columns @returns {Imports} */
function processCalls(flags, columns) {
  const { LC_ALL, LC_CTYPE, LANG } = process.env;
  return {
    kt_system_start: (args) => args,
    kt_system_catch_interrupts: () => Atomics.store(flags, CATCHING, 1),
    kt_system_interrupted: () => Atomics.load(flags, INTERRUPTED) !== 0,
    kt_system_pass_on_interrupt: () => {}, // the main thread does, once the program has ended
    kt_system_cores: () => Math.min(availableParallelism(), MOST_THREADS),
    kt_system_process_id: () => process.pid,
    kt_system_process_lives: (id) => !attempt(() => process.kill(id, 0), ['EPERM']),
    host_columns: (stream) => columns[stream],
    host_unicode: () => !WINDOWS && /utf-?8/i.test(LC_ALL || LC_CTYPE || LANG || ''),
  };
}

/** @param {Instance} wasm @returns {Imports} */
function nameCalls(wasm) {
  const path = (/** @type {number} */ address) => pathAt(wasm, address);
  return {
    kt_system_windows_paths: () => WINDOWS,
    kt_system_ignores_case: () => WINDOWS || process.platform === 'darwin',
    kt_system_status: (name, status) =>
      putStatus(wasm, status, () => fs.statSync(path(name), { bigint: true })),
    kt_system_writable: (name) => !attempt(() => fs.accessSync(path(name), fs.constants.W_OK)),
    kt_system_is_own: (name) => isOwn(path(name)),
    kt_system_real_path: (name, real) =>
      attempt(() => putPath(wasm, real, fs.realpathSync.native(path(name), 'buffer'))),
    kt_system_read_link: (name, target) =>
      attempt(() => putPath(wasm, target, fs.readlinkSync(path(name), 'buffer'))),
    kt_system_list: (folder, visit, user) =>
      attempt(() =>
        fs
          .readdirSync(path(folder), { encoding: 'buffer', withFileTypes: true })
          .forEach((entry) =>
            lend(wasm, entry.name, (name) => wasm.exports.tell(visit, user, name, kindOf(entry))),
          ),
      ),
    kt_system_rename: (from, to) => rename(path(from), path(to)),
    kt_system_remove: (name) => attempt(() => fs.unlinkSync(path(name))),
    kt_system_make_folder: (name) => attempt(() => fs.mkdirSync(path(name))),
    kt_system_remove_folder: (name) => attempt(() => fs.rmdirSync(path(name))),
    kt_system_flush_folder: (name) => (WINDOWS ? 0 : flushFolder(path(name))),
    kt_system_can_flush_disk: () => false,
    kt_system_flush_disk: () => ERRNO.ENOSYS,
  };
}

/** @param {number} file */
const flush = (file) => attempt(() => fs.fsyncSync(file), ['EINVAL', 'ENOTSUP']);

/** @param {Buffer} path */
function flushFolder(path) {
  let code = 0;
  const opened = attempt(() => {
    const folder = fs.openSync(path, 'r');
    code = flush(folder);
    fs.closeSync(folder);
  });
  return opened || code;
}

/** @param {number} file @param {DataView} status a kt_file_status */
function copyAccess(file, status) {
  const [mode, owner, group] = [32, 36, 40].map((offset) => status.getUint32(offset, true));
  // Only root may give a file away, but any member may give it to a group.
  const owned = [owner, -1].some((user) => !attempt(() => fs.fchownSync(file, user, group)));
  const noModes = ['EPERM', 'ENOTSUP', 'ENOSYS'];
  return attempt(() => fs.fchmodSync(file, owned ? mode : mode & 0o777), noModes);
}

/**
 * Repeats a read or a write while a non-blocking stream, as a parent process may hand down, is not
 * ready. Returns the bytes moved.
 * @param {() => number} transfer
 * @param {Int32Array} flags
 */
function whenReady(transfer, flags) {
  for (;;) {
    try {
      return transfer();
    } catch (/** @type {any} */ error) {
      if (error.code === 'EOF') return 0;
      if (error.code !== 'EAGAIN') throw error;
      if (Atomics.load(flags, INTERRUPTED)) throw failure('EINTR');
      sleep(1);
    }
  }
}

/** @param {Instance} wasm @param {Int32Array} flags @returns {Imports} */
function fileCalls(wasm, flags) {
  const path = (/** @type {number} */ address) => pathAt(wasm, address);
  /** @param {number} address @param {() => number} produce */
  const putWord = (address, produce) =>
    attempt(() => wasm.view(address).setUint32(0, produce(), true));
  const { O_RDONLY, O_WRONLY } = fs.constants;
  return {
    kt_system_stream: (stream) => stream,
    kt_system_open: (name, writing, handle) =>
      putWord(handle, () => fs.openSync(path(name), writing ? O_WRONLY : O_RDONLY)),
    kt_system_create: (name, mode, handle) =>
      putWord(handle, () => fs.openSync(path(name), 'wx', mode)),
    kt_system_handle_status: (file, status) =>
      putStatus(wasm, status, () => fs.fstatSync(file, { bigint: true })),
    kt_system_read: (file, data, size, count) => {
      const room = wasm.bytes(data, size).subarray(0, LARGEST_TRANSFER);
      wasm.view(count).setUint32(0, 0, true);
      return putWord(count, () => whenReady(() => fs.readSync(file, room), flags));
    },
    kt_system_write: (file, data, size) =>
      attempt(() => {
        for (let rest = wasm.bytes(data, size); rest.length > 0;) {
          const piece = rest.subarray(0, LARGEST_TRANSFER);
          rest = rest.subarray(whenReady(() => fs.writeSync(file, piece), flags));
        }
      }),
    kt_system_copy_access: (file, _name, status) => copyAccess(file, wasm.view(status)),
    kt_system_flush: flush,
    kt_system_close: (file) => attempt(() => fs.closeSync(file)),
    kt_system_map: () => 0,
    kt_system_unmap: () => {},
    kt_system_lock: (name, handle) => {
      const code = putWord(handle, () => lock(path(name)));
      if (code === ERRNO.EAGAIN) sleep(50);
      return code;
    },
    kt_system_unlock: (name, file) => attempt(() => unlock(path(name), file)),
  };
}

/**
 * @param {Instance} wasm
 * @param {Int32Array} flags
 * @param {number[]} columns for each standard stream, as host_columns returns them
 * @returns {Imports}
 */
export function systemOf(wasm, flags, columns) {
  return { ...processCalls(flags, columns), ...nameCalls(wasm), ...fileCalls(wasm, flags) };
}
