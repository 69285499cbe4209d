//! Adds, edits, pauses, resumes and removes schedules.

use super::types::{Replacing, Scheduled};
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::moment::Moment;
use crate::experiment::plan::Schedule;
use crate::experiment::settings::{StoredProgram, Submitted};
use crate::tracking::Tracking;

struct NewSchedule {
    scheduled: Scheduled,
    /// Those that its text refers to.
    programs: Vec<StoredProgram>,
}

impl Tracking {
    /// Lists the schedules by name.
    pub async fn schedules(&self) -> Result<Vec<Scheduled>> {
        self.store.schedules().await
    }

    /// Makes an experiment recur, in place of the schedule that `replacing` says.
    ///
    /// A schedule that was paused stays so, and one whose times are the same stays due as it was.
    pub async fn put_schedule(
        &self,
        source: Submitted,
        replacing: Replacing<'_>,
    ) -> Result<Scheduled> {
        let NewSchedule {
            mut scheduled,
            programs,
        } = self.read_schedule(source).await?;
        let _scheduling = self.scheduling.lock().await;
        if let Some(replaced) = self.find_replaced(&scheduled, replacing).await? {
            scheduled.paused = replaced.paused;
            scheduled.last_experiment = replaced.last_experiment;
            if (&scheduled.cron, &scheduled.zone) == (&replaced.cron, &replaced.zone) {
                scheduled.next_at = replaced.next_at;
            }
            scheduled.replaced = Some(replaced.name);
        }
        self.store.put_schedule(&scheduled, &programs).await?;
        self.announce_schedules();
        tracing::info!(
            replaced = ?scheduled.replaced,
            "schedule {:?} was saved, and is next due at {}",
            scheduled.name,
            scheduled.next_at.local_time()
        );
        Ok(scheduled)
    }

    /// Finds the schedule that [`Self::put_schedule`] would replace, and changes nothing.
    pub async fn schedule_replaced_by(
        &self,
        source: Submitted,
        replacing: Replacing<'_>,
    ) -> Result<Option<Scheduled>> {
        let scheduled = self.read_schedule(source).await?.scheduled;
        self.find_replaced(&scheduled, replacing).await
    }

    async fn read_schedule(&self, source: Submitted) -> Result<NewSchedule> {
        let is_from_owner = source.file.is_some();
        let prepared = self.queue.prepare(source).await?;
        let Some(schedule) = prepared.schedule else {
            return Err(Diagnostic::new("this experiment has no `schedule`")
                .help("add schedule = { cron = \"0 2 * * *\", zone = \"UTC\" } at its top")
                .on_line(1)
                .into());
        };
        if schedule.every_commit {
            self.queue.check_fit_for_backfill(&prepared.new).await?;
        }
        let scheduled = Scheduled {
            name: prepared.new.name,
            next_at: next_time(&schedule.cron, &schedule.zone)?,
            cron: schedule.cron,
            zone: schedule.zone,
            every_commit: schedule.every_commit,
            paused: false,
            last_experiment: None,
            error: None,
            source: prepared.new.source,
            is_from_owner,
            replaced: None,
        };
        Ok(NewSchedule {
            scheduled,
            programs: prepared.new.stored_programs,
        })
    }

    async fn find_replaced(
        &self,
        new: &Scheduled,
        replacing: Replacing<'_>,
    ) -> Result<Option<Scheduled>> {
        let namesake = self.store.find_schedule(&new.name).await?;
        let edited = match replacing {
            Replacing::Namesake => return Ok(namesake),
            Replacing::Nothing => None,
            Replacing::Named(name) => self.store.find_schedule(name).await?,
        };
        match (edited, namesake, replacing) {
            (Some(edited), Some(namesake), _) if edited.name == namesake.name => Ok(Some(edited)),
            // This repeats a request that has been carried out.
            (None, Some(namesake), _) if namesake.source == new.source => Ok(Some(namesake)),
            (None, _, Replacing::Named(name)) => Err(missing(name)),
            (_, Some(_), _) => Err(Error::Conflict(format!(
                "there is a schedule `{}` already: give this one another `name`, or edit that one",
                new.name
            ))),
            (edited, None, _) => Ok(edited),
        }
    }

    pub async fn pause_schedule(&self, name: &str) -> Result<Scheduled> {
        self.set_paused(name, true).await
    }

    /// Resumes a schedule from now on. What was due while it was paused is not made up for.
    pub async fn resume_schedule(&self, name: &str) -> Result<Scheduled> {
        self.set_paused(name, false).await
    }

    pub async fn remove_schedule(&self, name: &str) -> Result<()> {
        let _scheduling = self.scheduling.lock().await;
        let scheduled = self.schedule(name).await?;
        self.store.delete_schedule(&scheduled.name).await?;
        tracing::info!("schedule {name:?} was removed");
        self.queue.announce(Changed::Schedules);
        Ok(())
    }

    async fn set_paused(&self, name: &str, paused: bool) -> Result<Scheduled> {
        let _scheduling = self.scheduling.lock().await;
        let mut scheduled = self.schedule(name).await?;
        if scheduled.paused == paused {
            return Ok(scheduled);
        }
        scheduled.paused = paused;
        scheduled.next_at = next_time(&scheduled.cron, &scheduled.zone)?;
        self.save_schedule(&scheduled).await?;
        let action = if paused { "paused" } else { "resumed" };
        tracing::info!("schedule {name:?} was {action}");
        Ok(scheduled)
    }

    pub async fn schedule(&self, name: &str) -> Result<Scheduled> {
        let scheduled = self.store.find_schedule(name).await?;
        scheduled.ok_or_else(|| missing(name))
    }

    pub(super) async fn save_schedule(&self, scheduled: &Scheduled) -> Result<()> {
        self.store.update_schedule(scheduled).await?;
        self.announce_schedules();
        Ok(())
    }

    fn announce_schedules(&self) {
        self.wake_scheduler.notify_one();
        self.queue.announce(Changed::Schedules);
    }
}

fn missing(name: &str) -> Error {
    Error::missing("schedule", format!("`{name}`"))
}

/// Gives the next time after now that a cron expression names.
pub fn next_time(cron: &str, zone: &str) -> Result<Moment> {
    let schedule = Schedule {
        cron: cron.into(),
        zone: zone.into(),
        every_commit: false,
    };
    schedule
        .next_after(Moment::now())
        .map_err(|error| Error::invalid(error.to_string()))
}
