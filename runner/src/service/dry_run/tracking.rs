//! Dry runs of what is done to machines, notes and schedules.

use super::types::ConsequenceKind::{Experiments, Launchers, Machines, Notes, Schedules, Series};
use super::types::Consequences;
use crate::base::error::{Error, Result};
use crate::base::ids::NoteId;
use crate::experiment::settings::Submitted;
use crate::service::Service;
use crate::tracking::schedules::{Replacing, Scheduled};

impl Service {
    pub async fn dry_run_merge(&self, name: &str, into: &str) -> Result<Consequences> {
        let plan = self.tracking.plan_merge(name, into).await?;
        let mut all = Consequences::default();
        let text = format!(
            "The machine `{name}`. Its experiments, alerts, notes and future results go to `{into}`."
        );
        all.removal(Machines, 1, text);
        let joined = plan.joined_series();
        let text = format!("{joined} series, whose runs join the same series of `{into}`.");
        all.removal(Series, joined, text);
        let moved = plan.moved_series;
        let text = format!("{moved} series that `{into}` does not have will move there.");
        all.dependent(Series, moved, text);
        for (launcher, counts_as) in &plan.new_launchers {
            let text = match counts_as {
                Some(other) => {
                    format!("The launcher `{launcher}` will go on with the series of `{other}`.")
                }
                None => format!(
                    "The launcher `{launcher}` has no single counterpart on `{into}`, \
                     so its series will stay apart and bear its name."
                ),
            };
            all.dependent(Launchers, 1, text);
        }
        Ok(all)
    }

    pub async fn dry_run_remove_note(&self, id: NoteId) -> Result<Consequences> {
        let notes = self.tracking.notes().await?;
        let note = notes.into_iter().find(|note| note.id == id);
        let note = note.ok_or_else(|| Error::missing("note", id))?;
        let machines = note
            .machine
            .map_or("every machine".into(), |name| format!("`{name}`"));
        let text = format!(
            "Note {id} of {}, from the histories of {machines}: {}",
            note.at.local(),
            note.text
        );
        let mut all = Consequences::default();
        all.removal(Notes, 1, text);
        Ok(all)
    }

    pub async fn dry_run_remove_schedule(&self, name: &str) -> Result<Consequences> {
        let schedule = self.tracking.schedule(name).await?;
        Ok(loss_of(&schedule))
    }

    /// Says which schedule an experiment would replace.
    pub async fn dry_run_save_schedule(
        &self,
        source: Submitted,
        replacing: Replacing<'_>,
    ) -> Result<Consequences> {
        let replaced = self
            .tracking
            .schedule_replaced_by(source, replacing)
            .await?;
        Ok(replaced.as_ref().map(loss_of).unwrap_or_default())
    }
}

fn loss_of(schedule: &Scheduled) -> Consequences {
    let Scheduled {
        name, cron, zone, ..
    } = schedule;
    let state = if schedule.paused {
        "paused".into()
    } else {
        format!("next due at {}", schedule.next_at.local())
    };
    let mut all = Consequences::default();
    let text = format!("The schedule `{name}` (`{cron}` in {zone}, {state}), with its text.");
    all.removal(Schedules, 1, text);
    if let Some(last) = schedule.last_experiment {
        let text = format!("Experiment {last}, and all that it submitted before, will stay.");
        all.dependent(Experiments, 1, text);
    }
    all
}
