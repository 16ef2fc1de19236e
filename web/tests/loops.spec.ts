import { expect } from "@playwright/test";
import { openTab, rowOf, stateOf, test } from "./fixtures";

test("a loop leads from the summary and the tree to its blocks", async ({
  page,
  visit,
  sonde,
  site,
}) => {
  sonde.run(site.folder, "collect", "survey", "-r", "nest", "--", sonde.compile("loop_nest"));
  const loops = sonde.report(site.folder, "survey", "-r", "nest");
  const called = loops.find((row) => row.Function === "callee") ?? {};
  await visit({ result: "nest" });
  await page.getByRole("grid", { name: "Top loops" }).getByRole("link", { name: "callee" }).click();
  await expect(
    page.getByRole("grid", { name: "Loops", exact: true }).locator("tbody tr"),
  ).toHaveCount(loops.length);
  await expect(page.getByRole("region", { name: "Chosen loop" })).toContainText(
    String(called.Remedy).replaceAll("`", ""),
  );
  const instruction = page
    .getByRole("grid", { name: "Assembly" })
    .getByRole("row", { name: /divsd/ });
  await expect(instruction.getByTitle("Scalar")).toBeVisible();

  await openTab(page, "Top-down");
  const tree = page.getByRole("treegrid");
  await expect(tree).toContainText("[loop in nest at");
  await page.getByLabel("Search functions").fill("loop in callee");
  await rowOf(tree, String(called["Function Call Sites and Loops"])).dblclick();
  await expect.poll(() => stateOf(page).get("loop")).toBe(String(called.ID));

  await visit({ result: "nest", view: "top-down" });
  await page.getByLabel("Show loops").uncheck();
  await expect(rowOf(tree, "repeat")).toBeVisible();
  await expect(tree).not.toContainText("[loop in");
});
