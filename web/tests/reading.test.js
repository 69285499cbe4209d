// Charts and comparisons stay readable with long names, many axes and small screens.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { clipApart } from "../src/model/shortening.js";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const LONG_NAME = "shared-memory-with-an-eager-limit-of-SIZE-bytes-and-no-single-copy";
const reports = {};

const { service, check } = dashboard(async (service) => {
  const variants = Object.fromEntries([4096, 8192].map((n) => [LONG_NAME.replace("SIZE", n), {}]));
  const experiments = {
    axes: solver("axes", { n: [1, 2, 3], tag: ["none", "plain"] }, { variants }),
    hybrid: solver("hybrid", { ranks: [1, 2], threads: [1, 2], scaling: "strong" }),
    grid: solver("grid", { n: [1, 2, 3, 4], tag: ["none", "plain"] }),
    meter: solver("meter", { kernel: "meter" }),
  };
  for (const [name, experiment] of Object.entries(experiments)) {
    reports[name] = await service.run(experiment);
  }
});

const textsOf = (page, selector) => page.locator(selector).allTextContents();

test("shortened texts keep what tells them apart", () => {
  const settings = [
    "a=1 eager_limit=4096 z=1",
    "a=1 eager_limit=8192 z=1",
    "a=1 eager_limit=8192 z=2",
  ];
  const texts = settings.map((setting) => `pml=ob1 btl=self,vader ${setting} and much more`);
  const shortTexts = clipApart(texts, 32);
  assert.ok(
    shortTexts.every((text) => text.length <= 32),
    shortTexts,
  );
  for (const [index, pattern] of [/^pml.*4096/, /8192.*z=1/, /8192.*z=2/].entries()) {
    assert.match(shortTexts[index], pattern);
  }
  assert.deepEqual(clipApart(["abcdefgh", "ab", "abcdefgh"], 8), ["abcdefgh", "ab", "abcdefgh"]);
  assert.deepEqual(clipApart(["abcdefgh"], 5), ["abcd…"]);
  const crowded = Array.from({ length: 64 }, (_, n) =>
    [...n.toString(2).padStart(6, 0)].join("--"),
  );
  assert.equal(new Set(clipApart(crowded, 4)).size, 64);
});

check(
  "long names differ in the legend, and pickers keep each other's choice",
  async (visit, page) => {
    await visit.open(`/experiments/${reports.axes.id}`);
    assert.match((await textsOf(page, ".legendtext")).join(), /4096.*,.*8192/);
    const choose = async (label, axis) => {
      await visit.field(label).selectOption(axis);
      await visit.settled();
      return Promise.all(["Axis", "Colour", "Facet"].map((name) => visit.field(name).inputValue()));
    };
    assert.deepEqual(await choose("Facet", "-"), ["n", "variant", "-"]);
    assert.deepEqual(await choose("Colour", "tag"), ["n", "tag", "-"]);
    assert.deepEqual(await choose("Facet", "variant"), ["n", "tag", "variant"]);
    assert.deepEqual(await choose("Colour", "variant"), ["n", "variant", "tag"]);
    assert.deepEqual(await choose("Axis", "tag"), ["tag", "variant", "n"]);
  },
);

check(
  "a study of ranks and threads has a curve for each number of threads",
  async (visit, page) => {
    await visit.open(`/experiments/${reports.hybrid.id}/scaling`);
    const legend = new Set(await textsOf(page, ".legendtext"));
    assert.deepEqual([...legend], ["ideal", "threads=1", "threads=2"]);
  },
);

check("a heat map's figures do not overlap on a phone", async (visit, page) => {
  await visit.open(`/experiments/${reports.grid.id}?chart=map`);
  for (const width of [430, 360, 320]) {
    await page.setViewportSize({ width, height: 800 });
    await page.waitForFunction(() => {
      const chart = document.querySelector("ranksweep-chart");
      return chart.querySelector(".main-svg").clientWidth === chart.clientWidth;
    });
    const boxes = await page
      .locator(".heatmap-label text")
      .evaluateAll((labels) => labels.map((label) => label.getBoundingClientRect().toJSON()));
    assert.ok(width < 430 || boxes.length === 8);
    const overlap = (a, b) => a !== b && a.y === b.y && a.x <= b.x && a.right > b.x;
    assert.ok(!boxes.some((a) => boxes.some((b) => overlap(a, b))), `at ${width}`);
  }
});

check("Compare drops a filter and a metric that the new sides lack", async (visit) => {
  const { grid, meter } = reports;
  const again = await service.run(solver("meter", { kernel: "meter" }));
  await visit.open(`/compare?baseline=${grid.id}&candidate=${meter.id}&metric=time&verdict=slower`);
  await visit.field("Baseline").selectOption(String(again.id));
  await visit.see("1 in all");
  assert.equal(await visit.field("Metric").inputValue(), "");
  await visit.go(`/compare?baseline=${again.id}&candidate=${meter.id}&verdict=slower`);
  await visit.see("100 MB/s", "table");
});

check("what Reproduce it shows can be run", async (visit, page) => {
  const { id, points } = reports.meter;
  await visit.open(`/experiments/${id}/points/${points[0].key}`);
  const command = await page.locator('pre[aria-label="the command"]').textContent();
  assert.equal(execFileSync("sh", ["-c", command], { stdio: "pipe" }).toString(), "rate=100\n");
});

check("Delete says what depends on an experiment", async (visit, page) => {
  const against = { experiment: reports.meter.id };
  const dependent = await service.run(
    solver("later", { kernel: "meter" }, { compare: { against } }),
  );
  await visit.open(`/experiments/${reports.meter.id}`);
  await page.getByText("More", { exact: true }).click();
  await visit.press("Delete");
  await visit.see("What depends on it", "dialog");
  await visit.see(new RegExp(`\\b${dependent.id}\\b`), "dialog ul:last-of-type");
});

check("Download gives one report of several experiments", async (visit, page) => {
  const { grid, meter } = reports;
  await visit.open(`/experiments/${grid.id}`);
  await page.getByText("Download", { exact: true }).click();
  await visit.press("HTML report of several");
  const file = await visit.download(() =>
    visit.answer("Download", { Experiments: `#${meter.id} ${grid.id}, ` }),
  );
  assert.ok(file.includes(`"experiments":[${meter.id},${grid.id}]`));
});

check("the logs are reread with a corrected pattern", async (visit, page) => {
  const { id } = await service.run(solver("misread", { kernel: "meter", rate: 1234 }));
  const settingsFile = join(service.folder, "ranksweep.toml");
  const settings = await readFile(settingsFile, "utf8");
  await writeFile(settingsFile, settings.replace("rate=(", "rate=1("));
  await visit.open(`/experiments/${id}`);
  await page.getByText("More", { exact: true }).click();
  await visit.press("Reread the logs");
  await visit.see("This removes", "dialog");
  await visit.answer("Reread");
  await visit.see(/^234 MB\/s/, "table");
});
