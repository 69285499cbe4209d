//! `keep`: the files of a launch's folder that are stored for download.

use std::path::{Component, Path};

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// Reads the `keep` of a program's or a wrapper's table: names, which may hold wildcards.
pub(super) fn read_keep(table: &Field) -> Result<Vec<String>, Diagnostic> {
    table.items_of("keep").iter().map(read_name).collect()
}

fn read_name(field: &Field) -> Result<String, Diagnostic> {
    let written = field.quoted_text()?;
    let name = written.strip_prefix("./").unwrap_or(&written);
    let mut parts = Path::new(name).components();
    if name.is_empty() || !parts.all(|part| matches!(part, Component::Normal(_))) {
        return Err(field
            .must("must name a file within the launch's folder")
            .help("write a relative name without `..`, such as \"perf-*.data\""));
    }
    if name.ends_with('/') {
        let help = format!("write \"{name}*\" for the files in it");
        return Err(field.must("must name files, not a folder").help(help));
    }
    match glob::Pattern::new(name) {
        Ok(_) => Ok(name.into()),
        Err(error) => Err(field.must(format!("is no valid wildcard: {}", error.msg))),
    }
}
