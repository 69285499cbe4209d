//! How points are launched: the keys that `[run]` and each variant have.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};
use utoipa::ToSchema;

use super::revision::read_revision;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::experiment::document::{Field, Location};
use crate::experiment::settings::{Allow, LOCAL, Settings};

type Result<T> = std::result::Result<T, Diagnostic>;

/// How a point is launched: its variant's settings, over those of `[run]`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Setup {
    /// The name of a launcher in the operator's settings.
    pub launcher: String,
    /// Open MPI settings.
    pub mca: BTreeMap<String, String>,
    /// Environment variables.
    pub env: BTreeMap<String, String>,
    pub bind: Option<Bind>,
    /// What stands for `{build}` in a program's definition.
    pub build: Option<String>,
    /// The branch, tag or hash of a program's source, as the experiment wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Of a program that has a source: the full hash that `revision` stood for at submission.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// The name of a wrapper in the operator's settings, through which each rank is started.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wrapper: Option<String>,
    /// Of a side of a trial: the id of the earlier build of `commit` that it runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kept_build: Option<String>,
}

/// What each rank is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
// As a word in an experiment:
#[derive(Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Bind {
    None,
    Hwthread,
    Core,
    Numa,
    Socket,
}

/// The keys that make up a [`Setup`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum SetupKey {
    Launcher,
    Mca,
    Env,
    Bind,
    Build,
    Revision,
    Wrapper,
}

#[derive(Clone, Debug)]
pub struct Variant {
    pub name: Option<String>,
    pub setup: Setup,
    /// Where each key was last given: in the variant's table, or else in `[run]`.
    pub locations: BTreeMap<SetupKey, Location>,
}

impl Variant {
    /// The set-up of an experiment that says nothing about it.
    pub(super) fn local() -> Self {
        Self {
            name: None,
            setup: Setup {
                launcher: LOCAL.into(),
                ..Setup::default()
            },
            locations: BTreeMap::new(),
        }
    }

    /// A copy with the set-up keys that `table` has. Its other keys are left to the caller.
    pub(super) fn overridden_by(&self, table: &Field, settings: &Settings) -> Result<Self> {
        let mut variant = self.clone();
        for field in table.entries()? {
            let Ok(key) = field.key().parse() else {
                continue;
            };
            let setup = &mut variant.setup;
            match key {
                SetupKey::Launcher => setup.launcher = read_launcher(&field, settings)?,
                SetupKey::Mca => setup
                    .mca
                    .extend(read_allowed(&field, settings.allow.mca())?),
                SetupKey::Env => setup
                    .env
                    .extend(read_allowed(&field, settings.allow.env())?),
                SetupKey::Bind => setup.bind = Some(field.choice()?),
                SetupKey::Build => setup.build = Some(read_build(&field)?),
                SetupKey::Revision => setup.revision = Some(read_revision(&field)?),
                SetupKey::Wrapper => setup.wrapper = read_wrapper(&field, settings)?,
            }
            variant.locations.insert(key, field.location);
        }
        Ok(variant)
    }
}

/// Reads `[variants]`. Without any, `common` is the only variant.
pub(super) fn read_variants(
    root: &Field,
    common: &Variant,
    settings: &Settings,
) -> Result<Vec<Variant>> {
    let mut variants = Vec::new();
    for table in root.entries_of("variants")? {
        let name = table.key_as_name("a variant's name")?;
        table.allow(SetupKey::VARIANTS)?;
        variants.push(Variant {
            name: Some(name),
            ..common.overridden_by(&table, settings)?
        });
    }
    if variants.is_empty() {
        variants.push(common.clone());
    }
    Ok(variants)
}

fn read_launcher(field: &Field, settings: &Settings) -> Result<String> {
    let name = field.name()?;
    match settings.launcher(&name) {
        Ok(_) => Ok(name),
        Err(error) => Err(field.location.place(error)),
    }
}

/// Reads the name of a wrapper, or `false`, with which a variant does without that of `[run]`.
fn read_wrapper(field: &Field, settings: &Settings) -> Result<Option<String>> {
    if field.value.as_bool() == Some(false) {
        return Ok(None);
    }
    let name = field.name()?;
    if settings.wrappers.contains_key(&name) {
        return Ok(Some(name));
    }
    let help = if settings.wrappers.is_empty() {
        "the operator can define it under [wrappers.NAME] in ranksweep.toml".into()
    } else {
        suggest(&name, settings.wrappers.keys().map(String::as_str))
    };
    let message = format!("the settings have no wrapper `{name}`");
    Err(field.error(message).help(help))
}

/// Reads the table `mca` or `env`, which may have only `allowed_keys`.
fn read_allowed(table: &Field, allowed_keys: Vec<&str>) -> Result<BTreeMap<String, String>> {
    let mut values = BTreeMap::new();
    for entry in table.entries()? {
        check_allowed(
            table.key(),
            entry.key(),
            &entry.location,
            allowed_keys.clone(),
        )?;
        let value = entry.name()?;
        check_value(&value).map_err(|why| entry.must(why))?;
        if table.key() == "mca" {
            check_mca_size(&value).map_err(|why| entry.must(why))?;
        }
        values.insert(entry.key().into(), value);
    }
    Ok(values)
}

/// Refuses a key of the table `mca` or `env` that is not among `allowed_keys`.
pub(super) fn check_allowed(
    table: &str,
    key: &str,
    location: &Location,
    allowed_keys: Vec<&str>,
) -> Result<()> {
    if allowed_keys.contains(&key) {
        return Ok(());
    }
    let message = format!("the `{table}` key `{}` is not allowed", clip(key, 80));
    let remedy = format!("the operator can list it under `{table}` in [allow] of ranksweep.toml");
    let help = match ranksweep_protocol::closest(key, allowed_keys) {
        _ if (table, key) == ("env", "OMP_NUM_THREADS") => {
            "give the sweep `threads`, which sets it and gives each rank that many cores".into()
        }
        Some(meant) => format!("did you mean `{meant}`? Otherwise {remedy}"),
        None => remedy,
    };
    Err(location.key_error(message).help(help))
}

/// Refuses a value of `mca` or `env` that could do harm on a command line.
pub(super) fn check_value(value: &str) -> std::result::Result<(), &'static str> {
    if Allow::is_safe_value(value) {
        Ok(())
    } else {
        Err("may hold only letters, digits and _ . , : ^ / + = -")
    }
}

/// Refuses a size with a fraction. Open MPI stops reading at the point, and says nothing.
pub(super) fn check_mca_size(value: &str) -> std::result::Result<(), String> {
    let has_unit = value.ends_with(char::is_alphabetic);
    match (ranksweep_protocol::parse_size(value), value.split_once('.')) {
        (Some(bytes), Some((whole, _))) if has_unit => Err(format!(
            "is `{value}`, which Open MPI would read as {whole} without its unit: write {bytes}"
        )),
        _ => Ok(()),
    }
}

fn read_build(field: &Field) -> Result<String> {
    let name = field.name()?;
    check_build(&name).map_err(|why| field.must(why))?;
    Ok(name)
}

/// A build becomes part of a path, so it must not lead out of its folder.
pub(super) fn check_build(name: &str) -> std::result::Result<(), &'static str> {
    let is_plain = |c: char| c.is_alphanumeric() || "_.+-".contains(c);
    if name.starts_with(['.', '-']) || !name.chars().all(is_plain) {
        return Err("must be a plain name: letters, digits and _ . + -, with no dot or dash first");
    }
    Ok(())
}
