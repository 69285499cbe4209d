import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";

let report;

const { check } = dashboard(async (service) => {
  report = await service.run({
    name: "tuning",
    sweep: { kernel: "solver", ranks: 1, n: [1, 2], env: { SLOWDOWN: [0.25, 2, 8] } },
    run: { launcher: "rack", launches: 4 },
    best: { over: ["env.SLOWDOWN"] },
  });
});

check("a search shows its winners, their settings and what it dropped", async (visit, page) => {
  await visit.open(`/experiments/${report.id}`);
  await visit.see("-x SLOWDOWN=0.25");
  await visit.see("[variants.best]");
  assert.equal(await page.locator(".badge", { hasText: "dropped" }).count(), 4);
  assert.equal(await page.locator(".badge", { hasText: "failed" }).count(), 0);
  await visit.audit();
  await page.getByText("Download", { exact: true }).click();
  const table = await visit.download(() => visit.press("LaTeX table: only best"));
  assert.match(String(table), /gain over the defaults/);
  await visit.follow("env.SLOWDOWN=0.25");
  await visit.see("are left out of its figures");
});

check("the form keeps swept settings and the search through an edit", async (visit, page) => {
  await visit.open(`/experiments/${report.id}`);
  await visit.follow("Clone and edit");
  await page.getByLabel("over", { exact: true }).fill("env.SLOWDOWN, n");
  await page.waitForURL(/%22n%22/);
  const source = new URLSearchParams(page.url().split("?")[1]).get("toml");
  assert.match(source, /SLOWDOWN = \[0.25, 2, 8\]/);
});
