//! The files that launches kept, as they are listed.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::ids::{FileId, LaunchId};

/// A file that the `keep` of a program or a wrapper names.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct LaunchFile {
    pub id: FileId,
    pub launch: LaunchId,
    /// Its path within the launch's folder.
    pub name: String,
    /// Its size. Null if it was not kept.
    pub bytes: Option<u32>,
    /// Why it was not kept.
    pub reason: Option<String>,
}

/// The files of an experiment's launches.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LaunchFileList {
    /// In the order in which the launches ended.
    pub files: Vec<LaunchFile>,
}
