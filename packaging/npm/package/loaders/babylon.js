// An extension for Babylon.js's glTF loader: registerGLTFExtension('KEYTRIM_animation', true, keytrim).
import { decode, expand, NAME } from './decode.js';

/** The loader waits for this before it reads anything else. @param {any} loader */
export async function keytrim(loader) {
  const json = loader.gltf;
  const extension = json.extensions?.[NAME];
  if (extension) {
    const view = json.bufferViews[extension.bufferView];
    const data = await loader.loadBufferViewAsync(`/extensions/${NAME}/bufferView`, view);
    const stream = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    const { clips, words } = await decode(json, stream);
    json.animations = clips.map((clip, index) => ({
      ...expand(json, words, clip, (accessor, numbers, index) => {
        Object.assign(accessor, { index, _data: Promise.resolve(numbers.slice()) });
      }),
      index,
    }));
  }
  return { name: NAME, enabled: true, dispose() {} };
}
