/** The decoder, gzipped and in base64. ../../decoder/build.mjs writes wasm.js. */
declare const packed: string;
export default packed;
