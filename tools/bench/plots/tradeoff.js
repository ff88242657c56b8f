// Time against peak memory, with a point for each size of heap.
import { contenders, median, report } from "tools/bench/plots/report.js";
import { chart } from "tools/page/chart.js";
import { card } from "tools/page/dom.js";
import { bytes, duration } from "tools/page/format.js";

const workloadOf = (/** @type {string} */ name) => name.replace(/^.* |@.*$/g, "");
const hasPauses = report.cases.some((one) => median(one, "stopped_ms", "subject") > 0);

/** @param {string} workload @param {string} figure @param {string} label */
function addPlot(workload, figure, label) {
  const series = contenders.map(({ role, name }) => ({
    name,
    points: report.cases
      .filter((one) => workloadOf(one.case) === workload)
      .map((one) => ({
        x: median(one, "peak_rss_mib", role) * 2 ** 20,
        y: median(one, figure, role) * 1e6,
        name: one.case.replace("@", ", space-overhead="),
      }))
      .filter((point) => point.y > 0)
      .sort((a, b) => a.x - b.x),
  }));
  if (series.every(({ points }) => points.length === 0)) return;
  const plot = chart({
    x: { label: "peak memory", format: bytes },
    y: { label, format: duration },
    series,
    describe: (point, { name }) => [`${point.name}, ${name}`, `${duration(point.y)} in ${bytes(point.x)}`],
  });
  document.body.append(card(workload, plot.node));
}

for (const workload of new Set(report.cases.map((one) => workloadOf(one.case)))) {
  if (hasPauses) addPlot(workload, "stopped_ms", "time in pauses");
  addPlot(workload, "wall_ms", "time");
}
