// Writes Unity clips as the editor does, in each serialized version, and reads their keys back.

/**
 * @typedef {number | string | (number | string)[]} Value a string is written as it is
 * @typedef {object} Key
 * @property {number | string} time
 * @property {Value} value for a reference curve, the object's fileID
 * @property {Value} [slope] both slopes; 0 if none is given
 * @property {Value} [inSlope]
 * @property {Value} [outSlope]
 * @property {number} [inWeight]
 * @property {number} [outWeight]
 * @property {number} [tangentMode]
 * @typedef {object} Curve
 * @property {Key[]} keys
 * @property {string} [path]
 * @property {string} [attribute]
 * @property {number} [classID]
 * @property {number} [wrap] m_PostInfinity
 * @property {number} [order] m_RotationOrder
 * @property {number} [flags]
 * @typedef {keyof typeof SECTIONS} Section
 * @typedef {object} Settings
 * @property {string} [name]
 * @property {number} [unity] the editor's version: 3, 4, 5, 2017, 2018 or 2022
 * @property {number} [rate]
 * @property {number[]} [mapping] fileIDs; by default those of the reference keys
 * @property {[number, number][]} [integers] the CRCs of paths and attributes bound as integers
 * @property {number[]} [events] times
 * @typedef {Settings & Partial<Record<Section, Curve[]>>} Clip
 */

export const VERSIONS = [3, 4, 5, 2017, 2018, 2022];

export const SECTIONS = {
  rotation: 'm_RotationCurves',
  euler: 'm_EulerCurves',
  position: 'm_PositionCurves',
  scale: 'm_ScaleCurves',
  float: 'm_FloatCurves',
  reference: 'm_PPtrCurves',
  editor: 'm_EditorCurves',
  eulerEditor: 'm_EulerEditorCurves',
};

export const HEADER = '%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n';

/** @param {number | string} number */
const spell = (number) => (typeof number === 'string' ? number : `${+number.toPrecision(8)}`);

/** `value` in the shape of `like`. @param {Value} value @param {Value} like */
function shaped(value, like) {
  if (!Array.isArray(like)) return spell(Array.isArray(value) ? value[0] : value);
  const parts = like.map(
    (_, c) => `${'xyzw'[c]}: ${spell(Array.isArray(value) ? value[c] : value)}`,
  );
  return `{${parts.join(', ')}}`;
}

/** @param {Value} fileID */
const object = (fileID) =>
  fileID ? `{fileID: ${fileID}, guid: ${'c0ffee00'.repeat(4)}, type: 3}` : '{fileID: 0}';

/** A list item at `indent`. @param {number} indent @param {(string | false)[]} fields */
const item = (indent, fields) =>
  `${' '.repeat(indent)}- ${fields.filter(Boolean).join(`\n${' '.repeat(indent + 2)}`)}\n`;

/** What follows a list's name. @param {string[]} items */
const list = (items) => (items.length ? `\n${items.join('').slice(0, -1)}` : ' []');

/** @param {Key} key @param {number} unity */
function hermiteKey({ time, value, slope = 0, inSlope = slope, outSlope = slope, ...key }, unity) {
  const weighted = unity >= 2018;
  const mode = (key.inWeight === undefined ? 0 : 1) + (key.outWeight === undefined ? 0 : 2);
  return item(6, [
    unity >= 2017 && `serializedVersion: ${weighted ? 3 : 2}`,
    `time: ${spell(time)}`,
    `value: ${shaped(value, value)}`,
    `inSlope: ${shaped(inSlope, value)}`,
    `outSlope: ${shaped(outSlope, value)}`,
    `tangentMode: ${key.tangentMode ?? 0}`,
    weighted && `weightedMode: ${mode}`,
    weighted && `inWeight: ${shaped(key.inWeight ?? 0.33333334, value)}`,
    weighted && `outWeight: ${shaped(key.outWeight ?? 0.33333334, value)}`,
  ]);
}

/** @param {Curve} curve @param {number} unity */
const hermiteKeys = ({ keys, wrap = 2, order = 4 }, unity) =>
  `\n      serializedVersion: 2\n      m_Curve:${list(keys.map((key) => hermiteKey(key, unity)))}` +
  `\n      m_PreInfinity: 2\n      m_PostInfinity: ${wrap}` +
  (unity >= 2017 ? `\n      m_RotationOrder: ${order}` : '');

/** @param {Curve} curve */
const referenceKeys = ({ keys }) =>
  list(keys.map(({ time, value }) => item(4, [`time: ${spell(time)}`, `value: ${object(value)}`])));

/** @param {Curve} curve @param {Section} section @param {number} unity */
function curveText(curve, section, unity) {
  const isReference = section === 'reference';
  const bound = !['rotation', 'euler', 'position', 'scale'].includes(section);
  return item(2, [
    bound && unity >= 2022 && 'serializedVersion: 2',
    `curve:${isReference ? referenceKeys(curve) : hermiteKeys(curve, unity)}`,
    bound && `attribute: ${curve.attribute ?? (isReference ? 'm_Sprite' : 'm_Alpha')}`,
    `path: ${curve.path ?? ''}`,
    bound && `classID: ${curve.classID ?? 114}`,
    bound && 'script: {fileID: 0}',
    bound && unity >= 2022 && `flags: ${curve.flags ?? 0}`,
  ]);
}

/** One clip as a YAML document. @param {Clip} clip @param {number} [id] */
export function clipDocument(clip, id = 7400000) {
  const { name = 'Take', unity = 2018, rate = 60, integers = [], events = [] } = clip;
  const section = (/** @type {Section} */ which) =>
    `${SECTIONS[which]}:${list((clip[which] ?? []).map((curve) => curveText(curve, which, unity)))}`;
  const mapping =
    clip.mapping ?? (clip.reference ?? []).flatMap(({ keys }) => keys.map((key) => key.value));
  const bindings = integers.map(([path, attribute]) =>
    item(4, [`path: ${path}`, `attribute: ${attribute}`, 'isIntCurve: 1']),
  );
  const fields = [
    `m_Name: ${name}`,
    `serializedVersion: ${unity < 5 ? unity : 6 + Number(unity >= 2022)}`,
    section('rotation'),
    'm_CompressedRotationCurves: []',
    .../** @type {Section[]} */ (['euler', 'position', 'scale', 'float', 'reference']).map(section),
    `m_SampleRate: ${rate}`,
    unity > 3 && `m_ClipBindingConstant:\n    genericBindings:${list(bindings)}`,
    unity > 3 && `  pptrCurveMapping:${list(mapping.map((fileID) => item(4, [object(fileID)])))}`,
    'm_AnimationClipSettings:\n    m_StartTime: 0\n    m_StopTime: 1',
    section('editor'),
    section('eulerEditor'),
    `m_Events:${list(events.map((time) => item(2, [`time: ${time}`, 'functionName: Step'])))}`,
  ];
  return `--- !u!74 &${id}\nAnimationClip:\n  ${fields.filter(Boolean).join('\n  ')}\n`;
}

/** A whole file. @param {Clip[]} clips */
export const asset = (...clips) =>
  HEADER + clips.map((clip, i) => clipDocument(clip, 7400000 + i)).join('');

/** Keys a second apart. @param {Value[]} values @param {Partial<Key>} [rest] @returns {Key[]} */
export const keysOf = (values, rest = {}) =>
  values.map((value, time) => ({ time, value, ...rest }));

/**
 * Keys that follow a motion at 30 a second, with its slopes and automatic tangents.
 * @param {number} count
 * @param {(time: number) => number | number[]} motion
 * @returns {Key[]}
 */
export function baked(count, motion) {
  return Array.from({ length: count }, (_, frame) => {
    const time = frame / 30;
    const [before, after] = [-1e-4, 1e-4].map((step) => [motion(time + step)].flat());
    const slope = after.map((value, c) => (value - before[c]) / 2e-4);
    return { time, value: motion(time), slope, tangentMode: 136 };
  });
}

/**
 * The editor's copies of a vector curve, one for each component.
 * @param {Key[]} keys
 * @param {string} stem
 * @returns {Curve[]}
 */
export function split(keys, stem, path = '') {
  const part = (/** @type {Value | undefined} */ value, /** @type {number} */ c) =>
    [value ?? 0].flat()[c] ?? 0;
  return [keys[0].value].flat().map((_, c) => ({
    path,
    attribute: `${stem}.${'xyzw'[c]}`,
    keys: keys.map((key) => ({ ...key, value: part(key.value, c), slope: part(key.slope, c) })),
  }));
}

/**
 * Each curve's keys, in the order of the file, with every field as an array of numbers.
 * @param {string} text as `asset` lays it out
 * @returns {Record<string, number[]>[][]}
 */
export function readKeys(text) {
  const numbers = (/** @type {string} */ value) =>
    value.split(',').map((part) => Math.fround(Number(part.replace(/.*:|}/g, ''))));
  return [...text.matchAll(/curve:[^]*?\n {4}(?:path|attribute):/g)].map(([curve]) =>
    curve
      .split(/\n +- /)
      .slice(1)
      .map((key) =>
        Object.fromEntries(
          [...key.matchAll(/(\w+): (.*)/g)].map(([, name, value]) => [name, numbers(value)]),
        ),
      ),
  );
}
