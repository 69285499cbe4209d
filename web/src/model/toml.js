// Between a form's fields and TOML values. The service does the parsing and the editing.

/** @typedef {string | number | boolean | {[key: string]: any} | any[]} Value */

const NUMBER = /^[+-]?(0|[1-9](_?\d)*)(\.\d+)?(e[+-]?\d+)?$/i;
const RANGE = /^(.+?)\s+to\s+(.+?)(?:\s+(step|times)\s+(.+))?$/;

/** @param {Value} value @returns {string} */
export function toToml(value) {
  if (Array.isArray(value)) return `[${value.map(toToml).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const key = (/** @type {string} */ name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name));
  const entries = Object.entries(value).map(([name, own]) => `${key(name)} = ${toToml(own)}`);
  return entries.length > 0 ? `{ ${entries.join(", ")} }` : "{}";
}

/** @param {string} text */
function scalar(text) {
  return NUMBER.test(text) || /^(true|false|".*")$/.test(text) ? text : JSON.stringify(text);
}

/** @param {string} text */
function item(text) {
  const [, from, to, how, amount] = RANGE.exec(text) ?? [];
  if (!from) return scalar(text);
  return `{ from = ${scalar(from)}, to = ${scalar(to)}${how ? `, ${how} = ${scalar(amount)}` : ""} }`;
}

/** @param {string} text */
function parts(text) {
  return text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);
}

/** @param {Value | undefined} value @returns {any[]} */
export function asList(value) {
  return value === undefined ? [] : [value].flat();
}

/** @param {Value} value */
function showItem(value) {
  if (typeof value !== "object" || Array.isArray(value)) return String(value);
  const how = ["step", "times"].find((key) => key in value);
  return `${value.from} to ${value.to}${how ? ` ${how} ${value[how]}` : ""}`;
}

/**
 * How a field shows a value, and how what is typed into it becomes TOML.
 * @typedef {{show: (value: Value) => string, read: (text: string) => string}} Notation
 * @satisfies {Record<string, Notation>}
 */
export const notations = {
  text: { show: String, read: (text) => JSON.stringify(text) },

  /** A number, a word, or any value in TOML's own notation. */
  value: {
    show: (value) => (typeof value === "object" ? toToml(value) : String(value)),
    read: (text) => (/^\s*[[{]/.test(text) ? text : scalar(text.trim())),
  },

  /** `1, 2, 4` or `8KiB to 1MiB times 2`. */
  swept: {
    show: (value) => asList(value).map(showItem).join(", "),
    read(text) {
      // 1,024 is no list of 1 and 24. As text, it gets the service's message.
      if (/^\s*[[{]/.test(text) || /\d,0\d/.test(text)) return text;
      const items = parts(text).map(item);
      return items.length === 1 ? items[0] : `[${items.join(", ")}]`;
    },
  },

  /** `btl=self,tcp, pml=ob1`: a comma starts a new pair only ahead of a key. */
  pairs: {
    show: (value) =>
      Object.entries(value)
        .map(([key, own]) => `${key}=${own}`)
        .join(", "),
    read(text) {
      const pairs = text.split(/,(?=[^,=()]+=(?!=))/).map((pair) => {
        const [key, ...rest] = pair.split("=");
        return [key.trim(), rest.join("=").replace(/,\s*$/, "").trim()];
      });
      return toToml(Object.fromEntries(pairs));
    },
  },
};

/**
 * The path of the key on a line, such as `sweep.0.nx`, so that a field can show its error.
 * @param {string} source
 * @param {number} line From 1.
 */
export function pathAt(source, line) {
  const lines = source.split("\n").slice(0, line);
  const headers = lines.flatMap((text) => /^\s*\[\[?\s*([\w.-]+)\s*\]/.exec(text)?.[1] ?? []);
  const sweeps = headers.filter((header) => header === "sweep").length;
  const table = headers.at(-1)?.replace(/^sweep\b/, `sweep.${sweeps - 1}`);
  const key = /^\s*([\w.-]+)\s*=/.exec(lines.at(-1) ?? "")?.[1];
  return key && [table, key].filter(Boolean).join(".");
}
