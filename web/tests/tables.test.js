import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";

let report;

const { check } = dashboard(async (service) => {
  report = await service.run({
    name: "table",
    sweep: { kernel: "table", ranks: 1, gap: [0, 1024] },
    run: { launcher: "rack", launches: 2 },
  });
});

check("rows make a curve over a log axis that also holds the size 0", async (visit, page) => {
  await visit.open(`/experiments/${report.id}`);
  const { type, positions } = await page.locator(".js-plotly-plot").evaluate((plot) => ({
    type: plot.layout.xaxis.type,
    positions: plot.data[0].x,
  }));
  assert.equal(type, "log");
  assert.deepEqual(positions.slice(0, 3), [0.25, 1, 4]);
  await visit.see("0 B", "ranksweep-chart");
});

check("a launch that failed one row leads to that row, and shows its log", async (visit) => {
  await visit.open(`/experiments/${report.id}/launches?state=failed`);
  await visit.see("1 row failed");
  await visit.see("11 rows");
  await visit.follow("gap=1024");
  await visit.see("gap=1024 size=1KiB", "h1 >> xpath=..");
  await visit.see("which is not a finite number");
  await visit.see("# size latency");
  await visit.audit();
});
