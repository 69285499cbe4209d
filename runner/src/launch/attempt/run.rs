//! Runs a job, and turns what became of it into an event.

use std::time::Duration;

use ranksweep_protocol::arguments;

use super::keep::kept_files;
use super::program::launch_program;
use super::setback::Setback;
use super::start::{Attempt, Memo};
use crate::launch::batch::Event;
use crate::launch::companions::worker_arguments;
use crate::launch::job::Job;
use crate::launch::outcome::{Outcome, PLACEMENT, judge, shows_full_disk};
use crate::launch::placement::Planned;
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::workplace::{Shortage, Workplace};

/// After this many suspensions in a row, a launch spends one of its retries.
const MOST_SUSPENSIONS: u32 = 10;

/// Schedulers and systemd send SIGCONT along with SIGTERM, so the end may be what follows.
pub const PAUSE_AFTER_SUSPENSION: Duration = Duration::from_secs(1);

pub const FULL_DISK: &str = "a disk was full while it ran, or its output says so";

pub enum Attempted {
    Ended(Event),
    /// It was told to stop, and has no result.
    Stopped,
    /// It has no result for lack of room, and can be run again once there is some.
    NeedsRoom(Shortage),
}

/// Runs a job to its end. A launch during which this process was suspended is run again.
pub async fn run(job: &Job, tag: &str, memo: &Memo, signals: &Signals) -> Attempted {
    let order = &job.order;
    for _ in 0..MOST_SUSPENSIONS {
        let event = match launch(job, tag, memo, signals).await {
            Ok(outcome) => order.finished(outcome),
            Err(Setback::Refused(reason)) => order.refused(reason),
            Err(Setback::Interrupted(reason)) => order.interrupted(reason),
            Err(Setback::DiskFull(shortage)) if shortage.is_worth_waiting() => {
                return Attempted::NeedsRoom(shortage);
            }
            Err(Setback::DiskFull(_)) => order.interrupted(FULL_DISK),
            Err(Setback::Stopped) => return Attempted::Stopped,
            Err(Setback::Suspended) => {
                let stop = signalled(signals, Signal::Detach);
                if tokio::time::timeout(PAUSE_AFTER_SUSPENSION, stop)
                    .await
                    .is_ok()
                {
                    return Attempted::Stopped;
                }
                let id = order.launch;
                tracing::info!("launch {id} runs again, since ranksweep was suspended during it");
                continue;
            }
        };
        return Attempted::Ended(event);
    }
    Attempted::Ended(order.interrupted("ranksweep was suspended again and again while it ran"))
}

async fn launch(job: &Job, tag: &str, memo: &Memo, signals: &Signals) -> Result<Outcome, Setback> {
    let attempt = Attempt::begin(job, tag, memo, signals).await?;
    match &job.program {
        Some(program) => launch_program(&attempt, program).await,
        None => launch_kernel(&attempt).await,
    }
}

async fn launch_kernel(attempt: &Attempt<'_>) -> Result<Outcome, Setback> {
    let words = worker_arguments([&attempt.job.order.point]);

    // A person who repeats the command wants no records, so the flag is not among the words.
    let mut command = attempt.job.command(attempt.tag, None);
    let workplace = workplace_of_wrapper(attempt)?;
    if let Some(workplace) = &workplace {
        command.current_dir(workplace.path());
    }
    command.args(&attempt.wrapper_words);
    attempt.add_executable(&mut command);
    command.arg(arguments::RECORDS_FLAG).args(&words);
    let (ran, ()) = attempt.start(command, ()).await?;
    // MPI's own temporary files can fill a disk before the worker has reported anything.
    if ran.evidence.records.is_empty() && shows_full_disk(&ran.log) {
        return Err(Setback::Interrupted(FULL_DISK.into()));
    }
    let judgement = judge(None, &ran.evidence, &ran.log);
    let mut outcome = attempt.outcome(ran, judgement, &words);
    if outcome.failure.is_none() {
        check_placement(attempt.job, &mut outcome);
    }
    if let Some(workplace) = &workplace {
        outcome.kept_files = kept_files(attempt, workplace).await?;
    }
    Ok(outcome)
}

/// Makes a folder for what a kernel's wrapper writes. A kernel itself needs none.
fn workplace_of_wrapper(attempt: &Attempt) -> Result<Option<Workplace>, Setback> {
    if attempt.job.wrapper.is_none() {
        return Ok(None);
    }
    let workplace = Workplace::of(&attempt.job.spool, attempt.tag);
    match workplace.make_empty() {
        Ok(()) => Ok(Some(workplace)),
        Err(error) if error.is_disk_full() => Err(Setback::DiskFull(workplace.give_up(0))),
        Err(error) => Err(Setback::Refused(error.to_string())),
    }
}

/// Fails or marks a launch of the worker whose ranks did not run where they were planned.
pub fn check_placement(job: &Job, outcome: &mut Outcome) {
    let planned = Planned {
        point: &job.order.point,
        settings: &job.settings,
        hosts: &job.hosts,
    };
    let deviations = planned.compare(&outcome.measurement.hosts);
    outcome.failure = deviations.failure;
    outcome.oversubscribed |= deviations.lacks_cores;
    if !deviations.marks.is_empty() {
        let marks = deviations.marks.join("; ");
        outcome.provenance.insert(PLACEMENT.into(), marks);
    }
}
