//! For the terminal.

use comfy_table::{Attribute, Cell, Color, ContentArrangement, Table, presets};
use itertools::Itertools;

use super::grid::{Page, Row, Tone};
use crate::base::text::plain;

pub(super) fn write(page: &Page, styled: bool) -> String {
    let grids = page.grids.iter().map(|grid| {
        format!(
            "{}\n{}",
            plain(&grid.title),
            draw(&grid.header, &grid.rows, styled)
        )
    });
    let notes = page
        .notes
        .iter()
        .map(|note| plain(note) + "\n")
        .collect::<String>();
    let parts = [plain(&page.title) + "\n"]
        .into_iter()
        .chain(grids)
        .chain([notes, plain(&page.answer) + "\n"]);
    parts.filter(|part| !part.is_empty()).join("\n")
}

/// Any rows of text, lined up.
pub fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>, styled: bool) -> String {
    draw(
        header,
        &rows
            .into_iter()
            .map(|cells| Row {
                cells,
                ..Row::default()
            })
            .collect_vec(),
        styled,
    )
}

fn draw(header: &[impl AsRef<str>], rows: &[Row], styled: bool) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(
        header
            .iter()
            .map(|name| Cell::new(plain(name.as_ref())).add_attribute(Attribute::Bold)),
    );
    if styled {
        table.set_content_arrangement(ContentArrangement::Dynamic);
    } else {
        table.force_no_tty();
    }
    for row in rows {
        table.add_row(row.cells.iter().map(|text| Cell::new(plain(text))).map(
            |cell| match row.tone {
                Tone::Plain => cell,
                Tone::Good => cell.fg(Color::DarkCyan),
                Tone::Bad => cell.fg(Color::DarkRed),
            },
        ));
    }
    table.trim_fmt() + "\n"
}
