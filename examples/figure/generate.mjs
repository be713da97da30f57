// Writes the example figure. It needs Node.js, and no package.
import { writeFileSync } from 'node:fs';
import { figure } from './figure.mjs';

if (process.argv.length !== 3) {
  console.error('usage: node generate.mjs OUT.glb');
  process.exit(2);
}
writeFileSync(process.argv[2], figure().glb());
