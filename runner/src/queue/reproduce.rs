//! Repeating a launch by hand.

use super::Queue;
use crate::base::error::{Error, Result};
use crate::base::ids::LaunchId;
use crate::base::text::shell_quoted;
use crate::launch::{Reproduction, runner_path};

impl Queue {
    /// Gives the shell command with which the data folder's owner repeats a launch.
    pub(super) fn reproducing_command(&self, id: LaunchId) -> Result<String> {
        let runner = shell_quoted(&runner_path()?.to_string_lossy());
        let folder = shell_quoted(&self.folder.path.to_string_lossy());
        Ok(format!("{runner} reproduce {id} --data {folder}"))
    }

    /// Gives the script that repeats a launch. It holds the operator's secrets.
    pub async fn reproducing_script(&self, id: LaunchId) -> Result<String> {
        let experiment = self.store.launch(id).await?.experiment;
        let command = self.store.outcome(id).await?.unwrap_or_default().command;
        if command.is_empty() {
            let message = format!("launch {id} has not run, so there is nothing to repeat");
            return Err(Error::Conflict(message));
        }
        let lacks_definitions = || {
            Error::Conflict(format!(
                "launch {id} cannot be repeated: experiment {experiment} was imported, or stored \
                 by a release that kept no definitions"
            ))
        };
        let definitions = self.store.definitions(experiment).await?;
        let definitions = definitions.ok_or_else(lacks_definitions)?;
        let point = self.store.point_of_launch(id).await?;
        let settings = definitions.launchers.get(&point.setup.launcher);
        let reproduction = Reproduction {
            command: &command,
            point: &point,
            settings: settings.ok_or_else(lacks_definitions)?,
            program: definitions.programs.get(&point.kernel),
            experiment: &self.store.uid(experiment).await?,
            timeout: self.store.outline(experiment).await?.timeout,
        };
        Ok(reproduction.script(&self.launchers.spool(reproduction.settings)))
    }
}
