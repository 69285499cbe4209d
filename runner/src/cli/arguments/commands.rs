//! The commands, in the order in which `--help` lists them.

use std::path::PathBuf;

use clap::Subcommand;

use super::common::{DryRun, ExperimentFile, ReportOptions};
use super::experiments::{BisectArguments, LogsArguments, RerunArguments};
use super::reports::{CompareArguments, PlotArguments};
use super::tracking::{
    AlertAction, ImportAction, MachineAction, NoteAction, PushArguments, ScheduleAction,
};
use crate::base::ids::{ExperimentId, LaunchId, SeriesId};
use crate::queue::ExperimentFilter;
use crate::report::StartingSetQuery;
use crate::report::formats::TableQuery;
use crate::tracking::alerts::AlertFilter;
use crate::tracking::imports::{ImportFormat, ImportOptions};
use crate::tracking::series::{HistoryQuery, SeriesFilter, SeriesPaging};
use crate::tracking::timeline::TimelineFilter;

#[derive(Subcommand)]
pub enum Command {
    /// Run the service and the dashboard
    Serve {
        /// The address and port to listen on; port 0 picks a free one
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:7420")]
        listen: String,
    },
    #[command(flatten)]
    Service(ServiceCommand),
    #[command(flatten)]
    Tool(Tool),
}

// The commands that are clients of the API. A doc comment here would replace the program's help.
#[derive(Subcommand)]
pub enum ServiceCommand {
    /// Run an experiment to its end, and print the report
    Run {
        #[command(flatten)]
        file: ExperimentFile,
        /// Print the experiment's id, and run it in the background
        #[arg(long)]
        detach: bool,
        /// If an earlier `run` was given this key, continue its experiment instead of starting one
        #[arg(long, value_name = "KEY")]
        idempotency_key: Option<String>,
        /// Measure the commits after A up to B, skipping those that were measured before
        #[arg(long, value_name = "A..B", conflicts_with = "idempotency_key")]
        commits: Option<String>,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Run an experiment that `--detach` has queued
    #[command(hide = true)]
    Detached {
        id: ExperimentId,
        /// Write the report as `bisect` does
        #[arg(long)]
        bisection: bool,
        /// The experiments of a backfill to see to their end, in this order
        #[arg(long, value_delimiter = ',')]
        backfill: Vec<ExperimentId>,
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
    /// Find the commits between two revisions that changed an experiment's result
    Bisect(BisectArguments),
    /// Validate an experiment and print its points, but run nothing
    Check {
        #[command(flatten)]
        file: ExperimentFile,
    },
    /// Print a commented experiment to start from
    Init {
        /// The kernel or program that it measures, or a standard benchmark: osu, imb, hpl, hpcg,
        /// hpcc, ior, nccl or reader:stream
        kernel: String,
    },
    /// List the kernels and programs, or describe one of them
    Kernels {
        /// The kernel, program or reader whose parameters and metrics to print
        name: Option<String>,
        /// List the kernels of this launcher's worker [default: local]
        #[arg(long)]
        launcher: Option<String>,
    },
    /// List experiments, the newest first
    List(ExperimentFilter),
    /// Print an experiment's report, or write one HTML report of several
    Show {
        /// The experiments' ids
        #[arg(required = true, value_name = "ID")]
        ids: Vec<ExperimentId>,
        #[command(flatten)]
        report: ReportOptions,
        #[command(flatten)]
        tables: TableQuery,
    },
    /// Draw a figure of an experiment, as SVG or for LaTeX
    Plot(PlotArguments),
    /// Write a read-only copy of the dashboard as a static site
    Publish {
        /// The folder. Files of an earlier `publish` are replaced, and other files stay
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Turn the results of a good experiment into requirements, to add to its file
    Require {
        /// The experiment's id
        id: ExperimentId,
        #[command(flatten)]
        query: StartingSetQuery,
    },
    /// Print what an experiment's launches printed
    Logs(LogsArguments),
    /// List the files that an experiment's launches kept, or save them
    Files {
        /// The experiment's id
        id: ExperimentId,
        /// Only the files of this launch
        #[arg(long, value_name = "ID")]
        launch: Option<LaunchId>,
        /// Save the files in this folder, with a folder for each launch
        #[arg(long, short, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
    /// Repeat one launch as it was set up, without storing a result
    Reproduce {
        /// The launch's id, as `logs` gives it
        launch: LaunchId,
        /// Print the shell script, and do not run it
        #[arg(long)]
        script: bool,
    },
    /// Compare two experiments, or two variants
    Compare(CompareArguments),
    /// End an experiment early, and keep the launches that have finished
    Cancel {
        /// The experiment's id
        id: ExperimentId,
        /// Also cancel the other experiments that the same `run --commits` has queued
        #[arg(long)]
        backfill: bool,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Pause an experiment after the launch that is under way
    Pause {
        /// The experiment's id
        id: ExperimentId,
    },
    /// Continue an experiment that was paused or interrupted
    Resume {
        /// The experiment's id
        id: ExperimentId,
        /// Wait for its end even when a server runs it
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Set an experiment's priority, which moves it in the queue
    Priority {
        /// The experiment's id
        id: ExperimentId,
        /// From -1000 to 1000; a higher priority runs first
        #[arg(allow_negative_numbers = true)]
        priority: i32,
    },
    /// Run an experiment's points again, as a new experiment
    Rerun(RerunArguments),
    /// Read an experiment's stored logs again, with its programs' current patterns
    Reread {
        /// The experiment's id
        id: ExperimentId,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Delete experiments, and take their results out of histories
    Delete {
        /// The experiments' ids
        #[arg(required = true)]
        ids: Vec<ExperimentId>,
        #[command(flatten)]
        dry: DryRun,
    },
    /// List what got slower or faster and when, the most important first
    Timeline {
        #[command(flatten)]
        series: SeriesFilter,
        #[command(flatten)]
        filter: TimelineFilter,
    },
    /// List the series, each of which is one metric of one point over time
    Series {
        #[command(flatten)]
        filter: SeriesFilter,
        #[command(flatten)]
        paging: SeriesPaging,
    },
    /// Print the runs of a series, and where its level changed
    History {
        /// The id of the series, as `ranksweep series` lists it
        series: SeriesId,
        #[command(flatten)]
        query: HistoryQuery,
        /// Also mark minor changes: those under 2%, and those that may be noise
        #[arg(long)]
        minor: bool,
    },
    /// List alerts, or show, acknowledge or accept one
    #[command(args_conflicts_with_subcommands = true)]
    Alerts {
        #[command(subcommand)]
        action: Option<AlertAction>,
        #[command(flatten)]
        filter: AlertFilter,
    },
    /// Leave an experiment's results out of histories, without deleting them
    Exclude {
        /// The experiment's id
        id: ExperimentId,
        /// Why the results should not count
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        dry: DryRun,
        /// Exclude them only from this series
        #[arg(long, value_name = "ID")]
        series: Option<SeriesId>,
    },
    /// Let excluded results count again
    Restore {
        /// The experiment's id
        id: ExperimentId,
        /// Restore them only in this series
        #[arg(long, value_name = "ID")]
        series: Option<SeriesId>,
    },
    /// List, add or change schedules, which submit an experiment at set times
    Schedule {
        #[command(subcommand)]
        action: Option<ScheduleAction>,
    },
    /// List machines, or rename or merge them
    Machines {
        #[command(subcommand)]
        action: Option<MachineAction>,
    },
    /// List, add or remove the dated notes that history charts show
    Notes {
        #[command(subcommand)]
        action: Option<NoteAction>,
    },
    /// Write one experiment's results as CSV, or with -o FILE.jsonl as an archive
    Export {
        /// The experiment's id
        #[arg(required_unless_present = "all")]
        id: Option<ExperimentId>,
        /// Write every experiment that has ended, as an archive for `import`
        #[arg(long, conflicts_with_all = ["id", "format", "metric"])]
        all: bool,
        #[command(flatten)]
        report: ReportOptions,
    },
    /// Import an archive, or history from another tool
    Import {
        /// The file, or - for standard input
        file: PathBuf,
        /// What the file holds [default: by its extension]
        #[arg(long)]
        format: Option<ImportFormat>,
        #[command(flatten)]
        options: Box<ImportOptions>,
        /// Say how the file is read and what would change, and import nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// List the imports, or undo one
    Imports {
        #[command(subcommand)]
        action: Option<ImportAction>,
    },
    /// Copy an experiment to a shared service, with the token in RANKSWEEP_PUSH_TOKEN
    Push(PushArguments),
    /// Write a consistent copy of the database, also during a sweep
    Backup {
        /// The new file
        file: PathBuf,
    },
    /// Drop the logs and raw samples of old launches; reports and histories stay
    Prune {
        /// Prune the launches that are older than this, such as 90d or 6months
        #[arg(long, value_name = "AGE")]
        older_than: String,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Try each launcher, and say what will make timings noisy
    Doctor,
    /// Print the JSON Schema of experiments, for editors
    Schema,
}

// The commands that need neither a data folder nor a server.
#[derive(Subcommand)]
pub enum Tool {
    /// Run the change detector on lists of numbers from a file
    Changes {
        /// A file with a line {"name": …, "values": […]} for each list, or - for standard input
        file: PathBuf,
        /// Take higher values as better, as for rates
        #[arg(long)]
        higher_is_better: bool,
    },
    /// Print the OpenAPI document of the REST API
    Openapi,
    /// Print the script that lets a shell complete ranksweep's commands
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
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
