import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { openTab, rowOf, setPassphrase, stateOf, test, walkFlameTo } from "./fixtures";

const STACKS = {
  before: "main;solve;multiply 4000\nmain;solve;norm 900\nmain;read 2000\nmain;log 500\n",
  after: "main;solve;multiply 6000\nmain;solve;norm 910\nmain;read 1000\nmain;check 700\n",
};

test("two results are compared, in the browser and in a file", async ({ page, sonde, fresh }) => {
  for (const [name, stacks] of Object.entries(STACKS)) {
    writeFileSync(join(fresh.folder, `${name}.folded`), stacks);
    sonde.run(fresh.folder, "import", `${name}.folded`, "-r", name, "--ms-per-count", "1");
  }
  await page.goto(fresh.invitation);
  await setPassphrase(page);
  await page.getByRole("link", { name: "after" }).click();
  // Folded stacks have no times.
  await expect(page.getByRole("region", { name: "Filters" })).toContainText(/Whole run(?!,)/);
  await expect(page.getByRole("tab", { name: "Timeline" })).toHaveCount(0);
  await openTab(page, "Compare");
  await page.getByLabel("Result 1").selectOption("before");
  const table = page.getByRole("grid", { name: "Comparison of hotspots" });
  await expect(rowOf(table, "multiply")).toContainText(/4\.000 s6\.000 s-2\.000 s50\.0% more/);
  await expect(rowOf(table, "norm")).toContainText("within noise");

  await page.getByLabel("Show").selectOption("flame");
  await page.reload();
  await expect(await walkFlameTo(page, "multiply")).toContainText("Change 50.0% more");
  await page.getByRole("button", { name: "Swap" }).click();
  expect(stateOf(page).get("baseline")).toBe("after");
  await expect(page.getByRole("status", { name: "Current frame" })).toContainText("14.1% less");

  sonde.run(
    fresh.folder,
    ..."report top-down -r before -r after --format html -o c.html".split(" "),
  );
  await page.goto(`file://${fresh.folder}/c.html`);
  await expect(rowOf(page.getByRole("grid"), "log")).toContainText("gone");
  await openTab(page, "Flame graph");
  await expect(await walkFlameTo(page, "multiply")).toContainText("Change 50.0% more");
});
