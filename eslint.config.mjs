import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/', 'dist/', 'packaging/npm/package/loaders/wasm.js'] },
  js.configs.recommended,
  {
    linterOptions: { reportUnusedDisableDirectives: 'error' },
    rules: {
      eqeqeq: 'error',
      'no-unused-vars': ['error', { ignoreRestSiblings: true }],
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  { ignores: ['src/', 'studio/*.js'], languageOptions: { globals: globals.node } },
  // Tests and packages hold code that runs in a page as well.
  {
    files: ['src/**', 'studio/*.js', 'tests/**', 'packaging/**', 'bench/interfaces.mjs'],
    languageOptions: { globals: globals.browser },
  },
];
