//! What the service offers to someone who writes an experiment.

use serde_json::Value;

use super::{LauncherInfo, Service, WrapperInfo};
use crate::base::error::{Error, Result};
use crate::base::text::suggest;
use crate::experiment::readers::{READERS, Reader};
use crate::experiment::spec;

impl Service {
    /// Lists the launchers of the operator's settings, by name.
    pub fn launchers(&self) -> Result<Vec<LauncherInfo>> {
        let settings = self.queue.settings.current()?;
        let launchers = settings
            .launchers
            .iter()
            .map(|(name, launcher)| LauncherInfo {
                name: name.clone(),
                kind: launcher.kind,
                machine: launcher.machine.clone(),
            });
        Ok(launchers.collect())
    }

    /// Lists the wrappers of the operator's settings, by name.
    pub fn wrappers(&self) -> Result<Vec<WrapperInfo>> {
        let settings = self.queue.settings.current()?;
        let names = settings.wrappers.keys().cloned();
        Ok(names.map(|name| WrapperInfo { name }).collect())
    }

    /// Writes a commented experiment for a kernel or a program, or else for a reader.
    ///
    /// `reader:NAME` asks for the reader, also where a kernel or a program has its name.
    pub async fn starter(&self, name: &str, launcher: Option<&str>) -> Result<String> {
        let catalog = self.queue.kernels(launcher).await?;
        if let Some(kernel) = catalog.kernels.iter().find(|kernel| kernel.name == name) {
            if self.queue.settings.current()?.programs.contains_key(name) {
                return Ok(spec::starter(kernel));
            }
            return Ok(spec::starter_for_worker(kernel));
        }
        if let Some(reader) = Reader::asked_for(name) {
            return Ok(reader.starter());
        }
        let names = catalog.kernels.iter().map(|kernel| kernel.name.as_str());
        let names = names.chain(READERS.iter().map(|reader| reader.name));
        let help = catalog.error.unwrap_or_else(|| suggest(name, names));
        Err(Error::missing("kernel", format!("`{name}`; {help}")))
    }

    /// Makes the JSON Schema of experiments, with the parameters of every kernel and program.
    pub async fn experiment_schema(&self, launcher: Option<&str>) -> Result<Value> {
        let catalog = self.queue.kernels(launcher).await?;
        Ok(spec::schema(&catalog.kernels))
    }
}
