import { expect } from "@playwright/test";
import { openTab, test } from "./fixtures";

test("counted calls have a tab", async ({ page, visit, sonde, site }) => {
  const program = sonde.compile("calls", "-pg");
  sonde.run(site.folder, "collect", "calls", "-r", "counted", "--", program);
  await visit({ result: "counted" });
  await expect(page.getByText(/^counted in /)).toBeVisible();
  await openTab(page, "Call counts");
  const rows = page.getByRole("grid", { name: "Report calls" }).getByRole("row");
  await expect(rows.filter({ hasText: "tiny" })).toContainText("40000000");
});
