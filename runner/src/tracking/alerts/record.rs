//! Keeps with the observations what alerts need to know of an experiment that has ended.

use std::collections::{BTreeMap, HashMap};

use ranksweep_protocol::{MetricInfo, MetricRole};
use sqlx::SqliteConnection;

use super::kinds;
use super::sql::evidence::{self, RerunValue};
use crate::base::error::Result;
use crate::experiment::settings::WALL_TIME;
use crate::launch::outcome::BINARY_HASH;
use crate::report::{MeasuredPoint, Results};
use crate::tracking::series::Addition;

/// Has the series that an experiment of this data folder added to raise alerts, and stores each
/// kind's remarks. If it is a re-run, its values join the observations that it repeats.
/// Doing so again changes nothing.
pub async fn watch(
    tx: &mut SqliteConnection,
    results: &Results,
    additions: &[Addition],
) -> Result<()> {
    let mut remarks = HashMap::<(usize, String), BTreeMap<String, String>>::new();
    for kind in &kinds::ALL {
        for remark in (kind.remarks)(results) {
            let by_kind = remarks.entry((remark.point, remark.metric)).or_default();
            by_kind.insert(kind.name.to_string(), remark.text);
        }
    }
    evidence::clear_remarks(tx, results.id).await?;
    for addition in additions {
        let measured = &results.points[addition.point];
        let Some(kernel) = results.outline.kernel(&measured.point.kernel) else {
            continue;
        };
        let metric = &kernel.metrics[addition.metric];
        let remarks = remarks.get(&(addition.point, metric.name.clone()));
        if let Some(remarks) = remarks {
            evidence::put_remarks(tx, addition.series, results.id, remarks).await?;
        }
        let is_level_watched = is_level_watched(measured, metric);
        if is_level_watched || remarks.is_some() {
            evidence::watch(tx, addition, results.submitted_at, is_level_watched).await?;
        }
    }
    if evidence::is_rerun(tx, results.id).await? {
        for value in rerun_values(results) {
            evidence::put_rerun_value(tx, results.id, &value).await?;
        }
    }
    Ok(())
}

/// Tells whether the changes of a point's metric raise alerts. A rate or a part would only
/// repeat the alert of the time, and a start-up time is mostly noise.
fn is_level_watched(measured: &MeasuredPoint, metric: &MetricInfo) -> bool {
    let is_primary = metric.name == measured.primary_metric;
    is_primary || (metric.role == MetricRole::Result && metric.name != WALL_TIME)
}

fn rerun_values(results: &Results) -> Vec<RerunValue<'_>> {
    let mut values = Vec::new();
    for measured in &results.points {
        let provenance = (measured.provenance).and_then(|place| results.provenances.get(place));
        let binary_hash = provenance.and_then(|provenance| provenance.get(BINARY_HASH));
        for (metric, summary) in &measured.metrics {
            values.extend(summary.median.map(|value| RerunValue {
                point: &measured.point.key,
                metric,
                binary_hash: binary_hash.map(String::as_str),
                value,
            }));
        }
    }
    values
}
