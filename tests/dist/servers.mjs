// Serves a test's project on the loopback address, by Vite or as plain files.
import { spawn } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { once } from 'node:events';
import { extname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { exec } from './packages.mjs';

const VITE = 'node_modules/vite/bin/vite.js';
const TYPES = { '.js': 'text/javascript', '.html': 'text/html' };

/** The packages of this checkout that hold each major version. */
export const VITES = { 6: 'vite6', 7: 'vite', 8: 'vite8' };

export const viteBuild = (cwd, status) => exec([process.execPath, VITE, 'build'], { cwd, status });

/** Runs `vite dev` until test `t` ends, and returns its URL. */
export function viteDev(t, cwd) {
  const child = spawn(process.execPath, [VITE, '--host', '127.0.0.1', '--port', '0'], { cwd });
  t.after(() => child.kill());
  let said = '';
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        const url = stripVTControlCharacters((said += chunk)).match(/http:\/\/127.0.0.1:\d+\//);
        if (url) resolve(url[0]);
      });
    }
    child.on('exit', () => reject(new Error(said)));
  });
}

/** Serves a folder until test `t` ends, and returns its URL. */
export async function serve(t, folder) {
  const server = createServer(({ url }, response) => {
    const file = join(folder, url === '/' ? 'index.html' : url);
    readFile(file).then(
      (content) => response.setHeader('Content-Type', TYPES[extname(file)] ?? '').end(content),
      () => response.writeHead(404).end(),
    );
  }).listen(0, '127.0.0.1');
  t.after(() => server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}/`;
}
