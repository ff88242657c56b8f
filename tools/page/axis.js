// Maps values to pixels, and chooses round values for ticks.

/** @typedef {{from: number, to: number}} Range */

export class Scale {
  /** @param {Range} values @param {Range} pixels @param {boolean} [log] */
  constructor(values, pixels, log = false) {
    this.values = values;
    this.pixels = pixels;
    this.log = log;
    this.start = log ? Math.log10(values.from) : values.from;
    const extent = (log ? Math.log10(values.to) : values.to) - this.start;
    this.slope = (pixels.to - pixels.from) / (extent || 1);
  }

  /** @param {number} value */
  pixel(value) {
    return this.pixels.from + ((this.log ? Math.log10(value) : value) - this.start) * this.slope;
  }

  /** @param {number} pixel */
  value(pixel) {
    const value = this.start + (pixel - this.pixels.from) / this.slope;
    return this.log ? 10 ** value : value;
  }

  /**
   * Values at least `gap` pixels apart, round when counted from `origin`.
   * @param {number} gap @param {{origin?: number, binary?: boolean}} [options]
   * @returns {{values: number[], step: number}}
   */
  ticks(gap, { origin = 0, binary = false } = {}) {
    const least = gap / Math.abs(this.slope);
    const { from, to } = this.values;
    const values = [];
    if (this.log) {
      const base = binary ? 2 : 10;
      const stride = Math.ceil(least / Math.log10(base));
      const multiples = binary || least > 0.3 ? [1] : [1, 2, 5];
      for (let n = Math.floor(Math.log(from) / Math.log(base)); base ** n <= to; n += stride)
        values.push(...multiples.map((multiple) => multiple * base ** n));
      const inside = values.filter((value) => value >= from && value <= to);
      return { values: inside.length > 1 ? inside : [from, to], step: from };
    }
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = binary
      ? 2 ** Math.ceil(Math.log2(least))
      : decade * ([1, 2, 5].find((multiple) => multiple * decade >= least) ?? 10);
    const first = Math.ceil((from - origin) / step);
    for (let n = 0; n < 200 && origin + (first + n) * step <= to; n++)
      values.push(origin + (first + n) * step);
    return { values, step };
  }
}

/**
 * The first index at which `reached` holds; it must hold from there on.
 * @template Item
 * @param {Item[]} items @param {(item: Item) => boolean} reached
 */
export function bisect(items, reached) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (reached(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
