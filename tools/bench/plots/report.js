// The JSON report of `brigade bench`, as a page's data.
import { pageData } from "tools/page/dom.js";

/** @typedef {"bystander" | "baseline" | "subject"} Role */
/** @typedef {{figure: string} & Record<Role, number | null>} Figure */
/** @typedef {{runs: Record<string, unknown>[]} | null} Runs */
/** @typedef {{case: string, figures: Figure[]} & Record<Role, Runs>} Case */

export const report = /** @type {{cases: Case[]} & Record<Role, string | null>} */ (pageData());

/** The programs that took part, the subject first. */
export const contenders = /** @type {Role[]} */ (["subject", "baseline", "bystander"]).flatMap((role) => {
  const name = report[role];
  return name ? [{ role, name }] : [];
});

/** NaN if there is none. @param {Case} one @param {string} figure @param {Role} role */
export const median = (one, figure, role) =>
  one.figures.find((row) => row.figure === figure)?.[role] ?? NaN;
