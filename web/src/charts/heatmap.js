// One metric over two axes.

import { links } from "../core/router.js";
import { cautions, groups } from "../model/axes.js";
import { quantity } from "../model/format.js";
import { extent } from "../model/results.js";
import { facets, scaleOf } from "./panels.js";
import { describe, medians } from "./results.js";
import { failureMarks, metricTitle, plain } from "./style.js";

/** In pixels: a smaller cell has no room for its figure. */
const LABELLED_CELL = { width: 64, height: 20 };
const PLOT_HEIGHT = 280;
const COLOUR_TICKS = 5;

/** The colours cover at least this factor, so that noise does not fill the whole scale. */
const LEAST_RANGE = 1.2;

/**
 * The encoding's colour axis gives the rows.
 * @param {Canvas} canvas
 * @param {import("../model/axes.js").Encoding & {colour: import("../model/axes.js").Axis}} encoding
 * @param {import("./results.js").Shown} shown
 * @returns {Figure}
 */
export function heatMapFigure(canvas, { x, colour: y, facet, points }, { id, metric, isLog }) {
  const [across, down] = [scaleOf(x, true), scaleOf(y, true)];
  const level = (/** @type {number} */ value) => (isLog ? Math.log(value) : value);
  const [least, most] = extent(medians(points, metric.name));
  const reach = metric.better === "lower" ? least * LEAST_RANGE : most / LEAST_RANGE;
  const [zmin, zmax] = extent([least, most, reach].map(level));
  const ticks = Array.from(
    { length: COLOUR_TICKS },
    (_, at) => zmin + ((zmax - zmin) * at) / (COLOUR_TICKS - 1),
  );
  const panelsAcross = canvas.isNarrow ? 1 : (facet?.values.length ?? 1);
  const hasRoom =
    canvas.width / panelsAcross / (x.values.length + 1) >= LABELLED_CELL.width &&
    PLOT_HEIGHT / y.values.length >= LABELLED_CELL.height;

  const panels = groups(points, facet).map(({ name, points: own }, index) => {
    /** @template T @param {(point: Api["PointReport"], median: number) => T} read @param {T} blank */
    const cells = (read, blank) => {
      const grid = y.values.map(() => x.values.map(() => blank));
      for (const point of own) {
        const median = point.metrics[metric.name]?.median;
        if (median != null) grid[down.place(point)][across.place(point)] = read(point, median);
      }
      return grid;
    };
    const map = {
      type: "heatmap",
      x: x.values.map((_, at) => at),
      y: y.values.map((_, at) => at),
      z: cells((_, median) => level(median), /** @type {number | null} */ (null)),
      text: cells((_, median) => plain(quantity(median, metric.unit)), ""),
      texttemplate: hasRoom ? "%{text}" : "",
      textfont: { size: 12 },
      hovertext: cells((point) => describe(point, metric), ""),
      customdata: cells((point) => links.point(id, point.key), ""),
      hoverongaps: false,
      zmin,
      zmax,
      xgap: hasRoom ? 2 : 0,
      ygap: hasRoom ? 2 : 0,
      colorscale: canvas.heat.map((colour, at) => [at / (canvas.heat.length - 1), colour]),
      reversescale: metric.better === "higher",
      showscale: index === 0,
      colorbar: {
        title: { text: plain(metricTitle(metric.name, metric.better)), side: "right" },
        thickness: 12,
        outlinewidth: 0,
        tickvals: ticks,
        ticktext: ticks.map((tick) => plain(quantity(isLog ? Math.exp(tick) : tick, metric.unit))),
      },
    };
    const failed = own.filter((point) => point.state === "failed");
    const failures = failed.map((point) => ({
      x: across.place(point),
      hover: describe(point, metric),
      href: links.point(id, point.key),
    }));
    const doubtful = own.filter((point) => cautions(point).length > 0);
    /** @type {Trace[]} */
    const traces = [
      /** @type {never} */ (map),
      {
        ...failureMarks(canvas, failures),
        mode: "markers",
        y: failed.map(down.place),
        yaxis: undefined,
      },
      {
        name: "noisy or oversubscribed",
        mode: "markers",
        x: doubtful.map((point) => across.place(point) + (hasRoom ? 0.42 : 0)),
        y: doubtful.map(down.place),
        marker: { color: "#ffffff", size: 6, line: { color: "#000000", width: 1 } },
        hoverinfo: "skip",
      },
    ];
    return { name, traces };
  });
  return facets(canvas, panels, across.axis, down.axis(2 * PLOT_HEIGHT));
}
