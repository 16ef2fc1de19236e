import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import {
  expectRows,
  openTab,
  PASSPHRASE,
  rowOf,
  seconds,
  setPassphrase,
  stateOf,
  test,
} from "./fixtures";

test("from the printed token to a hot line, and back in", async ({ page, sonde, fresh }) => {
  const report = (...words: string[]) => sonde.report(fresh.folder, ...words);
  const summary = () => JSON.parse(sonde.run(fresh.folder, "report", "summary", "--format=json"));
  /** On a busy machine the act starts late and is stretched, so its middle is looked up. */
  const middleOfFirstAct = (): number => {
    let end_s = 0.15;
    const hasBegun = (row: Record<string, unknown>) => Number(row["Total Time"]) > 0.05;
    while (!report("hotspots", `--time-filter=:${end_s}`).some(hasBegun)) end_s += 0.1;
    return end_s;
  };
  const table = page.getByRole("grid", { name: "Report hotspots" });

  await test.step("the token leads to a new passphrase", async () => {
    await page.goto(fresh.invitation);
    await setPassphrase(page);
    await expect(page.getByText("No results yet")).toBeVisible();
    expect(page.url()).not.toContain("token");
  });

  await test.step("a run is configured, and watched to its end", async () => {
    await page.getByRole("link", { name: "New analysis" }).click();
    await page.getByLabel("Program", { exact: true }).fill(sonde.program);
    await page.getByLabel("Arguments").fill("'the end'");
    await expect(page.getByRole("region", { name: "Equivalent command line" })).toContainText(
      `sonde collect hotspots -r '${fresh.folder}/r@@@{at}' -- ${sonde.program} 'the end'`,
    );
    await page.getByRole("button", { name: "Start" }).click();
    await expect(page.getByRole("log")).toContainText("the curtain falls");
    await expect(page.getByLabel("State of the run")).toHaveText("recording");
    writeFileSync(join(fresh.folder, "the end"), "");
    await expect(page.getByRole("heading", { name: "r000hs" })).toBeVisible();
  });

  await test.step("the summary has the command line's figures", async () => {
    const figures = page.locator(".figures");
    await expect(figures).toContainText(seconds(summary().elapsed_s, "Elapsed time"));
    await expect(figures).toContainText(seconds(summary().cpu_s, "CPU time"));
  });

  await test.step("the top-down tree expands to main", async () => {
    await openTab(page, "Top-down");
    const tree = page.getByRole("treegrid");
    await expect(rowOf(tree, "first_act")).toBeVisible();
    await page.getByRole("button", { name: "Collapse all" }).click();
    await expect(rowOf(tree, "main")).toBeHidden();
    for (let level = 1; !(await rowOf(tree, "first_act").isVisible()); level++) {
      await tree.locator(`[aria-level="${level}"]`).first().getByLabel("Expand").click();
      await expect(tree.locator(`[aria-level="${level + 1}"]`).first()).toBeVisible();
    }
    const main = report("top-down").find((row) => String(row["Function Stack"]).trim() === "main");
    await expect(rowOf(tree, "main")).toContainText(seconds(main?.["Total Time"]));
    await rowOf(tree, "first_act").getByText("first_act").dblclick();
  });

  await test.step("a double-click has opened the hottest source line", async () => {
    const lines = report("source", "--source-object", "function=first_act");
    const [hottest] = lines.sort((a, b) => Number(b["CPU Time"]) - Number(a["CPU Time"]));
    const text = readFileSync(sonde.source, "utf8").split("\n")[
      Number(hottest?.["Source Line"]) - 1
    ];
    const chosen = page.getByRole("grid", { name: "Source" }).getByRole("row", { selected: true });
    await expect(chosen).toContainText(text?.trim() ?? "no such line");
    await expect(chosen).toContainText(seconds(hottest?.["CPU Time"]));
    await expect(chosen).toBeInViewport();
    await expect(page.getByRole("grid", { name: "Assembly" })).toContainText("div");
  });

  await test.step("a time range changes the table", async () => {
    await openTab(page, "Reports");
    const whole = report("hotspots");
    await expectRows(table, whole);
    const plot = page.locator(".timeline-overlay");
    const width = (await plot.boundingBox())?.width ?? 0;
    const end_s = middleOfFirstAct();
    await plot.dragTo(plot, {
      sourcePosition: { x: 1, y: 30 },
      targetPosition: { x: (width * end_s) / summary().elapsed_s, y: 30 },
    });
    await expect(page.getByRole("button", { name: "Remove filter time" })).toBeVisible();
    const part = report("hotspots", "--time-filter", stateOf(page).get("time-filter") ?? "");
    await expectRows(table, part);
    await expect(rowOf(table, "second_act")).toBeHidden();
  });

  await test.step("logging out ends the session, and logging in returns to the view", async () => {
    const shown = await table.textContent();
    await page.getByRole("button", { name: "Log out" }).click();
    await expect(page.getByRole("heading", { name: "Log in" })).toBeVisible();
    expect((await page.request.get(`${fresh.origin}/api/results`)).status()).toBe(401);
    await page.getByLabel("Passphrase").fill(PASSPHRASE);
    await page.getByRole("button", { name: "Log in" }).click();
    await expect(table).toHaveText(shown ?? "");
  });

  await test.step("Exit stops the server", async () => {
    await page.getByRole("button", { name: "Exit" }).click();
    await page.getByRole("button", { name: "Stop server" }).click();
    await expect(page.getByText("The server has stopped")).toBeVisible();
    expect(await fresh.exited).toBe(0);
  });
});

test("a used token and a wrong passphrase fail", async ({ page, fresh, refusals }) => {
  refusals.push(403);
  await page.goto(fresh.invitation);
  await setPassphrase(page);
  await expect(page.getByText("No results yet")).toBeVisible();
  await page.context().clearCookies();
  await page.goto(fresh.invitation);
  await expect(page.getByRole("alert")).toContainText("has been used");
  await page.getByLabel("Passphrase").fill("not the passphrase");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("passphrase is wrong");
  expect((await page.request.get(`${fresh.origin}/api/results`)).status()).toBe(401);
});
