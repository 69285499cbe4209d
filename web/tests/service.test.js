import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { dashboard } from "./support/browser.js";
import { solver } from "./support/service.js";
import { Visit } from "./support/visit.js";

const { service, check } = dashboard(async (service) => {
  await service.run(solver("first", {}, { labels: { branch: "main" } }));
  await service.run(solver("second", { n: 2, mode: "wrong" }));
});

/** Returns the names in the table of experiments, without the ids that follow them. */
async function listedNames(page) {
  const linkTexts = await page.locator("td .name").allTextContents();
  return linkTexts.map((text) => text.split(" ")[0]);
}

check("experiments are searched and filtered", async (visit, page) => {
  await visit.open();
  assert.deepEqual(await listedNames(page), ["second", "first"]);
  await visit.field("Search").pressSequentially("fir");
  await page.getByRole("link", { name: "second" }).waitFor({ state: "detached" });
  assert.deepEqual(await listedNames(page), ["first"]);
  await visit.field("State").selectOption("failed");
  await visit.follow("Clear the filters");
  await visit.see("second");
  await visit.follow("branch=main");
  await page.getByRole("link", { name: "second" }).waitFor({ state: "detached" });
});

check("the queue is watched, reordered, paused and cancelled", async (visit, page) => {
  await visit.open();
  const ids = {};
  for (const name of ["long", "later", "urgent"]) {
    const experiment = await service.api("/experiments", solver(name, { mode: "hang" }));
    ids[name] = experiment.id;
  }
  const row = (name) => `.active:has-text("${name}")`;
  await visit.see("running", row("long"));
  await visit.see(`Waiting: it is behind experiment ${ids.long}`, row("later"));
  await visit.press("Priority", row("urgent"));
  await visit.answer("Set", { Priority: "5" });
  await visit.see("priority 5", 'section:has-text("Queue") .active >> nth=0');
  await visit.press("Pause", row("later"));
  await visit.see("paused", row("later"));
  await visit.audit();

  await visit.press("Cancel", row("long"));
  await visit.answer("Cancel the experiment");
  await visit.see("running", row("urgent"));

  await visit.press("Cancel", row("urgent"));
  await visit.answer("Cancel the experiment");
  await visit.press("Resume", row("later"));
  await visit.see("running", row("later"));
  await service.api(`/experiments/${ids.later}/cancel`, "");
  await page.getByText("Running now").waitFor({ state: "detached" });
});

check(
  "an experiment is run again, compared with its previous run, and deleted",
  async (visit, page) => {
    visit.expectErrors(/status of 404/);
    await visit.open("/experiments/1");
    await visit.press("Run again");
    await visit.see("repeats #1");
    const address = new URL(page.url()).hash.slice(1);
    await page.locator("main").getByRole("link", { name: "Compare" }).click();
    await visit.follow("Take #1, its previous run");
    await visit.see("Their labels and provenance are the same.");
    await visit.go(address);
    await page.getByText("More", { exact: true }).click();
    await visit.press("Delete");
    await visit.answer("Delete");
    await visit.go(address);
    await visit.see("See all experiments");
  },
);

check("live updates pick up again after a restart", async (visit, page) => {
  visit.expectErrors(/net::ERR_|status of 502/);
  await visit.open();
  await service.stop();
  await visit.see("no longer live");
  assert.ok((await listedNames(page)).includes("first"));
  await service.start();
  await service.api("/experiments", solver("after-restart"));
  await visit.see("after-restart");
  assert.equal(await page.getByText("no longer live").count(), 0);
});

check(
  "a wrong token says what to do, and the right one leads on by keyboard",
  async (visit, page) => {
    visit.expectErrors(/status of 401/);
    await visit.open("/experiments/1", { token: "wrong" });
    await visit.see("does not accept this token");
    await visit.audit();
    await visit.field("Link or token").focus();
    await page.keyboard.insertText(`${service.url}/#token=${service.token}`);
    await page.keyboard.press("Enter");
    await visit.see("first", "h1");

    await page.locator("summary", { hasText: "Download" }).focus();
    await page.keyboard.press("Enter");
    await page.keyboard.press("Tab");
    assert.equal(await page.locator(":focus").textContent(), "HTML report");
    await page.keyboard.press("Escape");
    assert.equal(await page.locator(":focus").textContent(), "Download");

    await visit.press("Sign out");
    await page.reload();
    await visit.see("Sign in");
  },
);

check("the read-only token is offered nothing that would fail", async (visit, page) => {
  await service.run(solver("nodes", { each: "node" }));
  await service.api("/notes", { text: "a note" });
  await service.api(
    "/schedules",
    solver("nightly", {}, { schedule: { cron: "0 2 1 1 *", zone: "UTC" } }),
  );
  const { id } = await service.api("/experiments", solver("long", { mode: "hang" }));
  await visit.open("/", { token: service.readToken });
  const offeredButtons = new Set();
  const paths = [
    "/",
    "/experiments/1",
    `/experiments/${id}`,
    "/series/1",
    "/alerts",
    "/alerts/1",
    "/schedules",
    "/machines",
    "/data",
  ];
  for (const path of paths) {
    await visit.go(path);
    for (const text of await page.locator("main .button").allTextContents())
      offeredButtons.add(text);
  }
  const downloads = [
    "HTML report",
    "HTML report of several",
    "CSV",
    "JSON",
    "Markdown",
    "LaTeX table",
    "LaTeX table: only points",
    "JUnit XML",
    "Figure (SVG)",
    "Figure (pgfplots)",
    "Archive",
    "Experiment (TOML)",
    "SVG",
    "PNG",
  ];
  assert.deepEqual(
    offeredButtons,
    new Set(["Compare", "Download", "Download an archive", ...downloads]),
  );
  await visit.go("/compose");
  assert.equal(await page.getByRole("button", { name: "Run", exact: true }).count(), 0);
});

/** Starts a proxy on loopback that serves the service under /tools/bench. */
async function startProxy() {
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const path = /^\/tools\/bench(\/.*)/.exec(incoming.url)?.[1] ?? "/outside";
    const forwarded = request(service.url + path, { method, headers }, (answer) => {
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    });
    forwarded.on("error", () => outgoing.destroy());
    incoming.pipe(forwarded);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

check(
  "the dashboard works under a proxy's sub-path, and asks for nothing outside it",
  async (visit) => {
    const proxy = await startProxy();
    try {
      const url = `http://127.0.0.1:${proxy.address().port}/tools/bench`;
      await visit.open("/experiments/1", { url });
      await visit.see("lower is better", "ranksweep-chart");
      const outsideRequests = visit.requests.filter((requestUrl) => !requestUrl.startsWith(url));
      assert.deepEqual(outsideRequests, []);
      await visit.page.close();
    } finally {
      proxy.close().closeAllConnections();
    }
  },
);

check("no link replaces the owner's token, and signing out ends every tab", async (visit, page) => {
  visit.expectErrors(/status of 401/);
  await visit.open();
  await visit.open("/", { token: service.token.slice(0, -3) });
  await visit.see("may be cut off", ".messages");
  await visit.see("New experiment", "header");
  await visit.open("/", { token: service.readToken });
  await page.reload();
  await visit.see("read-only", "header");

  const otherTab = new Visit(await page.context().newPage(), service);
  await otherTab.page.goto(`${service.pageUrl}/`);
  await otherTab.see("New experiment", "header");
  await visit.press("Use your own token");
  await visit.see("New experiment", "header");
  await visit.press("Sign out");
  await otherTab.see("Sign in");
  await otherTab.page.reload();
  await otherTab.see("Sign in");
});
