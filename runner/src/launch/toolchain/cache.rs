//! Remembers toolchains, since finding one starts several processes.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::Mutex;

use super::find::{Toolchain, ToolchainError};
use crate::base::files::{Stamp, stamp};
use crate::experiment::settings::LauncherSettings;

/// The last toolchain of each launcher, by the launcher's name.
#[derive(Default)]
pub struct Toolchains(Mutex<HashMap<String, Remembered>>);

/// A toolchain, which holds while the settings and the files stay the same.
struct Remembered {
    settings: LauncherSettings,
    stamps: [Stamp; 2],
    toolchain: Arc<Toolchain>,
}

impl Toolchains {
    /// Gives a launcher's toolchain. With `needs_worker`, a worker that was missing the last time
    /// is looked for again.
    pub async fn get(
        &self,
        name: &str,
        settings: &LauncherSettings,
        needs_worker: bool,
    ) -> Result<Arc<Toolchain>, ToolchainError> {
        let mut by_launcher = self.0.lock().await;
        if let Some(remembered) = by_launcher.get(name)
            && remembered.settings == *settings
            && remembered.stamps == stamps(&remembered.toolchain)
            && (remembered.toolchain.worker.is_ok() || !needs_worker)
        {
            return Ok(remembered.toolchain.clone());
        }
        let toolchain = Arc::new(Toolchain::find(settings).await?);
        let remembered = Remembered {
            settings: settings.clone(),
            stamps: stamps(&toolchain),
            toolchain: toolchain.clone(),
        };
        by_launcher.insert(name.into(), remembered);
        Ok(toolchain)
    }
}

fn stamps(toolchain: &Toolchain) -> [Stamp; 2] {
    let starter = stamp(toolchain.starter.program.as_ref());
    let worker = toolchain.worker.as_deref().ok().and_then(stamp);
    [starter, worker]
}
