// The page of `brigade timeline --html`. The address holds the selection, so a link can name a pause.
import { card, element, figures, swatch, table } from "tools/page/dom.js";
import { count, duration, instant, percent } from "tools/page/format.js";
import { loadHeap, trace } from "tools/timeline/page/data.js";
import { Lanes } from "tools/timeline/page/lanes.js";
import { overview } from "tools/timeline/page/overview.js";
import { pauseView } from "tools/timeline/page/pause.js";

/** @typedef {import("tools/timeline/page/data.js").Summary} Summary */
/** @typedef {import("tools/timeline/page/data.js").Total} Total */
/** @typedef {import("tools/timeline/page/data.js").Pause} Pause */

const MAX_ROWS = 50;

/** @param {Summary} summary */
const nameOf = ({ process, heap, unit }) =>
  `process ${process}, ${unit === "round" ? "schedule" : "heap"} ${heap}`;

/** @param {Summary} summary */
function headline({ unit, pauses, safepoint, wakeups, utilisation }) {
  /** @type {[string, string][]} */
  const stopping = unit === "pause" ? [[duration(safepoint.max_ns), "slowest safepoint"]] : [];
  return figures([
    [count(pauses.count), `${unit}${pauses.count === 1 ? "" : "s"}, ${percent(pauses.total_ns / (trace.duration_ns || 1))} of the time`],
    [duration(pauses.p50_ns), "median"],
    [duration(pauses.p99_ns), "99th percentile"],
    [duration(pauses.max_ns), "longest"],
    ...stopping,
    [percent(utilisation), "utilisation"],
    [count(wakeups.count), `wake-ups, ${count(wakeups.futile)} futile`],
    [wakeups.latency.count ? duration(wakeups.latency.p50_ns) : "–", "median wake-up"],
  ]);
}

/**
 * A card with the first of `rows`, or nothing if there are none.
 * @template Row
 * @param {string} title @param {Row[]} rows @param {Parameters<typeof table<Row>>[0]} columns
 */
function listing(title, rows, columns) {
  const rest = rows.length - MAX_ROWS;
  const note = rest > 0 ? [element("p", "faint", `and ${count(rest)} more`)] : [];
  return rows.length > 0 ? [card(title, table(columns, rows.slice(0, MAX_ROWS)), ...note)] : [];
}

/** @param {Lanes} lanes */
function totals({ heap: { summary }, packetColors }) {
  const name = { title: "name", text: true, cell: (/** @type {{name: string}} */ row) => row.name };
  const offCpu = { title: "off CPU", cell: (/** @type {{off_cpu_ns?: number}} */ row) => duration(row.off_cpu_ns ?? 0) };
  /** @type {{title: string, cell: (row: Total) => string}[]} */
  const times = [
    { title: "count", cell: (row) => count(row.count) },
    { title: "total", cell: (row) => duration(row.total_ns) },
    { title: "longest", cell: (row) => duration(row.max_ns) },
  ];
  const busiest = [...summary.threads].sort((a, b) => (b.packet_ns ?? 0) - (a.packet_ns ?? 0));
  return element("div", "columns",
    ...listing("Packets", summary.packets, [
      { ...name, cell: (row) => swatch({ name: row.name, color: packetColors.get(row.name) ?? "" }) },
      ...times, offCpu,
    ]),
    ...listing("Buckets", summary.buckets, [name, ...times]),
    ...listing("Threads", busiest, [
      name,
      { title: "id", cell: (row) => String(row.id) },
      { title: "packets", cell: (row) => count(row.packets ?? 0) },
      { title: "in packets", cell: (row) => duration(row.packet_ns ?? 0) },
      offCpu,
    ]),
    ...listing("Pacing", summary.pacing, [name, ...times]),
    ...listing("The VM's spans", summary.spans, [name, ...times]));
}

/** @param {number} index @param {number} [pauseNumber] by default, the longest */
function showHeap(index, pauseNumber) {
  const heap = loadHeap(index);
  const lanes = new Lanes(heap);
  const detail = element("section", "card");
  detail.id = "pause";
  const charts = overview(heap, (pause) => select(pause.number));

  /** @param {number} [number] */
  function select(number) {
    const pause = heap.pauses.find((one) => one.number === number);
    detail.replaceChildren(...pauseView(lanes, pause, (next) => select(next.number)));
    if (!pause) return;
    charts.mark(pause);
    history.replaceState(null, "", `#heap=${index + 1}&pause=${pause.number}`);
  }

  const { worst, unit } = heap.summary;
  const worstTable = table([
    { title: "length", cell: (pause) => duration(pause.duration_ns) },
    { title: unit, cell: (pause) => String(pause.number) },
    { title: "at", cell: (pause) => instant(pause.at_ns) },
    { title: "what it waited for", text: true, cell: (pause) => pause.diagnosis + (pause.purpose ? ` It was ${pause.purpose}.` : "") },
  ], worst, (pause) => {
    select(pause.number);
    detail.scrollIntoView({ block: "nearest" });
  });
  main.replaceChildren(headline(heap.summary), charts.node, detail,
    card(`Worst ${unit}s`, worstTable), totals(lanes));
  select(heap.pauses.some((pause) => pause.number === pauseNumber) ? pauseNumber : worst[0]?.number);
}

function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const index = Number(address.get("heap")) - 1;
  chooser.selectedIndex = index in trace.heaps ? index : 0;
  showHeap(chooser.selectedIndex, Number(address.get("pause")));
}

const main = element("main", "");
const chooser = element("select", "", ...trace.heaps.map((heap) => element("option", "", nameOf(heap))));
chooser.setAttribute("aria-label", "Heap");
chooser.onchange = () => showHeap(chooser.selectedIndex);
document.body.append(
  element("header", "bar",
    element("h1", "", document.title),
    element("span", "faint grow", `Brigade timeline · ${count(trace.events)} events over ${duration(trace.duration_ns)}`),
    trace.heaps.length > 1 ? chooser : element("span", "faint", ...trace.heaps.map(nameOf))),
  ...(trace.lost.warning ? [element("p", "warning", trace.lost.warning)] : []),
  main,
);
onhashchange = followAddress;
if (trace.heaps.length > 0) followAddress();
