// What a result weighs, and what keytrim has to say about it.
import { errorCard, weightCard } from '../src/report/web/cards.js';
import { byId, element } from '../src/report/web/dom.js';
import { formatBytes, formatCount } from '../src/report/web/format.js';
import { remarksOf } from './messages.js';
import { state, watch } from './state.js';

/** @import { Opened, Result } from './state.js' */

/** More would push the clips out of sight. */
const REMARKS_SHOWN = 2;

/** @param {Opened} opened @param {Result} result */
function cardsOf(opened, { file, output, download }) {
  const { before, after } = output.summary;
  const gltf = opened.kind === 'gltf';
  return [
    weightCard('Keys', [before.keys, after.keys], formatCount),
    gltf
      ? weightCard('Animation, gzipped', [before.gzip_bytes, after.gzip_bytes], formatBytes)
      : weightCard('Animation', [before.bytes, after.bytes], formatBytes),
    weightCard('File', [before.file_bytes, after.file_bytes], formatBytes),
    gltf ? weightCard('Download, gzipped', [opened.download, download], formatBytes) : [],
    errorCard([file]),
  ].flat();
}

/** @param {string[]} remarks */
function remarkItems(remarks) {
  const items = remarks.map((text) => element('li', {}, text));
  const rest = items.splice(items.length > REMARKS_SHOWN + 1 ? REMARKS_SHOWN : items.length);
  const summary = element('summary', {}, `${rest.length} more`);
  const folded = element('li', {}, element('details', {}, summary, element('ul', {}, ...rest)));
  return rest.length ? [...items, folded] : items;
}

function drawResult() {
  const { opened, result } = state;
  byId('totals').replaceChildren(...(opened && result ? cardsOf(opened, result) : []));
  byId('remarks').replaceChildren(
    ...remarkItems(opened && result ? remarksOf(opened, result) : []),
  );
}

export const startResults = () => watch(() => [state.result], drawResult);
