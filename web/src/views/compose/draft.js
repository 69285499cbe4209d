// The experiment that is being written. It is a TOML text, and the form's edits that the service
// has yet to make in that text. The form shows the two together, and nothing is submitted until
// the text has all edits.

import { call, Problem } from "../../core/api.js";
import { redraw } from "../../core/frame.js";
import { replaceQuery, route } from "../../core/router.js";
import { showProblem } from "../../ui/messages.js";
import { condense, isOverruled, preview, standingEditsOf, valueAt } from "./edits.js";

/** Milliseconds without a change before the text is checked. */
const TYPING_PAUSE = 200;

/** Milliseconds between attempts to reach the service. */
const RETRY_PAUSE = 1000;

/** In milliseconds. An edit that takes longer is sent again, since all others wait for it. */
const LONGEST_EDIT = 15_000;

/** The service takes no more edits in one request. */
const MOST_EDITS = 100;

/** Longer text stays out of the address, which browsers limit. */
const LONGEST_IN_ADDRESS = 50_000;

/** @typedef {import("./edits.js").Path} Path */
/** @typedef {import("./edits.js").Edit} Edit */
/** @typedef {import("./edits.js").Document} Document */

export class Draft {
  /**
   * What the form shows: the last text that was valid TOML, with the edits that wait.
   * @type {Document | undefined}
   */
  document;
  isValidToml = true;
  /**
   * What the experiment would do, if it passed the last check.
   * @type {Api["Checked"] | undefined}
   */
  checked;
  /**
   * Why the service refused the text in the last check.
   * @type {Problem | undefined}
   */
  problem;
  /**
   * Why the service cannot be asked at present. The draft then tries again by itself.
   * @type {Problem | undefined}
   */
  outage;
  isChecking = true;
  /**
   * The control that is being typed in. It keeps its text as typed.
   * @type {string | undefined}
   */
  controlInUse;

  /** The text as it was last opened or typed. Edits are made in this one. */
  #baseText;
  /** @type {Edit[]} The edits that turned the base text into `source`. */
  #madeEdits = [];
  /** @type {Edit[]} The edits that `source` lacks. */
  #waitingEdits = [];
  /** @type {Edit[]} The waiting edits that are older than something typed in the text. */
  #olderEdits = [];
  /** @type {Document | undefined} What the service last read in the text. */
  #parsed;
  #isParsed = false;
  /** @type {Promise<void> | undefined} */
  #catchingUp;
  /** Counts the changes, so that the answer to an earlier check is told from the latest. */
  #version = 0;
  #timer = 0;
  #isRetryDue = false;

  /**
   * @param {string} source
   * @param {string} address The address that the draft was opened from.
   */
  constructor(source, address) {
    this.source = source;
    this.#baseText = source;
    this.address = address;
    this.#check();
  }

  /**
   * Replaces the text. Edits that wait are still made, unless the text changes the same keys.
   * @param {string} source
   */
  write(source) {
    this.source = source;
    this.#baseText = source;
    this.#madeEdits = [];
    this.#olderEdits = [...this.#waitingEdits];
    this.#isParsed = false;
    this.#noteChange();
  }

  /** Forgets the edits that wait, because the text that they were meant for is being replaced. */
  discardEdits() {
    this.#setWaitingEdits([]);
  }

  /**
   * Sets keys. The form shows that at once, and the text once the service has answered.
   * @param {...Edit} edits
   */
  edit(...edits) {
    this.#setWaitingEdits([...this.#waitingEdits, ...edits]);
    this.#noteChange();
    if (!this.outage) this.#catchUp().catch((error) => this.#noteFailure(error));
  }

  /** Waits until the text has every edit, and returns it. It throws if one cannot be made. */
  async finalSource() {
    // A request that is under way may have set out before the service came back.
    await this.#catchingUp?.catch((error) => {
      if (!Problem.from(error).isPassing) throw error;
    });
    if (this.#waitingEdits.length > 0) await this.#catchUp();
    this.#saveInAddress();
    return this.source;
  }

  /** Asks the service again if that is due. The view calls it, so a draft out of view rests. */
  retryIfDue() {
    if (!this.#isRetryDue) return;
    this.#isRetryDue = false;
    this.#check();
  }

  /**
   * Returns the value that the form shows at a path, or undefined if there is none.
   * @param {Path} path
   */
  valueAt(path) {
    return valueAt(this.document, path);
  }

  /**
   * Returns the form's edit that gave a key its present value, if one did.
   * @param {Path} path
   */
  lastEditOf(path) {
    const edit = standingEditsOf([...this.#madeEdits, ...this.#waitingEdits], path).at(-1);
    return edit && { ...edit, isWaiting: this.#waitingEdits.includes(edit) };
  }

  /** @param {Edit[]} edits */
  #setWaitingEdits(edits) {
    this.#waitingEdits = edits;
    this.document = preview(this.#parsed, edits);
    redraw();
  }

  /** Has the draft saved in the address and checked, once the typing pauses. */
  #noteChange() {
    this.#version += 1;
    this.isChecking = true;
    // A link to the address that the draft came from must start afresh from now on.
    if (!route().query.toml) this.#saveInAddress();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#saveInAddress();
      this.#check();
    }, TYPING_PAUSE);
    redraw();
  }

  /** Puts the text into the address, so that a reload keeps it, unless the user has moved on. */
  #saveInAddress() {
    if (location.hash !== this.address) return;
    const fitsInAddress = this.source.length <= LONGEST_IN_ADDRESS;
    // An empty value would drop out of the address, and a reload would open a template instead.
    const toml = fitsInAddress ? this.source || "\n" : "# The draft was too long to keep here.\n";
    replaceQuery({ template: null, from: null, toml });
    this.address = location.hash;
  }

  /**
   * Has the service read the text and make the waiting edits. One request is under way at a time,
   * and the next takes all edits that came meanwhile.
   */
  #catchUp() {
    const sendRequests = async () => {
      while (!this.#isParsed || (this.isValidToml && this.#waitingEdits.length > 0)) {
        await (this.#isParsed ? this.#makeEdits() : this.#parse());
      }
    };
    this.#catchingUp ??= sendRequests().finally(() => {
      this.#catchingUp = undefined;
    });
    return this.#catchingUp;
  }

  async #parse() {
    const { source } = this;
    const answer = await askToEdit(source, []);
    if (source !== this.source) return;
    this.#isParsed = true;
    this.isValidToml = !(answer instanceof Problem);
    if (answer instanceof Problem) return redraw();
    const before = this.#parsed;
    const overruled = this.#olderEdits.filter((edit) => isOverruled(edit, before, answer.document));
    this.#olderEdits = [];
    this.#parsed = answer.document;
    this.#setWaitingEdits(this.#waitingEdits.filter((edit) => !overruled.includes(edit)));
  }

  async #makeEdits() {
    let newEdits = this.#waitingEdits;
    if (condense([...this.#madeEdits, ...newEdits]).length > MOST_EDITS) {
      this.#baseText = this.source;
      this.#madeEdits = [];
      newEdits = newEdits.slice(0, MOST_EDITS);
    }
    const allEdits = condense([...this.#madeEdits, ...newEdits]);
    const answer = await askToEdit(this.#baseText, allEdits);
    const wasTextTypedMeanwhile = !this.#isParsed;
    if (wasTextTypedMeanwhile) return;
    const laterEdits = this.#waitingEdits.slice(newEdits.length);
    if (answer instanceof Problem) {
      this.#setWaitingEdits(laterEdits);
      throw answer;
    }
    this.source = answer.source;
    this.#parsed = answer.document;
    this.#madeEdits = allEdits;
    this.#setWaitingEdits(laterEdits);
    this.#noteChange();
  }

  /** Brings the text up to date, and has it checked. The answer is dropped if it changed again. */
  async #check() {
    const version = this.#version;
    try {
      await this.#catchUp();
      if (version !== this.#version) return;
      const result = await refusalOr(call("post", "/check", { points: false }, this.source));
      if (version !== this.#version) return;
      this.checked = result instanceof Problem ? undefined : result;
      this.problem = result instanceof Problem ? result : undefined;
      this.outage = undefined;
      this.isChecking = false;
      redraw();
    } catch (error) {
      this.#noteFailure(error);
    }
  }

  /**
   * Shows why a request failed, and arranges for the next attempt.
   * @param {unknown} error
   */
  #noteFailure(error) {
    const problem = Problem.from(error);
    if (problem.isPassing) this.outage = problem;
    else showProblem(problem);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#isRetryDue = true;
      this.#saveInAddress();
      redraw();
    }, RETRY_PAUSE);
    redraw();
  }
}

/**
 * @param {string} source
 * @param {Edit[]} edits
 */
function askToEdit(source, edits) {
  const editing = { source, edits: edits.map(({ path, value }) => ({ path, value })) };
  const signal = AbortSignal.timeout(LONGEST_EDIT);
  return refusalOr(call("post", "/edit", {}, editing, { signal }));
}

/**
 * Waits for an answer. The service's refusal counts as one, and only passing trouble is thrown.
 * @template T
 * @param {Promise<T>} pendingAnswer
 */
async function refusalOr(pendingAnswer) {
  try {
    return await pendingAnswer;
  } catch (error) {
    const problem = Problem.from(error);
    if (problem.isPassing) throw problem;
    return problem;
  }
}
