// What the form shows is what runs, whatever the connection does.

import assert from "node:assert/strict";
import { dashboard } from "./support/browser.js";
import { Link } from "./support/link.js";
import { solver } from "./support/service.js";

const { service, check } = dashboard();
const EDITOR = "Experiment as TOML";

const COMMENTED = `# About the name
name = "small" # beside the name

[labels]
# About the branch
branch = "main" # beside the branch

[[sweep]]
kernel = "poisson2d" # beside the kernel
ranks = 1
# About nx
nx = 32 # beside nx
ny = 32
method = "plain" # beside the method
iterations = 5 # beside the iterations

[run]
launches = 1 # beside the launches
`;

const commentsIn = (text) => text.match(/#.*/g).toSorted();
const open = (visit, text) => visit.open(`/compose?toml=${encodeURIComponent(text)}`);
const documentOf = async (source) => (await service.api("/edit", { source, edits: [] })).document;

async function settledText(visit) {
  await visit.settled();
  return visit.field(EDITOR).inputValue();
}

/** Presses Run, and returns the text of the experiment that it opens, which is then cancelled. */
async function run(visit) {
  await visit.press("Run");
  await visit.page.waitForURL(/experiments\/\d+$/);
  const path = new URL(visit.page.url()).hash.slice(1);
  await service.api(`${path}/cancel`, "");
  return service.api(`${path}/source`);
}

/** Returns a function that picks from a list, in an order that the seed decides. */
function seededPicker(seed) {
  let state = seed;
  return (choices) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return choices[Math.floor((state / 2 ** 32) * choices.length)];
  };
}

/** A person at the form, who keeps in mind what they have asked for. */
class Author {
  meant = { name: "small", branch: "main", launches: 1 };
  sweep = { kernel: "poisson2d", ranks: 1, nx: 32, ny: 32, method: "plain", iterations: 5 };
  comments = commentsIn(COMMENTED);

  constructor(visit, link, pick) {
    Object.assign(this, { visit, link, pick });
  }

  async retype(label, text) {
    const field = this.visit.field(label).first();
    await field.fill("");
    await field.pressSequentially(String(text));
  }

  async chooseKernel(kernel) {
    await this.visit.field("kernel").selectOption(kernel);
    this.sweep = { kernel, ranks: 1 };
  }

  actions = {
    name: async () => {
      this.meant.name = this.pick(["a b", "halo", "x=1"]);
      await this.retype("name", this.meant.name);
    },
    label: async () => {
      this.meant.branch = this.pick(["dev", "1e3"]);
      await this.retype("labels", `branch=${this.meant.branch}`);
    },
    launches: async () => {
      this.meant.launches = this.pick([2, 11]);
      await this.retype("launches", this.meant.launches);
    },
    parameter: async () => {
      const name = this.pick(["nx", "ny", "iterations"]);
      const value = this.pick([undefined, 17, 48, [16, 24]]);
      await this.retype(name, value ?? "");
      if (value) this.sweep[name] = value;
      else delete this.sweep[name];
    },
    choice: async () => {
      const group = this.visit.page.getByRole("group", { name: "method" });
      await group.getByLabel(this.sweep.method ?? "fused").uncheck();
      this.sweep.method = this.pick(["plain", "blocked"]);
      await group.getByLabel(this.sweep.method).check();
    },
    kernel: async () => {
      await this.chooseKernel(this.pick(["solver", "stream"]));
      await this.chooseKernel("poisson2d");
    },
    text: async () => {
      const comment = `# Note ${this.comments.length}`;
      await this.visit.field(EDITOR).press("Control+Home");
      await this.visit.page.keyboard.insertText(`${comment}\n`);
      this.comments = [...this.comments, comment].toSorted();
    },
    outage: () => {
      this.link.isDown = !this.link.isDown;
    },
  };

  async assertFormShowsWhatWasMeant(when) {
    const { visit, meant, sweep } = this;
    const shown = await visit.page.evaluate(async () => {
      await new Promise(requestAnimationFrame);
      const texts = {};
      for (const label of document.querySelectorAll("fieldset .field > label")) {
        texts[label.firstChild.textContent] ??= label.lastChild.value.replaceAll(", ", ",");
      }
      const ticked = document.querySelectorAll('[aria-label="method"] :checked');
      return { ...texts, method: [...ticked].map((box) => box.parentNode.textContent).join() };
    });
    const { name, launches, branch } = meant;
    const defaults = { nx: "", ny: "", iterations: "", method: "fused" };
    const expected = { ...defaults, ...sweep, name, launches, labels: `branch=${branch}` };
    for (const [label, value] of Object.entries(expected)) {
      assert.equal(shown[label], String(value), `${label}, ${when}`);
    }
  }

  async assertTextSaysWhatWasMeant(text) {
    const { name, branch, launches } = this.meant;
    const expected = { name, labels: { branch }, sweep: [this.sweep], run: { launches } };
    assert.deepEqual(await documentOf(text), expected);
    assert.deepEqual(commentsIn(text), this.comments);
  }
}

// SEED and STEPS choose another sequence, or a longer one.
check("form, text and stored experiment agree after random edits", async (visit, page) => {
  visit.expectErrors(/net::ERR_FAILED|status of 422/);
  const seed = Number(process.env.SEED ?? 1);
  const pick = seededPicker(seed);
  const pickDelay = seededPicker(seed + 1);
  await open(visit, COMMENTED);
  const link = await Link.under(page);
  link.delay = () => pickDelay([0, 0, 30, 300]);
  const author = new Author(visit, link, pick);

  const done = [];
  for (let step = 1; step <= Number(process.env.STEPS ?? 24); step++) {
    done.push(pick(Object.keys(author.actions)));
    await author.actions[done.at(-1)]();
    await author.assertFormShowsWhatWasMeant(`after ${done}`);
    if (step % 10 !== 0) continue;
    link.isDown = false;
    await author.assertTextSaysWhatWasMeant(await settledText(visit));
    await author.assertFormShowsWhatWasMeant(`once settled after ${done}`);
  }
  link.isDown = false;
  await author.assertTextSaysWhatWasMeant(await run(visit));
});

check("a key that is emptied and typed again keeps its line and its comments", async (visit) => {
  visit.expectErrors(/status of 422/);
  await open(visit, COMMENTED);
  const entries = { nx: "16", name: "other", labels: "branch=dev" };
  for (const label of Object.keys(entries)) await visit.field(label).first().fill("");
  assert.doesNotMatch(await settledText(visit), /^(nx|name|branch) =/m);
  for (const [label, text] of Object.entries(entries)) await visit.field(label).first().fill(text);
  const expected = COMMENTED.replace("32", "16").replace("small", "other").replace("main", "dev");
  assert.equal(await settledText(visit), expected);
});

check("what was typed does not outlive its draft, its sweep or its search", async (visit, page) => {
  await visit.open("/compose");
  const template = await settledText(visit);
  await visit.field(EDITOR).fill(COMMENTED);
  await visit.follow("New experiment");
  await visit.settled();
  await visit.field(EDITOR).press("Control+End");
  await page.keyboard.type("#");
  assert.equal(await settledText(visit), `${template}#`);

  await visit.field("iterations").fill("7");
  await visit.press("Add a sweep");
  await visit.field("kernel").nth(1).selectOption("poisson2d");
  await visit.press("Remove sweep 1");
  await visit.settled();
  assert.equal(await visit.field("iterations").inputValue(), "");

  await visit.field("iterations").fill("7");
  const file = { name: "a.toml", mimeType: "text/plain", buffer: Buffer.from(COMMENTED) };
  await visit.field("Open a file").setInputFiles(file);
  await visit.see("1 point, 1 launch");
  assert.equal(await visit.field("iterations").inputValue(), "5");

  await service.run(solver("listed"));
  await visit.go("/");
  await visit.field("Search").fill("no such name");
  await visit.follow("Clear the filters");
  await visit.see("listed");
  assert.equal(await visit.field("Search").inputValue(), "");
  visit.expectErrors(/status of 422/);
});

check("an empty baseline means no comparison", async (visit) => {
  await visit.open("/compose");
  await visit.field("baseline").fill("");
  assert.doesNotMatch(await settledText(visit), /compare/);
  await visit.see("6 points", "#verdict");
});

check("Run waits for one request, however many keys were pressed", async (visit, page) => {
  await open(visit, COMMENTED);
  const release = (await Link.under(page)).hold();
  visit.requests.length = 0;
  await visit.field("labels").fill("branch=a");
  await visit.field("labels").pressSequentially(", commit=4f2a9c1");
  release();
  const { labels } = await documentOf(await run(visit));
  assert.deepEqual(labels, { branch: "a", commit: "4f2a9c1" });
  assert.equal(visit.requests.filter((url) => url.endsWith("/edit")).length, 2);
});

check("Run after a lost answer gives one experiment, and all recovers", async (visit, page) => {
  visit.expectErrors(/net::ERR_FAILED/);
  await open(visit, COMMENTED);
  const link = await Link.under(page);
  link.isDown = true;
  await visit.field("name").first().fill("only-once");
  await visit.see("does not answer", "#verdict");
  link.isDown = false;
  await visit.see("1 point, 1 launch", "#verdict");

  link.losesAnswers = true;
  await visit.press("Run");
  await visit.see("does not answer", ".messages");
  link.losesAnswers = false;
  await page.reload();
  await run(visit);
  const { experiments } = await service.api("/experiments?search=only-once");
  assert.equal(experiments.length, 1);
});

check("a double click on Pause pauses", async (visit, page) => {
  const { id } = await service.api("/experiments", solver("long", { mode: "hang" }));
  await visit.open(`/experiments/${id}`);
  await visit.press("Pause");
  // The second click is made up, since Firefox's driver cannot give one its count.
  await page
    .getByRole("button", { name: "Resume" })
    .evaluate((resume) => resume.dispatchEvent(new MouseEvent("click", { detail: 2 })));
  await visit.settled();
  assert.ok(!visit.requests.some((url) => url.endsWith("/resume")));
  assert.equal((await service.api(`/experiments/${id}`)).state, "paused");
  await service.api(`/experiments/${id}/cancel`, "");
});

check("the checkbox for shared launches sets and removes its key", async (visit) => {
  await open(visit, COMMENTED);
  const checkbox = visit.page.getByRole("checkbox", { name: "together" });
  await checkbox.check();
  assert.equal((await documentOf(await settledText(visit))).sweep[0].together, true);
  await checkbox.uncheck();
  assert.equal(await settledText(visit), COMMENTED);
});

check("another kernel keeps the keys that it can use", async (visit) => {
  const kept = { ranks: 2, each: "pair", pairs_per_host: 1, bind: "none" };
  const text = `[sweep]
kernel = "pingpong"
size = 8
ranks = 2
each = "pair"
pairs_per_host = 1
bind = "none"
together = true
`;
  visit.expectErrors(/status of 422/);
  await open(visit, text);
  await visit.see("sets each, pairs_per_host", "fieldset");
  const sweepWith = async (kernel) => {
    await visit.field("kernel").selectOption(kernel);
    return (await documentOf(await settledText(visit))).sweep;
  };
  assert.deepEqual(await sweepWith("reduce"), { kernel: "reduce", ...kept, together: true });
  assert.deepEqual(await sweepWith("solver"), { kernel: "solver", ...kept });
  assert.equal(await visit.page.getByRole("checkbox", { name: "together" }).count(), 0);
});
