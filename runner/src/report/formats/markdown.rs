//! For a pull request.

use itertools::Itertools;

use super::grid::{Page, Tone};
use crate::base::text::plain;

pub(super) fn write(page: &Page) -> String {
    let mut text = format!("### {}\n\n{}\n", escape(&page.title), escape(&page.answer));
    for grid in &page.grids {
        let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
        text += &format!("\n**{}**\n\n", escape(&grid.title));
        text += &line(grid.header.iter().map(|name| escape(name)).collect());
        text += &line(vec!["---".into(); grid.header.len()]);
        for row in &grid.rows {
            let cell = |cell: &String| {
                if row.tone == Tone::Bad && !cell.is_empty() {
                    format!("**{}**", escape(cell))
                } else {
                    escape(cell)
                }
            };
            text += &line(row.cells.iter().map(cell).collect());
        }
    }
    let notes = page
        .notes
        .iter()
        .map(|note| format!("- {}\n", escape(note)))
        .join("");
    if notes.is_empty() {
        text
    } else {
        format!("{text}\n{notes}")
    }
}

/// No markup, no link and no mention. A word joiner stops the last two, which escapes do not.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in plain(text)
        .trim()
        .replace("://", ":\u{2060}//")
        .replace("www.", "www\u{2060}.")
        .chars()
    {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@\u{2060}",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}
