//! What a command works on, as `--data`, `--config` and `--server` decide together.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::cli::arguments::Global;
use crate::cli::failure::{Failure, Result};
use crate::cli::terminal;
use crate::database::folder::{self, Advert};

pub enum Target {
    Server { url: String, token: String },
    Folder(DataFolder),
}

impl Target {
    /// Chooses between a server and a folder. A flag wins over an environment variable.
    ///
    /// A flag that a server cannot honour is refused where honouring it would change the result,
    /// and otherwise gets a note. `uses_settings` says whether the settings shape that result.
    pub fn choose(global: &Global, uses_settings: bool) -> Result<Self> {
        let prefers_folder = global.was_typed("data") && !global.was_typed("server");
        if prefers_folder && global.server.is_some() {
            terminal::note("--data wins over RANKSWEEP_SERVER: leave it out to work on the server");
        }
        let Some(url) = global.server.clone().filter(|_| !prefers_folder) else {
            return DataFolder::choose(global).map(Self::Folder);
        };
        let token = std::env::var("RANKSWEEP_TOKEN").map_err(|_| {
            Failure::new("--server needs a token")
                .help("set RANKSWEEP_TOKEN to the token in the server's server.json")
        })?;
        if let Some(path) = global.data.as_deref().filter(|_| global.was_typed("data")) {
            if folder::belongs_to_another_service(path, token.trim()) {
                let message = "--data and --server name two different places to work in";
                return Err(Failure::new(message).help("leave one of them out"));
            }
            terminal::note("--data has no effect beside --server: leave it out");
        }
        if global.was_typed("config") {
            if uses_settings {
                let message = format!("--config cannot take effect: {url} has its own settings");
                return Err(Failure::new(message)
                    .help("leave out --config, or work on a data folder with --data"));
            }
            terminal::note("--config has no effect on a server: leave it out");
        }
        Ok(Self::Server { url, token })
    }

    /// Gives the options with which another command reaches the same target, each after a space.
    pub fn options(&self) -> String {
        match self {
            Self::Server { url, .. } => option("server", url),
            Self::Folder(folder) => folder.typed_options.clone(),
        }
    }
}

/// A data folder, with the settings that the user wants for it.
#[derive(Clone)]
pub struct DataFolder {
    pub path: PathBuf,
    /// `None` stands for the folder's own `ranksweep.toml`.
    pub config: Option<PathBuf>,
    /// `--data` and `--config` as a shell takes them, if the user gave them as flags.
    typed_options: String,
}

impl DataFolder {
    pub fn choose(global: &Global) -> Result<Self> {
        let path = match &global.data {
            Some(path) => path.clone(),
            None => etcetera::choose_base_strategy()
                .map_err(|_| Failure::new("there is no home folder: pass --data"))?
                .data_dir()
                .join("ranksweep"),
        };
        if let Some(config) = global.config.as_deref().filter(|config| !config.exists()) {
            let message = format!("the settings file {} does not exist", config.display());
            return Err(Failure::new(message));
        }
        let mut typed_options = String::new();
        for (name, value) in [("data", &global.data), ("config", &global.config)] {
            if let Some(value) = value.as_deref().filter(|_| global.was_typed(name)) {
                typed_options += &option(name, &value.to_string_lossy());
            }
        }
        Ok(Self {
            path,
            config: global.config.clone(),
            typed_options,
        })
    }

    /// Names the settings file in the same way for every process, wherever it was started.
    pub fn settings_name(&self) -> String {
        let path = match &self.config {
            Some(config) => resolved(config),
            None => resolved(&resolved(&self.path).join("ranksweep.toml")),
        };
        path.to_string_lossy().into()
    }

    /// Tells whether an owner works with the settings that the user wants.
    ///
    /// Who names none wants a server's, whichever those are, but not those of somebody's `run`.
    pub fn has_wanted_settings(&self, owner: &Advert) -> bool {
        match &owner.settings {
            Some(settings) if self.config.is_some() || !owner.serving => {
                *settings == self.settings_name()
            }
            _ => self.config.is_none(),
        }
    }

    /// Gives the same folder with the settings of a server that has gone, unless the user
    /// chose some.
    pub fn with_settings_of(&self, server: &Advert) -> Self {
        let servers_config = server.settings.as_ref().map(PathBuf::from);
        Self {
            config: self
                .config
                .clone()
                .or(servers_config.filter(|path| path.exists())),
            ..self.clone()
        }
    }
}

/// Writes an option as a shell takes it, after a space.
fn option(name: &str, value: &str) -> String {
    let quoted = shlex::try_quote(value).expect("no argument or variable holds a NUL");
    format!(" --{name} {quoted}")
}

fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}
