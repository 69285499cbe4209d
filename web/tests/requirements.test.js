import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const reports = {};
const RATES = { kernel: "meter", rate: [100, 200, 400, 800] };

const { service, check } = dashboard(async (service) => {
  reports.good = await service.run(solver("good", RATES));
  const require = [
    { metric: "rate", where: "rate != 400", min: "0.15 GB/s" },
    { metric: "rate", where: "rate == 400", near: "410 MB/s", within: "10%" },
  ];
  reports.missed = await service.run(solver("contract", RATES, { require }));
});

const columnTexts = (page, title) => page.locator(`td[data-title="${title}"]`).allTextContents();

function drawnTrace(page, traceName) {
  return page.locator(".js-plotly-plot").evaluate((plot, wanted) => {
    const { x, y } = plot.data.find(({ name }) => name === wanted);
    return x.map((position, index) => [position, y[index]]).filter(([at]) => at != null);
  }, traceName);
}

check("a miss comes first, and limits are drawn where they hold", async (visit, page) => {
  await visit.open(`/experiments/${reports.missed.id}`);
  await visit.see("Missed 1 of 4 requirements");
  assert.deepEqual(await columnTexts(page, "Verdict"), ["missed", "met", "met", "met"]);
  assert.deepEqual(await columnTexts(page, "Margin"), ["-33%", "+33%", "+433%", "+8.4%"]);
  assert.deepEqual(await page.locator(".page-header .badge").allTextContents(), ["gate failed"]);
  await visit.audit();

  await visit.follow("rate");
  await visit.see("at least 150 MB/s");
  const ends = (await drawnTrace(page, "required")).map((end) => end.join(":"));
  assert.equal(ends.join(" "), "100:150 200:150 400:369 400:369 400:451 400:451 800:150 800:150");
  assert.deepEqual(await drawnTrace(page, "missed"), [[100, 100]]);
  await visit.audit();
});

check("a history draws its limits, and its alert says what was missed", async (visit, page) => {
  const [miss] = reports.missed.requirements;
  const { series } = await service.api(`/series?point=${miss.point}`);
  await visit.open(`/series/${series[0].id}`);
  await visit.see("at least 150 MB/s");
  const heights = async (name) => (await drawnTrace(page, name)).map(([, y]) => y);
  assert.deepEqual(await heights("required"), [150, 150]);
  assert.deepEqual(await heights("missed"), [100]);
  await visit.see("missed its requirement");
  await visit.audit();

  await visit.go("/alerts");
  await visit.see("misses a requirement");
  await visit.see("missed by 33%");
});

check("a good run gives requirements, which the form edits", async (visit, page) => {
  await visit.open(`/experiments/${reports.good.id}`);
  await visit.follow("Write requirements");
  await visit.field("Slack").selectOption("20%");
  await visit.see('"640 MB/s"');
  await visit.audit();

  visit.expectErrors(/status of 422/);
  await visit.press("Clone with these");
  const second = page.getByRole("group", { name: "Requirement 2", exact: true });
  await second.getByLabel("min", { exact: true }).fill("2 us");
  await second.getByText("does not fit").waitFor();
  await visit.audit();

  for (const number of [4, 3, 2, 1]) {
    await visit.press(`Remove requirement ${number}`);
    const group = page.getByRole("group", { name: `Requirement ${number}`, exact: true });
    await group.waitFor({ state: "detached" });
  }
  await visit.press("Add a requirement");
  await visit.field("max").fill("1 GB/s");
  await page.waitForURL(/1(\+|%20)GB/);
  const source = await visit.field("Experiment as TOML").inputValue();
  assert.match(source, /\[\[require\]\]\nmetric = "rate"\nmax = "1 GB\/s"/);
});
