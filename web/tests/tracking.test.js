import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";
import { Link } from "./support/link.js";
import { solver } from "./support/service.js";

/** CSV rows for forty days, of which the last twenty are 30% slower. */
const DAILY_ROWS = Array.from({ length: 40 }, (_, day) => {
  const date = new Date(Date.UTC(2026, 0, 1 + day)).toISOString();
  const level = day < 20 ? 1 : 1.3;
  const noise = ((day * 7) % 5) / 500;
  return `${date},halo,c${day},old,${level + noise}`;
});
const HEADER = "date,benchmark,commit,machine,value";

const { service, check } = dashboard();

const csvFile = (rows) => ({
  name: "a.csv",
  mimeType: "text/csv",
  buffer: Buffer.from([HEADER, ...rows].join("\n")),
});

check("history is imported whole, or refused with its place", async (visit) => {
  visit.expectErrors(/status of 422/);
  await visit.open("/data");
  await visit.field("Unit").fill("s");
  await visit.page.locator("select[name=better]").selectOption("lower");
  await visit.field("File").setInputFiles(csvFile([DAILY_ROWS[0], "2026-01-02,halo,c1,old,quick"]));
  await visit.press("Import");
  await visit.see("Line 3");
  await visit.audit();
  await visit.field("File").setInputFiles(csvFile(DAILY_ROWS));
  await visit.press("Import");
  await visit.see("Imported 40 experiments.");
  const archive = await visit.download(() => visit.press("Download an archive"));
  assert.match(String(archive), /c39/);
});

check("a history shows its change, and clicks lead to the evidence", async (visit, page) => {
  await visit.open("/series");
  await visit.audit();
  await page.locator(".series").click();
  await visit.see(/It got 30% slower on 2026-01-21/);
  await visit.audit();

  const changeLabel = page.locator(".annotation", { hasText: "30% slower" });
  await changeLabel.locator("rect").first().click({ force: true });
  await page.waitForURL(/compare\?baseline=20&candidate=21/);
  await visit.see("label commit");
  await page.goBack();
  await visit.field("Along").selectOption("commit");
  await visit.see("c0", ".xaxislayer-above");
  await visit.clickMark(page.locator(".scatterlayer .point").nth(4));
  await page.waitForURL(/experiments\/5$/);
});

check("an observation is excluded and restored, and a note shows on the chart", async (visit) => {
  await visit.open("/series/1");
  await visit.press("Exclude");
  await visit.answer("Exclude", { Reason: "a backup ran" });
  await visit.see("excluded", ".legend");
  const { observations } = await service.api("/series/1");
  assert.equal(observations.at(-1).excluded, "a backup ran");
  await visit.press("Restore");
  await visit.see("over 20 runs");

  await visit.press("Add a note");
  await visit.audit();
  await visit.answer("Add", { Note: "<b>firmware</b>", When: "2026-01-20T12:00" });
  await visit.see("<b>firmware</b>", "ranksweep-chart");
  await visit.press("Remove the note");
  await visit.answer("Remove");
  assert.deepEqual(await service.api("/notes"), []);
});

check("an alert arrives live, names its cause, and is answered", async (visit, page) => {
  await visit.open("/alerts");
  await visit.see("Nothing needs attention.");
  await service.run(solver("nodes", { each: "node" }));
  await visit.see(/n3.* slower than its peers/);
  await visit.see("1", ".top .count");
  await visit.audit();
  await page.locator(".active .name").click();
  await visit.press("Acknowledge");
  await visit.see("Someone is on it.");
  await visit.audit();
  await visit.press("Accept the new level");
  await visit.see("The new level is the expected one.");
  await page.locator(".top .count").waitFor({ state: "detached" });
});

check("a change of provenance is marked, and leads to the comparison", async (visit, page) => {
  const first = await service.run(solver("rebuilt", { n: 7 }));
  await appendFile(join(service.folder, "solver"), "# Another build.\n");
  const second = await service.run(solver("rebuilt", { n: 7 }));
  const { series } = await service.api(`/series?point=${first.points[0].key}`);
  await visit.open(`/series/${series[0].id}`);
  await visit.clickMark(page.locator(".scatterlayer .point:last-child >> nth=-1"));
  await page.waitForURL(new RegExp(`baseline=${first.id}&candidate=${second.id}`));
  await visit.see(/binary.sha256/i);
});

check("machines are renamed and merged, and the doctor reports", async (visit, page) => {
  visit.expectErrors(/status of 409/);
  await visit.open("/machines");
  await visit.press("Rename");
  await visit.field("New name").fill("rack");
  await visit.press("Rename", "dialog");
  await page.locator("dialog [role=alert]").waitFor();
  await visit.answer("Rename", { "New name": "a/b #1" });
  await visit.see("a/b #1");
  await visit.press("Merge");
  await page.locator("dialog select").selectOption("rack");
  await visit.answer("Merge");
  assert.equal((await service.api("/series/1")).series.machine, "rack");

  await visit.press("Run the doctor");
  await visit.see("ok", '[aria-label="What the doctor found"]');
  await visit.audit();
  await visit.follow("Find a slow link");
  await visit.see("10 points, 60 launches");
});

check("a schedule is made, paused, resumed and removed", async (visit) => {
  await visit.open("/schedules");
  await visit.press("New schedule");
  await visit.press("Schedule");
  await visit.see("0 2 * * *", "table");
  await visit.audit();
  await visit.press("Pause");
  await visit.see("paused", "table");
  await visit.press("Resume");
  await visit.see("active", "table");
  await visit.press("Remove");
  await visit.answer("Remove");
  await visit.see("Nothing is scheduled.");
});

check("a second schedule leaves the first, and an edit keeps one paused", async (visit, page) => {
  visit.expectErrors(/status of 409/);
  const states = async () => (await service.api("/schedules")).map((s) => [s.name, s.paused]);
  const saveAs = async (name) => {
    const editor = visit.field("Experiment as TOML");
    await editor.fill((await editor.inputValue()).replace(/^name = .*/m, `name = "${name}"`));
    await visit.press("Schedule");
  };
  await visit.open("/schedules");
  for (const name of ["nightly", "nightly-2"]) {
    await visit.press("New schedule");
    await visit.press("Schedule");
    await visit.see(name, "table");
  }
  await visit.press("Pause");
  await visit.see("paused", "table");
  await visit.follow("Edit");
  await saveAs("nightly-2");
  await visit.see(/There is a schedule/, ".messages");
  await saveAs("weekly");
  await page.waitForURL(/#\/schedules$/);
  assert.deepEqual(await states(), [
    ["nightly-2", false],
    ["weekly", true],
  ]);
});

check("an exclusion shows, and is undone as a whole; dialogs say what goes", async (visit) => {
  const { id, points } = await service.run(solver("noisy", { n: [11, 12] }));
  const { series } = await service.api(`/series?point=${points[0].key}`);
  await visit.open(`/experiments/${id}`);
  await visit.page.getByText("More", { exact: true }).click();
  await visit.press("Exclude from histories");
  await visit.answer("Exclude", { Reason: "a backup ran" });
  await visit.see("excluded from every series");
  await visit.page.getByText("More", { exact: true }).click();
  await visit.press("Delete");
  await visit.see(/with no other run/, "dialog");
  await visit.audit();
  await visit.press("Close");

  await visit.go(`/series/${series[0].id}`);
  await visit.press("Restore");
  await visit.see("Restored to every series.", ".messages");
  assert.deepEqual((await service.api(`/experiments/${id}/exclusion`)).excluded, []);

  await visit.go("/data");
  await visit.press("Prune");
  await visit.see("This removes nothing.", "dialog");
  await visit.field("Older than").fill("0s");
  await visit.see(/launches, in experiments that ended before/, "dialog");
  await visit.answer("Prune");
});

check("a table's columns are assigned in a preview, and its import is undone", async (visit) => {
  const rows = [1, 2, 3].map((day) => `2025-05-0${day}|cavity|${100 + day}|${day}500`);
  const buffer = Buffer.from(["when|case|mlups|wall", ...rows].join("\n"));
  await visit.open("/data");
  await visit.field("File").setInputFiles({ name: "lbm.log", mimeType: "text/plain", buffer });
  await visit.see("the columns are when, case, mlups, wall");
  const roles = { when: "date", case: "benchmark", mlups: "value", wall: "value" };
  for (const [name, role] of Object.entries(roles)) {
    await visit.page.getByLabel(`Role of ${name}`).selectOption(role);
  }
  await visit.page.getByLabel("Better for mlups").selectOption("higher");
  await visit.page.getByLabel("Unit of wall").fill("ms");
  await visit.page.getByLabel("Unit of wall").blur();
  await visit.page.getByLabel("Better for wall").selectOption("lower");
  await visit.see("This would import 3 experiments.");
  await visit.see("1.50 s");

  // An outage takes the preview away, and its fields come back as they were.
  visit.expectErrors(/net::ERR_FAILED/);
  const link = await Link.under(visit.page);
  link.isDown = true;
  await visit.page.getByLabel("Order in dates").selectOption("dmy");
  await visit.see("does not answer");
  link.isDown = false;
  await visit.page.getByLabel("Order in dates").selectOption("");
  await visit.see("1.50 s");
  assert.equal(await visit.field("Unit of wall").inputValue(), "ms");
  await visit.audit();
  await visit.press("Import");
  await visit.see("Imported 3 experiments.");

  await visit.page.getByRole("row", { name: "lbm.log" }).getByRole("button").click();
  await visit.see("6 runs that the import added.", "dialog");
  await visit.answer("Undo");
  await visit.page.getByRole("row", { name: "lbm.log" }).waitFor({ state: "detached" });
});
