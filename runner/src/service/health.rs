//! Whether the service can take work.

use super::Service;
use crate::base::error::Result;

impl Service {
    /// Checks that the database answers and that the disk has room.
    pub async fn check_health(&self) -> Result<()> {
        self.queue.store.unfinished().await?;
        self.queue.folder.check_room()
    }
}
