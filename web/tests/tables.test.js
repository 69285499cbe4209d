import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";

let report;

const { check, service } = dashboard(async (service) => {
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

check("of a family, only what has the metric is in the legend", async (visit, page) => {
  const { id } = service.runAsOwner(`
[programs.family]
path = "printf"
args = ['1 {test}=1\\n2 {test}=2\\n']
params.test.values = ["time", "rate"]
rows = { pattern = '^(?<size>.) (time=(?<time>.)|rate=(?<rate>.))', keys = ["size"] }
metrics.time = { unit = "s", better = "lower" }
metrics.rate = { unit = "B/s", better = "higher" }

[sweep]
kernel = "family"
ranks = 1
test = ["time", "rate"]

[run]
launches = 1
`);
  await visit.open(`/experiments/${id}/results?x=size&metric=rate`);
  const plot = page.locator(".js-plotly-plot");
  const names = await plot.evaluate(({ data }) => data.map(({ name }) => name));
  assert.deepEqual(
    names.filter((name) => name?.startsWith("test=")),
    ["test=rate"],
  );

  // The catalog does not have this program, so the form cannot list its metrics.
  visit.expectErrors(/status of 422/);
  await visit.follow("Clone and edit");
  await visit.press("Add a requirement");
  await page.getByRole("group", { name: "Requirement 1" }).getByLabel("metric").fill("rate");
  await page.waitForURL(/%22rate%22%0A$/);
});

check("the form names the keys that a requirement can pick rows by", async (visit) => {
  await visit.open(`/experiments/${report.id}`);
  visit.expectErrors(/status of 422/);
  await visit.follow("Clone and edit");
  await visit.press("Add a requirement");
  await visit.see("Rows have the keys: size.");
});
