import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

/** Text that would show as a link and as bold if the page took it for HTML. */
const MARKUP = '<a href="x">a</a> & <b>b</b>';
const reports = {};

/** The point with 2 ranks and n = 4 ends a strong curve, and starts a weak one. */
function sweepsThatShareAPoint() {
  const experiment = solver("shared");
  const sweep = (name, ranks, n) => ({
    kernel: "solver",
    name,
    scaling: name,
    ranks,
    derive: { n },
  });
  const sweeps = [sweep("strong", [1, 2], "8 / ranks"), sweep("weak", [2, 4], "2 * ranks")];
  return { ...experiment, sweep: sweeps };
}

const { service, check } = dashboard(async (service) => {
  const variants = { old: {}, new: { env: { SLOWDOWN: "1.5" } } };
  const oneLocalLaunch = { launches: 1, launcher: "local" };
  const experiments = {
    variants: solver(
      "variants",
      { n: [1, 2] },
      { variants, run: { launches: 6 }, compare: { baseline: { variant: "old" } } },
    ),
    mixed: solver(
      MARKUP,
      { n: [1, 2, 4], mode: ["right", "wrong"], tag: [MARKUP, "plain"] },
      { labels: { note: MARKUP } },
    ),
    scaling: solver("scaling", {
      ranks: [1, 2, 4],
      n: undefined,
      derive: { n: "8 / ranks" },
      scaling: "strong",
    }),
    shared: sweepsThatShareAPoint(),
    spread: solver("spread", { n: [1, 12] }),
    pairs: solver("pairs", { ranks: 2, each: "pair" }),
    stream: {
      sweep: { kernel: "stream", ranks: 1, size: "1MiB", iterations: 3 },
      run: oneLocalLaunch,
    },
    poisson: {
      sweep: { kernel: "poisson2d", ranks: 1, nx: 32, ny: 32, iterations: 5 },
      run: oneLocalLaunch,
    },
  };
  for (const [name, experiment] of Object.entries(experiments)) {
    reports[name] = await service.run(experiment);
  }
});

const experimentPath = (name, suffix = "") => `/experiments/${reports[name].id}${suffix}`;
const textsOf = (page, selector) => page.locator(selector).allTextContents();
const columnTexts = (page, title) => textsOf(page, `td[data-title="${title}"]`);

check("every tick of a log axis has the unit", async (visit, page) => {
  await visit.open(experimentPath("spread"));
  await visit.follow("log");
  await visit.see("2ms", "ranksweep-chart");
  const ticks = await textsOf(page, ".ytick");
  assert.deepEqual(ticks.filter(Boolean), ["1ms", "2ms", "5ms", "10ms"]);
});

check("choices are in the address, and Back undoes them", async (visit, page) => {
  await visit.open(experimentPath("variants"));
  await visit.see(reports.variants.answer);
  assert.deepEqual(await textsOf(page, ".legendtext"), ["variant=old", "variant=new"]);
  assert.match((await textsOf(page, ".ytick")).at(-1), /^[\d.]+ms$/);
  assert.equal(await page.locator(".errorbar path").count(), 4);
  await visit.audit();

  await visit.field("Axis").selectOption("variant");
  await visit.see("n=2", ".legend");
  await visit.follow("heat map");
  await page.locator(".heatmaplayer image").waitFor();
  await page.reload();
  await page.locator(".heatmaplayer image").waitFor();
  await page.goBack();
  await page.goBack();
  await visit.see("variant=new", ".legend");

  await visit.follow("Median time");
  await page.locator("th[aria-sort=ascending]").waitFor();
  await visit.follow("Median time");
  await page.locator("th[aria-sort=descending]").waitFor();
  const medians = (await columnTexts(page, "Median time")).map(Number.parseFloat);
  assert.deepEqual(
    medians.map((median) => Math.round(2 * median) / 2),
    [3, 2, 1.5, 1],
  );
});

check("charts and reports are saved as files", async (visit, page) => {
  await visit.open(experimentPath("variants"));
  const svg = await visit.download(() => visit.press("Save as SVG"));
  assert.match(String(svg), /^<svg.*variant=new/s);
  const png = await visit.download(() => visit.press("Save as PNG"));
  assert.equal(png.toString("latin1", 1, 4), "PNG");
  await page.getByText("Download").click();
  const html = await visit.download(() => visit.press("HTML report"));
  assert.equal(String(html), await service.api(experimentPath("variants", "/report?format=html")));
});

check("a failed point is visibly failed, and users' text stays text", async (visit, page) => {
  await visit.open(experimentPath("mixed", "?x=n&colour=tag&facet=mode"));
  assert.equal(await page.locator("h1").textContent(), MARKUP);
  assert.deepEqual(await textsOf(page, ".legendtext"), [`tag=${MARKUP}`, "tag=plain", "failed"]);
  const markLabels = await textsOf(page, ".textpoint");
  assert.equal(markLabels.filter((text) => text === "failed").length, 4);
  const medians = await columnTexts(page, "Median time");
  assert.equal(medians.filter((text) => text === "–").length, 4);
  assert.equal(await page.locator("main :is(b, a[href=x]), svg a").count(), 0);
  await visit.audit();

  const failureMarks = page.locator(".scatterlayer .trace", { hasText: "failed" });
  await visit.clickMark(failureMarks.locator(".point").first());
  await visit.see('<img src=x onerror="alert(1)"> starting');
  await visit.see("a failed point has no median");
  assert.equal(await page.locator("main img").count(), 0);
  await visit.audit();
});

check("two variants are compared, worst first, with what differed", async (visit, page) => {
  const id = String(reports.variants.id);
  await visit.open("/compare");
  for (const [side, variant] of [
    ["Baseline", "old"],
    ["Candidate", "new"],
  ]) {
    await visit.field(side).selectOption(id);
    await visit.field(`${side} variant`).selectOption(variant);
  }
  await visit.see("2 slower", ".switcher");
  await visit.settled();
  const ratios = (await columnTexts(page, "Ratio")).map(Number.parseFloat);
  const isWorstFirst = ratios[0] >= ratios[1];
  const areNearSlowdown = ratios.every((ratio) => Math.abs(ratio - 1.5) < 0.03);
  assert.ok(isWorstFirst && areNearSlowdown, `${ratios}`);
  await visit.see("SLOWDOWN=1.5");
  await visit.audit();
  await visit.follow("Swap sides");
  await visit.see("2 faster", ".switcher");
});

check("scaling is set against the ideal", async (visit, page) => {
  await visit.open(experimentPath("scaling", "/scaling"));
  assert.deepEqual(await textsOf(page, ".legendtext"), ["ideal", "measured", "ideal", "measured"]);
  const speedupTexts = await columnTexts(page, "Speed-up");
  const speedups = speedupTexts.map((text) => Math.round(Number.parseFloat(text)));
  assert.deepEqual(speedups, [1, 2, 4]);
  await visit.audit();
});

check("a point that two sweeps share is in both, with its own figures", async (visit, page) => {
  await visit.open(experimentPath("shared"));
  const labels = ["strong ranks=1", "strong ranks=2", "weak ranks=2", "weak ranks=4"];
  assert.deepEqual(await columnTexts(page, "Point"), labels);

  await visit.open(experimentPath("shared", "/scaling?sweep=2"));
  await visit.see("The work grows with the cores.");
  assert.deepEqual(await columnTexts(page, "Point"), labels.slice(2));
  const efficiencyTexts = await columnTexts(page, "Efficiency");
  const tenths = efficiencyTexts.map((text) => Math.round(Number.parseFloat(text) / 10));
  assert.deepEqual(tenths, [10, 5]);
});

check("a sweep that a re-run leaves without points is not offered", async (visit, page) => {
  const sweep = ["right", "wrong"].map((mode) => ({ kernel: "solver", ranks: 1, n: 2, mode }));
  const original = await service.run({ ...solver("half"), sweep });
  const { id } = await service.api(`/experiments/${original.id}/rerun?failed=true`, {});
  await visit.open(`/experiments/${id}`);
  await visit.see("mode=wrong");
  assert.equal((await columnTexts(page, "Point")).length, 1);
});

check("the pairs of a slow host come first", async (visit, page) => {
  await visit.open(experimentPath("pairs"));
  await visit.see("4 stand out");
  const points = await columnTexts(page, "Point");
  assert.deepEqual(
    points.map((label) => label.includes("n3")),
    [...Array(4).fill(true), ...Array(6).fill(false)],
  );
  await visit.audit();
});

check("a kernel's point shows its ceiling, checks, samples and history", async (visit, page) => {
  await visit.open(experimentPath("poisson"));
  await visit.follow("See it against the memory bandwidth.");
  await visit.see("ceiling: memory bandwidth", ".legend");
  await page.locator("td .name").click();
  await visit.see("Where the time went");
  await visit.see("Spread over ranks");
  await visit.see("mpi_library");
  await visit.see("ranksweep-worker poisson2d");
  const [{ checks }] = reports.poisson.points;
  assert.equal((await columnTexts(page, "Observed"))[0], String(checks[0].observed));
  await visit.audit();

  await visit.follow("memory bandwidth");
  await visit.see("3 samples");
  await page.locator("main").getByRole("link", { name: "History" }).click();
  await visit.see("triad", ".cards");
  assert.ok((await textsOf(page, ".series .name")).every((label) => label.startsWith("stream")));
});

check("launches are filtered by state, and the set-up is shown", async (visit, page) => {
  await visit.open(experimentPath("mixed", "/launches?state=failed"));
  assert.equal(await page.locator("tbody tr").count(), 4);
  await visit.follow("Set-up");
  await visit.see("binary_sha256");
  await visit.audit();
});

check("2,000 points become one heat map and a page of rows", async (visit, page) => {
  const rows = Array.from({ length: 2000 }, (_, index) => {
    const column = index % 50;
    const row = Math.floor(index / 50);
    return `2026-01-01,big,${column},${row},${index + 1}`;
  });
  await service.importRows("date,benchmark,a,b,value", rows);
  const [{ id }] = (await service.api("/experiments?search=big")).experiments;
  await visit.open(`/experiments/${id}?sort=Median+value&order=descending`);
  assert.equal(await page.locator(".heatmaplayer image").count(), 1);
  assert.equal((await columnTexts(page, "Point")).length, 50);
  await visit.follow("Next");
  await visit.see("51–100 of 2,000");
  assert.equal((await columnTexts(page, "Median value"))[0], "1950 s");
});
