//! Takes investigations from stage to stage, and holds an alert's message back meanwhile.

use super::explain::explain;
use super::investigation::{Investigation, Stage};
use super::sides::Sides;
use super::sql::{Measurand, StoredBlame};
use crate::base::error::{Error, Result};
use crate::base::ids::{AlertId, ExperimentId, SeriesId};
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::base::state::State;
use crate::base::text::clip;
use crate::queue::{Blame, NewExperiment, Role, StoredTarget, TrialTarget, TrialValues};
use crate::tracking::Tracking;
use crate::tracking::alerts::suspicion::StoredSuspicion;
use crate::tracking::alerts::types::{Alert, AlertAnswer, AlertState};
use crate::tracking::detect::Change;

/// A message waits at most this many seconds for an investigation, which may be paused, or queued
/// behind days of other work.
const LONGEST_HOLD: f64 = 6.0 * 3600.0;

/// The most characters of a failure that a reason quotes.
const FAILURE_CHARS: usize = 300;

/// The change in one series by which an alert is blamed.
struct Subject<'a> {
    alert: AlertId,
    is_accepted: bool,
    series: SeriesId,
    /// The last experiment before the change.
    previous: ExperimentId,
    /// The first experiment that shows the change.
    experiment: ExperimentId,
    measurand: Measurand,
    change: &'a Change,
    sides: Sides,
}

impl Tracking {
    /// Has the alerts summed up again whose investigation can go on, or whose message can wait no
    /// longer. Tells whether any investigation waits for an experiment.
    pub(in crate::tracking::alerts) async fn look_after_investigations(&self) -> Result<bool> {
        let mut is_any_waiting = false;
        for open in self.store.open_investigations().await? {
            is_any_waiting |= open.investigation.awaited().is_some();
            let can_go_on =
                !self.is_waiting(&open.investigation).await? && self.queue.role == Role::Serve;
            let is_overdue = open.held_since.is_some_and(|since| !self.may_hold(since));
            if can_go_on || is_overdue || open.is_accepted {
                self.store.mark_outdated(open.alert).await?;
            }
        }
        Ok(is_any_waiting)
    }

    /// Brings an alert's blame up to date, and tells whether its message is to wait for that.
    /// The caller holds the `alerting` lock.
    pub(in crate::tracking::alerts) async fn assign_blame(
        &self,
        alert: &mut Alert,
        members: &[StoredSuspicion],
        lead: &StoredSuspicion,
    ) -> Result<bool> {
        let old = self.store.blame(alert.id).await?;
        let member = followed_member(&old, members, lead);
        let subject = self.subject(alert, member).await?;
        let fresh = (subject.as_ref()).and_then(|subject| Investigation::between(&subject.sides));
        let is_same_series = old.series.is_none_or(|series| series == member.series);
        let kept = old.investigation.clone().filter(|it| match &fresh {
            Some(fresh) => is_same_series && it.is_about(fresh),
            // A dismissed alert may stand again.
            None => subject.is_none() && it.stage == Stage::Ended,
        });
        if let (Some(dropped), None) = (&old.investigation, &kept) {
            self.call_off(dropped).await?;
        }

        let mut stored = StoredBlame {
            series: fresh.as_ref().map(|_| member.series),
            investigation: kept.or(fresh),
            held_since: old.held_since,
            ..StoredBlame::default()
        };
        if let Some(investigation) = &mut stored.investigation
            && investigation.uid.is_none()
            && investigation.stage != Stage::Ended
        {
            investigation.uid = Some(random_hex::<16>());
            self.store.put_blame(alert.id, &stored).await?;
        }
        if let Some(subject) = &subject {
            if let Some(investigation) = &mut stored.investigation {
                self.go_on(subject, investigation).await?;
            }
            let explanation = explain(
                &subject.sides,
                subject.change,
                stored.investigation.as_ref(),
            );
            stored.blame = explanation.blame;
            stored.reason = Some(match members.len() {
                1 => explanation.reason,
                _ => format!(
                    "This goes by {}. {}",
                    subject.measurand.label, explanation.reason
                ),
            });
        }

        let has_message = alert.finding == AlertState::Confirmed
            && (members.iter()).any(|member| member.suspicion.awaits_announcement());
        let is_waiting = (stored.investigation.as_ref()).is_some_and(|it| it.awaited().is_some());
        let since = old.held_since.unwrap_or_else(Moment::now);
        stored.held_since = (has_message && is_waiting && self.may_hold(since)).then_some(since);
        if stored != old {
            self.store.put_blame(alert.id, &stored).await?;
        }
        let is_held = stored.held_since.is_some();
        show(stored, alert);
        Ok(is_held)
    }

    /// Gives an alert the blame that its last review left.
    pub(in crate::tracking::alerts) async fn complete_blame(
        &self,
        alert: &mut Alert,
    ) -> Result<()> {
        show(self.store.blame(alert.id).await?, alert);
        Ok(())
    }

    /// A lone `run` launches no investigation, and may be the only chance that a message gets.
    fn may_hold(&self, since: Moment) -> bool {
        self.queue.role != Role::Run && Moment::now().seconds_since(since) < LONGEST_HOLD
    }

    /// `None` for all but a change that stands.
    async fn subject<'a>(
        &self,
        alert: &Alert,
        member: &'a StoredSuspicion,
    ) -> Result<Option<Subject<'a>>> {
        let suspicion = &member.suspicion;
        let change = suspicion.change.as_ref().filter(|_| suspicion.stands());
        let (Some(change), Some(previous)) = (change, suspicion.previous) else {
            return Ok(None);
        };
        let Some(measurand) = self.store.measurand(member.series).await? else {
            return Ok(None);
        };
        let experiment = suspicion.experiment;
        Ok(Some(Subject {
            alert: alert.id,
            is_accepted: alert.answer == Some(AlertAnswer::Accepted),
            series: member.series,
            previous,
            experiment,
            measurand,
            change,
            sides: Sides {
                before: self.store.circumstances(member.series, previous).await?,
                after: self.store.circumstances(member.series, experiment).await?,
            },
        }))
    }

    /// Takes an investigation to its next stage, if it is ready for that.
    async fn go_on(&self, subject: &Subject<'_>, investigation: &mut Investigation) -> Result<()> {
        let is_waiting = self.is_waiting(investigation).await?;
        let outcome = match (investigation.stage, investigation.awaited()) {
            (Stage::Ended, _) => Ok(()),
            (Stage::Bisection, Some(id)) if !is_waiting => {
                self.read_bisection(id, investigation).await
            }
            _ if subject.is_accepted => {
                self.call_off(investigation).await?;
                investigation.end("Nothing more is run, since the alert was accepted.");
                Ok(())
            }
            _ if is_waiting || self.queue.role != Role::Serve => Ok(()),
            (_, Some(trial)) => self.read_trial(trial, subject, investigation).await,
            (_, None) => self.queue_trial(subject, investigation).await,
        };
        match outcome {
            Ok(()) | Err(Error::DiskFull) => outcome,
            // To try again would hold up this message, and the review of every other alert.
            Err(error) => {
                tracing::warn!(
                    "alert {} is investigated no further: {error}",
                    subject.alert
                );
                let error = clip(&error.to_string(), FAILURE_CHARS);
                investigation.end(format!("It could not be investigated further: {error}."));
                Ok(())
            }
        }
    }

    async fn queue_trial(
        &self,
        subject: &Subject<'_>,
        investigation: &mut Investigation,
    ) -> Result<()> {
        if subject.change.ratio.is_none() {
            investigation.end("The builds are not compared, since a level is not above zero.");
            return Ok(());
        }
        let [old_commit, new_commit] = investigation.tried_commits();
        let target = TrialTarget {
            experiment: subject.experiment,
            point: &subject.measurand.point,
            metric: &subject.measurand.metric,
            old_commit,
            new_commit,
            builds: (subject.sides.builds()).filter(|_| investigation.wider.is_none()),
            is_old_imported: self.queue.store.is_imported(subject.previous).await?,
            before: subject.change.before,
            after: subject.change.after,
        };
        let mut trial = self.queue.trial_of(target).await?;
        let mut setups = trial.points.iter().map(|side| &side.point.setup);
        if setups.all(|setup| setup.kept_build.is_some()) {
            investigation.has_kept_builds = true;
        } else if investigation.tries_one_commit() {
            investigation.end(
                "The two builds are not compared, since they are no longer both in the cache \
                 here, and today's compilers and flags would give the same one twice.",
            );
            return Ok(());
        }
        trial.name = format!("old and new build of alert {}", subject.alert);
        investigation.trial = Some(self.enqueue_once(trial, subject, investigation).await?);
        investigation.stage = Stage::Trial;
        Ok(())
    }

    /// Takes in the values of a trial that has ended, and queues a bisection if the builds differ.
    async fn read_trial(
        &self,
        id: ExperimentId,
        subject: &Subject<'_>,
        investigation: &mut Investigation,
    ) -> Result<()> {
        let results = self.queue.reports.results(id).await?;
        let trial = results.outline.trial.as_ref();
        let Some(trial) = trial.filter(|_| results.state != State::Cancelled) else {
            investigation.end("The run of the old and the new build was cancelled.");
            return Ok(());
        };
        investigation.values = TrialValues::of(trial, &results.points);
        if investigation.values.test().is_none() {
            let mut errors = results.points.iter().filter_map(|it| it.error.as_deref());
            let error = errors.next().unwrap_or("one gave no value above zero");
            let error = clip(error.trim_end_matches('.'), FAILURE_CHARS);
            investigation.end(format!("The two builds could not be compared: {error}."));
            return Ok(());
        }
        let change = subject.change;
        match investigation.values.blame(change.before, change.after) {
            Some(Blame::Code | Blame::Both) if investigation.tries_one_commit() => {
                investigation.end("Both are builds of one commit, so there is nothing to bisect.");
                Ok(())
            }
            Some(Blame::Code | Blame::Both) => self.queue_bisection(subject, investigation).await,
            Some(Blame::Machine) if investigation.wider.is_none() => {
                self.queue_wider_trial(subject, investigation).await
            }
            Some(Blame::Machine) | None => {
                investigation.stage = Stage::Ended;
                Ok(())
            }
        }
    }

    /// Tries commits further from the step before the machine is blamed, if the history has any.
    async fn queue_wider_trial(
        &self,
        subject: &Subject<'_>,
        investigation: &mut Investigation,
    ) -> Result<()> {
        let experiments = [subject.previous, subject.experiment];
        let [older, newer] = self
            .wider_commits(subject.series, experiments, subject.change, &subject.sides)
            .await?;
        let [old, new] = investigation.tried_commits();
        let wider = [older.unwrap_or(old.into()), newer.unwrap_or(new.into())];
        if wider == [old, new] || wider[0] == wider[1] {
            investigation.stage = Stage::Ended;
            return Ok(());
        }
        investigation.wider = Some(wider);
        investigation.values = TrialValues::default();
        self.queue_trial(subject, investigation).await
    }

    async fn queue_bisection(
        &self,
        subject: &Subject<'_>,
        investigation: &mut Investigation,
    ) -> Result<()> {
        let max_launches = self.queue.settings.last_valid().tracking.bisect_launches;
        if max_launches == 0 {
            investigation.end("It is not bisected, since `bisect_launches` is 0.");
            return Ok(());
        }
        let [good, bad] = investigation.tried_commits();
        let target = StoredTarget {
            experiment: subject.experiment,
            point: &subject.measurand.point,
            metric: &subject.measurand.metric,
            good,
            bad,
            max_launches,
        };
        let mut bisection = self.queue.bisection_of(target).await?;
        bisection.name = format!("bisecting alert {}", subject.alert);
        investigation.bisection = Some(self.enqueue_once(bisection, subject, investigation).await?);
        investigation.stage = Stage::Bisection;
        Ok(())
    }

    /// Queues an investigation's next experiment, or finds it if that was done just before a crash.
    async fn enqueue_once(
        &self,
        mut experiment: NewExperiment,
        subject: &Subject<'_>,
        investigation: &Investigation,
    ) -> Result<ExperimentId> {
        let request = serde_json::json!([
            investigation.uid,
            experiment.origin,
            subject.experiment,
            investigation.tried_commits(),
        ]);
        experiment.idempotency_key = Some(format!("investigation {request}"));
        self.queue.enqueue(&experiment).await
    }

    async fn read_bisection(
        &self,
        id: ExperimentId,
        investigation: &mut Investigation,
    ) -> Result<()> {
        let report = self.queue.reports.bisection(id).await?;
        investigation.culprits = report.bisection.culprits;
        investigation.end(format!("Bisection: {}", report.answer));
        Ok(())
    }

    async fn is_waiting(&self, investigation: &Investigation) -> Result<bool> {
        match investigation.awaited() {
            Some(experiment) => self.store.is_under_way(experiment).await,
            None => Ok(false),
        }
    }

    /// Cancels the experiment that an investigation waits for.
    async fn call_off(&self, investigation: &Investigation) -> Result<()> {
        if let Some(experiment) = investigation.awaited()
            && self.store.is_under_way(experiment).await?
        {
            self.queue.store.request_cancel(experiment).await?;
            self.queue.adopt(experiment);
        }
        Ok(())
    }
}

/// Chooses the series by which an alert is blamed. Which is the worst changes with every run, so
/// one that is being followed stays for as long as it is like the worst.
fn followed_member<'a>(
    stored: &StoredBlame,
    members: &'a [StoredSuspicion],
    lead: &'a StoredSuspicion,
) -> &'a StoredSuspicion {
    let standing = |member: &StoredSuspicion| {
        let change = member.suspicion.change.as_ref();
        (member.suspicion.state, change.map(|it| it.direction))
    };
    let followed = members.iter().find(|it| Some(it.series) == stored.series);
    (followed.filter(|member| standing(member) == standing(lead))).unwrap_or(lead)
}

fn show(stored: StoredBlame, alert: &mut Alert) {
    // A dismissed alert keeps its investigation, and has no reason.
    let investigation = stored.investigation.filter(|_| stored.reason.is_some());
    let investigation = investigation.unwrap_or_default();
    alert.blame = stored.blame;
    alert.blame_reason = stored.reason;
    alert.is_under_investigation = investigation.awaited().is_some();
    alert.trial = investigation.trial;
    alert.bisection = investigation.bisection;
    // Where the code is not blamed, no commit is. The reason still says what was found.
    let is_code = matches!(stored.blame, Some(Blame::Code | Blame::Both));
    alert.culprits = if is_code {
        investigation.culprits
    } else {
        Vec::new()
    };
}
