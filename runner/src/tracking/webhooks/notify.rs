//! Tells webhooks of confirmed alerts, from an outbox that survives restarts.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use serde_json::json;

use super::{Delivery, send};
use crate::base::background::{after_failure, compute, rest};
use crate::base::error::Result;
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::base::text::{clip, plain};
use crate::queue::Role;
use crate::tracking::Tracking;
use crate::tracking::alerts::Alert;

/// Pauses double from a second up to an hour, so this many attempts span about three days.
const ATTEMPTS: u32 = 84;
const LONGEST_PAUSE: f64 = 3600.0;

/// The series of an alert that a message lists.
const LISTED: usize = 50;

pub async fn run(tracking: Arc<Tracking>) {
    loop {
        let due = tokio::select! {
            due = tracking.deliver() => due.unwrap_or_else(|error| after_failure("webhooks are paused", &error)),
            // A lone `run` is the only chance that its messages get, so it sees them through.
            () = tracking.queue.stopping.cancelled(), if tracking.queue.role == Role::Serve => return,
        };
        if tracking.queue.stopping.is_cancelled()
            || !rest(&tracking.queue.stopping, &tracking.wake_notifier, due).await
                && tracking.queue.role == Role::Serve
        {
            return;
        }
    }
}

impl Tracking {
    /// The calls that have not succeeded yet, the soonest first.
    pub async fn pending_calls(&self) -> Result<Vec<Delivery>> {
        self.store.outbox().await
    }

    pub fn deliveries(&self, alert: &Alert) -> Vec<Delivery> {
        let settings = self.queue.settings.last_valid();
        let causes = alert.causes.iter().take(5).map(|cause| {
            let [before, after] = [&cause.baseline, &cause.candidate]
                .map(|value| clip(value.as_deref().unwrap_or("none"), 40));
            format!(
                "\n• {}: {before} → {after}",
                inert(&cause.name),
                before = inert(&before),
                after = inert(&after)
            )
        });
        let link = settings
            .server
            .public_url
            .as_ref()
            .map(|url| format!("\n{}/#/alerts/{}", url.trim_end_matches('/'), alert.id));
        let text = format!(
            "ranksweep alert {} on {}: {}{}{}",
            alert.id,
            inert(&alert.machine),
            inert(&alert.summary),
            causes.format(""),
            link.unwrap_or_default()
        );
        let alert = Alert {
            series: alert.series.iter().take(LISTED).cloned().collect(),
            ..alert.clone()
        };
        let body = json!({"text": text, "event": "alert.confirmed", "alert": alert}).to_string();
        let delivery = |name: &String| Delivery {
            delivery: random_hex::<16>(),
            webhook: name.clone(),
            body: body.clone(),
            attempts: 0,
            next_at: Moment::now(),
            error: None,
        };
        settings.webhooks.keys().map(delivery).collect()
    }

    /// Tries all that are due, side by side, and gives the time of the next.
    async fn deliver(&self) -> Result<Option<Moment>> {
        let due = self
            .store
            .outbox()
            .await?
            .into_iter()
            .filter(|delivery| delivery.next_at <= Moment::now());
        join_all(due.take(32).map(|delivery| self.attempt(delivery)))
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        Ok(self
            .store
            .outbox()
            .await?
            .first()
            .map(|delivery| delivery.next_at))
    }

    async fn attempt(&self, delivery: Delivery) -> Result<()> {
        let Some(hook) = self
            .queue
            .settings
            .last_valid()
            .webhooks
            .get(&delivery.webhook)
            .cloned()
        else {
            return self.store.forget(&delivery).await;
        };
        let (id, body, attempts) = (
            delivery.delivery.clone(),
            delivery.body.clone(),
            delivery.attempts + 1,
        );
        let Err(error) = compute(move || send::send(&hook, &id, &body)).await? else {
            return self.store.forget(&delivery).await;
        };
        tracing::warn!(
            "webhook `{}` failed, attempt {attempts} of {ATTEMPTS}: {error}",
            delivery.webhook
        );
        if attempts >= ATTEMPTS {
            return self.store.forget(&delivery).await;
        }
        let next_at = Moment::now().plus(2f64.powi(delivery.attempts as i32).min(LONGEST_PAUSE));
        self.store
            .postpone(Delivery {
                attempts,
                next_at,
                error: Some(error),
                ..delivery
            })
            .await
    }
}

/// Neither Slack nor Mattermost makes a link or a mention of this.
fn inert(text: &str) -> String {
    html_escape::encode_text(&plain(text))
        .replace('@', "@\u{2060}")
        .replace("](", "]\u{2060}(")
        .replace("://", ":\u{2060}//")
}
