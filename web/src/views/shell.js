// What surrounds every view: the top bar, the footer and the messages.

import { h } from "../core/dom.js";
import { connection } from "../core/events.js";
import { resource } from "../core/resources.js";
import { route } from "../core/router.js";
import { session } from "../core/session.js";
import { snapshot } from "../core/snapshot.js";
import { otherTheme, switchTheme } from "../core/theme.js";
import { badge } from "../ui/badges.js";
import { button, linkButton } from "../ui/buttons.js";
import { section } from "../ui/layout.js";
import { messageArea } from "../ui/messages.js";
import { prose } from "../ui/prose.js";
import { currentView, pageKey } from "./routes.js";
import {
  dropUselessToken,
  keepAcceptedToken,
  ownerButton,
  signInView,
  signOut,
} from "./sign-in.js";

const MAIN_LINKS = [
  { text: "Experiments", path: "/", isPublished: true },
  { text: "Compare", path: "/compare" },
  { text: "History", path: "/series", isPublished: true },
  { text: "Alerts", path: "/alerts", isPublished: true },
  { text: "Schedules", path: "/schedules" },
  { text: "Machines", path: "/machines" },
  { text: "Data", path: "/data" },
];

const ICON = document.querySelector("link[rel=icon]")?.getAttribute("href");

/** With more open alerts, the navigation shows this number and a plus. */
const MOST_COUNTED_ALERTS = 20;

/** Draws the whole page. It first records in the session whether the token may change anything. */
export function shell() {
  dropUselessToken();
  const isSignedIn = Boolean(snapshot) || (Boolean(session.token) && !session.isRefused);
  const server = isSignedIn ? resource("/server") : undefined;
  if (!snapshot) keepAcceptedToken(server?.data);
  session.mayWrite = server?.data?.read_only === false;
  return [
    topBar({ isSignedIn, isReadOnly: Boolean(server?.data?.read_only) }),
    h("main", { tabindex: -1 }, server ? signedInContent(server) : signInView()),
    server?.data && footer(server.data.version),
    messageArea(),
  ];
}

/** @param {{need: () => unknown}} server The resource that describes the service. */
function signedInContent(server) {
  const view = () => {
    // What a view offers depends on the token's rights, so it waits until those are known.
    server.need();
    return currentView();
  };
  return [
    connection.isLost && lostConnectionNotice(),
    section(view, pageKey(route().path), "This cannot be shown"),
  ];
}

/** @param {{isSignedIn: boolean, isReadOnly: boolean}} access */
function topBar({ isSignedIn, isReadOnly }) {
  const focusContent = () => document.querySelector("main")?.focus();
  const themeButton = button("", switchTheme, {
    icon: otherTheme() === "dark" ? "moon" : "sun",
    look: "quiet",
    label: "Switch between light and dark",
  });
  return h(
    "header.top",
    button("Skip to the content", focusContent, { look: "skip" }),
    h("a.brand", { href: "#/" }, h("img", { src: ICON, alt: "" }), "ranksweep"),
    isSignedIn && !snapshot?.experiments && mainNavigation(),
    h(
      "div.actions",
      isReadOnly && h("span.chip", "read-only"),
      themeButton,
      session.mayWrite &&
        linkButton("New experiment", "#/compose", { icon: "plus", look: "primary" }),
    ),
  );
}

function mainNavigation() {
  const firstSegment = route().path.split("/")[1];
  const currentPath = firstSegment === "experiments" ? "/" : `/${firstSegment}`;
  const offeredLinks = MAIN_LINKS.filter(({ isPublished }) => isPublished || !snapshot);
  const navigationLinks = offeredLinks.map(({ text, path }) => {
    const attributes = { href: `#${path}`, "aria-current": path === currentPath ? "page" : null };
    return h("a", attributes, text, path === "/alerts" && openAlertCount());
  });
  return h("nav.tabs", { "aria-label": "Main" }, navigationLinks);
}

/** Draws the number of open alerts, or nothing if there are none. */
function openAlertCount() {
  const page = resource("/alerts", { state: "open", limit: MOST_COUNTED_ALERTS }).data;
  if (!page || page.alerts.length === 0) return null;
  return h("span.count", `${page.alerts.length}${page.next ? "+" : ""}`);
}

/** @param {string} version */
function footer(version) {
  return h(
    "footer.row.muted",
    `ranksweep ${version}`,
    !snapshot && [
      !session.mayWrite && ownerButton(),
      button("Sign out", signOut, { look: "quiet" }),
    ],
  );
}

function lostConnectionNotice() {
  const advice =
    "This page is no longer live. It picks up again once `ranksweep serve` can be reached.";
  return h(
    "p.callout.row",
    { role: "status" },
    badge("warning", "reconnecting"),
    h("span", prose(advice)),
  );
}
