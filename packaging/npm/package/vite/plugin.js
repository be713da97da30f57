// keytrim/vite. Wherever a project names a model, Vite is handed the trimmed copy in the cache, so
// that it hashes, inlines and serves that as it would have the source.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { normalizePath } from 'vite';
import { pathOf } from '../gltf.js';
import { MODEL } from './model.js';
import { Trimmer } from './trimmer.js';

/** @typedef {import('vite').Plugin} Plugin */

// new URL('./hero.glb', import.meta.url), whose file Vite reads without asking any plug-in.
const URL_OF_MODEL =
  /(?<=\bnew\s+URL\s*\(\s*)(['"`])([^'"`$\n]+\.(?:glb|gltf|vrma?))\1(?=\s*,\s*import\.meta\.url\b)/gi;

/** @param {() => Trimmer} trimmer @returns {Plugin} */
function importedModels(trimmer) {
  /** @param {{ addWatchFile(file: string): void }} context @param {string} file */
  async function copyOf(context, file) {
    const { copies, watched } = await trimmer().imported(file);
    for (const path of watched) context.addWatchFile(normalizePath(path));
    return Object.values(copies).map(normalizePath).at(0);
  }
  return {
    name: 'keytrim:imports',
    enforce: 'pre',
    async load(id) {
      const [file, query] = id.split('?');
      if (!MODEL.test(file) || !existsSync(file) || new URLSearchParams(query).has('raw')) return;
      const copy = await copyOf(this, file);
      return copy && `export { default } from ${JSON.stringify(`${copy}?${query ?? 'url'}`)};`;
    },
    async transform(source, id) {
      if (!source.includes('import.meta.url')) return;
      let code = source;
      for (const { 0: literal, 2: name, index } of [...source.matchAll(URL_OF_MODEL)].reverse()) {
        const beside = join(dirname(id), name);
        const file = existsSync(beside) ? beside : (await this.resolve(name, id))?.id;
        const copy = file && existsSync(file) && (await copyOf(this, file));
        if (!copy) continue;
        const way = JSON.stringify(`./${normalizePath(relative(dirname(id), copy))}`);
        code = code.slice(0, index) + way + code.slice(index + literal.length);
      }
      // No line moves, so the source map still serves.
      return code === source ? undefined : { code, map: null };
    },
  };
}

/**
 * Answers the dev server's requests for models in public/, and for their buffers.
 * @param {import('vite').ResolvedConfig} config @param {Trimmer} trimmer
 * @returns {import('vite').Connect.NextHandleFunction}
 */
function servePublic({ publicDir, server }, trimmer) {
  /** For each buffer, the model that was served with it. @type {Map<string, string>} */
  const owners = new Map();
  /** @param {string} url */
  async function contentAt(url) {
    const file = join(publicDir, pathOf(url));
    if (!file.startsWith(join(publicDir, '/'))) return;
    const model = MODEL.test(file) ? file : owners.get(file);
    if (!model || /[?&]import\b/.test(url)) return;
    const { copies } = await trimmer.published(model);
    for (const source of Object.keys(copies)) owners.set(source, model);
    return copies[file] ? readFile(copies[file]) : undefined;
  }
  return (request, response, next) =>
    contentAt(request.url ?? '').then((content) => {
      if (!content) return next();
      response.writeHead(200, {
        ...server.headers,
        'Content-Type': 'application/octet-stream',
        'Content-Length': content.length,
        'Cache-Control': 'no-cache',
      });
      response.end(content);
    }, next);
}

/**
 * Puts a handler just before Vite's own for public/. It then comes after the CORS headers, the check
 * of the host, proxies and the removal of `base`, which no hook gives in every version.
 * @param {import('vite').ViteDevServer} server @param {import('vite').Connect.NextHandleFunction} handle
 */
function beforePublicFiles({ middlewares: { stack } }, handle) {
  const place = stack.findIndex(
    (layer) => 'name' in layer.handle && layer.handle.name === 'viteServePublicMiddleware',
  );
  if (place >= 0) stack.splice(place, 0, { route: '', handle });
}

/** @type {typeof import('./index.js').keytrim} */
export function keytrim(options = {}) {
  /** @type {Trimmer} */
  let trimmer;
  /** @type {import('vite').ResolvedConfig} */
  let resolved;
  /** @type {Plugin} */
  const publicModels = {
    name: 'keytrim',
    config: () => ({
      assetsInclude: [/\.(glb|gltf|vrma?)(\?.*)?$/i],
      worker: { plugins: () => [importedModels(() => trimmer)] },
    }),
    configResolved(config) {
      resolved = config;
      trimmer = new Trimmer(config, options);
    },
    configureServer(server) {
      server.watcher.on('all', (_event, path) => MODEL.test(path) && trimmer.forget());
      return () => beforePublicFiles(server, servePublic(server.config, trimmer));
    },
    buildStart: () => trimmer.forget(),
    closeBundle: () => trimmer.rest(),
    // Vite has copied public/ by the time it writes these over the copies.
    async generateBundle() {
      const { publicDir, build } = this.environment?.config ?? resolved; // Vite 5 has no environments
      const models = build.copyPublicDir ? await trimmer.publicModels() : [];
      for (const { copies } of await Promise.all(models.map((file) => trimmer.published(file)))) {
        for (const [source, copy] of Object.entries(copies)) {
          const fileName = normalizePath(relative(publicDir, source));
          this.emitFile({ type: 'asset', fileName, source: await readFile(copy) });
        }
      }
    },
  };
  return [importedModels(() => trimmer), publicModels];
}

export default keytrim;
