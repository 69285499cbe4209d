// Writing an experiment: the form beside the TOML, with what it would do.

import { call } from "../../core/api.js";
import { controlValue, h } from "../../core/dom.js";
import { drawIfRequested } from "../../core/frame.js";
import { resource } from "../../core/resources.js";
import { href, navigate, route } from "../../core/router.js";
import { fileButton, menu } from "../../ui/buttons.js";
import { chosenNumber } from "../../ui/controls.js";
import { highlight } from "../../ui/highlight.js";
import { pageHeader, section } from "../../ui/layout.js";
import { Draft } from "./draft.js";
import { draftForm } from "./form.js";
import { curlCard, submitPanel } from "./submit.js";

/** In bytes. The service refuses a larger experiment. */
const LARGEST_FILE = 2 ** 20;

/** @type {Draft | undefined} */
let currentDraft;

export function composeView() {
  const templates = resource("/templates");
  if (currentDraft?.address !== location.hash) {
    currentDraft = new Draft(startingText(), location.hash);
  }
  const draft = currentDraft;
  draft.retryIfDue();
  const editedSchedule = route().query.schedule;
  const actions = [
    menu("Templates", templates.need().map(templateLink)),
    fileButton("Open a file", openFile, ".toml,text/plain"),
  ];
  const sourceCard = h(
    "section.card.source",
    { "aria-label": "TOML" },
    editor(draft),
    submitPanel(draft),
  );
  return [
    editedSchedule
      ? pageHeader(`Edit ${editedSchedule}`, { trail: [["Schedules", "#/schedules"]] })
      : pageHeader("New experiment", { trail: [["Experiments", "#/"]], actions }),
    h(
      "div.compose",
      section(() => draftForm(draft)),
      h("div.stack.beside", sourceCard, curlCard(draft)),
    ),
  ];
}

/** @param {Api["Template"]} template */
function templateLink({ name, title }) {
  const text = h("span", name, h("small.reason", title));
  return h("a.button", { href: href("/compose", { template: name }) }, text);
}

/**
 * Returns the text that the address asks for: its own TOML, an experiment's or a template's. By
 * default it is the first template's.
 */
function startingText() {
  const { toml, template: templateName } = route().query;
  if (toml) return toml;
  const clonedId = chosenNumber("from");
  if (clonedId) return resource("/experiments/{id}/source", { id: clonedId }).need();
  const templates = resource("/templates").need();
  const template = templates.find(({ name }) => name === templateName) ?? templates[0];
  return template.source;
}

/**
 * Starts a new draft from a file. It throws the service's problem if the file is too large, or is
 * not UTF-8.
 * @param {File} file
 */
async function openFile(file) {
  const text = await file.slice(0, LARGEST_FILE).text();
  const mayNotBeUtf8 = text.includes("\ufffd");
  if (file.size > LARGEST_FILE || mayNotBeUtf8) await call("post", "/check", {}, file);
  // This adds a step to the browser's history, so that Back returns to the previous draft.
  navigate(href("/compose"));
  currentDraft = new Draft(text.replaceAll("\r\n", "\n"), location.hash);
  // Writing the text saves it in the address, so that a reload keeps it.
  currentDraft.write(currentDraft.source);
}

/**
 * Draws the TOML editor. The coloured text lies under a field that shows only its caret.
 * @param {Draft} draft
 */
function editor(draft) {
  const problem = draft.isChecking ? undefined : draft.problem?.details;
  const onbeforeinput = (/** @type {Event} */ event) => {
    const { selectionStart, selectionEnd, value } = /** @type {HTMLTextAreaElement} */ (
      event.target
    );
    const replacesAll = selectionEnd - selectionStart === value.length;
    // A keystroke must go into the latest text, or it would undo an edit that has just arrived.
    if (replacesAll) draft.discardEdits();
    else drawIfRequested();
  };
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
        onbeforeinput,
        oninput: (/** @type {Event} */ event) => draft.write(controlValue(event)),
      }),
    ),
  );
}
