//! Works through the outbox, and tries failed calls again.

use std::sync::Arc;

use futures_util::future::join_all;

use super::send::{CallError, send};
use super::sql::Delivery;
use super::stored_body::without_secrets;
use crate::base::background::{after_failure, compute, rest};
use crate::base::changed::Changed;
use crate::base::error::Result;
use crate::base::ids::AlertId;
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::queue::Role;
use crate::tracking::Tracking;

/// Pauses double from a second up to an hour, so this many attempts span about three days.
const MOST_ATTEMPTS: u32 = 84;
const LONGEST_PAUSE: f64 = 3600.0;

const CALLS_AT_ONCE: usize = 32;

/// Makes each call when it is due, until the service stops.
///
/// `serve` stops at once, since its calls wait in the outbox. A lone `run` may be the only chance
/// that its calls get, so it makes one last pass.
pub async fn run(tracking: Arc<Tracking>) {
    let stopping = &tracking.queue.stopping;
    let stops_at_once = tracking.queue.role == Role::Serve;
    loop {
        let pass = tokio::select! {
            pass = tracking.make_due_calls() => pass,
            () = stopping.cancelled(), if stops_at_once => return,
        };
        let next_due = pass.unwrap_or_else(|error| after_failure("webhooks are paused", &error));
        if stopping.is_cancelled() {
            return;
        }
        let goes_on = rest(stopping, &tracking.wake_notifier, next_due).await;
        if !goes_on && stops_at_once {
            return;
        }
    }
}

impl Tracking {
    /// Lists the calls that have not succeeded yet, the soonest first.
    pub async fn pending_calls(&self) -> Result<Vec<Delivery>> {
        self.store.outbox().await
    }

    /// Makes a delivery of this body for each webhook, to be put in the outbox.
    pub(in crate::tracking) fn deliveries(&self, alert: AlertId, body: &str) -> Vec<Delivery> {
        let delivery_to = |webhook: &String| Delivery {
            id: random_hex::<16>(),
            webhook: webhook.clone(),
            body: body.into(),
            attempts: 0,
            next_at: Moment::now(),
            error: None,
            alert: Some(alert),
            is_given_up: false,
        };
        let settings = self.queue.settings.last_valid();
        settings.webhooks.keys().map(delivery_to).collect()
    }

    /// Makes the calls that are due, side by side, and gives the time of the next.
    async fn make_due_calls(&self) -> Result<Option<Moment>> {
        let now = Moment::now();
        let outbox = self.store.outbox().await?;
        let due = outbox
            .into_iter()
            .filter(|delivery| delivery.next_at <= now);
        let attempts = due
            .take(CALLS_AT_ONCE)
            .map(|delivery| self.attempt(delivery));
        let attempts = join_all(attempts).await;
        if !attempts.is_empty() {
            // The page of an alert shows its calls that fail.
            self.queue.announce(Changed::Tracking);
        }
        for attempt in attempts {
            attempt?;
        }
        let outbox = self.store.outbox().await?;
        Ok(outbox.first().map(|delivery| delivery.next_at))
    }

    async fn attempt(&self, delivery: Delivery) -> Result<()> {
        let name = &delivery.webhook;
        let Some(webhook) = self.queue.settings.last_valid().webhooks.get(name).cloned() else {
            tracing::warn!(
                "webhook `{name}` is no longer in the settings, so its call is given up"
            );
            let given_up = Delivery {
                error: Some("it is no longer in the settings".into()),
                is_given_up: true,
                ..delivery
            };
            return self.store.put_delivery(&given_up).await;
        };
        let id = delivery.id.clone();
        let body = without_secrets(&delivery.body);
        match compute(move || send(&webhook, &id, &body)).await? {
            Ok(()) => {
                tracing::info!("webhook `{name}` took delivery {}", delivery.id);
                self.store.delete_delivery(&delivery).await
            }
            Err(error) => self.retry_later(delivery, &error).await,
        }
    }

    async fn retry_later(&self, mut delivery: Delivery, error: &CallError) -> Result<()> {
        let pause = 2f64.powi(delivery.attempts as i32).min(LONGEST_PAUSE);
        delivery.attempts += 1;
        tracing::warn!(
            "webhook `{}` failed, attempt {} of {MOST_ATTEMPTS}: {error}",
            delivery.webhook,
            delivery.attempts
        );
        delivery.is_given_up = delivery.attempts >= MOST_ATTEMPTS;
        delivery.next_at = Moment::now().plus(pause);
        delivery.error = Some(error.to_string());
        self.store.put_delivery(&delivery).await
    }
}
