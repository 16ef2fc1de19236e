import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  type BrowserContext,
  test as base,
  expect,
  type Locator,
  type Page,
} from "@playwright/test";
import { type Server, Sonde } from "./sonde";

export const PASSPHRASE = "correct horse battery";

/** A server with a session, and the results "acts" (a threading analysis) and "corrupt". */
export interface Site extends Server {
  folder: string;
  cookies: Awaited<ReturnType<BrowserContext["cookies"]>>;
}

interface TestFixtures {
  /** The HTTP statuses with which the test expects the server to refuse something. */
  refusals: number[];
  /** A server that nobody has visited. */
  fresh: Server & { folder: string };
  /** Shows this state of the site's page, logged in. */
  visit: (state: Record<string, string>) => Promise<void>;
}

function watchForFaults(page: Page, faults: string[]): Promise<void> {
  page.on("pageerror", (error) => faults.push(`exception: ${error.stack}`));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("dialog", (dialog) => {
    faults.push(`dialog: ${dialog.message()}`);
    dialog.dismiss();
  });
  page.on("request", (request) => {
    const url = new URL(request.url());
    const isOwn = request.isNavigationRequest()
      ? ["localhost", "127.0.0.1", ""].includes(url.hostname)
      : url.protocol === "data:" ||
        (url.protocol === "https:" && url.origin === new URL(page.url()).origin);
    if (!isOwn) faults.push(`outside request: ${url}`);
  });
  return page.addInitScript(() =>
    addEventListener("securitypolicyviolation", (event) =>
      console.error(`breach of ${event.violatedDirective} by ${event.blockedURI}`),
    ),
  );
}

async function stop(server: Server): Promise<void> {
  server.process.kill();
  expect(await server.exited).toBe(0);
}

export const test = base.extend<TestFixtures, { sonde: Sonde; site: Site }>({
  sonde: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it
    async ({}, use) => {
      const sonde = new Sonde();
      await use(sonde);
      sonde.remove();
    },
    { scope: "worker" },
  ],

  site: [
    async ({ sonde, playwright }, use) => {
      const folder = sonde.newFolder();
      sonde.run(folder, "collect", "threading", "-r", "acts", "--", sonde.program);
      sonde.run(folder, "collect", "hotspots", "-r", "corrupt", "--", "true");
      for (const name of readdirSync(join(folder, "corrupt"))) {
        if (name !== "manifest") writeFileSync(join(folder, "corrupt", name), "junk".repeat(999));
      }
      const server = await sonde.serve(folder, "--enable-server-profiling");
      const client = await playwright.request.newContext({ baseURL: server.origin });
      const token = new URL(server.invitation).searchParams.get("one-time-token");
      await expect(await client.post("api/login", { data: { token } })).toBeOK();
      await expect(
        await client.post("api/passphrase", { data: { passphrase: PASSPHRASE } }),
      ).toBeOK();
      const { cookies } = await client.storageState();
      await client.dispose();
      await use({ ...server, folder, cookies });
      await stop(server);
    },
    { scope: "worker" },
  ],

  // biome-ignore lint/correctness/noEmptyPattern: as above
  refusals: ({}, use) => use([]),

  page: async ({ page, refusals }, use) => {
    const faults: string[] = [];
    await watchForFaults(page, faults);
    await use(page);
    const isExpected = (fault: string) =>
      refusals.some((status) => fault.includes(`responded with a status of ${status}`));
    expect(faults.filter((fault) => !isExpected(fault))).toEqual([]);
  },

  fresh: async ({ sonde, page }, use) => {
    const folder = sonde.newFolder();
    const server = await sonde.serve(folder, "--enable-server-profiling");
    await use({ ...server, folder });
    await page.close();
    await stop(server);
  },

  visit: async ({ page, site }, use) => {
    await page.context().addCookies(site.cookies);
    await use(async (state) => {
      await page.goto(`${site.origin}/#${new URLSearchParams(state)}`);
    });
  },
});

export async function setPassphrase(page: Page): Promise<void> {
  await page.getByLabel("New passphrase").fill(PASSPHRASE);
  await page.getByLabel("Repeat it").fill(PASSPHRASE);
  await page.getByRole("button", { name: "Set passphrase" }).click();
}

export function openTab(page: Page, name: string): Promise<void> {
  return page.getByRole("tab", { name }).click();
}

/** The first row that has a cell with exactly this text. */
export function rowOf(table: Locator, text: string): Locator {
  return table
    .getByRole("row")
    .filter({ has: table.page().getByText(text, { exact: true }) })
    .first();
}

/** Goes down the flame graph's widest frames by key, and returns what describes the one it found. */
export async function walkFlameTo(page: Page, name: string): Promise<Locator> {
  const frame = page.getByRole("status", { name: "Current frame" });
  await page.getByRole("application", { name: "Flame graph" }).focus();
  for (let text = await frame.innerText(); !text.startsWith(name); text = await frame.innerText()) {
    await page.keyboard.press("ArrowDown");
    await expect(frame).not.toHaveText(text);
  }
  return frame;
}

export function stateOf(page: Page): URLSearchParams {
  return new URLSearchParams(new URL(page.url()).hash.slice(1));
}

/** A report's time as the page shows it. The report has rounded it already, so a tie goes both ways. */
export function seconds(value: unknown, before = ""): RegExp {
  if (typeof value !== "number") throw new Error(`The report has no such time: ${value}`);
  const roundings = [Math.max(0, value - 1e-6), value + 1e-6].map((each) => each.toFixed(3));
  return new RegExp(`${before}(${roundings.join("|").replaceAll(".", "\\.")}) s`);
}

/** Each of the report's rows is the table's row at the same place, with the same times. */
export async function expectRows(table: Locator, rows: Record<string, unknown>[]): Promise<void> {
  expect(rows.length).toBeGreaterThan(0);
  const shown = table.locator("tbody tr");
  const column = async (title: string) => {
    const titles = await table.locator("th").allTextContents();
    return shown.locator(`td:nth-child(${titles.indexOf(title) + 1})`);
  };
  await expect(shown).toHaveCount(rows.length);
  await expect(await column("Function")).toHaveText(rows.map((row) => String(row.Function)));
  for (const title of ["CPU Time", "Total Time"]) {
    const times = rows.map((row) => seconds(row[title], "^"));
    await expect(await column(title)).toHaveText(times);
  }
}
