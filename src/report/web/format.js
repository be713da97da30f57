// Numbers as people read them, spelt as in the terminal.

const grouped = new Intl.NumberFormat('en-US');

/** @param {number} value */
export const formatNumber = (value, digits = 3) =>
  String(Number(value.toPrecision(digits))).replace('-', '−');

/** @param {number} count */
export const formatCount = (count) => grouped.format(count);

/** @param {number} count @param {string} noun */
export const formatPlural = (count, noun) =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} share */
export const formatShare = (share) => `${formatNumber(share * 100)}%`;

/** @param {number} seconds */
export const formatTime = (seconds) => `${formatNumber(Number(seconds.toFixed(3)), 10)} s`;

/** @param {number} seconds @param {number} rate frames a second */
export const formatFrame = (seconds, rate) =>
  `frame ${formatNumber(Number((seconds * rate).toFixed(1)), 10)}`;

/** @param {number} seconds @param {number} rate */
export const formatMoment = (seconds, rate) =>
  `${formatTime(seconds)}, ${formatFrame(seconds, rate)}`;

/** @param {number} bytes */
export function formatBytes(bytes) {
  const units = ['B', 'kB', 'MB', 'GB', 'TB'];
  let unit = 0;
  for (; bytes >= 999.5 && unit < units.length - 1; unit++) bytes /= 1000;
  return `${formatNumber(bytes)} ${units[unit]}`;
}

/**
 * @param {number | null} amount null if it was not finite
 * @param {string | null} unit "m", "deg", or null for a curve's own
 */
export function formatAmount(amount, unit) {
  if (amount === null) return 'infinite';
  if (unit !== 'm') return `${formatNumber(amount)}${unit ? '°' : ''}`;
  return amount < 0.9995 ? `${formatNumber(amount * 1000)} mm` : `${formatNumber(amount)} m`;
}

/** An error beside its limit. @param {{ error: number | null, tolerance: number | null, unit: string | null }} peak */
export const formatAllowed = ({ error, tolerance, unit }) =>
  formatAmount(error, unit) + (tolerance ? ` of ${formatAmount(tolerance, unit)} allowed` : '');

/** @param {{ target: string | null, time: number | null }} peak */
export const formatPlace = ({ target, time }) =>
  target ? `${target} at ${formatTime(time ?? 0)}` : 'a morph weight';

/** Rounded, but never to "nothing changed" or "nothing is left". @param {number} before @param {number} after */
export function formatChange(before, after) {
  if (before === after || !before) return '';
  const percent = Math.abs(after / before - 1) * 100;
  const tenths = Math.round(percent * 10);
  let shown = Math.round(percent);
  if (percent < 1) shown = Math.max(tenths, 1) / 10;
  else if (after > 0 && after < before && percent > 99) shown = Math.min(tenths, 999) / 10;
  return `${after < before ? '−' : '+'}${shown}%`;
}

/** Joins those of some sentences that apply. @param {unknown[]} parts */
export const sentences = (...parts) => parts.filter(Boolean).join(' ');
