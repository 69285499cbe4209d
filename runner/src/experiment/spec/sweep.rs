//! A sweep, read against its kernel: axes, zips and expressions.

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, Value};
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};
use utoipa::ToSchema;

use super::expression::{Expression, MEMORY, MEMORY_PER_HOST, USABLE_HOSTS};
use super::setting::{SETTING_KEYS, SETTING_TABLES, Setting};
use super::target::{PLACEMENT_KEYS, Target, TargetRole};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::suggest;
use crate::experiment::document::{Field, Location};

/// The keys of a sweep that are no parameter and no part of the placement.
const SWEEP_KEYS: [&str; 10] = [
    "kernel",
    "name",
    "params",
    "zip",
    "derive",
    "exclude",
    "scaling",
    "each",
    "pairs_per_host",
    "variants",
];

/// The key that has a sweep's points share launches, unless its program has a parameter of this name.
pub(super) const TOGETHER: &str = "together";

type Result<T> = std::result::Result<T, Diagnostic>;

/// The kind of a scaling study: the work stays the same (strong), or grows with the cores (weak).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
// As a word in an experiment:
#[derive(EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scaling {
    Strong,
    Weak,
}

/// Repeats each point of a sweep on every host, or on every pair of hosts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
// As a word in an experiment:
#[derive(EnumString, VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Each {
    Node,
    Pair,
}

impl Each {
    /// The number of hosts that each point runs on.
    pub fn hosts(self) -> u32 {
        match self {
            Self::Node => 1,
            Self::Pair => 2,
        }
    }
}

/// Targets that move together. Each row has a value for each of them.
#[derive(Debug)]
pub struct Axis {
    pub targets: Vec<Target>,
    pub rows: Vec<Vec<Value>>,
}

impl Axis {
    /// An axis goes by the name of its first target.
    pub fn name(&self) -> &str {
        &self.targets[0].name
    }
}

/// An entry of `derive`.
#[derive(Debug)]
pub struct Derivation {
    pub target: Target,
    pub expression: Expression,
    pub location: Location,
}

/// An item of `exclude`.
#[derive(Debug)]
pub struct Exclusion {
    /// The condition as it was written.
    pub text: String,
    pub condition: Expression,
    pub location: Location,
}

/// A target that the sweep gives values to, and where it does so.
#[derive(Debug)]
struct SweptTarget {
    target: Target,
    location: Location,
}

#[derive(Debug)]
pub struct Sweep {
    pub name: Option<String>,
    /// The place of its kernel in the spec's `kernels`.
    pub kernel: usize,
    /// The places of its variants in the spec's `variants`.
    pub variants: Vec<usize>,
    pub axes: Vec<Axis>,
    /// Each comes after those whose values it uses.
    pub derivations: Vec<Derivation>,
    pub exclusions: Vec<Exclusion>,
    pub scaling: Option<Scaling>,
    pub each: Option<Each>,
    /// Under `each = "pair"`, the size of the sample of pairs. `None` takes all of them.
    pub pairs_per_host: Option<u32>,
    /// Whether its points are to share launches.
    pub together: bool,
    pub location: Location,
    assignments: Vec<SweptTarget>,
}

impl Sweep {
    pub(super) fn read(
        table: &Field,
        kernel: &KernelInfo,
        kernel_index: usize,
        variants: Vec<usize>,
    ) -> Result<Self> {
        let mut reader = SweepReader {
            kernel,
            assignments: Vec::new(),
        };
        let axes = reader.read_axes(table)?;
        let derivations = reader.read_derivations(table)?;
        reader.check_required_params(table)?;
        let each = table.read("each", Field::choice)?;
        Ok(Self {
            name: table.read("name", Field::name)?,
            kernel: kernel_index,
            variants,
            axes,
            derivations: in_order_of_use(derivations, kernel)?,
            exclusions: reader.read_exclusions(table)?,
            scaling: table.read("scaling", Field::choice)?,
            each,
            pairs_per_host: table.read("pairs_per_host", |field| read_sample_size(field, each))?,
            together: read_together(table, kernel)?,
            location: table.location.clone(),
            assignments: reader.assignments,
        })
    }

    /// Whether the sweep gives or derives the placement key `threads`.
    pub fn has_threads(&self) -> bool {
        let mut targets = self.assignments.iter().map(|assignment| &assignment.target);
        targets.any(|target| target.role == TargetRole::Placement && target.name == "threads")
    }

    /// The settings that it gives or derives, each with its name and where it does so.
    pub fn settings(&self) -> impl Iterator<Item = (&str, Setting<'_>, &Location)> {
        self.assignments.iter().filter_map(|assignment| {
            let target = &assignment.target;
            Some((
                target.name.as_str(),
                target.setting()?,
                &assignment.location,
            ))
        })
    }

    /// Where the sweep gives values to a target, or else its kernel.
    pub fn location_of(&self, name: &str) -> Location {
        let mut assignments = self.assignments.iter();
        match assignments.find(|assignment| assignment.target.name == name) {
            Some(assignment) => assignment.location.clone(),
            None => self.location.under("kernel"),
        }
    }

    /// The number of its points before `exclude` and `each`.
    pub fn combinations(&self) -> usize {
        let lengths = self.axes.iter().map(|axis| axis.rows.len());
        lengths.fold(self.variants.len(), usize::saturating_mul)
    }

    /// The values and operators that must be worked out for each combination.
    pub(super) fn expression_steps(&self) -> usize {
        let derived = self.derivations.iter().map(|rule| rule.expression.size());
        let excluded = self.exclusions.iter().map(|rule| rule.condition.size());
        derived.chain(excluded).sum()
    }

    /// The error for a sweep that makes its experiment too large by having `amount`.
    pub fn past_the_limit(&self, amount: &str) -> Diagnostic {
        let message = format!(
            "this sweep has {amount}, which is past the limit: an experiment may have {} points",
            limits::POINTS
        );
        let help = "shorten its lists and rules, or split the experiment";
        self.location.error(message).help(help)
    }
}

fn read_together(table: &Field, kernel: &KernelInfo) -> Result<bool> {
    if kernel.param(TOGETHER).is_some() {
        return Ok(false);
    }
    Ok(table.read(TOGETHER, Field::flag)?.unwrap_or(false))
}

fn read_sample_size(field: &Field, each: Option<Each>) -> Result<u32> {
    if each != Some(Each::Pair) {
        return Err(field
            .must("is for pairs of hosts")
            .help("add each = \"pair\""));
    }
    field.count(1, u32::MAX)
}

/// Reads the parts of one sweep, and sees to it that none gives values to a target twice.
struct SweepReader<'k> {
    kernel: &'k KernelInfo,
    assignments: Vec<SweptTarget>,
}

impl SweepReader<'_> {
    fn read_axes(&mut self, sweep: &Field) -> Result<Vec<Axis>> {
        let mut sweep_keys = SWEEP_KEYS.to_vec();
        if self.kernel.param(TOGETHER).is_none() {
            sweep_keys.push(TOGETHER);
        }
        let mut axes = Vec::new();
        for entry in sweep.entries()? {
            if entry.key() == "zip" {
                for zip in entry.items()? {
                    axes.push(self.read_zip(&zip)?);
                }
            } else if entry.key() == "params" || !sweep_keys.contains(&entry.key()) {
                for (target, field) in self.claim_targets(&entry, &sweep_keys)? {
                    let values = target.read_values(&field)?;
                    axes.push(Axis {
                        targets: vec![target],
                        rows: values.into_iter().map(|value| vec![value]).collect(),
                    });
                }
            }
        }
        Ok(axes)
    }

    fn read_zip(&mut self, zip: &Field) -> Result<Axis> {
        let mut axis = Axis {
            targets: Vec::new(),
            rows: Vec::new(),
        };
        for entry in zip.entries()? {
            for (target, field) in self.claim_targets(&entry, &[])? {
                let column = target.read_values(&field)?;
                if axis.targets.is_empty() {
                    axis.rows.resize(column.len(), Vec::new());
                } else if column.len() != axis.rows.len() {
                    let message = format!(
                        "`zip` is uneven: `{}` has {} values and `{}` has {}",
                        axis.name(),
                        axis.rows.len(),
                        target.name,
                        column.len()
                    );
                    return Err(field.error(message).help("give each the same number"));
                }
                for (row, value) in axis.rows.iter_mut().zip(column) {
                    row.push(value);
                }
                axis.targets.push(target);
            }
        }
        if axis.rows.is_empty() {
            return Err(zip.must("is empty"));
        }
        Ok(axis)
    }

    fn read_derivations(&mut self, sweep: &Field) -> Result<Vec<Derivation>> {
        let mut derivations = Vec::new();
        for entry in sweep.entries_of("derive")? {
            for (target, field) in self.claim_targets(&entry, &[])? {
                derivations.push(Derivation {
                    target,
                    expression: self.read_expression(&field)?,
                    location: field.location,
                });
            }
        }
        Ok(derivations)
    }

    fn read_exclusions(&self, sweep: &Field) -> Result<Vec<Exclusion>> {
        let mut exclusions = Vec::new();
        for item in sweep.items_of("exclude") {
            exclusions.push(Exclusion {
                text: item.text()?,
                condition: self.read_expression(&item)?,
                location: item.location,
            });
        }
        Ok(exclusions)
    }

    fn read_expression(&self, field: &Field) -> Result<Expression> {
        let expression = Expression::parse(&field.text()?)
            .map_err(|why| field.must(format!("cannot be read: {why}")))?;
        for name in expression.names() {
            let is_built_in = ["variant", MEMORY, MEMORY_PER_HOST, USABLE_HOSTS].contains(&name);
            if !is_built_in && Target::named(name, self.kernel).is_none() {
                let error = field.must(format!("uses the unknown name `{name}`"));
                let suggestion = suggest(name, self.target_names().into_iter().chain([MEMORY]));
                return Err(error.help(format!("{suggestion} (text needs quotes)")));
            }
        }
        Ok(expression)
    }

    /// Refuses a sweep that gives no value to a parameter without a default.
    fn check_required_params(&self, sweep: &Field) -> Result<()> {
        for param in &self.kernel.params {
            let mut targets = self.assignments.iter().map(|assignment| &assignment.target);
            let is_given = targets
                .any(|target| target.role == TargetRole::Parameter && target.name == param.name);
            if param.default.is_none() && !is_given {
                let message = format!("{} needs a value for `{}`", self.kernel.name, param.name);
                return Err(sweep.location.under("kernel").error(message));
            }
        }
        Ok(())
    }

    /// Pairs what an entry gives values to with those values: one target or, under `params`, `mca`
    /// or `env`, several.
    ///
    /// `other_keys` are suggested beside the targets' names if the entry's key is unknown.
    fn claim_targets<'a>(
        &mut self,
        entry: &Field<'a>,
        other_keys: &[&str],
    ) -> Result<Vec<(Target, Field<'a>)>> {
        let key = entry.key();
        let holds_settings = SETTING_TABLES.contains(&key) && self.kernel.param(key).is_none();
        if key != "params" && !holds_settings {
            let target = self.claim_target(key, entry, other_keys)?;
            return Ok(vec![(target, entry.clone())]);
        }
        let mut claimed = Vec::new();
        for field in entry.entries()? {
            let name = format!("{key}.{}", field.key());
            claimed.push((self.claim_target(&name, &field, other_keys)?, field));
        }
        Ok(claimed)
    }

    fn claim_target(&mut self, name: &str, field: &Field, other_keys: &[&str]) -> Result<Target> {
        let Some(target) = Target::named(name, self.kernel) else {
            return Err(self.unknown_key(field, other_keys));
        };
        let mut earlier = self.assignments.iter();
        if earlier.any(|assignment| assignment.target == target) {
            let message = format!("`{}` is given twice in this sweep", target.name);
            return Err(field.key_error(message).help("keep one"));
        }
        self.assignments.push(SweptTarget {
            target: target.clone(),
            location: field.location.clone(),
        });
        Ok(target)
    }

    fn unknown_key(&self, field: &Field, other_keys: &[&str]) -> Diagnostic {
        let error = field.unknown_key(&[&self.target_names(), other_keys, &SETTING_KEYS].concat());
        match field.key() {
            "launches" | "timeout" | "launcher" | "revision" | "wrapper" => {
                error.help("it belongs under [run]")
            }
            "labels" | "track" | "schedule" | "priority" => {
                error.help("it belongs at the top of the file, before any [section]")
            }
            _ => error,
        }
    }

    fn target_names(&self) -> Vec<&str> {
        let params = self.kernel.params.iter().map(|param| param.name.as_str());
        params.chain(PLACEMENT_KEYS).collect()
    }
}

/// Sorts derivations so that each comes after those whose values it uses, and refuses a cycle.
fn in_order_of_use(mut waiting: Vec<Derivation>, kernel: &KernelInfo) -> Result<Vec<Derivation>> {
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_waiting = |target: Target| waiting.iter().any(|other| other.target == target);
        let is_ready = |derivation: &Derivation| {
            let names = derivation.expression.names().into_iter();
            let mut inputs = names.filter_map(|name| Target::named(name, kernel));
            !inputs.any(is_waiting)
        };
        // Placement goes first, since any two of its keys give the third.
        let ready = waiting.iter().positions(is_ready);
        let Some(next) =
            ready.min_by_key(|&index| waiting[index].target.role != TargetRole::Placement)
        else {
            let mut names = waiting.iter().map(|rule| format!("`{}`", rule.target.name));
            let message = format!("`derive` has a cycle through {}", names.join(", "));
            let error = waiting[0].location.error(message);
            return Err(error.help("give one of them a plain value"));
        };
        ordered.push(waiting.remove(next));
    }
    Ok(ordered)
}
