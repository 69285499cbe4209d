//! Ties an experiment's requirements to its points and machines, and refuses those that cannot work.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, MetricInfo, Value};

use super::coverage::{COMMON_NAMES, Coverage, MACHINE};
use super::point::Point;
use super::types::{Outline, SweepOutline};
use crate::base::conversion::Quantity;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};
use crate::base::{limits, units};
use crate::experiment::document::Location;
use crate::experiment::spec::{Expression, ExpressionError, Requirement};

/// For each launcher, the names that its machine goes by: its own first, then its labels.
pub type MachineNames = BTreeMap<String, Vec<String>>;

/// A requirement that cannot work.
#[derive(Debug)]
pub struct UnfitRequirement {
    /// Its place among the experiment's requirements.
    pub index: usize,
    pub fault: Box<RequirementFault>,
}

#[derive(Debug, thiserror::Error)]
pub enum RequirementFault {
    #[error("no kernel here measures the required `{metric}`")]
    UnknownMetric { metric: String, help: String },
    #[error("`where` uses `{name}`, which no point that measures `{metric}` has")]
    UnknownName {
        name: String,
        metric: String,
        help: String,
    },
    #[error("`where` cannot be worked out: {0}")]
    Unworkable(#[from] ExpressionError),
    #[error("the requirement on {subject} matches no point")]
    NoPoint { subject: String, help: String },
    #[error("every requirement is for another machine than {machines}, and matches no point")]
    OtherMachines { machines: String },
    #[error("the unit of {limit} does not fit `{metric}` of `{kernel}`, which is {}", in_unit(.unit))]
    WrongUnit {
        key: &'static str,
        limit: Quantity,
        metric: String,
        kernel: String,
        unit: String,
    },
    #[error("the limit {value} on `{metric}` needs its unit")]
    NoUnit {
        key: &'static str,
        value: f64,
        metric: String,
        unit: String,
    },
    #[error("`min` is above `max`, so nothing could meet them")]
    EmptyRange,
    #[error("the requirements are too many or too long for this many points")]
    TooMuchWork,
}

fn in_unit(unit: &str) -> String {
    match unit {
        "" => "a pure number".into(),
        unit => format!("in {unit}"),
    }
}

impl RequirementFault {
    /// Places the fault in the table of its requirement, and says how to mend it.
    pub fn at(self, table: &Location) -> Diagnostic {
        let message = self.to_string();
        let (key, help) = match self {
            Self::UnknownMetric { help, .. } => ("metric", help),
            Self::UnknownName { help, .. } | Self::NoPoint { help, .. } => ("where", help),
            Self::Unworkable(_) => ("where", "write a condition, such as size == 4MiB".into()),
            Self::OtherMachines { .. } => {
                let help = "name this machine in a `where`, or leave `machine` out of one";
                ("where", help.into())
            }
            Self::WrongUnit { key, unit, .. } if unit.is_empty() => (
                key,
                "leave the unit out, or give the metric its `unit`".into(),
            ),
            Self::WrongUnit { key, unit, .. } => {
                let help =
                    format!("give it in {unit} or a multiple, or narrow `where` by `kernel`");
                (key, help)
            }
            Self::NoUnit {
                key, value, unit, ..
            } => (key, format!("if {unit} is meant, write \"{value} {unit}\"")),
            Self::EmptyRange => ("min", "swap them".into()),
            Self::TooMuchWork => ("where", "split the experiment".into()),
        };
        table.under(key).error(message).help(help)
    }
}

/// Settles which requirements apply to `points`, and what `machine` stands for in each.
///
/// One for another machine is set aside with a note, unless all of them are. In a re-run of a part
/// of the points, one that covers none of them is set aside too.
pub fn bind_requirements(
    outline: &mut Outline,
    points: &[&Point],
    machine_names: &MachineNames,
) -> Result<(), UnfitRequirement> {
    let is_partial = outline.partial == Some(true);
    let mut steps = 0;
    for (index, requirement) in outline.require.iter_mut().enumerate() {
        let binder = Binder {
            sweeps: &outline.sweeps,
            kernels: &outline.kernels,
            points,
            machine_names,
            is_partial,
        };
        let bound = binder.bind(requirement, &mut steps);
        bound.map_err(|fault| UnfitRequirement {
            index,
            fault: fault.into(),
        })?;
    }
    let mut requirements = outline.require.iter();
    if is_partial || outline.require.is_empty() || requirements.any(|each| each.applies) {
        return Ok(());
    }
    let names = machine_names.values().filter_map(|names| names.first());
    let machines = names.unique().map(|name| format!("`{name}`")).join(" and ");
    Err(UnfitRequirement {
        index: 0,
        fault: RequirementFault::OtherMachines { machines }.into(),
    })
}

impl Outline {
    /// Words the note on requirements that were set aside, if there are any.
    pub fn note_on_idle_requirements(&self) -> Option<String> {
        let idle = self.require.iter().filter(|each| !each.applies);
        let idle = idle.collect_vec();
        let purpose = match self.partial {
            Some(true) => "other machines or points",
            _ => "other machines",
        };
        Some(format!(
            "Not judged, being for {purpose}: {}, such as {}.",
            units::count(idle.len(), "requirement", "requirements"),
            idle.first()?.subject()
        ))
    }
}

struct Binder<'a> {
    sweeps: &'a [SweepOutline],
    kernels: &'a [KernelInfo],
    points: &'a [&'a Point],
    machine_names: &'a MachineNames,
    is_partial: bool,
}

/// A kernel that measures a requirement's metric, with its points.
struct Candidate<'a> {
    kernel: &'a KernelInfo,
    metric: &'a MetricInfo,
    points: Vec<&'a Point>,
    /// The names that only the output of its launches gives values to.
    row_keys: Vec<&'a str>,
}

impl<'a> Binder<'a> {
    /// Binds one requirement, and counts the work of that into `steps`.
    fn bind(
        &self,
        requirement: &mut Requirement,
        steps: &mut usize,
    ) -> Result<(), RequirementFault> {
        let candidates = self.candidates(&requirement.metric)?;
        requirement.machines = self.machines_in(Coverage::of(requirement)?.condition());
        let coverage = Coverage::of(requirement)?;
        *steps += self.points.len() * coverage.condition().size();
        if *steps > limits::REQUIREMENT_STEPS {
            return Err(RequirementFault::TooMuchWork);
        }
        if !self.is_partial {
            check_names(&coverage, &candidates)?;
        }

        let mut covered = covered_among(&candidates, &coverage, None)?;
        let applies = !covered.is_empty();
        if !applies {
            covered = covered_among(&candidates, &coverage, Some(MACHINE))?;
        }
        if covered.is_empty() && !self.is_partial {
            return Err(RequirementFault::NoPoint {
                subject: requirement.subject(),
                help: values_of_names(&coverage, &candidates),
            });
        }
        requirement.applies = applies;
        covered
            .into_iter()
            .try_for_each(|candidate| fit_limits(requirement, candidate))
    }

    fn candidates(&self, metric: &str) -> Result<Vec<Candidate<'a>>, RequirementFault> {
        let candidate = |kernel: &'a KernelInfo| {
            let points = self.points.iter().copied();
            let sweeps = self
                .sweeps
                .iter()
                .filter(|sweep| sweep.kernel == kernel.name);
            let row_keys = sweeps.flat_map(|sweep| &sweep.row_keys);
            Some(Candidate {
                row_keys: row_keys.map(|key| key.name.as_str()).unique().collect(),
                kernel,
                metric: kernel.metric(metric)?,
                points: points.filter(|point| point.kernel == kernel.name).collect(),
            })
        };
        let candidates = self.kernels.iter().filter_map(candidate).collect_vec();
        if candidates.is_empty() {
            let known = self.kernels.iter().flat_map(|kernel| &kernel.metrics);
            return Err(RequirementFault::UnknownMetric {
                metric: metric.into(),
                help: suggest(metric, known.map(|known| known.name.as_str()).unique()),
            });
        }
        Ok(candidates)
    }

    /// Of each machine's names, takes the one that the condition quotes, or else its own.
    fn machines_in(&self, condition: &Expression) -> BTreeMap<String, String> {
        if !condition.names().contains(&MACHINE) {
            return BTreeMap::new();
        }
        let chosen = self.machine_names.iter().filter_map(|(launcher, names)| {
            let name = names.iter().find_or_first(|name| quotes(condition, name))?;
            Some((launcher.clone(), name.clone()))
        });
        chosen.collect()
    }
}

fn quotes(expression: &Expression, text: &str) -> bool {
    match expression {
        Expression::Literal(Value::Text(quoted)) => quoted.eq_ignore_ascii_case(text),
        Expression::Call(_, operands) => operands.iter().any(|operand| quotes(operand, text)),
        _ => false,
    }
}

/// The candidates with a point that may be covered, whatever its rows and `open_name` turn out to be.
fn covered_among<'c, 'a>(
    candidates: &'c [Candidate<'a>],
    coverage: &Coverage,
    open_name: Option<&'static str>,
) -> Result<Vec<&'c Candidate<'a>>, ExpressionError> {
    let mut covered = Vec::new();
    for candidate in candidates {
        let mut open_names = candidate.row_keys.clone();
        open_names.extend(open_name.filter(|name| candidate.kernel.param(name).is_none()));
        let mut is_covered = false;
        // Every point is tried, since the condition may fail to work at a later one.
        for point in &candidate.points {
            is_covered |= coverage.may_cover(point, &open_names)?;
        }
        if is_covered {
            covered.push(candidate);
        }
    }
    Ok(covered)
}

fn check_names(coverage: &Coverage, candidates: &[Candidate]) -> Result<(), RequirementFault> {
    let has = |candidate: &Candidate, name: &str| {
        let mut points = candidate.points.iter();
        candidate
            .row_keys
            .contains(&name.strip_prefix("params.").unwrap_or(name))
            || points.any(|point| coverage.value_at(point, name).is_some())
    };
    let mut names = coverage.condition().names().into_iter();
    let Some(name) = names.find(|name| !candidates.iter().any(|candidate| has(candidate, name)))
    else {
        return Ok(());
    };
    let known = candidates.iter().flat_map(|candidate| {
        let params = candidate.kernel.params.iter();
        let params = params.map(|param| param.name.as_str());
        let swept = candidate.points.iter().flat_map(|point| point.swept.keys());
        let params = params.chain(swept.map(String::as_str));
        params.chain(candidate.row_keys.iter().copied())
    });
    let suggestion = suggest(name, known.chain(COMMON_NAMES).unique());
    Err(RequirementFault::UnknownName {
        name: name.into(),
        metric: candidates[0].metric.name.clone(),
        help: format!("{suggestion} (text needs quotes)"),
    })
}

/// Lists the values that the names in a condition take, to show why it never holds.
fn values_of_names(coverage: &Coverage, candidates: &[Candidate]) -> String {
    let describe = |name: &str| {
        let points = candidates.iter().flat_map(|candidate| &candidate.points);
        let values = points.filter_map(|point| Some(coverage.value_at(point, name)?.to_string()));
        let values = values.filter(|value| !value.is_empty()).unique().join(", ");
        (!values.is_empty()).then(|| format!("`{name}` is {}", clip(&values, 200)))
    };
    let names = coverage.condition().names().into_iter().unique();
    match names.filter_map(describe).join("; ") {
        described if described.is_empty() => "change `where`, or leave it out".into(),
        described => format!("here {described}"),
    }
}

/// Checks that the limits can be had in the unit of a candidate's metric.
///
/// A bare number takes that unit, unless reports show the unit with changing prefixes: a `min` of
/// 10 that was meant as GB/s would be met by any bandwidth.
fn fit_limits(
    requirement: &mut Requirement,
    candidate: &Candidate,
) -> Result<(), RequirementFault> {
    let unit = &candidate.metric.unit;
    let metric = || candidate.metric.name.clone();
    let mut values = Vec::new();
    for (key, limit) in [("min", &mut requirement.min), ("max", &mut requirement.max)] {
        let Some(limit) = limit else { continue };
        if limit.unit.is_empty() && limit.value != 0.0 {
            if units::takes_prefixes(unit) {
                return Err(RequirementFault::NoUnit {
                    key,
                    value: limit.value,
                    metric: metric(),
                    unit: unit.clone(),
                });
            }
            limit.unit.clone_from(unit);
        }
        let value = limit.value_in(unit);
        values.push(value.ok_or_else(|| RequirementFault::WrongUnit {
            key,
            limit: limit.clone(),
            metric: metric(),
            kernel: candidate.kernel.name.clone(),
            unit: unit.clone(),
        })?);
    }
    if values.is_sorted() {
        Ok(())
    } else {
        Err(RequirementFault::EmptyRange)
    }
}
