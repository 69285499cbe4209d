//! The arguments of the commands that keep histories.

use clap::{Args, Subcommand};

use super::common::{DryRun, ExperimentFile};
use crate::base::ids::{AlertId, ExperimentId, ImportId, NoteId};
use crate::tracking::machines::NewNote;

#[derive(Subcommand)]
pub enum AlertAction {
    /// Print an alert's series and likely causes
    Show {
        /// The alert's id
        id: AlertId,
    },
    /// Tell others that someone is looking into an alert
    #[command(alias = "ack")]
    Acknowledge {
        /// The alert's id
        id: AlertId,
    },
    /// Accept an alert's new level as the expected one
    Accept {
        /// The alert's id
        id: AlertId,
    },
}

#[derive(Subcommand)]
pub enum ScheduleAction {
    /// Submit an experiment whenever its `schedule` says, replacing any schedule of that name
    Add {
        #[command(flatten)]
        file: ExperimentFile,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Replace a schedule's experiment; the schedule takes the new experiment's name
    Edit {
        /// The schedule's name
        name: String,
        #[command(flatten)]
        file: ExperimentFile,
        #[command(flatten)]
        dry: DryRun,
    },
    /// List the schedules
    List,
    /// Pause a schedule, so that it submits nothing
    Pause {
        /// The schedule's name
        name: String,
    },
    /// Resume a schedule, without making up for the times it missed
    Resume {
        /// The schedule's name
        name: String,
    },
    /// Remove a schedule; its experiments stay
    Remove {
        /// The schedule's name
        name: String,
        #[command(flatten)]
        dry: DryRun,
    },
}

#[derive(Subcommand)]
pub enum MachineAction {
    /// Give a machine another name; its histories go on
    Rename {
        /// The machine's name
        name: String,
        /// The name that it gets
        new_name: String,
    },
    /// Move a machine's histories and future results to another machine, for good
    Merge {
        /// The machine's name
        name: String,
        /// The machine that takes its histories
        into: String,
        #[command(flatten)]
        dry: DryRun,
    },
}

#[derive(Subcommand)]
pub enum ImportAction {
    /// Remove what an import added, and restore what it corrected
    Undo {
        /// The import's id
        id: ImportId,
        #[command(flatten)]
        dry: DryRun,
    },
}

#[derive(Subcommand)]
pub enum NoteAction {
    /// Add a note
    Add(NewNote),
    /// Remove a note
    Remove {
        /// The note's id
        id: NoteId,
        #[command(flatten)]
        dry: DryRun,
    },
}

#[derive(Args)]
pub struct PushArguments {
    /// The experiment's id
    pub id: ExperimentId,
    /// The address of the shared service
    #[arg(long, value_name = "URL")]
    pub to: String,
    /// The machine to store it under there [default: its own, with this host's name for `local`]
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
}
