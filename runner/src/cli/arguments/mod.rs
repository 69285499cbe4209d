//! The commands and their flags. They are interface: add to them, and change none.

mod commands;
mod common;
mod experiments;
mod program;
mod reports;
mod tracking;

pub use commands::{Command, ServiceCommand, Tool};
pub use common::{ExperimentFile, ReportOptions};
pub use experiments::{BisectArguments, LogsArguments, RerunArguments};
pub use program::{Cli, Global};
pub use reports::{CompareArguments, PlotArguments};
pub use tracking::{
    AlertAction, ImportAction, MachineAction, NoteAction, PushArguments, ScheduleAction,
};
