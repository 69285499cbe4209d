//! Adds an experiment's results to the series that they belong to.

use std::collections::HashMap;
use std::ops::Range;

use sqlx::SqliteConnection;

use super::dating::CommitRun;
use super::identity::Description;
use super::sql::dating;
use super::sql::launchers::merged_launchers;
use super::sql::write::{self, NewObservation};
use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::base::moment::Moment;
use crate::base::state::State;
use crate::experiment::plan::CommitPlace;
use crate::report::{
    RequirementSummary, Results, judge_requirements, keep_ceilings, summarize_requirements,
};

/// An observation that an experiment has added to a series.
pub struct Addition {
    pub series: SeriesId,
    pub at: Moment,
    /// The place of its point in the experiment.
    pub point: usize,
    /// The place of its metric among those of the kernel.
    pub metric: usize,
}

/// Stores an observation for each metric of each point that has ended, unless there is no track.
/// Doing so again changes nothing but corrected values.
pub async fn record(
    tx: &mut SqliteConnection,
    results: &Results,
    track: Option<&str>,
) -> Result<Vec<Addition>> {
    keep_ceilings(tx, results).await?;
    let Some(track) = track else {
        return Ok(Vec::new());
    };
    let requirements = judge_requirements(results);
    let required = summarize_requirements(&requirements);
    let additions = record_points(tx, results, &required, 0..results.points.len(), track).await?;
    let observed: Vec<SeriesId> = additions.iter().map(|addition| addition.series).collect();
    write::delete_observations_outside(tx, results.id, &observed).await?;
    Ok(additions)
}

/// Stores the observations of the points at these places. `required` is by point and metric.
pub async fn record_points(
    tx: &mut SqliteConnection,
    results: &Results,
    required: &HashMap<(&str, &str), RequirementSummary>,
    places: Range<usize>,
    track: &str,
) -> Result<Vec<Addition>> {
    let launchers = merged_launchers(tx).await?;
    let mut additions = Vec::new();
    for point_place in places {
        let measured = &results.points[point_place];
        let has_ended = matches!(measured.state, State::Passed | State::Failed);
        let kernel = results.outline.kernel(&measured.point.kernel);
        let Some(kernel) = kernel.filter(|_| has_ended) else {
            continue;
        };
        let hash = measured.point.setup.commit.as_ref();
        let commit = hash
            .and_then(|hash| results.outline.commits.get(hash))
            .copied();
        for (metric_place, metric) in kernel.metrics.iter().enumerate() {
            let Some(summary) = measured.metrics.get(&metric.name) else {
                continue;
            };
            let mut description =
                launchers
                    .of(&measured.machine)
                    .describe(&measured.point, kernel, metric);
            description.is_primary = metric.name == measured.primary_metric;
            let series = series_for(tx, &description, &measured.machine, track).await?;
            let at = time_in_series(tx, series, results, commit).await?;
            let observation = NewObservation {
                series,
                experiment: results.id,
                at,
                commit,
                point: measured.point.planned_key(),
                value: summary.median,
                low: summary.low,
                high: summary.high,
                failure: measured.error.as_deref(),
                required: required.get(&(measured.point.key.as_str(), metric.name.as_str())),
                failed_check: measured.checks.iter().any(|check| !check.passed),
            };
            write::put_observation(tx, &observation).await?;
            additions.push(Addition {
                series,
                at,
                point: point_place,
                metric: metric_place,
            });
        }
    }
    Ok(additions)
}

/// Gives the time of an experiment's observation: that of its submission, unless git's order
/// needs another.
async fn time_in_series(
    tx: &mut SqliteConnection,
    series: SeriesId,
    results: &Results,
    commit: Option<CommitPlace>,
) -> Result<Moment> {
    let Some(place) = commit else {
        return Ok(results.submitted_at);
    };
    if let Some(at) = dating::stored_time(tx, series, results.id).await? {
        return Ok(at);
    }
    let run = CommitRun {
        place,
        submitted_at: results.submitted_at,
    };
    let neighbours = dating::neighbours(tx, series, &run).await?;
    let at = run.time_among(&neighbours, results.outline.is_backfill);
    dating::date_experiment(tx, results.id, at).await?;
    Ok(at)
}

/// Gives the series that a measurement goes on with, which takes over its description, or else
/// starts one.
async fn series_for(
    tx: &mut SqliteConnection,
    description: &Description,
    machine: &str,
    track: &str,
) -> Result<SeriesId> {
    let candidates = write::candidates(tx, description, machine, track).await?;
    let Some(series) = description.continued_series(candidates.iter()) else {
        return write::insert_series(tx, description, machine, track).await;
    };
    if series.description != *description {
        write::update_series(tx, series.id, description).await?;
    }
    Ok(series.id)
}
