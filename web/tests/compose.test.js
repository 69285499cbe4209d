import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { dashboard } from "./support/browser.js";

const { service, check } = dashboard();
const EDITOR = "Experiment as TOML";

const SMALL_EXPERIMENT = `# Why this runs
name = "small"

[sweep]
kernel = "poisson2d"
ranks = 1
nx = 32 # columns
ny = 32
iterations = 5

[run]
launches = 1
`;

check("one click on an empty home page runs a template, which can be cancelled", async (visit) => {
  await visit.open();
  const plotlyRequests = visit.requests.filter((url) => url.includes("plotly"));
  assert.deepEqual(plotlyRequests, []);
  await visit.audit();
  await visit.press("Run quickstart");
  await visit.press("Cancel");
  await visit.answer("Cancel the experiment");
  await visit.see("It was cancelled.");
  assert.equal((await service.api("/experiments/1")).state, "cancelled");
});

check("the form and the TOML follow each other, and the result fills in", async (visit, page) => {
  await visit.open("/compose");
  await visit.field(EDITOR).fill(SMALL_EXPERIMENT);
  await visit.see("1 point, 1 launch");
  assert.equal(await visit.field("nx").inputValue(), "32");

  await visit.field("nx").fill("");
  await visit.field("nx").pressSequentially("16 to 64 times 2");
  await visit.field("ny").fill("16");
  await page.getByRole("group", { name: "method" }).getByLabel("plain").check();
  await visit.see("6 points, 6 launches");
  const text = await visit.field(EDITOR).inputValue();
  assert.match(text, /^# Why this runs\n/);
  assert.match(text, /nx = \{ from = 16, to = 64, times = 2 \}/);
  assert.match(text, /method = \["fused", "plain"\]/);

  await page.reload();
  await visit.see("6 points, 6 launches");
  assert.equal(await visit.field(EDITOR).inputValue(), text);
  await visit.audit();

  await visit.press("Run");
  await visit.see("passed", ".page-header");
  await page.locator("ranksweep-chart .point").nth(5).waitFor({ state: "attached" });
  assert.equal(await page.locator("tbody .badge", { hasText: "passed" }).count(), 6);

  await visit.follow("Clone and edit");
  await visit.see("6 points, 6 launches");
  assert.equal(await visit.field(EDITOR).inputValue(), text);
});

check("a checkbox adds the profiled launches, and takes them away", async (visit, page) => {
  await visit.open(`/compose?toml=${encodeURIComponent(SMALL_EXPERIMENT)}`);
  await visit.see("1 point, 1 launch");
  const checkbox = page.getByRole("checkbox", { name: "profile" });
  await checkbox.check();
  await visit.see("1 point, 2 launches");
  assert.match(await visit.field(EDITOR).inputValue(), /profile = true/);
  await checkbox.uncheck();
  await visit.see("1 point, 1 launch");
  assert.doesNotMatch(await visit.field(EDITOR).inputValue(), /profile/);
});

check("the settings' wrappers are offered by name, and false for none", async (visit) => {
  visit.expectErrors(/status of 422/);
  assert.deepEqual(await service.api("/wrappers"), [{ name: "licensed" }]);
  await visit.open(`/compose?toml=${encodeURIComponent(`${SMALL_EXPERIMENT}wrapper = "perf"`)}`);
  await visit.see("the settings have no wrapper");
  const offered = await visit.field("wrapper").locator("option").allTextContents();
  assert.deepEqual(offered, ["default", "licensed", "false", "perf"]);
  for (const [choice, line] of [
    ["licensed", /wrapper = "licensed"/],
    ["false", /wrapper = false/],
  ]) {
    await visit.field("wrapper").selectOption(choice);
    await visit.settled();
    await visit.see("1 point, 1 launch");
    assert.match(await visit.field(EDITOR).inputValue(), line);
  }
});

check("the form has a field for each key of the schema", async (visit, page) => {
  const rest = `
[variants.a]
[[require]]
metric = "time"
max = "1 s"`;
  await visit.open(`/compose?toml=${encodeURIComponent(SMALL_EXPERIMENT + rest)}`);
  const { properties, definitions } = await service.api("/schema");
  const sweep = definitions.sweep.anyOf.find((one) => one.properties.kernel.const === "poisson2d");
  const tablesByCard = {
    Experiment: { properties },
    Sweep: sweep,
    Run: properties.run,
    Variants: properties.variants.additionalProperties,
    Compare: properties.compare,
    Best: properties.best,
    Requirements: properties.require.anyOf[0].items,
  };
  // A token cannot define programs, and the other tables have cards or fields for their keys.
  const tableKeys = ["programs", "sweep", "params", "run", "compare", "best", "require"];
  for (const [title, table] of Object.entries(tablesByCard)) {
    const heading = page.getByRole("heading", { name: title, exact: true });
    const labels = await page
      .locator("fieldset .card", { has: heading })
      .locator(".field > label > span, .field > span, label.choice")
      .allTextContents();
    const shownKeys = labels.map((label) => label.split(" ").at(-1));
    const missingKeys = Object.keys(table.properties).filter(
      (key) => ![...shownKeys, ...tableKeys].includes(key),
    );
    assert.deepEqual(missingKeys, title === "Experiment" ? ["variants"] : [], title);
  }
});

check("a comment beside a value survives the form", async (visit) => {
  await visit.open(`/compose?toml=${encodeURIComponent(SMALL_EXPERIMENT)}`);
  await visit.field("nx").fill("16, 64");
  await visit.see("2 points");
  assert.match(await visit.field(EDITOR).inputValue(), /nx = \[16, 64\] # columns/);
});

check("an error shows at its place, in the text and in the form", async (visit, page) => {
  visit.expectErrors(/status of 422/);
  await visit.open("/compose");
  await visit.field(EDITOR).fill(SMALL_EXPERIMENT.replace("iterations", "iteratons"));
  await visit.see("Line 9", "#verdict");
  assert.equal(await page.locator(".editor mark").textContent(), "iteratons");
  assert.match(await page.locator("#verdict").textContent(), /iterations/);
  assert.ok(await page.getByRole("button", { name: "Run", exact: true }).isDisabled());

  await visit.field(EDITOR).fill(SMALL_EXPERIMENT);
  await visit.see("1 point");
  await visit.field("ny").fill("many");
  await visit.see("whole number", "fieldset");
  assert.equal(await visit.field("ny").getAttribute("aria-invalid"), "true");
  await visit.audit();

  await visit.field(EDITOR).fill("[sweep");
  await visit.see("once the text is valid TOML");
});

check("sweeps and variants are added and removed in the form", async (visit, page) => {
  await visit.open(`/compose?toml=${encodeURIComponent(SMALL_EXPERIMENT)}`);
  await visit.press("Add a sweep");
  await visit.see("Sweep 2");
  await visit.field("kernel").nth(1).selectOption("solver");
  await visit.field("n").fill("1, 2");
  await visit.see("3 points");
  for (const name of ["shm", "tcp"]) {
    await visit.press("Add a variant");
    await visit.answer("Add", { Name: name });
  }
  await page.getByRole("group", { name: "Variant tcp" }).getByLabel("mca").fill("btl=self,tcp");
  await visit.see("6 points");
  await visit.press("Remove sweep 1");
  await visit.see("4 points");
  const { points } = await service.api("/check", await visit.field(EDITOR).inputValue());
  const pointSetups = points.map(
    (point) => `${point.kernel} ${point.variant} ${point.setup.mca.btl}`,
  );
  assert.deepEqual([...new Set(pointSetups)].sort(), [
    "solver shm undefined",
    "solver tcp self,tcp",
  ]);
});

check(
  "a file as Windows saves it opens, and its curl line submits the same",
  async (visit, page) => {
    const text = SMALL_EXPERIMENT.replace("small", () => "it's $HOME `é`");
    await visit.open("/compose");
    const buffer = Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`);
    await visit
      .field("Open a file")
      .setInputFiles({ name: "a.toml", mimeType: "text/plain", buffer });
    await visit.see("1 point, 1 launch");
    const command = await page.locator('pre[aria-label="the curl command"]').textContent();
    const env = {
      PATH: process.env.PATH,
      RANKSWEEP_TOKEN: service.token,
      CURL_CA_BUNDLE: service.proxy?.certificate,
    };
    const curlOutput = execFileSync("sh", ["-c", command], { env, stdio: "pipe" });
    const { id } = JSON.parse(curlOutput);
    assert.equal(await service.api(`/experiments/${id}/source`), text);
  },
);

check("a clone runs the stored program of an experiment's own file", async (visit, page) => {
  const { id } = service.runAsOwner(`
[programs.hello]
path = "echo"
args = ["time={n}"]
params.n = 1
metrics.time = { pattern = 'time=(.+)', unit = "s", better = "lower" }

[sweep]
kernel = "hello"
ranks = 1
n = 2

[run]
launches = 1
`);
  await visit.open(`/experiments/${id}`);
  await visit.follow("Clone and edit");
  await visit.see("A program from the experiment's own file.");
  const editor = visit.field(EDITOR);
  await editor.fill((await editor.inputValue()).replace("n = 2", "n = 7"));
  await visit.press("Run");
  await page.waitForURL(new RegExp(`experiments/${id + 1}$`));
  await visit.see("7.00 s");
});
