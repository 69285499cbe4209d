//! How points are launched: the keys that `[run]` and each variant have.

use super::Result;
use crate::base::text::clip;
use crate::experiment::document::Field;
use crate::experiment::plan::Setup;
use crate::experiment::settings::{Allow, Settings};

pub const KEYS: [&str; 5] = ["launcher", "mca", "env", "bind", "build"];

/// What `field` gives, over `base`.
pub fn read(field: &Field, base: &Setup, settings: &Settings) -> Result<Setup> {
    let mut setup = base.clone();
    if let Some(launcher) = field.get("launcher") {
        setup.launcher = launcher.name()?;
        settings.launcher(&setup.launcher).map_err(|found| {
            launcher
                .error(found.message)
                .help(found.help.unwrap_or_default())
        })?;
    }
    for (table, values) in [("mca", &mut setup.mca), ("env", &mut setup.env)] {
        for entry in field.read(table, Field::entries)?.unwrap_or_default() {
            values.insert(entry.key().into(), allowed(&entry, table, &settings.allow)?);
        }
    }
    setup.bind = field.read("bind", Field::choice)?.or(setup.bind);
    setup.build = field.read("build", read_build)?.or(setup.build);
    Ok(setup)
}

fn allowed(entry: &Field, table: &str, allow: &Allow) -> Result<String> {
    let (key, keys) = (entry.key(), allow.keys(table));
    if !keys.contains(&key) {
        let meant = ranksweep_protocol::closest(key, keys)
            .map(|meant| format!("did you mean `{meant}`? Otherwise "));
        let help = format!(
            "{}the operator can list it under `{table}` in [allow] of ranksweep.toml",
            meant.unwrap_or_default()
        );
        return Err(entry
            .key_error(format!(
                "the `{table}` key `{}` is not allowed",
                clip(key, 80)
            ))
            .help(help));
    }
    let value = entry.name()?;
    if !Allow::is_safe_value(&value) {
        return Err(entry.must("may hold only letters, digits and _ . , : ^ / + = -"));
    }
    Ok(value)
}

fn read_build(field: &Field) -> Result<String> {
    let name = field.name()?;
    if name.starts_with(['.', '-'])
        || !name
            .chars()
            .all(|c| c.is_alphanumeric() || "_.+-".contains(c))
    {
        return Err(field
            .must("must be a plain name: letters, digits and _ . + -, with no dot or dash first"));
    }
    Ok(name)
}
