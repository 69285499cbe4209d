//! Tells from a pattern how much of a text one match of it may depend on.

use regex_syntax::hir::{Class, Hir, HirKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Span {
    /// It reads a few lines, or skips text only up to a delimiter.
    Lines,
    /// It skips any text up to the nearest place that fits, as `(?s).*?` does.
    ToNearest,
    /// It skips any text up to the last place that fits, as `(?s).*` does.
    ToLast,
}

impl Span {
    pub fn of(pattern: &str) -> Self {
        regex_syntax::parse(pattern).map_or(Self::Lines, |tree| Self::of_part(&tree))
    }

    fn of_part(part: &Hir) -> Self {
        let of_itself = match part.kind() {
            HirKind::Repetition(repetition) if repetition.max.is_none() && takes_any_text(part) => {
                if repetition.greedy {
                    Self::ToLast
                } else {
                    Self::ToNearest
                }
            }
            _ => Self::Lines,
        };
        let of_inner_parts = part.kind().subs().iter().map(Self::of_part);
        of_inner_parts.fold(of_itself, Self::max)
    }
}

fn takes_any_text(part: &Hir) -> bool {
    takes(part, b'\n') && (b' '..=b'~').all(|character| takes(part, character))
}

/// Whether a part of a pattern can match an ASCII character anywhere.
fn takes(part: &Hir, character: u8) -> bool {
    match part.kind() {
        HirKind::Literal(literal) => literal.0.contains(&character),
        HirKind::Class(Class::Unicode(class)) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&char::from(character))),
        HirKind::Class(Class::Bytes(class)) => class
            .iter()
            .any(|range| (range.start()..=range.end()).contains(&character)),
        other => other.subs().iter().any(|inner| takes(inner, character)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_skip_any_text_is_recognised() {
        for (pattern, span) in [
            (r"^a.*\n\s*t=([^ ]+)", Span::Lines),
            (r"a\n(?:.*\n){3}(\d+)", Span::Lines),
            (r"(?s)a.*?(\d+)", Span::ToNearest),
            (r"a\n(?:.*\n)+?(\d+)", Span::ToNearest),
            (r"a[\s\S]*t=(\d+)", Span::ToLast),
            (r"a(?:.|\n)+t=(\d+)", Span::ToLast),
        ] {
            assert_eq!(Span::of(pattern), span, "{pattern}");
        }
    }
}
