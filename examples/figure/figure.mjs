// A skinned figure that walks and waves, baked as exporters do: every joint on every frame.
import { baked, frames, Model } from '../../tests/support/model.mjs';
import { addBody, BONES } from './body.mjs';
import { CLIPS } from './motion.mjs';

const FRAME_RATE = 30;

export function figure() {
  const model = new Model();
  addBody(model);
  for (const { name, seconds, poseAt } of CLIPS) {
    const times = frames(Math.round(seconds * FRAME_RATE) + 1, FRAME_RATE);
    const poses = times.map((_, frame) => poseAt(frame / FRAME_RATE));
    const tracks = BONES.flatMap((bone, node) => [
      baked(node, 'translation', times, (_, key) => (bone.parent ? bone.offset : poses[key].place)),
      baked(node, 'rotation', times, (_, key) => poses[key].rotations[bone.name] ?? [0, 0, 0, 1]),
      baked(node, 'scale', times, () => [1, 1, 1]),
    ]);
    model.clip(name, tracks);
  }
  return model;
}
