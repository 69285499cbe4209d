//! Declares a kernel's metrics.

use ranksweep_protocol::{Better, Ceiling, MetricInfo, MetricRole};

/// The limit that `stream` measures, in B/s over all ranks.
pub const MEMORY_BANDWIDTH: &str = "memory bandwidth";

/// The limit that `pingpong` measures, in B/s between two ranks.
pub const MESSAGE_BANDWIDTH: &str = "message bandwidth";

/// Every kernel's first metric.
pub fn time(help: &str) -> MetricInfo {
    measured("time", "s", Better::Lower, help)
}

/// A metric that is measured in its own right.
pub fn measured(name: &str, unit: &str, better: Better, help: &str) -> MetricInfo {
    MetricInfo {
        name: name.into(),
        help: help.into(),
        unit: unit.into(),
        better,
        role: MetricRole::Result,
        ceiling: None,
    }
}

/// A metric that is worked out from another.
pub fn derived(name: &str, unit: &str, better: Better, help: &str) -> MetricInfo {
    MetricInfo {
        role: MetricRole::Derived,
        ..measured(name, unit, better, help)
    }
}

/// Work divided by `time`.
pub fn rate(name: &str, unit: &str, help: &str) -> MetricInfo {
    derived(name, unit, Better::Higher, help)
}

/// The seconds of `time` that went to one activity.
pub fn part(name: &str, help: &str) -> MetricInfo {
    MetricInfo {
        role: MetricRole::Part,
        ..measured(name, "s", Better::Lower, help)
    }
}

/// The bytes that a kernel moves, divided by `time`. Reports set it against `limit`.
pub fn bandwidth(limit: &str, help: &str) -> MetricInfo {
    MetricInfo {
        ceiling: Some(Ceiling::Approaches(limit.into())),
        ..rate("bandwidth", "B/s", help)
    }
}

/// A bandwidth whose best value is a limit of the machine.
pub fn ceiling(name: &str, limit: &str, help: &str) -> MetricInfo {
    let ceiling = Some(Ceiling::Measures(limit.into()));
    MetricInfo {
        ceiling,
        ..measured(name, "B/s", Better::Higher, help)
    }
}
