//! Tables for a paper, to be read with `\input`. They need the package `booktabs`.

use itertools::Itertools;

use super::latex_text::{comment, escape_prose};
use super::page::{Grid, GridRow, Page};
use crate::base::text::clip;

/// A longer grid becomes several tables, since a table cannot go on to the next page.
const ROWS_PER_TABLE: usize = 40;

/// A column with a longer text is wrapped.
const UNWRAPPED_CHARS: usize = 48;

/// With more, a row could outgrow what TeX can measure.
const CELL_CHARS: usize = 400;

/// Sets box 0, and shrinks it to the line's width if the document has loaded `graphicx`.
const SET_BOX: &str = r"\ifdefined\resizebox
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{\usebox0}\else\usebox0\fi";

/// Writes a table for each grid. The title, the answer and the notes are comments, for the caption.
pub(super) fn write(page: &Page) -> String {
    let mut text =
        comment(r"Needs \usepackage{booktabs}. With graphicx too, wide tables shrink to fit.");
    for line in [&page.title, &page.answer].into_iter().chain(&page.notes) {
        text += &comment(line);
    }
    for snippet in &page.snippets {
        for line in [&snippet.title].into_iter().chain(&snippet.lines) {
            text += &comment(line);
        }
    }
    // A table that stands alone is named by the paper's caption.
    let has_titles = page.grids.len() > 1;
    for grid in &page.grids {
        text += &comment(&grid.title);
        for rows in grid.rows.chunks(ROWS_PER_TABLE) {
            text += &table(grid, rows, has_titles);
        }
    }
    text
}

fn table(grid: &Grid, rows: &[GridRow], has_title: bool) -> String {
    let columns = (0..grid.header.len()).map(|column| column_type(rows, column));
    let columns = columns.collect::<String>();
    let title = if has_title {
        title_row(grid)
    } else {
        String::new()
    };
    let header = line(&grid.header);
    let body = rows.iter().map(|row| line(&row.cells)).join("");
    format!(
        r"\begingroup\small\sbox0{{%
\begin{{tabular}}{{{columns}}}
\toprule
{title}{header}\midrule
{body}\bottomrule
\end{{tabular}}}}%
\noindent{SET_BOX}
\par\endgroup\medskip
"
    )
}

fn title_row(grid: &Grid) -> String {
    let width = grid.header.len();
    let title_type = text_type([grid.title.as_str()].into_iter(), 2 * UNWRAPPED_CHARS);
    let title = cell(&grid.title);
    format!("\\multicolumn{{{width}}}{{{title_type}}}{{{title}}} \\\\\n\\midrule\n")
}

/// Figures stand at the right of their column, and text at the left.
fn column_type(rows: &[GridRow], column: usize) -> String {
    let cells = rows.iter().map(|row| row.cells[column].as_str());
    let is_figure = |cell: &str| cell.starts_with(|first: char| "+-0123456789".contains(first));
    let is_short = |cell: &str| cell.chars().count() <= UNWRAPPED_CHARS;
    if column > 0 && cells.clone().any(is_figure) && cells.clone().all(is_short) {
        "r".into()
    } else {
        text_type(cells, UNWRAPPED_CHARS)
    }
}

fn text_type<'a>(mut cells: impl Iterator<Item = &'a str>, most_chars: usize) -> String {
    if cells.any(|cell| cell.chars().count() > most_chars) {
        // A character is about half an em wide.
        format!("p{{{}em}}", most_chars / 2)
    } else {
        "l".into()
    }
}

fn line(cells: &[String]) -> String {
    format!("{} \\\\\n", cells.iter().map(|text| cell(text)).join(" & "))
}

fn cell(text: &str) -> String {
    escape_prose(&clip(text, CELL_CHARS))
}
