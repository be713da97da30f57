// What the tests of players share: a model to play, and a measure of what they show.
import { figure } from '../../examples/figure/figure.mjs';
import { baked, frames } from '../support/model.mjs';

/** The example figure, and a clip "Flutter" in which only the morph targets of its plume move. */
export function plumedFigure() {
  const model = figure();
  const positions = [
    [0, 0.15, 0],
    [0.05, 0.3, 0],
    [-0.05, 0.3, 0],
  ];
  const morphs = [0, 2].map((axis) =>
    positions.map(([, y]) => [0, 1, 2].map((c) => (c === axis ? y : 0))),
  );
  const parent = model.json.nodes.findIndex(({ name }) => name === 'Head');
  const mesh = model.mesh({ positions, indices: [0, 1, 2], morphs });
  const plume = model.node({ name: 'Plume', parent, mesh });
  const weightsAt = (t) => [Math.sin(t) ** 2, Math.min(1, t / 2)];
  model.clip('Flutter', [baked(plume, 'weights', frames(121), weightsAt)]);
  return model.glb();
}

/** The largest distance between a vertex in one list of poses and the same vertex in another. */
export function farthestApart(poses, others) {
  let farthest = 0;
  poses.forEach((places, p) =>
    places.forEach((place, v) => {
      farthest = Math.max(farthest, Math.hypot(...place.map((x, c) => x - others[p][v][c])));
    }),
  );
  return farthest;
}
