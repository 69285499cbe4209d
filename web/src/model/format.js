// Writes numbers, times and text for people, in the same way as the command line does.

const PREFIXES = ["p", "n", "µ", "m", "", "k", "M", "G", "T", "P", "E"];
const BASE_UNITS = ["s", "B", "bit", "flop", "op", "Hz", "J", "W", "m"];

/** Shown in place of a measurement that does not exist. */
export const MISSING = "–";

/**
 * Says whether a unit can take an SI prefix. A program's own unit, such as `MB/s`, cannot.
 * @param {string} unit
 */
export function takesPrefix(unit) {
  return BASE_UNITS.includes(unit.split("/")[0]);
}

/**
 * Returns the power of ten of a number's first digit, after rounding to three figures.
 * @param {number} value
 */
function exponent(value) {
  return Number(value.toExponential(2).split("e")[1]);
}

/**
 * Writes a number to three significant figures, with an exponent if it is very large or small.
 * @param {number} value
 */
export function threeFigures(value) {
  if (value === 0) return "0";
  const power = exponent(value);
  if (power < -4 || power > 5) return value.toExponential(2).replace("+", "");
  if (power > 2) return String(Number(value.toPrecision(3)));
  return value.toFixed(2 - power);
}

/**
 * Writes a value with its unit and an SI prefix, such as `1.50 GB/s`. Seconds never become
 * kiloseconds, and a missing value is written as a dash.
 * @param {number | null | undefined} value
 * @param {string} unit
 */
export function quantity(value, unit) {
  if (value == null) return MISSING;
  const powerOfThousand = Math.floor(exponent(value) / 3);
  const prefix = PREFIXES[powerOfThousand + PREFIXES.indexOf("")];
  const scaledNumber = threeFigures(value / 1000 ** powerOfThousand);
  const wouldBeKiloseconds = /^s($|\/)/.test(unit) && powerOfThousand > 0;
  if (prefix !== undefined && !wouldBeKiloseconds) {
    if (takesPrefix(unit)) return `${scaledNumber} ${prefix}${unit}`;
    // A rate of counted things has its prefix on the number, as in `250M updates/s`.
    const isCountPerSecond = /^[a-z]*\/s$/.test(unit);
    if (isCountPerSecond && powerOfThousand > 1) return `${scaledNumber}${prefix} ${unit}`;
  }
  return `${threeFigures(value)} ${unit}`.trimEnd();
}

/**
 * Writes an interval, such as `1.21 – 1.34 ms`. A unit that both ends share is written once. If an
 * end is missing, the text is empty.
 * @param {{low?: number | null, high?: number | null}} ends
 * @param {(value: number) => string} show
 */
export function interval({ low, high }, show) {
  if (low == null || high == null) return "";
  const lowText = show(low);
  const highText = show(high);
  const unitSuffix = highText.replace(/^\S*/, "");
  const sharesUnit = unitSuffix !== "" && lowText.endsWith(unitSuffix);
  const start = sharesUnit ? lowText.slice(0, -unitSuffix.length) : lowText;
  return `${start} – ${highText}`;
}

/**
 * Writes a fraction as a percentage, with one decimal if it rounds to less than 10%.
 * @param {number} fraction
 */
export function percent(fraction) {
  const decimals = Math.abs(fraction) < 0.0995 ? 1 : 0;
  const rounded = Number((fraction * 100).toFixed(decimals));
  return `${rounded}%`;
}

/**
 * Writes a ratio, such as `2.40×`.
 * @param {number} ratio
 */
export function times(ratio) {
  return `${threeFigures(ratio)}×`;
}

/**
 * Writes a change, such as `31% slower` or `2.40× faster`.
 * @param {number} badness How many times worse the new value is. Below 1, it is better.
 */
export function changeInWords(badness) {
  const isSlower = badness >= 1;
  const factor = Math.max(badness, 1 / badness);
  // A gain is written as a factor sooner, because "99% faster" reads as a hundredth of the time.
  const percentLimit = isSlower ? 2 : 1.25;
  const amount = factor < percentLimit ? percent(factor - 1) : times(factor);
  return `${amount} ${isSlower ? "slower" : "faster"}`;
}

/** Of two forms that are equally short, the one whose unit comes first here is used. */
const SIZE_UNITS = [
  ...["B", "KiB", "MiB", "GiB", "TiB"].map((name, index) => ({ name, bytes: 1024 ** index })),
  ...["kB", "MB", "GB", "TB"].map((name, index) => ({ name, bytes: 1000 ** (index + 1) })),
];

/**
 * Writes a size in its shortest exact form, so that `1 MiB` and `1 MB` stay apart. A form has two
 * decimals at most.
 * @param {number} bytes
 */
export function byteSize(bytes) {
  const exactUnits = SIZE_UNITS.filter((unit) => {
    if (unit.bytes === 1) return true;
    return bytes >= unit.bytes && (bytes * 100) % unit.bytes === 0;
  });
  const forms = exactUnits.map((unit) => ({ digits: String(bytes / unit.bytes), unit: unit.name }));
  const [shortest] = forms.sort((a, b) => a.digits.length - b.digits.length);
  return `${shortest.digits} ${shortest.unit}`;
}

/** From the longest to the shortest. */
const TIME_UNITS = [
  { name: "d", seconds: 86_400 },
  { name: "h", seconds: 3600 },
  { name: "min", seconds: 60 },
  { name: "s", seconds: 1 },
];

/**
 * Writes a length of time in at most two units, such as `3 min 20 s`.
 * @param {number} seconds
 */
export function duration(seconds) {
  if (seconds < 0.9995) return quantity(seconds, "s");
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const wholeSeconds = Math.round(seconds);
  const unitIndex = TIME_UNITS.findIndex((unit) => wholeSeconds >= unit.seconds);
  const largeUnit = TIME_UNITS[unitIndex];
  const smallUnit = TIME_UNITS[unitIndex + 1] ?? largeUnit;
  const largeAmount = Math.floor(wholeSeconds / largeUnit.seconds);
  const smallAmount = Math.floor((wholeSeconds % largeUnit.seconds) / smallUnit.seconds);
  if (smallAmount === 0) return `${largeAmount} ${largeUnit.name}`;
  return `${largeAmount} ${largeUnit.name} ${smallAmount} ${smallUnit.name}`;
}

/**
 * Writes an amount with its noun, such as `1 point` or `2,000 points`.
 * @param {number} amount
 * @param {string} singular
 * @param {string} [plural]
 */
export function count(amount, singular, plural = `${singular}s`) {
  return `${amount.toLocaleString("en")} ${amount === 1 ? singular : plural}`;
}

/**
 * Writes a moment to the minute, in the browser's time zone: `2026-03-04 17:20`.
 * @param {string} moment
 */
export function dateTime(moment) {
  const shape = isDateOnly(moment) ? "2026-03-04" : "2026-03-04 17:20";
  return wallClock(moment).slice(0, shape.length);
}

/**
 * Tells whether a moment is midnight in UTC, which is how a date without a time is kept. It is
 * shown as that date in every zone, since west of UTC it would turn into the day before.
 * @param {string} moment
 */
function isDateOnly(moment) {
  const MILLISECONDS_PER_DAY = 86_400_000;
  return Date.parse(moment) % MILLISECONDS_PER_DAY === 0;
}

/**
 * Writes a moment to the millisecond, in the browser's time zone.
 * @param {string} moment
 */
export function wallClock(moment) {
  const date = new Date(moment);
  const offsetMinutes = isDateOnly(moment) ? 0 : date.getTimezoneOffset();
  const shifted = new Date(date.getTime() - offsetMinutes * 60_000);
  return shifted.toISOString().replace("T", " ").slice(0, -1);
}

/**
 * Writes a moment as seen from now, such as `3 h ago` or `in 20 min`. One that is a week or more
 * away is written as its date.
 * @param {string} moment
 */
export function relativeTime(moment) {
  const secondsAhead = (Date.parse(moment) - Date.now()) / 1000;
  const isFuture = secondsAhead > 0;
  const secondsAway = Math.abs(secondsAhead);
  const unit = TIME_UNITS.find(({ seconds }) => secondsAway >= seconds);
  if (!unit || unit.name === "s") return isFuture ? "in a moment" : "just now";
  const amount = Math.floor(secondsAway / unit.seconds);
  if (unit.name === "d" && amount >= 7) return dateTime(moment).split(" ")[0];
  return isFuture ? `in ${amount} ${unit.name}` : `${amount} ${unit.name} ago`;
}

/**
 * Shortens a text that is too long, and ends it with an ellipsis.
 * @param {string} text
 * @param {number} mostCharacters
 */
export function clip(text, mostCharacters) {
  const characters = [...text];
  if (characters.length <= mostCharacters) return text;
  return `${characters.slice(0, mostCharacters - 1).join("")}…`;
}

/** @param {string} text */
export function capitalise(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * Returns the start of a commit's hash.
 * @param {string} hash
 */
export function shortHash(hash) {
  return hash.slice(0, 10);
}
