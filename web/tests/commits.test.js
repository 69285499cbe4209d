import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";

const SUBJECTS = ["Begin", "Tile the loop", "Make <b>bold</b> claims", "Tidy up"];
const REMOTE = "https://example.org/lab/built";

const DEFINITION = `
[programs.built]
path = "built"
metrics.time = { pattern = 'time=(\\S+)', unit = "s", better = "lower" }
source = { git = "repo", commands = [["chmod", "+x", "built"]] }
`;

const STUDY = 'sweep = { kernel = "built", ranks = 1 }\nrun = { launcher = "rack", launches = 1 }';

let first;
let tip;

const { service, check } = dashboard(async ({ folder }) => {
  const cwd = join(folder, "repo");
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
  const git = (...words) => execFileSync("git", [...identity, ...words], { cwd, encoding: "utf8" });
  await mkdir(cwd);
  git("init", "--quiet", "--initial-branch=main");
  git("remote", "add", "origin", `${REMOTE}.git`);
  for (const [index, subject] of SUBJECTS.entries()) {
    await writeFile(join(cwd, "built"), `#!/bin/sh\necho time=${10 + index}\n`);
    git("add", "built");
    git("commit", "--quiet", "-m", subject);
  }
  tip = git("rev-parse", "HEAD").trim();
  await appendFile(join(folder, "ranksweep.toml"), DEFINITION);
  first = await service.run(STUDY);
});

check("a range is run from the page, and its chart leads to each commit", async (visit, page) => {
  await visit.open(`/compose?toml=${encodeURIComponent(STUDY)}`);
  await visit.press("Run over commits");
  await visit.answer("Run", { Commits: "main~3..main" });
  await visit.see("3 commits, with 2 to measure", "body");
  await service.api(`/experiments/${first.id + 2}?wait=end`);

  const { series } = await service.api("/series");
  await visit.go(`/series/${series[0].id}`);
  const link = page.getByRole("link", { name: "Tidy up" });
  assert.equal(await link.getAttribute("href"), `${REMOTE}/commit/${tip}`);
  const { hovertext } = await page
    .locator(".js-plotly-plot")
    .evaluate((plot) => plot.data.find(({ name }) => name === "commit"));
  assert.match(hovertext.join(), /Tile the loop.*Make &lt;b&gt;bold.*Tidy up/);

  await page.evaluate(() => {
    window.open = (address) => {
      window.openedAddress = address;
    };
  });
  await visit.clickMark(
    page.locator(".subplot.xy2 .trace, .overplot .xy2 .trace").first().locator(".point").last(),
  );
  await page.waitForFunction(() => window.openedAddress);
  assert.equal(await page.evaluate(() => window.openedAddress), `${REMOTE}/commit/${tip}`);
  await visit.audit();
});
