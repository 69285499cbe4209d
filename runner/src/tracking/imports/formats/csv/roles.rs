//! What a column can mean, and which names mean what unless `--column` says otherwise.

use std::fmt;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::report::formats::is_conclusion_column;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    Date,
    Benchmark,
    Value,
    Metric,
    Unit,
    /// The unit of the value column that gives this metric.
    UnitOf(String),
    Better,
    Machine,
    Ranks,
    Variant,
    State,
    ExitCode,
    Label(String),
    Param(String),
    Ignore,
}

/// The roles that have no name of their own in them, as `--column` takes them.
const WORDS: [(&str, Role); 12] = [
    ("date", Role::Date),
    ("benchmark", Role::Benchmark),
    ("value", Role::Value),
    ("metric", Role::Metric),
    ("unit", Role::Unit),
    ("better", Role::Better),
    ("machine", Role::Machine),
    ("ranks", Role::Ranks),
    ("variant", Role::Variant),
    ("state", Role::State),
    ("exit_code", Role::ExitCode),
    ("ignore", Role::Ignore),
];

/// The names that give a column its role, the preferred one first.
const NAMES: [(Role, &[&str]); 11] = [
    (Role::Date, &["date", "timestamp", "datetime", "time", "at"]),
    (Role::Benchmark, &["kernel", "benchmark", "name", "series"]),
    (Role::Value, &["value"]),
    (Role::Metric, &["metric"]),
    (Role::Unit, &["unit", "units"]),
    (Role::Better, &["better"]),
    (Role::Machine, &["machine"]),
    (Role::Ranks, &["ranks"]),
    (Role::Variant, &["variant"]),
    (Role::State, &["state", "status"]),
    (
        Role::ExitCode,
        &[
            "exit_code",
            "exitcode",
            "exit_status",
            "return_code",
            "returncode",
        ],
    ),
];

const COMMIT_NAMES: &[&str] = &[
    "commit",
    "git_commit",
    "sha",
    "rev",
    "revision",
    "git_sha",
    "git_hash",
    "git_rev",
    "commit_sha",
    "commit_hash",
    "commit_id",
];

/// These tell one run from another, and not one series. Each is a label under its own name.
const RUN_NAMES: &[&str] = &[
    "job_id",
    "jobid",
    "slurm_job_id",
    "run_id",
    "build_id",
    "build_number",
    "pipeline_id",
];

/// Free text.
const REMARK_NAMES: &[&str] = &["note", "notes", "remark", "remarks", "comment", "comments"];

/// These columns of ranksweep's own CSV say nothing about what was measured.
const BOOKKEEPING_NAMES: &[&str] = &["experiment", "key", "launch", "error", "oversubscribed"];

/// The names that give a column of ReFrame's logs its role, the preferred one first.
const REFRAME_NAMES: [(Role, &[&str]); 8] = [
    (Role::Date, &["job_completion_time"]),
    (
        Role::Benchmark,
        &["display_name", "name", "unique_name", "short_name", "info"],
    ),
    (Role::Metric, &["perf_var", "pvar"]),
    (Role::Unit, &["perf_unit", "punit"]),
    (Role::Machine, &["system"]),
    (Role::Ranks, &["num_tasks"]),
    (Role::State, &["result"]),
    (Role::Value, &["perf_value", "pval"]),
];

/// ReFrame logs every attribute of a test. Only these tell its series apart.
const REFRAME_PARAMETERS: &[&str] = &[
    "partition",
    "environ",
    "system:partition",
    "num_tasks_per_node",
    "num_cpus_per_task",
    "num_gpus_per_node",
    "spack_spec",
];

impl Role {
    /// Reads a role of `--column`. A bare `label` or `param` is named for its column.
    pub fn parse(word: &str, column: &str) -> Result<Self, Diagnostic> {
        let word = word.trim().to_lowercase();
        if let Some((_, role)) = WORDS.iter().find(|(known, _)| *known == word) {
            return Ok(role.clone());
        }
        match word.split_once('.').unwrap_or((&word, column)) {
            ("label", key) if !key.is_empty() => Ok(Self::Label(key.into())),
            ("param", name) if !name.is_empty() => Ok(Self::Param(name.into())),
            ("unit", metric) => Ok(Self::UnitOf(metric.into())),
            _ if word == "commit" || word == "branch" => Ok(Self::Label(word.clone())),
            _ if REMARK_NAMES.contains(&word.as_str()) => Ok(Self::Ignore),
            _ => {
                let words = WORDS.map(|(known, _)| known).into_iter();
                let known = words.chain(["commit", "branch", "label", "param"]);
                let problem = format!("a column cannot have the role `{}`", clip(&word, 40));
                Err(Diagnostic::new(problem).help(suggest(&word, known)))
            }
        }
    }

    /// Tells whether several columns can have it. Their dates and benchmarks are joined.
    pub fn can_be_shared(&self) -> bool {
        matches!(
            self,
            Self::Date | Self::Benchmark | Self::Value | Self::Ignore
        )
    }
}

impl fmt::Display for Role {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnitOf(metric) => write!(out, "unit.{metric}"),
            Self::Label(key) if key == "commit" || key == "branch" => out.write_str(key),
            Self::Label(key) => write!(out, "label.{key}"),
            Self::Param(name) => write!(out, "param.{name}"),
            _ => {
                let word = WORDS.iter().find(|(_, role)| role == self);
                out.write_str(word.map_or("", |(word, _)| word))
            }
        }
    }
}

/// Whose table it is, which decides what the names of its columns mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    General,
    Ranksweep,
    Reframe,
}

impl Dialect {
    pub fn of(header: &[String]) -> Self {
        let has = |name: &str| header.iter().any(|column| column == name);
        if has("job_completion_time") {
            Self::Reframe
        } else if ["experiment", "key", "kernel", "launch"]
            .into_iter()
            .all(has)
        {
            Self::Ranksweep
        } else {
            Self::General
        }
    }

    /// Lists the roles that one column gets by its name, each with its names.
    pub fn named_roles(self) -> Vec<(Role, &'static [&'static str])> {
        let mut roles = match self {
            Self::Reframe => REFRAME_NAMES.to_vec(),
            Self::General => NAMES.to_vec(),
            // A parameter of its own may have any other name, such as `rev`.
            Self::Ranksweep => return NAMES.to_vec(),
        };
        roles.push((Role::Label("commit".into()), COMMIT_NAMES));
        roles.push((Role::Label("branch".into()), &["branch", "git_branch"]));
        roles
    }

    /// Gives the role of a column that has none of the named ones, unless it is a parameter only
    /// for want of another.
    pub fn other_role(self, header: &[String], place: usize) -> Option<Role> {
        let name = header[place].as_str();
        let spelling = common_spelling(name);
        let is_among = |names: &[&str]| names.contains(&spelling.as_str());
        if let Some(key) = name.strip_prefix("label.") {
            Some(Role::Label(key.into()))
        } else if let Some(name) = name.strip_prefix("params.") {
            Some(Role::Param(name.into()))
        } else if self == Self::Ranksweep {
            // An imported parameter such as `nodes` is written under both names.
            let is_repeated = header.contains(&format!("params.{name}"));
            let is_parameter = !is_conclusion_column(header, place)
                && !is_among(BOOKKEEPING_NAMES)
                && !is_repeated;
            Some(if is_parameter {
                Role::Param(name.into())
            } else {
                Role::Ignore
            })
        } else if is_among(RUN_NAMES) || is_among(COMMIT_NAMES) {
            Some(Role::Label(name.into()))
        } else if name.is_empty() || is_among(REMARK_NAMES) || is_among(BOOKKEEPING_NAMES) {
            Some(Role::Ignore)
        } else if self == Self::General {
            None
        } else if is_among(REFRAME_PARAMETERS) {
            Some(Role::Param(name.into()))
        } else {
            Some(Role::Ignore)
        }
    }
}

/// Spells `job id` and `job-id` as `job_id`.
pub fn common_spelling(name: &str) -> String {
    name.replace([' ', '-'], "_")
}
