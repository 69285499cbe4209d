// States as words with an icon, so that colour is never the only sign.

import { h } from "../core/dom.js";
import { cautions } from "../model/axes.js";
import { dateTime, relative } from "../model/format.js";
import { icon } from "./icons.js";

/** @type {Record<string, [tone: string, icon: import("./icons.js").Icon]>} */
const LOOKS = {
  queued: ["plain", "clock"],
  running: ["busy", "spinner"],
  paused: ["warn", "pause"],
  passed: ["good", "check"],
  failed: ["bad", "cross"],
  cancelled: ["plain", "stop"],
  undecided: ["warn", "question"],
  faster: ["good", "up"],
  slower: ["bad", "down"],
  equivalent: ["plain", "equal"],
  inconclusive: ["plain", "question"],
  provisional: ["warn", "clock"],
  confirmed: ["bad", "warning"],
  acknowledged: ["busy", "check"],
  accepted: ["good", "check"],
  dismissed: ["plain", "cross"],
  ok: ["good", "check"],
  warning: ["warn", "warning"],
  error: ["bad", "cross"],
};

/** @param {string} state One that a later service adds is shown plainly. @param {string} [text] */
export function badge(state, text = state) {
  const [tone, name] = LOOKS[state] ?? ["plain", "question"];
  return h(`span.badge.${tone}`, icon(name), text);
}

/** @param {Api["Gate"] | null | undefined} gate */
export function gateBadge(gate) {
  return gate && badge(gate, `gate ${gate}`);
}

/** @param {Api["PointReport"]} point */
export function pointBadges(point) {
  return [
    badge(point.state),
    cautions(point).map((word) => badge("warning", word)),
    point.outlier && badge("error", "stands out"),
  ];
}

/** @param {Record<string, string>} labels @param {(label: string) => string} [link] */
export function labelChips(labels, link) {
  return Object.entries(labels).map(([key, value]) =>
    h(link ? "a.chip" : "span.chip", { href: link?.(`${key}=${value}`) }, `${key}=${value}`),
  );
}

/** @param {string} moment */
export function when(moment) {
  return h("time", { datetime: moment, title: dateTime(moment) }, relative(moment));
}

/** A share of a whole, as a bar. Its figure stands beside it. @param {number} share */
export function meter(share) {
  return h("span.meter", h("span", { style: `width: ${100 * Math.min(1, share)}%` }));
}
