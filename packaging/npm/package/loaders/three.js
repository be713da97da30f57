// A plug-in for three.js's GLTFLoader: loader.register(keytrim).
import { expand, NAME, sizeOf } from './decode.js';

/** @param {any} parser */
export function keytrim(parser) {
  const { json } = parser;
  const extension = json.extensions?.[NAME];
  return {
    name: NAME,

    // The parser then makes its clips as from any file, so other plug-ins see nothing new.
    async beforeRoot() {
      if (!extension) return;
      const stream = await parser.getDependency('bufferView', extension.bufferView);
      await expand(json, new Uint8Array(stream), ({ type }, numbers, index) => {
        parser.cache.add(`accessor:${index}`, { array: numbers.slice(), itemSize: sizeOf(type) });
      });
    },

    // three.js changes keys in place, as when it makes a clip additive.
    /** @param {any} gltf */
    afterRoot({ animations }) {
      const seen = new Set();
      const own = (/** @type {Float32Array} */ array) =>
        seen.has(array) ? array.slice() : (seen.add(array), array);
      for (const { tracks } of extension ? animations : []) {
        for (const track of tracks) {
          track.times = own(track.times);
          track.values = own(track.values);
        }
        seen.clear();
      }
      return null;
    },
  };
}
