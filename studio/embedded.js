// The files that build.mjs stores inside the page: WebAssembly, workers, the example and licences.

/** @param {string} name */
export async function embedded(name) {
  const text = document.querySelector(`script[data-file="${name}"]`)?.textContent;
  const packed = await (await fetch(`data:application/gzip;base64,${text}`)).blob();
  return new Response(packed.stream().pipeThrough(new DecompressionStream('gzip'))).blob();
}
