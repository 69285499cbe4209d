// The form: a card for each part of an experiment. Labels are the TOML keys.

import { h } from "../../core/dom.js";
import { resource } from "../../core/resources.js";
import { asList, notations, toToml } from "../../model/toml.js";
import { button } from "../../ui/controls.js";
import { ask, field, prose } from "../../ui/feedback.js";
import { card } from "../../ui/layout.js";
import { selectField, textField } from "./fields.js";
import { sweepCard } from "./sweep.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("./draft.js").Path} Path */

const BINDINGS = ["none", "hwthread", "core", "numa", "socket"];

/** @param {Path} table */
function keysOf(table) {
  /** @param {string} name @param {string} help @param {string} [usual] */
  return (name, help, usual) => ({ path: [...table, name], label: name, help, usual });
}

/** @param {Draft} draft */
export function form(draft) {
  const launchers = resource("/launchers")
    .need()
    .map(({ name }) => name);
  const launcher = launchers.find((name) => name === draft.valueAt(["run", "launcher"]));
  const { kernels, error } = resource("/kernels", { launcher }).need();
  const sweeps = asList(draft.valueAt(["sweep"]));
  const addSweep = () =>
    draft.edit({ path: ["sweep", sweeps.length, "kernel"], value: toToml(kernels[0].name) });
  return [
    error && h("p.callout.bad", prose(error)),
    !draft.isToml && h("p.callout", "The form follows again once the text is valid TOML."),
    h(
      "fieldset.stack",
      // Until its edits are made, the form is ahead of the text.
      { keep: draft.editsUnderWay > 0, disabled: !draft.isToml, "aria-label": "Form" },
      card("Experiment", general(draft)),
      sweeps.map((_, index) => sweepCard(draft, index, kernels)),
      h("div.row", kernels.length > 0 && button("Add a sweep", addSweep, { icon: "plus" })),
      card("Run", run(draft, launchers)),
      card(
        "Variants",
        variants(draft, launchers),
        button("Add a variant", () => askVariant(draft), { icon: "plus" }),
      ),
      card("Compare", compare(draft)),
    ),
  ];
}

/** @param {Draft} draft */
function general(draft) {
  const key = keysOf([]);
  return [
    h(
      "div.fields",
      textField(draft, key("name", "What lists show."), notations.text),
      textField(draft, key("labels", "Such as `commit=4f2a9c1, branch=main`."), notations.pairs),
    ),
    h(
      "details",
      h("summary", "Track, priority and schedule"),
      h(
        "div.fields",
        textField(
          draft,
          key("track", "The history that it joins; `false` for none.", "main"),
          notations.value,
        ),
        textField(draft, key("priority", "Higher goes first.", "0"), notations.value),
        textField(
          draft,
          key("schedule", 'Such as `{ cron = "0 2 * * *", zone = "UTC" }`.'),
          notations.value,
        ),
      ),
    ),
  ];
}

/** @param {Draft} draft @param {string[]} launchers */
function run(draft, launchers) {
  const key = keysOf(["run"]);
  const adaptive = 'For each point. Or `{ min = 6, max = 30, precision = "5%" }`.';
  return h(
    "div.fields",
    textField(draft, key("launches", adaptive, "10"), notations.value),
    textField(draft, key("timeout", "For each launch.", "10m"), notations.value),
    setup(draft, ["run"], launchers),
  );
}

/** The keys that `[run]` and each variant have. @param {Draft} draft @param {Path} table @param {string[]} launchers */
function setup(draft, table, launchers) {
  const key = keysOf(table);
  return [
    selectField(draft, key("launcher", "From the operator's settings.", "default"), launchers),
    selectField(draft, key("bind", "What each rank is bound to.", "default"), BINDINGS),
    textField(draft, key("mca", "Open MPI settings: `btl=self,tcp`."), notations.pairs),
    textField(draft, key("env", "Environment variables: `NAME=value`."), notations.pairs),
    textField(draft, key("build", "Fills `{build}` in a program's path."), notations.text),
  ];
}

/** @param {Draft} draft @param {string[]} launchers */
function variants(draft, launchers) {
  const names = Object.keys(Object(draft.valueAt(["variants"])));
  if (names.length === 0) {
    return h(
      "p.muted",
      "A variant is a named way to launch, such as another transport. Each is crossed with the sweeps.",
    );
  }
  return names.map((name) => {
    const path = ["variants", name];
    const remove = () => draft.edit({ path, value: null });
    return h(
      "div.stack",
      { key: name, role: "group", "aria-label": `Variant ${name}` },
      h(
        "div.card-header",
        h("h3", name),
        button("Remove", remove, { icon: "bin", look: "quiet", label: `Remove ${name}` }),
      ),
      h("div.fields", setup(draft, path, launchers)),
    );
  });
}

/** @param {Draft} draft */
function askVariant(draft) {
  const fields = field("Name", h("input", { name: "name", required: true, placeholder: "tcp" }));
  ask({ title: "Add a variant", fields, verb: "Add" }, async ({ name }) => {
    if (draft.valueAt(["variants", name]) === undefined)
      draft.edit({ path: ["variants", name], value: "{}" });
  });
}

/** @param {Draft} draft */
function compare(draft) {
  const key = keysOf(["compare"]);
  return h(
    "div.fields",
    textField(draft, key("baseline", "Within this experiment: `variant=shm`."), notations.pairs),
    textField(draft, key("against", "Or an earlier one: `{ experiment = 7 }`."), notations.value),
    textField(draft, key("fail_if_slower", "The gate's threshold, such as `5%`."), notations.text),
    selectField(draft, key("on_inconclusive", "What the gate makes of no verdict.", "default"), [
      "pass",
      "fail",
    ]),
  );
}
