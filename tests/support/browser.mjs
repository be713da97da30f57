// Starts the machine's own Chromium, headless, for tests of pages.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Launches the program that CHROMIUM names, or the one on the PATH. The caller closes it. */
export async function launchBrowser() {
  // Imported here, since it ends the process on a Node that is too old for it.
  const { chromium } = await import('playwright-core');
  const candidates = (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error('chromium is not on the PATH: install it, or set CHROMIUM');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
