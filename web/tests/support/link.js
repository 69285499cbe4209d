// The way between a page and the service, which a test can make slow or cut.

import { setTimeout as sleep } from "node:timers/promises";

export class Link {
  isDown = false;
  /** Requests reach the service, but their answers do not come back. */
  losesAnswers = false;
  /** Gives the milliseconds for which the next request is held back. */
  delay = () => 0;
  /** Requests wait for this. */
  gate = Promise.resolve();

  /** Puts a link under all of a page's calls to the API, apart from its stream of events. */
  static async under(page) {
    const link = new Link();
    // Carrying a request fails once its page has closed, which is no fault of the page's.
    await page.route(/\/api\/v1\/(?!events)/, (route) => link.#carry(route).catch(() => {}));
    return link;
  }

  /** Holds requests back until the function that it returns is called. */
  hold() {
    let release;
    this.gate = new Promise((resolve) => {
      release = resolve;
    });
    return release;
  }

  async #carry(route) {
    await this.gate;
    await sleep(this.delay());
    if (this.isDown) return route.abort();
    if (!this.losesAnswers) return route.continue();
    await route.fetch();
    return route.abort();
  }
}
