// Sibling series over time, in one chart.

import { links } from "../core/router.js";
import { dateTime, quantity } from "../model/format.js";
import { countedValue } from "../model/results.js";
import { clipApart } from "../model/shortening.js";
import { HISTORY_HEIGHT, straySymbol } from "./history.js";
import { changeMarks } from "./history-events.js";
import { timeScale, valueScale } from "./history-scales.js";
import { escapeMarkup, hoverText } from "./text.js";
import { colourOf, symbolOf } from "./theme.js";

const NAME_CHARACTERS = 32;

/** @typedef {{name: string, history: Api["History"]}} Layer */

/**
 * Draws a line for each series. The changes that are marked are those of the page's own series.
 * @param {Canvas} canvas
 * @param {Api["History"]} own
 * @param {Layer[]} layers The own series is among them.
 * @param {import("./history-scales.js").ValueOptions} options
 * @returns {Figure}
 */
export function overlayFigure(canvas, own, layers, options) {
  const histories = layers.map(({ history }) => history);
  const observations = histories.flatMap((history) => history.observations);
  const moments = observations.map(({ at }) => at);
  const xScale = timeScale(moments, canvas);
  const yScale = valueScale(histories, options);
  const changes = changeMarks(canvas, own, xScale);
  const isCrowded = own.observations.length > canvas.width / 12;
  const markSize = isCrowded ? 2.5 : 6;

  const shortNames = clipApart(
    layers.map(({ name }) => name),
    NAME_CHARACTERS,
  );

  const data = layers.map(({ name, history }, index) => {
    const { id, unit } = history.series;
    const counted = history.observations.filter((run) => countedValue(run) != null);
    const values = counted.map(({ value }) => Number(value));
    const strays = values.map((value) => straySymbol(value, yScale));
    const color = colourOf(canvas, index, layers.length);
    const isOwn = id === own.series.id;
    const shownName = escapeMarkup(shortNames[index]);
    return /** @type {Trace} */ ({
      name: isOwn ? `<b>${shownName}</b>` : shownName,
      mode: "lines+markers",
      x: counted.map(xScale.positionOf),
      y: values.map(yScale.heightOf),
      line: { color, width: isOwn ? 2.2 : 1.1 },
      marker: {
        color,
        opacity: 1,
        line: { color, width: 1 },
        symbol: strays.map((symbol) => symbol ?? symbolOf(index)),
        size: strays.map((symbol) => (symbol ? 10 : markSize)),
      },
      customdata: counted.map(() => links.series(id)),
      hovertext: counted.map(({ value, at }) =>
        hoverText(quantity(value, unit), name, dateTime(at)),
      ),
    });
  });
  return {
    data,
    layout: {
      height: HISTORY_HEIGHT + changes.headroom,
      showlegend: true,
      // Plotly keeps the user's zoom while this stays the same.
      uirevision: JSON.stringify([histories.map(({ series }) => series.id), options]),
      xaxis: xScale.axis,
      yaxis: { ...yScale.axis, domain: changes.valueDomain },
      shapes: changes.shapes,
      annotations: changes.annotations,
    },
  };
}
