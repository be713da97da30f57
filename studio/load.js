// Loads glTF with three.js's own loader and decoders, from files in memory and never the network.
import { VRMAnimationLoaderPlugin } from '@pixiv/three-vrm-animation';
import { VRMCoreLoaderPlugin } from '@pixiv/three-vrm-core';
import { VRMNodeConstraintLoaderPlugin } from '@pixiv/three-vrm-node-constraint';
import { LoadingManager } from 'three';
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js';
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js';
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js';
import { KTX2Loader } from 'three/addons/loaders/KTX2Loader.js';
import { keytrim } from '../packaging/npm/package/loaders/three.js';
import { embedded } from './embedded.js';
import { decodeUri } from './files.js';

/** @import { WebGLRenderer } from 'three' */
/** @import { GLTF, GLTFParser } from 'three/addons/loaders/GLTFLoader.js' */
/** @import { Asset } from './files.js' */

const DECODERS = [
  'draco_wasm_wrapper.js',
  'draco_decoder.wasm',
  'basis_transcoder.js',
  'basis_transcoder.wasm',
];

/** three.js plays no KHR_animation_pointer, so those that move a node become plain channels. @param {GLTFParser} parser */
const nodePointers = ({ json }) => ({
  name: 'KHR_animation_pointer',
  async beforeRoot() {
    for (const { target } of (json.animations ?? []).flatMap(
      (/** @type {any} */ a) => a.channels,
    )) {
      const pointer = target.extensions?.KHR_animation_pointer?.pointer;
      const match = /^\/nodes\/(\d+)\/(translation|rotation|scale|weights)$/.exec(pointer);
      if (match) Object.assign(target, { node: Number(match[1]), path: match[2] });
    }
  },
});

/** three.js has dropped these materials, and would draw them as white metal. @param {GLTFParser} parser */
const specularGlossiness = ({ json }) => ({
  name: 'KHR_materials_pbrSpecularGlossiness',
  async beforeRoot() {
    for (const material of json.materials ?? []) {
      const own = material.extensions?.KHR_materials_pbrSpecularGlossiness;
      if (!own) continue;
      material.pbrMetallicRoughness = {
        baseColorFactor: own.diffuseFactor,
        baseColorTexture: own.diffuseTexture,
        metallicFactor: 0,
        roughnessFactor: own.specularGlossinessTexture ? 0.6 : 1 - (own.glossinessFactor ?? 1) / 2,
      };
    }
  },
});

/** The KTX2 loader has a manager of its own, which knows no images. @param {GLTFParser} parser */
const imageUrls = ({ json, options }) => ({
  name: 'image URLs',
  async beforeRoot() {
    for (const image of json.images ?? []) image.uri &&= options.manager.resolveURL(image.uri);
  },
});

/** Serves files to three.js by URI, and nothing else. @param {Iterable<[string, Blob]>} files */
function serve(files) {
  const urls = new Map([...files].map(([uri, blob]) => [uri, URL.createObjectURL(blob)]));
  const manager = new LoadingManager().setURLModifier((url) =>
    /^(data|blob):/i.test(url) ? url : (urls.get(decodeUri(url)) ?? 'data:,'),
  );
  return { manager, close: () => urls.forEach((url) => URL.revokeObjectURL(url)) };
}

export class Loader {
  #decoders;

  /** @param {WebGLRenderer} renderer */
  constructor(renderer) {
    const files = DECODERS.map(
      async (name) => /** @type {[string, Blob]} */ ([`/${name}`, await embedded(name)]),
    );
    this.#decoders = Promise.all(files)
      .then(serve)
      .then(({ manager }) => ({
        draco: new DRACOLoader(manager).setDecoderPath('/'),
        ktx2: new KTX2Loader(manager).setTranscoderPath('/').detectSupport(renderer),
      }));
  }

  /**
   * @param {Asset} asset
   * @param {GLTF} [twin] a file with the same materials, which saves decoding its textures again
   */
  async load({ data, buffers, images }, twin) {
    const { draco, ktx2 } = await this.#decoders;
    const { manager, close } = serve([...buffers, ...images]);
    const loader = new GLTFLoader(manager)
      .setDRACOLoader(draco)
      .setKTX2Loader(ktx2)
      .setMeshoptDecoder(MeshoptDecoder)
      .register(keytrim)
      .register(nodePointers)
      .register(imageUrls)
      .register(specularGlossiness)
      .register((parser) => new VRMCoreLoaderPlugin(parser))
      .register((parser) => new VRMNodeConstraintLoaderPlugin(parser))
      .register((parser) => new VRMAnimationLoaderPlugin(parser));
    if (twin) {
      loader.register(() => ({
        name: 'shared materials',
        loadMaterial: (index) => twin.parser.getDependency('material', index),
      }));
    }
    return loader.parseAsync(await data.arrayBuffer(), '').finally(close);
  }
}
