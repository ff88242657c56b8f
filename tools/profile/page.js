// A profile's page: a flame graph of one measure, and the lines that account for most of it.
import { boxView } from "tools/page/boxes.js";
import { button, card, color, element, figures, pageData, table } from "tools/page/dom.js";
import { bytes, count, percent } from "tools/page/format.js";

/** @typedef {"peak" | "high_water" | "now" | "allocated" | "objects"} Measure */
/** @typedef {{function: string, file: string, line: number}} Frame */
/** @typedef {Record<Measure, number> & {stack: number[]}} Site */
/**
 * @typedef {object} Data
 * @property {{program: string, plan: string, occasion: string, interval: number, sites: Site[], frames: Frame[]}} profile
 * @property {string[]} notes
 * @property {Record<Measure, string>} titles
 * @property {Measure} first
 */
/** A frame under its callers. @typedef {{amount: number, own: number, callees: Map<number, Call>}} Call */
/** @typedef {import("tools/page/boxes.js").Box & {frame?: Frame, own: number}} Flame */

const { profile, notes, titles, first } = /** @type {Data} */ (pageData());
const ROW_HEIGHT = 19;
const MOST_LINES = 20;
const ALL = "#46526a";

const format = (/** @type {Measure} */ measure) => (measure === "objects" ? count : bytes);
const total = (/** @type {Measure} */ measure) => profile.sites.reduce((sum, site) => sum + site[measure], 0);
const place = (/** @type {Frame} */ { file, line }) => (line ? `${file}:${line}` : file);

/** A function keeps its colour from one measure to the next. @param {Frame} frame */
const colorOf = (frame) => color([...frame.function].reduce((hash, letter) => (hash * 31 + letter.charCodeAt(0)) % 9973, 0));

/** @param {Measure} measure */
function callTree(measure) {
  const newCall = () => /** @type {Call} */ ({ amount: 0, own: 0, callees: new Map() });
  const root = newCall();
  for (const { stack, [measure]: amount } of profile.sites) {
    if (!amount) continue;
    let call = root;
    root.amount += amount;
    for (const frame of [...stack].reverse()) {
      const callee = call.callees.get(frame) ?? newCall();
      call.callees.set(frame, callee);
      callee.amount += amount;
      call = callee;
    }
    call.own += amount;
  }
  return root;
}

/** Callers above their callees, the widest first. @param {Call} root */
function flameRows(root) {
  const rows = [];
  /** @type {{call: Call, from: number, frame?: Frame}[]} */
  let level = [{ call: root, from: 0 }];
  while (level.length > 0) {
    /** @type {Flame[]} */
    const boxes = level.map(({ call, from, frame }) => ({
      from, to: from + call.amount, frame, own: call.own,
      color: frame ? colorOf(frame) : ALL,
      label: frame?.function ?? "all",
    }));
    rows.push({ height: ROW_HEIGHT, boxes });
    level = level.flatMap(({ call, from }) => {
      let to = from;
      return [...call.callees]
        .sort(([, a], [, b]) => b.amount - a.amount)
        .map(([frame, callee]) => ({ call: callee, from: (to += callee.amount) - callee.amount, frame: profile.frames[frame] }));
    });
  }
  return rows;
}

/** @param {Measure} measure @param {Call} root */
function flameGraph(measure, root) {
  const amount = (/** @type {number} */ value) => `${format(measure)(value)}, ${percent(value / root.amount)}`;
  const view = boxView({
    label: `Flame graph: ${titles[measure]}`,
    bounds: { from: 0, to: root.amount },
    rows: flameRows(root),
    describe: (box) =>
      [box.label ?? "", box.frame ? place(box.frame) : "", amount(box.to - box.from), box.own ? `${amount(box.own)} by itself` : ""]
        .filter((line) => line),
    /** @returns {void} */
    pick: (box) => view.show(box),
  });
  return view.canvas;
}

/** @param {Measure} measure @param {number} whole */
function innermostLines(measure, whole) {
  /** @type {Map<Frame, number>} */
  const amounts = new Map();
  for (const { stack, [measure]: amount } of profile.sites) {
    const frame = profile.frames[stack[0]];
    if (amount) amounts.set(frame, (amounts.get(frame) ?? 0) + amount);
  }
  return table(
    [
      { title: "Function", cell: ([frame]) => frame.function, text: true },
      { title: "Place", cell: ([frame]) => place(frame), text: true },
      { title: "Amount", cell: ([, amount]) => format(measure)(amount) },
      { title: "Share", cell: ([, amount]) => percent(amount / whole) },
    ],
    [...amounts].sort(([, a], [, b]) => b - a).slice(0, MOST_LINES),
  );
}

const shown = element("div", "");

/** @param {Measure} measure */
function show(measure) {
  const root = callTree(measure);
  if (!root.amount) return shown.replaceChildren(card(titles[measure], element("p", "", "Nothing was recorded.")));
  const help = element("p", "faint", "Callers are above their callees. Click a box to zoom to it, and “all” to zoom out.");
  shown.replaceChildren(
    card(titles[measure], help, flameGraph(measure, root)),
    card("Where it was allocated", innermostLines(measure, root.amount)),
  );
}

const measures = /** @type {Measure[]} */ (Object.keys(titles));
const mode = profile.interval > 1 ? `a sample for each ${bytes(profile.interval)}` : "exact";
document.body.append(
  element("h1", "", profile.program, element("span", "faint", ` on ${profile.occasion}; ${profile.plan}; ${mode}`)),
  ...notes.map((note) => element("div", "warning", note)),
  figures(measures.map((measure) => [format(measure)(total(measure)), titles[measure]])),
  element("p", "bar", ...measures.map((measure) => button(measure.replace("_", " "), () => show(measure)))),
  shown,
);
show(first);
