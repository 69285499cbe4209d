// Saves a chart as an image that can be understood without the page around it.

import { VNode } from "../core/dom.js";
import { withTheme } from "./theme.js";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** A saved PNG has this many pixels for each one on the page. */
const PNG_SCALE = 2;

/** In pixels. A chart is saved as a desktop shows it, also from a phone. */
const LEAST_WIDTH = 900;
const MARGIN = 16;
const LEGEND_ENTRY_HEIGHT = 20;
const LEGEND_KEY_WIDTH = 60;

/** A legend with more entries stands beside the chart. */
const LONGEST_TOP_LEGEND = 12;

const TITLE_FONT = { size: 17, weight: 600 };
const TEXT_FONT = { size: 12, weight: 400 };
const LINE_SPACING = 1.5;

/**
 * @typedef {object} Description
 * @property {string} title
 * @property {string[]} context Lines that say what is fixed, and where the results come from.
 * @property {string} caption Says what the marks mean.
 */

/** @typedef {{size: number, weight: number}} Font */

/**
 * Gives a caption's text without its links and hints, which only work on the page.
 * @param {Child} caption
 * @returns {string}
 */
export function captionText(caption) {
  if (Array.isArray(caption)) return caption.map(captionText).join("");
  if (!(caption instanceof VNode)) return caption ? String(caption) : "";
  return ["a", "span.hint"].includes(caption.selector) ? "" : captionText(caption.children);
}

/**
 * Draws a chart anew for saving, and returns it as a file's content.
 * @param {{makeFigure: (canvas: Canvas) => Figure, canvas: Canvas, shownLayout?: Layout}} chart
 * @param {Description} description
 * @param {"svg" | "png"} format
 */
export async function chartImage({ makeFigure, canvas: shown, shownLayout }, description, format) {
  const canvas = { ...shown, width: Math.max(shown.width, LEAST_WIDTH), isNarrow: false };
  const figure = withWholeLegend(withTheme(makeFigure(canvas), canvas), canvas);
  keepZoom(figure.layout, shownLayout ?? {});
  const { width = 0, height = 0 } = figure.layout;
  const address = await window.Plotly.toImage(figure, { format: "svg", width, height });
  const markup = decodeURIComponent(address.slice(address.indexOf(",") + 1));
  const plot = new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;
  const framed = withTexts(plot, { width, height }, description, canvas);
  const svg = new Blob([new XMLSerializer().serializeToString(framed)], { type: "image/svg+xml" });
  return format === "svg" ? svg : asPng(svg);
}

/**
 * Makes room for every entry of the legend, which on the page may scroll.
 * @param {Figure} figure
 * @param {Canvas} canvas
 * @returns {Figure}
 */
function withWholeLegend({ data, layout }, canvas) {
  const named = data.filter(({ name, showlegend }) => name && showlegend !== false);
  if (layout.showlegend === false || named.length <= LONGEST_TOP_LEGEND) return { data, layout };
  const nameWidths = named.map(({ name = "" }) => widthOf(name, TEXT_FONT, canvas));
  const width = canvas.width + Math.ceil(Math.max(...nameWidths)) + LEGEND_KEY_WIDTH;
  const height = Math.max(layout.height ?? 0, (named.length + 5) * LEGEND_ENTRY_HEIGHT);
  /** @type {Layout["legend"]} */
  const legend = { orientation: "v", x: 1.01, y: 1, yanchor: "top", tracegroupgap: 0 };
  return { data, layout: { ...layout, width, height, legend } };
}

/**
 * Gives a layout the ranges to which the user has zoomed on the page.
 * @param {Layout} layout
 * @param {Layout} shownLayout
 */
function keepZoom(layout, shownLayout) {
  for (const [name, axis] of Object.entries(layout)) {
    /** @type {LayoutAxis | undefined} */
    const shownAxis = /^[xy]axis/.test(name) ? Reflect.get(shownLayout, name) : undefined;
    if (shownAxis?.autorange !== false) continue;
    Reflect.set(layout, name, { ...Object(axis), range: shownAxis.range, autorange: false });
  }
}

/**
 * Puts the title and the context above a plot, and the caption below it.
 * @param {Element} plot
 * @param {{width: number, height: number}} size The plot's.
 * @param {Description} description
 * @param {Canvas} canvas
 */
function withTexts(plot, { width, height }, { title, context, caption }, canvas) {
  const svg = svgElement("svg", { "font-family": canvas.font });
  svg.append(svgElement("rect", { width: "100%", height: "100%", fill: canvas.surface }));
  let top = MARGIN;
  /**
   * @param {string} text
   * @param {Font} font
   * @param {string} fill
   */
  const addParagraph = (text, font, fill) => {
    for (const line of wrap(text, width, font, canvas)) {
      const place = { x: MARGIN, y: top + font.size };
      const look = { "font-size": font.size, "font-weight": font.weight, fill };
      svg.appendChild(svgElement("text", { ...place, ...look })).textContent = line;
      top += Math.round(font.size * LINE_SPACING);
    }
  };
  addParagraph(title, TITLE_FONT, canvas.text);
  for (const line of context) addParagraph(line, TEXT_FONT, canvas.muted);
  const plotHolder = svgElement("g", { transform: `translate(${MARGIN} ${top})` });
  svg.appendChild(plotHolder).append(plot);
  top += height + MARGIN / 2;
  addParagraph(caption, TEXT_FONT, canvas.muted);

  const size = { width: width + 2 * MARGIN, height: top + MARGIN };
  svg.setAttribute("width", String(size.width));
  svg.setAttribute("height", String(size.height));
  svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  return svg;
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 */
function svgElement(tag, attributes) {
  const element = document.createElementNS(SVG_NAMESPACE, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

/**
 * Breaks text into lines that fit a width. Characters that XML cannot hold count as spaces.
 * @param {string} text
 * @param {number} width
 * @param {Font} font
 * @param {Canvas} canvas
 */
function wrap(text, width, font, canvas) {
  // A very long word is taken in pieces, so that it can be broken too.
  const words = text.replace(/[\s\p{Cc}]+/gu, " ").match(/\S{1,40} ?/gu) ?? [];
  /** @type {string[]} */
  const lines = [];
  for (const word of words) {
    const fits = lines.length > 0 && widthOf(lines.at(-1) + word, font, canvas) <= width;
    lines.push(fits ? lines.pop() + word : word);
  }
  return lines.map((line) => line.trimEnd());
}

/**
 * @param {string} text
 * @param {Font} font
 * @param {Canvas} canvas
 */
function widthOf(text, { size, weight }, canvas) {
  const context = drawingContext(1, 1);
  context.font = `${weight} ${size}px ${canvas.font}`;
  return context.measureText(text).width;
}

/**
 * @param {number} width
 * @param {number} height
 */
function drawingContext(width, height) {
  const context = new OffscreenCanvas(width, height).getContext("2d");
  return /** @type {OffscreenCanvasRenderingContext2D} */ (context);
}

/** @param {Blob} svg */
async function asPng(svg) {
  const image = new Image();
  image.src = URL.createObjectURL(svg);
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const context = drawingContext(PNG_SCALE * image.width, PNG_SCALE * image.height);
  context.drawImage(image, 0, 0, context.canvas.width, context.canvas.height);
  return context.canvas.convertToBlob({ type: "image/png" });
}
