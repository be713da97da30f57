// Drives the machine's own Firefox by its Marionette protocol. Playwright needs a patched build.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { temporaryFolder } from '../support/program.mjs';

const PATIENCE_MS = 120_000;

/** Resolves to the first truthy value of `probe`. */
export async function until(probe) {
  for (const end = Date.now() + PATIENCE_MS; Date.now() < end; await sleep(200)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`timed out: ${probe}`);
}

/** Each message is its length in bytes, a colon, and JSON. */
async function* messagesOf(socket) {
  let bytes = Buffer.alloc(0);
  for await (const chunk of socket) {
    bytes = Buffer.concat([bytes, chunk]);
    for (let start; (start = bytes.indexOf(':') + 1);) {
      const end = start + parseInt(bytes.toString('latin1', 0, start));
      if (bytes.length < end) break;
      yield JSON.parse(bytes.toString('utf8', start, end));
      bytes = bytes.subarray(end);
    }
  }
}

/** Starts it headless, with no network, saving into `downloads`. The caller closes it. */
export async function launchFirefox(downloads) {
  const settings = {
    'marionette.port': 0,
    'network.dns.disabled': true,
    'browser.download.folderList': 2,
    'browser.download.dir': downloads,
  };
  const lines = Object.entries(settings).map(
    (pair) => `user_pref(${pair.map((part) => JSON.stringify(part))});\n`,
  );
  const profile = temporaryFolder({ 'user.js': lines.join('') });
  const child = spawn(
    process.env.FIREFOX ?? 'firefox-esr',
    ['--headless', '--marionette', '--profile', profile],
    {
      stdio: 'ignore',
      env: { ...process.env, HOME: profile },
    },
  );
  process.on('exit', () => child.kill());
  const portFile = join(profile, 'MarionetteActivePort');
  const port = await until(() => existsSync(portFile) && Number(readFileSync(portFile, 'utf8')));
  const socket = connect(port, '127.0.0.1');
  const messages = messagesOf(socket);
  await messages.next(); // a greeting

  async function send(command, parameters = {}) {
    const text = JSON.stringify([0, 1, command, parameters]);
    socket.write(`${Buffer.byteLength(text)}:${text}`);
    const [, , error, result] = (await messages.next()).value;
    if (error) throw new Error(`${command}: ${error.message}`);
    return result?.value;
  }
  const find = async (value) =>
    Object.values(await send('WebDriver:FindElement', { using: 'css selector', value }))[0];
  await send('WebDriver:NewSession');
  return {
    goTo: (url) => send('WebDriver:Navigate', { url }),
    reload: () => send('WebDriver:Refresh'),
    click: async (selector) => send('WebDriver:ElementClick', { id: await find(selector) }),
    /** Keys, or the path for a file input. */
    type: async (selector, text) =>
      send('WebDriver:ElementSendKeys', { id: await find(selector), text }),
    /** What a function makes of an element, or null if there is none. */
    read: (selector, act) =>
      send('WebDriver:ExecuteScript', {
        script: `const found = document.querySelector(arguments[0]); return found && (${act})(found)`,
        args: [selector],
      }),
    async close() {
      await Promise.all([once(child, 'exit'), send('Marionette:Quit')]);
      socket.destroy();
    },
  };
}
