//! Adds, pauses, resumes and removes schedules.

use super::types::Scheduled;
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::moment::Moment;
use crate::experiment::plan::Schedule;
use crate::tracking::Tracking;

impl Tracking {
    /// Lists the schedules by name.
    pub async fn schedules(&self) -> Result<Vec<Scheduled>> {
        self.store.schedules().await
    }

    /// Makes an experiment recur. It replaces the schedule that has the experiment's name.
    pub async fn add_schedule(&self, source: String) -> Result<Scheduled> {
        let prepared = self.queue.prepare(source).await?;
        let Some(schedule) = prepared.schedule else {
            return Err(Diagnostic::new("this experiment has no `schedule`")
                .help("add schedule = { cron = \"0 2 * * *\", zone = \"UTC\" } at its top")
                .on_line(1)
                .into());
        };
        let experiment = prepared.new;
        let _scheduling = self.scheduling.lock().await;
        let replaced = self.store.find_schedule(&experiment.name).await?;
        let scheduled = Scheduled {
            name: experiment.name,
            next_at: next_time(&schedule.cron, &schedule.zone)?,
            cron: schedule.cron,
            zone: schedule.zone,
            paused: false,
            last_experiment: replaced.and_then(|replaced| replaced.last_experiment),
            error: None,
            source: experiment.source,
        };
        self.save_schedule(&scheduled).await?;
        tracing::info!(
            "schedule {:?} was added, and is next due at {}",
            scheduled.name,
            scheduled.next_at.local()
        );
        Ok(scheduled)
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
        scheduled.paused = paused;
        scheduled.next_at = next_time(&scheduled.cron, &scheduled.zone)?;
        self.save_schedule(&scheduled).await?;
        let action = if paused { "paused" } else { "resumed" };
        tracing::info!("schedule {name:?} was {action}");
        Ok(scheduled)
    }

    async fn schedule(&self, name: &str) -> Result<Scheduled> {
        let scheduled = self.store.find_schedule(name).await?;
        scheduled.ok_or_else(|| Error::missing("schedule", format!("`{name}`")))
    }

    pub(super) async fn save_schedule(&self, scheduled: &Scheduled) -> Result<()> {
        self.store.put_schedule(scheduled).await?;
        self.wake_scheduler.notify_one();
        self.queue.announce(Changed::Schedules);
        Ok(())
    }
}

/// Gives the next time after now that a cron expression names.
pub fn next_time(cron: &str, zone: &str) -> Result<Moment> {
    let schedule = Schedule {
        cron: cron.into(),
        zone: zone.into(),
    };
    schedule
        .next_after(Moment::now())
        .map_err(|error| Error::invalid(error.to_string()))
}
