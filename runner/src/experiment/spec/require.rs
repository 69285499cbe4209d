//! `[[require]]`: absolute limits on a metric.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::expression::Expression;
use crate::base::conversion::{Quantity, without_float_error};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::{check_name, clip};
use crate::experiment::document::Field;

type Result<T> = std::result::Result<T, Diagnostic>;

/// Limits that a metric must keep at some points. It is stored, so fields may only be added.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Requirement {
    pub metric: String,
    /// The condition on the points that it covers. Without one, it covers all with its metric.
    #[serde(rename = "where")]
    pub condition: Option<String>,
    /// `near` and `within` give both `min` and `max`.
    pub min: Option<Quantity>,
    pub max: Option<Quantity>,
    /// False if it is for another machine, or for points that a re-run leaves out.
    pub applies: bool,
    /// What `machine` stands for in `where`, by launcher. It is settled at submission, so that
    /// renaming a machine or pushing the experiment changes nothing in what is covered.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub machines: BTreeMap<String, String>,
}

impl Requirement {
    /// Names it in a sentence: "`bandwidth` where size == 4MiB".
    pub fn subject(&self) -> String {
        match &self.condition {
            Some(condition) => format!("`{}` where {}", self.metric, clip(condition, 120)),
            None => format!("`{}`", self.metric),
        }
    }
}

pub(super) fn read_requirements(root: &Field) -> Result<Vec<Requirement>> {
    let tables = root.items_of("require");
    if let Some(excess) = tables.get(limits::REQUIREMENTS) {
        let limit = limits::REQUIREMENTS;
        let error = excess.error(format!("there are more than {limit} requirements"));
        return Err(error.help("let one `where` cover several points"));
    }
    tables.iter().map(read_requirement).collect()
}

fn read_requirement(table: &Field) -> Result<Requirement> {
    table.allow(&["metric", "where", "min", "max", "near", "within"])?;
    let Some(metric) = table.read("metric", Field::name)? else {
        let error = table.error("this requirement needs a `metric`");
        return Err(error.help("`ranksweep kernels NAME` lists those of a kernel"));
    };
    let mut min = table.read("min", read_limit)?;
    let mut max = table.read("max", read_limit)?;
    if let Some((lowest, highest)) = read_band(table)? {
        if min.is_some() || max.is_some() {
            let error = table.nearest(&["near"]).must("sets both `min` and `max`");
            return Err(error.help("give either `near` with `within`, or those"));
        }
        min = Some(lowest);
        max = Some(highest);
    }
    if min.is_none() && max.is_none() {
        let error = table.error("this requirement needs a limit");
        return Err(error.help("give `min`, `max`, or `near` with `within`"));
    }
    Ok(Requirement {
        metric,
        condition: table.read("where", read_condition)?,
        min,
        max,
        applies: true,
        machines: BTreeMap::new(),
    })
}

/// Reads `near` and `within` as the two limits that they amount to.
fn read_band(table: &Field) -> Result<Option<(Quantity, Quantity)>> {
    let (near, within) = match (table.get("near"), table.get("within")) {
        (None, None) => return Ok(None),
        (Some(near), Some(within)) => (near, within),
        (Some(near), None) => return Err(near.must("needs `within`, such as within = \"5%\"")),
        (None, Some(within)) => return Err(within.must("needs `near`, the figure to be close to")),
    };
    let centre = read_limit(&near)?;
    let reach = centre.value.abs() * within.percentage()?;
    if centre.value == 0.0 || !(centre.value.abs() + reach).is_finite() {
        let error = near.must("has no range within a percentage of it");
        return Err(error.help("give `min` and `max`"));
    }
    let end = |value: f64| Quantity {
        value: without_float_error(value),
        unit: centre.unit.clone(),
    };
    Ok(Some((end(centre.value - reach), end(centre.value + reach))))
}

fn read_limit(field: &Field) -> Result<Quantity> {
    let text = field.text()?;
    let limit: Quantity = text.parse().map_err(|why| {
        let error = field.must(format!("cannot be read: {why}"));
        error.help("write it as \"10.5 GB/s\" or \"2 us\"")
    })?;
    if !limit.unit.is_empty() {
        check_name("a unit", &limit.unit).map_err(|error| field.location.place(error))?;
    }
    Ok(limit)
}

fn read_condition(field: &Field) -> Result<String> {
    let text = field.quoted_text()?;
    Expression::parse(&text).map_err(|why| field.must(format!("cannot be read: {why}")))?;
    Ok(text)
}
