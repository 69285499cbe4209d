// Writing an experiment: the form beside the TOML, with what it would do.

import { address, call } from "../../core/api.js";
import { h, typed } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { go, href, links, route } from "../../core/router.js";
import { session } from "../../core/session.js";
import { count, duration, figure, quantity } from "../../model/format.js";
import { button, chosenNumber, fileButton, menu } from "../../ui/controls.js";
import { changing, explain, prose } from "../../ui/feedback.js";
import { highlight } from "../../ui/highlight.js";
import { codeBlock, pageHeader, section } from "../../ui/layout.js";
import { Draft } from "./draft.js";
import { form } from "./form.js";

/** The service takes no larger experiment. */
const LARGEST_FILE = 2 ** 20;

/** @type {Draft | undefined} */
let current;

export function composeView() {
  const templates = resource("/templates");
  if (current?.address !== location.hash) current = new Draft(startingText(), location.hash);
  const draft = current;
  const item = (/** @type {Api["Template"]} */ { name, title }) =>
    h(
      "a.button",
      { href: href("/compose", { template: name }) },
      h("span", name, h("small.reason", title)),
    );
  return [
    pageHeader("New experiment", {
      trail: [["Experiments", "#/"]],
      actions: [
        menu("Templates", templates.need().map(item)),
        fileButton("Open a file", open, ".toml,text/plain"),
      ],
    }),
    h(
      "div.compose",
      section(() => form(draft)),
      h(
        "div.stack.beside",
        h("section.card.source", { "aria-label": "TOML" }, editor(draft), verdict(draft)),
        curl(draft),
      ),
    ),
  ];
}

function startingText() {
  const { toml, template } = route().query;
  const id = chosenNumber("from");
  if (toml) return toml;
  if (id) return resource("/experiments/{id}/source", { id }).need();
  const templates = resource("/templates").need();
  return (templates.find(({ name }) => name === template) ?? templates[0]).source;
}

/** @param {File} file */
async function open(file) {
  const text = await file.slice(0, LARGEST_FILE).text();
  // The service says what is wrong with a file that is too large, or is not UTF-8.
  if (file.size > LARGEST_FILE || text.includes("\ufffd")) await call("post", "/check", {}, file);
  // A new step, so that Back returns to what was being written.
  go(href("/compose"));
  current = new Draft(text.replaceAll("\r\n", "\n"), location.hash);
  // Writing it puts it in the address too, so that a reload keeps it.
  current.write(current.source);
}

/** The coloured text lies under a field that is transparent but for its caret. @param {Draft} draft */
function editor(draft) {
  const problem = draft.isChecking ? undefined : draft.problem?.found;
  return h(
    "div.editor",
    h(
      "div",
      h("pre", { "aria-hidden": true }, highlight(draft.source, problem)),
      h("textarea", {
        "aria-label": "Experiment as TOML",
        "aria-invalid": Boolean(draft.problem),
        "aria-describedby": "verdict",
        spellcheck: "false",
        autocapitalize: "off",
        value: draft.source,
        oninput: (/** @type {Event} */ event) => draft.write(typed(event)),
      }),
    ),
  );
}

/** @param {Draft} draft */
function verdict(draft) {
  const { checked, problem, isChecking } = draft;
  const run = async () => {
    const { id } = await changing(call("post", "/experiments", {}, await draft.settled()));
    go(links.experiment(id));
  };
  const schedule = async () => {
    await changing(call("post", "/schedules", {}, await draft.settled()), "Scheduled.");
    go("#/schedules");
  };
  const disabled = Boolean(problem) && !isChecking;
  const recurs = Boolean(draft.document?.schedule);
  return h(
    "div.verdict",
    h(
      "div",
      { id: "verdict", role: "status", "aria-busy": isChecking },
      problem ? h("p.callout.bad", explain(problem)) : checked ? plan(checked) : "Checking…",
    ),
    session.mayWrite &&
      h(
        "div.actions",
        button(recurs ? "Run once" : "Run", run, {
          icon: "play",
          look: recurs ? undefined : "primary",
          disabled,
        }),
        recurs && button("Schedule", schedule, { icon: "clock", look: "primary", disabled }),
      ),
  );
}

/** @param {Api["Checked"]} checked */
function plan(checked) {
  const {
    launches,
    most_launches: most,
    expected_seconds: seconds,
    memory_per_host: memory,
    node_hours: hours,
  } = checked;
  const range = most > launches ? `${launches.toLocaleString("en")} to ` : "";
  return [
    h(
      "strong",
      `${count(checked.point_count, "point")}, ${range}${count(most, "launch", "launches")}`,
    ),
    h(
      "div.dotted.muted",
      seconds != null && h("span", `about ${duration(seconds)}`),
      memory != null && h("span", `${quantity(memory, "B")} per host`),
      hours != null && h("span", `${figure(hours)} node-hours`),
    ),
    checked.notes.map((note) => h("small.reason", prose(note))),
  ];
}

/** @param {Draft} draft */
function curl({ source, document }) {
  let end = "TOML";
  while (source.split("\n").includes(end)) end += "_";
  const url = address(document?.schedule ? "/schedules" : "/experiments").replaceAll("'", "%27");
  const line = `curl -H "Authorization: Bearer $RANKSWEEP_TOKEN" \\\n  --data-binary @- '${url}' <<'${end}'`;
  return h(
    "details.card",
    h("summary", "The same with curl"),
    codeBlock("the curl command", `${line}\n${source.trimEnd()}\n${end}`),
  );
}
