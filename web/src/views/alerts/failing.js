// What a series' page says while its point fails. Its last level would read as "all is well".

import { h } from "../../core/dom.js";
import { count, dateTime } from "../../model/format.js";
import { answerCard } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";

/**
 * Says since when the series fails. If its latest run that counts has passed, it draws nothing.
 * @param {Api["History"]} history
 */
export function failureAnswer({ observations }) {
  const runs = observations.filter(({ excluded }) => excluded == null);
  const failed = runs.slice(runs.findLastIndex(({ failure }) => failure == null) + 1);
  if (failed.length === 0) return null;
  return answerCard(
    { isBad: true },
    h("p", `It has failed since ${dateTime(failed[0].at)}, in ${count(failed.length, "run")}.`),
    h("div.muted", prose(failed.at(-1)?.failure ?? "")),
  );
}
