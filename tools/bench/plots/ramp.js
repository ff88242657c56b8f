// Time against peak memory, with a point for each space-overhead.
import { contenders, median, report } from "tools/bench/plots/report.js";
import { chart } from "tools/page/chart.js";
import { card } from "tools/page/dom.js";
import { bytes, duration } from "tools/page/format.js";

const workloadOf = (/** @type {string} */ name) => name.split("@")[0];

for (const workload of new Set(report.cases.map((one) => workloadOf(one.case)))) {
  const series = contenders.map(({ role, name }) => ({
    name,
    points: report.cases
      .filter((one) => workloadOf(one.case) === workload)
      .map((one) => ({
        x: median(one, "peak_rss_mib", role) * 2 ** 20,
        y: median(one, "wall_ms", role) * 1e6,
        name: one.case.replace("@", ", space-overhead="),
      }))
      .filter((point) => point.y > 0)
      .sort((a, b) => a.x - b.x),
  }));
  if (series.every(({ points }) => points.length === 0)) continue;
  const plot = chart({
    x: { label: "peak memory", format: bytes },
    y: { label: "time", format: duration },
    series,
    describe: (point, { name }) => [`${point.name}, ${name}`, `${duration(point.y)} in ${bytes(point.x)}`],
  });
  document.body.append(card(workload, plot.node));
}
