//! Which points a requirement's `where` covers.

use ranksweep_protocol::Value;

use super::point::Point;
use crate::experiment::spec::{Expression, ExpressionError, Requirement};

/// The name that stands for a point's machine, unless a parameter has it.
pub(super) const MACHINE: &str = "machine";

/// The names that `where` may use with any kernel.
pub(super) const COMMON_NAMES: [&str; 8] = [
    "kernel",
    MACHINE,
    "variant",
    "hosts",
    "ranks",
    "nodes",
    "ranks_per_node",
    "threads",
];

type Result<T> = std::result::Result<T, ExpressionError>;

/// A requirement with its `where` parsed.
pub struct Coverage<'a> {
    requirement: &'a Requirement,
    condition: Expression,
}

impl<'a> Coverage<'a> {
    pub fn of(requirement: &'a Requirement) -> Result<Self> {
        let text = requirement.condition.as_deref().unwrap_or("true");
        Ok(Self {
            requirement,
            condition: Expression::parse(text)?,
        })
    }

    pub(super) fn condition(&self) -> &Expression {
        &self.condition
    }

    /// Whether the condition holds at a point.
    pub fn covers(&self, point: &Point) -> Result<bool> {
        self.may_cover(point, &[])
    }

    /// Whether it could hold at a point, while the values of `open_names` are not known.
    pub fn may_cover(&self, point: &Point, open_names: &[&str]) -> Result<bool> {
        let lookup = |name: &str| self.value_at(point, name);
        can_be(&self.condition, true, &lookup, open_names)
    }

    pub(super) fn value_at(&self, point: &Point, name: &str) -> Option<Value> {
        value_in_condition(point, name).or_else(|| {
            let machine = self.requirement.machines.get(&point.setup.launcher);
            machine
                .filter(|_| name == MACHINE)
                .cloned()
                .map(Value::Text)
        })
    }
}

/// The value that a name has at a point, in `where`. A point does not know its `machine`.
pub fn value_in_condition(point: &Point, name: &str) -> Option<Value> {
    if let Some(param) = name.strip_prefix("params.") {
        return point.params.get(param).cloned();
    }
    let placement = &point.placement;
    let count = |count: u32| Some(Value::Integer(count.into()));
    // As in a sweep, the placement's keys are never parameters.
    match name {
        "ranks" => count(placement.ranks),
        "nodes" => count(placement.nodes.unwrap_or(point.ranks_by_host.len() as u32)),
        "ranks_per_node" => {
            let fullest_host = point.ranks_by_host.iter().max().copied();
            count(placement.ranks_per_node.or(fullest_host)?)
        }
        "threads" => count(placement.threads.unwrap_or(1)),
        _ if let Some(value) = point.coordinate(name) => Some(value),
        "kernel" => Some(Value::Text(point.kernel.clone())),
        "variant" | "hosts" => Some(Value::Text(String::new())),
        _ => None,
    }
}

/// Whether a condition can have the `wanted` truth.
///
/// A comparison that uses an open name can have either. One that uses a name which the point lacks
/// has neither, so `size != 8` covers no point without a size.
fn can_be(
    condition: &Expression,
    wanted: bool,
    lookup: &dyn Fn(&str) -> Option<Value>,
    open_names: &[&str],
) -> Result<bool> {
    let part = |part: &Expression, wanted: bool| can_be(part, wanted, lookup, open_names);
    if let Expression::Call(operator, operands) = condition {
        match (*operator, wanted, &operands[..]) {
            ("!", _, [inner]) => return part(inner, !wanted),
            ("&&", true, [left, right]) | ("||", false, [left, right]) => {
                return Ok(part(left, wanted)? && part(right, wanted)?);
            }
            ("&&", false, [left, right]) | ("||", true, [left, right]) => {
                return Ok(part(left, wanted)? || part(right, wanted)?);
            }
            _ => {}
        }
    }
    let is_open = |name: &str| open_names.contains(&name.strip_prefix("params.").unwrap_or(name));
    if !open_names.is_empty() && condition.names().into_iter().any(is_open) {
        return Ok(true);
    }
    match condition.truth(lookup) {
        Ok(truth) => Ok(truth == wanted),
        Err(ExpressionError::NoValue(_)) => Ok(false),
        Err(error) => Err(error),
    }
}
