#!/usr/bin/env node
// usage: gltf.mjs BEFORE AFTER [--tolerance DISTANCE] [--planted SHARE] [--drop-rest]
import { parseArgs } from 'node:util';
import { Asset } from './gltf/asset.mjs';
import { judge } from './gltf/verdict.mjs';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    tolerance: { type: 'string', default: '0' },
    planted: { type: 'string', default: '0.25' },
    'drop-rest': { type: 'boolean', default: false },
  },
});
const options = {
  tolerance: Number(values.tolerance),
  planted: Number(values.planted),
  dropRest: values['drop-rest'],
};
if (positionals.length !== 2 || !(options.tolerance >= 0 && options.planted >= 0)) {
  console.error(
    'usage: gltf.mjs BEFORE AFTER [--tolerance DISTANCE] [--planted SHARE] [--drop-rest]',
  );
  process.exit(2);
}
const report = await judge(...positionals.map(Asset.open), options);
console.log(JSON.stringify(report));
process.exit(report.faults.length ? 1 : 0);
