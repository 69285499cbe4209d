//! `revision`: the commit of a program's source that is measured.

use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::experiment::document::Field;

pub const DEFAULT_REVISION: &str = "HEAD";

/// Whether a text can only name one commit to git: it is no option, range, search or file.
pub fn is_revision(text: &str) -> bool {
    let is_foreign = |c: char| c.is_whitespace() || c.is_control() || ":?*[\\".contains(c);
    (1..=limits::NAME_CHARS).contains(&text.chars().count())
        && !text.starts_with(['-', '^'])
        && !text.contains(is_foreign)
        && !["..", "^@", "^!", "^-", "{/"]
            .iter()
            .any(|sign| text.contains(sign))
}

pub(super) fn read_revision(field: &Field) -> Result<String, Diagnostic> {
    // A hash of digits survives being read as an integer, but `1.10` and `12e3456` would not.
    let written = if field.value.is_integer() {
        field.text()?
    } else {
        field.quoted_text()?
    };
    let revision = written.trim();
    if !is_revision(revision) {
        let error = field.must("must name one commit, with no dash first");
        return Err(error.help("give a branch, a tag or a hash, such as \"main\" or \"HEAD~2\""));
    }
    Ok(revision.into())
}
