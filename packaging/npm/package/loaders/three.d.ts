/**
 * Lets three.js's GLTFLoader read files that `--pack` wrote: `loader.register(keytrim)`.
 * `gltf.animations` is then as for any file, and each track owns its arrays.
 */
export function keytrim(parser: object): { name: string };
