// The whole trace at a glance: each pause's length, and the heap's size.
import { INK } from "tools/page/canvas.js";
import { chart } from "tools/page/chart.js";
import { card, element } from "tools/page/dom.js";
import { bytes, count, duration, instant } from "tools/page/format.js";
import { bounds, CAUSE_COLORS, causes, rangeOf, titleOf } from "tools/timeline/page/data.js";
import { paintLosses } from "tools/timeline/page/lanes.js";

/** @typedef {import("tools/timeline/page/data.js").Heap} Heap */
/** @typedef {import("tools/timeline/page/data.js").Pause} Pause */
/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {{x: number, y: number, pause: Pause}} Point */

/** @param {Heap} heap */
function sizeSeries(heap) {
  /** @type {Point[][]} */
  const [total, used, live, due] = [[], [], [], []];
  for (const pause of heap.pauses) {
    const { from, to } = rangeOf(pause);
    for (const collection of pause.collections) {
      // Sizes that are missing become NaN, which the chart leaves out.
      used.push({ x: from, y: collection.used_before_bytes, pause });
      used.push({ x: to, y: collection.used_after_bytes ?? NaN, pause });
      live.push({ x: to, y: collection.live_bytes ?? NaN, pause });
      due.push({ x: to, y: (collection.live_bytes ?? NaN) + (collection.next_after_bytes ?? NaN), pause });
      total.push({ x: to, y: collection.heap_bytes ?? NaN, pause });
    }
  }
  const style = /** @type {"both" | "line"} */ (live.length < 3 ? "both" : "line");
  return [
    { name: "heap", points: total, style, color: "#626d80" },
    { name: "in use", points: used, style: /** @type {const} */ ("area"), color: "#3b78d8" },
    { name: "live", points: live, style, color: "#1b9e8a" },
    { name: "live plus budget", points: due, style, color: "#e08a1e" },
  ];
}

/** @param {Heap} heap @param {(pause: Pause) => void} select */
export function overview(heap, select) {
  /** @type {Pause | undefined} */
  let selected;
  const shared = {
    x: { format: instant, range: bounds },
    height: 150,
    narrowest: 1000,
    pick: (/** @type {Point} */ point) => select(point.pause),
    /** @param {Range} view @returns {void} */
    moved: (view) => charts.forEach(({ surface }) => surface.show(view)),
  };
  const pauses = chart({
    ...shared,
    y: { format: duration, log: true },
    series: Object.entries(causes)
      .map(([cause, name]) => ({
        name,
        color: CAUSE_COLORS[cause],
        style: /** @type {const} */ ("points"),
        points: heap.pauses
          .filter((pause) => pause.waited_for === cause)
          .map((pause) => ({ x: pause.at_ns, y: pause.duration_ns, pause })),
      }))
      .filter((series) => series.points.length > 0),
    describe: ({ pause }) => [`${titleOf(heap, pause)}: ${duration(pause.duration_ns)}`, pause.diagnosis],
    overlay(pen, x, y) {
      paintLosses(pen, x);
      if (!selected) return;
      pen.strokeStyle = INK;
      pen.lineWidth = 1.5;
      pen.beginPath();
      pen.arc(x.pixel(selected.at_ns), y.pixel(selected.duration_ns), 6.5, 0, 2 * Math.PI);
      pen.stroke();
    },
  });
  const sizes = chart({
    ...shared,
    y: { format: bytes },
    series: sizeSeries(heap),
    describe: ({ y, pause }, { name }) => [`${bytes(y)} ${name}`, titleOf(heap, pause)],
  });
  const charts = [pauses, sizes];

  const { unit, pauses: all } = heap.summary;
  const node = element("div", "columns", card(`Each ${unit}, by what it waited for`, pauses.node));
  if (heap.pauses.length < all.count) {
    const note = `${count(heap.pauses.length)} of ${count(all.count)}: the longest, overall and in each stretch.`;
    pauses.node.append(element("p", "faint", note));
  }
  if (heap.pauses.some((pause) => pause.collections[0]?.used_before_bytes > 0))
    node.append(card("Heap size", sizes.node));
  return {
    node,
    /** @param {Pause} pause */
    mark(pause) {
      selected = pause;
      pauses.surface.paint();
    },
  };
}
