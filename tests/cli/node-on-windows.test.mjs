// The npm program's file calls on Windows, with stand-ins for Node's and for the module's memory.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { test } from 'node:test';

const { platform } = process;
Object.defineProperty(process, 'platform', { value: 'win32' });
const { systemOf } = await import('../../packaging/npm/package/system.js');
Object.defineProperty(process, 'platform', { value: platform });

const memory = new ArrayBuffer(96);
const wasm = {
  text: (path) => path,
  bytes: (address, size) => new Uint8Array(memory, address, size),
  view: (address) => new DataView(memory, address),
};
const system = systemOf(wasm, new Int32Array(2), []);

test('a path is given in the form that has no limit on its length', (t) => {
  const { mock } = t.mock.method(fs, 'mkdirSync', () => {});
  system.kt_system_make_folder('C:/a/b');
  assert.equal(String(mock.calls[0].arguments[0]), '\\\\?\\C:\\a\\b');
});

test('a rename is tried again while another program holds the file, and only then', (t) => {
  const codes = ['EPERM', 'EBUSY', undefined, 'ENOENT', undefined];
  t.mock.method(fs, 'renameSync', () => {
    const code = codes.shift();
    if (code) throw Object.assign(new Error(code), { code });
  });
  assert.equal(system.kt_system_rename('C:/a', 'C:/b'), 0);
  assert.notEqual(system.kt_system_rename('C:/a', 'C:/b'), 0);
  assert.equal(codes.length, 1);
});

test('a file is the same by name and by handle, whatever device libuv gives each', (t) => {
  const found = fs.statSync(process.execPath, { bigint: true });
  const on = (dev) => () => Object.assign(found, { dev });
  t.mock.method(fs, 'statSync', on(0x1234_5678_9abc_def0n));
  t.mock.method(fs, 'fstatSync', on(0x9abc_def0n));
  assert.equal(system.kt_system_status('C:/a', 0) + system.kt_system_handle_status(3, 48), 0);
  assert.deepEqual(wasm.bytes(0, 48), wasm.bytes(48, 48));
});
