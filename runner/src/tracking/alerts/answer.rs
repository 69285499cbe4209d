//! What people do with alerts: list them, read one, and answer it.

use super::types::{Alert, AlertFilter, AlertPage, AlertState};
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::base::ids::AlertId;
use crate::database::{page, page_size};
use crate::tracking::Tracking;

impl Tracking {
    pub async fn alerts(&self, filter: &AlertFilter) -> Result<AlertPage> {
        let states = filter.state.as_deref().map(states_named).transpose()?;
        let size = page_size(filter.limit);
        let mut alerts = self
            .store
            .alerts(states.as_deref(), filter.before, size + 1)
            .await?;
        let next = page(&mut alerts, size, |alert| alert.id);
        for alert in &mut alerts {
            alert.set_series(self.store.series_of_alert(alert.id).await?);
        }
        Ok(AlertPage { alerts, next })
    }

    pub async fn alert(&self, id: AlertId) -> Result<Alert> {
        let mut alert = self.store.alert(id).await?;
        alert.set_series(self.store.series_of_alert(id).await?);
        Ok(alert)
    }

    /// Notes that someone is on it.
    pub async fn acknowledge_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertState::Acknowledged).await
    }

    /// Notes that the new level is the expected one, which needs no more re-runs.
    pub async fn accept_alert(&self, id: AlertId) -> Result<Alert> {
        self.answer_alert(id, AlertState::Accepted).await
    }

    async fn answer_alert(&self, id: AlertId, answer: AlertState) -> Result<Alert> {
        let _alerting = self.alerting.lock().await;
        if self.store.alert(id).await?.state == AlertState::Dismissed {
            return Err(Error::Conflict(format!(
                "alert {id} was dismissed by its re-runs, so there is nothing to answer"
            )));
        }
        self.store.set_alert_state(id, answer, &[]).await?;
        tracing::info!("alert {id} was {answer}");
        self.settle(id).await?;
        self.queue.announce(Changed::Tracking);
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
