//! An experiment as resolved. These types are stored, so fields may only be added, with defaults.

use std::collections::BTreeMap;

use ranksweep_protocol::KernelInfo;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::bisection::Bisection;
use super::point::Point;
use super::rounds::profiled_launches;
use super::search::Search;
use super::trial::Trial;
use crate::base::moment::Moment;
use crate::experiment::settings::Program;
use crate::experiment::spec::{Compare, Each, Labels, Launches, Requirement, Scaling, Schedule};

#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub name: String,
    pub labels: Labels,
    /// The history that it joins, if any.
    pub track: Option<String>,
    /// Higher goes first.
    pub priority: i32,
    pub schedule: Option<Schedule>,
    pub outline: Outline,
    /// In the order written, each key once.
    pub points: Vec<Point>,
}

/// What an experiment's points have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Outline {
    pub sweeps: Vec<SweepOutline>,
    /// The kernels used, as they described themselves at submission.
    pub kernels: Vec<KernelInfo>,
    pub launches: Launches,
    /// Seconds per launch.
    pub timeout: f64,
    /// Orders each round. Drawn at submission unless the experiment gives it.
    pub seed: Option<u32>,
    /// Whether each point also has profiled launches.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub profile: bool,
    pub compare: Option<Compare>,
    /// Its `[[require]]` tables, in the order written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub require: Vec<Requirement>,
    /// What the reader should know of the plan, such as drained hosts that `each` passed over.
    pub notes: Vec<String>,
    /// Of a re-run: whether it has only a part of its sweep's points, which makes it no baseline.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub partial: Option<bool>,
    /// Of a bisection: its range, its probes and its culprits so far.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bisection: Option<Box<Bisection>>,
    /// Under `[best]`: what is searched, and how far that has come.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub search: Option<Box<Search>>,
    /// Of a trial: the step that it is to blame on the code or the machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trial: Option<Trial>,
    /// Where the commits of its points stand in git, by their full hashes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub commits: BTreeMap<String, CommitPlace>,
    /// Whether it was queued to fill in a range of commits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_backfill: bool,
}

/// What puts a commit in git's order where the repository is not at hand, as in an archive.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CommitPlace {
    /// Its place along first parents, counted from 1. Null if it came from a shallow clone.
    pub position: Option<u32>,
    /// When it was committed.
    pub date: Moment,
}

impl Outline {
    /// All launches that so many rounds of one point take, the profiled ones included.
    pub fn with_profiled(&self, rounds: u32) -> u32 {
        rounds + u32::from(self.profile) * profiled_launches(rounds)
    }

    /// Words the note on a host that `each` passes over.
    pub fn skip_note(host: &str, reason: &str) -> String {
        format!("{host} was skipped: {reason}")
    }

    /// Removes the notes that [`Self::skip_note`] made for a host.
    pub fn forget_skip_of(&mut self, host: &str) {
        let start = Self::skip_note(host, "");
        self.notes.retain(|note| !note.starts_with(&start));
    }

    /// Makes it the outline of points whose variants are commits, and which nothing judges.
    pub fn make_variants_of_commits(&mut self) {
        for sweep in &mut self.sweeps {
            sweep.scaling = None;
            sweep.each = None;
            if !sweep.axes.iter().any(|axis| axis == "variant") {
                sweep.axes.push("variant".into());
            }
        }
        self.compare = None;
        self.require.clear();
        self.partial = Some(true);
    }

    /// Makes it the outline of points that are all measured in full.
    pub fn forget_search(&mut self) {
        self.search = None;
        for sweep in &mut self.sweeps {
            sweep.searched.clear();
        }
    }

    /// Whether a point is in a sweep that has nothing of what `[best]` searches.
    pub fn is_in_plain_sweep(&self, point: &Point) -> bool {
        self.sweeps_of(point).any(|sweep| sweep.searched.is_empty())
    }

    /// Whether a point is launched in the first rounds. A search starts with those that can win.
    pub fn starts_with(&self, point: &Point) -> bool {
        let is_searched = self.sweeps_of(point).any(|it| !it.searched.is_empty());
        self.search.is_none() || is_searched && !point.is_added_for_defaults
    }

    fn sweeps_of(&self, point: &Point) -> impl Iterator<Item = &SweepOutline> {
        let indices = point.sweeps.iter();
        indices.filter_map(|&index| self.sweeps.get(index))
    }

    /// The rounds that are queued at submission.
    pub fn first_rounds(&self) -> u32 {
        match self.search {
            Some(_) => 1,
            None => self.launches.min,
        }
    }

    /// The most launches of a point in a search. One that is still in doubt is left to the final.
    pub fn search_launches(&self) -> u32 {
        match self.search {
            Some(_) => (self.launches.min / 2).max(2),
            None => 0,
        }
    }

    /// The most launches that a point is expected to take.
    pub fn most_launches(&self) -> u32 {
        self.search_launches() + self.launches.max
    }

    /// Whether its end brings a verdict: it compares, or it has requirements.
    pub fn is_judged(&self) -> bool {
        self.compare.is_some() || !self.require.is_empty()
    }

    /// Whether that verdict includes a gate.
    pub fn is_gated(&self) -> bool {
        let threshold = self.compare.as_ref().and_then(|rules| rules.fail_if_slower);
        threshold.is_some() || self.require.iter().any(|requirement| requirement.applies)
    }

    /// The metrics that it lists for comparison, or requires. One may come several times.
    pub fn judged_metrics(&self) -> impl Iterator<Item = &String> {
        let compared = self.compare.iter().flat_map(|rules| &rules.metrics);
        let applying = self
            .require
            .iter()
            .filter(|requirement| requirement.applies);
        compared.chain(applying.map(|requirement| &requirement.metric))
    }

    /// The keys of the rows that a kernel prints. There are none if it prints no table.
    pub fn row_keys(&self, kernel: &str) -> &[RowKey] {
        let sweep = self.sweeps.iter().find(|sweep| sweep.kernel == kernel);
        sweep.map_or(&[], |sweep| &sweep.row_keys)
    }

    /// Has the sweeps of a program go by the rows that it is now read with.
    pub fn describe_rows_of(&mut self, program: &Program) {
        let sweeps = self.sweeps.iter_mut();
        for sweep in sweeps.filter(|sweep| sweep.kernel == program.info.name) {
            sweep.row_keys = RowKey::all_of(program);
            sweep.shares_rows = !sweep.row_keys.is_empty();
        }
    }

    pub fn kernel(&self, name: &str) -> Option<&KernelInfo> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}

/// One sweep of an experiment: its kernel, and what differs between its points.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SweepOutline {
    pub name: Option<String>,
    pub kernel: String,
    /// What is varied freely, in the order written: parameters, placement keys, settings,
    /// `variant` and `hosts`. A `zip` is named by its first key.
    pub axes: Vec<String>,
    /// What varies along with an axis, through `zip` or `derive`.
    pub followers: Vec<String>,
    pub scaling: Option<Scaling>,
    pub each: Option<Each>,
    /// What tells the rows apart, if its program prints a table. In a report, those that vary are
    /// also among its `axes` or `followers`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub row_keys: Vec<RowKey>,
    /// Whether a row that another sweep prints too is one point of both. In what database format 18
    /// stored, such a row has failed, and stays so.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shares_rows: bool,
    /// What `[best]` chooses among in this sweep, with all that is zipped with it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searched: Vec<String>,
}

/// A column or a heading of a table, which becomes a parameter of each row's point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RowKey {
    pub name: String,
    /// Whether it counts bytes.
    pub is_size: bool,
}

impl RowKey {
    pub(super) fn all_of(program: &Program) -> Vec<Self> {
        let Some(rows) = &program.rows else {
            return Vec::new();
        };
        let describe = |name: &String| Self {
            name: name.clone(),
            is_size: rows.sizes.contains(name),
        };
        rows.keys.iter().map(describe).collect()
    }
}
