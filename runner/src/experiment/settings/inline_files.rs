//! `files` of a program: templates whose text stands in the definition itself.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::base::{limits, units};
use crate::experiment::document::Field;

/// Reads the text of each file, by its name.
pub(super) fn read_files(program: &Field) -> Result<BTreeMap<String, String>, Diagnostic> {
    let mut files = BTreeMap::new();
    for field in program.entries_of("files")? {
        let name = field.key_as_name("a file's name")?;
        if Path::new(&name).file_name() != Some(name.as_ref()) {
            return Err(field.key_error("the name of a file in `files` may hold no folder"));
        }
        if field.value.is_table() {
            let help = "put a name with a dot in quotes, as in files.\"HPL.dat\"";
            return Err(field.must("must be the file's text").help(help));
        }
        let text = field.quoted_text()?;
        if text.len() > limits::TEMPLATE_BYTES {
            let limit = units::size(limits::TEMPLATE_BYTES as u64);
            return Err(field.must(format!("is larger than the limit of {limit}")));
        }
        files.insert(name, text);
    }
    Ok(files)
}
