// Many series against time, as a heat map of their levels.

import { links } from "../core/router.js";
import { changeInWords, dateTime, wallClock } from "../model/format.js";
import { extent } from "../model/results.js";
import { clipApart } from "../model/shortening.js";
import { timeScaleBetween } from "./history-scales.js";
import { inLanes, laneCount, textWidth } from "./labels.js";
import { escapeMarkup, hoverText } from "./text.js";

/** In pixels. Rows are as high as the map's height allows, within these bounds. */
const MAP_HEIGHT = 440;
const ROW_HEIGHTS = { least: 5, most: 26 };
const NAME_HEIGHT = 13;
const LANE_HEIGHT = 22;
const WIDE_MAP = 220;
const MARGINS = { right: 28, bottom: 80, besideNames: 12 };

const MOST_LANES = 4;
const MOST_COLUMNS = 240;
const MILLISECONDS_PER_HOUR = 3_600_000;

/** The names of rows take at most this share of the width. */
const NAMES_SHARE = 0.36;
const SHORT_NAME_CHARACTERS = 13;

/** Colours end at this factor. They grow with the root of its logarithm, so that 10% shows too. */
const DEEPEST_FACTOR = 3;

/** @typedef {Api["SeriesLevels"]} Row */

/**
 * Draws a row for each series, coloured by how each level stands to its first, and numbers the
 * entries of the timeline above them.
 * @param {Canvas} canvas
 * @param {Row[]} rows At least one.
 * @param {Api["TimelineEntry"][]} entries
 * @param {string} [since] The day on which the map starts, if the series began before it.
 * @returns {Figure}
 */
export function levelsFigure(canvas, rows, entries, since) {
  const rowHeight = Math.min(
    ROW_HEIGHTS.most,
    Math.max(ROW_HEIGHTS.least, MAP_HEIGHT / rows.length),
  );
  const blocks = blocksOf(rows, rowHeight);
  const names = blockNames(canvas, blocks, rowHeight);
  const nameWidths = names.flatMap(({ lines }) => lines).map((line) => textWidth(canvas, line));
  const left = Math.max(0, ...nameWidths) + MARGINS.besideNames;
  const { start, end } = period(rows, since);
  const xScale = timeScaleBetween(start, end, canvas.width - left - MARGINS.right);
  const numbers = entryNumbers(canvas, entries, xScale);
  const top = laneCount(numbers) * LANE_HEIGHT + 6;
  const mapHeight = rows.length * rowHeight;
  return {
    // Plotly's types lack some of a heat map's attributes.
    data: [
      /** @type {never} */ ({
        ...cells(rows, start, end),
        ...colours(canvas, xScale.length, mapHeight),
      }),
    ],
    layout: {
      height: top + mapHeight + MARGINS.bottom,
      margin: { l: left, r: MARGINS.right, t: top, b: MARGINS.bottom },
      uirevision: `${start} ${rows.length}`,
      xaxis: { ...xScale.axis, automargin: false, showline: false },
      yaxis: {
        range: [rows.length - 0.5, -0.5],
        tickvals: names.map(({ middle }) => middle),
        ticktext: names.map(({ lines }) => lines.map(escapeMarkup).join("<br>")),
        showgrid: false,
        automargin: false,
        fixedrange: true,
      },
      shapes: [
        ...blocks.slice(1).map(({ first }) => divider(canvas, first)),
        ...numbers.map(({ entry, lane }) =>
          pointer(canvas, xScale.positionOf(entry), lane, mapHeight),
        ),
      ],
      annotations: numbers.map((number) => numberLabel(canvas, number, xScale)),
    },
  };
}

/**
 * Returns the time that the map covers. It goes a little past the latest value, so that a level
 * that has only just begun has a cell.
 * @param {Row[]} rows
 * @param {string} [since]
 */
function period(rows, since) {
  const first = extent(rows.map(({ levels }) => Date.parse(levels[0].from))).least;
  const last = extent(rows.map(({ until }) => Date.parse(until))).most;
  const start = since ? Math.max(first, Date.parse(since)) : first;
  const span = last > start ? last - start : MILLISECONDS_PER_HOUR;
  return { start, end: start + span * (1 + 1 / MOST_COLUMNS) };
}

/**
 * Splits the rows into blocks that share a name: single rows if those have room for one.
 * @param {Row[]} rows
 * @param {number} rowHeight
 */
function blocksOf(rows, rowHeight) {
  const varies = (/** @type {keyof Row} */ field) =>
    rows.some((row) => row[field] !== rows[0][field]);
  const fields = /** @type {const} */ (["machine", "track", "metric"]).filter(varies);
  const nameOf = (/** @type {Row} */ row) => {
    const shared = fields.map((field) => row[field]);
    const namesRow = rowHeight >= NAME_HEIGHT && (varies("label") || fields.length === 0);
    if (namesRow) return [...shared, row.label].join(" · ");
    const [kernel] = row.label.split(/ [^\s=]+=/);
    return shared.join(" · ") || kernel;
  };
  /** @type {{name: string, first: number, last: number}[]} */
  const blocks = [];
  for (const [index, name] of rows.map(nameOf).entries()) {
    const block = blocks.at(-1);
    if (block?.name === name) block.last = index;
    else blocks.push({ name, first: index, last: index });
  }
  return blocks;
}

/**
 * Names the blocks, but leaves out a name that would touch the one above it.
 * @param {Canvas} canvas
 * @param {ReturnType<typeof blocksOf>} blocks
 * @param {number} rowHeight
 */
function blockNames(canvas, blocks, rowHeight) {
  let previousMiddle = -Infinity;
  const names = blocks.flatMap(({ name, first, last }) => {
    const middle = (first + last) / 2;
    if ((middle - previousMiddle) * rowHeight < NAME_HEIGHT) return [];
    previousMiddle = middle;
    const hasRoomForTwo = (last - first + 1) * rowHeight >= 3.5 * NAME_HEIGHT;
    return { middle, lines: hasRoomForTwo ? inTwoLines(name) : [name] };
  });
  const allLines = names.flatMap(({ lines }) => lines);
  const shortLines = shortened(canvas, allLines, canvas.width * NAMES_SHARE);
  return names.map(({ middle, lines }) => ({
    middle,
    lines: lines.map((line) => shortLines[allLines.indexOf(line)]),
  }));
}

/**
 * Breaks a long name before its last part, or else at the space that is nearest to its middle.
 * @param {string} name
 */
function inTwoLines(name) {
  const parts = name.split(" · ");
  if (parts.length > 1) return [parts.slice(0, -1).join(" · "), ...parts.slice(-1)];
  const offCentre = (/** @type {number} */ index) => Math.abs(index - name.length / 2);
  const spaces = [...name.matchAll(/ /g)].map(({ index }) => index);
  const [space] = spaces.sort((first, second) => offCentre(first) - offCentre(second));
  if (!space || name.length <= SHORT_NAME_CHARACTERS) return [name];
  return [name.slice(0, space), name.slice(space + 1)];
}

/**
 * Shortens names until the widest fits a width in pixels.
 * @param {Canvas} canvas
 * @param {string[]} names
 * @param {number} width
 */
function shortened(canvas, names, width) {
  const fits = (/** @type {string} */ text) => textWidth(canvas, text) <= width;
  let texts = names;
  let mostCharacters = Math.floor(width / textWidth(canvas, "t"));
  while (mostCharacters > 2 && !texts.every(fits)) {
    texts = clipApart(names, mostCharacters);
    mostCharacters = Math.floor(0.95 * mostCharacters);
  }
  return texts;
}

/**
 * Gives a column to each of many equal stretches of time. A cell shows the level at its end.
 * @param {Row[]} rows
 * @param {number} start
 * @param {number} end
 */
function cells(rows, start, end) {
  const step = (end - start) / (MOST_COLUMNS + 1);
  const edges = Array.from({ length: MOST_COLUMNS + 2 }, (_, index) => start + index * step);
  const levelsByRow = rows.map(({ levels, until }) => {
    const starts = levels.map(({ from }) => Date.parse(from));
    const last = Date.parse(until);
    return edges.slice(1).map((cellEnd) => {
      const hasEnded = last < cellEnd - 1.5 * step;
      return hasEnded ? -1 : starts.findLastIndex((from) => from < cellEnd);
    });
  });
  /**
   * @template T
   * @param {(row: Row, level: Api["Level"], place: number) => T} entryFor
   */
  const matrix = (entryFor) =>
    rows.map((row, index) => {
      const entries = row.levels.map((level, place) => entryFor(row, level, place));
      return levelsByRow[index].map((place) => entries[place] ?? null);
    });
  return {
    type: "heatmap",
    x: edges.map((edge) => wallClock(new Date(edge).toISOString())),
    y: [...rows.keys()],
    z: matrix((_, { slowdown }) => (slowdown ? depth(slowdown) : null)),
    hovertext: matrix(levelHoverText),
    customdata: matrix(({ id }) => links.series(id)),
    hoverongaps: false,
  };
}

/**
 * @param {Row} row
 * @param {Api["Level"]} level
 * @param {number} place
 */
function levelHoverText({ label, metric, machine, track }, { from, slowdown }, place) {
  const standing =
    place > 0 && slowdown ? `${changeInWords(slowdown)} than at first` : "first level";
  return hoverText(
    standing,
    `${label}: ${metric}`,
    `since ${dateTime(from)}`,
    `${machine}, ${track}`,
  );
}

/**
 * Returns the place of a level on the colour scale, from -1 for much faster to 1 for much slower.
 * @param {number} slowdown
 */
function depth(slowdown) {
  const share = Math.log(slowdown) / Math.log(DEEPEST_FACTOR);
  return Math.sign(share) * Math.min(1, Math.abs(share)) ** (2 / 3);
}

/**
 * @param {Canvas} canvas
 * @param {number} mapWidth
 * @param {number} mapHeight
 */
function colours(canvas, mapWidth, mapHeight) {
  const ticks = [
    { slowdown: 1 / DEEPEST_FACTOR, text: `${DEEPEST_FACTOR}× faster` },
    { slowdown: 1, text: mapWidth < WIDE_MAP ? "" : "as at first" },
    { slowdown: DEEPEST_FACTOR, text: `${DEEPEST_FACTOR}× slower` },
  ];
  return {
    zmin: -1,
    zmax: 1,
    colorscale: [canvas.good, canvas.grid, canvas.bad].map((colour, index) => [index / 2, colour]),
    colorbar: {
      orientation: "h",
      y: -42 / mapHeight,
      yanchor: "top",
      ypad: 0,
      len: 0.85,
      thickness: 8,
      outlinewidth: 0,
      tickangle: 0,
      tickfont: { size: 11 },
      tickvals: ticks.map(({ slowdown }) => depth(slowdown)),
      ticktext: ticks.map(({ text }) => text),
    },
  };
}

/**
 * @param {Canvas} canvas
 * @param {number} rowBelow
 * @returns {Shape}
 */
function divider(canvas, rowBelow) {
  const y = rowBelow - 0.5;
  const line = { color: canvas.surface, width: 2 };
  return { type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y, line };
}

/**
 * @param {Canvas} canvas
 * @param {Api["TimelineEntry"][]} entries
 * @param {import("./history-scales.js").XScale} xScale
 */
function entryNumbers(canvas, entries, xScale) {
  const labels = entries
    .toSorted((first, second) => first.rank - second.rank)
    .map((entry) => ({
      entry,
      centre: xScale.pixelOf(entry),
      width: textWidth(canvas, String(entry.rank), "bold") + 10,
    }));
  return inLanes(labels, xScale.length, MOST_LANES);
}

/**
 * Draws the line from an entry's number down to the map.
 * @param {Canvas} canvas
 * @param {string | number} x
 * @param {number} lane
 * @param {number} mapHeight
 * @returns {Shape}
 */
function pointer(canvas, x, lane, mapHeight) {
  const y1 = 1 + (lane * LANE_HEIGHT + 6) / mapHeight;
  const line = { color: canvas.border, width: 1 };
  return { type: "line", yref: "paper", x0: x, x1: x, y0: 1, y1, line };
}

/**
 * @param {Canvas} canvas
 * @param {ReturnType<typeof entryNumbers>[number]} number
 * @param {import("./history-scales.js").XScale} xScale
 * @returns {Annotation}
 */
function numberLabel(canvas, { entry, lane, shift }, xScale) {
  const lines = entry.families.map(
    ({ change, common }) => `${change}: ${common.replaceAll("`", "")}`,
  );
  return {
    text: `<b>${entry.rank}</b>`,
    hovertext: hoverText(dateTime(entry.at), ...lines),
    x: xScale.positionOf(entry),
    xanchor: "center",
    xshift: shift,
    y: 1,
    yref: "paper",
    yanchor: "bottom",
    yshift: lane * LANE_HEIGHT + 4,
    showarrow: false,
    font: { color: canvas.text, size: 11 },
    bgcolor: canvas.surface,
    bordercolor: canvas.border,
    borderpad: 1,
  };
}
