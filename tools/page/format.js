// Quantities as people read them: three significant digits and a unit.

/** @param {number} value */
function significant(value) {
  const size = Math.abs(value);
  return size >= 100 ? value.toFixed(0) : String(Number(value.toPrecision(3)));
}

/** @param {number} value @param {number} base @param {string[]} units */
function withUnit(value, base, units) {
  let unit = 0;
  while (Math.abs(value) >= base ** (unit + 1) && unit < units.length - 1) unit++;
  return value === 0 ? "0" : `${significant(value / base ** unit)} ${units[unit]}`;
}

/** @param {number} ns */
export const duration = (ns) => withUnit(ns, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} size */
export const bytes = (size) => withUnit(size, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} value */
export const count = (value) =>
  Math.abs(value) >= 100 ? Math.round(value).toLocaleString("en") : significant(value);

/** @param {number} fraction */
export const percent = (fraction) =>
  `${(100 * fraction).toFixed(fraction > 0 && fraction < 0.0995 ? 1 : 0)}%`;

/**
 * A time on an axis, with as many digits as tell it from a tick `step` away.
 * @param {number} ns @param {number} [step]
 */
export function instant(ns, step = 1000) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(Math.abs(ns), step, 1)) / 3));
  const digits = Math.max(0, Math.ceil(3 * unit - Math.log10(step) - 1e-9));
  return ns === 0 ? "0" : `${(ns / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}`;
}
