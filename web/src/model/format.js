// Figures in base units, written for people as the command line writes them.

const PREFIXES = ["p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
const BASE_UNITS = ["s", "B", "bit", "flop", "op", "Hz", "J", "W", "m"];

/** Stands where there is no measurement. */
export const MISSING = "–";

/** A program's own unit, such as `MB/s`, takes no further prefix. @param {string} unit */
export function takesPrefix(unit) {
  return BASE_UNITS.includes(unit.split("/")[0]);
}

/** The power of ten of the first digit, once rounded to three. @param {number} value */
function exponent(value) {
  return Number(value.toExponential(2).split("e")[1]);
}

/** Three significant figures. @param {number} value */
export function figure(value) {
  const power = exponent(value);
  if (value === 0) return "0";
  if (power < -4 || power > 5) return value.toExponential(2).replace("+", "");
  return power > 2 ? String(Number(value.toPrecision(3))) : value.toFixed(2 - power);
}

/** Such as `1.50 GB/s`. @param {number | null | undefined} value @param {string} unit */
export function quantity(value, unit) {
  if (value == null) return MISSING;
  const thousands = Math.floor(exponent(value) / 3);
  const prefix = PREFIXES[thousands + PREFIXES.indexOf("")];
  const scaled = figure(value / 1000 ** thousands);
  const isKiloseconds = /^s($|\/)/.test(unit) && thousands > 0;
  if (prefix !== undefined && !isKiloseconds) {
    if (takesPrefix(unit)) return `${scaled} ${prefix}${unit}`;
    if (thousands > 1 && /^[a-z]*\/s$/.test(unit)) return `${scaled}${prefix} ${unit}`;
  }
  return `${figure(value)} ${unit}`.trimEnd();
}

/**
 * Such as `1.21 – 1.34 ms`, with the unit once where both ends have the same.
 * @param {{low?: number | null, high?: number | null}} ends
 * @param {(value: number) => string} show
 */
export function interval({ low, high }, show) {
  if (low == null || high == null) return "";
  const [from, to] = [show(low), show(high)];
  const unit = to.replace(/^\S*/, "");
  return `${unit && from.endsWith(unit) ? from.slice(0, -unit.length) : from} – ${to}`;
}

/** @param {number} fraction */
export function percent(fraction) {
  return `${Number((fraction * 100).toFixed(Math.abs(fraction) < 0.0995 ? 1 : 0))}%`;
}

/** @param {number} ratio */
export function times(ratio) {
  return `${figure(ratio)}×`;
}

/** Such as `31% slower` or `2.40× faster`. @param {number} badness How many times worse. */
export function change(badness) {
  const factor = Math.max(badness, 1 / badness);
  // "99% faster" would read as a hundredth of the time.
  const [word, mostInPercent] = badness >= 1 ? ["slower", 2] : ["faster", 1.25];
  return `${factor < mostInPercent ? percent(factor - 1) : times(factor)} ${word}`;
}

/** A size in its shortest exact form, so that `1 MiB` and `1 MB` stay apart. @param {number} bytes */
export function size(bytes) {
  const forms = [
    ...["B", "KiB", "MiB", "GiB", "TiB"].map((name, power) => ({ name, unit: 1024 ** power })),
    ...["kB", "MB", "GB", "TB"].map((name, power) => ({ name, unit: 1000 ** (power + 1) })),
  ];
  const exact = forms.filter(
    ({ unit }) => unit === 1 || (bytes >= unit && (bytes * 100) % unit === 0),
  );
  const digits = (/** @type {{unit: number}} */ { unit }) => String(bytes / unit);
  const [best] = exact.sort((a, b) => digits(a).length - digits(b).length);
  return `${digits(best)} ${best.name}`;
}

/** @type {[string, number][]} */
const SPANS = [
  ["d", 86_400],
  ["h", 3600],
  ["min", 60],
  ["s", 1],
];

/** A length of time in at most two units. @param {number} seconds */
export function duration(seconds) {
  if (seconds < 0.9995) return quantity(seconds, "s");
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const at = SPANS.findIndex(([, span]) => whole >= span);
  const [[large, largeSpan], [small, smallSpan] = SPANS[at]] = SPANS.slice(at);
  const rest = Math.floor((whole % largeSpan) / smallSpan);
  return `${Math.floor(whole / largeSpan)} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

/** @param {number} number @param {string} one @param {string} [many] */
export function count(number, one, many = `${one}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** To the minute, in the browser's time zone: `2026-03-04 17:20`. @param {string} moment */
export function dateTime(moment) {
  return wallClock(moment).slice(0, "2026-03-04 17:20".length);
}

/** To the millisecond, in the browser's time zone. @param {string} moment */
export function wallClock(moment) {
  const date = new Date(moment);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return shifted.toISOString().replace("T", " ").slice(0, -1);
}

/** Such as `3 h ago` or `in 20 min`. @param {string} moment */
export function relative(moment) {
  const seconds = (Date.parse(moment) - Date.now()) / 1000;
  const [name, span] = SPANS.find(([, span]) => Math.abs(seconds) >= span) ?? ["s", 1];
  if (name === "s") return seconds > 0 ? "in a moment" : "just now";
  const amount = Math.floor(Math.abs(seconds) / span);
  if (name === "d" && amount > 6) return dateTime(moment).split(" ")[0];
  return seconds > 0 ? `in ${amount} ${name}` : `${amount} ${name} ago`;
}

/** @param {string} text @param {number} most */
export function clip(text, most) {
  const characters = [...text];
  return characters.length > most ? `${characters.slice(0, most - 1).join("")}…` : text;
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
