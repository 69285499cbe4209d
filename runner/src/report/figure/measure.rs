//! What a figure's y axis shows, and its value at a point.

use ranksweep_protocol::{Better, MetricInfo};

use crate::experiment::plan::Scaling;
use crate::report::types::{PointReport, SweepFigures};
use crate::stats::Estimate;

pub const SPEEDUP: &str = "speedup";
pub const EFFICIENCY: &str = "efficiency";

/// A point as a member of the sweep that is drawn.
#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub report: &'a PointReport,
    pub figures: &'a SweepFigures,
    /// In a scaling study, the point on its curve with the fewest cores.
    pub base: Option<&'a PointReport>,
}

#[derive(Clone, Copy)]
pub enum Measure<'a> {
    Metric(&'a MetricInfo),
    Speedup,
    Efficiency,
}

impl<'a> Measure<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Metric(metric) => &metric.name,
            Self::Speedup => "speed-up",
            Self::Efficiency => "efficiency",
        }
    }

    pub fn unit(self) -> &'a str {
        match self {
            Self::Metric(metric) => &metric.unit,
            Self::Speedup => "",
            Self::Efficiency => "%",
        }
    }

    /// `None` for a point that failed or has not been measured.
    pub fn estimate(self, member: Member) -> Option<Estimate> {
        match self {
            Self::Metric(metric) => {
                let measured = member.report.metrics.get(&metric.name)?;
                Some(Estimate {
                    value: measured.median?,
                    low: measured.low,
                    high: measured.high,
                })
            }
            Self::Speedup => Some(member.figures.scaling?.speedup),
            Self::Efficiency => Some(member.figures.scaling?.efficiency.times(100.0)),
        }
    }

    /// What perfect scaling would give. Of the metrics, only the primary one is expected to scale.
    pub fn ideal(self, member: Member, study: Scaling) -> Option<f64> {
        let base = member.base?;
        let cores = |report: &PointReport| report.point.placement.cores() as f64;
        let growth = cores(member.report) / cores(base);
        match self {
            Self::Speedup => Some(growth),
            Self::Efficiency => Some(100.0),
            Self::Metric(metric) if metric.name == base.primary_metric => {
                let start = base.primary()?.median?;
                Some(match (metric.better, study) {
                    (Better::Higher, _) => start * growth,
                    (Better::Lower, Scaling::Strong) => start / growth,
                    (Better::Lower, Scaling::Weak) => start,
                })
            }
            Self::Metric(_) => None,
        }
    }
}
