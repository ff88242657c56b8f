// The page of version-1.json, as a user meets it. command.py passes its path.
import assert from "node:assert/strict";
import { drawn, hover, testPage } from "../support/browser.js";

/** A point of the flame graph. @param {import("../support/browser.js").Page} page @param {number} across @param {number} row */
async function pointAt(page, across, row) {
  const box = await page.locator("canvas").boundingBox();
  assert.ok(box);
  return { x: box.x + across * box.width, y: box.y + 20 * row + 10 };
}

testPage("boxes are as wide as their share, and a click zooms", process.argv[2], async (page) => {
  assert.match(await hover(page, await pointAt(page, 0.7, 2)), /^parse\nparser.src:12\n6 KiB, 75%/);
  const start = await pointAt(page, 0.8, 1);
  assert.match(await hover(page, start), /^start/);
  await page.mouse.click(start.x, start.y);
  await drawn(page);
  assert.match(await hover(page, await pointAt(page, 0.1, 3)), /^\[off-heap\]\n2 KiB, 25%/);
});

testPage("another measure can be chosen, and names stay text", process.argv[2], async (page) => {
  assert.match(await page.locator("h1").innerText(), /^<b>stored<\/b>/);
  assert.match(await page.locator(".warning").innerText(), /program cannot be read/);
  await page.getByRole("button", { name: "allocated" }).click();
  await drawn(page);
  assert.match(await page.locator("tr").nth(1).innerText(), /^<\/script><img .*64 KiB/s);
  assert.match(await hover(page, await pointAt(page, 0.5, 2)), /^<\/script>/);
});
