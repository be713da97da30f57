// Reads a .glb or .gltf into its JSON plus accessors decoded to doubles.
// @ts-nocheck
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import draco3d from 'draco3dgltf';
import { MeshoptDecoder } from 'meshoptimizer';

await MeshoptDecoder.ready;
const draco = await draco3d.createDecoderModule();

export const WIDTH = { SCALAR: 1, VEC2: 2, VEC3: 3, VEC4: 4, MAT2: 4, MAT3: 9, MAT4: 16 };
export const COMPONENT = {
  5120: { size: 1, get: 'getInt8', unit: 127 },
  5121: { size: 1, get: 'getUint8', unit: 255 },
  5122: { size: 2, get: 'getInt16', unit: 32767 },
  5123: { size: 2, get: 'getUint16', unit: 65535 },
  5125: { size: 4, get: 'getUint32' },
  5126: { size: 4, get: 'getFloat32' },
};

export const meshoptOf = (view) =>
  view.extensions?.EXT_meshopt_compression ?? view.extensions?.KHR_meshopt_compression;

export class Asset {
  #buffers = [];
  #views = [];
  #accessors = [];

  static open(path) {
    return new Asset(readFileSync(path), dirname(path));
  }

  constructor(bytes, folder = '.') {
    this.bytes = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    this.folder = folder;
    let text = this.bytes;
    if (this.bytes.toString('latin1', 0, 4) === 'glTF') {
      const end = 20 + this.bytes.readUInt32LE(12);
      text = this.bytes.subarray(20, end);
      if (end + 8 <= this.bytes.length)
        this.chunk = this.bytes.subarray(end + 8, end + 8 + this.bytes.readUInt32LE(end));
    }
    this.json = JSON.parse(
      text
        .toString()
        .replace(/^\uFEFF/, '')
        .replace(/\0+$/, ''),
    );
  }

  resource(uri) {
    if (uri.startsWith('data:')) return Buffer.from(uri.slice(uri.indexOf(',') + 1), 'base64');
    return readFileSync(join(this.folder, decodeURIComponent(uri)));
  }

  /** The bytes of a buffer view as they lie in the file, compressed or not. */
  stored(index) {
    const view = this.json.bufferViews[index];
    const { buffer, byteOffset = 0, byteLength } = meshoptOf(view) ?? view;
    const { uri } = this.json.buffers[buffer];
    this.#buffers[buffer] ??= uri === undefined ? this.chunk : this.resource(uri);
    return this.#buffers[buffer].subarray(byteOffset, byteOffset + byteLength);
  }

  view(index) {
    const packed = meshoptOf(this.json.bufferViews[index]);
    if (!packed) return this.stored(index);
    if (!this.#views[index]) {
      const { count, byteStride, mode, filter } = packed;
      this.#views[index] = Buffer.alloc(count * byteStride);
      MeshoptDecoder.decodeGltfBuffer(
        this.#views[index],
        count,
        byteStride,
        this.stored(index),
        mode,
        filter,
      );
    }
    return this.#views[index];
  }

  #read({ bufferView, byteOffset = 0 }, count, width, componentType, normalized) {
    const out = new Float64Array(count * width);
    if (bufferView === undefined) return out;
    const { size, get, unit } = COMPONENT[componentType];
    const bytes = this.view(bufferView);
    const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    const stride = this.json.bufferViews[bufferView].byteStride || size * width;
    for (let i = 0; i < count; i++)
      for (let c = 0; c < width; c++) {
        const value = data[get](byteOffset + i * stride + c * size, true);
        out[i * width + c] = normalized && unit ? Math.max(value / unit, -1) : value;
      }
    return out;
  }

  accessor(index) {
    if (this.#accessors[index]) return this.#accessors[index];
    const accessor = this.json.accessors[index];
    const { count, componentType, normalized, sparse } = accessor;
    const width = WIDTH[accessor.type];
    const out = this.#read(accessor, count, width, componentType, normalized);
    if (sparse) {
      const places = this.#read(sparse.indices, sparse.count, 1, sparse.indices.componentType);
      const values = this.#read(sparse.values, sparse.count, width, componentType, normalized);
      places.forEach((place, i) =>
        out.set(values.subarray(i * width, (i + 1) * width), place * width),
      );
    }
    return (this.#accessors[index] = out);
  }

  /** A vertex attribute of a mesh primitive, or undefined if it has none. */
  attribute(primitive, name) {
    const index = primitive.attributes?.[name];
    if (index === undefined) return undefined;
    const packed = primitive.extensions?.KHR_draco_mesh_compression;
    if (packed?.attributes[name] === undefined) return this.accessor(index);

    const bytes = this.view(packed.bufferView);
    const [decoder, mesh, values] = [
      new draco.Decoder(),
      new draco.Mesh(),
      new draco.DracoFloat32Array(),
    ];
    decoder.DecodeArrayToMesh(bytes, bytes.length, mesh);
    const attribute = decoder.GetAttributeByUniqueId(mesh, packed.attributes[name]);
    decoder.GetAttributeFloatForAllPoints(mesh, attribute, values);
    // The accessor says whether integers are normalized; Draco has scaled them only if its own flag agrees.
    const { normalized, componentType } = this.json.accessors[index];
    const unit = (normalized && !attribute.normalized() && COMPONENT[componentType].unit) || 1;
    const out = Float64Array.from({ length: values.size() }, (_, i) => values.GetValue(i) / unit);
    [decoder, mesh, values].forEach((object) => draco.destroy(object));
    return out;
  }
}

export function packGlb(json, chunk = Buffer.alloc(0)) {
  const pad = (bytes, fill) => Buffer.concat([bytes, Buffer.alloc(-bytes.length & 3, fill)]);
  const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
  const [text, data] = [pad(Buffer.from(JSON.stringify(json)), ' '), pad(chunk, 0)];
  return Buffer.concat([
    words(0x46546c67, 2, 28 + text.length + data.length, text.length, 0x4e4f534a),
    text,
    words(data.length, 0x004e4942),
    data,
  ]);
}
