// The JSON Schema of keytrim.json, as the table of options implies it.
import { OPTIONS } from './option-table.mjs';

const NUMBER = '\\+?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?';
const DISTANCE = { type: 'string', pattern: `^(0|${NUMBER} *([cCmM]?[mM]|%|pct|PCT))$` };
const TEXT = { type: 'string', minLength: 1 };
const BYTES = [{ type: 'number', minimum: 1 }, TEXT];

/** What one value may be, for the settings that take more than any text. */
const VALUES = {
  tolerance: [DISTANCE, { const: 0 }],
  shell: [DISTANCE],
  planted: [{ type: 'number', minimum: 0, maximum: 1 }, TEXT],
  flatSlope: [{ type: 'number', minimum: 0 }, TEXT],
  maxSize: BYTES,
  maxGzip: BYTES,
  curveTolerance: [TEXT, { const: 0 }],
  keepTimes: [{ type: 'number' }, TEXT],
};

function valuesOf({ form, choices, key }) {
  if (!form) return [{ type: 'boolean' }];
  if (!choices) return VALUES[key] ?? [TEXT];
  return [{ enum: [...choices, ...choices.map(Number).filter(Number.isFinite)] }];
}

function definitionOf(option) {
  const values = valuesOf(option);
  const list = option.is('REPEATS') ? [{ type: 'array', items: { anyOf: values } }] : [];
  return { description: option.help, anyOf: [...values, ...list, { type: 'null' }] };
}

const settings = OPTIONS.filter(({ is }) => is('SETTING'));
const references = Object.fromEntries(
  settings.map(({ key }) => [key, { $ref: `#/definitions/${key}` }]),
);

export const SCHEMA = {
  $schema: 'http://json-schema.org/draft-07/schema#',
  title: 'keytrim.json',
  description: 'How keytrim trims the files of a project. Flags win over it.',
  type: 'object',
  additionalProperties: false,
  properties: {
    $schema: { type: 'string' },
    ...references,
    overrides: {
      description: 'other settings for some files; where several match, the last wins',
      type: 'array',
      items: {
        type: 'object',
        additionalProperties: false,
        required: ['files'],
        properties: {
          files: {
            description: "globs over a file's path from this file's folder, such as props/*",
            anyOf: [TEXT, { type: 'array', items: TEXT, minItems: 1 }],
          },
          ...references,
        },
      },
    },
  },
  definitions: Object.fromEntries(settings.map((option) => [option.key, definitionOf(option)])),
};
