// The studio. Each part watches the one state of state.js, and changes the page only through it.
import { byId } from '../src/report/web/dom.js';
import { startClips } from './clips.js';
import { listenForFiles } from './drop.js';
import { embedded } from './embedded.js';
import { save, startExport } from './export.js';
import { commitTyping, startForm } from './form.js';
import { startHeader } from './header.js';
import { open } from './open.js';
import { startResults } from './results.js';
import { startRules } from './rules.js';
import { startSlider } from './slider.js';
import { View } from './view.js';
import { startWork } from './work.js';

const view = new View();
startHeader();
startForm();
startSlider();
startRules((name) => view.jointsAbove(name));
startClips();
startResults();
startExport();
startWork((source, output) => view.load(source, output));

listenForFiles((name, files) => {
  commitTyping();
  open(name, files);
});
byId('licenses').addEventListener('click', async () => {
  save(await embedded('licenses.txt'), 'keytrim-studio-licenses.txt');
});
const example = embedded('figure.glb').then((blob) => new Map([['figure.glb', blob]]));
open('the example', example, { example: true });
