import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect } from "@playwright/test";
import { test } from "./fixtures";
import { MARKUP } from "./sonde";

test("the exported flame graph zooms, searches and changes measure", async ({
  page,
  sonde,
  site,
}) => {
  const file = join(site.folder, "flame.svg");
  sonde.run(site.folder, "export", "flamegraph", "-r", "acts", "-o", file);
  const rows = sonde.report(site.folder, "hotspots", "-r", "acts");
  const sum = (title: string) => rows.reduce((all, row) => all + Number(row[title] ?? 0), 0);
  const total = (name: string) => Number(rows.find((row) => row.Function === name)?.["Total Time"]);
  const frame = (name: string) =>
    page.locator(".graph:not(.hidden) .frame", { has: page.getByText(name, { exact: true }) });
  const width = async (name: string) =>
    (await frame(name).first().locator("rect").boundingBox())?.width ?? 0;
  const expectSeconds = (text: string | null, expected: number) =>
    expect(Math.abs(Number(/([\d.]+) s/.exec(text ?? "")?.[1]) - expected)).toBeLessThan(0.001);

  await page.goto(pathToFileURL(file).href);

  const whole = await width("[all stacks]");
  const drawn = Number(await frame("first_act").first().getAttribute("data-total"));
  const share = drawn / 1e9 / sum("CPU Time");
  expect(Math.abs((await width("first_act")) - whole * share)).toBeLessThan(3);
  expectSeconds(await page.locator(".tab.chosen").textContent(), sum("CPU Time"));

  await page.locator("input").fill(MARKUP);
  await expect(frame(MARKUP).first()).toHaveClass(/match/);
  expectSeconds(await page.locator("#matched").textContent(), total(MARKUP));
  await expect(page.locator("img")).toHaveCount(0);

  await frame("first_act").first().locator("rect").click();
  expect(Math.abs((await width("first_act")) - whole)).toBeLessThan(3);
  await expect(frame("second_act").first()).toBeHidden();
  await page.keyboard.press("Escape");
  await expect(frame("second_act").first()).toBeVisible();

  await page.locator(".tab", { hasText: "Wait Time" }).click();
  expectSeconds(await frame("[all stacks]").locator("title").textContent(), sum("Wait Time"));
  await expect(frame("main").first()).toBeVisible();
});
