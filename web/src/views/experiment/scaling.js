import { chart } from "../../charts/chart.js";
import { scalingFigure } from "../../charts/scaling.js";
import { h } from "../../core/dom.js";
import { makeAxis } from "../../model/axes.js";
import { interval, MISSING, percent, times } from "../../model/format.js";
import { card, empty } from "../../ui/layout.js";
import { longTable } from "../../ui/table.js";
import { chosenSweep, pointLink, pointState } from "./results.js";

/** @param {Api["PointReport"]} point */
const coresOf = (point) => point.ranks * (point.threads ?? 1);

/** @param {Api["Report"]} report */
export function scalingTab(report) {
  const { sweep, control } = chosenSweep(report, ({ scaling }) => scaling);
  const choices = control && h("div.controls", control);
  if (!sweep.points.some(({ scaling }) => scaling)) {
    const advice = "A curve needs a result on its fewest cores to start from.";
    return [choices, h("div.card", empty("No speed-up is known.", advice))];
  }
  const byBase = Map.groupBy(
    sweep.points.toSorted((a, b) => coresOf(a) - coresOf(b)),
    (point) => point.scaling_base,
  );
  const lines = [...byBase.values()];
  const fixedAlongCurves = sweep.axes.filter((axis) =>
    lines.every((points) => points.every((point) => axis.of(point) === axis.of(points[0]))),
  );
  const curves = lines.map((points) => ({
    points,
    name:
      fixedAlongCurves.map((axis) => `${axis.name}=${axis.show(axis.of(points[0]))}`).join(" ") ||
      "measured",
  }));
  const study = { id: report.id, curves, cores: makeAxis("cores", coresOf, sweep.points) };
  const work =
    sweep.outline.scaling === "weak" ? "the work grows with the cores" : "the work stays the same";
  return [
    choices,
    h(
      "div.columns",
      card(
        "Speed-up",
        chart(
          `${report.name}: speed-up`,
          (canvas) => scalingFigure(canvas, study, "speedup"),
          `Over the fewest cores; ${work}.`,
        ),
      ),
      card(
        "Efficiency",
        chart(
          `${report.name}: efficiency`,
          (canvas) => scalingFigure(canvas, study, "efficiency"),
          "The speed-up as a share of the ideal.",
        ),
      ),
    ),
    card("Points", scalingTable(report, lines.flat())),
  ];
}

/** @param {Api["Report"]} report @param {Api["PointReport"][]} points */
function scalingTable(report, points) {
  /** @param {string} title @param {"speedup" | "efficiency"} measure @param {(value: number) => string} show @returns {import("../../ui/table.js").Column<Api["PointReport"]>} */
  const column = (title, measure, show) => ({
    title,
    sort: ({ scaling }) => scaling?.[measure].value,
    cell: ({ scaling }) =>
      scaling
        ? h(
            "div.row.tight",
            h("strong", show(scaling[measure].value)),
            scaling.ideal > 1 && h("span.muted", interval(scaling[measure], show)),
          )
        : MISSING,
  });
  return longTable(
    "Scaling",
    [
      { title: "Point", cell: (point) => pointLink(report, point) },
      { title: "Cores", look: "number", cell: coresOf, sort: coresOf },
      column("Speed-up", "speedup", times),
      column("Efficiency", "efficiency", percent),
      { title: "State", cell: pointState },
    ],
    points,
  );
}
