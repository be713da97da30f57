#!/usr/bin/env node
// The command line. The program runs in a worker, because a thread that is inside WebAssembly
// cannot hear Ctrl+C, and an interrupted run has files to clear away. Each further thread of the
// program is another worker: see ../threads.c.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { gltfpackCalls } from './gltfpack-call.js';
import { Instance } from './instance.js';
import { CATCHING, INTERRUPTED, systemOf } from './system.js';

/**
 * @typedef {object} Program what all of its threads share
 * @property {WebAssembly.Module} module
 * @property {WebAssembly.Memory} memory
 * @property {Int32Array} flags
 * @property {number[]} columns
 * @property {boolean} quiet
 */
/** @typedef {{ args: string[] } | { worker: number, stackEnd: number }} Task */

const EXIT_FAILED = 2;
// In pages, as ../CMakeLists.txt links the module.
const MEMORY = { initial: 256, maximum: 65536, shared: true };

/** Dies of a signal, as a shell expects. @param {NodeJS.Signals} signal */
function dieOf(signal) {
  process.removeAllListeners(signal);
  process.kill(process.pid, process.platform === 'win32' ? 'SIGINT' : signal);
}

function supervise() {
  const flags = new Int32Array(new SharedArrayBuffer(8));
  /** @type {NodeJS.Signals | undefined} */
  let caught;
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => {
      if (!Atomics.load(flags, CATCHING)) dieOf(signal);
      caught = signal;
      Atomics.store(flags, INTERRUPTED, constants.signals[signal]);
    });
  }
  const columns = [
    isatty(0) ? 0 : -1,
    isatty(1) ? (process.stdout.columns ?? 0) : -1,
    isatty(2) ? (process.stderr.columns ?? 0) : -1,
  ];
  const module = new WebAssembly.Module(readFileSync(new URL('cli.wasm', import.meta.url)));
  const args = process.argv.slice(2);
  const quiet = args.includes('-q') || args.includes('--quiet');
  const program = { module, memory: new WebAssembly.Memory(MEMORY), flags, columns, quiet };
  startWorker(program, { args }).on('exit', (status) => {
    if (caught) dieOf(caught);
    process.exit(status);
  });
}

/** This thread starts them all, since only it is free to hear of a crash. @param {Program} program @param {Task} task */
function startWorker(program, task) {
  // Asking for the worker's streams keeps Node from opening this thread's, and making them
  // non-blocking. The program writes to the descriptors itself.
  const options = { stdout: true, stderr: true, trackUnmanagedFds: false };
  return new Worker(new URL(import.meta.url), { workerData: { program, task }, ...options })
    .on('message', (next) => startWorker(program, next))
    .on('error', (error) => {
      console.error(`keytrim: ${error.message}`);
      process.exit(EXIT_FAILED);
    });
}

/** @param {{ program: Program, task: Task }} job */
async function work({ program: { module, memory, flags, columns, quiet }, task }) {
  const wordAt = (/** @type {number} */ address) => new Int32Array(memory.buffer, address >>> 0, 1);
  /** @param {Instance} instance @returns {import('./instance.js').Imports} */
  const importsOf = (instance) => ({
    ...systemOf(instance, flags, columns),
    ...gltfpackCalls(instance, quiet),
    host_wait: (word, value) => Atomics.wait(wordAt(word), 0, value),
    host_wake: (word, count) => Atomics.notify(wordAt(word), 0, count),
    host_start_worker: (worker, stackEnd) => parentPort?.postMessage({ worker, stackEnd }),
  });
  const wasm = await Instance.create(module, importsOf, memory);
  if ('args' in task) {
    wasm.exports._initialize();
    process.exit(wasm.exports.run(task.args.length + 1, wasm.putTexts(['keytrim', ...task.args])));
  }
  // This learns of any growth that came while the memory was on its way here.
  memory.grow(0);
  wasm.exports.__stack_pointer.value = task.stackEnd;
  wasm.exports.serve(task.worker);
}

if (isMainThread) supervise();
else await work(workerData);
