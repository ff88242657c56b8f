// The page of `brigade stress --html` and `brigade sim --html`.
import { chart } from "tools/page/chart.js";
import { card, element, pageData, table } from "tools/page/dom.js";
import { count, duration, percent } from "tools/page/format.js";

/**
 * @typedef {{graph: string, policy: string, swept: Record<string, number>, p50_ns: number,
 *   p99_ns: number, cpu_ns: number, over_best: number, efficiency: number | null, wakeups: number,
 *   futile_wakeups: number, steals: number}} Row
 * @typedef {{simulated: boolean, seed: number, settings: Record<string, number>, rows: Row[]}} Report
 */

const report = /** @type {Report} */ (pageData());
const axes = Object.keys(report.rows[0].swept);

/** @param {Row[]} rows @param {(row: Row) => string} keyOf */
function groups(rows, keyOf) {
  /** @type {Map<string, Row[]>} */
  const found = new Map();
  for (const row of rows) found.set(keyOf(row), [...(found.get(keyOf(row)) ?? []), row]);
  return [...found];
}

/** A line for each policy, and for each value of the axes after the first. @param {Row} row */
const lineOf = (row) =>
  [row.policy, ...axes.slice(1).map((axis) => `${axis} ${row.swept[axis]}`)].join(", ");

/** Along the first axis; without one, the pause against the CPU time that it took. @param {Row[]} rows */
function plots(rows) {
  /** @param {(row: Row) => import("tools/page/chart.js").Point} pointOf */
  const series = (pointOf) =>
    groups(rows, lineOf).map(([name, line]) => ({
      name,
      points: line.map(pointOf).sort((a, b) => a.x - b.x),
    }));
  /** @param {Row} row */
  const pause = (row) => ({ y: row.p50_ns, low: row.p50_ns, high: row.p99_ns });
  const y = { label: "median pause, up to p99", format: duration, log: true };
  if (axes.length === 0) {
    const x = { label: "CPU time of a round", format: duration, log: true };
    return [chart({ x, y, series: series((row) => ({ x: row.cpu_ns, ...pause(row) })) })];
  }
  /** @param {Row} row */
  const along = (row) => row.swept[axes[0]];
  const x = { label: axes[0], log: rows.every((row) => along(row) > 0) };
  return [
    chart({ x, y, series: series((row) => ({ x: along(row), ...pause(row) })) }),
    chart({
      x,
      y: { label: "wake-ups in a round" },
      series: series((row) => ({ x: along(row), y: row.wakeups })),
    }),
  ];
}

/** @type {Parameters<typeof table<Row>>[0]} */
const columns = [
  ...axes.map((axis) => ({ title: axis, cell: (/** @type {Row} */ row) => `${row.swept[axis]}` })),
  { title: "policy", cell: (row) => row.policy, text: true },
  { title: "p50", cell: (row) => duration(row.p50_ns) },
  { title: "p99", cell: (row) => duration(row.p99_ns) },
  { title: "CPU", cell: (row) => duration(row.cpu_ns) },
  { title: "p50 / best", cell: (row) => row.over_best.toFixed(2) },
  { title: "efficiency", cell: (row) => (row.efficiency === null ? "–" : percent(row.efficiency)) },
  { title: "wake-ups", cell: (row) => count(row.wakeups) },
  { title: "futile", cell: (row) => count(row.futile_wakeups) },
  { title: "steals", cell: (row) => count(row.steals) },
];

const settings = Object.entries({ seed: report.seed, ...report.settings });
document.body.append(
  element("header", "bar", element("h1", "", document.title)),
  element("main", "",
    ...groups(report.rows, (row) => row.graph).map(([graph, rows]) =>
      card(graph, ...plots(rows).map(({ node }) => node), table(columns, rows))),
    card("Settings", settings.map(([name, value]) => `${name} ${value}`).join(", "))),
);
