//! `[best]`: the axes over which the best point is looked for.

use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::{Field, Location};

#[derive(Debug)]
pub struct Best {
    pub over: Vec<NamedAxis>,
    /// The metric that decides, if it is not each kernel's primary one.
    pub metric: Option<String>,
    /// Whether the defaults are measured where the sweeps lack them.
    pub adds_defaults: bool,
    pub location: Location,
}

/// An item of `over`.
#[derive(Debug)]
pub struct NamedAxis {
    pub name: String,
    pub location: Location,
}

pub(super) fn read_best(table: &Field) -> Result<Best, Diagnostic> {
    table.allow(&["over", "metric", "defaults"])?;
    let Some(items) = table.read("over", Field::items)? else {
        let error = table.must("needs `over`, the axes to find the best of");
        return Err(error.help("such as over = [\"algorithm\"]"));
    };
    let mut over = Vec::new();
    for item in items {
        let written = item.name()?;
        let name = written.trim();
        over.push(NamedAxis {
            name: name.strip_prefix("params.").unwrap_or(name).into(),
            location: item.location,
        });
    }
    Ok(Best {
        over,
        metric: table.read("metric", Field::name)?,
        adds_defaults: table.read("defaults", Field::flag)?.unwrap_or(true),
        location: table.location.clone(),
    })
}
