/**
 * Turns a GLB that `--pack` wrote into a standard one with the same keys, for any player. Any other
 * GLB comes back as it is. Rejects if the file is cut short or corrupt.
 */
export function unpack(glb: ArrayBuffer | ArrayBufferView): Promise<Uint8Array>;
