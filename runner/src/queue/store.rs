//! The handle on which the SQL of the queue hangs.

use crate::database::Database;

#[derive(Clone)]
pub struct QueueStore {
    pub(super) database: Database,
}

impl QueueStore {
    pub fn new(database: Database) -> Self {
        Self { database }
    }
}
