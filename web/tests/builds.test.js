import { execFileSync } from "node:child_process";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const { service, check } = dashboard(async ({ folder }) => {
  const repository = join(folder, "repo");
  await mkdir(repository);
  await writeFile(
    join(repository, "build.sh"),
    `echo "compiling <b>${"a-long-name-".repeat(20)}</b>.c"
     until [ -e ${folder}/go ]; do sleep 0.05; done
     printf '#!/bin/sh\\necho time=1\\n' >app && chmod +x app`,
  );
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"];
  const git = (...words) => execFileSync("git", [...identity, ...words], { cwd: repository });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Unroll the loop");
  await appendFile(
    join(folder, "ranksweep.toml"),
    `
    [programs.app]
    path = "app"
    metrics.time = { pattern = 'time=(.+)', unit = "s", better = "lower" }
    source = { git = "repo", commands = [["sh", "build.sh"]] }`,
  );
});

check("a build is shown while it runs, and its log afterwards", async (visit, page) => {
  const { id } = await service.api("/experiments", solver("from git", { kernel: "app" }));
  await visit.open(`/experiments/${id}/setup`);
  await visit.see("is being built");
  await writeFile(join(service.folder, "go"), "");
  await visit.see("Unroll the loop");
  await page.getByText("Show the log").click();
  await visit.see("compiling <b>a-long-name");
  await visit.audit();
});
