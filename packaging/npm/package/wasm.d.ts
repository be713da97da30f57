/** keytrim.wasm, gzipped and in base64. ../pack writes wasm.js. */
declare const packed: string;
export default packed;
