// Unity clips for the tests of reports.

/**
 * A clip of float curves, baked at 30 frames a second with flat tangents.
 * @param {Record<string, number[]>} curves the values of each attribute
 * @param {(attribute: string, key: number) => number} [slopeAt]
 */
export function floatClip(curves, slopeAt = () => 0) {
  const key = (attribute, value, index) => `      - serializedVersion: 3
        time: ${Math.fround(index / 30)}
        value: ${value}
        inSlope: ${slopeAt(attribute, index)}
        outSlope: ${slopeAt(attribute, index)}
        tangentMode: 0
        weightedMode: 0
        inWeight: 0.33333334
        outWeight: 0.33333334
`;
  const curve = ([attribute, values]) => `  - curve:
      serializedVersion: 2
      m_Curve:
${values.map((value, index) => key(attribute, value, index)).join('')}      m_PreInfinity: 2
      m_PostInfinity: 2
      m_RotationOrder: 4
    attribute: ${attribute}
    path: Lamp
    classID: 108
    script: {fileID: 0}
`;
  return `%YAML 1.1
%TAG !u! tag:unity3d.com,2011:
--- !u!74 &7400000
AnimationClip:
  m_Name: Flicker
  serializedVersion: 6
  m_FloatCurves:
${Object.entries(curves).map(curve).join('')}  m_SampleRate: 30
`;
}

/** One curve that swings, which takes a tolerance to trim, and one that holds still. */
export const flicker = () =>
  floatClip(
    {
      m_Intensity: Array.from({ length: 61 }, (_, key) => Math.sin(key / 10)),
      m_Range: Array(61).fill(10),
    },
    (attribute, key) => (attribute === 'm_Range' ? 0 : 3 * Math.cos(key / 10)),
  );
