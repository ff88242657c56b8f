// A lane for each thread, under rows for the pauses and the buckets, on one axis for the whole trace.
import { bisect } from "tools/page/axis.js";
import { ALARM, boxView } from "tools/page/boxes.js";
import { FAINT, INK } from "tools/page/canvas.js";
import { color } from "tools/page/dom.js";
import { bytes, count, duration, instant } from "tools/page/format.js";
import { bounds, rangeOf, titleOf, trace } from "tools/timeline/page/data.js";

/** @typedef {import("tools/timeline/page/data.js").Heap} Heap */
/** @typedef {import("tools/timeline/page/data.js").Pause} Pause */
/** @typedef {import("tools/timeline/page/data.js").Span} Span */
/** @typedef {import("tools/page/axis.js").Scale} Scale */
/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {import("tools/page/canvas.js").Pen} Pen */
/** @typedef {import("tools/page/boxes.js").Box & {span?: Span, pause?: Pause}} Box */
/** @typedef {import("tools/page/boxes.js").Row<Box>} Row */

/** @type {Record<string, {name: string, color: string, ink?: string}>} */
const LOOKS = {
  parked: { name: "parked", color: "#e6e9ef", ink: FAINT },
  waking: { name: "waking", color: "#f7dc94", ink: INK },
  stopping: { name: "running to a safepoint", color: "#f6bd8f", ink: INK },
  stalled: { name: "off the CPU between packets", color: "#f8d0cc", ink: INK },
  lease: { name: "holds a context", color: "#9db7e0" },
  mark: { name: "steal, prepare or release", color: INK },
  pacing: { name: "ramp or marking slice", color: "#e3d5f5", ink: INK },
  marking: { name: "concurrent marking", color: "#bfe3f0", ink: INK },
  vm: { name: "the VM's span", color: "#cfe6d8", ink: INK },
  bucket: { name: "bucket", color: "#d9e2f3", ink: INK },
};
const OMITTED = { name: "left out of this page", color: "#f3efe4" };
const ARROW_COLOR = "#101828";
const MAX_IDLE_LANES = 24;
const MAX_STACKED_ROWS = 8;
const MAX_ARROWS = 150;

/** @param {Pen} pen @param {Scale} x @param {Range} range @param {string} fill @param {string} text */
function shade(pen, x, { from, to }, fill, text) {
  const left = Math.max(x.pixel(from), x.pixels.from);
  const width = Math.min(x.pixel(to), x.pixels.to) - left;
  if (width < 0) return;
  pen.fillStyle = fill;
  pen.fillRect(left, 18, Math.max(width, 0.5), 1e5);
  pen.fillStyle = FAINT;
  pen.textAlign = "left";
  if (width > pen.measureText(text).width + 12) pen.fillText(text, left + 6, 54);
}

/** @param {Pen} pen @param {Scale} x */
export function paintLosses(pen, x) {
  for (const { from_ns, to_ns } of trace.lost.stretches)
    shade(pen, x, { from: from_ns, to: to_ns }, "#d92d201a", "events missing");
}

/** Boxes that may overlap, in as few rows as hold them. @param {Box[]} all @param {number} height @returns {Row[]} */
function stack(all, height) {
  /** @type {Row[]} */
  const rows = [];
  for (const box of all) {
    const row = rows.find((one) => one.boxes[one.boxes.length - 1].to <= box.from);
    if (row) row.boxes.push(box);
    else if (rows.length < MAX_STACKED_ROWS) rows.push({ height, boxes: [box] });
  }
  return rows;
}

/** Boxes in one row. Each yields to the next, as parking does to waking; but a packet stays whole.
 * @param {Box[]} all */
function flatten(all) {
  for (const [i, box] of all.entries()) {
    const next = all[i + 1];
    if (!next || next.from >= box.to) continue;
    if (box.span?.kind === "packet") [next.from, next.to] = [box.to, Math.max(box.to, next.to)];
    else box.to = Math.max(box.from, next.from);
  }
  return all;
}

/** @param {Pen} pen @param {number[]} start @param {number[]} end */
function paintArrow(pen, [x0, y0], [x1, y1]) {
  const down = Math.sign(y1 - y0);
  pen.beginPath();
  pen.moveTo(x0, y0);
  pen.bezierCurveTo(x0, (y0 + y1) / 2, x1, y1 - 14 * down, x1, y1 - 4 * down);
  pen.stroke();
  pen.beginPath();
  pen.arc(x0, y0, 2.2, 0, 2 * Math.PI);
  pen.moveTo(x1, y1);
  pen.lineTo(x1 - 3.5, y1 - 7 * down);
  pen.lineTo(x1 + 3.5, y1 - 7 * down);
  pen.fill();
}

export class Lanes {
  /** @param {Heap} heap */
  constructor(heap) {
    this.heap = heap;
    this.packetColors = new Map(heap.summary.packets.map(({ name }, rank) => [name, color(rank)]));
    this.threadNames = new Map(heap.threads.map(({ id, name }) => [id, name]));
    this.wakes = heap.spans.filter((span) => span.kind === "waking" && span.count > 0);
    this.buckets = heap.spans.filter((span) => span.kind === "bucket");
    const ends = [trace.from_ns, ...heap.shown.map(({ to }) => to)];
    this.omissions = ends
      .map((from, i) => ({ from, to: heap.shown[i]?.from ?? trace.from_ns + trace.duration_ns }))
      .filter(({ from, to }) => from < to);
    /** @type {Map<number, Span[]>} */
    this.spansOfThread = new Map(heap.threads.map(({ id }) => [id, []]));
    for (const span of heap.spans) this.spansOfThread.get(span.thread)?.push(span);
    /** @type {Map<number, {main: Row, all: Row[]}>} */
    this.lanes = new Map();
  }

  /** @param {Span} span @returns {Box} */
  boxOf(span) {
    const { kind, from, to, name } = span;
    const label = span.count > 1 ? `${name}…` : name;
    if (kind === "packet") {
      const alarm = span.value / (to - from || 1);
      return { from, to, span, label, alarm, color: this.packetColors.get(name) ?? FAINT };
    }
    const look = LOOKS[kind];
    const named = kind === "vm" || kind === "bucket" || kind === "pacing";
    return { from, to, span, color: look.color, ink: look.ink, label: named ? label : look.name };
  }

  /** @param {import("tools/timeline/page/data.js").Thread} thread */
  laneOf({ id, name, role = "thread" }) {
    const known = this.lanes.get(id);
    if (known) return known;
    const spans = this.spansOfThread.get(id) ?? [];
    const of = (/** @type {string[]} */ ...kinds) =>
      spans.filter((span) => kinds.includes(span.kind)).map((span) => this.boxOf(span));
    const activity = flatten(of("packet", "parked", "waking", "stopping", "stalled"));
    /** @type {Row} */
    const main = { label: name, note: `${role} ${id}`, height: 32, gap: 9, boxes: activity };
    const marks = { height: 5, boxes: flatten(of("mark")) };
    const spanRows = [...stack(of("lease"), 4), ...stack(of("pacing"), 16), ...stack(of("vm"), 16)];
    const lane = { main, all: [main, marks, ...spanRows] };
    this.lanes.set(id, lane);
    return lane;
  }

  /** What the colours within `range` mean. @param {Range} range */
  legend({ from, to }) {
    const within = this.heap.spans.filter((span) => span.to >= from && span.from <= to);
    const packets = within.filter((span) => span.kind === "packet");
    const [kinds, names] = [new Set(within.map((span) => span.kind)), new Set(packets.map((span) => span.name))];
    return [
      ...[...this.packetColors].filter(([name]) => names.has(name)).map(([name, fill]) => ({ name, color: fill })),
      ...Object.keys(LOOKS).filter((kind) => kind !== "bucket" && kinds.has(kind)).map((kind) => LOOKS[kind]),
      ...(packets.some((span) => span.value > 0) ? [{ name: "share of a packet off the CPU", color: ALARM }] : []),
      ...(this.omissions.length > 0 ? [OMITTED] : []),
    ];
  }

  /** @param {Box} box */
  describe({ span, pause }) {
    if (pause) return [`${titleOf(this.heap, pause)}: ${duration(pause.duration_ns)}`, pause.diagnosis];
    if (!span) return [];
    const { kind, name, detail, value } = span;
    const length = duration(span.to - span.from);
    /** @type {Record<string, string[]>} */
    const lines = {
      packet: [name, `${length} in bucket ${detail}`, ...(value ? [`${duration(value)} off the CPU`] : [])],
      bucket: [`Bucket ${name}`, `open for ${length}`],
      parked: ["Parked", `${length}, as a ${name}`],
      waking: [`Woken by ${this.threadNames.get(value)}`, `${length} from notify to unpark`, `reason: ${name}`],
      stopping: ["Running to a safepoint", `${length} after the stop request`],
      stalled: ["Between packets", `${duration(value)} of ${length} off the CPU`],
      lease: [`Holds context ${value} of ${name}`, length],
      mark: [detail ? `${name} context ${value} of ${detail}` : `Stole ${count(value)} from another worker`],
      pacing: [name, ...(span.to > span.from ? [length] : []), ...(value ? [`${bytes(value)} of work`] : [])],
      marking: [`Concurrent marking for collection ${value}`, length],
      vm: [name, `${length}, a span of the VM's`],
    };
    if (span.count > 1) lines[kind].push(`${count(span.count)} merged; the first names them`);
    if (span.count === 0) lines[kind].push("The trace lacks its beginning or its end");
    return lines[kind];
  }

  /** With many threads, only those that did something in `range`. @param {Range} range */
  threadsFor({ from, to }) {
    const { threads } = this.heap;
    const active = (/** @type {Span} */ span) => span.kind !== "parked" && span.to >= from && span.from <= to;
    const helper = (/** @type {{role?: string}} */ thread) => Number(thread.role === "helper");
    return threads
      .filter(({ id }) => threads.length <= MAX_IDLE_LANES || this.spansOfThread.get(id)?.some(active))
      .sort((a, b) => helper(a) - helper(b) || a.id - b.id);
  }

  /** @param {Pen} pen @param {Scale} x */
  paintBoundaries(pen, x) {
    const first = bisect(this.buckets, (bucket) => bucket.from >= x.values.from);
    const last = bisect(this.buckets, (bucket) => bucket.from > x.values.to);
    if (last - first > MAX_ARROWS) return;
    pen.fillStyle = "#7d90b5";
    const edges = this.buckets.slice(Math.max(first - 1, 0), last).flatMap(({ from, to }) => [from, to]);
    for (const left of new Set(edges.map((edge) => Math.round(x.pixel(edge)))))
      pen.fillRect(left, 44, 1, 1e5);
  }

  /** @param {Pen} pen @param {Scale} x @param {(thread: number) => number | undefined} middleOf */
  paintWakes(pen, x, middleOf) {
    const visible = this.wakes.filter(({ from, to }) => to >= x.values.from && from <= x.values.to);
    if (visible.length > MAX_ARROWS) return;
    pen.strokeStyle = pen.fillStyle = ARROW_COLOR;
    pen.lineWidth = 1.2;
    for (const { from, to, value: waker, thread } of visible) {
      const [y0, y1] = [middleOf(waker), middleOf(thread)];
      if (y0 === undefined || y1 === undefined) continue;
      const down = Math.sign(y1 - y0);
      paintArrow(pen, [x.pixel(from), y0 + 10 * down], [x.pixel(to), y1 - 6 * down]);
    }
  }

  /** The lanes, with times counted from the start of `range`.
   * @param {Range} range @param {(pause: Pause) => void} select */
  draw(range, select) {
    const { heap } = this;
    const threads = this.threadsFor(range);
    const lanes = new Map(threads.map((thread) => [thread.id, this.laneOf(thread)]));
    const pauses = heap.pauses.map((pause) => ({
      ...rangeOf(pause), pause, color: "#46526a",
      label: `${titleOf(heap, pause)}: ${duration(pause.duration_ns)}`,
    }));
    const [firstBuckets = { height: 20, boxes: [] }, ...moreBuckets] =
      stack(this.buckets.map((span) => this.boxOf(span)), 20);
    const marking = heap.spans.filter((span) => span.kind === "marking").map((span) => this.boxOf(span));
    /** @type {Row[]} */
    const rows = [
      { label: `${heap.summary.unit}s`, height: 20, boxes: pauses },
      ...stack(marking, 16),
      { ...firstBuckets, label: "buckets", gap: 3 },
      ...moreBuckets,
      ...[...lanes.values()].flatMap((lane) => lane.all),
    ];
    return boxView({
      label: "What each thread did",
      rows,
      bounds,
      axis: { format: instant, origin: range.from },
      describe: (box) => this.describe(box),
      pick: (box) => box.pause && select(box.pause),
      underlay: (pen, x) => {
        for (const omission of this.omissions)
          shade(pen, x, omission, OMITTED.color, "Left out to keep the page small: use --from and --to");
        this.paintBoundaries(pen, x);
      },
      overlay: (pen, x, topOf) => {
        this.paintWakes(pen, x, (thread) => {
          const main = lanes.get(thread)?.main;
          return main && topOf(main) + main.height / 2;
        });
        paintLosses(pen, x);
      },
    });
  }
}
