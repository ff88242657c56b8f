// Rows of labelled boxes along one axis that zooms and pans: a timeline's lanes, or a flame graph.
import { bisect } from "tools/page/axis.js";
import { clipped, FAINT, fitted, FONT, INK, paintGrid, Surface } from "tools/page/canvas.js";

/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {import("tools/page/axis.js").Scale} Scale */
/** @typedef {import("tools/page/canvas.js").Pen} Pen */

/**
 * @typedef {object} Box
 * @property {number} from
 * @property {number} to
 * @property {string} color
 * @property {string} [label]
 * @property {string} [ink] of the label; white by default
 * @property {number} [alarm] the fraction of the box to underline in red
 */

/**
 * @template {Box} B
 * @typedef {object} Row
 * @property {B[]} boxes in order, and not overlapping
 * @property {number} height
 * @property {number} [gap] above the row
 * @property {string} [label]
 * @property {string} [note] under the label
 */

/**
 * @template {Box} B
 * @typedef {object} BoxesSpec
 * @property {string} label for screen readers
 * @property {Row<B>[]} rows from the top
 * @property {Range} bounds
 * @property {(box: B) => string[]} describe the lines of a tooltip
 * @property {(box: B) => void} [pick] called on a click
 * @property {{format: (value: number, step: number) => string, origin?: number}} [axis]
 * @property {(view: Range) => void} [moved]
 * @property {(pen: Pen, x: Scale, topOf: (row: Row<B>) => number) => void} [underlay]
 * @property {(pen: Pen, x: Scale, topOf: (row: Row<B>) => number) => void} [overlay]
 */

export const ALARM = "#d92d20";
const AXIS_HEIGHT = 20;
const LABEL_WIDTH = 150;
const REACH = 3;

/** Takes time by the pixel, not by the box. @param {Pen} pen @param {Scale} x @param {Row<Box>} row @param {number} top */
function paintRow(pen, x, { boxes, height }, top) {
  let index = bisect(boxes, (box) => box.to >= x.values.from);
  while (index < boxes.length && boxes[index].from <= x.values.to) {
    const box = boxes[index];
    const left = Math.max(x.pixel(box.from), x.pixels.from);
    const width = Math.min(x.pixel(box.to), x.pixels.to) - left;
    pen.fillStyle = box.color;
    pen.fillRect(left, top, width > 4 ? width - 1 : Math.max(width, 1), height);
    if (box.alarm) {
      pen.fillStyle = ALARM;
      pen.fillRect(left, top + height - 5, width * box.alarm, 5);
    }
    if (box.label && width > 26 && height >= 14) {
      pen.fillStyle = box.ink ?? "white";
      pen.fillText(fitted(pen, box.label, width - 9), left + 5, top + height / 2 + 0.5);
    }
    const covered = x.value(left + 1);
    index = width >= 1 ? index + 1 : Math.max(index + 1, bisect(boxes, (next) => next.to > covered));
  }
}

/** @param {Pen} pen @param {Row<Box>} row @param {number} top */
function paintLabel(pen, { label = "", note = "", height }, top) {
  pen.fillStyle = INK;
  pen.font = note ? `bold ${FONT}` : FONT;
  pen.fillText(fitted(pen, label, LABEL_WIDTH - 8), 0, top + height / 2 - (note ? 7 : 0));
  pen.fillStyle = FAINT;
  pen.font = FONT;
  pen.fillText(fitted(pen, note, LABEL_WIDTH - 8), 0, top + height / 2 + 8);
}

/**
 * Append the result's `canvas` to the document.
 * @template {Box} B
 * @param {BoxesSpec<B>} spec
 */
export function boxView(spec) {
  /** @type {Map<Row<B>, number>} */
  const tops = new Map();
  let height = spec.axis ? AXIS_HEIGHT : 0;
  for (const row of spec.rows) {
    tops.set(row, height + (row.gap ?? 1));
    height += (row.gap ?? 1) + row.height;
  }
  const topOf = (/** @type {Row<B>} */ row) => tops.get(row) ?? 0;

  return new Surface({
    label: spec.label,
    height: height + 6,
    left: spec.rows.some((row) => row.label) ? LABEL_WIDTH : 0,
    bounds: spec.bounds,
    narrowest: Math.min(100, (spec.bounds.to - spec.bounds.from) / 1000) || 1,
    moved: spec.moved,
    paint(pen, x) {
      if (spec.axis) paintGrid(pen, x, { from: AXIS_HEIGHT - 2, to: height + 6 }, 8, spec.axis);
      for (const [row, top] of tops) paintLabel(pen, row, top);
      clipped(pen, x, () => {
        spec.underlay?.(pen, x, topOf);
        for (const [row, top] of tops) paintRow(pen, x, row, top);
        spec.overlay?.(pen, x, topOf);
      });
    },
    find(x, left, top) {
      const row = spec.rows.find((one) => top >= topOf(one) && top < topOf(one) + one.height);
      if (!row) return undefined;
      if (left < x.pixels.from) return row.label ? { lines: [row.label, row.note ?? ""] } : undefined;
      const next = bisect(row.boxes, (box) => box.to >= x.value(left));
      const away = (/** @type {B} */ box) => Math.max(x.pixel(box.from) - left, left - x.pixel(box.to));
      const [box] = row.boxes.slice(Math.max(next - 1, 0), next + 1).sort((a, b) => away(a) - away(b));
      if (!box || away(box) > REACH) return undefined;
      return { lines: spec.describe(box), pick: spec.pick?.bind(null, box) };
    },
  });
}
