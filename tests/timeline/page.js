// The timeline's page, as a user meets it. page.py makes the pages, and passes their folder.
import assert from "node:assert/strict";
import { readFileSync, statSync } from "node:fs";
import { drawn, hover, pixelsOf, testPage } from "../support/browser.js";

/** @typedef {import("../support/browser.js").Page} Page */
/** @typedef {import("tools/timeline/page/data.js").Summary} Summary */

const pageOf = (/** @type {string} */ name) => `${process.argv[2]}/${name}.html`;
/** @param {string} name @returns {Summary} */
const summaryOf = (name) => JSON.parse(readFileSync(`${process.argv[2]}/${name}.json`, "utf8")).heaps[0];
const lanesOf = (/** @type {Page} */ page) => page.locator("#pause canvas");
const titleOf = (/** @type {Page} */ page) => page.locator("#pause h2").innerText();

const [PAUSE, PARKED, STOPPING] = ["#46526a", "#e6e9ef", "#f6bd8f"];
const [ARROW, LATE_MUTATOR] = ["#101828", "#e08a1e"];
const team = summaryOf("team");
const LAST_LATE = team.pauses.count - 50; // the scene "team" follows it

/** @param {Page} page @param {number} number */
async function goToPause(page, number) {
  await page.evaluate((hash) => (location.hash = hash), `pause=${number}`);
  await page.getByRole("heading", { name: `Pause ${number}:` }).waitFor();
  await drawn(page);
}

/** The tooltip of something of this colour in the lanes. @param {Page} page @param {string} color */
async function hoverOver(page, color) {
  const pixels = await pixelsOf(lanesOf(page), color);
  assert.ok(pixels.length > 0, `nothing is drawn in ${color}`);
  return hover(page, pixels[pixels.length >> 1]);
}

/** The tooltip of a packet, found by its colour in the legend. @param {Page} page @param {string} kind */
async function hoverOverPacket(page, kind) {
  const swatch = page.locator("#pause .legend > span", { hasText: kind }).last().locator(".swatch");
  const channels = (await swatch.evaluate((node) => node.style.background)).match(/\d+/g) ?? [];
  return hoverOver(page, `#${Buffer.from(channels.map(Number)).toString("hex")}`);
}

testPage("opens on the longest pause, and says what it waited for", pageOf("team"), async (page) => {
  assert.match(await titleOf(page), new RegExp(`^Pause ${team.worst[0].number}:`));
  assert.equal(await page.locator("#pause .lead").textContent(), team.worst[0].diagnosis);
  assert.equal(await page.locator(".figures b").first().textContent(), String(team.pauses.count));
});

testPage("a pause is chosen from the list, the chart or the buttons", pageOf("team"), async (page) => {
  await page.locator("tr[tabindex]").nth(3).click();
  assert.match(await titleOf(page), new RegExp(`^Pause ${team.worst[3].number}:`));
  await goToPause(page, team.pauses.count - 1);
  await page.getByRole("button", { name: "Next" }).click();
  assert.ok(page.url().endsWith(`pause=${team.pauses.count}`));
  assert.ok(await page.getByRole("button", { name: "Next" }).isDisabled());
  await drawn(page);

  const [dot] = await pixelsOf(page.locator("canvas").first(), LATE_MUTATOR);
  assert.match(await hover(page, dot), /A late mutator: “dawdler/);
  await page.mouse.click(dot.x, dot.y);
  await drawn(page);
  assert.match(await hoverOver(page, STOPPING), /^Running to a safepoint/);
});

testPage("lanes show packets, parking and wake-ups", pageOf("team"), async (page) => {
  await goToPause(page, LAST_LATE);
  assert.match(await hoverOver(page, PARKED), /^Parked\n/);
  await goToPause(page, LAST_LATE + 1);
  assert.match(await hoverOverPacket(page, "chore"), /^chore\n.* in bucket vm tables/);
  assert.ok((await pixelsOf(lanesOf(page), ARROW)).length > 0, "no arrow");
});

testPage("the wheel zooms, dragging pans, and Fit undoes both", pageOf("team"), async (page) => {
  const extent = async () => {
    await drawn(page);
    const pixels = await pixelsOf(lanesOf(page), STOPPING);
    const row = pixels.filter(({ y }) => y === pixels[0].y);
    return { ...row[0], width: row.length };
  };
  await goToPause(page, LAST_LATE);
  const fitted = await extent();
  await page.mouse.move(fitted.x, fitted.y);
  await page.mouse.wheel(0, 400);
  const zoomed = await extent();
  assert.ok(zoomed.width < fitted.width, "zoomed out");
  await page.getByRole("button", { name: "Fit" }).click();
  assert.deepEqual(await extent(), fitted);

  await page.mouse.move(fitted.x + 400, fitted.y);
  await page.mouse.down();
  await page.mouse.move(fitted.x + 100, fitted.y);
  await page.mouse.up();
  assert.ok((await extent()).width < fitted.width, "slid out to the left");
});

testPage("names stay text, and each heap has its turn", pageOf("hostile"), async (page) => {
  const name = "packet</script><img src=x onerror=alert(1)>\"'&amp;\\\n\x1b[31m%s\ufffd é";
  assert.equal(await page.locator("h1").textContent(), '<b>&amp;"');
  assert.ok((await page.locator("td").allTextContents()).includes(name));
  assert.ok((await hoverOverPacket(page, "packet</script>")).startsWith(name));
  assert.ok((await hoverOver(page, "#cfe6d8")).startsWith(name.replace("packet", "span")));
  assert.equal(await page.locator("img, h1 b").count(), 0);
  await page.getByLabel("Heap", { exact: true }).selectOption({ index: 1 });
  assert.equal(await page.locator(".figures b").first().textContent(), "3");
});

testPage("a large trace makes a small page that says what it leaves out", pageOf("large"), async (page) => {
  assert.ok(statSync(pageOf("large")).size < 10e6);
  assert.match(await page.locator("main").innerText(), /of 4,001: the longest/);
  assert.match(await page.locator("#pause").innerText(), /left out of this page/);
  await goToPause(page, 1);
  assert.match(await hoverOverPacket(page, "tiny"), /^tiny/);
  await page.getByRole("button", { name: "Whole trace" }).click();
  await drawn(page);
  assert.match(await hoverOver(page, PAUSE), /^Pause \d+/);
});
