// The form: a card for each part of an experiment. Labels are the TOML keys.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { asList, notations, toToml } from "../../model/toml.js";
import { button } from "../../ui/buttons.js";
import { askInDialog, field } from "../../ui/forms.js";
import { card } from "../../ui/layout.js";
import { prose } from "../../ui/prose.js";
import { flagField, foldedFields, keysOf, selectField, textField } from "./fields.js";
import { requirementsCard } from "./requirements.js";
import { sweepCard } from "./sweep.js";
import { bestCard } from "./tuning.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */
/** @typedef {ReturnType<typeof setupOffer>} SetupOffer */

const BINDINGS = ["none", "hwthread", "core", "numa", "socket"];

/**
 * Draws the form. It is disabled while the text is not valid TOML.
 * @param {Draft} draft
 */
export function draftForm(draft) {
  const offer = setupOffer();
  const chosenLauncher = offer.launchers.find(
    (name) => name === draft.valueAt(["run", "launcher"]),
  );
  const catalog = catalogOf(chosenLauncher);
  const { kernels, error } = catalog;
  const sweeps = asList(draft.valueAt(["sweep"]));
  const addSweep = () =>
    draft.edit({ path: ["sweep", sweeps.length, "kernel"], value: toToml(kernels[0].name) });
  const addVariantButton = button("Add a variant", () => askVariant(draft), { icon: "plus" });
  return [
    error && h("p.callout.bad", prose(error)),
    !draft.isValidToml && h("p.callout", "The form can be used again once the text is valid TOML."),
    h(
      "fieldset.stack",
      { disabled: !draft.isValidToml || !draft.document, "aria-label": "Form" },
      card("Experiment", experimentFields(draft)),
      sweeps.map((_, index) => sweepCard(draft, index, catalog)),
      h("div.row", kernels.length > 0 && button("Add a sweep", addSweep, { icon: "plus" })),
      card("Run", runTableFields(draft, offer)),
      card("Variants", variantList(draft, offer), addVariantButton),
      card("Compare", compareFields(draft), noComparisonButton(draft)),
      bestCard(draft),
      requirementsCard(draft, catalog),
    ),
  ];
}

/** Returns the names from the operator's settings that `[run]` and variants can choose from. */
function setupOffer() {
  const launchers = resource("/launchers");
  const wrappers = resource("/wrappers");
  return {
    launchers: launchers.need().map(({ name }) => name),
    wrappers: wrappers.need().map(({ name }) => name),
  };
}

/**
 * Returns a launcher's kernels. Until they arrive, those of the default launcher stand in, since a
 * form that waited would go on showing old values.
 * @param {string | undefined} launcher
 */
function catalogOf(launcher) {
  const usualCatalog = resource("/kernels", {});
  const catalog = resource("/kernels", { launcher });
  const isOnItsWay = !catalog.data && (catalog.problem?.isPassing ?? true);
  return (isOnItsWay && usualCatalog.data) || catalog.need();
}

/**
 * Draws the fields for the keys at the top of the file.
 * @param {Draft} draft
 */
function experimentFields(draft) {
  const key = keysOf([]);
  const name = key("name", "The name that lists show.");
  const labels = key("labels", "Such as `commit=4f2a9c1, branch=main`.");
  const track = key("track", "The history that the results join, or `false` for none.", "main");
  const priority = key("priority", "Higher goes first.", "0");
  const schedule = key(
    "schedule",
    'Such as `{ cron = "0 2 * * *", zone = "UTC" }`. With `every_commit = true`, it follows a branch.',
  );
  const rarerKeys = [track, priority, schedule];
  const rarerFields = rarerKeys.map((rarerKey) => textField(draft, rarerKey, notations.value));
  return [
    h(
      "div.fields",
      textField(draft, name, notations.text),
      textField(draft, labels, notations.pairs),
    ),
    foldedFields(draft, "Track, priority and schedule", rarerKeys, rarerFields),
  ];
}

/**
 * Draws the fields of the `[run]` table.
 * @param {Draft} draft
 * @param {SetupOffer} offer
 */
function runTableFields(draft, offer) {
  const key = keysOf(["run"]);
  const launchesHelp = 'A number for each point, or `{ min = 6, max = 30, precision = "5%" }`.';
  const profileHelp = "Records where the time goes, in up to six more launches of each point.";
  return h(
    "div.fields",
    textField(draft, key("launches", launchesHelp, "10"), notations.value),
    textField(draft, key("timeout", "For each launch.", "10m"), notations.value),
    textField(draft, key("seed", "Fixes the order of the rounds.", "random"), notations.value),
    setupFields(draft, ["run"], offer),
    flagField(draft, key("profile", profileHelp)),
  );
}

/**
 * Draws the fields that `[run]` and each variant have in common.
 * @param {Draft} draft
 * @param {Path} tablePath
 * @param {SetupOffer} offer
 */
function setupFields(draft, tablePath, offer) {
  const key = keysOf(tablePath);
  const wrapperHelp =
    "A tool from the operator's settings that starts each rank, or `false` for none.";
  return [
    selectField(
      draft,
      key("launcher", "From the operator's settings.", "default"),
      offer.launchers,
    ),
    selectField(draft, key("bind", "What each rank is bound to.", "default"), BINDINGS),
    textField(draft, key("mca", "Open MPI settings: `btl=self,tcp`."), notations.pairs),
    textField(draft, key("env", "Environment variables: `NAME=value`."), notations.pairs),
    textField(draft, key("build", "Fills `{build}` in a program's path."), notations.text),
    textField(draft, key("revision", "Of a program from git.", "HEAD"), notations.text),
    selectField(draft, key("wrapper", wrapperHelp, "default"), [...offer.wrappers, false]),
  ];
}

/**
 * @param {Draft} draft
 * @param {SetupOffer} offer
 */
function variantList(draft, offer) {
  const variantNames = Object.keys(draft.valueAt(["variants"]) ?? {});
  if (variantNames.length === 0) {
    return h(
      "p.muted",
      "A variant is a named way to launch, such as another transport. The sweeps run once with each variant.",
    );
  }
  return variantNames.map((name) => variantFields(draft, name, offer));
}

/**
 * @param {Draft} draft
 * @param {string} name
 * @param {SetupOffer} offer
 */
function variantFields(draft, name, offer) {
  const path = ["variants", name];
  const remove = () => draft.edit({ path, value: null });
  const removeButton = button("Remove", remove, {
    icon: "bin",
    look: "quiet",
    label: `Remove ${name}`,
  });
  return h(
    "div.stack",
    { key: name, role: "group", "aria-label": `Variant ${name}` },
    h("div.card-header", h("h3", name), removeButton),
    h("div.fields", setupFields(draft, path, offer)),
  );
}

/**
 * Asks for a name, and adds an empty variant. A variant of that name is left as it is.
 * @param {Draft} draft
 */
function askVariant(draft) {
  const fields = field("Name", h("input", { name: "name", required: true, placeholder: "tcp" }));
  askInDialog({ title: "Add a variant", fields, verb: "Add" }, async ({ name }) => {
    const path = ["variants", name];
    if (draft.valueAt(path) === undefined) draft.edit({ path, value: "{}" });
  });
}

/**
 * Draws the button that removes `[compare]` with all its keys, if the draft has it.
 * @param {Draft} draft
 */
function noComparisonButton(draft) {
  if (draft.valueAt(["compare"]) === undefined) return null;
  const remove = () => draft.edit({ path: ["compare"], value: null });
  return button("Remove", remove, { icon: "bin", look: "quiet", label: "Remove the comparison" });
}

/**
 * Draws the fields of the `[compare]` table.
 * @param {Draft} draft
 */
function compareFields(draft) {
  const key = keysOf(["compare"]);
  const againstHelp =
    'An earlier experiment: `{ experiment = 7 }`, or the latest with `{ labels = { branch = "main" } }`.';
  const onInconclusive = key(
    "on_inconclusive",
    "What the gate does with an inconclusive point.",
    "default",
  );
  return h(
    "div.fields",
    textField(draft, key("baseline", "Within this experiment: `variant=shm`."), notations.pairs),
    textField(draft, key("against", againstHelp), notations.value),
    textField(draft, key("fail_if_slower", "The gate's threshold, such as `5%`."), notations.text),
    textField(
      draft,
      key("metrics", "Such as `time, latency*`.", "the primary one"),
      notations.swept,
    ),
    selectField(draft, onInconclusive, ["pass", "fail"]),
  );
}
