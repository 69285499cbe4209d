//! The handle on which the SQL of reports hangs.

use crate::database::Database;

#[derive(Clone)]
pub struct ReportStore {
    pub(super) database: Database,
}

impl ReportStore {
    pub fn new(database: Database) -> Self {
        Self { database }
    }
}
