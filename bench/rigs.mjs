// Times --find-rigs on a project of many clips and prefabs, beside the same run without a search.
import { KEYTRIM, temporaryFolder, writeFiles } from '../tests/support/program.mjs';
import { asset, baked } from '../tests/unity/clip.mjs';
import { controller, prefab, withMetas } from '../tests/unity/prefab.mjs';
import { count, digits, fastest, table } from './measure.mjs';

const CHARACTERS = 5000;
const JOINTS = 20;

/**
 * A chain of joints that ends in a nested prefab. All characters share their names but for one, so
 * the first steps of every path fit every prefab. The odd ones have no controller.
 * @param {number} n
 */
function character(n) {
  const names = Array.from({ length: JOINTS }, (_, i) => (i === 2 ? `Own${n}` : `Joint${i}`));
  const chain = names.reduceRight(
    (child, name) => ({ name, position: [0, 0.1 + n * 1e-5, 0], children: [child] }),
    /** @type {Parameters<typeof prefab>[0]} */ ({ source: 'Prop.prefab' }),
  );
  const keys = baked(10, (t) => [0, 0, Math.sin(t), Math.cos(t)]);
  const rotation = [1, 4].map((depth) => ({ path: names.slice(0, depth).join('/'), keys }));
  const [stem, referred] = [`Assets/${n % 50}/${n}`, n % 2 === 0];
  return withMetas({
    [`${stem}.anim`]: asset({ rotation }),
    [`${stem}.prefab`]: prefab({
      name: 'Root',
      controller: referred ? `${n}.controller` : undefined,
      children: [chain],
    }),
    ...(referred && { [`${stem}.controller`]: controller([`${n}.anim`]) }),
  });
}

export function rigs() {
  const folder = temporaryFolder(withMetas({ 'Assets/Prop.prefab': prefab({ name: 'Prop' }) }));
  for (let n = 0; n < CHARACTERS; n++) writeFiles(folder, character(n));
  const rows = [[], ['--find-rigs', '--tolerance', '1mm']].map((flags) => {
    const cost = fastest(KEYTRIM, [`${folder}/Assets`, ...flags]);
    const work = flags.length
      ? `The same with \`${flags.join(' ')}\``
      : `${count(CHARACTERS)} clips and as many prefabs, without loss`;
    return [work, digits(cost.seconds), digits(cost.cpu), count(cost.megabytes)];
  });
  return table(['Work', 'Seconds', 'CPU seconds', 'Peak MB'], rows);
}
