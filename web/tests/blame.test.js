import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";

const PROGRAM = `
[programs.built]
path = "built"
metrics.time = { pattern = 'time=(\\S+)', unit = "s", better = "lower" }
source = { git = "repo", commands = [["install", "script", "built"]] }
`;

const STUDY = 'sweep = { kernel = "built", ranks = 1 }\nrun = { launcher = "rack", launches = 1 }';

/** Commits a script, and returns the commit's hash. */
async function commit(subject, body) {
  const cwd = join(service.folder, "repo");
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
  const git = (...words) => execFileSync("git", [...identity, ...words], { cwd, encoding: "utf8" });
  await writeFile(join(cwd, "script"), `#!/bin/sh\n${body}\n`);
  git("add", "--all");
  git("commit", "--quiet", "--allow-empty", "-m", subject);
  return git("rev-parse", "HEAD").trim();
}

const timed = (level) => `echo time=$((${level} + $$ % 7))`;

const { service, check } = dashboard(async ({ folder }) => {
  execFileSync("git", ["init", "--quiet", "--initial-branch=main", join(folder, "repo")]);
  await appendFile(join(folder, "ranksweep.toml"), PROGRAM);
});

check("an alert's blame names the commit, and leads to its evidence", async (visit, page) => {
  await commit("Begin", timed(1000));
  for (let night = 0; night < 12; night++) await service.run(STUDY);
  const culprit = await commit("Make <b>bold</b> claims", timed(1300));
  await commit("Tidy up", timed(1300));
  await service.run(STUDY);

  await visit.open("/alerts");
  await visit.see(`blame: code ${culprit.slice(0, 10)}`);
  await visit.go("/alerts/1");
  await visit.see("It is the code.");
  await page.getByText("Make <b>bold</b> claims", { exact: true }).waitFor();
  await visit.audit();

  await page.getByRole("link", { name: /^Trial #/ }).click();
  await visit.see("old and new build of alert 1");
  await page.goBack();
  await page.getByRole("link", { name: /^Bisection #/ }).click();
  await visit.see("Make <b>bold</b> claims", "[aria-label=Culprits]");
});

check("a range of commits is cancelled as a whole", async (visit) => {
  for (const subject of ["One", "Two"]) await commit(subject, "sleep 600");
  const { commits } = await service.api("/backfills?commits=main~2..main", STUDY);
  await visit.open(`/experiments/${commits[0].experiment}`);
  await visit.see("Cancel range");
  await visit.audit();
  await visit.press("Cancel range");
  await visit.see("2 commits will stay unmeasured", "dialog");
  await visit.answer("Cancel the range");
  for (const { experiment } of commits) {
    assert.equal((await service.api(`/experiments/${experiment}?wait=end`)).state, "cancelled");
  }
});
