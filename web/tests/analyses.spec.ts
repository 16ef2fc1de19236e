import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { openTab, rowOf, test } from "./fixtures";

test("a snapshot's finding starts its follow-up run", async ({ page, visit, sonde, site }) => {
  const program = ["dd", "if=/dev/zero", "of=a copy", "bs=1M", "count=3"];
  sonde.run(site.folder, "collect", "performance-snapshot", "-r", "first", "--", ...program);
  const next = "sonde collect io -- dd if=/dev/zero 'of=a copy' bs=1M count=3";
  // So short a run has no findings of its own.
  await page.route("**/api/summary?result=first", async (route) => {
    const json = await (await route.fetch()).json();
    const saving = { saving_s: 1, saving_fraction: 0.4 };
    json.snapshot.findings = [
      { id: "io", finding: "It writes", evidence: "Much", ...saving, next, analysis: "io" },
    ];
    await route.fulfill({ json });
  });
  await visit({ result: "first" });
  const findings = page.getByRole("region", { name: "What limits this job" });
  await expect(findings.getByRole("listitem")).toContainText(/It writes.*count=3.*40%/);
  await findings.getByRole("button", { name: "Run io" }).click();
  await expect(findings).toBeHidden();
  await openTab(page, "I/O");
  const files = page.getByRole("grid", { name: "Report io" }).getByRole("row");
  await expect(files.filter({ hasText: /a copy.*3\.0 MiB/ })).toHaveCount(1);

  const file = join(site.folder, "first.html");
  const html = sonde.run(site.folder, "report", "summary", "-r", "first", "--format", "html");
  writeFileSync(file, html);
  await page.goto(`file://${file}`);
  await expect(page.getByRole("region", { name: "Metrics" })).toContainText("CPU");
});

test("allocations have a footprint, and lead the views", async ({ page, visit, sonde, site }) => {
  const program = ["dd", "if=/dev/zero", "of=/dev/null", "bs=48M", "count=1"];
  sonde.run(site.folder, "collect", "memory-consumption", "-r", "heap", "--", ...program);
  await visit({ result: "heap", view: "allocations" });
  await expect(page.getByRole("region", { name: "Footprint" })).toContainText(
    /Live heap 4\d\.\d MiB/,
  );
  await expect(rowOf(page.getByRole("grid"), "48.0 MiB")).toBeVisible();
  await openTab(page, "Flame graph");
  await expect(page.getByLabel("Measure")).toHaveValue("allocated");
  await expect(page.getByRole("navigation", { name: "Zoom" })).toContainText(/MiB \(100\.0%\)/);
});

test("a data object becomes a filter", async ({ page, visit, sonde, site }) => {
  const program = ["sh", "-c", "i=0; while [ $i -lt 400000 ]; do i=$((i + 1)); done"];
  const options = ["-r", "data", "-k", "sampling-interval=0.25"];
  sonde.run(site.folder, "collect", "memory-access", ...options, "--", ...program);
  await visit({ result: "data" });
  await openTab(page, "Data objects");
  const grid = page.getByRole("grid", { name: "Report data-objects" });
  await rowOf(grid, "[stack]").click();
  await page.getByRole("button", { name: "Filter in" }).click();
  await expect(rowOf(grid, "[no memory access]")).toBeHidden();
  await expect(rowOf(grid, "[stack]")).toBeVisible();
});
