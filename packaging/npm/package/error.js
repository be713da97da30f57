export class KeytrimError extends Error {
  name = 'KeytrimError';

  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** The codes in the order of keytrim_status, which starts with success. */
export const CODES = [
  'OK',
  'ARGUMENT',
  'INVALID',
  'UNSUPPORTED',
  'LIMIT',
  'MEMORY',
  'IO',
  'CANCELLED',
  'NO_MATCH',
  'NO_FIT',
];
