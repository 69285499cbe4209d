//! What people do with alerts: list them, read one, and answer it.

use super::types::{Alert, AlertAnswer, AlertFilter, AlertPage, AlertState};
use crate::base::error::{Error, Result};
use crate::base::ids::AlertId;
use crate::database::{page, page_size};
use crate::tracking::Tracking;

impl Tracking {
    pub async fn alerts(&self, filter: &AlertFilter) -> Result<AlertPage> {
        let states = filter.state.as_deref().map(states_named).transpose()?;
        self.refresh_alerts().await;
        let size = page_size(filter.limit);
        let mut alerts = self
            .store
            .alerts(states.as_deref(), filter.before, size + 1)
            .await?;
        let next = page(&mut alerts, size, |alert| alert.id);
        for alert in &mut alerts {
            self.complete(alert).await?;
        }
        Ok(AlertPage { alerts, next })
    }

    pub async fn alert(&self, id: AlertId) -> Result<Alert> {
        self.refresh_alerts().await;
        self.stored_alert(id).await
    }

    /// Gives an alert as the last review left it.
    pub(super) async fn stored_alert(&self, id: AlertId) -> Result<Alert> {
        let mut alert = self.store.alert(id).await?;
        self.complete(&mut alert).await?;
        Ok(alert)
    }

    async fn complete(&self, alert: &mut Alert) -> Result<()> {
        alert.set_series(self.store.series_of_alert(alert.id).await?);
        alert.failed_calls = self.store.failed_calls(alert.id).await?;
        alert.explanation = self.explanation_of(alert).await?;
        self.complete_blame(alert).await
    }

    /// Notes that someone is on it.
    pub async fn acknowledge_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertAnswer::Acknowledged).await
    }

    /// Notes that the new level is the expected one, which needs no more re-runs.
    pub async fn accept_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertAnswer::Accepted).await
    }

    async fn answer_alert(&self, id: AlertId, answer: AlertAnswer) -> Result<Alert> {
        self.refresh_alerts().await;
        let mut alerting = self.alerting.lock().await;
        let alert = self.store.alert(id).await?;
        if alert.state == AlertState::Dismissed {
            return Err(Error::Conflict(format!(
                "alert {id} was dismissed, since its history does not show it, \
                 so there is nothing to answer"
            )));
        }
        self.store.set_answer(id, answer).await?;
        tracing::info!("alert {id} was {}", AlertState::from(answer));
        alerting.reruns_are_due = true;
        drop(alerting);
        self.alert(id).await
    }
}

/// Gives the states that a filter's word stands for.
fn states_named(word: &str) -> Result<Vec<AlertState>> {
    if word == "open" {
        return Ok(AlertState::OPEN.into());
    }
    let state = word.parse().map_err(|_| {
        Error::invalid(
            "`state` must be open, provisional, confirmed, dismissed, acknowledged or accepted",
        )
    })?;
    Ok(vec![state])
}
