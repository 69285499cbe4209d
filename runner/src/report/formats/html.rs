//! One page that needs nothing else: no script, no font and no network.

use html_escape::encode_safe;
use itertools::Itertools;

use super::grid::{Grid, Page, Tone};
use crate::base::text::plain;
use crate::stats::Estimate;

const STYLE: &str = "
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem } h2 { font-size: 1.05rem; margin-top: 2rem } .answer { font-size: 1.15rem }
div { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .8rem; text-align: left; border-bottom: 1px solid #8884 }
.bad { color: light-dark(#b03a00, #ff9d66) } .good { color: light-dark(#005f99, #6cc0f5) }
svg { display: block; stroke: currentColor; fill: currentColor; overflow: visible }";

const CHART_WIDTH: f64 = 220.0;

pub(super) fn write(page: &Page) -> String {
    let (title, answer) = (escape(&page.title), escape(&page.answer));
    let notes = page
        .notes
        .iter()
        .map(|note| format!("<p>{}</p>\n", escape(note)))
        .join("");
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>{STYLE}</style>\n<main>\n<h1>{title}</h1>\n<p class=\"answer\">{answer}</p>\n{}{notes}</main>\n</html>\n",
        page.grids.iter().map(table).join("")
    )
}

fn escape(text: &str) -> String {
    encode_safe(&plain(text)).into()
}

/// Each row ends in its value and interval, drawn on a logarithmic scale that the rows share.
fn table(grid: &Grid) -> String {
    let ends = |estimate: Estimate| {
        [
            estimate.low.unwrap_or(estimate.value),
            estimate.value,
            estimate.high.unwrap_or(estimate.value),
        ]
    };
    let drawable = |estimate: &Estimate| ends(*estimate)[0] > 0.0;
    let scale = grid
        .rows
        .iter()
        .filter_map(|row| row.estimate)
        .filter(drawable)
        .flat_map(ends)
        .map(f64::ln)
        .minmax()
        .into_option();
    let chart = |estimate: Option<Estimate>| {
        let ((least, most), estimate) = scale.zip(estimate.filter(drawable))?;
        let [low, value, high] =
            ends(estimate).map(|end| (end.ln() - least) / (most - least).max(0.1) * CHART_WIDTH);
        Some(format!(
            "<svg width=\"{CHART_WIDTH}\" height=\"12\" aria-hidden=\"true\"><path d=\"M{low:.1} 6H{high:.1}\" stroke-width=\"2\"/><circle cx=\"{value:.1}\" cy=\"6\" r=\"3.5\"/></svg>"
        ))
    };
    let header = grid
        .header
        .iter()
        .map(String::as_str)
        .chain(scale.map(|_| "log scale"))
        .map(|name| format!("<th>{}</th>", escape(name)))
        .join("");
    let mut rows = grid.rows.iter().map(|row| {
        let class = match row.tone {
            Tone::Plain => "",
            Tone::Good => " class=\"good\"",
            Tone::Bad => " class=\"bad\"",
        };
        let cells = row
            .cells
            .iter()
            .map(|cell| escape(cell))
            .chain(scale.map(|_| chart(row.estimate).unwrap_or_default()));
        format!(
            "<tr{class}>{}</tr>\n",
            cells.map(|cell| format!("<td>{cell}</td>")).join("")
        )
    });
    format!(
        "<h2>{}</h2>\n<div tabindex=\"0\"><table>\n<tr>{header}</tr>\n{}</table></div>\n",
        escape(&grid.title),
        rows.join("")
    )
}
