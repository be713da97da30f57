// usage: node --expose-gc loading-page.mjs FILE.glb
// Stands in for a page: loads a file in three.js, less its images, which need a browser. Prints the
// milliseconds of the first load and of the fastest later one, and the bytes that one load keeps.
import { readFileSync } from 'node:fs';
import { Texture } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { keytrim } from '../packaging/npm/package/loaders/three.js';

const LOADS = 8;

const { buffer } = new Uint8Array(readFileSync(process.argv[2]));
const loader = new GLTFLoader()
  .setMeshoptDecoder(MeshoptDecoder)
  .register(keytrim)
  .register(() => ({ name: 'no images', loadTexture: async () => new Texture() }));

async function load() {
  const started = performance.now();
  const { scene, animations } = await loader.parseAsync(buffer, '');
  return { milliseconds: performance.now() - started, scene, animations };
}

/** Node frees array buffers a turn after it finds them dead. */
async function memory() {
  for (let i = 0; i < 2; i++)
    await new Promise((resolve) => setTimeout(resolve, 10, globalThis.gc?.()));
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

// A browser has these built in, where Node loads them at their first use.
await new Response(new Blob().stream().pipeThrough(new CompressionStream('gzip'))).arrayBuffer();

const times = [];
for (let i = 0; i < LOADS; i++) times.push((await load()).milliseconds);
const before = await memory();
const kept = await load();
const bytes = (await memory()) - before;
const tracks = kept.animations.flatMap((clip) => clip.tracks).length;
console.log(JSON.stringify({ first: times[0], later: Math.min(...times), bytes, tracks }));
