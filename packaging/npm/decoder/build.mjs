// usage: build.mjs [FOLDER]
// Builds the packed stream's decoder to WebAssembly, as FOLDER/wasm.js for the loaders beside it.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';

const SOURCE = fileURLToPath(new URL('../../../src/pack/decoder/unpack.c', import.meta.url));
const LOADERS = fileURLToPath(new URL('../package/loaders', import.meta.url));
const FLAGS = [
  ...['--target=wasm32', '-std=c99', '-Oz', '-ffreestanding', '-fbuiltin', '-nostdlib'],
  ...['-mbulk-memory', '-mnontrapping-fptoint', '-fuse-ld=lld'],
  '-Wl,--no-entry,--strip-all,--compress-relocations,--stack-first',
  '-Wl,--export=kt_unpack,--export=kt_unpack_size',
];

/** @param {string} [folder] */
export function buildDecoder(folder = LOADERS) {
  const scratch = mkdtempSync(join(tmpdir(), 'keytrim-decoder-'));
  try {
    const module = join(scratch, 'unpack.wasm');
    execFileSync('clang-19', [...FLAGS, SOURCE, '-o', module], { stdio: 'inherit' });
    const text = gzipSync(readFileSync(module), { level: 9 }).toString('base64');
    // Tests build it side by side, and none may read half a file.
    const unfinished = join(folder, `wasm.js.${process.pid}`);
    writeFileSync(unfinished, `export default '${text}';\n`);
    renameSync(unfinished, join(folder, 'wasm.js'));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) buildDecoder(process.argv[2]);
