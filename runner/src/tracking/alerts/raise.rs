//! Looks at each series that an experiment has added to, and raises alerts.

use std::collections::{BTreeSet, HashMap};

use ranksweep_protocol::{MetricInfo, MetricRole};

use super::grouping::alert_to_join;
use super::kinds::{self, Case, Symptom};
use super::sql;
use super::suspicion::NewSuspicion;
use super::types::AlertState;
use crate::base::error::Result;
use crate::base::ids::{AlertId, SeriesId};
use crate::experiment::settings::WALL_TIME;
use crate::launch::outcome::Provenance;
use crate::report::{Difference, Results, outliers};
use crate::tracking::Tracking;
use crate::tracking::series::{Addition, Observation};

impl Tracking {
    /// Raises the alerts that an experiment's observations call for, and settles those that they
    /// bear on. Doing so again raises nothing twice.
    pub(in crate::tracking) async fn raise_alerts(
        &self,
        results: &Results,
        additions: &[Addition],
    ) -> Result<()> {
        let _alerting = self.alerting.lock().await;
        let outliers = outliers(results);
        let mut to_settle = BTreeSet::new();
        for addition in additions {
            let Some(metric) = watched_metric(results, addition) else {
                continue;
            };
            let suspicions = self.store.suspicions_of_series(addition.series).await?;
            let mut is_repeat = false;
            for suspicion in &suspicions {
                let is_from_this_experiment = suspicion.raised_by == results.id;
                if is_from_this_experiment || suspicion.state == AlertState::Provisional {
                    to_settle.insert(suspicion.alert);
                }
                is_repeat |= is_from_this_experiment;
            }
            if is_repeat {
                continue;
            }
            let history = self
                .store
                .current_level(addition.series, &suspicions)
                .await?;
            let case = Case {
                experiment: results.id,
                point: &results.points[addition.point],
                outlier: outliers[addition.point],
                metric,
                is_primary: metric.name == results.points[addition.point].primary_metric,
                history: &history,
                suspicions: &suspicions,
            };
            for examine in kinds::ALL {
                if let Some(symptom) = examine(&case) {
                    let suspicion = self.suspicion_from(addition.series, &case, symptom).await?;
                    to_settle.insert(self.raise(&suspicion).await?);
                }
            }
        }
        for alert in to_settle {
            self.settle(alert).await?;
        }
        Ok(())
    }

    async fn suspicion_from(
        &self,
        series: SeriesId,
        case: &Case<'_>,
        symptom: Symptom,
    ) -> Result<NewSuspicion> {
        let first = &case.history[symptom.start];
        let earlier = &case.history[..symptom.start];
        let previous = earlier
            .iter()
            .rfind(|observation| observation.counted().is_some());
        let causes = match previous {
            Some(previous) => self.likely_causes(previous, first).await?,
            None => Vec::new(),
        };
        Ok(NewSuspicion {
            series,
            kind: symptom.kind,
            state: if symptom.needs_confirming {
                AlertState::Provisional
            } else {
                AlertState::Confirmed
            },
            experiment: first.experiment,
            since: first.at,
            previous: previous.map(|observation| observation.experiment),
            causes,
            raised_by: case.experiment,
            change: symptom.change,
            detail: symptom.detail,
        })
    }

    /// Gives what differs in the labels and the provenance of two observations.
    async fn likely_causes(
        &self,
        before: &Observation,
        after: &Observation,
    ) -> Result<Vec<Difference>> {
        let provenances = self.store.provenances_of([before, after]).await?;
        Ok(Difference::between(
            &circumstances(before, &provenances),
            &circumstances(after, &provenances),
        ))
    }

    /// Adds a suspicion to the alert that it belongs to, or else to a new one.
    async fn raise(&self, suspicion: &NewSuspicion) -> Result<AlertId> {
        let mut tx = self.store.database.write().await?;
        let nearby = sql::nearby_alerts(&mut tx, suspicion).await?;
        let joined = alert_to_join(suspicion.kind, suspicion.since, &nearby);
        let alert = match joined {
            Some(alert) => alert,
            None => sql::insert_alert(&mut tx, suspicion).await?,
        };
        sql::insert_suspicion(&mut tx, alert, suspicion).await?;
        tx.commit().await?;
        let action = if joined.is_some() {
            "widened"
        } else {
            "raised"
        };
        tracing::info!(
            "alert {alert} was {action}: {} in series {}, from experiment {} on",
            suspicion.kind,
            suspicion.series,
            suspicion.experiment
        );
        Ok(alert)
    }
}

/// Gives the metric of an addition, unless it raises no alerts. A rate or a part would only repeat
/// the alert of the time, and a start-up time is mostly noise.
fn watched_metric<'a>(results: &'a Results, addition: &Addition) -> Option<&'a MetricInfo> {
    let kernel = results
        .outline
        .kernel(&results.points[addition.point].point.kernel)?;
    let metric = &kernel.metrics[addition.metric];
    let is_primary = metric.name == results.points[addition.point].primary_metric;
    let is_own_result = metric.role == MetricRole::Result && metric.name != WALL_TIME;
    (is_primary || is_own_result).then_some(metric)
}

/// Gives an observation's labels and provenance as one list.
fn circumstances(observation: &Observation, provenances: &HashMap<i64, Provenance>) -> Provenance {
    let labels = observation
        .labels
        .iter()
        .map(|(key, value)| (format!("label {key}"), value.clone()));
    let provenance = observation.provenance.and_then(|id| provenances.get(&id));
    labels
        .chain(provenance.cloned().unwrap_or_default())
        .collect()
}
