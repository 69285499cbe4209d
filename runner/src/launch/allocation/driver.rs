//! Runs inside a scheduler's job, and works through its manifest.

use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use itertools::Itertools;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::host_turn;
use super::results::{Results, write_when_room};
use super::spool::{self, Manifest, Spool};
use crate::launch::attempt::{self, Attempted, Conditions, LastPoint, Memo};
use crate::launch::batch::{Event, Order};
use crate::launch::companions::Companions;
use crate::launch::cutoff::{Allowance, Scarcity};
use crate::launch::job::Job;
use crate::launch::outcome::Outcome;
use crate::launch::schedulers::{self, whole_minutes};
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::workplace::WaitEnd;

/// A job's processes are signalled one by one, so a launch may die of it before the driver hears.
const SIGNAL_DELAY: Duration = Duration::from_secs(1);

/// A launch is stopped this long before its job's end, so that its result is still written.
const CLOSING_SECONDS: f64 = 10.0;

/// Runs the launches of the manifest in `folder`, and writes each result there.
///
/// It stops early when it is asked to yield, when the allocation has too little time left or has
/// used up the operator's cap, when a build keeps one of its hosts busy, and when the cluster fails.
pub async fn drive(folder: &Path) -> anyhow::Result<()> {
    let spool = Spool {
        folder: folder.into(),
    };
    let manifest: Manifest = spool.read(spool::MANIFEST).with_context(|| {
        let folder = folder.display();
        format!("{folder} holds no manifest; every node must see the spool folder")
    })?;
    let signals = cancel_on_sigterm()?;
    let allowance = Allowance {
        since: Instant::now(),
        in_job: Some(whole_minutes(manifest.time_limit) - CLOSING_SECONDS),
        affordable: manifest.seconds_affordable,
    };
    let memo = Memo::default();
    let hosts = allocated_hosts(&manifest).await;
    let turn = tokio::select! {
        () = signalled(&signals, Signal::Cancel) => return Ok(()),
        turn = host_turn::take(&spool, &manifest, &hosts) => turn,
    };
    let Some(turn) = turn else {
        return Ok(write_exit(&spool, allowance, &signals).await?);
    };
    let results = Results::new(&spool, &signals);

    // What may not fit is left for the next allocation, where it costs no retry.
    let may_start = |order: &Order| {
        let progress = results.progress();
        let expected_wall = order.expected_wall.unwrap_or(0.0);
        let expected_wall = expected_wall.max(progress.longest_wall);
        let elapsed = allowance.since.elapsed().as_secs_f64();
        let may_not_fit = 1.5 * expected_wall + 5.0 > manifest.time_limit - elapsed
            || (allowance.affordable).is_some_and(|seconds| expected_wall >= seconds - elapsed);
        spool.refresh();
        !(progress.written > 0 && may_not_fit || spool.has(spool::YIELD))
    };

    let mut waiting = VecDeque::from(manifest.jobs);
    for number in 0.. {
        let mut jobs = next_launch(&mut waiting);
        if !jobs.first().is_some_and(|job| may_start(&job.order)) {
            break;
        }
        results.begin(&jobs).await?;
        let conditions = Conditions {
            tag: &format!("{}-{number}", manifest.tag),
            memo: &memo,
            signals: &signals,
            allowance,
            may_go_on: &may_start,
            sink: &results,
        };
        let last = match jobs.iter_mut().try_for_each(|job| place(job, &hosts)) {
            Ok(()) => run_in_allocation(&mut jobs, &conditions).await,
            Err(event) => Some(LastPoint {
                index: 0,
                attempted: Attempted::Ended(event),
                cutoff: None,
            }),
        };
        results.check()?;
        let Some(last) = last else {
            return Ok(());
        };
        // As the first of the next job, it will have all the time that a job can give.
        let is_job_over = (last.cutoff).is_some_and(|cutoff| cutoff.cause == Scarcity::JobTime);
        if is_job_over && (results.progress().written > 0 || turn.has_waited) {
            break;
        }
        let mut first_without_result = last.index;
        if let Attempted::Ended(event) = last.attempted {
            results.write(&event).await?;
            first_without_result += 1;
        }
        if results.progress().has_cluster_failed {
            break;
        }
        for job in jobs.drain(first_without_result..).rev() {
            waiting.push_front(job);
        }
    }
    Ok(write_exit(&spool, allowance, &signals).await?)
}

/// Tells the service that the driver stops of its own accord.
async fn write_exit(spool: &Spool, allowance: Allowance, signals: &Signals) -> io::Result<()> {
    let seconds = allowance.since.elapsed().as_secs_f64();
    write_when_room(spool, spool::EXIT, &seconds, signals).await
}

/// Takes out the first job that waits, and those that are measured together with it.
fn next_launch(waiting: &mut VecDeque<Job>) -> Vec<Job> {
    let Some(first) = waiting.pop_front() else {
        return Vec::new();
    };
    let mut jobs = VecDeque::new();
    if let Some(mut companions) = Companions::of(&first.order) {
        let all = std::mem::take(waiting).into_iter();
        (jobs, *waiting) = all.partition(|job| companions.admit(&job.order));
    }
    jobs.push_front(first);
    jobs.into()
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
async fn run_in_allocation(jobs: &mut [Job], conditions: &Conditions<'_>) -> Option<LastPoint> {
    let signals = conditions.signals;
    let last = loop {
        let mut last = attempt::run_group(jobs, conditions).await;
        match &last.attempted {
            Attempted::Stopped if *signals.borrow() == Signal::Cancel => return None,
            Attempted::Ended(_) | Attempted::Stopped => break last,
            Attempted::NeedsRoom(shortage) => match shortage.wait_for_room(signals).await {
                WaitEnd::Room => {}
                WaitEnd::Stopped => return None,
                WaitEnd::GivenUp => {
                    let event = jobs[last.index].order.interrupted(shortage.reason());
                    last.attempted = Attempted::Ended(event);
                    break last;
                }
            },
        }
    };
    if let Attempted::Ended(Event::Finished { outcome, .. }) = &last.attempted
        && may_have_been_killed(&jobs[last.index], outcome)
    {
        let cancel = signalled(signals, Signal::Cancel);
        if tokio::time::timeout(SIGNAL_DELAY, cancel).await.is_ok() {
            return None;
        }
    }
    Some(last)
}

/// Whether a launch failed in a way that a signal could explain. A kernel's wrong answer cannot be.
fn may_have_been_killed(job: &Job, outcome: &Outcome) -> bool {
    let has_failed_check = outcome.measurement.checks.iter().any(|check| !check.passed);
    let is_wrong_answer = has_failed_check && job.program.is_none();
    outcome.failure.is_some() && !is_wrong_answer
}
