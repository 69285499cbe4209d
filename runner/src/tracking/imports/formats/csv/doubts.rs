//! Watches for cells that suggest that a column is not what it was taken for.

use std::collections::HashMap;

use ranksweep_protocol::Value;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;

/// Words that a parameter hardly ever has, and that a failed run does.
const FAILURE_WORDS: [&str; 6] = ["fail", "failed", "failure", "timeout", "crashed", "aborted"];

/// What has been seen of the columns that are parameters only for want of another role.
#[derive(Default)]
pub struct Doubts {
    /// How each fraction was first written, by its column's place and its bits.
    spellings: HashMap<(usize, u64), String>,
    /// A sentence on the first two spellings that were taken for one number.
    pub note: Option<String>,
}

impl Doubts {
    /// Refuses a cell that says that its run has failed, since its value would count as a good one.
    pub fn check(
        &mut self,
        place: usize,
        column: &str,
        cell: &str,
        value: &Value,
    ) -> Result<(), Diagnostic> {
        let says = |word: &&str| word.eq_ignore_ascii_case(cell);
        match value {
            Value::Text(_) if FAILURE_WORDS.iter().any(says) => {
                let problem = format!(
                    "the column `{}` says `{cell}`, but would be taken for a parameter",
                    clip(column, 40)
                );
                let name = quoted(column);
                Err(Diagnostic::new(problem).help(format!(
                    "if it says how the run ended, pass --column state={name}; \
                     otherwise --column param={name}"
                )))
            }
            Value::Number(number) if self.note.is_none() => {
                let first = self.spellings.entry((place, number.to_bits()));
                let first = first.or_insert_with(|| cell.into());
                if first != cell {
                    self.note = Some(format!(
                        "`{}` and `{}` count as one number; if they are versions, undo this \
                         import and pass --column variant={}",
                        clip(first, 40),
                        clip(cell, 40),
                        quoted(column)
                    ));
                }
                Ok(())
            }
            _ => Ok(()),
        }
    }
}

fn quoted(column: &str) -> String {
    clip(&shlex::try_quote(column).unwrap_or_default(), 200)
}
