//! Names an experiment's excluded observations by its own points.
//!
//! A series has the key of its latest point, which is another once a default has changed. So the
//! series' key cannot say which point of an older experiment is meant.

use itertools::Itertools;

use super::records::ArchivedExclusion;
use crate::report::Results;
use crate::tracking::series::identity::Description;
use crate::tracking::series::launchers::LaunchersByMachine;

/// An excluded observation, as it is stored.
#[derive(sqlx::FromRow)]
pub struct StoredExclusion {
    #[sqlx(flatten)]
    series: Description,
    reason: String,
}

pub fn by_own_points(
    exclusions: Vec<StoredExclusion>,
    results: &Results,
    launchers: &LaunchersByMachine,
) -> Vec<ArchivedExclusion> {
    let mut measured = Vec::new();
    for point in &results.points {
        let Some(kernel) = results.outline.kernel(&point.point.kernel) else {
            continue;
        };
        let launchers = launchers.of(&point.machine);
        let metrics = kernel.metrics.iter();
        measured.extend(metrics.map(|metric| launchers.describe(&point.point, kernel, metric)));
    }
    let by_identity = measured.iter().into_group_map_by(|own| &own.identity);
    let archived = exclusions.into_iter().map(|exclusion| {
        let series = &exclusion.series;
        let candidates = by_identity.get(&series.identity).into_iter().flatten();
        let own = candidates
            .filter(|own| own.agrees_with(series))
            .min_by_key(|own| own.point != series.point);
        ArchivedExclusion {
            point: own.map_or(&series.point, |own| &own.point).clone(),
            metric: series.metric.clone(),
            reason: exclusion.reason,
        }
    });
    archived.collect()
}
