// The experiment that is being written. Only its TOML text is state of its own: the form asks the
// service to edit that text, and shows what the service reads in it.

import { call, Problem } from "../../core/api.js";
import { redraw } from "../../core/frame.js";
import { replaceQuery } from "../../core/router.js";

/** Milliseconds without a change before the text is checked. */
const TYPING_PAUSE = 200;

/** Longer text stays out of the address, which browsers limit. */
const LONGEST_IN_ADDRESS = 50_000;

/**
 * The keys and indices that lead to a value, such as `["sweep", 0, "nx"]`.
 * @typedef {(string | number)[]} Path
 */

export class Draft {
  /**
   * The last text that was valid TOML, parsed.
   * @type {Record<string, any> | undefined}
   */
  document;
  isValidToml = true;
  /**
   * What the experiment would do, if it passed the last check.
   * @type {Api["Checked"] | undefined}
   */
  checked;
  /**
   * Why the last check or edit failed.
   * @type {Problem | undefined}
   */
  problem;
  isChecking = true;
  /** How many edits the service has yet to make. */
  editsUnderWay = 0;

  /** Edits are made in turn, each on the text that the last one left. */
  #lastEdit = Promise.resolve();
  #typingTimer = 0;

  /**
   * @param {string} source
   * @param {string} address The address that the draft was opened from.
   */
  constructor(source, address) {
    this.source = source;
    this.address = address;
    this.#check();
  }

  /**
   * Replaces the text. Once the typing pauses, the text is saved in the address and checked.
   * @param {string} source
   */
  write(source) {
    this.source = source;
    this.isChecking = true;
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(() => {
      this.#saveInAddress();
      this.#check();
    }, TYPING_PAUSE);
    redraw();
  }

  /**
   * Has the service set keys in the text. A value is written in TOML, and null removes its key.
   * @param {...{path: Path, value: string | null}} edits
   */
  edit(...edits) {
    this.isChecking = true;
    this.editsUnderWay += 1;
    this.#lastEdit = this.#lastEdit.then(async () => {
      const { source } = this;
      try {
        const edited = await call("post", "/edit", {}, { source, edits });
        // What the user has typed into the text meanwhile wins over the edit.
        if (source !== this.source) return;
        this.document = edited.document;
        this.write(edited.source);
      } catch (error) {
        this.#finishCheck(Problem.from(error));
      } finally {
        this.editsUnderWay -= 1;
        redraw();
      }
    });
  }

  /** Waits until every edit has been made, and returns the text. */
  async finalSource() {
    await this.#lastEdit;
    clearTimeout(this.#typingTimer);
    this.#saveInAddress();
    this.#check();
    return this.source;
  }

  /**
   * Returns the value at a path, or undefined if there is none. Index 0 also finds a table that is
   * not in a list, so that `[sweep]` reads like the first `[[sweep]]`.
   * @param {Path} path
   */
  valueAt(path) {
    /** @type {any} */
    let value = this.document;
    for (const step of path) {
      if (step === 0 && !Array.isArray(value)) continue;
      if (value == null || !Object.hasOwn(value, step)) return undefined;
      value = value[step];
    }
    return value;
  }

  /** Puts the text into the address, so that a reload keeps it, unless the user has moved on. */
  #saveInAddress() {
    if (location.hash !== this.address) return;
    const fitsInAddress = this.source.length <= LONGEST_IN_ADDRESS;
    // An empty value would drop out of the address, and a reload would open a template instead.
    const nonEmptySource = this.source || "\n";
    replaceQuery({ template: null, from: null, toml: fitsInAddress ? nonEmptySource : null });
    this.address = location.hash;
  }

  /** Has the service parse and check the text. The answers are dropped if the text has changed. */
  async #check() {
    const { source } = this;
    const parsing = call("post", "/edit", {}, { source, edits: [] }).catch(Problem.from);
    const checking = call("post", "/check", { points: false }, source).catch(Problem.from);
    const parseResult = await parsing;
    const checkResult = await checking;
    if (source !== this.source) return;
    if (parseResult instanceof Problem) {
      this.isValidToml = false;
    } else {
      this.isValidToml = true;
      this.document = parseResult.document;
    }
    this.#finishCheck(checkResult);
  }

  /** @param {Api["Checked"] | Problem} result */
  #finishCheck(result) {
    this.checked = result instanceof Problem ? undefined : result;
    this.problem = result instanceof Problem ? result : undefined;
    this.isChecking = false;
    redraw();
  }
}
