// Results that are out of the ordinary.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { openTab, rowOf, test } from "./fixtures";

test("a deadlock comes first, and its advice leads to the report", async ({
  page,
  visit,
  sonde,
  site,
}) => {
  const command = ["sh", "-c", `${sonde.compile("deadlock")} || true`];
  sonde.run(site.folder, "collect", "threading", "-r", "stuck", "--", ...command);
  await visit({ result: "stuck" });
  await expect(page.getByRole("grid").first()).toContainText(/knife_lock.*left_hander.*fork_lock/);
  const advice = page.getByRole("article").filter({ hasText: "deadlocked" });
  await advice.getByRole("link", { name: "Show it" }).click();
  await expect(page.getByRole("grid", { name: "Report blocked" })).toContainText("right_hander");
});

test("the timeline owns up to an exec and to deep tasks", async ({ page, visit, sonde, site }) => {
  const command = ["env", sonde.compile("nested_tasks"), "13"];
  sonde.run(site.folder, "collect", "hotspots", "-r", "deep", "--", ...command);
  await visit({ result: "deep", view: "timeline" });
  await expect(page.locator(".timeline-corner")).toContainText("1 thread");
  await expect(page.locator(".timeline-label")).toHaveText([/^env\d+$/, /^nested_tasks.*exec/]);
  await expect(page.getByRole("note")).toContainText("Tasks nested more than 12 deep");
});

test("an unfinalized result says how to get its source", async ({ page, visit, sonde, site }) => {
  sonde.run(site.folder, "collect", "hotspots", "-r", "raw", "--", sonde.program);
  rmSync(join(site.folder, "raw/result.db"));
  await visit({ view: "results" });
  await expect(rowOf(page.getByRole("table"), "raw")).toContainText("sonde finalize");
  await page.getByRole("link", { name: "raw" }).click();
  await openTab(page, "Source");
  await expect(page.locator(".source-pane").getByRole("note")).toContainText("sonde finalize");
});
