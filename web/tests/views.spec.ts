import { expect } from "@playwright/test";
import { expectRows, openTab, rowOf, seconds, stateOf, test, walkFlameTo } from "./fixtures";
import { MARKUP } from "./sonde";

test("a corrupt result is marked, and the good one opens", async ({ page, visit, refusals }) => {
  refusals.push(422);
  await visit({ result: "corrupt" });
  await expect(page.getByRole("alert")).toContainText("corrupt");
  await page.getByRole("link", { name: "Back to the results" }).click();
  await expect(page.getByRole("row", { name: /^corrupt/ })).toContainText("unreadable");
  await page.getByRole("link", { name: "acts" }).click();
  await expect(page.getByRole("grid", { name: "Top hotspots" })).toContainText("first_act");
});

test("the flame graph searches and zooms", async ({ page, visit, sonde, site }) => {
  const rows = sonde.report(site.folder, "hotspots", "-r", "acts");
  const totalOf = (name: string) => rows.find((row) => row.Function === name)?.["Total Time"];
  await visit({ result: "acts", view: "flame" });
  const search = page.getByRole("searchbox", { name: "Search functions" });
  await search.fill("second_act");
  await expect(page.getByLabel("Matched")).toContainText(seconds(totalOf("second_act")));
  await search.fill("no such function");
  await expect(page.getByLabel("Matched")).toHaveText("No match");

  await walkFlameTo(page, "first_act");
  const place = await page.locator(".flame-outline.cursor").boundingBox();
  if (!place) throw new Error("The current frame has no outline");
  await page.mouse.click(place.x + place.width / 2, place.y + place.height / 2);
  const crumbs = page.getByRole("navigation", { name: "Zoom" });
  await expect(crumbs.locator("[aria-current=true]")).toHaveText("first_act");
  await expect(crumbs).toContainText(seconds(totalOf("first_act")));
  await page.getByRole("button", { name: "Reset zoom" }).click();
  await expect(crumbs).not.toContainText("first_act");
});

test("the keyboard alone leads from the summary to a source line", async ({ page, visit }) => {
  await visit({ result: "acts" });
  await page.getByRole("tab", { name: "Summary" }).press("ArrowRight");
  await expect(page.getByRole("tab", { name: "Bottom-up", selected: true })).toBeFocused();
  const tree = page.getByRole("treegrid");
  const cursor = tree.getByRole("row", { selected: true });
  await expect(cursor).toContainText("first_act");
  await page.keyboard.press("g");
  await page.keyboard.press("ArrowRight");
  await expect(tree.locator('[aria-level="2"]').first()).toContainText("main");
  await page.keyboard.press("ArrowDown");
  await expect(cursor).toContainText("main");
  await page.keyboard.press("Enter");
  await expect(
    page.getByRole("grid", { name: "Source" }).getByRole("row", { name: "first_act(0.3)" }),
  ).toBeVisible();
  await page.keyboard.press("?");
  await expect(page.getByRole("dialog", { name: "Keyboard shortcuts" })).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("dialog")).toBeHidden();
});

test("the view's state is in the URL", async ({ page, visit, sonde, site }) => {
  const report = (...words: string[]) =>
    sonde.report(site.folder, "hotspots", "-r", "acts", "--sort-asc=Function", ...words);
  const table = page.getByRole("grid", { name: "Report hotspots" });
  await visit({ result: "acts" });
  await openTab(page, "Reports");
  await table.getByRole("button", { name: "Function" }).click();
  await expectRows(table, report());
  const thread = page.getByRole("application").getByRole("button", { name: `Thread ${MARKUP}` });
  await thread.click();
  await expect(rowOf(table, "first_act")).toBeHidden();
  const ofThread = report("--filter", stateOf(page).get("filter") ?? "");
  await expectRows(table, ofThread);

  await page.reload();
  await expectRows(table, ofThread);
  await expect(thread).toHaveAttribute("aria-pressed", "true");
  await page.goBack();
  await expectRows(table, report());
});

test("the theme follows the system until one is chosen", async ({ page, visit }) => {
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  await visit({ result: "acts" });
  await expect(page.getByLabel("Theme")).toHaveValue("system");
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  await expect.poll(background).not.toBe(light);
  await page.getByLabel("Theme").selectOption("light");
  await page.reload();
  await expect.poll(background).toBe(light);
});
