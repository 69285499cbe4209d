//! Experiments and their launches.

use std::collections::BTreeMap;

use ranksweep_protocol::{Check, Host, KernelInfo, Params, Reading};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::kept_files::LaunchFile;
use crate::base::ids::{ExperimentId, LaunchId};
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::base::units::count;
use crate::experiment::plan::{Culprit, Labels, Point};
use crate::launch::outcome::Row;
use crate::report::Gate;

/// What made an experiment: a person, a `rerun`, a schedule, an alert, an import or `bisect`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(rename_all = "snake_case")]
pub enum Origin {
    User,
    Rerun,
    Schedule,
    /// A re-run that settles an alert.
    Confirmation,
    /// History from another tool.
    Import,
    /// A search for the commits at which a result stepped.
    Bisection,
    /// The old and the new build of an alert, interleaved.
    Trial,
}

/// An experiment's place in the queue and its progress. Its report has the results.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Experiment {
    pub id: ExperimentId,
    pub name: String,
    #[sqlx(json)]
    #[schema(value_type = BTreeMap<String, String>)]
    pub labels: Labels,
    /// The history that its results join. Null if they join none.
    pub track: Option<String>,
    /// One that has started is `queued` again while another experiment has its machine.
    pub state: State,
    /// Null without a gate, and until it has ended.
    pub gate: Option<Gate>,
    /// A higher one goes first.
    pub priority: i32,
    pub origin: Origin,
    /// The experiment that it runs again.
    pub parent: Option<ExperimentId>,
    pub submitted_at: Moment,
    pub started_at: Option<Moment>,
    pub finished_at: Option<Moment>,
    /// The names of the kernels and programs that it runs.
    #[sqlx(json)]
    pub kernels: Vec<String>,
    /// How many points it has. The rows of tables count once they have been printed.
    pub points: u32,
    #[sqlx(flatten)]
    pub progress: Progress,
    /// What it waits for, such as another experiment or a scheduler. Null if it does not wait.
    pub waiting: Option<String>,
    /// Whether it is one of the experiments of a range of commits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_backfill: bool,
    /// Of a bisection: the steps that it has confirmed so far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[sqlx(json)]
    pub culprits: Option<Vec<Culprit>>,
}

impl Experiment {
    /// Estimates the time left from `wall`, the seconds that its launches have taken so far.
    pub(super) fn with_time_left(mut self, wall: f64) -> Self {
        let progress = &mut self.progress;
        let ended = progress.passed + progress.failed;
        if self.finished_at.is_none() && ended > 0 {
            let remaining = progress.planned.saturating_sub(ended);
            progress.seconds_left = Some(wall / f64::from(ended) * f64::from(remaining));
        }
        self
    }
}

/// How far an experiment has come, counted in launches. Profiled ones are not among them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Progress {
    /// All that have been queued so far. An adaptive experiment may add more.
    pub planned: u32,
    /// How often those start MPI, if none fails. Left out unless `together` makes that fewer times,
    /// and once the experiment has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<u32>,
    pub passed: u32,
    pub failed: u32,
    /// Attempts that were repeated because the cluster failed.
    pub retries: u32,
    /// An estimate from the launches so far. Null while the experiment waits or is paused.
    #[sqlx(skip)]
    pub seconds_left: Option<f64>,
}

/// Which experiments to list.
#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct ExperimentFilter {
    /// Only in this state, or `active` for all that have not ended
    #[arg(long)]
    #[param(pattern = "^(active|queued|running|paused|passed|failed|cancelled)$")]
    pub state: Option<String>,
    /// Only those with each of these words in their name, kernels or labels; #2 finds experiment 2
    #[arg(long)]
    pub search: Option<String>,
    /// Only those with this label, as KEY=VALUE
    #[arg(long)]
    pub label: Option<String>,
    /// Only those older than this experiment
    #[arg(long, value_name = "ID")]
    pub before: Option<ExperimentId>,
    /// The most to list [default: 50]
    #[arg(long)]
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

/// One page of a list of experiments.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct ExperimentPage {
    /// The newest first.
    pub experiments: Vec<Experiment>,
    /// The value of `before` that gives the next page. Null on the last.
    pub next: Option<ExperimentId>,
}

/// What an experiment would do.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Checked {
    pub name: String,
    pub point_count: usize,
    /// The launches that it starts with, profiled ones included.
    pub launches: u64,
    /// How often those start MPI, if none fails. Left out unless `together` makes that fewer times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub starts: Option<u64>,
    /// The launches that it may reach if it is adaptive.
    pub most_launches: u64,
    /// Bytes on the fullest host of any point. Null for programs.
    pub memory_per_host: Option<u64>,
    /// For the launches that it starts with. Null unless every point has run here before.
    pub expected_seconds: Option<f64>,
    /// The most that it may use on Slurm. Points that never ran count with their whole timeout.
    pub node_hours: Option<f64>,
    pub notes: Vec<String>,
    /// The full hashes that its programs would be built from.
    #[serde(default)]
    #[schema(required)]
    pub commits: Vec<String>,
    pub points: Vec<CheckedPoint>,
}

/// A point that an experiment would measure.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct CheckedPoint {
    #[serde(flatten)]
    pub point: Point,
    /// What sets it apart from the experiment's other points.
    pub label: String,
    /// Its label in each of its `sweeps`, in their order.
    #[serde(default)]
    pub labels_by_sweep: Vec<String>,
    /// Bytes on its fullest host. Null for a program.
    pub memory_per_host: Option<u64>,
    /// For one launch. Null unless it has run here before.
    pub expected_seconds: Option<f64>,
}

/// One start of a kernel or a program, which gives one sample to its point, or to each row of its
/// table. Listed for a row, it has the key, the state and the values of that row.
#[derive(Debug, Serialize, Deserialize, ToSchema, sqlx::FromRow)]
pub struct Launch {
    pub id: LaunchId,
    pub experiment: ExperimentId,
    /// Its point's key. Where it prints a table, that is the `row_of` of the rows.
    pub point: String,
    /// Counted from 0. Each round launches each of its points once.
    pub round: u32,
    pub state: State,
    /// How often it was tried again because the cluster failed.
    pub retries: u32,
    /// Why it failed, or was last tried again.
    pub error: Option<String>,
    pub started_at: Option<Moment>,
    /// Seconds from starting the launcher to its exit.
    /// Under `together`, its own seconds and a share of starting MPI.
    pub wall: Option<f64>,
    /// By metric. Empty unless it passed.
    #[sqlx(json)]
    pub values: BTreeMap<String, f64>,
    /// Of a launch that passed and printed a table: the rows to which it gave a sample.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passed_rows: Option<u32>,
    /// The rows that failed in it, or that other launches printed and it did not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failed_rows: Option<u32>,
    /// Whether it is an extra launch, which gives its point a profile and no sample.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub profiled: bool,
}

impl Launch {
    /// Gives the launch as one row sees it. `key` is that of the row's point, and `row` is what the
    /// launch printed for it.
    pub(super) fn narrowed_to(mut self, key: &str, row: Option<Row>) -> Self {
        self.point = key.into();
        if self.state != State::Passed || self.profiled {
            return self;
        }
        let row = row.unwrap_or_else(|| Row {
            failure: Some("it did not print this row".into()),
            ..Row::default()
        });
        if row.failure.is_some() {
            self.state = State::Failed;
            self.error = row.failure;
            self.values.clear();
        } else {
            self.values.extend(row.into_values());
        }
        self
    }
}

/// One row of the table that a launch printed.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LaunchRow {
    /// The key of the row's point.
    pub point: String,
    /// What tells it from the other rows.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub keys: Params,
    /// By metric. Empty if it failed.
    pub values: BTreeMap<String, f64>,
    /// Why it failed.
    pub error: Option<String>,
}

/// Which of an experiment's launches to list.
#[derive(Debug, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LaunchFilter {
    /// Only of the point with this key.
    pub point: Option<String>,
    /// Only in this state. `failed` also gives those in which only some rows failed.
    pub state: Option<State>,
    /// With `true`, the profiled launches in the place of the timed ones.
    pub profiled: Option<bool>,
    /// Only those that come after this launch.
    pub after: Option<LaunchId>,
    /// The most to list, 50 by default.
    #[param(format = Int64, maximum = 4_294_967_295u32)]
    pub limit: Option<u32>,
}

/// One page of a list of launches.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LaunchPage {
    /// In the order in which they run.
    pub launches: Vec<Launch>,
    /// The value of `after` that gives the next page. Null on the last.
    pub next: Option<LaunchId>,
}

/// A launch, with all that it reported.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct LaunchDetail {
    #[serde(flatten)]
    pub launch: Launch,
    /// Its starter's command line, without the folder, the modules and the job around it.
    pub command: String,
    /// A shell command with which the data folder's owner repeats all of it. Null if it has not
    /// run, or not from this data folder.
    #[serde(default)]
    pub reproduce: Option<String>,
    /// The settings and surroundings that it ran in.
    pub provenance: BTreeMap<String, String>,
    /// Whether its ranks outnumbered its cores.
    pub oversubscribed: bool,
    pub hosts: Vec<Host>,
    /// Empty unless it passed.
    pub readings: Vec<Reading>,
    /// The rows of its table. There are none unless it passed and its program prints one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<LaunchRow>,
    pub checks: Vec<Check>,
    pub facts: BTreeMap<String, serde_json::Value>,
    /// What the `keep` of its program and its wrapper names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<LaunchFile>,
}

/// What an experiment can name as its `kernel`.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct KernelList {
    /// The worker's kernels, then the operator's programs.
    pub kernels: Vec<KernelInfo>,
    /// The names of those that are the operator's programs.
    #[serde(default)]
    pub programs: Vec<String>,
    /// The keys of the rows of each program that prints a table, by the program's name.
    #[serde(default)]
    pub row_keys: BTreeMap<String, Vec<String>>,
    /// Why the worker's kernels are missing, if they are.
    pub error: Option<String>,
}

/// Which logs and samples to drop.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pruning {
    /// How long ago an experiment must have ended, such as `90d`. `6M` is six months.
    pub older_than: String,
}

/// What pruning dropped.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Pruned {
    /// The launches that lost their log and their samples.
    pub launches: u64,
    /// The experiments that those belong to.
    #[serde(default)]
    #[schema(required)]
    pub experiments: u64,
    /// The cut-off: only experiments that ended before it are pruned. Earlier releases give none.
    pub before: Option<Moment>,
}

impl Pruned {
    /// Names the launches and the cut-off, for a sentence.
    pub fn describe(&self) -> String {
        let launches = count(self.launches as usize, "launch", "launches");
        match self.before {
            Some(before) => format!(
                "{launches}, in experiments that ended before {}",
                before.local()
            ),
            None => launches,
        }
    }
}
