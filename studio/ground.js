// A grid under the model, fixed in the world so that a sliding foot shows, and fading with distance.
import { Color, Mesh, PlaneGeometry, ShaderMaterial } from 'three';
import { roundStep } from '../src/report/web/canvas.js';

/** @import { Camera } from './camera.js' */

const vertexShader = `
uniform float cell;
varying vec2 vCells, vFromCentre;
void main() {
  vCells = (modelMatrix * vec4(position, 1.0)).xz / cell;
  vFromCentre = position.xz;
  gl_Position = projectionMatrix * modelViewMatrix * vec4(position, 1.0);
}`;

const fragmentShader = `
uniform vec3 colour;
varying vec2 vCells, vFromCentre;
void main() {
  vec2 pixels = abs(fract(vCells - 0.5) - 0.5) / fwidth(vCells);
  float line = max(1.0 - min(pixels.x, pixels.y), 0.0);
  gl_FragColor = vec4(colour, (0.07 + 0.4 * line) * (1.0 - smoothstep(0.15, 1.0, length(vFromCentre))));
}`;

export class Ground {
  #uniforms = { cell: { value: 1 }, colour: { value: new Color('#8791a0').convertLinearToSRGB() } };
  mesh = new Mesh(
    new PlaneGeometry(2, 2).rotateX(-Math.PI / 2),
    new ShaderMaterial({
      uniforms: this.#uniforms,
      vertexShader,
      fragmentShader,
      transparent: true,
      depthWrite: false,
    }),
  );

  /** @param {Camera} camera */
  place({ target, box, size }) {
    this.mesh.position.set(target.x, box.min.y - size / 1000, target.z);
    this.mesh.scale.setScalar(size * 0.9);
    this.#uniforms.cell.value = roundStep(size / 6);
  }
}
