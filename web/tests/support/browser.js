// The system's Chromium on a service. Any error in the console fails the test that caused it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { after, before, test } from "node:test";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { Service } from "./service.js";

/** Milliseconds. Only a failing test waits this long. */
const PATIENCE = 90_000;

const DESKTOP = { width: 1280, height: 900 };
const PHONE = { width: 360, height: 800 };

/** Gives a file its service and a `check`, which is `test` with a signed-in page. */
export function dashboard(prepare = () => {}) {
  const service = new Service();
  let browser;
  before(async () => {
    const executablePath = process.env.CHROMIUM ?? "/usr/bin/chromium";
    [browser] = await Promise.all([chromium.launch({ executablePath }), service.start()]);
    await prepare(service);
  });
  after(() => Promise.all([browser?.close(), service.remove()]));

  const check = (name, body) =>
    test(name, async () => {
      const context = await browser.newContext({ viewport: DESKTOP, timezoneId: "UTC" });
      context.setDefaultTimeout(PATIENCE);
      const visit = new Visit(await context.newPage(), service);
      try {
        await body(visit, visit.page);
        const unexpected = visit.errors.filter((error) => !visit.expected?.test(error));
        assert.deepEqual(unexpected, []);
        const secrets = [service.token, service.readToken];
        assert.deepEqual(
          visit.requests.filter((url) => secrets.some((own) => url.split("#")[0].includes(own))),
          [],
        );
      } finally {
        await context.close();
      }
    });
  return { service, check };
}

class Visit {
  errors = [];
  requests = [];

  constructor(page, service) {
    Object.assign(this, { page, service });
    page.on("console", (message) => message.type() === "error" && this.errors.push(message.text()));
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("request", (request) => this.requests.push(request.url()));
  }

  /** Chromium logs each refused request as an error. A test that provokes some says which. */
  expectErrors(pattern) {
    this.expected = pattern;
  }

  async open(path = "/", { token = this.service.token, url = this.service.url } = {}) {
    await this.page.goto(`${url}/#token=${token}`);
    await this.page.waitForURL(/#\/$/);
    await this.go(path);
  }

  async go(path) {
    await this.page.evaluate((hash) => location.assign(`#${hash}`), path);
    await this.settled();
  }

  /** Waits until all that is on the page has loaded and is drawn. */
  async settled() {
    const frames = () =>
      new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    await this.page.evaluate(frames);
    await this.page.waitForFunction(
      () =>
        document.querySelector("h1") &&
        !document.querySelector('[aria-busy="true"], ranksweep-chart:not(:has(.main-svg))'),
    );
  }

  see(text, within = "main") {
    return this.page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  }

  press(name, within = "body") {
    return this.page.locator(within).getByRole("button", { name, exact: true }).first().click();
  }

  follow(name) {
    return this.page.getByRole("link", { name, exact: true }).first().click();
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** Fills in the open dialog, and waits for it to close. */
  async answer(verb, fields = {}) {
    const dialog = this.page.getByRole("dialog");
    for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
    await this.press(verb, "dialog");
    await dialog.waitFor({ state: "detached" });
  }

  async download(start) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), start()]);
    return readFile(await file.path());
  }

  /** Clicks where an element of a chart lies. A layer above the marks takes the mouse. */
  async clickMark(mark) {
    await mark.scrollIntoViewIfNeeded();
    const { x, y, width, height } = await mark.boundingBox();
    await this.page.mouse.move(x + width / 2, y + height / 2);
    await this.page.locator("ranksweep-chart.linked").waitFor();
    await this.page.mouse.click(x + width / 2, y + height / 2);
  }

  /** Runs axe on a desktop in the light, and on a phone in the dark. */
  async audit() {
    const { page } = this;
    if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
    for (const [colorScheme, size] of [
      ["dark", PHONE],
      ["light", DESKTOP],
    ]) {
      await page.emulateMedia({ colorScheme });
      await page.setViewportSize(size);
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      await this.settled();
      const { violations } = await page.evaluate(() =>
        window.axe.run(
          { exclude: ["ranksweep-chart > *"] },
          { preload: false, resultTypes: ["violations"] },
        ),
      );
      const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
      const where = `${new URL(page.url()).hash}, ${colorScheme}`;
      assert.deepEqual(
        serious.map(
          ({ id, nodes }) => `${where}: ${id} ${nodes[0].html} ${nodes[0].failureSummary}`,
        ),
        [],
      );
      assert.equal(
        await page.evaluate(() => document.documentElement.scrollWidth),
        size.width,
        where,
      );
    }
  }
}
