// A canvas that follows its width, and turns the pointer and keys into hover, click, zoom and pan.
import { Scale } from "tools/page/axis.js";
import { element, showTooltip } from "tools/page/dom.js";

/** @typedef {import("tools/page/axis.js").Range} Range */
/** @typedef {CanvasRenderingContext2D} Pen */
/** What is under the pointer. @typedef {{lines: string[], pick?: () => void}} Target */

/**
 * @typedef {object} SurfaceSpec
 * @property {string} label for screen readers
 * @property {number} height
 * @property {number} left the margin, in pixels, before the horizontal scale starts
 * @property {Range} bounds of the horizontal scale
 * @property {boolean} [log]
 * @property {number} [narrowest] the least range to zoom to; without it there is no zooming
 * @property {(pen: Pen, x: Scale) => void} paint
 * @property {(x: Scale, left: number, top: number) => Target | undefined} find
 * @property {(view: Range) => void} [moved] called when the user has zoomed or panned
 */

export const INK = "#1c2330";
export const FAINT = "#626d80";
export const RULE = "#e9ecf1";
export const FONT = '12px system-ui, "Liberation Sans", sans-serif';
const RIGHT_MARGIN = 10;
const CLICK_SLACK = 3;

export class Surface {
  /** @param {SurfaceSpec} spec */
  constructor(spec) {
    this.spec = spec;
    this.view = spec.bounds;
    this.stale = false;
    this.canvas = element("canvas", "");
    this.canvas.style.height = `${spec.height}px`;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", spec.label);
    new ResizeObserver(() => this.paint()).observe(this.canvas);
    this.followPointer();
    if (spec.narrowest) this.followWheelAndKeys();
  }

  scale() {
    const pixels = { from: this.spec.left, to: this.canvas.clientWidth - RIGHT_MARGIN };
    return new Scale(this.view, pixels, this.spec.log);
  }

  paint() {
    this.stale = false;
    const pen = this.canvas.getContext("2d");
    if (!pen || this.canvas.clientWidth <= this.spec.left + RIGHT_MARGIN) return;
    const density = Math.min(devicePixelRatio, 16000 / this.spec.height); // browsers limit a canvas
    this.canvas.width = this.canvas.clientWidth * density;
    this.canvas.height = this.spec.height * density;
    pen.scale(density, density);
    pen.font = FONT;
    pen.textBaseline = "middle";
    this.spec.paint(pen, this.scale());
  }

  /** Shows as much of `range` as is within bounds. @param {Range} range */
  show(range) {
    const { bounds, narrowest = 0 } = this.spec;
    const width = Math.min(Math.max(range.to - range.from, narrowest), bounds.to - bounds.from);
    const from = Math.min(Math.max(range.from, bounds.from), bounds.to - width);
    this.view = { from, to: from + width };
    if (!this.stale) requestAnimationFrame(() => this.paint());
    this.stale = true;
  }

  /** Widens the view by `factor` about the pixel `centre`, and slides it by `shift` pixels.
   * @param {number} factor @param {number} centre @param {number} shift */
  move(factor, centre, shift) {
    const { from, to } = this.view;
    const x = this.scale();
    const fixed = x.value(centre);
    const width = Math.max((to - from) * factor, this.spec.narrowest ?? 0);
    const start = fixed - ((fixed - from) * width) / (to - from) + shift / x.slope;
    this.show({ from: start, to: start + width });
    this.spec.moved?.(this.view);
  }

  followPointer() {
    const { canvas, spec } = this;
    const find = (/** @type {MouseEvent} */ at) => spec.find(this.scale(), at.offsetX, at.offsetY);
    let [last, travelled] = [0, 0];
    canvas.onpointerdown = (event) => {
      [last, travelled] = [event.clientX, 0];
      if (spec.narrowest && event.button === 0) canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      const dragging = canvas.hasPointerCapture(event.pointerId);
      if (dragging) {
        this.move(1, spec.left, last - event.clientX);
        travelled += Math.abs(last - event.clientX);
        last = event.clientX;
      }
      const target = dragging ? undefined : find(event);
      canvas.style.cursor = dragging ? "grabbing" : target?.pick ? "pointer" : "";
      showTooltip(event, target?.lines);
    };
    canvas.onpointerleave = (event) => showTooltip(event);
    canvas.onclick = (event) => void (travelled <= CLICK_SLACK && find(event)?.pick?.());
  }

  followWheelAndKeys() {
    const { canvas } = this;
    canvas.tabIndex = 0;
    canvas.onwheel = (event) => {
      if (event.offsetX < this.spec.left) return; // over the labels, the page scrolls
      event.preventDefault();
      const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      this.move(Math.exp((event.deltaY * pixels) / 400), event.offsetX, event.deltaX * pixels);
      showTooltip(event);
    };
    /** @type {Record<string, [factor: number, shift: number] | undefined>} */
    const moves = { w: [2 / 3, 0], s: [3 / 2, 0], a: [1, -100], d: [1, 100] };
    canvas.onkeydown = (event) => {
      const move = event.ctrlKey || event.metaKey ? undefined : moves[event.key.toLowerCase()];
      if (move) this.move(move[0], (this.spec.left + canvas.clientWidth) / 2, move[1]);
    };
  }
}

/** Runs `paint` with the margins masked.
 * @param {Pen} pen @param {Scale} x @param {() => void} paint @param {number} [bleed] */
export function clipped(pen, x, paint, bleed = 0) {
  pen.save();
  pen.beginPath();
  pen.rect(x.pixels.from - bleed, 0, x.pixels.to - x.pixels.from + 2 * bleed, 1e6);
  pen.clip();
  paint();
  pen.restore();
}

/** `text`, cut short if it is wider than `width`. @param {Pen} pen @param {string} text @param {number} width */
export function fitted(pen, text, width) {
  const whole = pen.measureText(text).width;
  if (whole <= width) return text;
  const letters = Math.floor((text.length * width) / whole) - 2;
  return letters > 3 ? `${text.slice(0, letters)}…` : "";
}

/**
 * Vertical grid lines over `lines`, with their values written at the height `textAt`.
 * @param {Pen} pen @param {Scale} x @param {Range} lines @param {number} textAt
 * @param {{format: (value: number, step: number) => string, origin?: number, binary?: boolean}} axis
 */
export function paintGrid(pen, x, lines, textAt, axis) {
  const { values, step } = x.ticks(x.log ? 60 : 80, axis);
  for (const value of values) {
    const left = Math.round(x.pixel(value));
    const text = axis.format(value - (axis.origin ?? 0), step);
    const width = pen.measureText(text).width;
    pen.fillStyle = RULE;
    pen.fillRect(left, lines.from, 1, lines.to - lines.from);
    pen.fillStyle = FAINT;
    pen.fillText(text, Math.min(left - width / 2, x.pixels.to + RIGHT_MARGIN - width), textAt);
  }
}
