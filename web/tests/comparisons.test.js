import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const reports = {};
const GATE = { fail_if_slower: "5%" };

/** An experiment of `meter`, which prints the rate that it is given. */
function meter(rate, otherKeys = {}) {
  return solver("meter", { kernel: "meter", rate }, { run: { launches: 5 }, ...otherKeys });
}

const { service, check } = dashboard(async (service) => {
  reports.rates = await service.run(
    meter([90, 30, 0], { compare: { baseline: { rate: 90 }, ...GATE } }),
  );
  const variants = { old: { env: { SLOWDOWN: "2" } }, new: {} };
  reports.variants = await service.run(solver("variants", {}, { variants, run: { launches: 4 } }));
  reports.baseline = await service.run(meter(90));
  const against = { experiment: reports.baseline.id };
  reports.gated = await service.run(meter(90, { compare: { against, ...GATE } }));
});

const columnTexts = (page, title) => page.locator(`td[data-title="${title}"]`).allTextContents();

check("a rate's chart shows the ratio of its row, and zero is slower", async (visit, page) => {
  await visit.open(`/experiments/${reports.rates.id}/comparison`);
  await visit.see("The gate failed on rate");
  assert.deepEqual(await columnTexts(page, "Metric"), ["rate", "rate"]);
  assert.deepEqual(await columnTexts(page, "Ratio"), ["–", "0.333×"]);
  const verdicts = await columnTexts(page, "Verdict");
  assert.match(verdicts[0], /^slower.*trips the gate/);
  const drawnRatios = await page
    .locator(".js-plotly-plot")
    .evaluate((plot) => plot.data.flatMap((trace) => trace.x));
  assert.deepEqual(drawnRatios, [30 / 90]);
  await visit.see("← slower · faster →");
  await visit.audit();
});

check("an open baseline is the evident variant, which is named", async (visit, page) => {
  const { id } = reports.variants;
  await visit.open(
    `/compare?baseline=${id}&candidate=${id}&candidate_variant=new&fail_if_slower=5%25`,
  );
  await visit.see("The baseline is the variant old");
  await visit.see("1 faster", ".switcher");
  await visit.field("If inconclusive").selectOption("fail");
  await page.waitForURL(/on_inconclusive=fail/);
  await visit.see("gate passed");
  await visit.audit();
});

check("sides with nothing in common leave the gate undecided", async (visit) => {
  const sides = `baseline=${reports.variants.id}&candidate=${reports.rates.id}`;
  await visit.open(`/compare?${sides}&fail_if_slower=5%25`);
  await visit.see("no point in common");
  await visit.see("gate undecided");
});

check("a verdict stays once its baseline is deleted, with no link to that", async (visit, page) => {
  await service.api(`/experiments/${reports.baseline.id}`, undefined, "DELETE");
  await visit.open(`/experiments/${reports.gated.id}/comparison`);
  await visit.see("The gate passed.");
  await visit.see("which is no longer here");
  assert.deepEqual(await columnTexts(page, "Baseline"), ["90.0 MB/s"]);
  assert.equal(await page.locator('td[data-title="Baseline"] a').count(), 0);
});
