import { expect } from "@playwright/test";
import { setPassphrase, test } from "./fixtures";
import { MARKUP } from "./sonde";

test("a program that fails to start is explained, and the form is kept", async ({
  page,
  visit,
}) => {
  await visit({ view: "configure" });
  const program = page.getByLabel("Program", { exact: true });
  await program.fill(`/no/${MARKUP}`);
  await page.getByLabel("Environment").fill("A=b");
  await program.press("Enter");
  await expect(page.getByRole("alert")).toContainText(`/no/${MARKUP}: there is no such file`);
  await expect(page.getByLabel("State of the run")).toHaveText("failed");
  await page.getByRole("link", { name: "Back to the form" }).click();
  await page.reload();
  await expect(program).toHaveValue(`/no/${MARKUP}`);
  await expect(page.getByLabel("Environment")).toHaveValue("A=b");
});

test("arguments are split as by a shell, and not expanded", async ({ page, visit }) => {
  await visit({ view: "configure" });
  await page.getByLabel("Program", { exact: true }).fill("printf");
  await page.getByLabel("Arguments").fill("'open");
  await expect(page.getByText("is not closed")).toBeVisible();
  await expect(page.getByRole("button", { name: "Start" })).toBeDisabled();

  await page
    .getByLabel("Arguments")
    .fill(String.raw`[%s]  a\ b '' "c \"d\" \e"'f' $HOME;* '${MARKUP}'`);
  const words = ["a b", "", String.raw`c "d" \ef`, "$HOME;*", MARKUP];
  const split = page.getByRole("list", { name: "As the program gets them" });
  await expect(split.getByRole("listitem")).toHaveText(["[%s]", ...words]);
  await page.getByRole("button", { name: "Start" }).click();
  await expect(page.getByRole("tab", { name: "Summary" })).toBeVisible();
  await page.goBack();
  await expect(page.getByRole("log")).toContainText(words.map((word) => `[${word}]`).join(""));
});

test("a run is paused, found after a reload, resumed and stopped", async ({ page, visit }) => {
  await visit({ view: "configure" });
  await page.getByLabel("Program", { exact: true }).fill("sleep");
  await page.getByLabel("Arguments").fill("600");
  await page.getByRole("radio", { name: "threading" }).check();
  await page.getByLabel("sampling-interval").fill("5");
  await page.getByRole("button", { name: "Start" }).click();
  const state = page.getByLabel("State of the run");
  await page.getByRole("button", { name: "Pause" }).click();
  await expect(state).toHaveText("paused");

  await page.getByRole("link", { name: "New analysis" }).click();
  await page.reload();
  const listed = page.getByRole("listitem").filter({ hasText: "paused" });
  await expect(listed).toContainText("--knob sampling-interval=5 -- sleep 600");
  await listed.getByRole("link").click();
  await page.getByRole("button", { name: "Resume" }).click();
  await expect(state).toHaveText("recording");
  await page.getByRole("button", { name: "Stop" }).click();
  await expect(page.getByRole("heading", { name: /^r\d+tr$/ })).toBeVisible();
  await expect(page.locator(".figures")).toContainText("paused");
});

test("without --enable-server-profiling the page says how to enable it", async ({
  page,
  sonde,
}) => {
  const server = await sonde.serve(sonde.newFolder());
  try {
    await page.goto(server.invitation);
    await setPassphrase(page);
    await page.getByRole("link", { name: "New analysis" }).click();
    await expect(page.getByText("sonde serve --enable-server-profiling")).toBeVisible();
  } finally {
    server.process.kill();
    await server.exited;
  }
});
