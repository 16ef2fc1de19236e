// A function, a thread, a task and a mark are all named MARKUP. Were it ever taken as HTML, there
// would be an image, and a request and a dialog that fail the test.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, type Locator } from "@playwright/test";
import type { Timeline } from "../src/api/types";
import { openTab, rowOf, seconds, test, walkFlameTo } from "./fixtures";
import { MARKUP } from "./sonde";

async function expectAsText(place: Locator): Promise<void> {
  await expect(place).toContainText(MARKUP);
  await expect(place.page().locator("img")).toHaveCount(0);
}

test("names are text in every view", async ({ page, visit, site }) => {
  const panel = page.getByRole("tabpanel");
  const search = page.getByRole("searchbox", { name: "Search functions" });
  await visit({ result: "acts" });
  await expectAsText(page.getByRole("grid", { name: "Top hotspots" }));

  await openTab(page, "Top-down");
  await expect(rowOf(page.getByRole("treegrid"), "first_act")).toBeVisible();
  await search.fill("<img");
  await expectAsText(page.getByRole("treegrid", { name: "Top-down" }));

  await openTab(page, "Bottom-up");
  await rowOf(page.getByRole("treegrid", { name: "Bottom-up" }), MARKUP).click();
  await expectAsText(panel.getByRole("row", { selected: true }));
  await page.getByRole("button", { name: "Show callers" }).click();
  await expectAsText(panel.getByRole("heading").filter({ hasText: "<img" }));

  await visit({ result: "acts", view: "source", "source-object": `function=${MARKUP}` });
  await expect(page.getByRole("grid", { name: "Source" })).toContainText("sink + 5");
  await expectAsText(panel.getByRole("heading"));

  for (const key of ["function", "thread", "task"]) {
    await visit({ result: "acts", view: "reports", "group-by": key });
    await expect(panel.getByRole("columnheader").first()).toHaveText(new RegExp(key, "i"));
    await expectAsText(panel.getByRole("grid"));
  }

  await visit({ result: "acts", view: "flame", filter: `function=${MARKUP}` });
  await expectAsText(page.getByRole("region", { name: "Filters" }));
  await expectAsText(await walkFlameTo(page, MARKUP));

  await visit({ result: "acts", view: "timeline" });
  const thread = page.getByRole("button", { name: `Thread ${MARKUP}` });
  await expectAsText(thread);
  const answer = await page.request.get(`${site.origin}/api/timeline?result=acts`);
  const { tracks, to_s }: Timeline = await answer.json();
  const task = tracks.find(({ name }) => name === MARKUP)?.tasks;
  const middle_s = (Number(task?.begin_s[0]) + Number(task?.end_s[0])) / 2;
  const track = await thread.boundingBox();
  const plot = await page.locator(".timeline-overlay").boundingBox();
  if (!track || !plot) throw new Error("The timeline is not drawn");
  await page.mouse.move(plot.x + (plot.width * middle_s) / to_s, track.y + track.height - 8);
  await expect(page.getByRole("tooltip")).toContainText("Task");
  await expectAsText(page.getByRole("tooltip").locator("strong"));
});

test("the HTML file needs no server, and names are text in it", async ({ page, sonde, site }) => {
  const file = join(site.folder, "report.html");
  sonde.run(site.folder, "report", "-r", "acts", "--format", "html", "-o", file);
  const [hottest] = sonde.report(site.folder, "hotspots", "-r", "acts");
  await page.goto(pathToFileURL(file).href);
  const hotspots = page.getByRole("grid", { name: "Top hotspots" });
  await expectAsText(hotspots);
  await expect(rowOf(hotspots, "first_act")).toContainText(seconds(hottest?.["CPU Time"]));
  for (const tab of ["Hotspots by thread", "Tasks"]) {
    await openTab(page, tab);
    await expectAsText(page.getByRole("grid", { name: tab }));
  }
  await openTab(page, "Flame graph");
  await page.getByRole("searchbox").fill(MARKUP);
  await expect(page.getByLabel("Matched")).toContainText("Matched");
  await expect(page.locator("img")).toHaveCount(0);
});
