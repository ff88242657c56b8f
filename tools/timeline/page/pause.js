// The selected pause: what it waited for, and its lanes.
import { button, element, legend } from "tools/page/dom.js";
import { bytes, duration, instant } from "tools/page/format.js";
import { bounds, CAUSE_COLORS, causes, rangeOf, titleOf } from "tools/timeline/page/data.js";

/** @typedef {import("tools/timeline/page/data.js").Pause} Pause */
/** @typedef {import("tools/timeline/page/lanes.js").Lanes} Lanes */

/** @param {import("tools/timeline/page/data.js").Collection} collection */
function describeCollection(collection) {
  const { number, kind, cause, used_before_bytes, used_after_bytes, next_kind } = collection;
  const after = used_after_bytes === undefined ? "" : ` → ${bytes(used_after_bytes)}`;
  const next = next_kind ? `; next: ${next_kind}, after ${bytes(collection.next_after_bytes ?? 0)}` : "";
  return `${kind} collection ${number} (${cause}), ${bytes(used_before_bytes)}${after}${next}`;
}

/** A bar that divides the pause among its causes. @param {Pause} pause */
function shares(pause) {
  const parts = Object.entries(pause.shares_ns)
    .filter(([, ns]) => ns > pause.duration_ns / 500)
    .map(([cause, ns]) => ({ ns, name: `${causes[cause]} ${duration(ns)}`, color: CAUSE_COLORS[cause] }));
  const bar = element("div", "shares");
  for (const { ns, color } of parts)
    Object.assign(bar.appendChild(element("div", "")).style, { flex: `${ns} 0 0`, background: color });
  const key = legend(parts);
  key.prepend(bar);
  return key;
}

/**
 * The contents of the card. Without a pause, it shows the whole trace.
 * @param {Lanes} lanes @param {Pause | undefined} pause @param {(pause: Pause) => void} select
 */
export function pauseView(lanes, pause, select) {
  const { heap } = lanes;
  const range = pause ? rangeOf(pause) : bounds;
  const surface = lanes.draw(range, select);
  const margin = (range.to - range.from) * 0.02;
  const fit = () => surface.show({ from: range.from - margin, to: range.to + margin });
  fit();
  const key = legend(lanes.legend(range));
  key.append("↓ notify to unpark", element("span", "", "Scroll or W/S to zoom, drag or A/D to pan"));
  if (!pause) return [element("h2", "", "Threads"), surface.canvas, key];

  const step = (/** @type {string} */ label, /** @type {number} */ by) => {
    const neighbour = heap.pauses[heap.pauses.indexOf(pause) + by];
    return Object.assign(button(label, () => select(neighbour)), { disabled: !neighbour });
  };
  const facts = [`at ${instant(pause.at_ns)}`, ...pause.collections.map(describeCollection)];
  if (pause.purpose) facts.push(pause.purpose);
  return [
    element("div", "bar",
      element("h2", "", `${titleOf(heap, pause)}: ${duration(pause.duration_ns)}`),
      element("span", "faint grow", facts.join(" · ")),
      step("Previous", -1), step("Next", 1),
      button("Fit", fit), button("Whole trace", () => surface.show(bounds))),
    element("p", "lead", pause.diagnosis),
    shares(pause),
    surface.canvas,
    key,
  ];
}
