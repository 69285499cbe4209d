//! Writes requirements that a good run meets with some room, for its owner to go on from.

use std::collections::HashMap;

use itertools::Itertools;
use ranksweep_protocol::{Better, KernelInfo, MetricInfo, ParamKind, Value};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::judgement::flaw_of;
use super::matching::Side;
use super::outliers::outliers;
use super::results::{MeasuredPoint, Results};
use super::selection::{choose_metrics, metrics_in};
use crate::base::conversion::{Quantity, without_float_error};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::limits;
use crate::base::state::State;
use crate::base::text::plain;
use crate::base::units::{self, percent, quantity};
use crate::experiment::document::Field;
use crate::experiment::plan::{Outline, value_in_condition};
use crate::experiment::spec::{Expression, PLACEMENT_KEYS};

const DEFAULT_SLACK: f64 = 0.1;

/// Longer text, such as a file's content, is not written into a condition.
const LONGEST_QUOTED_TEXT: usize = 200;

#[derive(Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct StartingSetQuery {
    /// How far each limit lies beyond what was measured [default: 10%]
    #[arg(long, value_name = "PERCENT")]
    pub slack: Option<String>,
    /// The metrics to use, separated by commas [default: the primary ones, and those compared or required]
    #[arg(long)]
    pub metric: Option<String>,
}

/// Requirements that an experiment meets.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct StartingSet {
    /// `[[require]]` tables, to be added to the end of the experiment's file.
    pub toml: String,
    /// How many there are.
    pub count: usize,
}

/// One requirement before its slack is added.
struct Draft<'a> {
    metric: &'a MetricInfo,
    condition: String,
    /// The worst end of the intervals of the points that it covers.
    worst: f64,
}

/// Writes a requirement for each point and metric. Points that differ in their hosts share one.
pub fn starting_set(results: &Results, query: &StartingSetQuery) -> Result<StartingSet> {
    let slack = query
        .slack
        .as_deref()
        .map_or(Ok(DEFAULT_SLACK), read_slack)?;
    let asked = choose_metrics(&results.outline, &metrics_in(query.metric.as_deref()))?;
    let id = results.id;
    if let Some(flaw) = flaw_of(&Side::whole(results)) {
        return Err(Error::Conflict(format!(
            "experiment {id} {flaw}: take limits from a run whose whole sweep has passed"
        )));
    }

    // A host that stands out from its peers must not lower the bar for all.
    let (sound, outlying): (Vec<_>, Vec<_>) = (results.points.iter())
        .zip(outliers(results))
        .filter(|(it, _)| it.state != State::Dropped && !it.point.is_added_for_defaults)
        .partition(|(_, outlier)| outlier.is_none());
    let mut drafts = Vec::new();
    for kernel in &results.outline.kernels {
        let points = sound.iter().map(|(measured, _)| *measured);
        let points = points.filter(|measured| measured.point.kernel == kernel.name);
        drafts.extend(drafts_of(
            &results.outline,
            kernel,
            &points.collect_vec(),
            &asked,
        ));
    }
    if drafts.is_empty() {
        let message = format!("no point of experiment {id} has measured these metrics");
        return Err(Error::Conflict(message));
    }
    if drafts.len() > limits::REQUIREMENTS {
        return Err(Error::Conflict(format!(
            "experiment {id} would give {} requirements, and the limit is {}: \
             take fewer metrics, or a run with fewer points",
            drafts.len(),
            limits::REQUIREMENTS
        )));
    }

    let mut toml = format!(
        "\n# From experiment {id}, {}, with {} of slack.\n",
        plain(&results.name),
        percent(slack)
    );
    for (measured, _) in outlying {
        let label = plain(&measured.label);
        toml += &format!("# {label} stands out from its peers, and did not count.\n");
    }
    toml.extend(drafts.iter().map(|draft| draft.to_toml(slack)));
    Ok(StartingSet {
        toml,
        count: drafts.len(),
    })
}

fn read_slack(text: &str) -> Result<f64, Diagnostic> {
    let table = toml::Value::Table(toml::toml! { slack = text });
    let read = Field::root("", &table).nearest(&["slack"]).percentage();
    match read.map_err(|error| Diagnostic::new(error.message))? {
        slack if slack < 1.0 => Ok(slack),
        _ => Err(Diagnostic::new("`slack` must be below 100%")),
    }
}

fn drafts_of<'a>(
    outline: &Outline,
    kernel: &'a KernelInfo,
    points: &[&MeasuredPoint],
    asked: &[String],
) -> Vec<Draft<'a>> {
    let is_wanted = |measured: &MeasuredPoint, name: &String| match asked {
        [] => *name == measured.primary_metric || outline.judged_metrics().contains(name),
        asked => asked.contains(name),
    };
    let conditions = conditions_of(outline, kernel, points);
    let mut drafts: Vec<Draft> = Vec::new();
    for metric in &kernel.metrics {
        let mut place_by_condition = HashMap::new();
        for (measured, condition) in points.iter().zip(&conditions) {
            let report = measured.metrics.get(&metric.name);
            let report = report.filter(|_| is_wanted(measured, &metric.name));
            let Some((low, high)) = report.and_then(|report| report.interval_or_range()) else {
                continue;
            };
            // Conditions compare text without regard to case.
            let place = *place_by_condition
                .entry(condition.to_ascii_lowercase())
                .or_insert(drafts.len());
            if place == drafts.len() {
                drafts.push(Draft {
                    metric,
                    condition: condition.clone(),
                    worst: low,
                });
            }
            let worst = &mut drafts[place].worst;
            *worst = match metric.better {
                Better::Higher => worst.min(low),
                Better::Lower => worst.max(high),
            };
        }
    }
    drafts
}

/// For each of a kernel's points, the condition that tells it from the others, hosts aside.
fn conditions_of(outline: &Outline, kernel: &KernelInfo, points: &[&MeasuredPoint]) -> Vec<String> {
    let params = points.iter().flat_map(|measured| {
        measured
            .point
            .params
            .keys()
            .chain(measured.point.swept.keys())
    });
    let params = params.unique().map(|name| match name.as_str() {
        name if PLACEMENT_KEYS.contains(&name) => format!("params.{name}"),
        name => name.into(),
    });
    let axes = outline.sweeps.iter().flat_map(|sweep| sweep.axes.clone());
    let others = ["ranks", "nodes", "threads", "variant", "machine"].map(String::from);
    let value = |measured: &MeasuredPoint, name: &str| {
        let machine = || (name == "machine").then(|| Value::Text(measured.machine.clone()));
        value_in_condition(&measured.point, name).or_else(machine)
    };
    let names = params
        .chain(others)
        .chain(axes.filter(|axis| axis != "hosts"))
        .unique()
        .filter(|name| matches!(Expression::parse(name), Ok(Expression::Name(_))))
        .filter(|name| !points.iter().map(|point| value(point, name)).all_equal())
        .collect_vec();

    let kernel_name = literal(&Value::Text(kernel.name.clone()), false);
    let of_kernel = kernel_name.filter(|_| outline.kernels.len() > 1);
    let of_kernel = of_kernel.map(|name| format!("kernel == {name}"));
    let condition = |measured: &&MeasuredPoint| {
        let clauses = names.iter().filter_map(|name| {
            let is_size = match kernel.param(name) {
                Some(param) if matches!(param.kind, ParamKind::Size { .. }) => true,
                _ => name == "size",
            };
            Some(format!(
                "{name} == {}",
                literal(&value(measured, name)?, is_size)?
            ))
        });
        of_kernel.iter().cloned().chain(clauses).join(" && ")
    };
    points.iter().map(condition).collect()
}

/// Writes a value as an expression reads it. `None` for text that an expression cannot hold.
fn literal(value: &Value, is_size: bool) -> Option<String> {
    match value {
        Value::Text(text) if text.len() > LONGEST_QUOTED_TEXT => None,
        Value::Text(text) => {
            let quote = ['\'', '"']
                .into_iter()
                .find(|&quote| !text.contains(quote))?;
            Some(format!("{quote}{text}{quote}"))
        }
        Value::Integer(bytes) if is_size && *bytes >= 1024 => {
            Some(units::size(*bytes as u64).replace(' ', ""))
        }
        other => Some(other.to_string()),
    }
}

impl Draft<'_> {
    fn to_toml(&self, slack: f64) -> String {
        let room = self.worst.abs() * slack;
        let (key, limit) = match self.metric.better {
            Better::Higher => ("min", three_figures(self.worst - room, f64::floor)),
            Better::Lower => ("max", three_figures(self.worst + room, f64::ceil)),
        };
        let quoted = |text: &str| toml::Value::from(text).to_string();
        let mut table = format!("\n[[require]]\nmetric = {}\n", quoted(&self.metric.name));
        if !self.condition.is_empty() {
            table += &format!("where = {}\n", quoted(&self.condition));
        }
        table + &format!("{key} = {}\n", quoted(&written(limit, &self.metric.unit)))
    }
}

/// Rounds to the three figures that a limit is written with, in the direction of `round`.
fn three_figures(value: f64, round: fn(f64) -> f64) -> f64 {
    if value == 0.0 {
        return 0.0;
    }
    let step = 10f64.powf(value.abs().log10().floor() - 2.0);
    without_float_error(round(without_float_error(value / step)) * step)
}

/// Writes a limit as reports would, or more plainly if that would not be read back the same.
fn written(limit: f64, unit: &str) -> String {
    let reads_back = |text: &String| {
        let read: Option<Quantity> = text.parse().ok();
        read.and_then(|read| read.value_in(unit)) == Some(limit)
    };
    let forms = [quantity(limit, unit), format!("{limit:e} {unit}")];
    let form = forms.into_iter().find(reads_back);
    form.unwrap_or_else(|| limit.to_string())
}
