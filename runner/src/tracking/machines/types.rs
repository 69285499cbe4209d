//! Machines and notes, as the API sends and takes them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::ids::{MachineId, NoteId};
use crate::base::moment::Moment;

/// A place where launches run. It keeps its histories when it is renamed.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Machine {
    pub id: MachineId,
    pub name: String,
    /// The values of `machine` in the settings that stand for it.
    #[sqlx(json)]
    pub labels: Vec<String>,
    /// How many series it has.
    pub series: u32,
}

/// A request to rename a machine, or to merge it into another.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MachineChange {
    /// The new name or, to merge, that of the machine that takes its histories.
    pub name: String,
}

/// Something that happened on a date, which histories show.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Note {
    pub id: NoteId,
    pub at: Moment,
    /// The machine that it concerns. Null if it concerns all.
    pub machine: Option<String>,
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct NewNote {
    /// Such as "firmware upgraded"
    pub text: String,
    /// When it happened [default: now]
    #[arg(long)]
    pub date: Option<String>,
    /// The machine that it concerns [default: all]
    #[arg(long)]
    pub machine: Option<String>,
}
