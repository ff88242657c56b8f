// The data that html.c and summary.c write, and its types.
import { pageData } from "tools/page/dom.js";

/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {{count: number, total_ns: number, p50_ns: number, p99_ns: number, max_ns: number}} Distribution */
/** @typedef {{name: string, count: number, total_ns: number, max_ns: number, off_cpu_ns?: number}} Total */
/** @typedef {{id: number, name: string, role?: string, packets?: number, packet_ns?: number, off_cpu_ns?: number}} Thread */

/**
 * @typedef {object} Collection
 * @property {number} number
 * @property {string} kind
 * @property {string} cause
 * @property {number} used_before_bytes
 * @property {number} [used_after_bytes]
 * @property {number} [live_bytes]
 * @property {number} [heap_bytes]
 * @property {string} [next_kind]
 * @property {number} [next_after_bytes]
 */

/**
 * @typedef {object} Pause
 * @property {number} number
 * @property {number} at_ns
 * @property {number} duration_ns
 * @property {string} waited_for
 * @property {string} diagnosis
 * @property {string} [purpose]
 * @property {Record<string, number>} shares_ns
 * @property {Collection[]} collections
 */

/**
 * @typedef {object} Summary of one heap
 * @property {number} process
 * @property {number} heap
 * @property {"pause" | "round"} unit
 * @property {Distribution} pauses
 * @property {Distribution} safepoint
 * @property {{count: number, futile: number, latency: Distribution}} wakeups
 * @property {number} utilisation
 * @property {Total[]} buckets
 * @property {Total[]} packets
 * @property {Total[]} pacing
 * @property {Total[]} spans
 * @property {Thread[]} threads
 * @property {Pause[]} worst
 */

/**
 * @typedef {object} Span as in model.h
 * @property {string} kind
 * @property {number} thread
 * @property {number} from
 * @property {number} to
 * @property {string} name
 * @property {string} detail
 * @property {number} value
 * @property {number} count of the spans merged into this one; 0 if it is cut
 */

/**
 * @typedef {object} Heap
 * @property {Summary} summary
 * @property {Pause[]} pauses in order of time; in a large trace, only some
 * @property {Range[]} shown the times that `spans` cover
 * @property {Span[]} spans in order of time
 * @property {Thread[]} threads
 */

/**
 * @typedef {object} Data
 * @property {{events: number, from_ns: number, duration_ns: number, heaps: Summary[],
 *   lost: {warning: string | null, stretches: {from_ns: number, to_ns: number}[]}}} summary
 * @property {{pauses: Pause[], shown: Range[], names: string[], boxes: number[], vm_threads: Thread[]}[]} details
 * @property {string[]} kinds
 * @property {Record<string, string>} causes
 */

export const { summary: trace, details, kinds, causes } = /** @type {Data} */ (pageData());

const MARGIN = trace.duration_ns * 0.02 + 100;
export const bounds = { from: trace.from_ns - MARGIN, to: trace.from_ns + trace.duration_ns + MARGIN };

/** @type {Record<string, string>} */
export const CAUSE_COLORS = {
  late_mutator: "#e08a1e",
  long_packet: "#8a63d2",
  serial_stretch: "#3b78d8",
  descheduled_worker: "#d92d20",
  parallel_work: "#1b9e8a",
  outside_packets: "#9aa4b5",
};

const COLUMNS = 8;

/** @param {number} index @returns {Heap} */
export function loadHeap(index) {
  const { pauses, shown, names, boxes, vm_threads } = details[index];
  const summary = trace.heaps[index];
  const spans = [];
  for (let at = 0; at < boxes.length; at += COLUMNS) {
    const [kind, thread, from, length, name, detail, value, count] = boxes.slice(at, at + COLUMNS);
    spans.push({
      kind: kinds[kind], thread, from, to: from + length,
      name: names[name], detail: names[detail], value, count,
    });
  }
  const known = new Set(summary.threads.map((thread) => thread.id));
  return {
    summary,
    pauses: [...pauses].sort((a, b) => a.number - b.number),
    shown,
    spans: spans.sort((a, b) => a.from - b.from),
    threads: [...summary.threads, ...vm_threads.filter((thread) => !known.has(thread.id))],
  };
}

/** @param {Heap} heap @param {Pause} pause */
export const titleOf = (heap, pause) =>
  `${heap.summary.unit === "round" ? "Round" : "Pause"} ${pause.number}`;

/** @param {Pause} pause @returns {Range} */
export const rangeOf = (pause) => ({ from: pause.at_ns, to: pause.at_ns + pause.duration_ns });
