// Starts the dashboard: the token, the events, and a drawing of the page whenever anything changes.

import { render } from "./core/dom.js";
import { listen } from "./core/events.js";
import { drawWith, redraw } from "./core/frame.js";
import { drawAndFetch } from "./core/resources.js";
import { route } from "./core/router.js";
import { tokenIn } from "./core/session.js";
import { theme } from "./core/theme.js";
import { closeOtherMenus } from "./ui/controls.js";
import { pageKey, shell } from "./views/shell.js";
import { useToken } from "./views/sign-in.js";

/** Milliseconds between drawings that only move "3 min ago" on. */
const CLOCK_TICK = 30_000;

const app = /** @type {Element} */ (document.getElementById("app"));
let page = pageKey(route().path);

/** Takes the token out of the address, and so out of the history and of bookmarks. */
function takeToken() {
  const token = tokenIn(location.hash);
  if (token === undefined) return;
  history.replaceState(null, "", "#/");
  useToken(token);
}

function arrive() {
  takeToken();
  const previous = page;
  page = pageKey(route().path);
  if (page !== previous) {
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    document.querySelector("main")?.focus({ preventScroll: true });
    // On the way back, the browser restores the place itself.
    if (!history.state?.isVisited) scrollTo(0, 0);
  }
  // A field that is being typed in would not follow the address.
  document.querySelector(/** @type {"input"} */ ("input:focus, textarea:focus"))?.blur();
  history.replaceState({ isVisited: true }, "");
  redraw();
}

addEventListener("hashchange", arrive);
addEventListener("click", closeOtherMenus);
document.addEventListener("visibilitychange", listen);
setInterval(redraw, CLOCK_TICK);

listen();
arrive();
drawWith(() => {
  document.documentElement.dataset.theme = theme();
  drawAndFetch(() => render(app, shell()));
});
