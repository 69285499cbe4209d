// Translates between what a form's fields hold and TOML values. Whole files are parsed and edited
// by the service.

/** @typedef {string | number | boolean | {[key: string]: any} | any[]} Value */

const NUMBER = /^[+-]?(0|[1-9](_?\d)*)(\.\d+)?(e[+-]?\d+)?$/i;
const TABLE_HEADER = /^\s*\[\[?\s*([\w.-]+)\s*\]/;
const KEY_AT_LINE_START = /^\s*([\w.-]+)\s*=/;
const NEXT_PAIR = /,(?=[^,=()]+=(?!=))/;
const RANGE = /^(.+?)\s+to\s+(.+?)(?:\s+(step|times)\s+(.+))?$/;

/**
 * Writes a value in TOML's inline notation.
 * @param {Value} value
 * @returns {string}
 */
export function toToml(value) {
  if (Array.isArray(value)) return `[${value.map(toToml).join(", ")}]`;
  // JSON has null where the text has `nan` or `inf`.
  if (value === null) return "nan";
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(
    ([key, member]) => `${keyToToml(key)} = ${toToml(member)}`,
  );
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}

/**
 * Writes a key, in quotes if TOML needs them.
 * @param {string} key
 */
function keyToToml(key) {
  return /^[\w-]+$/.test(key) ? key : JSON.stringify(key);
}

/**
 * Says whether typed text begins as a TOML array or inline table does.
 * @param {string} text
 */
function isArrayOrTable(text) {
  return /^\s*[[{]/.test(text);
}

/**
 * Turns typed text into one TOML value. Anything but a number, a boolean or a quoted string is put
 * in quotes.
 * @param {string} text
 */
function readScalar(text) {
  const isTomlAlready = NUMBER.test(text) || /^(true|false|".*")$/.test(text);
  return isTomlAlready ? text : JSON.stringify(text);
}

/**
 * Turns one typed value, or a range such as `2 to 8 times 2`, into TOML.
 * @param {string} text
 */
function readSweptItem(text) {
  const range = RANGE.exec(text);
  if (!range) return readScalar(text);
  const [, from, to, strideKey, stride] = range;
  const entries = [`from = ${readScalar(from)}`, `to = ${readScalar(to)}`];
  if (strideKey) entries.push(`${strideKey} = ${readScalar(stride)}`);
  return `{ ${entries.join(", ")} }`;
}

/** @param {string} text */
function splitAtCommas(text) {
  return text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
}

/**
 * Returns a list unchanged, a single value as a list of one, and undefined as an empty list.
 * @param {Value | undefined} value
 * @returns {any[]}
 */
export function asList(value) {
  return value === undefined ? [] : [value].flat();
}

/**
 * Writes one value or range as it would be typed.
 * @param {any} value
 */
function showSweptItem(value) {
  if (typeof value !== "object" || value?.from === undefined) return String(value);
  const ends = `${value.from} to ${value.to}`;
  const strideKey = ["step", "times"].find((key) => key in value);
  return strideKey ? `${ends} ${strideKey} ${value[strideKey]}` : ends;
}

/**
 * Says whether the notation of a sweep's values can say all that is in one of them.
 * @param {any} value
 */
function isPlainSweptItem(value) {
  if (typeof value !== "object") return !String(value).includes(",");
  return /^from,(step,|times,)?to$/.test(
    Object.keys(value ?? {})
      .sort()
      .join(),
  );
}

/**
 * Says whether a name reads the same in a list without quotes.
 * @param {unknown} name
 */
function isPlainName(name) {
  return typeof name === "string" && !/,|^[\s"[{]|\s$/.test(name);
}

/**
 * Says whether a table reads the same once it is written as pairs.
 * @param {Value} table
 */
function isPlainTable(table) {
  const isPlainPair = (/** @type {[string, unknown]} */ [key, member]) =>
    typeof member !== "object" && !/[,=]/.test(key) && !NEXT_PAIR.test(String(member));
  return table?.constructor === Object && Object.entries(table).every(isPlainPair);
}

/**
 * Writes a word or a number as it is, and anything else in TOML's notation.
 * @param {Value} value
 */
function showAnyValue(value) {
  return typeof value === "object" ? toToml(value) : String(value);
}

/**
 * How a field shows a value, and how what is typed into it becomes TOML.
 * @typedef {{show: (value: Value) => string, read: (text: string) => string}} Notation
 * @satisfies {Record<string, Notation>}
 */
export const notations = {
  text: { show: showAnyValue, read: (text) => JSON.stringify(text) },

  /** A number, a word, or any value in TOML's own notation. */
  value: {
    show: showAnyValue,
    read: (text) => (isArrayOrTable(text) ? text : readScalar(text.trim())),
  },

  /** The values of a sweep, such as `1, 2, 4` or `8KiB to 1MiB times 2`. */
  swept: {
    show(value) {
      const items = asList(value);
      const isPlain = items.length > 0 && items.every(isPlainSweptItem);
      return isPlain ? items.map(showSweptItem).join(", ") : showAnyValue(value);
    },
    read(text) {
      // `1,024` does not mean 1 and 24. It is passed on unchanged, for the service to refuse.
      const hasThousandsComma = /\d,0\d/.test(text);
      if (isArrayOrTable(text) || hasThousandsComma) return text;
      const items = splitAtCommas(text).map(readSweptItem);
      return items.length === 1 ? items[0] : `[${items.join(", ")}]`;
    },
  },

  /** One name or several. Unlike values, `4.10` is no number and `a to b` is no range. */
  names: {
    show(value) {
      const names = asList(value);
      const isPlain = names.length > 0 && names.every(isPlainName);
      return isPlain ? names.join(", ") : toToml(names);
    },
    read(text) {
      if (isArrayOrTable(text)) return text;
      const names = splitAtCommas(text).map((name) =>
        /^".*"$/.test(name) ? name : JSON.stringify(name),
      );
      return names.length === 1 ? names[0] : `[${names.join(", ")}]`;
    },
  },

  /** A table, such as `btl=self,tcp, pml=ob1`. A comma starts a new pair only if a key follows. */
  pairs: {
    show(value) {
      if (!isPlainTable(value)) return showAnyValue(value);
      return Object.entries(value)
        .map(([key, member]) => `${key}=${member}`)
        .join(", ");
    },
    read(text) {
      if (isArrayOrTable(text)) return text;
      const pairs = text.split(NEXT_PAIR).map((pair) => {
        const [key, ...valueParts] = pair.split("=");
        const valueText = valueParts.join("=").replace(/,\s*$/, "");
        return [key.trim(), valueText.trim()];
      });
      return toToml(Object.fromEntries(pairs));
    },
  },
};

/**
 * Returns the full path of the key that a line sets, such as `sweep.0.nx`, so that its field can
 * show an error. It is undefined if the line sets no key.
 * @param {string} source
 * @param {number} lineNumber Counted from 1.
 */
export function keyPathAtLine(source, lineNumber) {
  const linesSoFar = source.split("\n").slice(0, lineNumber);
  const key = KEY_AT_LINE_START.exec(linesSoFar.at(-1) ?? "")?.[1];
  if (!key) return undefined;
  const tableNames = linesSoFar.flatMap((line) => TABLE_HEADER.exec(line)?.[1] ?? []);
  const withIndex = (/** @type {string} */ list) =>
    `${list}.${tableNames.filter((name) => name === list).length - 1}`;
  const tablePath = tableNames.at(-1)?.replace(/^(sweep|require)\b/, withIndex);
  return tablePath ? `${tablePath}.${key}` : key;
}
