// What can be done with an experiment.

import { call, download } from "../../core/api.js";
import { go, href, links } from "../../core/router.js";
import { session } from "../../core/session.js";
import { hasEnded } from "../../model/results.js";
import { button, linkButton, menu } from "../../ui/controls.js";
import { ask, changing } from "../../ui/feedback.js";
import { askExclusion, restore } from "../history/corrections.js";
import { queueButtons } from "./progress.js";

/** @type {[title: string, format: Api["Format"], extension: string][]} */
const FORMATS = [
  ["HTML report", "html", "html"],
  ["CSV", "csv", "csv"],
  ["JSON", "json", "json"],
  ["Markdown", "markdown", "md"],
  ["JUnit XML", "junit", "xml"],
];

/** @param {string} name @param {(file: string, format: Api["Format"]) => unknown} save @param {Child} [others] */
export function downloadMenu(name, save, others) {
  const items = FORMATS.map(([title, format, extension]) =>
    button(title, () => save(`${name}.${extension}`, format)),
  );
  return menu("Download", [items, others], "download");
}

/** @param {Api["Experiment"]} experiment */
export function actions(experiment) {
  const { id, name, origin } = experiment;
  const isOver = hasEnded(experiment);
  const isOurs = origin !== "import";
  const file = `${name}-${id}`;
  const saveSource = () => download(`${file}.toml`, "get", "/experiments/{id}/source", { id });
  return [
    session.mayWrite && !isOver && queueButtons(experiment),
    session.mayWrite && isOver && isOurs && button("Run again", () => rerun(id), { icon: "again" }),
    session.mayWrite &&
      isOurs &&
      linkButton("Clone and edit", href("/compose", { from: id }), { icon: "edit" }),
    isOver && linkButton("Compare", href("/compare", { candidate: id }), { icon: "compare" }),
    downloadMenu(
      file,
      (own, format) => download(own, "get", "/experiments/{id}/report", { id, format }),
      isOurs && button("Experiment (TOML)", saveSource),
    ),
    session.mayWrite && isOver && menu("More", rarerActions(experiment)),
  ];
}

/** @param {number} id @param {boolean} [failed] */
async function rerun(id, failed) {
  const next = await changing(call("post", "/experiments/{id}/rerun", { id, failed }));
  go(links.experiment(next.id));
}

/** @param {Api["Experiment"]} experiment */
function rarerActions({ id, name, origin, track, progress }) {
  const question = {
    title: `Delete ${name}?`,
    text: "Its results leave every history. This cannot be undone.",
    verb: "Delete",
    isDestructive: true,
  };
  const remove = async () => {
    await call("delete", "/experiments/{id}", { id });
    go("#/");
  };
  return [
    progress.failed > 0 &&
      origin !== "import" &&
      button("Run the failed points again", () => rerun(id, true)),
    track && button("Exclude from histories", () => askExclusion(id)),
    track && button("Restore to histories", () => restore(id)),
    button("Delete", () => ask(question, remove)),
  ];
}
