import { existsSync } from "node:fs";
import { join } from "node:path";
import { defineConfig } from "@playwright/test";

// The headless shell has the same engine, and runs the tests in 60% of the time.
function findChromium(): string {
  const folders = (process.env.PATH ?? "").split(":");
  const found = ["chromium-headless-shell", "chromium"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(existsSync);
  if (!found) throw new Error("chromium is not on PATH; `make test` installs it");
  return found;
}

export default defineConfig({
  testDir: "tests",
  workers: 2,
  retries: 0,
  forbidOnly: true,
  timeout: 180_000,
  expect: { timeout: 45_000 },
  reporter: "list",
  use: {
    actionTimeout: 45_000,
    viewport: { width: 1366, height: 768 },
    ignoreHTTPSErrors: true,
    screenshot: "only-on-failure",
    launchOptions: {
      executablePath: findChromium(),
      args: ["--disable-background-networking", "--disable-quic", "--no-proxy-server"],
    },
  },
});
