#!/usr/bin/env node
// Stops `npm install` of this repository, by its git address or its folder: as the `prepare` script, or
// as the command where scripts are off. In the checkout itself, .npmrc keeps it from running.
console.error(`This is keytrim's source, and its npm package must be built first. That needs Debian 12 with
make, which installs the rest: CMake, Clang 14 and 19, lld and wasi-libc. In a clone, run

  make npm

and then, in your project,

  npm install --save-dev CLONE/dist/keytrim-*.tgz
`);
process.exit(1);
