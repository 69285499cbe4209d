// States as words with an icon, so that colour is never the only sign.

import { h } from "../core/dom.js";
import { cautions } from "../model/axes.js";
import { count, dateTime, relativeTime } from "../model/format.js";
import { icon } from "./icons.js";

/** @typedef {{tone: string, iconName: import("./icons.js").Icon}} BadgeLook */

/** @type {Record<string, BadgeLook>} */
const LOOKS = {
  queued: { tone: "plain", iconName: "clock" },
  running: { tone: "busy", iconName: "spinner" },
  paused: { tone: "warn", iconName: "pause" },
  passed: { tone: "good", iconName: "check" },
  failed: { tone: "bad", iconName: "cross" },
  cancelled: { tone: "plain", iconName: "stop" },
  dropped: { tone: "plain", iconName: "stop" },
  undecided: { tone: "warn", iconName: "question" },
  met: { tone: "good", iconName: "check" },
  missed: { tone: "bad", iconName: "cross" },
  faster: { tone: "good", iconName: "up" },
  slower: { tone: "bad", iconName: "down" },
  equivalent: { tone: "plain", iconName: "equal" },
  inconclusive: { tone: "plain", iconName: "question" },
  provisional: { tone: "warn", iconName: "clock" },
  confirmed: { tone: "bad", iconName: "warning" },
  acknowledged: { tone: "busy", iconName: "check" },
  accepted: { tone: "good", iconName: "check" },
  dismissed: { tone: "plain", iconName: "cross" },
  ok: { tone: "good", iconName: "check" },
  warning: { tone: "warn", iconName: "warning" },
  error: { tone: "bad", iconName: "cross" },
};

/** @type {BadgeLook} */
const UNKNOWN_STATE_LOOK = { tone: "plain", iconName: "question" };

/**
 * Draws a state. One that this page does not know, from a newer service, gets a plain look.
 * @param {string} state
 * @param {string} [text]
 */
export function badge(state, text = state) {
  const { tone, iconName } = LOOKS[state] ?? UNKNOWN_STATE_LOOK;
  return h(`span.badge.${tone}`, icon(iconName), text);
}

/**
 * Draws how many launches were retried, or nothing if none was.
 * @param {number} retries
 */
export function retryBadge(retries) {
  return retries > 0 && badge("warning", count(retries, "retry", "retries"));
}

/** @param {Api["Gate"] | null | undefined} gate */
export function gateBadge(gate) {
  return gate && badge(gate, `gate ${gate}`);
}

/**
 * Draws how an experiment went. Launches that all passed must not look as if a gate had that did
 * not, so that gate then stands alone.
 * @param {Api["Experiment"] | Api["Report"]} experiment
 */
export function outcomeBadges(experiment) {
  const { state, gate } = experiment;
  const isOverruled = state === "passed" && gate && gate !== "passed";
  const isBisection =
    "origin" in experiment ? experiment.origin === "bisection" : experiment.bisection != null;
  return [!isOverruled && (isBisection ? stateBadge(state) : badge(state)), gateBadge(gate)];
}

/**
 * Draws the state of a point or a bisection. One that has passed has only run without a fault. It
 * may still be slower, miss a requirement or have a culprit, so it gets no colour.
 * @param {string} state
 */
function stateBadge(state) {
  return state === "passed" ? h("span.badge.plain", icon("check"), state) : badge(state);
}

/** @param {Api["PointReport"]} point */
export function pointBadges(point) {
  return [
    stateBadge(point.state),
    cautions(point)
      .filter((word) => word !== point.state)
      .map((word) => badge("warning", word)),
    point.outlier && badge("error", "stands out"),
  ];
}

/**
 * Draws each label as a chip. With `hrefOf`, the chips are links.
 * @param {Record<string, string>} labels
 * @param {(label: string) => string} [hrefOf]
 */
export function labelChips(labels, hrefOf) {
  return Object.entries(labels).map(([key, value]) => {
    const label = `${key}=${value}`;
    return hrefOf ? h("a.chip", { href: hrefOf(label) }, label) : h("span.chip", label);
  });
}

/**
 * Draws a moment as seen from now, with its date and time as a tooltip.
 * @param {string} moment
 */
export function timeAgo(moment) {
  return h("time", { datetime: moment, title: dateTime(moment) }, relativeTime(moment));
}

/**
 * Draws a share of a whole as a bar. The bar has no text, so callers put the number beside it.
 * @param {number} share
 */
export function meter(share) {
  return h("span.meter", h("span", { style: `width: ${100 * Math.min(1, share)}%` }));
}
