// The element that holds a chart. Plotly is loaded only once a chart is on the page.

import { Problem, saveFile } from "../core/api.js";
import { h } from "../core/dom.js";
import { navigate } from "../core/router.js";
import { button } from "../ui/buttons.js";
import { reportingErrors } from "../ui/messages.js";
import { captionText, chartImage } from "./saving.js";
import { canvasOf, withTheme } from "./theme.js";

/** @type {Promise<Window["Plotly"]> | undefined} */
let pendingPlotly;

/** Loads Plotly, once. If that fails, the next call tries again. */
function loadPlotly() {
  // A snapshot has it in its page.
  if (window.Plotly) return Promise.resolve(window.Plotly);
  pendingPlotly ??= new Promise((resolve, reject) => {
    const script = document.head.appendChild(document.createElement("script"));
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      pendingPlotly = undefined;
      reject(new Problem({ detail: "The charts could not be loaded.", help: "Reload the page." }));
    };
    script.src = "assets/plotly.js";
  });
  return pendingPlotly;
}

class Chart extends HTMLElement {
  /** @type {((canvas: Canvas) => Figure) | undefined} */
  #makeFigure;
  /** The figure that was last drawn, as JSON. */
  #drawnJson = "";
  #plot = document.createElement("div");
  #resizeObserver = new ResizeObserver(() => requestAnimationFrame(() => this.#draw()));
  #hasListeners = false;

  /** @param {(canvas: Canvas) => Figure} makeFigure */
  set figure(makeFigure) {
    this.#makeFigure = makeFigure;
    queueMicrotask(() => this.#draw());
  }

  connectedCallback() {
    this.append(this.#plot);
    this.#resizeObserver.observe(this);
  }

  disconnectedCallback() {
    this.#resizeObserver.disconnect();
    window.Plotly?.purge(this.#plot);
    this.#drawnJson = "";
    this.#hasListeners = false;
  }

  /**
   * Draws the figure, unless it is unchanged. The page is redrawn at every step of an experiment's
   * progress, and Plotly is too slow to follow each time.
   */
  #draw() {
    if (!this.#makeFigure || !this.isConnected || this.clientWidth === 0) return;
    const canvas = canvasOf(this);
    const figure = withTheme(this.#makeFigure(canvas), canvas);
    const figureJson = JSON.stringify(figure);
    if (figureJson === this.#drawnJson) return;
    this.#drawnJson = figureJson;
    this.style.height = `${figure.layout.height}px`;
    reportingErrors(async () => {
      const plotly = await loadPlotly();
      const isSuperseded = figureJson !== this.#drawnJson;
      if (isSuperseded) return;
      const config = { displayModeBar: false, showTips: false, showAxisRangeEntryBoxes: false };
      const plot = await plotly.react(this.#plot, figure.data, figure.layout, config);
      this.#addListeners(plot);
    });
  }

  /**
   * Makes marks and annotations act as links. A mark has its address in `customdata`, and an
   * annotation has it in `name`.
   * @param {import("plotly.js").PlotlyHTMLElement} plot
   */
  #addListeners(plot) {
    if (this.#hasListeners || !this.isConnected) return;
    this.#hasListeners = true;
    const follow = (/** @type {unknown} */ address) => {
      if (typeof address !== "string") return;
      if (/^https?:/.test(address)) window.open(address, "_blank", "noreferrer");
      else navigate(address);
    };
    plot.on("plotly_click", ({ points }) => follow(points[0].customdata));
    plot.on("plotly_clickannotation", ({ annotation }) => follow(Reflect.get(annotation, "name")));
    plot.on("plotly_hover", ({ points }) => {
      const isLink = Boolean(points[0].customdata);
      this.classList.toggle("linked", isLink);
    });
    plot.on("plotly_unhover", () => this.classList.remove("linked"));
  }

  /**
   * Downloads the chart as an image, with the facts that head the page or article that it is in.
   * @param {"svg" | "png"} format
   * @param {import("./saving.js").Description} description
   */
  async save(format, description) {
    if (!this.#makeFigure) return;
    await loadPlotly();
    const header = this.closest("article, main")?.querySelector(".page-header .dotted");
    const facts = [...(header?.children ?? [])].map(({ textContent }) => textContent);
    const context = [...description.context, facts.join(" · ")];
    const shownLayout = Reflect.get(this.#plot, "layout");
    const drawing = { makeFigure: this.#makeFigure, canvas: canvasOf(this), shownLayout };
    const image = await chartImage(drawing, { ...description, context }, format);
    const baseName = description.title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    saveFile(`${baseName}.${format}`, image);
  }
}

customElements.define("ranksweep-chart", Chart);

/**
 * Draws a chart, with its caption and the buttons that save it.
 * @param {string} title Names the chart for screen readers, and heads it when it is saved.
 * @param {(canvas: Canvas) => Figure} makeFigure Is called again when the width or the theme
 *   changes.
 * @param {Child} [caption] Says what the marks mean. A saved chart has it too, apart from its links
 *   and each `hint`.
 * @param {string} [fixed] What all its marks have in common, which a saved chart says.
 */
export function chart(title, makeFigure, caption, fixed = "") {
  const description = { title, context: [fixed], caption: captionText(caption) };
  const saveButtons = [saveButton(description, "svg"), saveButton(description, "png")];
  return h(
    "figure",
    h("ranksweep-chart", { role: "img", "aria-label": title, keep: true, figure: makeFigure }),
    h("figcaption", h("span.muted", caption), h("span.actions", saveButtons)),
  );
}

/**
 * Draws the part of a caption that says what a click does.
 * @param {string} text
 */
export function hint(text) {
  return h("span.hint", " ", text);
}

/**
 * @param {import("./saving.js").Description} description
 * @param {"svg" | "png"} format
 */
function saveButton(description, format) {
  const save = (/** @type {Element} */ pressed) => {
    const element = pressed.closest("figure")?.querySelector("ranksweep-chart");
    return /** @type {Chart} */ (element).save(format, description);
  };
  const formatName = format.toUpperCase();
  return button(formatName, save, {
    icon: "download",
    look: "quiet",
    label: `Save as ${formatName}`,
  });
}
