// What surrounds every view, and which view an address stands for.

import { h } from "../core/dom.js";
import { connection } from "../core/events.js";
import { resource } from "../core/resources.js";
import { route } from "../core/router.js";
import { session } from "../core/session.js";
import { otherTheme, switchTheme } from "../core/theme.js";
import { badge } from "../ui/badges.js";
import { button, linkButton } from "../ui/controls.js";
import { messageArea, prose } from "../ui/feedback.js";
import { empty, pageHeader, section } from "../ui/layout.js";
import { alertsView, alertView } from "./alerts.js";
import { compareView } from "./compare.js";
import { composeView } from "./compose/index.js";
import { dataView } from "./data.js";
import { experimentView } from "./experiment/index.js";
import { gridView } from "./history/grid.js";
import { seriesView } from "./history/series.js";
import { homeView } from "./home.js";
import { machinesView } from "./machines.js";
import { pointView } from "./point/index.js";
import { schedulesView } from "./schedules.js";
import { signInView, useToken } from "./sign-in.js";

/** @type {[RegExp, (...parts: string[]) => Child][]} */
const VIEWS = [
  [/^\/$/, homeView],
  [/^\/compose$/, composeView],
  [/^\/experiments\/(\d+)(?:\/(\w+))?$/, (id, tab) => experimentView(Number(id), tab)],
  [/^\/experiments\/(\d+)\/points\/(\w+)$/, (id, key) => pointView(Number(id), key)],
  [/^\/compare$/, compareView],
  [/^\/series$/, gridView],
  [/^\/series\/(\d+)$/, (id) => seriesView(Number(id))],
  [/^\/alerts$/, alertsView],
  [/^\/alerts\/(\d+)$/, (id) => alertView(Number(id))],
  [/^\/schedules$/, schedulesView],
  [/^\/machines$/, machinesView],
  [/^\/data$/, dataView],
];

const PLACES = [
  ["Experiments", "/"],
  ["Compare", "/compare"],
  ["History", "/series"],
  ["Alerts", "/alerts"],
  ["Schedules", "/schedules"],
  ["Machines", "/machines"],
  ["Data", "/data"],
];

/** The open alerts that the navigation counts. */
const MOST_COUNTED = 20;

/** An experiment's tabs are one page. @param {string} path */
export function pageKey(path) {
  return path.replace(/^(\/experiments\/\d+)\/\w+$/, "$1");
}

export function shell() {
  const isIn = Boolean(session.token) && !session.isRefused;
  const server = isIn ? resource("/server") : undefined;
  session.mayWrite = server?.data?.read_only === false;
  const view = () => server?.need() && currentView();
  const skip = () => document.querySelector("main")?.focus();
  return [
    h(
      "header.top",
      button("Skip to the content", skip, { look: "skip" }),
      h("a.brand", { href: "#/" }, h("img", { src: "assets/icon.svg", alt: "" }), "ranksweep"),
      isIn && navigation(),
      h(
        "div.actions",
        server?.data?.read_only && h("span.chip", "read-only"),
        button("", switchTheme, {
          icon: otherTheme() === "dark" ? "moon" : "sun",
          look: "quiet",
          label: "Switch between light and dark",
        }),
        session.mayWrite &&
          linkButton("New experiment", "#/compose", { icon: "plus", look: "primary" }),
      ),
    ),
    h(
      "main",
      { tabindex: -1 },
      isIn && connection.isLost && lostConnection(),
      isIn ? section(view, pageKey(route().path), "This cannot be shown") : signInView(),
    ),
    server?.data &&
      h(
        "footer.row.muted",
        `ranksweep ${server.data.version}`,
        button("Sign out", () => useToken(""), { look: "quiet" }),
      ),
    messageArea(),
  ];
}

function currentView() {
  for (const [pattern, view] of VIEWS) {
    const match = pattern.exec(route().path);
    if (match) return view(...match.slice(1));
  }
  const home = linkButton("See all experiments", "#/");
  return [
    pageHeader("No such page"),
    empty("This address leads nowhere.", "Check the link.", home),
  ];
}

function navigation() {
  const first = route().path.split("/")[1];
  const here = first === "experiments" ? "/" : `/${first}`;
  const open = resource("/alerts", { state: "open", limit: MOST_COUNTED }).data;
  const waiting = open?.alerts.length ? `${open.alerts.length}${open.next ? "+" : ""}` : "";
  const link = (/** @type {string[]} */ [text, path]) =>
    h(
      "a",
      { href: `#${path}`, "aria-current": path === here ? "page" : null },
      text,
      path === "/alerts" && waiting && h("span.count", waiting),
    );
  return h("nav.tabs", { "aria-label": "Main" }, PLACES.map(link));
}

function lostConnection() {
  const advice =
    "This page is no longer live. It picks up again once `ranksweep serve` can be reached.";
  return h(
    "p.callout.row",
    { role: "status" },
    badge("warning", "reconnecting"),
    h("span", prose(advice)),
  );
}
