import assert from "node:assert/strict";
import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const ANNEX = `
[launchers.annex]
mpirun = "./rack-mpirun"
hosts = ["m1:2"]
machine = "annex"
`;

const { service, check } = dashboard(({ folder }) =>
  appendFile(join(folder, "ranksweep.toml"), ANNEX),
);

check("each of two machines has its own turn in the queue", async (visit, page) => {
  const row = (name) => `.active:has-text("${name} #")`;
  const submit = async (name, otherKeys) =>
    (await service.api("/experiments", solver(name, { mode: "hang" }, otherKeys))).id;
  const onAnnex = { run: { launcher: "annex" } };
  const onBoth = { variants: { near: {}, far: { launcher: "annex" } } };
  await visit.open();
  const rack = await submit("on-rack");
  const annex = await submit("on-annex", onAnnex);
  await visit.see("running", row("on-rack"));
  await visit.see("running", row("on-annex"));

  const next = await submit("next", onAnnex);
  await visit.see(`it is behind experiment ${annex}`, row("next"));
  const both = await submit("both", onBoth);
  await visit.see("queued", row("both"));

  await service.api(`/experiments/${rack}/cancel`, "");
  await visit.see("running", row("both"));
  assert.match(await page.locator(row("next")).textContent(), /queued/);

  await service.api(`/experiments/${annex}/cancel`, "");
  await visit.see("running", row("next"));
  for (const id of [next, both]) await service.api(`/experiments/${id}/cancel`, "");
  await page.getByText("Running now").waitFor({ state: "detached" });
});
