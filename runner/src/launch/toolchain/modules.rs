//! Loads environment modules, such as Lmod's.

use std::collections::BTreeSet;
use std::ffi::OsStr;

use tokio::process::Command;

use crate::experiment::settings::LauncherSettings;
use crate::launch::process::{AskError, Environment, ask};

/// Prints the environment three times, each after a [`SEPARATOR`]: as the login profile leaves it,
/// with its arguments loaded, and with no module at all.
///
/// Loading changes nothing where the profile has loaded the module already. Only taking it away
/// then shows which variables are the module's.
const SCRIPT: &str = r#"
    list() { printf '\0--\0'; /usr/bin/env -0; }
    list
    module load "$@" >&2 || exit
    list
    module --force purge >/dev/null 2>&1
    list"#;
const SEPARATOR: &str = "\0--\0";

/// The variables that a shell drops by itself.
const SHELL_VARIABLES: [&str; 4] = ["_", "OLDPWD", "PS1", "PS2"];

#[derive(Clone, Debug, thiserror::Error)]
#[error("the modules {} cannot be loaded: {cause}", modules.join(", "))]
pub struct ModulesError {
    modules: Vec<String>,
    cause: AskError,
}

/// What a launcher's `modules` and `env` change in the environment.
#[derive(Clone, Debug, Default)]
pub struct EnvChanges {
    pub set: Environment,
    pub unset: Vec<String>,
}

impl EnvChanges {
    /// Makes a command that runs with these changes.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for name in &self.unset {
            command.env_remove(name);
        }
        command.envs(&self.set);
        command
    }
}

/// The variables of this process, without those in `unset`, and with those in `set` over them.
pub fn changed_environment(set: &Environment, unset: &[String]) -> Environment {
    let mut variables = Environment::new();
    for (name, value) in std::env::vars_os() {
        variables.insert(
            name.to_string_lossy().into(),
            value.to_string_lossy().into(),
        );
    }
    variables.retain(|name, _| !unset.contains(name));
    variables.extend(set.clone());
    variables
}

/// Loads a launcher's `modules`, and applies its `env` over them.
pub async fn environment(settings: &LauncherSettings) -> Result<EnvChanges, ModulesError> {
    let mut changes = load(&settings.modules).await?;
    changes.set.extend(settings.env.clone());
    changes
        .unset
        .retain(|name| !settings.env.contains_key(name));
    Ok(changes)
}

/// Gives the variables that a login shell has from modules once these are loaded, and those that
/// it has lost.
async fn load(modules: &[String]) -> Result<EnvChanges, ModulesError> {
    if modules.is_empty() {
        return Ok(EnvChanges::default());
    }
    // `module` is a function of login shells.
    let mut shell = Command::new("bash");
    shell.args(["-lc", SCRIPT, "bash"]).args(modules);
    let output = ask(&mut shell, b"").await.map_err(|cause| ModulesError {
        modules: modules.into(),
        cause,
    })?;
    // The first part is whatever the login profile printed.
    let mut listings = output.split(SEPARATOR).skip(1).map(variables);
    let at_login = listings.next().unwrap_or_default();
    let mut loaded = listings.next().unwrap_or_default();
    let purged = listings.next().unwrap_or_default();

    let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut unset: BTreeSet<String> = inherited.chain(at_login.keys().cloned()).collect();
    unset.retain(|name| !loaded.contains_key(name) && !SHELL_VARIABLES.contains(&name.as_str()));
    loaded
        .retain(|name, value| at_login.get(name) != Some(value) || purged.get(name) != Some(value));
    Ok(EnvChanges {
        set: loaded,
        unset: unset.into_iter().collect(),
    })
}

/// Reads the output of `env -0`.
fn variables(listing: &str) -> Environment {
    listing
        .split('\0')
        .filter_map(|entry| entry.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}
