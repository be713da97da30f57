// What a result weighs, and what keytrim has to say about it.
import { errorCard, weightCard } from '../src/report/web/cards.js';
import { byId, element } from '../src/report/web/dom.js';
import { formatBytes, formatCount } from '../src/report/web/format.js';

/** @import { FileReport } from '../src/report/web/data.js' */
/** @import { Source } from './files.js' */

/** More would push the clips out of sight. */
const REMARKS_SHOWN = 2;

/** @param {Source} source @param {FileReport} file */
export function showTotals({ input, rig }, file) {
  const { before, after } = file;
  if (!before || !after) return;
  const cards = [
    weightCard('Keys', before.keys, after.keys, formatCount),
    weightCard('Animation', before.bytes, after.bytes, formatBytes),
    weightCard('Animation, gzipped', before.gzip_bytes, after.gzip_bytes, formatBytes),
    weightCard('Whole file', before.file_bytes, after.file_bytes, formatBytes),
    errorCard([file]),
  ];
  byId('totals').replaceChildren(...cards.flat());

  const missing = (rig ?? input).missingImages;
  const remarks = [
    missing.length && `Drawn without ${missing.join(', ')}. Drop the images here to see them.`,
    ...file.warnings,
    file.advice,
  ];
  const items = remarks.flatMap((text) =>
    text ? element('li', {}, text[0].toUpperCase() + text.slice(1)) : [],
  );
  const rest = items.splice(items.length > REMARKS_SHOWN + 1 ? REMARKS_SHOWN : items.length);
  const summary = element('summary', {}, `${rest.length} more`);
  const folded = element('li', {}, element('details', {}, summary, element('ul', {}, ...rest)));
  byId('remarks').replaceChildren(...items, rest.length ? folded : '');
}
