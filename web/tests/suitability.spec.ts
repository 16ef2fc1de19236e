import { expect } from "@playwright/test";
import { openTab, test } from "./fixtures";

test("watched loops show their pragma, and link their dependences to the source", async ({
  page,
  visit,
  sonde,
  site,
}) => {
  const program = sonde.compile("threadable", "-fopenmp");
  sonde.run(
    site.folder,
    "collect",
    "dependencies",
    "-r",
    "watched",
    "-k",
    "sampling-interval=0.25",
    "--",
    program,
  );
  const [best = {}] = sonde.report(site.folder, "suitability", "-r", "watched");
  await visit({ result: "watched", view: "suitability" });
  const chosen = page.getByRole("region", { name: "Chosen loop" });
  await expect(chosen).toContainText("#pragma omp parallel for reduction(+:total)");
  await expect(chosen.getByRole("figure")).toContainText(
    `${Number(best["Gain on 64"]).toFixed(2)}×`,
  );

  await openTab(page, "Dependences");
  await page.getByRole("grid", { name: "Dependences" }).getByRole("row", { name: /chain/ }).click();
  await expect(chosen).toContainText("RAW");
  const link = chosen.getByRole("link").first();
  const line = (await link.textContent())?.split(":")[1];
  await link.click();
  await expect.poll(() => new URL(page.url()).href).toMatch(new RegExp(`line=\\d+(:|%3A)${line}`));
});
