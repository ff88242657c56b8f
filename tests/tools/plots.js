// node plots.js PAGE CHARTS LEGEND: each of the page's charts draws its first series.
import assert from "node:assert/strict";
import { pixelsOf, testPage } from "../support/browser.js";

const [file, charts, legend] = process.argv.slice(2);

testPage("each chart names the contenders and draws the subject", file, async (page) => {
  const canvases = await page.locator("canvas").all();
  assert.equal(canvases.length, Number(charts));
  for (const key of await page.locator(".legend").all())
    assert.equal((await key.locator("> span").allTextContents()).join(), legend);
  for (const canvas of canvases) assert.ok((await pixelsOf(canvas, "#3b78d8")).length > 0);
});
