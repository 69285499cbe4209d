//! For the terminal.

use comfy_table::{
    Attribute, Cell, Color, ColumnConstraint, ContentArrangement, Table, Width, presets,
};
use itertools::Itertools;

use super::page::{GridRow, Page, Tone};
use crate::base::text::plain;

/// Drawing takes many times the memory of the text, so a long table is drawn in parts.
const ROWS_AT_ONCE: usize = 1000;

/// Writes a page with its answer last, where the eye falls once the command has ended.
pub(super) fn write(page: &Page, styled: bool) -> String {
    let mut paragraphs = vec![plain(&page.title) + "\n"];
    for grid in &page.grids {
        let rows = draw(&grid.header, &grid.rows, styled);
        paragraphs.push(format!("{}\n{rows}", plain(&grid.title)));
    }
    for snippet in &page.snippets {
        let lines = snippet.lines.iter().map(|line| plain(line)).join("\n");
        paragraphs.push(format!("{}\n{lines}\n", plain(&snippet.title)));
    }
    if !page.notes.is_empty() {
        paragraphs.push(page.notes.iter().map(|note| plain(note) + "\n").collect());
    }
    paragraphs.push(plain(&page.answer) + "\n");
    paragraphs.join("\n")
}

/// Lines up any rows of text. With `styled`, the header is bold and the table fits the terminal.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>, styled: bool) -> String {
    let rows = rows.into_iter().map(GridRow::plain).collect_vec();
    draw(header, &rows, styled)
}

fn draw(header: &[impl AsRef<str>], rows: &[GridRow], styled: bool) -> String {
    let headings = header
        .iter()
        .map(|name| Cell::new(plain(name.as_ref())).add_attribute(Attribute::Bold));
    if styled || rows.len() <= ROWS_AT_ONCE {
        return table_of(rows, styled).set_header(headings).trim_fmt() + "\n";
    }
    let parts = || {
        let parts = rows.chunks(ROWS_AT_ONCE).map(|part| table_of(part, false));
        let mut heading = table_of(&[], false);
        heading.add_row(headings.clone());
        std::iter::once(heading).chain(parts)
    };
    let mut widths = vec![0; header.len()];
    for part in parts() {
        for (width, needed) in widths.iter_mut().zip(part.column_max_content_widths()) {
            *width = needed.max(*width);
        }
    }
    let mut text = String::new();
    for mut part in parts() {
        for (column, width) in part.column_iter_mut().zip(&widths) {
            let padded = Width::Fixed(width.saturating_add(column.padding_width()));
            column.set_constraint(ColumnConstraint::Absolute(padded));
        }
        text += &part.trim_fmt();
        text += "\n";
    }
    text
}

fn table_of(rows: &[GridRow], styled: bool) -> Table {
    let mut table = Table::new();
    table.load_style(presets::NOTHING);
    if styled {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    } else {
        table.force_no_tty();
    }
    for row in rows {
        table.add_row(row.cells.iter().map(|text| cell(text, row.tone)));
    }
    table
}

fn cell(text: &str, tone: Tone) -> Cell {
    let cell = Cell::new(plain(text));
    match tone {
        Tone::Plain => cell,
        Tone::Good => cell.fg(Color::DarkCyan),
        Tone::Bad => cell.fg(Color::DarkRed),
    }
}
