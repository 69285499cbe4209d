//! The commands and their flags. They are interface: add to them, and change none.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::base::ids::{AlertId, ExperimentId, LaunchId, NoteId, SeriesId};
use crate::experiment::document::parse_assignment;
use crate::queue::ExperimentFilter;
use crate::report::CompareQuery;
use crate::report::formats::Format;
use crate::tracking::alerts::AlertFilter;
use crate::tracking::imports::{ImportFormat, ImportOptions};
use crate::tracking::machines::NewNote;
use crate::tracking::series::{HistoryQuery, SeriesFilter};

const EXIT_STATUS: &str =
    "Exit status: 0 fine; 1 a launch or check failed, or it was cancelled; 2 bad input;
3 slower than the gate allows; 4 undecided.";

/// Runs MPI benchmark sweeps, verifies them, and tells what is faster and when it got slower
#[derive(Parser)]
#[command(name = "ranksweep", version, after_help = EXIT_STATUS, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Common options")]
pub struct Global {
    /// The data folder [default: ~/.local/share/ranksweep]
    #[arg(
        long,
        global = true,
        value_name = "DIR",
        env = "RANKSWEEP_DATA",
        hide_env_values = true
    )]
    pub data: Option<PathBuf>,
    /// The operator's settings [default: ranksweep.toml in the data folder]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "RANKSWEEP_CONFIG",
        hide_env_values = true
    )]
    pub config: Option<PathBuf>,
    /// Work on this server, with the token in RANKSWEEP_TOKEN
    #[arg(
        long,
        global = true,
        value_name = "URL",
        alias = "url",
        env = "RANKSWEEP_SERVER",
        hide_env_values = true
    )]
    pub server: Option<String>,
    /// Print results as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the service and the dashboard
    Serve {
        /// Address and port; port 0 picks one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420")]
        listen: String,
    },
    /// Run an experiment to its end, and print the report
    Run {
        #[command(flatten)]
        file: ExperimentFile,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Queue an experiment, and print its id
    Submit {
        #[command(flatten)]
        file: ExperimentFile,
        /// Wait for its end, and print the report
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Validate an experiment and print its points, but run nothing
    Check {
        #[command(flatten)]
        file: ExperimentFile,
    },
    /// Print a commented experiment to start from
    Init { kernel: String },
    /// List the kernels and programs, or one's parameters and metrics
    Kernels {
        name: Option<String>,
        /// Ask this launcher's worker
        #[arg(long)]
        launcher: Option<String>,
    },
    /// List experiments, the newest first
    List(ExperimentFilter),
    /// Print an experiment's report
    Show {
        id: ExperimentId,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Print what an experiment's launches printed
    Logs(Logs),
    /// Compare two experiments, or two variants
    Compare(Comparing),
    /// Stop an experiment; finished launches stay
    Cancel { id: ExperimentId },
    /// Let the launch under way finish, and start no other
    Pause { id: ExperimentId },
    /// Go on with an experiment that was paused or interrupted
    Resume {
        id: ExperimentId,
        /// Wait for its end even when a server runs it
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Move an experiment in the queue; higher goes first
    Priority {
        id: ExperimentId,
        #[arg(allow_negative_numbers = true)]
        priority: i32,
    },
    /// Run an experiment's points again, as a new experiment
    Rerun {
        id: ExperimentId,
        /// Only the points that failed
        #[arg(long)]
        failed: bool,
        /// Wait for its end even when a server runs it
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Read a program's stored logs again with today's patterns
    Reread { id: ExperimentId },
    /// Delete experiments, and their part in histories
    Delete {
        #[arg(required = true)]
        ids: Vec<ExperimentId>,
    },
    #[command(flatten)]
    Tracking(Tracking),
    /// Find the change points of any histories
    Changes {
        /// Lines of {"name": …, "values": […]}, or - for standard input
        file: PathBuf,
        /// The values are rates, not times
        #[arg(long)]
        higher_is_better: bool,
    },
    /// Write one experiment's results, as CSV by default, or an archive of everything
    Export {
        #[arg(required_unless_present = "all")]
        id: Option<ExperimentId>,
        /// Every experiment that has ended, for `import`
        #[arg(long, conflicts_with_all = ["id", "format"])]
        all: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Import an archive, or history from another tool
    Import {
        file: PathBuf,
        /// [default: csv for .csv, .tsv and .txt, and archive for .jsonl]
        #[arg(long)]
        format: Option<ImportFormat>,
        #[command(flatten)]
        options: ImportOptions,
    },
    /// Write a consistent copy of the database, also during a sweep
    Backup { file: PathBuf },
    /// Drop old logs and samples; reports and histories stay
    Prune {
        /// Such as 90d
        #[arg(long, value_name = "AGE")]
        older_than: String,
    },
    /// Try each launcher, and say what will make timings noisy
    Doctor,
    /// Print the JSON Schema of experiments, for editors
    Schema,
    /// Print the OpenAPI document
    Openapi,
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
    /// Write the man pages
    #[command(hide = true)]
    Man { folder: PathBuf },
    /// Work through a batch inside a Slurm job
    #[command(hide = true)]
    Drive { folder: PathBuf },
    /// End what a launch has left on this host
    #[command(hide = true)]
    Clear { tag: String },
}

#[derive(Subcommand)]
pub enum Tracking {
    /// List series
    Series(SeriesFilter),
    /// Print a series' runs and changes
    History {
        series: SeriesId,
        #[command(flatten)]
        query: HistoryQuery,
    },
    /// List alerts, or answer one
    #[command(args_conflicts_with_subcommands = true)]
    Alerts {
        #[command(subcommand)]
        action: Option<AlertAction>,
        #[command(flatten)]
        filter: AlertFilter,
    },
    /// Keep an experiment's results from counting in histories
    Exclude {
        id: ExperimentId,
        /// Why they are bad
        #[arg(long)]
        reason: String,
        /// Only in this series
        #[arg(long, value_name = "ID")]
        series: Option<SeriesId>,
    },
    /// Let excluded results count again
    Restore {
        id: ExperimentId,
        /// Only in this series
        #[arg(long, value_name = "ID")]
        series: Option<SeriesId>,
    },
    /// List recurring experiments, or change them
    Schedule {
        #[command(subcommand)]
        action: Option<ScheduleAction>,
    },
    /// List machines, or rename or merge them
    Machines {
        #[command(subcommand)]
        action: Option<MachineAction>,
    },
    /// List the dated notes on history charts, or change them
    Notes {
        #[command(subcommand)]
        action: Option<NoteAction>,
    },
}

#[derive(Subcommand)]
pub enum AlertAction {
    /// Print an alert's series and likely causes
    Show { id: AlertId },
    /// Say that someone is on it
    #[command(alias = "ack")]
    Acknowledge { id: AlertId },
    /// Say that the new level is the expected one
    Accept { id: AlertId },
}

#[derive(Subcommand)]
pub enum ScheduleAction {
    /// Make an experiment recur; it replaces the schedule of its name
    Add(ExperimentFile),
    /// List the schedules
    List,
    /// Submit nothing until it is resumed
    Pause { name: String },
    /// Go on from now
    Resume { name: String },
    /// Remove a schedule; its experiments stay
    Remove { name: String },
}

#[derive(Subcommand)]
pub enum MachineAction {
    /// Give a machine another name; its histories go on
    Rename { name: String, new_name: String },
    /// Hand a machine's histories and future results to another
    Merge { name: String, into: String },
}

#[derive(Subcommand)]
pub enum NoteAction {
    /// Add a note
    Add(NewNote),
    /// Remove a note
    Remove { id: NoteId },
}

#[derive(Args)]
pub struct ExperimentFile {
    /// The experiment, or - for standard input
    pub file: PathBuf,
    /// Override a value, as in nx=[512,1024], launches=20 or variants.pr.build=4f2a
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, String)>,
    /// Add a label
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub label: Vec<(String, String)>,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The form of the report
    #[arg(long)]
    pub format: Option<Format>,
    /// Write it to this file
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct Logs {
    pub id: ExperimentId,
    /// Only of the point with this key
    #[arg(long, value_name = "KEY")]
    pub point: Option<String>,
    /// Only of this launch
    #[arg(long, value_name = "ID")]
    pub launch: Option<LaunchId>,
    /// Only of launches that failed
    #[arg(long)]
    pub failed: bool,
}

#[derive(Args)]
pub struct Comparing {
    pub baseline: ExperimentId,
    pub candidate: ExperimentId,
    #[command(flatten)]
    pub query: CompareQuery,
    #[command(flatten)]
    pub report: ReportOptions,
}
