// For each case, the distribution of stalls and the minimum mutator utilisation.
import { contenders, report } from "tools/bench/plots/report.js";
import { chart } from "tools/page/chart.js";
import { card } from "tools/page/dom.js";
import { duration, percent } from "tools/page/format.js";

/** From the run whose longest stall is the median.
 * @param {import("tools/bench/plots/report.js").Case} one @param {string} curve */
function seriesOf(one, curve) {
  return contenders.map(({ role, name }) => {
    const runs = [...(one[role]?.runs ?? [])].sort((a, b) => Number(a.stall_max_ms) - Number(b.stall_max_ms));
    const pairs = /** @type {number[][]} */ (runs[runs.length >> 1]?.[curve] ?? []);
    return { name, points: pairs.map(([x, y]) => ({ x, y })) };
  });
}

for (const one of report.cases) {
  const stalls = chart({
    x: { label: "length", log: true, format: duration },
    y: { label: "stalls at least this long", log: true },
    series: seriesOf(one, "distribution"),
  });
  const utilisation = chart({
    x: { label: "window", log: true, format: duration },
    y: { label: "minimum mutator utilisation", format: percent, range: { from: 0, to: 1 } },
    series: seriesOf(one, "utilisation"),
  });
  document.body.append(card(one.case, stalls.node, utilisation.node));
}
