// Inside one point: its launches, and the iterations of one launch.

import { hrefWith } from "../core/router.js";
import { quantity } from "../model/format.js";
import { present } from "../model/results.js";
import { faded, failureMarks, hover, quantityAxis, railAxis, rule, wantsLog } from "./style.js";

const HEIGHT = 280;

/** With more samples, only their line is drawn. */
const MOST_DOTS = 100;

/** @param {string} title @param {number} last @returns {LayoutAxis} */
function countingAxis(title, last) {
  const room = Math.max(0.5, last / 50);
  return {
    title: { text: title },
    showgrid: false,
    range: [1 - room, last + room],
    dtick: last <= 12 ? 1 : undefined,
  };
}

/**
 * Every launch as a dot, over the median and its interval.
 * @param {Canvas} canvas
 * @param {Api["Launch"][]} launches
 * @param {Api["MetricInfo"]} metric
 * @param {Api["MetricReport"] | undefined} summary
 * @param {number | undefined} chosen
 * @returns {Figure}
 */
export function launchesFigure(canvas, launches, { name, unit }, summary, chosen) {
  const [color] = canvas.series;
  const marks = launches.map((launch, index) => ({
    launch,
    x: index + 1,
    hover: hover(
      `Launch ${index + 1}`,
      launch.state === "failed" ? launch.error : quantity(launch.values[name], unit),
    ),
    href: hrefWith({ launch: launch.id }),
  }));
  const measured = marks.filter(({ launch }) => name in launch.values);
  const values = measured.map(({ launch }) => launch.values[name]);
  /** @type {Trace} */
  const dots = {
    mode: "markers",
    x: measured.map(({ x }) => x),
    y: values,
    marker: {
      color,
      size: measured.map(({ launch }) => (launch.id === chosen ? 13 : 9)),
      opacity: 1,
      line: {
        color: canvas.text,
        width: measured.map(({ launch }) => (launch.id === chosen ? 2 : 0)),
      },
    },
    hovertext: measured.map((mark) => mark.hover),
    customdata: measured.map(({ href }) => href),
  };
  const shapes = present([summary?.median]).map((median) => rule("y", median, color));
  if (summary?.low != null && summary.high != null) {
    const band = {
      y0: summary.low,
      y1: summary.high,
      fillcolor: faded(color, 0.14),
      line: { width: 0 },
    };
    shapes.push({ ...rule("y", 0, color), ...band, type: "rect", layer: "below" });
  }
  const failures = failureMarks(
    canvas,
    marks.filter(({ launch }) => launch.state === "failed"),
  );
  return {
    // A rail is drawn only over an axis that has a trace.
    data: [measured.length > 0 ? dots : { x: [1], y: [null] }, failures],
    layout: {
      height: measured.length > 0 ? HEIGHT : HEIGHT / 2,
      showlegend: false,
      shapes,
      xaxis: countingAxis("launch", launches.length),
      yaxis: { ...quantityAxis(name, unit, values), visible: measured.length > 0 },
      yaxis2: railAxis(),
    },
  };
}

/** @param {Canvas} canvas @param {Api["Reading"]} reading @param {string} unit @returns {Figure} */
export function samplesFigure(canvas, { name, value, samples = [] }, unit) {
  const [color] = canvas.series;
  return {
    data: [
      {
        mode: samples.length > MOST_DOTS ? "lines" : "lines+markers",
        x: samples.map((_, index) => index + 1),
        y: samples,
        line: { color, width: 1.2 },
        marker: { size: 5 },
        hovertext: samples.map((sample, index) =>
          hover(`Sample ${index + 1}`, quantity(sample, unit)),
        ),
      },
    ],
    layout: {
      height: HEIGHT,
      showlegend: false,
      shapes: present([value]).map((own) => rule("y", own, canvas.muted, "dash")),
      xaxis: countingAxis("sample", samples.length),
      yaxis: { ...quantityAxis(name, unit, samples, wantsLog(samples)), rangemode: "tozero" },
    },
  };
}
