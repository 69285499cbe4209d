//! One page that needs nothing else: no script, no font and no network.

use html_escape::encode_safe;
use itertools::Itertools;

use super::page::{Grid, GridRow, Page, Snippet, Tone};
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

/// In pixels.
const CHART_WIDTH: f64 = 220.0;

/// The scale spans at least this logarithm, so that tiny differences do not look large.
const LEAST_SPAN: f64 = 0.1;

pub(super) fn write(page: &Page) -> String {
    let title = escape(&page.title);
    let answer = escape(&page.answer);
    let tables = page.grids.iter().map(table).join("");
    let snippet = |snippet: &Snippet| {
        let lines = snippet.lines.iter().map(|line| escape(line)).join("\n");
        let title = escape(&snippet.title);
        format!("<h2>{title}</h2>\n<div tabindex=\"0\"><pre>{lines}</pre></div>\n")
    };
    let snippets = page.snippets.iter().map(snippet).join("");
    let notes = page
        .notes
        .iter()
        .map(|note| format!("<p>{}</p>\n", escape(note)))
        .join("");
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>{STYLE}</style>
<main>
<h1>{title}</h1>
<p class="answer">{answer}</p>
{tables}{snippets}{notes}</main>
</html>
"#
    )
}

fn escape(text: &str) -> String {
    encode_safe(&plain(text)).into()
}

/// Writes a grid. Each row ends in a drawing of the value and the interval that its cells give.
fn table(grid: &Grid) -> String {
    let scale = LogScale::spanning(&grid.rows);
    let header = grid
        .header
        .iter()
        .map(String::as_str)
        .chain(scale.map(|_| "log scale"))
        .map(|name| format!("<th>{}</th>", escape(name)))
        .join("");
    let rows = grid.rows.iter().map(|row| table_row(row, scale)).join("");
    format!(
        "<h2>{}</h2>\n<div tabindex=\"0\"><table>\n<tr>{header}</tr>\n{rows}</table></div>\n",
        escape(&grid.title),
    )
}

fn table_row(row: &GridRow, scale: Option<LogScale>) -> String {
    let class = match row.tone {
        Tone::Plain => "",
        Tone::Good => r#" class="good""#,
        Tone::Bad => r#" class="bad""#,
    };
    let drawing = scale.map(|scale| scale.draw(row).unwrap_or_default());
    let cells = row.cells.iter().map(|cell| escape(cell)).chain(drawing);
    let cells = cells.map(|cell| format!("<td>{cell}</td>")).join("");
    format!("<tr{class}>{cells}</tr>\n")
}

/// The logarithms of the ends of a scale that the rows of a grid share.
#[derive(Clone, Copy)]
struct LogScale {
    left: f64,
    right: f64,
}

impl LogScale {
    /// `None` if no row has anything to draw.
    fn spanning(rows: &[GridRow]) -> Option<Self> {
        let logarithms = rows.iter().filter_map(logarithms).flatten();
        let (left, right) = logarithms.minmax().into_option()?;
        Some(Self { left, right })
    }

    fn draw(self, row: &GridRow) -> Option<String> {
        let span = (self.right - self.left).max(LEAST_SPAN);
        let [low, value, high] =
            logarithms(row)?.map(|logarithm| (logarithm - self.left) / span * CHART_WIDTH);
        Some(format!(
            "<svg width=\"{CHART_WIDTH}\" height=\"12\" aria-hidden=\"true\">\
             <path d=\"M{low:.1} 6H{high:.1}\" stroke-width=\"2\"/>\
             <circle cx=\"{value:.1}\" cy=\"6\" r=\"3.5\"/></svg>"
        ))
    }
}

/// The logarithms of a row's low end, value and high end, if all are above zero.
fn logarithms(row: &GridRow) -> Option<[f64; 3]> {
    let Estimate { value, low, high } = row.estimate?;
    let low = low.unwrap_or(value);
    let high = high.unwrap_or(value);
    (low > 0.0).then(|| [low, value, high].map(f64::ln))
}
