import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { stateOf, test } from "./fixtures";

test("a dot of the roofline leads to its loop's source", async ({ page, visit, sonde, site }) => {
  const program = sonde.compile("loops", "-DENTRIES=40000", "-Wl,--no-as-needed", "-lm");
  sonde.run(site.folder, "collect", "roofline", "-r", "roof", "--", program);
  const file = join(site.folder, "roof.html");
  sonde.run(site.folder, "report", "roofline", "-r", "roof", "--format", "html", "-o", file);
  const loops = sonde.report(site.folder, "roofline", "-r", "roof").filter((row) => row.GFLOPS);

  const chart = page.getByRole("application", { name: "Roofline chart" });
  const details = page.getByRole("region", { name: "Chosen loop" });

  await page.goto(pathToFileURL(file).href);
  await expect(chart.locator(".dot")).toHaveCount(loops.length);
  await expect(chart).toContainText("DP Scalar");
  await page.getByLabel("Precision").selectOption("Single");
  await expect(chart).toContainText("SP Scalar");
  await expect(chart).not.toContainText("DP Scalar");
  // The briefest loop is drawn last, so no dot hides it.
  const top = chart.locator(".dot").last();
  await top.hover();
  await expect(page.getByRole("tooltip")).toContainText(
    String(await top.getAttribute("data-loop")),
  );
  await chart.press("+");
  await page.getByRole("button", { name: "Show all" }).click();

  await visit({ result: "roof", view: "roofline" });
  await expect(details).toContainText(String(loops[0]?.["Source Location"]));
  const rightmost = await chart
    .locator(".dot")
    .evaluateAll((dots) => Math.max(...dots.map((dot) => Number(dot.getAttribute("cx")))));
  for (const _ of loops) await chart.press("ArrowRight");
  await expect(chart.locator(".dot.chosen")).toHaveAttribute("cx", String(rightmost));
  await chart.press("Enter");
  await expect.poll(() => stateOf(page).get("view")).toBe("loops");
  await expect(page.getByRole("grid", { name: "Assembly" })).toBeVisible();
});
