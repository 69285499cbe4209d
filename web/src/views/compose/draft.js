// The experiment that is being written. Its text is the one truth: the form asks the service to
// edit that text, and shows what the service reads in it.

import { call, Problem } from "../../core/api.js";
import { redraw } from "../../core/frame.js";
import { amend } from "../../core/router.js";

/** Milliseconds without a change before the text is checked. */
const TYPING_PAUSE = 200;

/** Longer text stays out of the address, which browsers limit. */
const LONGEST_IN_ADDRESS = 50_000;

/** @typedef {(string | number)[]} Path */

export class Draft {
  /** The last text that was TOML, as JSON. @type {Record<string, any> | undefined} */
  document;
  isToml = true;
  /** @type {Api["Checked"] | undefined} */
  checked;
  /** @type {Problem | undefined} */
  problem;
  isChecking = true;
  /** The edits that the service has yet to make. */
  editsUnderWay = 0;

  /** Edits are made in turn, each on the text that the last one left. */
  #edits = Promise.resolve();
  #timer = 0;

  /** @param {string} source @param {string} address The one that it was opened from. */
  constructor(source, address) {
    this.source = source;
    this.address = address;
    this.#check();
  }

  /** @param {string} source */
  write(source) {
    this.source = source;
    this.isChecking = true;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#remember();
      this.#check();
    }, TYPING_PAUSE);
    redraw();
  }

  /** Null removes a key. @param {...{path: Path, value: string | null}} edits */
  edit(...edits) {
    this.isChecking = true;
    this.editsUnderWay += 1;
    this.#edits = this.#edits.then(async () => {
      const { source } = this;
      try {
        const edited = await call("post", "/edit", {}, { source, edits });
        if (source !== this.source) return;
        this.document = edited.document;
        this.write(edited.source);
      } catch (error) {
        this.#conclude(undefined, Problem.from(error));
      } finally {
        this.editsUnderWay -= 1;
        redraw();
      }
    });
  }

  /** The text, once every edit is in it. */
  async settled() {
    await this.#edits;
    clearTimeout(this.#timer);
    this.#remember();
    this.#check();
    return this.source;
  }

  /** @param {Path} path Index 0 also stands for a lone table. */
  valueAt(path) {
    return path.reduce((/** @type {any} */ own, step) => {
      if (step === 0 && !Array.isArray(own)) return own;
      return own != null && Object.hasOwn(own, step) ? own[step] : undefined;
    }, this.document);
  }

  #remember() {
    if (location.hash !== this.address) return;
    const toml = this.source.length > LONGEST_IN_ADDRESS ? null : this.source || "\n";
    amend({ template: null, from: null, toml });
    this.address = location.hash;
  }

  async #check() {
    const { source } = this;
    const [read, checked] = await Promise.all([
      call("post", "/edit", {}, { source, edits: [] }).catch(Problem.from),
      call("post", "/check", { points: false }, source).catch(Problem.from),
    ]);
    if (source !== this.source) return;
    this.isToml = !(read instanceof Problem);
    if (!(read instanceof Problem)) this.document = read.document;
    if (checked instanceof Problem) this.#conclude(undefined, checked);
    else this.#conclude(checked, undefined);
  }

  /** @param {Draft["checked"]} checked @param {Draft["problem"]} problem */
  #conclude(checked, problem) {
    Object.assign(this, { checked, problem, isChecking: false });
    redraw();
  }
}
