// The top of the page: what is open, the other files that could be, and what went wrong.
import { byId } from '../src/report/web/dom.js';
import { modelsIn } from './files.js';
import { open } from './open.js';
import { isBusy, set, state, watch } from './state.js';

const [models, rigs] = /** @type {HTMLSelectElement[]} */ ([byId('models'), byId('rigs')]);

/** @param {HTMLSelectElement} list @param {string[]} paths @param {string} chosen */
function offer(list, paths, chosen) {
  list.replaceChildren(...paths.map((path) => new Option(path || 'no rig', path)));
  list.value = chosen;
  list.hidden = paths.length < 2;
}

function drawOpened() {
  if (!state.opened) return;
  const { files, path, rig, source, example } = state.opened;
  const others = modelsIn(files).filter((other) => other !== rig);
  document.title = `${source.input.name} · keytrim studio`;
  byId('title').textContent = source.input.name;
  byId('example').hidden = !example;
  offer(models, others, path);
  offer(rigs, ['', ...state.opened.rigs], rig);
}

function drawStatus() {
  const { opening, opened, result, problem } = state;
  const first = opened && !result && isBusy() ? `Trimming ${opened.source.input.name}…` : '';
  byId('loading').textContent = opening ? `Opening ${opening}…` : first;
  byId('studio').ariaBusy = String(isBusy());
  byId('studio').inert = Boolean(opening);
  byId('problem').hidden = !problem;
  byId('problem-text').textContent = problem;
}

export function startHeader() {
  models.addEventListener('change', () => open(models.value, new Map(), { path: models.value }));
  rigs.addEventListener('change', () => {
    const path = state.opened?.path ?? '';
    open(path, new Map(), { path, rig: rigs.value });
  });
  byId('dismiss').addEventListener('click', () => set({ problem: '' }));
  // After a refusal, the lists go back to what is open.
  watch(() => [state.opened, state.opening], drawOpened);
  watch(() => [state], drawStatus);
}
