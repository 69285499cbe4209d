//! Brings an alert in line with its suspicions, and announces it when it is first confirmed.

use super::grouping::Onset;
use super::message;
use super::sql::{alerts, suspicions};
use super::summary::Gravity;
use super::suspicion::StoredSuspicion;
use super::types::AlertState;
use crate::base::error::{Error, Result};
use crate::base::ids::AlertId;
use crate::tracking::Tracking;
use crate::tracking::detect::MOST_RERUNS;
use crate::tracking::webhooks;

/// A confirmed change waits no longer for the other series of its alert once it has this many
/// values, since those series may never be run again.
const LONGEST_WAIT: u32 = 2 * MOST_RERUNS as u32;

impl Tracking {
    /// The caller holds the `alerting` lock.
    pub(super) async fn sum_up(&self, id: AlertId) -> Result<()> {
        let members = self.store.suspicions_of_alert(id).await?;
        let Some(lead) = lead_of(&members) else {
            return self.store.delete_if_empty(id).await;
        };
        let leaving = leaving(&members, lead);
        if !leaving.is_empty() {
            return self.split_off(&leaving).await;
        }
        let mut alert = match self.stored_alert(id).await {
            // Its last series has just been deleted.
            Err(Error::NotFound(_)) => return Ok(()),
            alert => alert?,
        };
        let was = alert.finding;
        alert.finding = finding(&members);
        alert.state = AlertState::of(alert.finding, alert.answer);
        alert.experiment = lead.suspicion.experiment;
        alert.at = lead.suspicion.since;
        alert.previous = lead.suspicion.previous;
        alert.causes.clone_from(&lead.suspicion.causes);

        let is_held = self.assign_blame(&mut alert, &members, lead).await?;
        let is_news = alert.finding == AlertState::Confirmed
            && !is_held
            && (members.iter()).any(|member| member.suspicion.awaits_announcement());
        if is_news {
            // Its sides may just have changed.
            alert.explanation = self.explanation_of(&alert).await?;
        }
        let mut tx = self.store.database.write().await?;
        if is_news {
            suspicions::mark_announced(&mut tx, id).await?;
            let settings = self.queue.settings.last_valid();
            let body = message::confirmed(&alert, settings.server.public_url.as_deref());
            for delivery in self.deliveries(id, &body) {
                webhooks::sql::put(&mut tx, &delivery).await?;
            }
        }
        alerts::update(&mut tx, &alert).await?;
        tx.commit().await?;
        if is_news {
            self.wake_notifier.notify_one();
        }
        if alert.finding != was {
            tracing::info!("alert {id} is {}: {:?}", alert.finding, alert.summary);
        }
        Ok(())
    }

    /// Moves suspicions to a new alert, which has the answer that they were given.
    async fn split_off(&self, leaving: &[&StoredSuspicion]) -> Result<()> {
        let first = leaving[0];
        let mut tx = self.store.database.write().await?;
        let alert = alerts::insert(&mut tx, first.series, &first.suspicion, first.answer).await?;
        for member in leaving {
            suspicions::move_to(&mut tx, member, alert).await?;
        }
        tx.commit().await?;
        tracing::info!("alert {alert} was split off from alert {}", first.alert);
        Ok(())
    }
}

/// Chooses the suspicion that gives the alert its start and its causes: the one that heads its list.
fn lead_of(members: &[StoredSuspicion]) -> Option<&StoredSuspicion> {
    let gravity = |member: &StoredSuspicion| {
        Gravity::of(member.suspicion.state, member.suspicion.change.as_ref())
    };
    members.iter().reduce(|worst, member| {
        if gravity(member) > gravity(worst) {
            member
        } else {
            worst
        }
    })
}

/// Gives the suspicions that need another alert. Until an alert is announced, those are the ones
/// that turned out to begin elsewhere. Afterwards they are the latecomers, which need a message.
fn leaving<'a>(members: &'a [StoredSuspicion], lead: &StoredSuspicion) -> Vec<&'a StoredSuspicion> {
    let unannounced = members
        .iter()
        .filter(|member| member.suspicion.stands() && !member.suspicion.is_announced);
    if !is_announced(members) {
        let onset = onset_of(lead);
        let is_apart = |member: &&StoredSuspicion| !onset_of(member).is_together_with(&onset);
        return unannounced.filter(is_apart).collect();
    }
    if (members.iter()).any(|member| member.suspicion.awaits_announcement()) {
        return unannounced.collect();
    }
    Vec::new()
}

fn onset_of(member: &StoredSuspicion) -> Onset {
    Onset {
        experiment: member.suspicion.experiment,
        at: member.suspicion.since,
        commit_label: member.commit_label.clone(),
    }
}

fn is_announced(members: &[StoredSuspicion]) -> bool {
    members.iter().any(|member| member.suspicion.is_announced)
}

/// Says what the history makes of a whole alert. One that is unannounced stays provisional while
/// any of its series is about to be settled, so that one message tells of them all.
fn finding(members: &[StoredSuspicion]) -> AlertState {
    let evidence_of = |state: AlertState| {
        let in_state = members
            .iter()
            .filter(|member| member.suspicion.state == state);
        in_state.map(|member| member.suspicion.evidence).min()
    };
    let provisional = evidence_of(AlertState::Provisional);
    let confirmed = evidence_of(AlertState::Confirmed);
    match (provisional, confirmed) {
        (None, None) => AlertState::Dismissed,
        (Some(_), None) => AlertState::Provisional,
        (Some(provisional), Some(confirmed))
            if provisional <= MOST_RERUNS as u32
                && confirmed < LONGEST_WAIT
                && !is_announced(members) =>
        {
            AlertState::Provisional
        }
        (_, Some(_)) => AlertState::Confirmed,
    }
}
