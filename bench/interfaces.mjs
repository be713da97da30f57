// Every feature through every interface, as a multiple of a plain run of the native program.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { buildSync } from 'esbuild';
import { build } from 'vite';
import { launchBrowser } from '../tests/support/browser.mjs';
import { KEYTRIM, ROOT, temporaryFolder } from '../tests/support/program.mjs';
import { featuresFor } from './features.mjs';
import { buildNpm, digits, fastest, table } from './measure.mjs';

/**
 * @typedef {import('./features.mjs').Feature} Feature
 * @typedef {(feature: Feature) => Promise<number | undefined> | number | undefined} Timer
 *   the seconds that a feature takes, if the interface has it
 */

const PATIENCE = 1;
const ratio = (/** @type {number} */ number) =>
  number.toLocaleString('en-US', { maximumSignificantDigits: 2 });

/** The least of three times, or of fewer once they add up to PATIENCE. @param {() => Promise<number>} time */
async function least(time) {
  const times = [await time()];
  while (times.length < 3 && times.reduce((a, b) => a + b) < PATIENCE) times.push(await time());
  return Math.min(...times);
}

/** @param {() => Promise<unknown>} work */
const clocked = (work) =>
  least(async () => {
    const started = performance.now();
    await work();
    return (performance.now() - started) / 1000;
  });

/** @param {string} program @returns {Timer} */
function commandLine(program) {
  const folder = temporaryFolder();
  /** @type {(option: [string, unknown]) => string} */
  const flagOf = ([name, value]) => {
    if (name === 'exactGzip') return '--json';
    if (name === 'report') return `--report=${folder}/report.html`;
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    return typeof value === 'boolean' ? `--${value ? '' : 'no-'}${flag}` : `--${flag}=${value}`;
  };
  return ({ input, options = {}, compared, added }) => {
    if (options.gltfpack && program === KEYTRIM) return undefined;
    const files = compared ? ['compare', input, compared] : [input, '-o', `${folder}/`];
    const flags = Object.entries({ ...options, ...(added && { addClips: added }) }).map(flagOf);
    return fastest(program, [...files, ...flags], PATIENCE).seconds;
  };
}

/** @returns {Timer} */
function library() {
  const [program, folder] = [join(temporaryFolder(), 'call'), dirname(KEYTRIM)];
  const link = [`-I${ROOT}/include`, `-L${folder}`, `-Wl,-rpath,${folder}`, '-lkeytrim'];
  execFileSync(process.env.CC ?? 'cc', ['-O2', join(ROOT, 'bench/call.c'), '-o', program, ...link]);
  return ({ input, call: [name, ...rest] = [] }) => {
    const words = [availableParallelism(), name, input, ...rest].map(String);
    return name ? least(async () => Number(execFileSync(program, words))) : undefined;
  };
}

/** @param {string} folder of the npm package @returns {Promise<Timer>} */
async function module(folder) {
  const { trim, compare } = await import(pathToFileURL(join(folder, 'node.js')).href);
  return ({ input, options, compared, added }) => {
    const [bytes, other] = [input, compared ?? added ?? input].map((path) => readFileSync(path));
    const all = { exactGzip: false, ...options, addClips: added && [{ name: 'a', data: other }] };
    return clocked(() => (compared ? compare(bytes, other, all) : trim(bytes, all)));
  };
}

/** A whole build, with an empty cache. @param {string} folder of the npm package @returns {Promise<Timer>} */
async function vite(folder) {
  const { keytrim } = await import(pathToFileURL(join(folder, 'vite/plugin.js')).href);
  return ({ input, options, vite: has }) => {
    if (!has) return undefined;
    const root = temporaryFolder({ 'index.html': '', 'public/model.glb': readFileSync(input) });
    const cacheDir = join(root, 'cache');
    return clocked(() => {
      rmSync(cacheDir, { recursive: true, force: true });
      return build({ root, cacheDir, logLevel: 'silent', plugins: [keytrim(options)] });
    });
  };
}

/** The studio's worker, in Chromium. @param {import('playwright-core').Page} page @param {string} folder of the npm package @returns {Promise<Timer>} */
async function studio(page, folder) {
  const entryPoints = [join(ROOT, 'studio/worker.js')];
  const [{ text }] = buildSync({ entryPoints, bundle: true, write: false }).outputFiles;
  await page.setContent('<input type="file">');
  await page.setInputFiles('input', join(folder, 'keytrim.wasm'));
  const started = await page.evaluateHandle(async (script) => {
    const [wasm] = document.querySelector('input')?.files ?? [];
    const module = await WebAssembly.compile(await wasm.arrayBuffer());
    return { module, worker: new Worker(URL.createObjectURL(new Blob([script]))) };
  }, text);
  return async ({ input, options, studio: has }) => {
    if (!has) return undefined;
    await page.setInputFiles('input', input);
    return clocked(() =>
      started.evaluate(
        ({ module, worker }, options) =>
          new Promise((resolve, reject) => {
            worker.onmessage = ({ data: { result, failure } }) =>
              failure ? reject(new Error(failure.message)) : result && resolve(undefined);
            const data = document.querySelector('input')?.files?.[0];
            worker.postMessage({ module, source: { input: { data } }, options });
          }),
        { exactGzip: false, ...options },
      ),
    );
  };
}

/** @param {Record<string, Timer>} timers */
async function timeAll(timers) {
  const inputs = [featuresFor('small'), featuresFor('large')];
  const native = (/** @type {Feature} */ feature) => Number(timers.keytrim(feature));
  const plain = inputs.map(([first]) => native(first));
  const rows = [];
  for (const [i, { label }] of inputs[0].entries()) {
    const row = [label];
    for (const time of Object.values(timers)) {
      const [small, large] = [await time(inputs[0][i]), await time(inputs[1][i])];
      row.push(small && large ? `${ratio(small / plain[0])}/${ratio(large / plain[1])}` : '–');
    }
    rows.push(row);
  }
  const [small, large] = plain.map((seconds) => digits(1000 * seconds));
  const caption = `Small/large input, over the first row's native ${small} ms and ${large} ms:`;
  return `${caption}\n\n${table(['Feature', ...Object.keys(timers)], rows)}`;
}

/** The module's `trim`, with its defaults, on the long take. @param {import('./corpus.mjs').Corpus} corpus @param {Record<string, Timer>} timers */
async function takeLine(corpus, timers) {
  const { path: input, label } = corpus.take(600);
  const native = Number(timers.keytrim({ label, input, options: { tolerance: '0.1%' } }));
  const times = [];
  for (const [name, more] of /** @type {const} */ ([
    ['keytrim', { exactGzip: true }],
    ['keytrim', { report: true }],
    ['keytrim', { tolerance: undefined, maxGzip: 2_000_000 }],
    ['`trim()`', { exactGzip: true }],
  ])) {
    const options = JSON.parse(JSON.stringify({ tolerance: '0.1%', ...more }));
    times.push(ratio(Number(await timers[name]({ label, input, options })) / native));
  }
  return `On ${label}, \`--json\` takes ${times[0]} times a plain run, \`--report\` ${times[1]}, \`--max-gzip 2M\` ${times[2]} and \`trim()\` ${times[3]}.`;
}

/** @param {import('./corpus.mjs').Corpus} corpus */
export async function interfaces(corpus) {
  const folder = buildNpm();
  const browser = await launchBrowser();
  try {
    const timers = {
      keytrim: commandLine(KEYTRIM),
      C: library(),
      npx: commandLine(join(folder, 'cli.js')),
      '`trim()`': await module(folder),
      Vite: await vite(folder),
      Studio: await studio(await browser.newPage(), folder),
    };
    return `${await timeAll(timers)}\n\n${await takeLine(corpus, timers)}`;
  } finally {
    await browser.close();
  }
}
