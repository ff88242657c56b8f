// Lines and points on two axes, either of which may be logarithmic.
import { Scale } from "tools/page/axis.js";
import { clipped, FAINT, INK, paintGrid, RULE, Surface } from "tools/page/canvas.js";
import { color, element, legend } from "tools/page/dom.js";
import { bytes, count } from "tools/page/format.js";

/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {import("tools/page/canvas.js").Pen} Pen */
/** `low` and `high` draw an error bar. @typedef {{x: number, y: number, low?: number, high?: number}} Point */

/**
 * @typedef {object} Axis
 * @property {string} [label]
 * @property {boolean} [log] leaves out the points that are not above zero
 * @property {(value: number, step?: number) => string} [format] such as those of format.js
 * @property {Range} [range] by default, that of the points
 */

/**
 * @template {Point} P
 * @typedef {object} Series
 * @property {string} name
 * @property {P[]} points
 * @property {"line" | "points" | "both" | "area"} [style] "both" by default
 * @property {string} [color]
 */

/**
 * @template {Point} P
 * @typedef {object} ChartSpec
 * @property {Axis} x
 * @property {Axis} y
 * @property {Series<P>[]} series
 * @property {number} [height]
 * @property {(point: P, series: Series<P>) => string[]} [describe] the lines of a tooltip
 * @property {(point: P) => void} [pick] called on a click
 * @property {number} [narrowest] allows zooming a linear x axis, down to this range
 * @property {(view: Range) => void} [moved]
 * @property {(pen: Pen, x: Scale, y: Scale) => void} [overlay]
 */

const LEFT = 76;
const REACH = 24;

/** @param {Axis} axis @param {number[]} values @param {boolean} fromZero @returns {Range} */
function rangeOf(axis, values, fromZero) {
  if (axis.range) return axis.range;
  const low = values.reduce((a, b) => Math.min(a, b), values[0] ?? 1);
  const high = values.reduce((a, b) => Math.max(a, b), low);
  if (axis.log) return { from: low / 1.4, to: high * 1.4 };
  const margin = (high - (fromZero ? Math.min(low, 0) : low) || 1) * 0.05;
  return { from: fromZero && low >= 0 ? 0 : low - margin, to: high + margin };
}

/** @param {Axis} axis */
const ticksOf = (axis) => ({ format: axis.format ?? count, binary: axis.format === bytes });

/** @param {Pen} pen @param {Scale} x @param {Scale} y @param {{x: Axis, y: Axis}} axes */
function paintAxes(pen, x, y, axes) {
  const [top, bottom] = [y.pixels.to, y.pixels.from];
  paintGrid(pen, x, { from: top, to: bottom }, bottom + 11, ticksOf(axes.x));
  const { values, step } = y.ticks(20, ticksOf(axes.y));
  pen.textAlign = "right";
  for (const value of values) {
    pen.fillStyle = RULE;
    pen.fillRect(LEFT, Math.round(y.pixel(value)), x.pixels.to - LEFT, 1);
    pen.fillStyle = FAINT;
    pen.fillText(ticksOf(axes.y).format(value, step), LEFT - 6, y.pixel(value));
  }
  pen.textAlign = "center";
  pen.fillStyle = INK;
  pen.fillText(axes.x.label ?? "", (LEFT + x.pixels.to) / 2, bottom + 28);
  pen.save();
  pen.rotate(-Math.PI / 2);
  pen.fillText(axes.y.label ?? "", -(top + bottom) / 2, 7);
  pen.restore();
}

/** @param {Pen} pen @param {Scale} x @param {Scale} y @param {Required<Series<Point>>} series
 * @param {boolean} crowded */
function paintSeries(pen, x, y, { points, style, color: ink }, crowded) {
  pen.strokeStyle = pen.fillStyle = ink;
  pen.lineJoin = "round";
  if (style !== "points" && points.length > 0) {
    pen.beginPath();
    for (const point of points) pen.lineTo(x.pixel(point.x), y.pixel(point.y));
    pen.lineWidth = crowded ? 1 : 1.5;
    pen.stroke();
    if (style === "area") {
      pen.lineTo(x.pixel(points[points.length - 1].x), y.pixels.from);
      pen.lineTo(x.pixel(points[0].x), y.pixels.from);
      pen.globalAlpha = 0.12;
      pen.fill();
      pen.globalAlpha = 1;
    }
  }
  if (style === "line" || style === "area") return;
  for (const { x: at, y: value, low = value, high = value } of points) {
    pen.beginPath();
    pen.arc(x.pixel(at), y.pixel(value), crowded ? 2 : 3, 0, 2 * Math.PI);
    pen.fill();
    pen.fillRect(x.pixel(at) - 0.5, y.pixel(high), 1, y.pixel(low) - y.pixel(high));
  }
}

/**
 * Append `node` to the document; `surface` can change the view.
 * @template {Point} P
 * @param {ChartSpec<P>} spec
 */
export function chart(spec) {
  const fits = (/** @type {Axis} */ axis, /** @type {number} */ value) =>
    Number.isFinite(value) && (!axis.log || value > 0);
  const series = spec.series.map((one, index) => ({
    name: one.name,
    style: one.style ?? "both",
    color: one.color ?? color(index),
    points: one.points.filter((point) => fits(spec.x, point.x) && fits(spec.y, point.y)),
  }));
  const points = series.flatMap((one) => one.points);
  const heights = points.flatMap((point) => [point.low ?? point.y, point.high ?? point.y]);
  const height = spec.height ?? 300;
  const y = new Scale(
    rangeOf(spec.y, heights.filter((value) => fits(spec.y, value)), true),
    { from: height - (spec.x.label ? 38 : 20), to: 8 },
    spec.y.log,
  );
  /** @type {NonNullable<ChartSpec<P>["describe"]>} */
  const describe = spec.describe ?? ((point, { name }) =>
    [name, `${(spec.x.format ?? count)(point.x)}: ${(spec.y.format ?? count)(point.y)}`]);

  const surface = new Surface({
    label: spec.y.label ?? "Chart",
    height,
    left: LEFT,
    bounds: rangeOf(spec.x, points.map((point) => point.x), false),
    log: spec.x.log,
    narrowest: spec.narrowest,
    moved: spec.moved,
    paint(pen, x) {
      paintAxes(pen, x, y, spec);
      clipped(pen, x, () => {
        for (const one of series) paintSeries(pen, x, y, one, points.length > 200);
        spec.overlay?.(pen, x, y);
      }, 4);
    },
    find(x, left, top) {
      let [nearest, target] = [REACH, /** @type {[P, Series<P>] | undefined} */ (undefined)];
      for (const one of series) {
        for (const point of one.points) {
          const distance = Math.hypot(x.pixel(point.x) - left, y.pixel(point.y) - top);
          if (distance < nearest) [nearest, target] = [distance, [point, one]];
        }
      }
      if (!target) return undefined;
      const [point, owner] = target;
      return { lines: describe(point, owner), pick: spec.pick?.bind(null, point) };
    },
  });
  return { node: element("div", "", legend(series), surface.canvas), surface };
}
