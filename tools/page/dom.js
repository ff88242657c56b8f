// Builds documents. Strings become text nodes, never markup, so any name is safe to pass.

/** @typedef {Node | string} Content */

/** What page_write was given. @returns {unknown} */
export const pageData = () => JSON.parse(document.getElementById("data")?.textContent ?? "null");

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {Content[]} children
 */
export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

/** @param {string} title @param {Content[]} children */
export const card = (title, ...children) =>
  element("section", "card", element("h2", "", title), ...children);

/** @param {string} label @param {() => void} press */
export function button(label, press) {
  const node = element("button", "", label);
  node.onclick = press;
  return node;
}

/** Headline numbers. @param {[value: string, meaning: string][]} items */
export function figures(items) {
  const figure = (/** @type {string[]} */ [value, meaning]) =>
    element("div", "", element("b", "", value), element("span", "faint", meaning));
  return element("section", "card figures", ...items.map(figure));
}

/**
 * @template Row
 * @param {{title: string, cell: (row: Row) => Content, text?: boolean}[]} columns
 *   are of numbers unless they say `text`
 * @param {Row[]} rows
 * @param {(row: Row) => void} [pick] makes the rows clickable
 */
export function table(columns, rows, pick) {
  const classes = columns.map((column) => (column.text ? "" : "number"));
  const titles = columns.map((column, i) => element("th", classes[i], column.title));
  const node = element("table", "", element("tr", "", ...titles));
  for (const row of rows) {
    const cells = columns.map((column, i) => element("td", classes[i], column.cell(row)));
    const line = node.appendChild(element("tr", "", ...cells));
    if (!pick) continue;
    line.tabIndex = 0;
    line.onclick = () => pick(row);
    line.onkeydown = (event) => void (event.key === "Enter" && pick(row));
  }
  return node;
}

const PALETTE = [
  "#3b78d8", "#1b9e8a", "#e08a1e", "#8a63d2", "#d6568f",
  "#5c9e31", "#2a9fc9", "#a9713f", "#5d6fa8", "#a39a1c",
];

/** The colour of the series or category `index`. @param {number} index */
export const color = (index) => PALETTE[index % PALETTE.length];

/** A name behind a square of its colour. @param {{name: string, color: string}} entry */
export function swatch(entry) {
  const square = element("span", "swatch");
  square.style.background = entry.color;
  return element("span", "", square, entry.name);
}

/** @param {{name: string, color: string}[]} entries */
export const legend = (entries) => element("div", "legend", ...entries.map(swatch));

const tooltip = element("div", "tooltip");

/** Shows `lines` by the pointer; with none, hides them. @param {MouseEvent} at @param {string[]} [lines] */
export function showTooltip(at, lines) {
  if (!lines) return tooltip.remove();
  tooltip.textContent = lines.join("\n");
  tooltip.style.left = "0";
  document.body.append(tooltip);
  const { offsetWidth, offsetHeight } = tooltip;
  const fitsBelow = at.clientY + offsetHeight + 24 < innerHeight;
  tooltip.style.left = `${Math.max(0, Math.min(at.clientX + 12, innerWidth - offsetWidth - 20))}px`;
  tooltip.style.top = `${fitsBelow ? at.clientY + 16 : at.clientY - offsetHeight - 8}px`;
}
