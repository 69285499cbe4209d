//! For a pull request.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

use super::page::{Grid, GridRow, Page, Tone};
use crate::base::text::plain;

pub(super) fn write(page: &Page) -> String {
    let mut text = format!("### {}\n\n{}\n", escape(&page.title), escape(&page.answer));
    for grid in &page.grids {
        text += &table(grid);
    }
    for snippet in &page.snippets {
        // Unlike a fence, an indented block cannot be ended by what is in it.
        text += &format!("\n**{}**\n\n", escape(&snippet.title));
        for line in &snippet.lines {
            text += &format!("    {}\n", plain(line));
        }
    }
    if !page.notes.is_empty() {
        text += "\n";
    }
    for note in &page.notes {
        text += &format!("- {}\n", escape(note));
    }
    text
}

fn table(grid: &Grid) -> String {
    let title = escape(&grid.title);
    let header = line(grid.header.iter().map(|name| escape(name)));
    let rule = line(grid.header.iter().map(|_| "---".into()));
    let rows = grid.rows.iter().map(table_row).join("");
    format!("\n**{title}**\n\n{header}{rule}{rows}")
}

/// A row that is bad news is bold.
fn table_row(row: &GridRow) -> String {
    line(row.cells.iter().map(|cell| {
        if row.tone == Tone::Bad && !cell.is_empty() {
            format!("**{}**", escape(cell))
        } else {
            escape(cell)
        }
    }))
}

fn line(mut cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.join(" | "))
}

/// Keeps text from becoming markup, a link or a mention.
///
/// Backslashes do not stop links and mentions, so an invisible word joiner breaks those up.
fn escape(text: &str) -> String {
    let unlinked = plain(text)
        .trim()
        .replace("://", ":\u{2060}//")
        .replace("www.", "www\u{2060}.");
    let mut escaped = String::new();
    for character in unlinked.chars() {
        match character {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '@' => escaped += "@\u{2060}",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '#' | '~' | '$' | '!' => {
                escaped.extend(['\\', character])
            }
            _ => escaped.push(character),
        }
    }
    let as_code = |name: &Captures| name[0].replace('\\', "");
    ESCAPED_NAME.replace_all(&escaped, as_code).into()
}

/// A plain name in backticks, as sentences give a metric or a call. It is all that may stay markup.
static ESCAPED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\\`(?:[A-Za-z0-9.=-]|\\_)+\\`").expect("it is valid"));
