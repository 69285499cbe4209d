//! Keeps the comments that an edit would take away with the lines around them.

use itertools::Itertools;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// Gives `after` with each comment that only `before` has, on a line of its own where the two
/// texts begin to differ. It gives `None` if no comment was lost.
pub(super) fn restore_lost(before: &str, after: &str) -> Option<String> {
    let mut remaining = comments(after).counts();
    let mut lost_lines = String::new();
    for comment in comments(before) {
        match remaining.get_mut(comment) {
            Some(count) if *count > 0 => *count -= 1,
            _ => lost_lines.extend([comment, "\n"]),
        }
    }
    if lost_lines.is_empty() {
        return None;
    }
    let byte_pairs = before.bytes().zip(after.bytes());
    let common_length = byte_pairs.take_while(|(old, new)| old == new).count();
    let (head, tail) = after.split_at(line_start(after, common_length));
    Some([head, &lost_lines, tail].concat())
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    let tokens = Source::new(text).lex();
    tokens
        .filter(|token| token.kind() == TokenKind::Comment)
        .map(|token| text[token.span().start()..token.span().end()].trim_end())
}

/// The start of the line that holds `offset`. A string of several lines counts as one.
fn line_start(text: &str, offset: usize) -> usize {
    let tokens = Source::new(text).lex();
    tokens
        .filter(|token| token.kind() == TokenKind::Newline)
        .map(|token| token.span().end())
        .take_while(|&start| start <= offset)
        .last()
        .unwrap_or(0)
}
