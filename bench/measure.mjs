// Timing processes, and printing figures as Markdown.
import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ROOT } from '../tests/support/program.mjs';

/**
 * @typedef {object} Cost
 * @property {number} seconds by the clock
 * @property {number} cpu seconds, user and system
 * @property {number} megabytes peak resident memory
 */

// Bash gives times to the millisecond, and GNU time the memory.
const TIMER = 'TIMEFORMAT="%3R %3U %3S"; time /usr/bin/time -f %M "$@" >/dev/null';

/** Runs a command that must succeed. @param {string} command @param {string[]} args @returns {Cost} */
export function timed(command, args) {
  const { status, stderr } = spawnSync('bash', ['-c', TIMER, 'bash', command, ...args], {
    encoding: 'utf8',
    env: { ...process.env, LC_ALL: 'C' },
    maxBuffer: 2 ** 30,
  });
  if (status !== 0) throw new Error(`${command} ${args.join(' ')} failed:\n${stderr}`);
  const [kilobytes, seconds, user, system] = stderr.trim().split(/\s+/).slice(-4).map(Number);
  return { seconds, cpu: user + system, megabytes: kilobytes / 1024 };
}

/**
 * The least of each cost over three runs, or fewer once they have taken `patience` seconds.
 * @param {string} command
 * @param {string[]} args
 * @returns {Cost}
 */
export function fastest(command, args, patience = 3) {
  /** @type {Cost[]} */
  const runs = [];
  for (let spent = 0; runs.length < 3 && spent < patience; spent += runs[runs.length - 1].seconds) {
    runs.push(timed(command, args));
  }
  const least = (/** @type {keyof Cost} */ cost) => Math.min(...runs.map((run) => run[cost]));
  return { seconds: least('seconds'), cpu: least('cpu'), megabytes: least('megabytes') };
}

let hasNpm = false;

/** Builds the npm package, once, and returns the folder that it was packed from. */
export function buildNpm() {
  if (!hasNpm) execFileSync(join(ROOT, 'packaging/dist'), ['npm'], { stdio: ['ignore', 2, 2] });
  hasNpm = true;
  return join(ROOT, 'build/dist/stage/npm');
}

/** A whole number, with commas. @param {number} number */
export const count = (number) => Math.round(number).toLocaleString('en-US');

/** A measurement, to three significant digits. @param {number} number */
export const digits = (number) => number.toLocaleString('en-US', { maximumSignificantDigits: 3 });

/**
 * A Markdown table. Columns that hold figures are set to the right.
 * @param {string[]} head
 * @param {(string | number)[][]} rows
 */
export function table(head, rows) {
  const rule = head.map((_, c) =>
    c && rows.some((row) => /^\d/.test(`${row[c]}`)) ? '--:' : '---',
  );
  return [head, rule, ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** keytrim's three speeds, by the flags that choose them. @type {Record<string, string[]>} */
export const MODES = {
  Lossless: [],
  '`--tolerance 0.1%`': ['--tolerance', '0.1%'],
  'with `--meshopt` too': ['--tolerance', '0.1%', '--meshopt'],
};
