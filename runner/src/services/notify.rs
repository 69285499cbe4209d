//! Tells webhooks of confirmed alerts, from an outbox that survives restarts.

use std::sync::Arc;

use futures_util::future::join_all;
use itertools::Itertools;
use serde_json::json;

use super::{Role, Service, after_failure, compute};
use crate::adapters::folder::random_hex;
use crate::adapters::store::Delivery;
use crate::adapters::webhook;
use crate::base::error::Result;
use crate::base::moment::Moment;
use crate::base::text::{clip, plain};
use crate::pure::views::Alert;

/// Pauses double from a second up to an hour, so this many attempts span about three days.
const ATTEMPTS: u32 = 84;
const LONGEST_PAUSE: f64 = 3600.0;

/// The series of an alert that a message lists.
const LISTED: usize = 50;

pub async fn run(service: Arc<Service>) {
    loop {
        let due = tokio::select! {
            due = service.deliver() => due.unwrap_or_else(|error| after_failure("webhooks are paused", &error)),
            // A lone `run` is the only chance that its messages get, so it sees them through.
            () = service.stopping.cancelled(), if service.role == Role::Serve => return,
        };
        if service.stopping.is_cancelled()
            || !service.rest(&service.wake_notifier, due).await && service.role == Role::Serve
        {
            return;
        }
    }
}

impl Service {
    pub(super) fn deliveries(&self, alert: &Alert) -> Vec<Delivery> {
        let settings = self.settings.last_valid();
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
        let Err(error) = compute(move || webhook::send(&hook, &id, &body)).await? else {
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
