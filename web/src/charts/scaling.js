// Speed-up and efficiency, against what perfect scaling would give.

import { links } from "../core/router.js";
import { cautions } from "../model/axes.js";
import { figure, percent, times } from "../model/format.js";
import { facets, scaleOf } from "./panels.js";
import { dots } from "./results.js";
import { colourOf, failureMarks, hover, intervalLine, plain } from "./style.js";

/** @typedef {{name: string, points: Api["PointReport"][]}} Curve Its base comes first. */

/**
 * @param {Canvas} canvas
 * @param {{id: number, cores: import("../model/axes.js").Axis, curves: Curve[]}} study
 * @param {"speedup" | "efficiency"} measure
 * @returns {Figure}
 */
export function scalingFigure(canvas, { id, cores, curves }, measure) {
  const scale = scaleOf(cores, false);
  const isSpeedup = measure === "speedup";
  const show = isSpeedup ? times : percent;
  const href = (/** @type {Api["PointReport"]} */ point) => links.point(id, point.key);

  const lines = curves.map(({ name, points }, index) => {
    const estimates = points.map((point) => point.scaling?.[measure] ?? { value: null });
    const color = colourOf(canvas, index, curves.length);
    return {
      ...dots({ color, index, ordered: points, estimates }, true),
      name: plain(name),
      x: points.map(scale.place),
      y: estimates.map(({ value }) => value),
      customdata: points.map(href),
      hovertext: points.map((point) => {
        const own = point.scaling?.[measure];
        return hover(
          point.label,
          own && show(own.value),
          own && intervalLine(own, show),
          ...cautions(point),
        );
      }),
    };
  });
  const bases = new Set(curves.map(({ points }) => scale.place(points[0])));
  const ideals = [...bases].map((base) => {
    const x = cores.values.map(Number).filter((own) => own >= base);
    /** @type {Trace} */
    const line = {
      name: "ideal",
      mode: "lines",
      line: { color: canvas.muted, width: 1.5, dash: "dash" },
    };
    return {
      ...line,
      hoverinfo: /** @type {const} */ ("skip"),
      x,
      y: x.map((own) => (isSpeedup ? own / base : 1)),
    };
  });
  const failed = curves.flatMap(({ points }) => points).filter((point) => point.state === "failed");
  const failures = failed.map((point) => ({
    x: scale.place(point),
    hover: hover(point.label, point.error),
    href: href(point),
  }));

  const isLog = scale.axis(0).type === "log";
  const ticks = [...new Set(ideals.flatMap(({ y }) => y))];
  /** @type {LayoutAxis} */
  const yaxis = isSpeedup
    ? {
        title: { text: "speed-up" },
        ticksuffix: "×",
        tickformat: ".3~g",
        type: isLog ? "log" : "linear",
        tickvals: isLog ? ticks : undefined,
        ticktext: isLog ? ticks.map((tick) => `${Number(figure(tick))}×`) : undefined,
      }
    : { title: { text: "efficiency" }, tickformat: ".0%", rangemode: "tozero" };
  const traces = [...ideals, ...lines, failureMarks(canvas, failures)];
  return facets(canvas, [{ name: "", traces }], scale.axis, yaxis);
}
