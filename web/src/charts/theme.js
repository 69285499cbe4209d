// The page's colours and fonts, as charts use them.

/** Below this many pixels, a chart is laid out for a phone. */
const NARROW_WIDTH = 600;

/** How many `--series-N` colours the style sheet has. */
const SERIES_COLOURS = 7;

/** One for each of those colours, so that colour is never the only sign. */
const SYMBOLS = ["circle", "square", "diamond", "triangle-up", "triangle-down", "pentagon", "star"];

const VIRIDIS = ["#440154", "#3b528b", "#21918c", "#5ec962", "#fde725"];

/**
 * Reads what a chart is drawn for: its element's width, and the theme's font and colours.
 * @param {HTMLElement} element
 */
export function canvasOf(element) {
  const style = getComputedStyle(element);
  const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`);
  return {
    width: element.clientWidth,
    isNarrow: element.clientWidth < NARROW_WIDTH,
    font: style.fontFamily,
    surface: colour("surface"),
    text: colour("text"),
    muted: colour("muted"),
    grid: colour("grid"),
    border: colour("border-strong"),
    good: colour("good"),
    bad: colour("bad"),
    warn: colour("warn"),
    heat: ["best", "middle", "worst"].map((name) => colour(`heat-${name}`)),
    series: Array.from({ length: SERIES_COLOURS }, (_, index) => colour(`series-${index + 1}`)),
  };
}

/** @typedef {ReturnType<typeof canvasOf>} Canvas */

/**
 * Makes a colour partly transparent.
 * @param {string} colour As `#rrggbb`.
 * @param {number} opacity
 */
export function faded(colour, opacity) {
  return `rgba(${rgbChannels(colour).join(",")},${opacity})`;
}

/** @param {string} colour As `#rrggbb`. */
function rgbChannels(colour) {
  return [1, 3, 5].map((offset) => Number.parseInt(colour.slice(offset, offset + 2), 16));
}

/**
 * Returns the colour of a group of marks. A few groups get the theme's hues, and more are spread
 * along the viridis ramp.
 * @param {Canvas} canvas
 * @param {number} groupIndex
 * @param {number} groupCount
 */
export function colourOf(canvas, groupIndex, groupCount) {
  if (groupCount <= SERIES_COLOURS) return canvas.series[groupIndex];
  // The ramp's ends are left out: one vanishes on a dark background, and the other on a light one.
  return viridis(0.15 + (0.75 * groupIndex) / (groupCount - 1));
}

/**
 * Returns a colour of the viridis ramp, as `#rrggbb`.
 * @param {number} share From 0 to 1.
 */
function viridis(share) {
  const position = share * (VIRIDIS.length - 1);
  const below = rgbChannels(VIRIDIS[Math.floor(position)]);
  const above = rgbChannels(VIRIDIS[Math.ceil(position)]);
  const mixed = below.map((channel, index) => channel + (above[index] - channel) * (position % 1));
  const hexPairs = mixed.map((channel) => Math.round(channel).toString(16).padStart(2, "0"));
  return `#${hexPairs.join("")}`;
}

/**
 * Returns the marker symbol of a group of marks.
 * @param {number} groupIndex
 */
export function symbolOf(groupIndex) {
  return SYMBOLS[groupIndex % SYMBOLS.length];
}

/**
 * Gives a figure the theme's look and the canvas's width, and drops its empty traces.
 * @param {Figure} figure
 * @param {Canvas} canvas
 * @returns {Figure}
 */
export function withTheme({ data, layout }, canvas) {
  return {
    data: data.filter(hasMarks).map((trace) => ({ hoverinfo: "text", ...trace })),
    layout: { ...layout, width: canvas.width, template: { layout: defaultLayout(canvas) } },
  };
}

/** @param {Trace} trace */
function hasMarks(trace) {
  const xValues = [...(trace.x ?? [])].flat();
  return xValues.some((x) => x != null);
}

/**
 * @param {Canvas} canvas
 * @returns {Layout}
 */
function defaultLayout(canvas) {
  const font = { family: canvas.font, size: 12, color: canvas.muted };
  /** @type {LayoutAxis} */
  const axis = {
    automargin: true,
    gridcolor: canvas.grid,
    zeroline: false,
    ticks: "outside",
    ticklen: 5,
    tickcolor: canvas.surface,
    linecolor: canvas.border,
    title: { standoff: 10, font },
  };
  return {
    font,
    xaxis: { ...axis, showline: true },
    yaxis: axis,
    paper_bgcolor: canvas.surface,
    plot_bgcolor: canvas.surface,
    hovermode: "closest",
    hoverlabel: {
      bgcolor: canvas.surface,
      bordercolor: canvas.border,
      align: "left",
      font: { ...font, color: canvas.text },
    },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom", font: { color: canvas.text } },
    margin: { l: 10, r: 12, t: 16, b: 10 },
    // On a touch screen, a drag must scroll the page.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  };
}
