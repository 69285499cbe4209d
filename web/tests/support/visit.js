// One test's visit to the dashboard: what a user does there, and what the page logs and requests.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import axe from "axe-core";

export const DESKTOP = { width: 1280, height: 900 };
const PHONE = { width: 360, height: 800 };
const THEME_BUTTON = "Switch between light and dark";

/** The desktop comes last, so that a test goes on as it began. */
const AUDITED_SCREENS = [
  { colorScheme: "dark", viewport: PHONE },
  { colorScheme: "light", viewport: DESKTOP },
];

export class Visit {
  errors = [];
  requests = [];
  expectedErrors;

  constructor(page, service) {
    this.page = page;
    this.service = service;
    page.on("console", (message) => {
      if (message.type() === "error") this.errors.push(message.text());
    });
    page.on("pageerror", (error) => this.errors.push(error.stack));
    page.on("request", (request) => this.requests.push(request.url()));
  }

  /** Allows console errors that match a pattern. Chromium logs every refused request as one. */
  expectErrors(pattern) {
    this.expectedErrors = pattern;
  }

  /** Signs in through a link with a token, and goes to a path. */
  async open(path = "/", { token = this.service.token, url = this.service.pageUrl } = {}) {
    await this.page.goto(`${url}/#token=${token}`);
    await this.page.waitForURL(/#\/$/);
    await this.go(path);
  }

  /** Goes to a path, and waits until its view is drawn. */
  async go(path) {
    await this.page.evaluate((hash) => location.assign(`#${hash}`), path);
    await this.settled();
  }

  /** Waits until all that is on the page has loaded and is drawn. */
  async settled() {
    const waitTwoFrames = () =>
      new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    await this.page.evaluate(waitTwoFrames);
    await this.page.waitForFunction(() => {
      const unfinished = '[aria-busy="true"], ranksweep-chart:not(:has(.main-svg))';
      return document.querySelector("h1") && !document.querySelector(unfinished);
    });
  }

  /** Waits until a text is visible. */
  see(text, within = "main") {
    return this.page.locator(within).getByText(text).filter({ visible: true }).first().waitFor();
  }

  /** Clicks the first button of a name. */
  press(name, within = "body") {
    return this.page.locator(within).getByRole("button", { name, exact: true }).first().click();
  }

  /** Clicks the first link of a name. */
  follow(name) {
    return this.page.getByRole("link", { name, exact: true }).first().click();
  }

  field(label) {
    return this.page.getByLabel(label, { exact: true });
  }

  /** Fills in the open dialog, presses its button, and waits for it to close. */
  async answer(verb, fields = {}) {
    const dialog = this.page.getByRole("dialog");
    for (const [label, text] of Object.entries(fields)) await dialog.getByLabel(label).fill(text);
    await this.press(verb, "dialog");
    await dialog.waitFor({ state: "detached" });
  }

  /** Calls a function that starts a download, and returns the file's bytes. */
  async download(startDownload) {
    const [file] = await Promise.all([this.page.waitForEvent("download"), startDownload()]);
    return readFile(await file.path());
  }

  /** Clicks a chart's mark by its position, because Plotly covers the marks with another layer. */
  async clickMark(mark) {
    await mark.scrollIntoViewIfNeeded();
    const box = await mark.boundingBox();
    const centreX = box.x + box.width / 2;
    const centreY = box.y + box.height / 2;
    await this.page.mouse.move(centreX, centreY);
    await this.page.locator("ranksweep-chart.linked").waitFor();
    await this.page.mouse.click(centreX, centreY);
  }

  /**
   * Asserts that the page has no serious fault of accessibility, and does not scroll sideways. It
   * looks at a phone in the dark theme, and at a desktop in the light one.
   */
  async audit() {
    const { page } = this;
    const hasAxe = await page.evaluate(() => "axe" in window);
    if (!hasAxe) await page.evaluate(axe.source);
    for (const { colorScheme, viewport } of AUDITED_SCREENS) {
      await this.#useTheme(colorScheme);
      await page.setViewportSize(viewport);
      await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
      await this.settled();

      const where = `${new URL(page.url()).hash}, ${colorScheme}`;
      const violations = await this.#seriousViolations();
      const descriptions = violations.map(
        ({ id, nodes }) => `${where}: ${id} ${nodes[0].html} ${nodes[0].failureSummary}`,
      );
      assert.deepEqual(descriptions, []);
      // Firefox's scroll bar takes some of the screen's width.
      const { scrollWidth, clientWidth } = await page.evaluate(() => {
        const { scrollWidth, clientWidth } = document.documentElement;
        return { scrollWidth, clientWidth };
      });
      assert.equal(scrollWidth, clientWidth, where);
    }
  }

  /** Firefox's driver cannot change the system's theme, so there the page's own button does it. */
  async #useTheme(colorScheme) {
    if (!process.env.FIREFOX) return this.page.emulateMedia({ colorScheme });
    const theme = await this.page.locator("html").getAttribute("data-theme");
    if (theme !== colorScheme) await this.field(THEME_BUTTON).dispatchEvent("click");
  }

  /** Runs axe on all but the inside of charts, which Plotly draws. */
  async #seriousViolations() {
    const { violations } = await this.page.evaluate(() =>
      window.axe.run(
        { exclude: ["ranksweep-chart > *"] },
        { preload: false, resultTypes: ["violations"] },
      ),
    );
    return violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  }
}
