// Starts the dashboard: it signs in, listens for events, and draws the page when anything changes.

import { render } from "./core/dom.js";
import { listenForEvents } from "./core/events.js";
import { drawWith, redraw } from "./core/frame.js";
import { drawAndFetch } from "./core/resources.js";
import { route } from "./core/router.js";
import { tokenInLink } from "./core/session.js";
import { snapshot } from "./core/snapshot.js";
import { theme } from "./core/theme.js";
import { closeOtherMenus } from "./ui/buttons.js";
import { pageKey } from "./views/routes.js";
import { shell } from "./views/shell.js";
import { followOtherTabs, useToken } from "./views/sign-in.js";

/** Milliseconds between redraws that keep times such as "3 min ago" up to date. */
const CLOCK_TICK = 30_000;

const appElement = /** @type {Element} */ (document.getElementById("app"));
if (snapshot && !location.hash) history.replaceState(null, "", `#${snapshot.start}`);
let shownPageKey = pageKey(route().path);

/**
 * Signs in with the token in the address, if there is one. The token is then removed from the
 * address, to keep it out of the browser's history and bookmarks.
 */
function takeTokenFromAddress() {
  const token = tokenInLink(location.hash);
  if (token === undefined) return;
  history.replaceState(null, "", "#/");
  useToken(token);
}

/** Closes the last page's dialogs, and moves the focus and the scroll position to the top. */
function enterNewPage() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  document.querySelector("main")?.focus({ preventScroll: true });
  // After Back or Forward, the browser restores the scroll position itself.
  if (!history.state?.isVisited) scrollTo(0, 0);
}

/** Brings the page in line with the browser's address. */
function followAddress() {
  takeTokenFromAddress();
  const previousPageKey = shownPageKey;
  shownPageKey = pageKey(route().path);
  if (shownPageKey !== previousPageKey) enterNewPage();
  // What was being typed belongs to the last address.
  document.querySelector(/** @type {"input"} */ ("input:focus, textarea:focus"))?.blur();
  history.replaceState({ isVisited: true }, "");
  redraw();
}

addEventListener("hashchange", followAddress);
addEventListener("storage", followOtherTabs);
// A page that Back brings out of the browser's cache has missed the events meanwhile.
addEventListener("pageshow", ({ persisted }) => persisted && followOtherTabs());
addEventListener("click", closeOtherMenus);
document.addEventListener("visibilitychange", listenForEvents);
setInterval(redraw, CLOCK_TICK);

listenForEvents();
followAddress();
drawWith(() => {
  document.documentElement.dataset.theme = theme();
  drawAndFetch(() => render(appElement, shell()));
});
