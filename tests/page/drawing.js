// The shared chart and boxes, in uses that the timeline does not make of them.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { drawn, hover, pixelsOf, testPage } from "../support/browser.js";

const file = `${process.argv[2]}.html`;
execFileSync(process.argv[2], [file]);

testPage("equal ratios are equal distances on logarithmic axes", file, async (page) => {
  const canvas = page.locator("canvas").first();
  const [[first], [middle], [last]] = await Promise.all(
    ["#ff0000", "#00ff00", "#0000ff"].map((color) => pixelsOf(canvas, color)),
  );
  assert.ok(first.x + 500 < last.x && last.y + 100 < first.y);
  assert.ok(Math.abs((first.x + last.x) / 2 - middle.x) < 3);
  assert.ok(Math.abs((first.y + last.y) / 2 - middle.y) < 3);
  assert.equal(await hover(page, middle), "middle\n1 MiB: 100 µs");
});

testPage("the title and the data stay text", file, async (page) => {
  assert.equal(await page.title(), "</title>\ufffd");
  assert.equal(await page.locator(".legend > span").first().textContent(), "</script><!--<script>");
});

testPage("a click on a box can zoom to it", file, async (page) => {
  const canvas = page.getByLabel("Flames");
  const before = await pixelsOf(canvas, "#00ff00");
  const inside = { x: before[0].x + 100, y: before[0].y + 5 };
  assert.equal(await hover(page, inside), "parse");
  await page.mouse.click(inside.x, inside.y);
  await drawn(page);
  assert.ok((await pixelsOf(canvas, "#00ff00")).length > 3.5 * before.length);
});
