// Runs the system's Chromium against a service. An error in the console fails the test that
// caused it. FIREFOX names a Firefox to run in its place, and TLS_PROXY an nginx to put in between.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { chromium, firefox } from "playwright-core";
import { startNginx } from "./nginx.js";
import { Service } from "./service.js";
import { DESKTOP, Visit } from "./visit.js";

/** In milliseconds. Only a failing test waits this long. */
const TIMEOUT = 90_000;

/**
 * Starts a service and a browser for a file of tests. It returns the service and `check`, which
 * declares a test and gives it a `Visit` with a fresh page. `prepare` runs once, before the tests.
 */
export function dashboard(prepare = () => {}) {
  const service = new Service();
  let browser;
  before(async () => {
    [browser] = await Promise.all([launchBrowser(), service.start()]);
    const { TLS_PROXY } = process.env;
    if (TLS_PROXY) service.proxy = await startNginx(TLS_PROXY, service);
    await prepare(service);
  });
  after(() => Promise.all([browser?.close(), service.remove()]));

  const check = (name, body) =>
    test(name, async () => {
      const context = await browser.newContext({
        viewport: DESKTOP,
        timezoneId: "UTC",
        ignoreHTTPSErrors: Boolean(service.proxy),
      });
      context.setDefaultTimeout(TIMEOUT);
      const visit = new Visit(await context.newPage(), service);
      try {
        await body(visit, visit.page);
        assertOnlyExpectedErrors(visit);
        assertNoTokenInRequestedUrls(visit, service);
      } finally {
        await context.close();
      }
    });
  return { service, check };
}

/** The channel `moz-firefox` drives an ordinary Firefox, over WebDriver BiDi. */
function launchBrowser() {
  const { FIREFOX, CHROMIUM = "/usr/bin/chromium" } = process.env;
  if (FIREFOX) return firefox.launch({ channel: "moz-firefox", executablePath: FIREFOX });
  return chromium.launch({ executablePath: CHROMIUM });
}

function assertOnlyExpectedErrors({ errors, expectedErrors }) {
  const unexpectedErrors = errors.filter((error) => !expectedErrors?.test(error));
  assert.deepEqual(unexpectedErrors, []);
}

/** The part of a URL after `#` may hold a token, because browsers never send it. */
function assertNoTokenInRequestedUrls({ requests }, service) {
  const tokens = [service.token, service.readToken];
  const leakingUrls = requests.filter((url) => {
    const [sentPart] = url.split("#");
    return tokens.some((token) => sentPart.includes(token));
  });
  assert.deepEqual(leakingUrls, []);
}
