// The figure's poses over time. The feet are placed first and the legs follow, so that a foot on
// the ground stays exactly where it is.
import { BALL, HIPS_HEIGHT, LEG_OFFSET, SHIN, SIDES, THIGH } from './body.mjs';
import { add, euler, fromDown, inverse, multiply, rotate, subtract } from './vectors.mjs';

/**
 * @typedef {import('./vectors.mjs').Vector} Vector
 * @typedef {{ place: Vector, rotations: Record<string, Vector> }} Pose the hips' place, and turns
 * @typedef {{ ankle: Vector, pitch: number, toes: number }} Foot angles are positive toes down
 */

const { PI, acos, cos, sin } = Math;
const [CYCLE, STRIDE] = [1.2, 1.1]; // seconds and metres for two steps
const [FLAT, HEEL_OFF, TOE_OFF] = [0.1, 0.42, 0.62]; // shares of a cycle, from the heel's strike
const ANKLE_HEIGHT = HIPS_HEIGHT + LEG_OFFSET[1] - THIGH - SHIN;
const HEEL = [0, -ANKLE_HEIGHT, -0.04]; // from the ankle

/** Rises smoothly from 0 to 1. @type {(x: number, from: number, to: number) => number} */
function ease(x, from, to) {
  const u = Math.min(Math.max((x - from) / (to - from), 0), 1);
  return u * u * (3 - 2 * u);
}

/** The angle of a triangle between sides a and b. @type {(...sides: number[]) => number} */
const corner = (a, b, opposite) => acos(Math.min(1, (a * a + b * b - opposite ** 2) / (2 * a * b)));

/** Bends a leg so that it reaches its foot. @type {(pose: Pose, side: string, foot: Foot) => void} */
function reach({ place, rotations }, side, { ankle, pitch, toes }) {
  const [x, y, z] = LEG_OFFSET;
  const hip = add(place, rotate(rotations.Hips, [side === 'Left' ? x : -x, y, z]));
  const way = subtract(ankle, hip);
  const length = Math.hypot(...way);
  const [lift, drop] = [corner(THIGH, length, SHIN), corner(SHIN, length, THIGH)];
  const thigh = multiply(fromDown(way), euler(-lift));
  const shin = euler(lift + drop);
  rotations[`${side}Thigh`] = multiply(inverse(rotations.Hips), thigh);
  rotations[`${side}Shin`] = shin;
  rotations[`${side}Foot`] = multiply(inverse(multiply(thigh, shin)), euler(pitch));
  rotations[`${side}Toes`] = euler(toes);
}

/** A foot rolls from heel to ball, then swings. @type {(x: number, cycles: number) => Foot} */
function step(x, cycles) {
  const phase = cycles - Math.floor(cycles);
  const swing = ease(phase, TOE_OFF, 1);
  const push = 0.7 * (ease(phase, HEEL_OFF, TOE_OFF + 0.08) - ease(phase, TOE_OFF + 0.08, 0.95));
  const pitch = push - 0.25 * (1 - ease(phase, 0, FLAT) + ease(phase, 0.8, 1));
  const height = ANKLE_HEIGHT + 0.05 * sin(PI * swing);
  const flat = [x, height, STRIDE * (swing - phase + 0.29)];
  const pivot = pitch > 0 ? BALL : HEEL;
  const ankle = add(flat, subtract(pivot, rotate(euler(pitch), pivot)));
  return { ankle, pitch, toes: -push * (1 - ease(phase, TOE_OFF, 0.8)) };
}

/** @param {number} time @returns {Pose} */
function walk(time) {
  const cycles = time / CYCLE;
  const [beat, travelled] = [2 * PI * cycles, STRIDE * cycles];
  /** @type {Pose} */
  const pose = {
    place: [0.02 * sin(beat), HIPS_HEIGHT - 0.033 - 0.023 * cos(2 * beat - 0.4), travelled],
    rotations: {
      Hips: euler(0.02, -0.1 * cos(beat), 0.03 * sin(beat)),
      Spine: euler(0.03 + 0.015 * cos(2 * beat), 0.09 * cos(beat), -0.025 * sin(beat)),
      Chest: euler(0, 0.09 * cos(beat), -0.015 * sin(beat)),
      Neck: euler(0.02 * sin(2 * beat), -0.08 * cos(beat)),
      Head: euler(0, 0.35 * (ease(time, 1, 1.6) - ease(time, 2.8, 3.6))),
    },
  };
  for (const [side, x] of Object.entries(SIDES)) {
    const foot = step(0.09 * x, side === 'Left' ? cycles : cycles + 0.5);
    reach(pose, side, { ...foot, ankle: add(foot.ankle, [0, 0, travelled]) });
    pose.rotations[`${side}Shoulder`] = euler(0, 0.05 * cos(beat));
    pose.rotations[`${side}Arm`] = euler(0.05 + 0.35 * x * cos(beat), 0, 0.1 * x);
    pose.rotations[`${side}Forearm`] = euler(-0.45 + 0.22 * x * cos(beat - 0.6));
    pose.rotations[`${side}Hand`] = euler(0.1 * x * cos(beat - 1.2));
    pose.rotations[`${side}Fingers`] = euler(0, 0, -0.4 * x);
  }
  return pose;
}

/** The figure shifts its weight and waves, for three seconds. @param {number} time @returns {Pose} */
function wave(time) {
  const raised = ease(time, 0.1, 0.8) - ease(time, 2.2, 2.9);
  const [breath, flap] = [sin((2 * PI * time) / 3), raised * sin(4 * PI * time)];
  /** @type {Pose} */
  const pose = {
    place: [0.04 * raised, HIPS_HEIGHT - 0.015, 0],
    rotations: {
      Hips: euler(0, 0, 0.05 * raised),
      Spine: euler(0.015 * breath, 0, -0.08 * raised),
      Head: euler(-0.05 * raised, -0.2 * raised, 0.08 * raised),
      LeftArm: euler(0.03 * breath, 0, 0.12),
      LeftForearm: euler(-0.2),
      RightShoulder: euler(0, 0, -0.2 * raised),
      RightArm: euler(-0.3 * raised, 0, -0.12 - 1.2 * raised),
      RightForearm: euler(-0.2, 0, -1.4 * raised + 0.35 * flap),
      RightHand: euler(0, 0, 0.2 * flap),
    },
  };
  for (const [side, x] of Object.entries(SIDES)) {
    reach(pose, side, { ankle: [0.12 * x, ANKLE_HEIGHT, 0], pitch: 0, toes: 0 });
  }
  return pose;
}

export const CLIPS = [
  { name: 'Walk', seconds: 4 * CYCLE, poseAt: walk },
  { name: 'Wave', seconds: 3, poseAt: wave },
];
