// Which view an address stands for.

import { route } from "../core/router.js";
import { snapshot } from "../core/snapshot.js";
import { linkButton } from "../ui/buttons.js";
import { emptyState, pageHeader } from "../ui/layout.js";
import { alertView } from "./alerts/alert.js";
import { alertsView } from "./alerts/inbox.js";
import { levelsView } from "./alerts/levels.js";
import { compareView } from "./compare.js";
import { composeView } from "./compose/index.js";
import { dataView } from "./data.js";
import { experimentView } from "./experiment/index.js";
import { historyView } from "./history/index.js";
import { seriesView } from "./history/series.js";
import { homeView } from "./home.js";
import { machinesView } from "./machines.js";
import { pointView } from "./point/index.js";
import { reportView } from "./report.js";
import { schedulesView } from "./schedules.js";

/**
 * Each view is called with the parts of the path that its pattern captures.
 * @type {[pattern: RegExp, view: (...pathParts: string[]) => Child][]}
 */
const ROUTES = [
  [/^\/$/, () => (snapshot?.experiments ? reportView(snapshot.experiments) : homeView())],
  [/^\/compose$/, composeView],
  [/^\/experiments\/(\d+)(?:\/(\w+))?$/, (id, tab) => experimentView(Number(id), tab)],
  [/^\/experiments\/(\d+)\/points\/(\w+)$/, (id, key) => pointView(Number(id), key)],
  [/^\/compare$/, compareView],
  [/^\/series$/, historyView],
  [/^\/series\/(\d+)$/, (id) => seriesView(Number(id))],
  [/^\/series\/(\d+)\/changes\/(\d+)$/, (id, first) => levelsView(Number(id), Number(first))],
  [/^\/alerts$/, alertsView],
  [/^\/alerts\/(\d+)$/, (id) => alertView(Number(id))],
  [/^\/schedules$/, schedulesView],
  [/^\/machines$/, machinesView],
  [/^\/data$/, dataView],
];

/**
 * Returns what identifies the page at a path. All tabs of an experiment count as one page.
 * @param {string} path
 */
export function pageKey(path) {
  return path.replace(/^(\/experiments\/\d+)\/\w+$/, "$1");
}

/** Draws the view that the address stands for. */
export function currentView() {
  for (const [pattern, view] of ROUTES) {
    const match = pattern.exec(route().path);
    if (match) return view(...match.slice(1));
  }
  const homeButton = linkButton("See all experiments", "#/");
  return [
    pageHeader("No such page"),
    emptyState("This address leads nowhere.", "Check the link.", homeButton),
  ];
}
