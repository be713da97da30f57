// Trimming what is open with the settings as they are, and then filling in the chart of sizes.
import { unpackCharts, worstClip } from '../src/report/web/data.js';
import { budgetRefusal, restOf, withoutOptions } from './messages.js';
import {
  budgetOf,
  DEFAULT_SETTINGS,
  faultOf,
  optionsOf,
  ruleFault,
  tighterRules,
} from './settings.js';
import { CHARTED } from './slider.js';
import { set, state, watch } from './state.js';
import { downloadSize, trim } from './trimmer.js';

/** @import { TrimOptions } from '../packaging/npm/package/index.js' */
/** @import { Asset, Source } from './files.js' */
/** @import { Settings } from './settings.js' */
/** @import { Opened, Result } from './state.js' */
/** @typedef {(source: Source, output: Asset) => Promise<Result['scene']>} LoadScene */

/** A slider that is being dragged would otherwise start a worker at every stop. */
const SETTLE_MS = 60;
/** Each try at a budget that misses it leaves this much more room, as a share. */
const BUDGET_MARGIN = 0.002;

/** The data of a report's page. @param {string} html @returns {import('../src/report/web/data.js').Report} */
function readReport(html) {
  const opening = 'type="application/json">';
  const start = html.indexOf(opening) + opening.length;
  return JSON.parse(html.slice(start, html.indexOf('<', start)));
}

/** @param {Opened} opened @param {TrimOptions} options @param {AbortSignal} signal */
async function attempt({ source, kind }, options, signal) {
  const onProgress = (/** @type {number} */ progress) => set({ progress });
  const output = await trim(source, { ...options, report: true }, signal, onProgress);
  const download =
    kind === 'gltf' ? await downloadSize({ ...source.input, ...output }, signal) : output.data.size;
  return { options, output, download };
}

/**
 * keytrim fits the animation, so a first run finds what the rest leaves of the budget. gzip does not
 * add up exactly, and only the tolerance that is found tells which joints' rules are tighter.
 * @param {Opened} opened
 * @param {Settings} settings
 * @param {AbortSignal} signal
 */
async function fitBudget(opened, settings, signal) {
  const { budget } = settings;
  const { tolerance } = DEFAULT_SETTINGS;
  let made = await attempt(opened, optionsOf({ ...settings, tolerance }, opened), signal);
  const fit = {
    room: budget - restOf(opened, made),
    rules: tighterRules(settings, opened, Infinity),
  };
  while (fit.room > 0) {
    try {
      made = await attempt(opened, optionsOf(settings, opened, fit), signal);
    } catch (error) {
      if (/** @type {{ code?: string }} */ (error).code === 'NO_FIT') break;
      throw error;
    }
    const found = made.output.summary.tolerance ?? 0;
    const rules = tighterRules({ ...settings, joints: fit.rules }, opened, found);
    if (rules.length < fit.rules.length) fit.rules = rules;
    else if (made.download <= budget) return made;
    else fit.room = Math.floor((budget - restOf(opened, made)) * (1 - BUDGET_MARGIN));
  }
  throw new Error(budgetRefusal(opened, budget, restOf(opened, made)));
}

/** @param {Opened} opened @param {Settings} settings @param {LoadScene} load @param {AbortSignal} signal @returns {Promise<Result>} */
async function makeResult(opened, settings, load, signal) {
  const budget = budgetOf(settings, opened);
  const rules = opened.kind === 'curves' ? [] : settings.joints;
  const faults = rules.map((rule) => ruleFault(rule, opened));
  const fault = [budget ? '' : faultOf(settings.tolerance, opened), ...faults].find(Boolean);
  if (fault) throw new Error(fault);
  const made = await (budget
    ? fitBudget(opened, settings, signal)
    : attempt(opened, optionsOf(settings, opened), signal));
  const [file] = readReport(made.output.report ?? '').files;
  const charts = await Promise.all(file.charts.map(unpackCharts));
  const scene = await load(opened.source, { ...opened.source.input, ...made.output });
  return { ...made, settings, file, charts, scene };
}

/** @param {Opened} opened @param {Settings} settings @param {AbortSignal} signal */
async function chartSizes(opened, settings, signal) {
  for (const tolerance of CHARTED.filter((stop) => !state.sizes.has(stop))) {
    const options = optionsOf({ ...settings, tolerance }, opened);
    // What fails here only leaves a gap in the chart.
    const output = await trim(opened.source, options, signal).catch(() => undefined);
    if (signal.aborted) return;
    if (output) set({ sizes: new Map(state.sizes).set(tolerance, output.summary.after) });
  }
}

/** @param {Opened} opened @param {Settings} settings @param {LoadScene} load @param {AbortSignal} signal */
async function work(opened, settings, load, signal) {
  try {
    await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    if (state.result?.settings !== settings) {
      const result = await makeResult(opened, settings, load, signal);
      signal.throwIfAborted();
      // The clip on show stays from one result to the next, so that they can be compared.
      set({ result, clip: state.clip ?? worstClip(result.file)?.index });
    }
  } catch (error) {
    if (signal.aborted) return;
    set({ refusal: withoutOptions(/** @type {Error} */ (error).message), wanted: undefined });
  }
  await chartSizes(opened, settings, signal);
}

/** Work rests while another file is being opened. @param {LoadScene} load */
export function startWork(load) {
  let running = new AbortController();
  watch(
    () => [state.opened, state.settings, Boolean(state.opening)],
    () => {
      running.abort();
      running = new AbortController();
      if (state.opened && !state.opening) work(state.opened, state.settings, load, running.signal);
    },
  );
}
