//! `metrics.NAME` of a program.

use ranksweep_protocol::{Better, MetricInfo, MetricRole};
use regex::Regex;
use serde::{Deserialize, Serialize};
use strum::{EnumString, VariantNames};

use super::scale::Scale;
use crate::base::diagnostic::Diagnostic;
use crate::experiment::document::Field;

/// The metric that every program has.
pub const WALL_TIME: &str = "wall_time";

type Result<T> = std::result::Result<T, Diagnostic>;

/// Where in a launch's output a metric is found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricSource {
    pub name: String,
    /// Without one, the metric comes from the group of its name in `rows`, or from result records.
    pub pattern: Option<String>,
    /// The file that the pattern is applied to, if not the output.
    pub file: Option<String>,
    pub take: Take,
    /// Whether `take` is the default, so that its author may not expect several matches.
    #[serde(default)]
    pub is_take_implied: bool,
    #[serde(default)]
    pub scale: Scale,
    /// Whether a launch passes without it.
    #[serde(default)]
    pub optional: bool,
}

/// What to make of a pattern that matches several times.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, EnumString, VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Take {
    #[default]
    Last,
    First,
    Median,
    Min,
    Max,
    /// The one value that all matches must have.
    Only,
}

/// [`Better`], as the settings write it.
#[derive(EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
enum BetterAsWritten {
    Lower,
    Higher,
}

/// Reads where a metric is found, and how reports describe it.
pub(super) fn read_metric(
    table: &Field,
    warnings: &mut Vec<String>,
) -> Result<(MetricSource, MetricInfo)> {
    table.allow(&[
        "pattern", "file", "take", "unit", "better", "help", "scale", "scale_if", "optional",
    ])?;
    let name = table.key();
    if name == WALL_TIME {
        return Err(table.key_error(format!(
            "`{WALL_TIME}` is always measured: give this metric another name"
        )));
    }
    let source = MetricSource {
        name: name.into(),
        pattern: table.read("pattern", read_pattern)?,
        file: table.read("file", Field::text)?,
        take: table.read("take", Field::choice)?.unwrap_or_default(),
        is_take_implied: table.get("take").is_none(),
        scale: Scale::read(table)?,
        optional: table.read("optional", Field::flag)?.unwrap_or(false),
    };
    let better = match table.read("better", Field::choice)? {
        Some(BetterAsWritten::Lower) => Better::Lower,
        Some(BetterAsWritten::Higher) => Better::Higher,
        None => return Err(table.must("must say which way is `better`: \"lower\" or \"higher\"")),
    };
    for key in ["file", "take"] {
        if source.pattern.is_none() && table.get(key).is_some() {
            warnings.push(format!(
                "`{key}` of metric `{name}` has no effect, since the metric has no `pattern`"
            ));
        }
    }
    let info = MetricInfo {
        name: name.into(),
        help: table.read("help", Field::text)?.unwrap_or_default(),
        unit: table.read("unit", Field::text)?.unwrap_or_default(),
        better,
        role: MetricRole::Result,
        ceiling: None,
    };
    Ok((source, info))
}

fn read_pattern(field: &Field) -> Result<String> {
    let regex = compile(field)?;
    if regex.captures_len() == 1 {
        return Err(field.must("needs a group around the number, as in 'time=(\\S+)'"));
    }
    Ok(regex.as_str().into())
}

/// Reads a regular expression.
pub(super) fn compile(field: &Field) -> Result<Regex> {
    Regex::new(&field.text()?).map_err(|error| {
        // The lines before the last draw the pattern with a caret under it.
        let explanation = error.to_string();
        let cause = explanation.lines().last().unwrap_or_default();
        field.must(format!("is no regular expression: {cause}"))
    })
}

pub(super) fn wall_time_info() -> MetricInfo {
    MetricInfo {
        name: WALL_TIME.into(),
        help: "From starting the launcher to its exit.".into(),
        unit: "s".into(),
        better: Better::Lower,
        role: MetricRole::Result,
        ceiling: None,
    }
}
