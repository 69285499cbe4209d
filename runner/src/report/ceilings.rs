//! A machine's measured limits, and results set against them.

use ranksweep_protocol::Ceiling;

use super::{CeilingReport, PointRef, PointReport, Report};

#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredCeiling {
    pub machine: String,
    pub name: String,
    pub hosts: u32,
    pub ranks: u32,
    pub value: f64,
    pub source: PointRef,
}

/// Each of a point's metrics that has to do with a ceiling, and its median.
fn tied<'a>(
    report: &'a Report,
    point: &'a PointReport,
) -> impl Iterator<Item = (&'a Ceiling, &'a String, f64)> {
    let metrics = report
        .outline
        .kernel(&point.point.kernel)
        .into_iter()
        .flat_map(|kernel| &kernel.metrics);
    metrics.filter_map(|info| {
        Some((
            info.ceiling.as_ref()?,
            &info.name,
            point.metrics.get(&info.name)?.median?,
        ))
    })
}

/// The limits that a report's points measure, the best of each last.
pub fn ceilings(report: &Report) -> Vec<MeasuredCeiling> {
    let mut found = Vec::new();
    for point in report
        .points
        .iter()
        .filter(|point| !point.point.oversubscribed)
    {
        for (ceiling, _, value) in tied(report, point) {
            let Ceiling::Measures(name) = ceiling else {
                continue;
            };
            let (hosts, ranks) = (
                point.point.ranks_by_host.len() as u32,
                point.point.placement.ranks,
            );
            let source = PointRef {
                experiment: report.id,
                key: point.point.key.clone(),
            };
            found.push(MeasuredCeiling {
                machine: point.machine.clone(),
                name: name.clone(),
                hosts,
                ranks,
                value,
                source,
            });
        }
    }
    found.sort_by(|a, b| a.value.total_cmp(&b.value));
    found
}

/// A point takes the limit for its number of hosts, measured with the nearest number of ranks.
pub fn set_against(report: &mut Report, ceilings: &[MeasuredCeiling]) {
    let find = |point: &PointReport| {
        tied(report, point).find_map(|(ceiling, metric, value)| {
            let Ceiling::Approaches(name) = ceiling else {
                return None;
            };
            let fits = |limit: &&MeasuredCeiling| {
                limit.name == *name
                    && limit.machine == point.machine
                    && limit.hosts as usize == point.point.ranks_by_host.len()
            };
            let limit = ceilings
                .iter()
                .filter(fits)
                .min_by_key(|limit| limit.ranks.abs_diff(point.point.placement.ranks))?;
            Some(CeilingReport {
                metric: metric.clone(),
                name: name.clone(),
                value: limit.value,
                share: value / limit.value,
                source: limit.source.clone(),
            })
        })
    };
    let found: Vec<_> = report.points.iter().map(find).collect();
    report
        .points
        .iter_mut()
        .zip(found)
        .for_each(|(point, ceiling)| point.ceiling = ceiling);
}
