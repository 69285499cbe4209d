//! Declares a kernel's metrics.

use ranksweep_protocol::{Better, Ceiling, MetricInfo, MetricRole};

/// The limit that `stream` measures, in B/s over all ranks.
pub const MEMORY_BANDWIDTH: &str = "memory bandwidth";

/// Every kernel's first metric.
pub fn time(help: &str) -> MetricInfo {
    measured("time", "s", Better::Lower, help)
}

pub fn measured(name: &str, unit: &str, better: Better, help: &str) -> MetricInfo {
    let (name, help, unit) = (name.into(), help.into(), unit.into());
    MetricInfo { name, help, unit, better, role: MetricRole::Result, ceiling: None }
}

/// Worked out from another metric.
pub fn derived(name: &str, unit: &str, better: Better, help: &str) -> MetricInfo {
    MetricInfo { role: MetricRole::Derived, ..measured(name, unit, better, help) }
}

/// Work divided by `time`.
pub fn rate(name: &str, unit: &str, help: &str) -> MetricInfo {
    derived(name, unit, Better::Higher, help)
}

/// The seconds of `time` that went to one activity.
pub fn part(name: &str, help: &str) -> MetricInfo {
    MetricInfo { role: MetricRole::Part, ..measured(name, "s", Better::Lower, help) }
}

/// Has reports set `metric` against a limit of the machine.
pub fn approaching(limit: &str, metric: MetricInfo) -> MetricInfo {
    MetricInfo { ceiling: Some(Ceiling::Approaches(limit.into())), ..metric }
}
