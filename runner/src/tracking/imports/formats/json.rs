//! What the formats in JSON share.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::{clip, digest};

/// A file in JSON. Its long lists are parsed an item at a time, which keeps its memory small.
pub struct Document<'a> {
    pub text: &'a str,
    /// What it should be, such as "hyperfine's JSON".
    pub format: &'static str,
}

impl<'a> Document<'a> {
    /// Parses a stretch of the text, or says on which line that is not the format.
    pub fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, Diagnostic> {
        serde_json::from_str(part).map_err(|error| {
            // The error's own place counts from the start of the part.
            let place = format!(" at line {} column {}", error.line(), error.column());
            let cause = error.to_string().replace(&place, "");
            Diagnostic::new(format!("this is not {}: {cause}", self.format))
                .on_line(self.line_of(part) + error.line().max(1) - 1)
        })
    }

    /// Parses an item and hands it to `take`, whose refusal then names the item's line.
    pub fn with_item<T: Deserialize<'a>>(
        &self,
        item: &'a RawValue,
        take: impl FnOnce(T) -> Result<(), Diagnostic>,
    ) -> Result<(), Diagnostic> {
        take(self.parse(item.get())?).map_err(|problem| problem.on_line(self.line_of(item.get())))
    }

    fn line_of(&self, part: &str) -> usize {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        self.text[..start].matches('\n').count() + 1
    }
}

/// Makes a name of any text. One that is too long keeps its two ends, and a digest of the whole
/// that tells it from others.
pub fn name_within_limit(text: &str) -> String {
    const KEPT_CHARS: usize = 90;
    let length = text.chars().count();
    if length < limits::NAME_CHARS {
        return text.into();
    }
    let end: String = text.chars().skip(length - KEPT_CHARS).collect();
    format!("{}{end} #{}", clip(text, KEPT_CHARS), digest(&text, 8))
}
