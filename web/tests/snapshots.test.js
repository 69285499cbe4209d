// HTML reports from the disk, a published site on a plain file server, and saved charts.

import assert from "node:assert/strict";
import { once } from "node:events";
import { appendFile, readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const MARKUP = "</script><!--<b>b</b> &amp; %41";
const RATES = Array.from({ length: 30 }, (_, index) => 101 + index);
const reports = {};

const { service, check } = dashboard(async (service) => {
  const limit = { metric: "time", max: "3 ms" };
  const variants = { old: {}, new: { env: { SLOWDOWN: "1.5" } } };
  reports.required = await service.run(
    solver(MARKUP, { n: [1, 4], tag: "plain" }, { variants, require: [limit] }),
  );
  const stream = { kernel: "stream", ranks: 1, size: "1MiB", iterations: 3 };
  reports.stream = await service.run({ name: "stream", sweep: stream, run: { launches: 1 } });
  reports.rates = await service.run(
    solver("rates", { kernel: "meter", rate: RATES }, { variants: { a: {}, b: {} } }),
  );
  const rows = Array.from({ length: 40 }, (_, day) => {
    const date = new Date(Date.UTC(2025, 0, 1 + day)).toJSON().slice(0, 10);
    return `${date},sort,${(day < 20 ? 100 : 150) + (day % 3)}`;
  });
  await service.importRows("date,benchmark,value", rows);
});

/** Runs a command that writes a file, and opens that from the disk. */
async function openWritten(visit, args) {
  service.command([...args, "-o", "report.html"]);
  await visit.page.goto(pathToFileURL(join(service.folder, "report.html")).href);
  await visit.settled();
}

const textsOf = (page, selector) => page.locator(selector).allTextContents();

/** Returns the texts of a saved chart, and asserts that each lies inside the image. */
async function savedTexts(visit) {
  const svg = await visit.download(() => visit.press("Save as SVG"));
  const page = await visit.page.context().newPage();
  await page.goto(`data:image/svg+xml;base64,${svg.toString("base64")}`);
  const texts = await page.evaluate(() => {
    const frame = document.documentElement.getBoundingClientRect();
    return [...document.querySelectorAll("text")].map((text) => {
      const { right, bottom } = text.getBoundingClientRect();
      return { text: text.textContent, isInside: right <= frame.right && bottom <= frame.bottom };
    });
  });
  await page.close();
  assert.deepEqual(
    texts.filter(({ isInside }) => !isInside),
    [],
  );
  return texts.map(({ text }) => text);
}

check("a report opens from the disk with charts, limits and origins", async (visit, page) => {
  await page.context().setOffline(true);
  await openWritten(visit, ["show", reports.required.id, reports.stream.id]);
  assert.deepEqual(await textsOf(page, "h1"), ["Report of 2 experiments", MARKUP, "stream"]);
  assert.equal(await page.locator("main b").count(), 0);
  const origin = await page.locator("article .page-header").last().textContent();
  assert.match(origin, /\d{4}-\d\d-\d\d.*machine local.*Open MPI v\d/);
  assert.equal(await page.locator("ranksweep-chart").count(), 2);
  await visit.see("required", ".legend");
  await visit.audit();
  assert.ok((await savedTexts(visit)).includes(`${MARKUP}: time by n`));

  for (const tab of await textsOf(page, "article:first-of-type nav.tabs a")) {
    await visit.follow(tab);
    await visit.settled();
    assert.deepEqual(await textsOf(page, "main [role=alert]"), [], tab);
  }
  await visit.go(`/experiments/${reports.stream.id}/points/${reports.stream.points[0].key}`);
  await visit.see("Provenance");
  await visit.go(`/experiments/${reports.rates.id}`);
  await visit.see("not part of this report");
  assert.deepEqual(
    visit.requests.filter((url) => !/^(file|data|blob):/.test(url)),
    [],
  );
});

check("a report's first page has a chart for every sweep", async (visit, page) => {
  const sweep = [
    { kernel: "solver", ranks: 1, n: [1, 4] },
    { kernel: "meter", ranks: 1, rate: [101, 102] },
  ];
  const { id } = await service.run({ name: "two sweeps", sweep, run: { launches: 1 } });
  await openWritten(visit, ["show", id]);
  assert.deepEqual(await textsOf(page, "h3"), ["Sweep 1: solver", "Sweep 2: meter"]);
  await visit.see(/Measured with solver, mode=right, tag=none, ranks=1/);
  assert.equal(await page.locator("ranksweep-chart").count(), 2);
});

check("a report draws each metric that is required or asked for", async (visit, page) => {
  const sweep = { kernel: "solver", ranks: 1, n: [1, 4] };
  const plain = await service.run({ name: "plain", sweep, run: { launches: 1 } });
  const require = [{ metric: "wall_time", max: "1 d" }];
  const required = await service.run({ name: "both", sweep, require, run: { launches: 1 } });
  const drawnMetrics = async (args) => {
    await page.goto("about:blank");
    await openWritten(visit, ["show", ...args]);
    return textsOf(page, ".card:has(ranksweep-chart) .controls > strong");
  };
  assert.deepEqual(await drawnMetrics([plain.id]), ["time"]);
  assert.deepEqual(await drawnMetrics([plain.id, "--metric=wall_time"]), ["wall_time", "time"]);
  assert.deepEqual(await drawnMetrics([required.id]), ["time", "wall_time"]);
  assert.match((await textsOf(page, 'td[data-title="Margin"]'))[0], /× to spare$/);
});

check("a report says so if only some launches gave a metric", async (visit, page) => {
  const script = `echo time=1; [ -e "$0" ] || echo rate=5; touch "$0"`;
  const args = JSON.stringify(["-c", script, join(service.folder, "ran")]);
  const program = `
[programs.patchy]
path = "sh"
args = ${args}
metrics.time = { pattern = 'time=(.+)', unit = "s", better = "lower" }
metrics.rate = { pattern = 'rate=(.+)', better = "higher", optional = true }
`;
  await appendFile(join(service.folder, "ranksweep.toml"), program);
  const sweep = { kernel: "patchy", ranks: 1 };
  const { id } = await service.run({ name: "patchy", sweep, run: { launches: 2 } });
  await openWritten(visit, ["show", id]);
  assert.deepEqual(await textsOf(page, "td small.reason"), ["in 1 of 2 launches"]);
});

check("a comparison's report opens on the comparison", async (visit) => {
  const { id } = reports.stream;
  await openWritten(visit, ["compare", id, id, "--metric", "time"]);
  const { answer } = await service.api(`/compare?baseline=${id}&candidate=${id}&metric=time`);
  await visit.see(answer.replaceAll("`", ""));
  await visit.see("machine local");
});

check("a published site works at a sub-path of a file server", async (visit, page) => {
  service.command(["publish", "site"]);
  const files = createServer(async ({ url }, response) => {
    const path = url.replace("/group/perf/", "") || "index.html";
    response.setHeader("content-type", path.endsWith(".js") ? "text/javascript" : "text/html");
    const content = await readFile(join(service.folder, "site", path)).catch(() => null);
    response.writeHead(content ? 200 : 404).end(content);
  }).listen(0, "127.0.0.1");
  await once(files, "listening");
  const seriesShown = async (query) => {
    await visit.go(`/series?${query}`);
    assert.deepEqual(await textsOf(page, "main [role=alert]"), [], query);
    return textsOf(page, "a.series .name");
  };
  try {
    await page.goto(`http://127.0.0.1:${files.address().port}/group/perf/`);
    await visit.see("slower", ".timeline");
    for (const query of [
      "",
      "search=RATE%3D11+meter",
      "machine=local",
      "metric=time",
      "after=60",
    ]) {
      const { series } = await service.api(`/series?limit=60&${query}`);
      assert.ok(series.length > 0, query);
      const labels = series.map(({ label }) => label);
      assert.deepEqual(await seriesShown(query), labels, query);
    }
    await seriesShown("order=date&minor=shown&search=sort");
    await page.locator("a.series").click();
    await visit.follow("5000");
    await visit.follow("Before and after");
    await visit.follow("Compare the two experiments");
    await visit.see("Candidate");
    for (const path of [undefined, "/", "/alerts", `/experiments/${reports.required.id}`]) {
      await (path ? visit.go(path) : visit.settled());
      assert.deepEqual(await textsOf(page, "main [role=alert]"), [], path);
    }
  } finally {
    files.close();
  }
  await page.goto(pathToFileURL(join(service.folder, "site/index.html")).href);
  await visit.see("slower", ".timeline");
});

check("a saved chart explains itself, also from a phone", async (visit, page) => {
  await page.setViewportSize({ width: 360, height: 800 });
  await visit.open(`/experiments/${reports.rates.id}/results?x=variant&chart=plot`);
  const texts = await savedTexts(visit);
  for (const text of [
    "rates: rate by variant",
    "meter, ranks=1",
    ...RATES.map((r) => `rate=${r}`),
  ]) {
    assert.ok(texts.includes(text), text);
  }
  assert.match(texts.join(" "), /machine rack.*Medians, with 95% intervals/);
});

check("a heat map frames the cells that miss a requirement", async (visit, page) => {
  await visit.open(`/experiments/${reports.required.id}/results?chart=map`);
  const names = await textsOf(page, ".legendtext");
  assert.deepEqual(names.toSorted(), ["met: at most 3.00 ms", "missed: at most 3.00 ms"]);
  assert.equal(await page.locator(".scatterlayer .js-line").count(), 4);

  await page.getByText("Download").click();
  const figure = await visit.download(() => visit.press("Figure (pgfplots)"));
  assert.match(String(figure), /tikzpicture.*required: at most 3.00 ms/s);
  await page.getByText("Download").click();
  const table = await visit.download(() => visit.press("LaTeX table: only points"));
  assert.equal(String(table).match(/begin\{tabular/g).length, 1);
});
