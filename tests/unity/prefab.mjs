// Writes prefabs, controllers and .meta files as Unity does, before version 2018.3 and since.
import { createHash } from 'node:crypto';
import { HEADER } from './clip.mjs';

/**
 * @typedef {object} Node
 * @property {string} name as it is spelled in the file
 * @property {number[]} [position]
 * @property {number[]} [rotation]
 * @property {number[]} [scale]
 * @property {boolean} [camera]
 * @property {string} [controller] the path of the one that its Animator has
 * @property {string[]} [clips] the paths of those that its Animation component has
 * @property {(Node | Instance)[]} [children]
 * @typedef {object} Instance
 * @property {string} source the path of a prefab or a model
 * @property {string} [label] tells it from another instance of that source
 * @property {[bigint, string, string | number][]} [overrides] target, property and value
 * @property {bigint[]} [removedObjects]
 * @property {bigint[]} [removedComponents]
 * @property {[bigint, Node | Instance][]} [added] each with the Transform that it is put under
 */

const digest = (/** @type {string} */ text) => createHash('md5').update(text).digest('hex');

/** An asset's GUID comes from its file's name. @param {string} path */
export const guidOf = (path) => digest(path.replace(/.*\//, ''));

/** A file ID, of either sign. @param {string} name @param {string} part */
const idOf = (name, part) => BigInt.asIntN(64, BigInt(`0x${digest(`${part} ${name}`).slice(16)}`));

/**
 * The file IDs of a node's parts, as seen through the instances that hold it.
 * @param {string} name
 * @param {string[]} instances their labels or sources, from the inside out
 */
export function ids(name, ...instances) {
  const seen = (/** @type {string} */ part) =>
    instances.reduce((id, at) => BigInt.asUintN(63, id ^ idOf(at, 'instance')), idOf(name, part));
  return { object: seen('object'), transform: seen('transform'), animator: seen('animator') };
}

const local = (/** @type {bigint} */ id) => `{fileID: ${id}}`;

/** Unity folds a long reference. @param {bigint | number} id @param {string} path */
const remote = (id, path, indent = '    ') =>
  `{fileID: ${id}, guid: ${guidOf(path)},\n${indent}type: 3}`;

const vector = (/** @type {number[]} */ numbers) =>
  `{${numbers.map((number, c) => `${'xyzw'[c]}: ${number}`).join(', ')}}`;

const list = (/** @type {string[]} */ items, indent = '  ') =>
  items.length ? items.map((item) => `\n${indent}- ${item}`).join('') : ' []';

/** @param {number} kind @param {bigint | number | string} id @param {string} type @param {string[]} fields */
const object = (kind, id, type, fields) =>
  `--- !u!${kind} &${id}\n${type}:\n  m_ObjectHideFlags: 0\n  ${fields.join('\n  ')}\n`;

/** @param {Instance} instance @param {bigint} parent @returns {string[]} */
function instanceDocuments(instance, parent) {
  const { source, label = source, overrides = [], added = [] } = instance;
  const id = idOf(label, 'instance');
  const deep = ' '.repeat(8);
  const removed = (/** @type {bigint[]} */ targets = []) =>
    list(
      targets.map((target) => remote(target, source, deep)),
      '    ',
    );
  const modifications = overrides.map(([target, property, value]) => {
    const refers = /^m_(Controller|Animation)/.test(property);
    return [
      `target: ${remote(target, source, deep)}`,
      `propertyPath: ${property}`,
      `value: ${refers ? '' : value}`,
      `objectReference: ${refers ? remote(9100000, `${value}`, deep) : local(0n)}`,
    ].join('\n      ');
  });
  const stripped = (/** @type {bigint} */ target) => BigInt.asUintN(63, target ^ id);
  return [
    object(1001, id, 'PrefabInstance', [
      'm_Modification:',
      `  m_TransformParent: ${local(parent)}`,
      `  m_Modifications:${list(modifications, '    ')}`,
      `  m_RemovedComponents:${removed(instance.removedComponents)}`,
      `  m_RemovedGameObjects:${removed(instance.removedObjects)}`,
      `m_SourcePrefab: ${remote(100100000, source)}`,
    ]),
    ...added.flatMap(([target, child]) => [
      object(4, `${stripped(target)} stripped`, 'Transform', [
        `m_CorrespondingSourceObject: ${remote(target, source)}`,
        `m_PrefabInstance: ${local(id)}`,
      ]),
      ...documents(child, stripped(target)),
    ]),
  ];
}

/** Children come before their parents. @param {Node | Instance} node @param {bigint} parent @returns {string[]} */
function documents(node, parent) {
  if ('source' in node) return instanceDocuments(node, parent);
  const { name, position = [0, 0, 0], rotation = [0, 0, 0, 1], scale = [1, 1, 1] } = node;
  const { children = [], controller, clips } = node;
  const own = ids(name);
  const owner = `m_GameObject: ${local(own.object)}`;
  const plain = children.flatMap((child) =>
    'name' in child ? local(ids(child.name).transform) : [],
  );
  const animations = clips?.map((clip) => remote(7400000, clip));
  return [
    ...children.flatMap((child) => documents(child, own.transform)),
    object(1, own.object, 'GameObject', [`m_Name: ${name}`, 'm_IsActive: 1']),
    object(4, own.transform, 'Transform', [
      owner,
      `m_LocalRotation: ${vector(rotation)}`,
      `m_LocalPosition: ${vector(position)}`,
      `m_LocalScale: ${vector(scale)}`,
      `m_Children:${list(plain)}`,
      `m_Father: ${local(parent)}`,
    ]),
    node.camera ? object(20, idOf(name, 'camera'), 'Camera', [owner]) : '',
    controller
      ? object(95, own.animator, 'Animator', [
          owner,
          `m_Controller: ${remote(9100000, controller)}`,
        ])
      : '',
    animations
      ? object(111, own.animator, 'Animation', [owner, `m_Animations:${list(animations)}`])
      : '',
  ];
}

/** A prefab; or a variant, if its root is an instance. @param {Node | Instance} root */
export const prefab = (root) => HEADER + documents(root, 0n).join('');

/** A prefab from before they could nest, which describes itself. @param {Node} root */
export const oldPrefab = (root) =>
  prefab(root) +
  object(1001, 100100000, 'Prefab', [
    'm_Modification:\n    m_TransformParent: {fileID: 0}\n    m_Modifications: []',
    'm_ParentPrefab: {fileID: 0}',
    `m_RootGameObject: ${local(ids(root.name).object)}`,
    'm_IsPrefabParent: 1',
  ]);

const motion = (/** @type {string} */ path) =>
  `m_Motion: ${remote(path.endsWith('.asset') ? 20600000 : 7400000, path, ' '.repeat(6))}`;

/** @param {string[]} motions the paths of clips, and of blend trees in .asset files */
export const controller = (motions) =>
  HEADER +
  object(91, 9100000, 'AnimatorController', ['m_AnimatorLayers: []']) +
  motions.map((path, i) => object(1102, i + 1, 'AnimatorState', [motion(path)])).join('');

/** @param {string[]} motions */
export const blendTree = (motions) =>
  HEADER + object(206, 20600000, 'BlendTree', [`m_Childs:${list(motions.map(motion))}`]);

/** @param {string} base @param {Record<string, string>} replacements by the original's path */
export function overrideController(base, replacements) {
  const clip = (/** @type {string} */ path) =>
    path ? remote(7400000, path, ' '.repeat(6)) : local(0n);
  const pairs = Object.entries(replacements).map(
    ([original, other]) => `m_OriginalClip: ${clip(original)}\n    m_OverrideClip: ${clip(other)}`,
  );
  const fields = [`m_Controller: ${remote(9100000, base)}`, `m_Clips:${list(pairs)}`];
  return HEADER + object(221, 22100000, 'AnimatorOverrideController', fields);
}

/** The files, each with its .meta file. @param {Record<string, string>} files */
export const withMetas = (files) =>
  Object.fromEntries(
    Object.entries(files).flatMap(([path, text]) => [
      [path, text],
      [`${path}.meta`, `fileFormatVersion: 2\nguid: ${guidOf(path)}\nNativeFormatImporter:\n`],
    ]),
  );
