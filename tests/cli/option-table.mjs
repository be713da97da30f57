// The options as the program itself tells of them, for tests that hold other files to them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run, succeed, temporaryFolder } from '../support/program.mjs';

export const source = (path) => readFileSync(join(ROOT, path), 'utf8');

/** A value of each form that the parser accepts. Most take a 1. */
const SAMPLES = { D: '1mm', 'GLOB=D': 'a=1mm', '[WHAT=]X': '1mm' };

/** Whether a command takes an option. Each has the wrong number of files, so it does nothing. */
function isTakenBy(command, { name, form, choices }) {
  const value = form ? [choices?.[0] ?? SAMPLES[form] ?? '1'] : [];
  const { stderr } = run([...command, name, ...value], { cwd: temporaryFolder() });
  if (/expected|unknown/.test(stderr)) throw new Error(stderr);
  return !stderr.includes('is an option of');
}

function isSetting({ key }) {
  const cwd = temporaryFolder({ 'settings.json': JSON.stringify({ [key]: null }) });
  return !run(['none.glb', '--config', 'settings.json'], { cwd }).stderr.includes('line 1');
}

const TRAITS = {
  TRIM: (option) => isTakenBy([], option),
  COMPARE: (option) => isTakenBy(['compare'], option),
  UNDO: (option) => isTakenBy(['undo', 'a.glb'], option),
  SETTING: isSetting,
  REPEATS: ({ repeats }) => repeats,
};

/** Reads an entry of the help, such as "  -j, --jobs N   use N threads". */
function optionOf(entry) {
  const [, first, second, form, text] = entry.match(/^ +(\S+?)(?:, (\S+))?(?: (\S+))?\s{2,}([^]*)/);
  const name = second && /^-\w$/.test(first) ? second : first;
  const words = text.replace(/\s+/g, ' ');
  const option = {
    name,
    flags: [first, second].filter(Boolean),
    form,
    choices: form?.includes('|') ? form.split('|') : undefined,
    key: name.slice(2).replace(/-(.)/g, (_, letter) => letter.toUpperCase()),
    help: words.replace(/; repeatable$/, ''),
    repeats: words.endsWith('; repeatable'),
    is: (trait) => TRAITS[trait](option),
  };
  return option;
}

export const OPTIONS = succeed(['--help'])
  .stdout.match(/^ {2}-.*(\n {3}.*)*/gm)
  .map(optionOf);
