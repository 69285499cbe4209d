import { appendFile } from "node:fs/promises";
import { join } from "node:path";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";

const { service, check } = dashboard();

const addSettings = (text) => appendFile(join(service.folder, "ranksweep.toml"), `\n${text}\n`);

check("before and after shows the two levels, with one value a night", async (visit) => {
  const rows = Array.from({ length: 40 }, (_, day) => {
    const date = new Date(Date.UTC(2026, 0, 1 + day)).toISOString();
    return `${date},halo,${(day < 20 ? 1 : 1.2) * (0.996 + ((day * 7) % 5) / 500)}`;
  });
  await service.importRows("date,benchmark,value", rows);
  await visit.open("/series/1");
  await visit.follow("Before and after");
  await visit.see(/got 20% slower on 2026-01-21/);
  await visit.see("1.00 s", ".tiles");
  await visit.see("1.20 s", ".tiles");
  await visit.audit();

  await visit.go("/series/1");
  const changeLabel = visit.page.locator(".annotation", { hasText: "20% slower" });
  await visit.page.locator("h1", { hasText: "halo" }).waitFor();
  await changeLabel.locator("rect").first().click({ force: true });
  await visit.see(/Over all runs of both levels, the .* of halo got 20% slower/);
  await visit.see("1.20 s", ".tiles");
  await visit.audit();
});

check("an alert leads to its levels, and shows a webhook that fails", async (visit) => {
  // The service itself turns the call down.
  await addSettings(`[webhooks.chat]\nurl = "${service.url}/api/v1/experiments"`);
  await addSettings('[programs.level]\npath = "/bin/echo"\nargs = ["time={build}"]');
  await addSettings(`metrics.time = { pattern = 'time=(\\S+)', unit = "s", better = "lower" }`);
  await addSettings('[tracking]\nconfirm_every = "0.01s"');
  for (const build of ["1", "1.01", "0.99", "1", "1.01", "0.99", "1", "1.01", "0.99", "1", "1.5"]) {
    await service.run(solver("nightly", { kernel: "level" }, { run: { build } }));
  }
  await visit.open("/alerts");
  await visit.see("webhook fails");
  await visit.go("/alerts/1");
  await visit.see("it answered 401");
  await visit.audit();
  await visit.follow("Before and after");
  await visit.see("1.50 s", ".tiles");
});

check("a series whose point fails says so first", async (visit) => {
  const { points } = await service.run(
    solver("broken", { kernel: "level" }, { run: { build: "none" } }),
  );
  const { series } = await service.api(`/series?point=${points[0].key}`);
  await visit.open(`/series/${series[0].id}`);
  await visit.see(/It has failed since .*, in 1 run\./);
});
