//! Loads environment modules, such as Lmod's.

use tokio::process::Command;

use crate::experiment::settings::LauncherSettings;
use crate::launch::process::{AskError, Environment, ask};

/// Prints the environment before and after loading its arguments, each after a [`SEPARATOR`].
const SCRIPT: &str =
    r#"printf '\0--\0'; env -0; module load "$@" >&2 && printf -- '--\0' && env -0"#;
const SEPARATOR: &str = "\0--\0";

#[derive(Clone, Debug, thiserror::Error)]
#[error("the modules {} cannot be loaded: {cause}", modules.join(", "))]
pub struct ModulesError {
    modules: Vec<String>,
    cause: AskError,
}

/// Gives what a launcher's `modules` and `env` change in the environment.
pub async fn environment(settings: &LauncherSettings) -> Result<Environment, ModulesError> {
    let mut env = load(&settings.modules).await?;
    env.extend(settings.env.clone());
    Ok(env)
}

/// Gives the variables that loading the modules sets.
async fn load(modules: &[String]) -> Result<Environment, ModulesError> {
    if modules.is_empty() {
        return Ok(Environment::new());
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
    let before = listings.next().unwrap_or_default();
    let mut after = listings.next().unwrap_or_default();
    after.retain(|name, value| before.get(name) != Some(value));
    Ok(after)
}

/// Reads the output of `env -0`.
fn variables(listing: &str) -> Environment {
    listing
        .split('\0')
        .filter_map(|entry| entry.split_once('='))
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}
