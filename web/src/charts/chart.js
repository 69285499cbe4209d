// The element that holds a chart. Plotly is loaded only once a chart is on the page.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { navigate } from "../core/router.js";
import { button } from "../ui/buttons.js";
import { reportingErrors } from "../ui/messages.js";
import { canvasOf, withTheme } from "./theme.js";

/** A saved PNG has this many pixels for each one on the page. */
const PNG_SCALE = 2;

/** @type {Promise<Window["Plotly"]> | undefined} */
let pendingPlotly;

/** Loads Plotly, once. If that fails, the next call tries again. */
function loadPlotly() {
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
   * Downloads the chart as an image.
   * @param {"svg" | "png"} format
   * @param {string} filename
   */
  async save(format, filename) {
    const { clientWidth: width, clientHeight: height } = this;
    const scale = format === "png" ? PNG_SCALE : 1;
    const plotly = await loadPlotly();
    await plotly.downloadImage(this.#plot, { format, filename, width, height, scale });
  }
}

customElements.define("ranksweep-chart", Chart);

/**
 * Draws a chart, with its caption and the buttons that save it.
 * @param {string} title Names the chart for screen readers and saved files. It must be unique in
 *   its view.
 * @param {(canvas: Canvas) => Figure} makeFigure Is called again when the width or the theme
 *   changes.
 * @param {Child} [caption]
 */
export function chart(title, makeFigure, caption) {
  const saveButtons = h("span.actions", saveButton(title, "svg"), saveButton(title, "png"));
  return h(
    "figure",
    h("ranksweep-chart", { role: "img", "aria-label": title, keep: true, figure: makeFigure }),
    h("figcaption", h("span.muted", caption), saveButtons),
  );
}

/**
 * @param {string} chartTitle
 * @param {"svg" | "png"} format
 */
function saveButton(chartTitle, format) {
  const save = () => {
    const charts = [...document.querySelectorAll("ranksweep-chart")];
    const element = /** @type {Chart} */ (charts.find(({ ariaLabel }) => ariaLabel === chartTitle));
    const filename = chartTitle.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    return element.save(format, filename);
  };
  const formatName = format.toUpperCase();
  return button(formatName, save, {
    icon: "download",
    look: "quiet",
    label: `Save as ${formatName}`,
  });
}
