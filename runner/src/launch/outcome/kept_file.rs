//! A file that `keep` names, on its way from a launch's folder to the database.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::{limits, units};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KeptFile {
    /// Its path within the launch's folder or, if there is none, the name that `keep` gave.
    pub name: String,
    pub content: Result<FileContent, Omission>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileContent(
    #[serde(serialize_with = "to_hex", deserialize_with = "from_hex")] pub Vec<u8>,
);

/// Why a file was not kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Omission {
    #[error("the launch left no such file")]
    Missing,
    #[error("it is a link, or no plain file")]
    NotPlain,
    #[error("it cannot be read: {0}")]
    Unreadable(String),
    #[error(
        "its {} would take the launch's files past the limit of {}",
        units::size(*.0),
        units::size(limits::FILE_BYTES_PER_LAUNCH)
    )]
    LaunchFull(u64),
    #[error(
        "it and those after it are past the limit of {} files of a launch",
        limits::FILES_PER_LAUNCH
    )]
    TooMany,
    #[error(
        "it would take the experiment's files past the limit of {}",
        units::size(limits::FILE_BYTES_PER_EXPERIMENT)
    )]
    ExperimentFull,
}

/// A scheduler's job hands its results over as JSON, which has no bytes.
fn to_hex<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&hex::encode(bytes))
}

fn from_hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    hex::decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
