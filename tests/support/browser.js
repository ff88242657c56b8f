// Drives the pages of the brigade command in headless Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */
/** @typedef {import("playwright-core").Locator} Locator */

const executablePath =
  process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** Resolves once what is pending has been drawn. @param {Page} page */
export const drawn = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));

/**
 * A test of the page in `file`. It also fails if the page throws, logs, opens a dialog or fetches.
 * @param {string} name @param {string} file @param {(page: Page) => Promise<void>} check
 */
export function testPage(name, file, check) {
  test(name, async () => {
    const page = await browser.newPage({ viewport: { width: 1280, height: 1400 } });
    const address = pathToFileURL(file).href;
    /** @type {string[]} */
    const surprises = [];
    page.on("pageerror", (error) => surprises.push(error.stack ?? error.message));
    page.on("console", (message) => message.type() === "error" && surprises.push(message.text()));
    page.on("dialog", (dialog) => (surprises.push(dialog.message()), dialog.dismiss()));
    page.on("request", (request) => {
      if (!request.url().startsWith(address) && !request.url().startsWith("data:")) surprises.push(request.url());
    });
    await page.goto(address);
    await drawn(page);
    assert.deepEqual(surprises, []);
    await check(page);
    assert.deepEqual(surprises, []);
    await page.close();
  });
}

/**
 * The pixels of a canvas that have a colour, as positions in the window.
 * @param {Locator} canvas @param {string} color as #rrggbb
 */
export function pixelsOf(canvas, color) {
  return canvas.evaluate((/** @type {HTMLCanvasElement} */ node, wanted) => {
    const { left, top } = node.getBoundingClientRect();
    const data = node.getContext("2d")?.getImageData(0, 0, node.width, node.height).data ?? [];
    const found = [];
    for (let at = 0; at < data.length && found.length < 20000; at += 4) {
      if (data[at + 3] === 255 && ((data[at] << 16) | (data[at + 1] << 8) | data[at + 2]) === wanted)
        found.push({ x: left + ((at / 4) % node.width) + 0.5, y: top + Math.floor(at / 4 / node.width) + 1 });
    }
    return found;
  }, parseInt(color.slice(1), 16));
}

/** Moves the pointer there, and returns the tooltip. @param {Page} page @param {{x: number, y: number}} at */
export async function hover(page, { x, y }) {
  await page.mouse.move(x, y);
  return (await page.locator(".tooltip").allTextContents()).join();
}
