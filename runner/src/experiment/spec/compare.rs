//! `[compare]`, and the labels by which it can find an earlier experiment.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, Params};
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};
use utoipa::ToSchema;

use super::setting::SETTING_TABLES;
use crate::base::diagnostic::Diagnostic;
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::experiment::document::Field;

pub type Labels = BTreeMap<String, String>;

type Result<T> = std::result::Result<T, Diagnostic>;

/// What an experiment's points are compared with, and when that fails its gate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Compare {
    /// The axis values that mark baselines within the experiment.
    #[schema(value_type = Option<BTreeMap<String, serde_json::Value>>)]
    pub baseline: Option<Params>,
    pub against: Option<Against>,
    /// The gate's threshold, as a fraction.
    pub fail_if_slower: Option<f64>,
    /// The metrics to compare. If it is empty, each kernel's primary metric is compared.
    pub metrics: Vec<String>,
    /// The `metrics` as they were written, if any of them was a wildcard.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub written_metrics: Vec<String>,
    /// Whether an inconclusive comparison keeps the gate from passing.
    pub fail_if_inconclusive: bool,
}

impl Compare {
    /// Replaces the wildcards under `metrics`, and keeps them as `written_metrics`.
    pub fn expand_wildcards(&mut self, kernels: &[KernelInfo]) {
        let expanded = metrics_that_fit(&self.metrics, kernels);
        if expanded != self.metrics {
            self.written_metrics = std::mem::replace(&mut self.metrics, expanded);
        }
    }

    /// The names and wildcards under `metrics` that none of the `compared` metrics fits.
    pub fn unanswered_metrics(&self, compared: &[&str]) -> Vec<&String> {
        let wanted = match self.written_metrics.as_slice() {
            [] => &self.metrics,
            written => written,
        };
        let is_answered = |written: &str| compared.iter().any(|name| fits(written, name));
        let unanswered = wanted.iter().filter(|written| !is_answered(written));
        unanswered.unique().collect()
    }
}

/// Replaces each wildcard by the metrics of `kernels` that fit it. One that none fits stays.
pub fn metrics_that_fit(all_written: &[String], kernels: &[KernelInfo]) -> Vec<String> {
    let infos = kernels.iter().flat_map(|kernel| &kernel.metrics);
    let known = infos.map(|info| &info.name).collect_vec();
    let mut expanded = Vec::new();
    for written in all_written {
        let fitting = known.iter().copied().filter(|name| fits(written, name));
        let fitting = fitting.collect_vec();
        if fitting.is_empty() || fitting.contains(&written) {
            expanded.push(written);
        } else {
            expanded.extend(fitting);
        }
    }
    expanded.into_iter().unique().cloned().collect()
}

fn fits(written: &str, metric: &str) -> bool {
    written == metric || glob::Pattern::new(written).is_ok_and(|wildcard| wildcard.matches(metric))
}

/// An earlier experiment to compare with. Submission resolves labels to an id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    Experiment(ExperimentId),
    Labels(BTreeMap<String, String>),
}

#[derive(PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum OnInconclusive {
    Pass,
    Fail,
}

pub(super) fn read_compare(field: &Field, warnings: &mut Vec<String>) -> Result<Compare> {
    field.allow(&[
        "baseline",
        "against",
        "fail_if_slower",
        "metrics",
        "on_inconclusive",
    ])?;
    let baseline = field.read("baseline", read_baseline)?;
    let against = field.read("against", read_against)?;
    if baseline.is_some() == against.is_some() {
        return Err(field.must(
            "needs either `baseline`, within this experiment, or `against`, an earlier one",
        ));
    }
    let metrics = field.read("metrics", Field::items)?.unwrap_or_default();
    let fail_if_slower = field.read("fail_if_slower", Field::percentage)?;
    let on_inconclusive = field.read("on_inconclusive", Field::choice)?;
    if on_inconclusive.is_some() && fail_if_slower.is_none() {
        warnings.push(
            "`on_inconclusive` has no effect, since there is no gate: set `fail_if_slower`.".into(),
        );
    }
    Ok(Compare {
        baseline,
        against,
        fail_if_slower,
        metrics: metrics.iter().map(Field::name).collect::<Result<_>>()?,
        written_metrics: Vec::new(),
        fail_if_inconclusive: on_inconclusive == Some(OnInconclusive::Fail),
    })
}

fn read_baseline(field: &Field) -> Result<Params> {
    let mut entries = field.entries()?;
    entries.retain(|entry| entry.key() != "params");
    entries.extend(field.entries_of("params")?);
    let mut marks = Vec::new();
    for entry in entries {
        if SETTING_TABLES.contains(&entry.key()) && entry.value.is_table() {
            let named = |setting| {
                let name = format!("{}.{}", entry.key(), Field::key(&setting));
                (name, setting)
            };
            marks.extend(entry.entries()?.into_iter().map(named));
        } else {
            marks.push((entry.key().to_owned(), entry));
        }
    }
    let mut baseline = Params::new();
    for (name, entry) in marks {
        if baseline.contains_key(&name) {
            let message = format!("`{name}` is given twice in `baseline`");
            return Err(entry.key_error(message).help("keep one"));
        }
        baseline.insert(name, entry.scalar()?);
    }
    Ok(baseline)
}

fn read_against(field: &Field) -> Result<Against> {
    field.allow(&["experiment", "labels"])?;
    match (field.get("experiment"), field.get("labels")) {
        (Some(id), None) => Ok(Against::Experiment(ExperimentId(id.integer(1, i64::MAX)?))),
        (None, Some(labels)) => Ok(Against::Labels(read_labels(&labels)?)),
        _ => Err(field.must("needs either `experiment` or `labels`")),
    }
}

pub(super) fn read_labels(field: &Field) -> Result<Labels> {
    let entries = field.entries()?;
    if entries.len() > limits::LABELS {
        return Err(field.must(format!("may have at most {} entries", limits::LABELS)));
    }
    let mut labels = Labels::new();
    for entry in entries {
        let key = entry.key_as_name("a label's key")?;
        let value = match entry.value {
            toml::Value::Float(_) => {
                return Err(entry.must("would lose digits as a number: put it in quotes"));
            }
            toml::Value::String(text) if text.is_empty() => String::new(),
            _ => entry.name()?,
        };
        labels.insert(key, value);
    }
    Ok(labels)
}
