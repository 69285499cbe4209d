//! The commands and their flags. They are interface: add to them, and change none.

use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::ids::{AlertId, ExperimentId, ImportId, LaunchId, NoteId, SeriesId};
use crate::experiment::document::parse_assignment;
use crate::queue::ExperimentFilter;
use crate::report::figure::{FigureFormat, FigureQuery};
use crate::report::formats::Format;
use crate::report::{CompareQuery, StartingSetQuery};
use crate::tracking::alerts::AlertFilter;
use crate::tracking::imports::{ImportFormat, ImportOptions};
use crate::tracking::machines::NewNote;
use crate::tracking::series::{HistoryQuery, SeriesFilter};
use crate::tracking::timeline::TimelineFilter;

const EXIT_STATUS: &str = "Exit status:
  0  all is well
  1  a launch or a check failed, or the experiment was cancelled or interrupted
  2  the input was refused
  3  the gate failed: something is slower than it allows
  4  the gate is undecided, or a bisection found no culprit";

/// Runs MPI benchmark sweeps, verifies them, and tells what is faster and when it got slower
#[derive(Parser)]
#[command(name = "ranksweep", version, after_help = EXIT_STATUS, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

impl Cli {
    /// Reads the process's arguments, and exits with a message if they are wrong.
    pub fn read() -> Self {
        let matches = Self::command().get_matches();
        let mut cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        cli.global.typed = ["data", "config", "server"]
            .into_iter()
            .filter(|name| matches.value_source(name) == Some(ValueSource::CommandLine))
            .collect();
        cli
    }
}

#[derive(Args)]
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
    /// Work on this server instead of a data folder, with the token in RANKSWEEP_TOKEN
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
    /// The names of the options above that came from a flag, and not from the environment.
    #[arg(skip)]
    typed: Vec<&'static str>,
}

impl Global {
    /// Tells whether `data`, `config` or `server` was given as a flag.
    pub fn was_typed(&self, name: &str) -> bool {
        self.typed.contains(&name)
    }
}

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
        /// Print its id, and let it go on without this terminal
        #[arg(long)]
        detach: bool,
        /// If an earlier `run` had this key, go on with its experiment and start no new one
        #[arg(long, value_name = "KEY")]
        idempotency_key: Option<String>,
        /// Measure each commit after A up to B that is not measured yet, coarse first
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
    /// Find the commits between two revisions at which an experiment's result changed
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
    },
    /// Draw a figure of an experiment, as SVG or for LaTeX
    Plot(PlotArguments),
    /// Write the histories as a static site, which is the read-only dashboard without a service
    Publish {
        /// The folder. What an earlier `publish` wrote there is replaced, and all else stays
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Print requirements that a good run meets, to add to its experiment's file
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
        /// Take only this launch
        #[arg(long, value_name = "ID")]
        launch: Option<LaunchId>,
        /// Save them in this folder, with a folder for each launch
        #[arg(long, short, value_name = "FOLDER")]
        output: Option<PathBuf>,
    },
    /// Run one launch again by hand, with its folder, inputs, modules and job; nothing is stored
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
        /// Cancel all that is left of the `run --commits` that it belongs to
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
    /// Go on with an experiment that was paused or interrupted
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
    /// Read an experiment's stored logs again, with the patterns now in the settings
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
    /// List the changes of all series, grouped by when they began, the weightiest first
    Timeline(TimelineFilter),
    /// List the series, each of which is one metric of one point over time
    Series(SeriesFilter),
    /// Print the observations of a series, and where its level changed
    History {
        /// The id of the series, as `ranksweep series` lists it
        series: SeriesId,
        #[command(flatten)]
        query: HistoryQuery,
        /// Also mark the changes under 2%, and those whose interval includes 1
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
    /// Keep an experiment's results from counting in histories
    Exclude {
        /// The experiment's id
        id: ExperimentId,
        /// Why the results should not count
        #[arg(long)]
        reason: String,
        #[command(flatten)]
        dry: DryRun,
        /// Only in this series
        #[arg(long, value_name = "ID")]
        series: Option<SeriesId>,
    },
    /// Let excluded results count again
    Restore {
        /// The experiment's id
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
        /// The age from which a launch counts as old, such as 90d or 6months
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
    /// Find where the level changes in any lists of values
    Changes {
        /// A file with a line {"name": …, "values": […]} for each list, or - for standard input
        file: PathBuf,
        /// Take higher values as better, as for rates
        #[arg(long)]
        higher_is_better: bool,
    },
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
    /// Make an experiment recur, replacing any schedule of the same name
    Add {
        #[command(flatten)]
        file: ExperimentFile,
        #[command(flatten)]
        dry: DryRun,
    },
    /// Give a schedule another experiment, whose name it takes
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
    /// Hand a machine's histories and future results to another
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
pub struct DryRun {
    /// Say what it would remove and what depends on that, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

#[derive(Args)]
pub struct ExperimentFile {
    /// The experiment, or - for standard input
    pub file: PathBuf,
    /// Override a value of the file, as in nx=[512,1024], launches=20 or variants.pr.build=4f2a
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub set: Vec<(String, String)>,
    /// Add a label to the experiment, as in commit=4f2a
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    pub label: Vec<(String, String)>,
}

#[derive(Args)]
pub struct ReportOptions {
    /// The report's format [default: by the extension of --output]
    #[arg(long)]
    pub format: Option<Format>,
    /// Write to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Metrics, with commas between [default: the primary ones, and those compared or required]
    #[arg(long)]
    pub metric: Vec<String>,
}

impl ReportOptions {
    pub fn is_given(&self) -> bool {
        self.format.is_some() || self.output.is_some() || !self.metric.is_empty()
    }

    /// All that `--metric` has named, with commas between.
    pub fn metric_list(&self) -> Option<String> {
        (!self.metric.is_empty()).then(|| self.metric.join(","))
    }
}

#[derive(Args)]
pub struct BisectArguments {
    #[command(flatten)]
    pub file: ExperimentFile,
    /// A revision from before the change
    pub good: String,
    /// A later revision, which has the change
    pub bad: String,
    /// Stop before going past this many launches [default: 1000]
    #[arg(long, value_name = "N")]
    pub max_launches: Option<u32>,
    /// Print its id, and let it go on without this terminal
    #[arg(long)]
    pub detach: bool,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(Args)]
pub struct LogsArguments {
    /// The experiment's id
    pub id: ExperimentId,
    /// Print only the launches of the point with this key
    #[arg(long, value_name = "KEY")]
    pub point: Option<String>,
    /// Print only this launch
    #[arg(long, value_name = "ID")]
    pub launch: Option<LaunchId>,
    /// Print only the launches that failed
    #[arg(long)]
    pub failed: bool,
    /// Print the profiled launches in the place of the timed ones
    #[arg(long)]
    pub profiled: bool,
}

#[derive(Args)]
pub struct CompareArguments {
    /// The experiment to compare against
    pub baseline: ExperimentId,
    /// The experiment to judge; the same one, to compare two of its variants
    pub candidate: ExperimentId,
    #[command(flatten)]
    pub query: CompareQuery,
    #[command(flatten)]
    pub report: ReportOptions,
}

#[derive(Args)]
pub struct PlotArguments {
    /// The experiment's id
    pub id: ExperimentId,
    #[command(flatten)]
    pub query: FigureQuery,
    /// The figure's format; `latex` is for pgfplots [default: by the extension of --output]
    #[arg(long)]
    pub format: Option<FigureFormat>,
    /// Write to this file, ending in .svg or .tex, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Args)]
pub struct PushArguments {
    /// The experiment's id
    pub id: ExperimentId,
    /// The address of the shared service
    #[arg(long, value_name = "URL")]
    pub to: String,
    /// The name that its machine has there [default: this host's name, in place of `local`]
    #[arg(long, value_name = "NAME")]
    pub machine: Option<String>,
}

#[derive(Args)]
pub struct RerunArguments {
    /// The experiment to run again
    pub id: ExperimentId,
    /// Run only the points that failed, with their baselines
    #[arg(long)]
    pub failed: bool,
    /// Wait for its end even when a server runs it
    #[arg(long)]
    pub wait: bool,
    #[command(flatten)]
    pub report: ReportOptions,
}
