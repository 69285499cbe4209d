import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";

const NIGHTS = 100;
const HEADER = "date,machine,benchmark,size,value";

/** CSV rows for one series. `steps` has the factor by which it changes on each night. */
function nightly(machine, benchmark, size, steps, strays = {}) {
  let level = size;
  return Array.from({ length: NIGHTS }, (_, night) => {
    level *= steps[night] ?? 1;
    const noise = 1 + ((night * 7) % 5) / 5000;
    const date = new Date(Date.UTC(2025, 0, 1 + night, 12)).toISOString();
    return `${date},${machine},${benchmark},${size},${level * noise * (strays[night] ?? 1)}`;
  });
}

const RESTLESS_STEPS = { 6: 1.5, 13: 1.4, 20: 0.6, 27: 1.3, 34: 0.5, 86: 1.6, 93: 1.3 };

const { service, check } = dashboard(async () => {
  await service.importRows(HEADER, [
    ...nightly("alps", "solve", 1, { 50: 1.017 }),
    ...nightly("alps", "solve", 2, {}, { 30: 500 }),
    ...nightly("alps", "solve", 3, { 40: 1.24, 70: 1.025 }),
    ...nightly("alps", "solve", 4, { 40: 1.24, 60: 1 / 1.24 }),
    ...nightly("rigi", "solve", 3, {}),
    ...nightly("rigi", "<b>restless</b> and with a very long name indeed", 1, RESTLESS_STEPS),
  ]);
  const sideRows = [HEADER, "2025-01-01,alps,other,1,1"].join("\n");
  await service.api("/import?format=csv&unit=s&better=lower&track=side", sideRows);
});

async function pathOf(machine, search) {
  const { series } = await service.api(`/series?machine=${machine}&track=main&search=${search}`);
  return `/series/${series[0].id}`;
}

/** Lists the labels of the chart that leave it, or cover another, once it fits its width. */
async function faultyLabels(page) {
  await page.waitForFunction(() => {
    const chart = document.querySelector("ranksweep-chart");
    return chart.querySelector(".main-svg")?.clientWidth === chart.clientWidth;
  });
  return page.locator("ranksweep-chart").evaluate((chart) => {
    const frame = chart.getBoundingClientRect();
    const selector = ".annotation .bg, .xtick text, .ytick text, .colorbar text";
    const labels = [...chart.querySelectorAll(selector)].map((element) => ({
      text: element.parentNode.textContent,
      box: element.getBoundingClientRect(),
    }));
    const touch = (a, b) =>
      a.left < b.right && b.left < a.right && a.top < b.bottom - 2 && b.top < a.bottom - 2;
    const leaves = (box) =>
      box.left < frame.left ||
      box.right > frame.right ||
      box.top < frame.top ||
      box.bottom > frame.bottom;
    return labels
      .filter(
        ({ box }) =>
          leaves(box) || labels.some((other) => other.box !== box && touch(box, other.box)),
      )
      .map(({ text }) => text);
  });
}

check(
  "the History page leads with the timeline, and with what still stands",
  async (visit, page) => {
    await visit.open("/series?machine=alps");
    const titles = await page.locator("main h2").allTextContents();
    assert.deepEqual(titles, ["Timeline", "Levels", "Regressions that still stand", "Series"]);
    const [timeline, standing] = await page.locator(".entries").all();
    const first = timeline.locator(".entry").first();
    assert.match(
      await first.innerText(),
      /2025-02-10.*undone in 1 of 2.*24% slower.*size 3 and more/s,
    );
    assert.match(await standing.locator(".entry").first().innerText(), /Since 2025-02-10.*size=3/s);
    assert.equal(await timeline.locator(".entry").count(), 3);
    await page.getByRole("group", { name: "Changes" }).getByText("all").click();
    await visit.see("1.7% slower", ".entries");
    await first.locator("summary").click();
    await visit.see("undone 2025-03-02");
    await visit.audit();

    await visit.clickMark(page.locator(".heatmaplayer image"));
    await page.waitForURL(/series\/\d+$/);
  },
);

check("series of one run each get a sentence in place of an empty map", async (visit, page) => {
  await visit.open("/series?track=side");
  await visit.see("Levels show here once a series has runs at two different times.");
  assert.equal(await page.locator(".heatmaplayer").count(), 0);
});

check("the Track picker lists the tracks that the page does not show", async (visit, page) => {
  await visit.open("/series?search=solve");
  await visit.field("Track").selectOption("side");
  await visit.see("No series matches.");
  assert.equal(await page.locator(".entries").count(), 0);
});

check(
  "a series' headline is its standing regression, and siblings are overlaid",
  async (visit, page) => {
    await visit.open(await pathOf("alps", "size%3D3"));
    await visit.see("It got 24% slower on 2025-02-10 12:00, and that still stands.");
    await visit.field("Overlay").selectOption("size");
    await visit.see("size=4", ".legend");
    assert.equal(await page.locator(".scatterlayer .trace").count(), 4);
    await visit.field("Overlay").selectOption("machine");
    await visit.see("rigi", ".legend");
    assert.deepEqual(await page.locator(".legendtext").allTextContents(), ["alps", "rigi"]);
    await visit.audit();
  },
);

check(
  "a stray value and a minor change are set aside until they are asked for",
  async (visit, page) => {
    const top = () =>
      page.locator(".js-plotly-plot").evaluate((plot) => plot.layout.yaxis.range[1]);
    await visit.open(`${await pathOf("alps", "size%3D2")}?scale=fitted`);
    await visit.see("off the scale", ".legend");
    assert.ok((await top()) < 2.5);
    await visit.follow("to scale");
    await page.getByText("off the scale").waitFor({ state: "detached" });
    assert.ok((await top()) > 1000);

    await visit.go(await pathOf("alps", "size%3D1"));
    await visit.see("size=1", "h1");
    await visit.see("No change of 2% or more stands.");
    assert.equal(await page.getByText("1.7% slower").count(), 0);
    await visit.follow("all");
    await visit.see("1.7% slower", "ranksweep-chart");
  },
);

check("labels neither collide nor leave their chart", async (visit, page) => {
  for (const day of ["01-02", "01-03", "04-09"]) {
    await service.api("/notes", { text: "the firmware was upgraded", date: `2025-${day}` });
  }
  const pages = [
    ["/series", "3× slower"],
    [await pathOf("rigi", "restless"), "90% of runs"],
  ];
  await visit.open();
  for (const [path, text] of pages) {
    await visit.go(path);
    await visit.see(text, "ranksweep-chart");
    for (const width of [1280, 700, 360]) {
      await page.setViewportSize({ width, height: 900 });
      assert.deepEqual(await faultyLabels(page), [], `${path} at ${width}`);
      assert.ok((await page.locator(".annotation").count()) >= 3);
    }
  }
});
