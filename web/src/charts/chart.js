// The element that holds a chart. The library is loaded only once a chart is on the page.

import { Problem } from "../core/api.js";
import { h } from "../core/dom.js";
import { go } from "../core/router.js";
import { button } from "../ui/controls.js";
import { act } from "../ui/feedback.js";
import { canvasOf, dressed } from "./style.js";

/** A saved PNG has this many pixels for each one on the page. */
const PNG_SCALE = 2;

/** @type {Promise<Window["Plotly"]> | undefined} */
let loading;

function library() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.head.appendChild(document.createElement("script"));
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = undefined;
      reject(new Problem({ detail: "The charts could not be loaded.", help: "Reload the page." }));
    };
    script.src = "assets/plotly.js";
  });
  return loading;
}

class Chart extends HTMLElement {
  /** @type {((canvas: Canvas) => Figure) | undefined} */
  #make;
  #drawn = "";
  #plot = document.createElement("div");
  #sizes = new ResizeObserver(() => requestAnimationFrame(() => this.#draw()));
  #isLinked = false;

  /** @param {(canvas: Canvas) => Figure} make */
  set figure(make) {
    this.#make = make;
    queueMicrotask(() => this.#draw());
  }

  connectedCallback() {
    this.append(this.#plot);
    this.#sizes.observe(this);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    window.Plotly?.purge(this.#plot);
    this.#drawn = "";
    this.#isLinked = false;
  }

  /** The page is drawn at every tick of progress, and a chart only when it would differ. */
  #draw() {
    if (!this.#make || !this.isConnected || this.clientWidth === 0) return;
    const canvas = canvasOf(this);
    const figure = dressed(this.#make(canvas), canvas);
    const text = JSON.stringify(figure);
    if (text === this.#drawn) return;
    this.#drawn = text;
    this.style.height = `${figure.layout.height}px`;
    act(async () => {
      const plotly = await library();
      if (text !== this.#drawn) return;
      const config = { displayModeBar: false, showTips: false, showAxisRangeEntryBoxes: false };
      this.#link(await plotly.react(this.#plot, figure.data, figure.layout, config));
    });
  }

  /** A mark's `customdata`, or an annotation's `name`, is where a click on it leads. @param {import("plotly.js").PlotlyHTMLElement} plot */
  #link(plot) {
    if (this.#isLinked || !this.isConnected) return;
    this.#isLinked = true;
    const follow = (/** @type {unknown} */ target) => typeof target === "string" && go(target);
    plot.on("plotly_click", ({ points }) => follow(points[0].customdata));
    plot.on("plotly_clickannotation", ({ annotation }) => follow(Reflect.get(annotation, "name")));
    plot.on("plotly_hover", ({ points }) =>
      this.classList.toggle("linked", !!points[0].customdata),
    );
    plot.on("plotly_unhover", () => this.classList.remove("linked"));
  }

  /** @param {"svg" | "png"} format @param {string} filename */
  async save(format, filename) {
    const { clientWidth: width, clientHeight: height } = this;
    const options = { format, filename, width, height, scale: format === "png" ? PNG_SCALE : 1 };
    await (await library()).downloadImage(this.#plot, options);
  }
}

customElements.define("ranksweep-chart", Chart);

/**
 * @param {string} title Names it for screen readers and saved files, and is unique in its view.
 * @param {(canvas: Canvas) => Figure} figure
 * @param {Child} [caption]
 */
export function chart(title, figure, caption) {
  const save = (/** @type {"svg" | "png"} */ format) => {
    const own = () =>
      [...document.querySelectorAll("ranksweep-chart")].find((each) => each.ariaLabel === title);
    const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-");
    const text = format.toUpperCase();
    return button(text, () => /** @type {Chart} */ (own()).save(format, name), {
      icon: "download",
      look: "quiet",
      label: `Save as ${text}`,
    });
  };
  return h(
    "figure",
    h("ranksweep-chart", { role: "img", "aria-label": title, keep: true, figure }),
    h("figcaption", h("span.muted", caption), h("span.actions", save("svg"), save("png"))),
  );
}
