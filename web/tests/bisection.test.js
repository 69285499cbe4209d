import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { dashboard } from "./support/browser.js";

const PROGRAM = `
[programs.built]
path = "built"
metrics.time = { pattern = 'time=(\\S+)', unit = "s", better = "lower" }
source = { git = "repo", commands = [["install", "script", "built"]] }
`;

let report;

const { service, check } = dashboard(async (service) => {
  const cwd = join(service.folder, "repo");
  await mkdir(cwd);
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
  const git = (...words) => execFileSync("git", [...identity, ...words], { cwd });
  git("init", "--quiet", "--initial-branch=main");
  for (let number = 0; number <= 16; number++) {
    const body = number === 8 ? "exit 1" : `echo time=${number < 11 ? 10 : 13}`;
    await writeFile(join(cwd, "script"), `#!/bin/sh\n${body}\n`);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "-m", `Change <b>${number}</b>`);
  }
  await appendFile(join(service.folder, "ranksweep.toml"), PROGRAM);
  report = await service.run({
    name: "built",
    sweep: { kernel: "built", ranks: 1 },
    run: { launcher: "rack", launches: 4 },
  });
});

check("a bisection starts from an experiment, and closes in on its culprit", async (visit) => {
  visit.expectErrors(/status of 4\d\d/);
  await visit.open(`/experiments/${report.id}`);
  await visit.page.getByText("More", { exact: true }).click();
  await visit.press("Bisect");
  await visit.page.getByLabel("Good end").fill("nowhere");
  await visit.press("Bisect", "dialog");
  await visit.see("nowhere", "dialog [role=alert]");
  await visit.answer("Bisect", { "Good end": "main~16" });

  await visit.see("Change <b>11</b>", "[aria-label=Culprits]");
  await visit.see("30% slower", "[aria-label=Culprits]");
  await visit.see("Change <b>8</b>", "[aria-label='Commits that were passed over']");
  await visit.page.getByRole("img", { name: "Commits 11 to 11 of 16" }).first().waitFor();
  await visit.audit();

  const [, id] = visit.page.url().match(/experiments\/(\d+)/);
  service.command(["show", id, "-o", "bisection.html"]);
  await visit.page.goto(pathToFileURL(join(service.folder, "bisection.html")).href);
  await visit.see("Change <b>11</b>", "[aria-label=Culprits]");
  assert.equal(await visit.page.locator("ranksweep-chart, [aria-label=Points]").count(), 0);
  assert.equal(await visit.page.locator(".badge.good").count(), 0);
});

check("a bisection starts from the form, with its latest edit", async (visit) => {
  await visit.open(`/compose?from=${report.id}`);
  await visit.field("name").first().fill("from-the-form");
  await visit.press("Bisect");
  await visit.answer("Bisect", { "Good end": "main~1" });
  await visit.see("from-the-form", "h1");
});
