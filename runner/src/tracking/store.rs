//! The handle on which the SQL of tracking hangs.

use crate::database::Database;

#[derive(Clone)]
pub struct TrackingStore {
    pub(super) database: Database,
}

impl TrackingStore {
    pub fn new(database: Database) -> Self {
        Self { database }
    }
}
