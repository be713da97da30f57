// Fills the page from its data.
import { showFiles } from './files.js';
import { showOverview } from './overview.js';

showOverview();
showFiles();
