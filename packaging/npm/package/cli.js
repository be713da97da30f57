#!/usr/bin/env node
// The command line. The program runs in a worker, because a thread that is inside WebAssembly
// cannot hear Ctrl+C, and an interrupted run has files to clear away.
import { readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { isMainThread, Worker, workerData } from 'node:worker_threads';
import { Instance } from './instance.js';
import { CATCHING, INTERRUPTED, systemOf } from './system.js';

const EXIT_FAILED = 2;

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
  // Asking for the worker's streams keeps Node from opening this thread's, and making them
  // non-blocking. The program writes to the descriptors itself.
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { args: process.argv.slice(2), flags, columns },
    stdout: true,
    stderr: true,
    trackUnmanagedFds: false,
  });
  let crashed = false;
  worker.on('error', (error) => {
    crashed = true;
    console.error(`keytrim: ${error.message}`);
  });
  worker.on('exit', (status) => {
    process.exitCode = crashed ? EXIT_FAILED : status;
    if (caught) dieOf(caught);
  });
}

/** @param {{ args: string[], flags: Int32Array, columns: number[] }} job */
async function work({ args, flags, columns }) {
  const module = new WebAssembly.Module(readFileSync(new URL('cli.wasm', import.meta.url)));
  const wasm = await Instance.start(module, (instance) => systemOf(instance, flags, columns));
  process.exit(wasm.exports.run(args.length + 1, wasm.putTexts(['keytrim', ...args])));
}

if (isMainThread) supervise();
else await work(workerData);
