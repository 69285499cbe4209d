//! Runs inside a scheduler's job, and works through its manifest.

use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use itertools::Itertools;
use serde::Serialize;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::spool::{self, Manifest, Spool};
use crate::base::files::is_disk_full;
use crate::launch::attempt::{self, Attempted, Memo};
use crate::launch::batch::Event;
use crate::launch::cutoff::{Cutoff, Scarcity};
use crate::launch::job::Job;
use crate::launch::outcome::Outcome;
use crate::launch::schedulers::{self, whole_minutes};
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::workplace::WaitEnd;

/// A job's processes are signalled one by one, so a launch may die of it before the driver hears.
const SIGNAL_DELAY: Duration = Duration::from_secs(1);

/// A launch is stopped this long before its job's end, so that its result is still written.
const CLOSING_SECONDS: f64 = 10.0;

const FULL_DISK_PAUSE: Duration = Duration::from_secs(1);

/// Runs the launches of the manifest in `folder`, and writes each result there.
///
/// It stops early when it is asked to yield, when the allocation has too little time left or has
/// used up the operator's cap, and when the cluster fails.
pub async fn drive(folder: &Path) -> anyhow::Result<()> {
    let spool = Spool {
        folder: folder.into(),
    };
    let manifest: Manifest = spool.read(spool::MANIFEST).with_context(|| {
        let folder = folder.display();
        format!("{folder} holds no manifest; every node must see the spool folder")
    })?;
    let signals = cancel_on_sigterm()?;
    let start = Instant::now();
    let memo = Memo::default();
    let hosts = allocated_hosts(&manifest).await;
    let mut longest_wall = 0.0_f64;

    for (index, mut job) in manifest.jobs.into_iter().enumerate() {
        // What may not fit is left for the next allocation, where it costs no retry.
        let expected_wall = job.order.expected_wall.unwrap_or(0.0).max(longest_wall);
        let elapsed = start.elapsed().as_secs_f64();
        let seconds_affordable = manifest.seconds_affordable.map(|seconds| seconds - elapsed);
        let may_not_fit = 1.5 * expected_wall + 5.0 > manifest.time_limit - elapsed
            || seconds_affordable.is_some_and(|seconds| expected_wall >= seconds);
        spool.refresh();
        if index > 0 && may_not_fit || spool.has(spool::YIELD) {
            break;
        }
        let seconds_left = whole_minutes(manifest.time_limit) - CLOSING_SECONDS - elapsed;
        let cutoff = Cutoff::impose(&mut job.order, Some(seconds_left), seconds_affordable);

        write_when_room(&spool, spool::STARTED, &job.order.launch, &signals).await?;
        let tag = format!("{}-{index}", manifest.tag);
        let ran = match place(&mut job, &hosts) {
            Ok(()) => run_in_allocation(&job, &tag, &memo, &signals).await,
            Err(event) => Some(event),
        };
        let Some(mut event) = ran else {
            return Ok(());
        };
        let reached_cutoff = cutoff.filter(|cutoff| cutoff.explain(&mut event));
        // As the first of the next job, it will have all the time that a job can give.
        if index > 0 && reached_cutoff.is_some_and(|cutoff| cutoff.cause == Scarcity::JobTime) {
            break;
        }
        write_when_room(&spool, &spool::result(index), &event, &signals).await?;
        match event {
            Event::Finished { outcome, .. } => longest_wall = longest_wall.max(outcome.wall),
            _ => break,
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    Ok(write_when_room(&spool, spool::EXIT, &seconds, &signals).await?)
}

/// Gives a launch its hosts among those of the job, or else the event that says why it has none.
fn place(job: &mut Job, allocated: &[String]) -> Result<(), Event> {
    let point = &job.order.point;
    let pinned = &point.placement.pinned;
    if allocated.is_empty() && !point.ranks_by_host.iter().all_equal() {
        let reason = "its job's hosts could not be listed, and its ranks not laid on them";
        return Err(job.order.interrupted(reason));
    }
    if !allocated.is_empty() && !pinned.iter().all(|host| allocated.contains(host)) {
        return Err(job.order.refused(format!(
            "it must run on {}, but its job was given {}",
            pinned.join(", "),
            allocated.join(", ")
        )));
    }
    job.hosts = if pinned.is_empty() {
        allocated.to_vec()
    } else {
        pinned.clone()
    };
    Ok(())
}

/// Writes a file of the spool. On a full disk, it waits for as long as the allocation lasts.
async fn write_when_room(
    spool: &Spool,
    name: &str,
    value: &impl Serialize,
    signals: &Signals,
) -> io::Result<()> {
    loop {
        let error = match spool.write(name, value) {
            Err(error) if is_disk_full(&error) => error,
            written => return written,
        };
        let cancel = signalled(signals, Signal::Cancel);
        if tokio::time::timeout(FULL_DISK_PAUSE, cancel).await.is_ok() {
            return Err(error);
        }
    }
}

fn cancel_on_sigterm() -> io::Result<Signals> {
    let (sender, signals) = watch::channel(Signal::Go);
    let mut sigterm = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        sigterm.recv().await;
        sender.send_replace(Signal::Cancel);
    });
    Ok(signals)
}

/// The hosts of this job, or none if its scheduler does not tell.
async fn allocated_hosts(manifest: &Manifest) -> Vec<String> {
    let first_job = manifest.jobs.first();
    match first_job.and_then(|job| schedulers::of(&job.settings)) {
        Some(scheduler) => scheduler.allocated_hosts().await.unwrap_or_default(),
        None => Vec::new(),
    }
}

/// Runs one launch. Gives `None` if the scheduler ended the allocation meanwhile.
async fn run_in_allocation(job: &Job, tag: &str, memo: &Memo, signals: &Signals) -> Option<Event> {
    let event = loop {
        match attempt::run(job, tag, memo, signals).await {
            Attempted::Ended(event) => break event,
            Attempted::Stopped => return None,
            Attempted::NeedsRoom(shortage) => match shortage.wait_for_room(signals).await {
                WaitEnd::Room => {}
                WaitEnd::Stopped => return None,
                WaitEnd::GivenUp => break job.order.interrupted(shortage.reason()),
            },
        }
    };
    if let Event::Finished { outcome, .. } = &event
        && may_have_been_killed(job, outcome)
    {
        let cancel = signalled(signals, Signal::Cancel);
        if tokio::time::timeout(SIGNAL_DELAY, cancel).await.is_ok() {
            return None;
        }
    }
    Some(event)
}

/// Whether a launch failed in a way that a signal could explain. A kernel's wrong answer cannot be.
fn may_have_been_killed(job: &Job, outcome: &Outcome) -> bool {
    let has_failed_check = outcome.measurement.checks.iter().any(|check| !check.passed);
    let is_wrong_answer = has_failed_check && job.program.is_none();
    outcome.failure.is_some() && !is_wrong_answer
}
