// Gives each vertex of the trimmed model its offset from the original, in the vertex shader, to
// colour the surface by and to magnify. The matrices are subtracted here, in doubles, so that a
// small offset survives far from the origin.
import { Color, DataTexture, FloatType, Matrix4, RGBAFormat, SkinnedMesh } from 'three';

/** @import { Mesh, Skeleton, WebGLProgramParametersWithUniforms } from 'three' */
/** @import { Model } from './model.js' */

/** From no error to the tolerance. Lightness falls along it, so it reads without colour vision. */
export const ERROR_COLOURS = ['#e4e9f1', '#fbdc8c', '#f58b3c', '#b81c58'];

/** What all materials share. `errorScale` is the error at the end of the colours, or 0 for none. */
export const appearance = { errorScale: { value: 0 }, magnification: { value: 1 } };

const MATRICES_IN_ROW = 256;

const VERTEX_DECLARATIONS = `
uniform highp sampler2D matrixChanges;
uniform mat4 nodeChange;
uniform float magnification;
varying float vError;
varying vec3 vPlace;
#ifdef USE_MORPHTARGETS
  uniform float weightChanges[MORPHTARGETS_COUNT];
#endif
mat4 jointChange(float joint) {
  ivec2 at = ivec2(int(joint) % ${MATRICES_IN_ROW} * 4, int(joint) / ${MATRICES_IN_ROW});
  mat4 change;
  for (int i = 0; i < 4; i++) change[i] = texelFetch(matrixChanges, at + ivec2(i, 0), 0);
  return change;
}`;

// With matrices A and B and morphed points a and b: A a - B b = (A - B) b + A (a - b).
const VERTEX_OFFSET = `
vec3 morphChange = vec3(0.0);
#ifdef USE_MORPHTARGETS
  for (int i = 0; i < MORPHTARGETS_COUNT; i++) {
    if (weightChanges[i] != 0.0) morphChange += getMorph(gl_VertexID, i, 0).xyz * weightChanges[i];
  }
#endif
mat4 change = nodeChange;
mat4 world = modelMatrix;
#ifdef USE_SKINNING
  change = mat4(0.0);
  world = mat4(0.0);
  for (int i = 0; i < 4; i++) {
    change += skinWeight[i] * jointChange(skinIndex[i]);
    world += skinWeight[i] * getBoneMatrix(skinIndex[i]);
  }
#endif
#ifdef USE_INSTANCING
  change *= instanceMatrix;
  world *= instanceMatrix;
#endif
vec3 offset = (change * vec4(transformed - morphChange, 1.0) + world * vec4(morphChange, 0.0)).xyz;
vError = length(offset);`;

const VERTEX_MAGNIFIED = `
mvPosition += viewMatrix * vec4(offset * (magnification - 1.0), 0.0);
vPlace = mvPosition.xyz;
gl_Position = projectionMatrix * mvPosition;`;

const FRAGMENT_DECLARATIONS = `
uniform float errorScale;
uniform vec3 errorColours[${ERROR_COLOURS.length}];
varying float vError;
varying vec3 vPlace;`;

// It comes after tone mapping, so that the colours are the legend's.
const FRAGMENT_COLOUR = `
if (errorScale > 0.0) {
  #ifndef STANDARD
    vec3 normal = normalize(cross(dFdx(vPlace), dFdy(vPlace)));
  #endif
  float along = min(vError / errorScale, 1.0) * ${ERROR_COLOURS.length - 1}.0;
  int stop = min(int(along), ${ERROR_COLOURS.length - 2});
  vec3 colour = mix(errorColours[stop], errorColours[stop + 1], along - float(stop));
  float light = 0.5 + 0.5 * dot(normal, normalize(vec3(-0.35, 0.5, 0.8)));
  gl_FragColor.rgb = colour * (0.42 + 0.6 * light * light);
}`;

/** @param {WebGLProgramParametersWithUniforms} shader */
function extend(shader) {
  /** @param {string} source @param {Record<string, string>} additions after the chunks of these names */
  const add = (source, additions) =>
    source.replace(/#include <(\w+)>/g, (line, chunk) => `${line}${additions[chunk] ?? ''}`);
  shader.vertexShader = add(shader.vertexShader, {
    common: VERTEX_DECLARATIONS,
    morphtarget_vertex: VERTEX_OFFSET,
    project_vertex: VERTEX_MAGNIFIED,
  });
  shader.fragmentShader = add(shader.fragmentShader, {
    common: FRAGMENT_DECLARATIONS,
    colorspace_fragment: FRAGMENT_COLOUR,
  });
}

/** @param {Matrix4} after @param {Matrix4} before @param {Matrix4} result */
function subtract(after, before, result) {
  for (let i = 0; i < 16; i++) result.elements[i] = after.elements[i] - before.elements[i];
  return result;
}

export class Difference {
  /** @type {(() => void)[]} */
  #updates = [];
  /** @type {Map<Skeleton, DataTexture>} */
  #textures = new Map();

  /** Gives `after` materials of its own. @param {Model} before @param {Model} after the same meshes */
  constructor(before, after) {
    const errorColours = { value: ERROR_COLOURS.map((c) => new Color(c).convertLinearToSRGB()) };
    after.meshes.forEach((mesh, index) => {
      const uniforms = { ...appearance, errorColours, ...this.#follow(before.meshes[index], mesh) };
      mesh.material = mesh.material.clone();
      mesh.material.onBeforeCompile = (shader) => {
        Object.assign(shader.uniforms, uniforms);
        extend(shader);
      };
    });
  }

  /** @param {Mesh} before @param {Mesh} after */
  #follow(before, after) {
    const nodeChange = new Matrix4();
    const [was, is] = [before, after].map((mesh) => mesh.morphTargetInfluences ?? []);
    const weightChanges = new Float32Array(is.length);
    this.#updates.push(() => {
      subtract(after.matrixWorld, before.matrixWorld, nodeChange);
      is.forEach((weight, target) => (weightChanges[target] = weight - was[target]));
    });
    const skinned = before instanceof SkinnedMesh && after instanceof SkinnedMesh;
    return {
      nodeChange: { value: nodeChange },
      weightChanges: { value: weightChanges },
      matrixChanges: { value: skinned ? this.#followSkin(before.skeleton, after.skeleton) : null },
    };
  }

  /** @param {Skeleton} before @param {Skeleton} after */
  #followSkin(before, after) {
    const known = this.#textures.get(after);
    if (known) return known;
    const rows = Math.ceil(after.bones.length / MATRICES_IN_ROW);
    const numbers = new Float32Array(rows * MATRICES_IN_ROW * 16);
    const texture = new DataTexture(numbers, MATRICES_IN_ROW * 4, rows, RGBAFormat, FloatType);
    const change = new Matrix4();
    this.#textures.set(after, texture);
    this.#updates.push(() => {
      after.bones.forEach((bone, joint) => {
        subtract(bone.matrixWorld, before.bones[joint].matrixWorld, change);
        change.multiply(after.boneInverses[joint]).toArray(numbers, joint * 16);
      });
      texture.needsUpdate = true;
    });
    return texture;
  }

  /** Call it when both models are posed. */
  update() {
    for (const update of this.#updates) update();
  }

  dispose() {
    for (const texture of this.#textures.values()) texture.dispose();
  }
}
