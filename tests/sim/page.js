// The pages that command.py has written into the folder named by the argument.
import assert from "node:assert/strict";
import { pixelsOf, testPage } from "../support/browser.js";

const folder = process.argv[2];
const SECOND_SERIES = "#1b9e8a";

for (const [name, charts, rows] of /** @type {const} */ ([["swept", 2, 4], ["plain", 1, 2]])) {
  testPage(`the ${name} comparison has plots and a table`, `${folder}/${name}.html`, async (page) => {
    assert.equal(await page.locator("canvas").count(), charts);
    assert.ok((await pixelsOf(page.locator("canvas").first(), SECOND_SERIES)).length > 0);
    assert.equal(await page.locator("tr:has(td)").count(), rows);
    assert.equal(await page.locator("h2").first().textContent(), "<b>&amp;.json");
  });
}
