// A chart on two logarithmic axes, an empty chart, and a flame graph.
import { boxView } from "tools/page/boxes.js";
import { chart } from "tools/page/chart.js";
import { card, pageData } from "tools/page/dom.js";
import { bytes, duration } from "tools/page/format.js";

const { name } = /** @type {{name: string}} */ (pageData());

const powers = chart({
  x: { label: "memory", log: true, format: bytes },
  y: { label: "time", log: true, format: duration },
  series: [
    { name, color: "#ff0000", points: [{ x: 1024, y: 1e3 }, { x: 0, y: 5 }] },
    { name: "middle", color: "#00ff00", points: [{ x: 1024 ** 2, y: 1e5 }] },
    { name: "last", color: "#0000ff", points: [{ x: 1024 ** 3, y: 1e7 }] },
  ],
});

const flames = boxView({
  label: "Flames",
  bounds: { from: 0, to: 100 },
  rows: [
    { height: 18, boxes: [{ from: 0, to: 100, color: "#ff0000", label: "main" }] },
    { height: 18, boxes: [{ from: 50, to: 75, color: "#00ff00", label: "parse" }] },
  ],
  describe: (box) => [box.label],
  /** @returns {void} */
  pick: (box) => flames.show(box),
});

document.body.append(
  card("Powers", powers.node),
  card("Nothing", chart({ x: {}, y: { log: true }, series: [] }).node),
  card("Flames", flames.canvas),
);
