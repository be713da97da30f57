// The entries of src/cli/options/table.c, for tests that hold other files to them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/program.mjs';

export const source = (path) => readFileSync(join(ROOT, path), 'utf8');

const ENTRY =
  /\{"(-[\w-]+)",\s+(NULL|"[\w-]+"),\s+(NULL|"[^"]+"),\s+([A-Z_|\s]+),\s+(\w+),[^"]+((?:"[^"]*"\s*)+)\}/g;
const textOf = (literal) => (literal === 'NULL' ? undefined : literal.slice(1, -1));

export const OPTIONS = [...source('src/cli/options/table.c').matchAll(ENTRY)].map(
  ([, name, alias, form, traits, reader, help]) => ({
    name,
    reader,
    help: help.replace(/"\s*"|"/g, ''),
    flags: [name, textOf(alias)].filter(Boolean),
    form: textOf(form),
    choices: form.includes('|') ? textOf(form).split('|') : undefined,
    key: name.replace(/^-+/, '').replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    is: (trait) => traits.split(/[|\s]+/).includes(trait),
  }),
);
