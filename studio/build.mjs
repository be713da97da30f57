// Joins the studio's markup, styles, scripts and WebAssembly into one page that loads nothing.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { buildSync } from 'esbuild';
import { figure } from '../examples/figure/figure.mjs';
import { buildDecoder } from '../packaging/npm/decoder/build.mjs';

if (process.argv.length !== 6) {
  console.error('usage: node build.mjs keytrim.wasm LICENSES-FOLDER VERSION OUT.html');
  process.exit(2);
}
const [wasm, licenses, version, output] = process.argv.slice(2);
const root = fileURLToPath(new URL('..', import.meta.url));
const read = (/** @type {string} */ path) => readFileSync(join(root, path), 'utf8');

/** The npm packages whose code is in the page. @type {Set<string>} */
const packages = new Set();

/** @param {string} entry @param {'esm' | 'iife'} [format] */
function bundle(entry, format) {
  const { outputFiles, metafile } = buildSync({
    absWorkingDir: root,
    entryPoints: [`studio/${entry}`],
    bundle: true,
    minify: true,
    format,
    metafile: true,
    write: false,
  });
  for (const path of Object.keys(metafile.inputs)) {
    const [folder] = path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/) ?? [];
    if (folder) packages.add(folder);
  }
  return outputFiles[0].text;
}

function licenseText() {
  const paths = [
    join(root, 'LICENSE'),
    join(root, 'studio/NOTICE'),
    ...[...packages].sort().map((folder) => join(root, folder, 'LICENSE')),
    ...readdirSync(licenses).map((name) => join(licenses, name)),
  ];
  const title = (/** @type {string} */ path) => path.split('node_modules/')[1] ?? basename(path);
  return paths.map((path) => `==== ${title(path)}\n\n${readFileSync(path, 'utf8')}`).join('\n\n');
}

buildDecoder();
const [script, styles] = [bundle('main.js', 'esm'), bundle('studio.css')];
const decoders = [
  'draco/gltf/draco_wasm_wrapper.js',
  'draco/gltf/draco_decoder.wasm',
  'basis/basis_transcoder.js',
  'basis/basis_transcoder.wasm',
].map((path) => join(root, 'node_modules/three/examples/jsm/libs', path));
const files = {
  'keytrim.wasm': readFileSync(wasm),
  'worker.js': bundle('worker.js', 'iife'),
  'figure.glb': figure().glb(),
  ...Object.fromEntries(decoders.map((path) => [basename(path), readFileSync(path)])),
  'licenses.txt': licenseText(),
};
const stored = Object.entries(files).map(([name, content]) => {
  const text = gzipSync(content, { level: 9 }).toString('base64');
  return `<script type="application/gzip" data-file="${name}">${text}</script>\n`;
});

// A function as the replacement keeps each `$` in it as it is.
const page = read('studio/page.html')
  .replace('<span id="version">', `$&${version}`)
  .replace('<link rel="stylesheet" href="studio.css" />', () => `<style>${styles}</style>`)
  .replace(
    '<script type="module" src="main.js">',
    () => `${stored.join('')}<script type="module">${script}`,
  );
writeFileSync(output, page);
