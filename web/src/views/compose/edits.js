// Reasons about the form's edits without the service: what they will give, and which still count.

import { asList } from "../../model/toml.js";

/**
 * The keys and indices that lead to a value, such as `["sweep", 0, "nx"]`.
 * @typedef {(string | number)[]} Path
 */

/**
 * @typedef {object} Edit
 * @property {Path} path
 * @property {string | null} value It is written in TOML, and null removes the key.
 * @property {string} [entered] What the control held, where the value does not tell that.
 */

/** @typedef {Record<string, any>} Document */

/**
 * Returns the value at a path, or undefined if there is none. Index 0 also finds a table that is
 * not in a list, so that `[sweep]` reads like the first `[[sweep]]`.
 * @param {Document | undefined} document
 * @param {Path} path
 */
export function valueAt(document, path) {
  /** @type {any} */
  let value = document;
  for (const step of path) {
    if (step === 0 && !Array.isArray(value)) continue;
    if (value == null || !Object.hasOwn(value, step)) return undefined;
    value = value[step];
  }
  return value;
}

/**
 * Returns the document that the edits will give, for the form to show until the service answers.
 * A value that JSON writes in another way than TOML stays text until then.
 * @param {Document | undefined} document
 * @param {Edit[]} edits
 * @returns {Document | undefined}
 */
export function preview(document, edits) {
  return edits.reduce(
    (edited, { path, value }) => withValue(edited, path, value === null ? undefined : parse(value)),
    document,
  );
}

/** @param {string} toml */
function parse(toml) {
  try {
    return JSON.parse(toml);
  } catch {
    return toml;
  }
}

/**
 * Returns a copy of `parent` with another value at a path below it. Undefined removes the value.
 * @param {any} parent
 * @param {Path} path
 * @param {unknown} value
 * @returns {any}
 */
function withValue(parent, [step, ...rest], value) {
  if (step === undefined) return value;
  if (parent === undefined && value === undefined) return undefined;
  if (typeof step === "number") {
    const items = asList(parent);
    const item = withValue(items[step], rest, value);
    return item === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, item);
  }
  const table = { ...parent, [step]: withValue(valueAt(parent, [step]), rest, value) };
  if (table[step] === undefined) delete table[step];
  return table;
}

/**
 * @param {Path} path
 * @param {Path} start
 */
function startsWith(path, start) {
  return start.every((step, index) => step === path[index]);
}

/**
 * Returns the edits of one key that nothing has overtaken. An edit of a table around the key does
 * that, and so does one within its value, or the removal of an item that shifts the key's list.
 * @param {Edit[]} edits
 * @param {Path} path
 */
export function standingEditsOf(edits, path) {
  const isOfKey = (/** @type {Edit} */ edit) =>
    edit.path.length === path.length && startsWith(path, edit.path);
  const overtakes = (/** @type {Edit} */ edit) => {
    if (typeof edit.path.at(-1) === "number") return startsWith(path, edit.path.slice(0, -1));
    return !isOfKey(edit) && (startsWith(path, edit.path) || startsWith(edit.path, path));
  };
  return edits.slice(edits.findLastIndex(overtakes) + 1).filter(isOfKey);
}

/**
 * Shortens a list of edits to one that gives the same values. A new value takes the place of its
 * key's earlier edits, so a key that is emptied and typed again keeps its line and its comments.
 * @param {Edit[]} edits
 */
export function condense(edits) {
  /** @type {Edit[]} */
  let condensed = [];
  for (const edit of edits) {
    const [first, ...later] = standingEditsOf(condensed, edit.path);
    // A removal leaves the first edit alone, since that may have made the table around the key.
    if (!first || edit.value === null) {
      condensed.push(edit);
    } else {
      const remaining = condensed.filter((earlier) => !later.includes(earlier));
      condensed = remaining.with(remaining.indexOf(first), edit);
    }
  }
  return condensed;
}

/**
 * Says whether typing in the text has changed the key of an edit, or the length of its list.
 * @param {Edit} edit
 * @param {Document | undefined} before
 * @param {Document} after
 */
export function isOverruled({ path }, before, after) {
  const surroundings = (/** @type {Document | undefined} */ document) => {
    const listLength = typeof path[1] === "number" && asList(document?.[path[0]]).length;
    return JSON.stringify([valueAt(document, path), listLength]);
  };
  return surroundings(before) !== surroundings(after);
}
