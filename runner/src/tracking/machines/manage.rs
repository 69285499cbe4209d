//! Lists and renames machines.

use super::types::Machine;
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::text::check_name;
use crate::tracking::Tracking;

impl Tracking {
    /// Lists the machines by name.
    pub async fn machines(&self) -> Result<Vec<Machine>> {
        self.store.machines().await
    }

    /// Renames a machine. Its labels in the settings go on standing for it.
    pub async fn rename_machine(&self, name: &str, new_name: &str) -> Result<()> {
        check_name("`name`", new_name)?;
        self.store.rename_machine(name, new_name).await?;
        tracing::info!("machine {name:?} was renamed to {new_name:?}");
        self.queue.announce(Changed::Tracking);
        Ok(())
    }
}
