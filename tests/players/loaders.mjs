// The loaders of packed files, with a decoder built from the present sources.
import { buildDecoder } from '../../packaging/npm/decoder/build.mjs';

buildDecoder();

const FOLDER = '../../packaging/npm/package/loaders';
export const { keytrim: forThree } = await import(`${FOLDER}/three.js`);
export const { keytrim: forBabylon } = await import(`${FOLDER}/babylon.js`);
export const { unpack } = await import(`${FOLDER}/unpack.js`);
