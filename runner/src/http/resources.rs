//! The list of the API's resources.

use super::shared::Routes;
use super::{
    alerts, backfills, bisections, compose, dry_run, events, experiments, files, handover,
    launches, machines, metrics, reports, schedules, series, timeline, transfer, upkeep,
};

pub fn routes() -> Routes {
    Routes::new()
        .merge(experiments::routes())
        .merge(bisections::routes())
        .merge(backfills::routes())
        .merge(reports::routes())
        .merge(handover::routes())
        .merge(launches::routes())
        .merge(files::routes())
        .merge(compose::routes())
        .merge(events::routes())
        .merge(series::routes())
        .merge(timeline::routes())
        .merge(alerts::routes())
        .merge(schedules::routes())
        .merge(machines::routes())
        .merge(upkeep::routes())
        .merge(dry_run::routes())
        .merge(transfer::routes())
        .merge(metrics::routes())
}
