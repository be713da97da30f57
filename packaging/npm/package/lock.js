// The journal's lock: the same one that the native program takes, which ends with the process.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';

// Node has no flock, and no names for the flags with which open() takes one on these systems.
/** @type {Partial<Record<NodeJS.Platform, number>>} */
const OPEN_LOCKED = { win32: 0x10000000, darwin: 0x24, freebsd: 0x24, openbsd: 0x24 };

/** @param {string} code */
export const failure = (code) => Object.assign(new Error(code), { code });

/**
 * A lock belongs to the open file, so it outlasts the flock command that was lent the descriptor.
 * @param {number} file
 */
function flock(file) {
  const { status, error } = spawnSync('flock', ['-xn', '0'], { stdio: [file, 'ignore', 'ignore'] });
  if (status !== 0) throw failure(error || status !== 1 ? 'ENOLCK' : 'EAGAIN');
}

/** Returns the locked descriptor. Throws EAGAIN if another process has the lock. @param {Buffer} path */
export function lock(path) {
  const { O_RDWR, O_CREAT, O_NOFOLLOW = 0 } = fs.constants;
  const locking = OPEN_LOCKED[process.platform] ?? 0;
  let file;
  try {
    file = fs.openSync(path, O_RDWR | O_CREAT | O_NOFOLLOW | locking);
    if (!locking) flock(file);
    // The last holder may have removed the file in between.
    const named = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
    if (named?.ino !== fs.fstatSync(file, { bigint: true }).ino) throw failure('EAGAIN');
    return file;
  } catch (/** @type {any} */ error) {
    if (file !== undefined) fs.closeSync(file);
    throw error.code === 'EBUSY' ? failure('EAGAIN') : error;
  }
}

/** Removes the lock's file too. @param {Buffer} path @param {number} file */
export function unlock(path, file) {
  // Windows cannot remove a locked file, and so cannot remove the next holder's either.
  const closeFirst = process.platform === 'win32';
  if (closeFirst) fs.closeSync(file);
  try {
    fs.unlinkSync(path);
  } finally {
    if (!closeFirst) fs.closeSync(file);
  }
}
