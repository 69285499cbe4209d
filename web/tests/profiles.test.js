import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";

const MILLISECOND = 1e6;
const reports = {};

/** What a launch prints whose ranks compute for 900 ms, and rank 1 for `extra` ms more. */
function output(ranks, extra) {
  const waiting = (rank) => (100 + (rank === 1 ? 0 : extra)) * MILLISECOND;
  const wall = (1000 + extra) * MILLISECOND;
  const inMpi = Array.from({ length: ranks }, (_, rank) => waiting(rank));
  const total = inMpi.reduce((sum, time) => sum + time);
  const lines = [
    `start ${ranks}`,
    `call MPI_Allreduce ${50 * ranks} ${total} ${400 * ranks} ${waiting(1)}`,
    ...inMpi.map((time, rank) => `rank ${time} ${wall - time} node${rank >> 5}`),
    "resources 5000000 1000000000 7",
    "counters 2 0 0 0",
  ];
  const checksum = Buffer.from(lines.join("")).reduce((sum, byte) => (sum * 31 + byte) >>> 0, 0);
  const profile = [...lines, `end ${checksum}`].map((line) => `@ranksweep-profile ${line}\n`);
  return `time=${wall / 1e9}\n${profile.join("")}`;
}

const { service, check } = dashboard(async (service) => {
  for (const ranks of [2, 200]) {
    for (const extra of [0, 300]) {
      await writeFile(join(service.folder, `output-${ranks}-${extra}`), output(ranks, extra));
    }
  }
  const run = (keys, launches) =>
    service.runAsOwner(`
      [programs.known]
      path = "sh"
      args = ["-c", 'cat "$0"; echo noted >notes.txt', "${service.folder}/output-{ranks}-{extra}"]
      params.extra = 0
      metrics.time = { pattern = 'time=(\\S+)', unit = "s", better = "lower" }
      keep = ["notes.txt", "core"]
      [run]
      launcher = "rack"
      launches = ${launches}
      profile = true
      [sweep]
      kernel = "known"
      ${keys}`);
  reports.slower = run("ranks = 200\nextra = [0, 300]\n[compare]\nbaseline.extra = 0", 4);
  reports.scaling = run('ranks = [2, 200]\nextra = 300\nscaling = "weak"', 1);
});

const slowerPoint = () =>
  `/experiments/${reports.slower.id}/points/${reports.slower.points[1].key}`;

check("a comparison has its sentence and a bar for each side, to scale", async (visit, page) => {
  await visit.open(`/experiments/${reports.slower.id}/comparison`);
  await visit.see("30% slower: 30 points are spent waiting in MPI_Allreduce for rank 1 on node0");
  const widths = await page
    .locator(".stacked")
    .evaluateAll((bars) =>
      bars.map((bar) => [...bar.children].map((part) => Math.round(parseFloat(part.style.width)))),
    );
  assert.deepEqual(widths, [
    [69, 8],
    [69, 31],
  ]);
  await visit.audit();
});

check(
  "a point of many ranks shows a choice of them, and names the busiest",
  async (visit, page) => {
    await visit.open(slowerPoint());
    await visit.see("of 200 ranks");
    await visit.see("1 on node0", ".stacked-bars");
    assert.ok((await page.locator(".rank-columns > div").count()) <= 64);
    await visit.see("10,000");
    await visit.see("5.00 MB");
    await visit.audit();
  },
);

check("a scaling study shows the share of MPI at each size", async (visit) => {
  await visit.open(`/experiments/${reports.scaling.id}/scaling`);
  await visit.see("19% MPI");
  await visit.see("31% MPI");
  await visit.audit();
});

check("a kept file is downloaded with the full token only", async (visit) => {
  await visit.open(slowerPoint());
  await visit.see("Not kept: the launch left no such file.");
  const saved = await visit.download(() => visit.press("Download", "table"));
  assert.equal(saved.toString(), "noted\n");
  await visit.open(slowerPoint(), { token: service.readToken });
  await visit.see("A download needs the full token.");
});
