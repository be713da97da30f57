// Fills the report's page from its data.
import { byId } from './dom.js';
import { ReportBrowser } from './files.js';
import { showOverview } from './overview.js';

/** @type {import('./data.js').Report} */
const report = JSON.parse(byId('report').textContent ?? '');
const browser = new ReportBrowser(report);
showOverview(report, (file, peak) => browser.goToPeak(file, peak));
browser.followRoute();
