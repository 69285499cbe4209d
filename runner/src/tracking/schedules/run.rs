//! Submits recurring experiments when they are due.

use std::sync::Arc;

use super::Scheduled;
use crate::base::background::{after_failure, rest};
use crate::base::changed::Changed;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::moment::Moment;
use crate::experiment::plan::Schedule;
use crate::queue::Origin;
use crate::tracking::Tracking;

pub async fn run(tracking: Arc<Tracking>) {
    loop {
        let due = tracking
            .submit_due()
            .await
            .unwrap_or_else(|error| after_failure("schedules are paused", &error));
        if !rest(&tracking.queue.stopping, &tracking.wake_scheduler, due).await {
            return;
        }
    }
}

fn next(schedule: Schedule) -> Result<Moment> {
    schedule
        .next_after(Moment::now())
        .map_err(|(key, why)| Error::invalid(format!("`{key}` {why}")))
}

impl Scheduled {
    fn next(&self) -> Result<Moment> {
        next(Schedule {
            cron: self.cron.clone(),
            zone: self.zone.clone(),
        })
    }
}

impl Tracking {
    /// Replaces the schedule that has the experiment's name.
    pub async fn add_schedule(&self, source: String) -> Result<Scheduled> {
        let prepared = self.queue.prepare(source).await?;
        let missing = || {
            Diagnostic::new("this experiment has no `schedule`")
                .help("add schedule = { cron = \"0 2 * * *\", zone = \"UTC\" } at its top")
                .on_line(1)
        };
        let (schedule, name) = (prepared.schedule.ok_or_else(missing)?, prepared.new.name);
        let _held = self.scheduling.lock().await;
        let last_experiment = self
            .store
            .schedule(&name)
            .await
            .ok()
            .and_then(|old| old.last_experiment);
        let (next_at, Schedule { cron, zone }) = (next(schedule.clone())?, schedule);
        self.put_schedule(Scheduled {
            name,
            cron,
            zone,
            paused: false,
            next_at,
            last_experiment,
            error: None,
            source: prepared.new.source,
        })
        .await
    }

    pub async fn schedules(&self) -> Result<Vec<Scheduled>> {
        self.store.schedules().await
    }

    pub async fn pause_schedule(&self, name: &str) -> Result<Scheduled> {
        self.set_paused(name, true).await
    }

    pub async fn resume_schedule(&self, name: &str) -> Result<Scheduled> {
        self.set_paused(name, false).await
    }

    async fn set_paused(&self, name: &str, paused: bool) -> Result<Scheduled> {
        let _held = self.scheduling.lock().await;
        let schedule = self.store.schedule(name).await?;
        self.put_schedule(Scheduled {
            paused,
            next_at: schedule.next()?,
            ..schedule
        })
        .await
    }

    pub async fn remove_schedule(&self, name: &str) -> Result<()> {
        let _held = self.scheduling.lock().await;
        self.store
            .delete_schedule(&self.store.schedule(name).await?.name)
            .await?;
        self.queue.announce(Changed::Schedules);
        Ok(())
    }

    async fn put_schedule(&self, schedule: Scheduled) -> Result<Scheduled> {
        self.store.put_schedule(&schedule).await?;
        self.wake_scheduler.notify_one();
        self.queue.announce(Changed::Schedules);
        Ok(schedule)
    }

    /// However many runs were missed, one is made. Gives the time at which the next is due.
    async fn submit_due(&self) -> Result<Option<Moment>> {
        let _held = self.scheduling.lock().await;
        let active: Vec<Scheduled> = self
            .store
            .schedules()
            .await?
            .into_iter()
            .filter(|schedule| !schedule.paused)
            .collect();
        let due = active.iter().map(|schedule| schedule.next_at).min();
        for mut schedule in active
            .into_iter()
            .filter(|schedule| schedule.next_at <= Moment::now())
        {
            // The key makes it safe to be killed between submitting and moving on.
            let key = serde_json::json!(["schedule", schedule.name, schedule.next_at]).to_string();
            let busy = match schedule.last_experiment {
                Some(last) => self
                    .queue
                    .ensure_ended(last)
                    .await
                    .err()
                    .map(|_| format!("it was passed over, as experiment {last} had not ended")),
                None => None,
            };
            schedule.error = match busy {
                Some(why) => Some(why),
                None => self
                    .queue
                    .submit(schedule.source.clone(), Some(key), Origin::Schedule)
                    .await
                    .map(|id| schedule.last_experiment = Some(id))
                    .err()
                    .map(|error| error.to_string()),
            };
            match schedule.next() {
                Ok(next_at) => schedule.next_at = next_at,
                Err(error) => (schedule.paused, schedule.error) = (true, Some(error.to_string())),
            }
            self.put_schedule(schedule).await?;
        }
        Ok(due)
    }
}
