import { expect } from "@playwright/test";
import { test as base, openTab, rowOf, stateOf } from "./fixtures";

const LAUNCHER = [
  "mpirun.openmpi -np 2 --oversubscribe --bind-to none --mca mpi_yield_when_idle 1",
  "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none",
  "--mca oob_tcp_if_include lo",
].join(" ");
const ROUNDS = ["20", "3"];

/** The name of a trace of ring.c on two ranks, among the site's results. */
const test = base.extend<object, { ring: string; traced: string }>({
  ring: [({ sonde }, use) => use(sonde.buildWithMpi("ring")), { scope: "worker" }],
  traced: [
    async ({ sonde, site, ring }, use) => {
      const job = [...LAUNCHER.split(" "), ring, ...ROUNDS];
      sonde.run(site.folder, "collect", "trace", "-r", "ring", "--", ...job);
      await use("ring");
    },
    { scope: "worker" },
  ],
});

test("the matrix has the figures of the report", async ({ page, visit, sonde, site, traced }) => {
  await visit({ result: traced, view: "messages" });
  const rows = sonde.report(site.folder, "messages", "-r", traced);
  expect(rows).toHaveLength(2);
  await page.getByRole("application", { name: "Message matrix" }).focus();
  for (const { Sender, Receiver, Count, Bytes } of rows) {
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press(Sender ? "ArrowDown" : "ArrowUp");
    await page.keyboard.press(Receiver ? "ArrowRight" : "ArrowLeft");
    await expect(page.getByRole("status", { name: "Current cell" })).toContainText(
      `From rank ${Sender} to rank ${Receiver}: Bytes ${(Number(Bytes) / 1000).toFixed(1)} kB, Messages ${Count},`,
    );
  }
  await visit({ result: "acts" });
  await expect(page.getByRole("tab", { name: "Reports" })).toBeVisible();
  await expect(page.getByRole("tab", { name: "Messages" })).toHaveCount(0);
});

test("a wait opens the line that waited", async ({ page, visit, traced }) => {
  await visit({ result: traced, view: "mpi-waits" });
  const waits = page.getByRole("grid", { name: "MPI waits" });
  await rowOf(waits, "MPI_Recv").dblclick();
  const line = page.getByRole("grid", { name: "Source" }).getByRole("row", { selected: true });
  await expect(line).toContainText("MPI_Recv(in, 0");
});

test("a job is traced from the form, and a rank filters", async ({ page, visit, ring }) => {
  await visit({ view: "configure" });
  await page.getByLabel("Program", { exact: true }).fill(ring);
  await page.getByLabel("Arguments").fill(ROUNDS.join(" "));
  await page.getByLabel("Wrapper script").fill(`${LAUNCHER} "$@"`);
  await page.getByLabel("Trace MPI").check();
  await page.getByRole("button", { name: "Start" }).click();
  await expect(page.getByRole("region", { name: "MPI", exact: true })).toContainText("2 ranks");
  await openTab(page, "Ranks");
  await expect(page.getByText("43 messages.")).toBeVisible();
  await page.getByRole("button", { name: "Rank 1" }).click();
  expect(stateOf(page).getAll("filter")).toEqual(["rank=1"]);
  await openTab(page, "Balance");
  const ranks = page.getByRole("grid", { name: "Ranks" }).locator("td:first-child");
  await expect(ranks).toHaveText(["1"]);
});
