//! One launch of the worker that measures several points, each with its own timeout and result.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use ranksweep_protocol::arguments::RECORDS_FLAG;
use tokio::sync::watch;
use tokio::time::timeout;

use super::run::{Attempted, FULL_DISK, PAUSE_AFTER_SUSPENSION, check_placement};
use super::start::{Attempt, Memo, Ran};
use crate::base::moment::Moment;
use crate::base::text::clip;
use crate::launch::batch::{Event, Order, Sink};
use crate::launch::companions::worker_arguments;
use crate::launch::cutoff::{Allowance, Cutoff};
use crate::launch::job::Job;
use crate::launch::outcome::{
    Evidence, Exit, LAUNCHED, Part, Parts, cluster_fault, judge, shows_full_disk,
};
use crate::launch::process::{Ended, SuspensionWatch, output_channel, sleep_awake, watch_over};
use crate::launch::signal::{Signal, Signals, signalled};

/// Storing a result takes a core from the ranks for a moment. So results wait for the end of the
/// launch, or for a point that has run this long and hardly feels it.
const LONG_POINT: Duration = Duration::from_secs(1);

/// How often, at most, the launcher is asked whether the launch may go on. It may have to read a
/// shared disk for that.
const ASKING_PAUSE: Duration = Duration::from_secs(1);

/// The most characters of the worker's arguments that a log repeats.
const NOTE_LENGTH: usize = 8000;

/// What a launcher sets for a launch.
pub struct Conditions<'a> {
    pub tag: &'a str,
    pub memo: &'a Memo,
    pub signals: &'a Signals,
    pub allowance: Allowance,
    /// Whether a shared launch may go on to this order.
    pub may_go_on: &'a (dyn Fn(&Order) -> bool + Sync),
    /// Takes the results of all points but the last.
    pub sink: &'a dyn Sink,
}

/// What became of the point with which a launch ended.
pub struct LastPoint {
    /// Its place among the launch's jobs.
    pub index: usize,
    pub attempted: Attempted,
    /// The cutoff that it ran into, if it did.
    pub cutoff: Option<Cutoff>,
}

pub enum Shared {
    Reached(LastPoint),
    /// The jobs from this place on have no result, and none is to blame for that: the worker never
    /// began, was replaced, or lost its supervisor for a while. A launch of the first of them alone
    /// will pass, or tell what is wrong.
    InDoubtFrom(usize),
}

/// Why the launch was ended before the worker had finished.
enum Halt {
    /// The dispatcher or the launcher asked for it.
    Asked,
    Suspended,
    /// The point at this place used up its time.
    OutOfTime(usize, Option<Cutoff>),
}

/// Launches the jobs' points in one worker, which goes on until one of them fails.
pub async fn run_together(jobs: &[Job], conditions: &Conditions<'_>) -> Shared {
    let Conditions {
        tag, memo, signals, ..
    } = *conditions;
    let Ok(attempt) = Attempt::begin(&jobs[0], tag, memo, signals).await else {
        return Shared::InDoubtFrom(0);
    };
    let Ok(mut suspension) = SuspensionWatch::start() else {
        return Shared::InDoubtFrom(0);
    };
    let launch = SharedLaunch {
        jobs,
        conditions,
        attempt,
        started: Instant::now(),
        started_at: Moment::now(),
        parts: Mutex::new(Parts::new(jobs.len())),
        delivered: AtomicUsize::new(0),
        halt: OnceLock::new(),
    };
    let ended = launch.supervise(&mut suspension).await;
    if !ended.as_ref().is_some_and(|ended| ended.exit.is_success()) {
        jobs[0].clear_other_hosts(tag).await;
    }
    let was_suspended = match &ended {
        Some(ended) => suspension.was_suspended_before(ended.at).await,
        None => matches!(launch.halt.get(), Some(Halt::Suspended)),
    };
    if was_suspended {
        let stop = signalled(signals, Signal::Detach);
        return match timeout(PAUSE_AFTER_SUSPENSION, stop).await {
            Ok(()) => stopped_at(launch.delivered()),
            Err(_) => Shared::InDoubtFrom(launch.delivered()),
        };
    }
    launch.conclude(ended).await
}

fn stopped_at(index: usize) -> Shared {
    Shared::Reached(LastPoint {
        index,
        attempted: Attempted::Stopped,
        cutoff: None,
    })
}

struct SharedLaunch<'a> {
    jobs: &'a [Job],
    conditions: &'a Conditions<'a>,
    attempt: Attempt<'a>,
    started: Instant,
    started_at: Moment,
    parts: Mutex<Parts>,
    /// How many jobs have given their results to the sink.
    delivered: AtomicUsize,
    halt: OnceLock<Halt>,
}

impl SharedLaunch<'_> {
    fn parts(&self) -> MutexGuard<'_, Parts> {
        self.parts.lock().expect("nothing panics under this lock")
    }

    fn delivered(&self) -> usize {
        self.delivered.load(Ordering::Relaxed)
    }

    /// The worker's arguments for the first `count` points.
    fn arguments(&self, count: usize) -> Vec<String> {
        worker_arguments(self.jobs[..count].iter().map(|job| &job.order.point))
    }

    /// Runs the worker to its end. Gives `None` if it was stopped, or could not be started.
    async fn supervise(&self, suspension: &mut SuspensionWatch) -> Option<Ended> {
        let tag = self.conditions.tag;
        let mut command = self.jobs[0].command(tag, None);
        command.arg(&self.attempt.binary.file).arg(RECORDS_FLAG);
        command.args(self.arguments(self.jobs.len()));

        // It holds the place of the point under way, and tells of each point that begins.
        let (announcer, under_way) = watch::channel(0);
        let (reads, mut waiting_reads) = output_channel();
        let read = async move {
            while let Some((stream, bytes)) = waiting_reads.recv().await {
                let mut parts = self.parts();
                let begun_before = parts.begun();
                parts.push(stream, &bytes, self.started.elapsed().as_secs_f64());
                if parts.begun() > begun_before {
                    announcer.send_replace(parts.begun() - 1);
                }
            }
        };
        let stop = async {
            let halt = tokio::select! {
                () = signalled(self.conditions.signals, Signal::Detach) => Halt::Asked,
                () = self.may_not_go_on(under_way.clone()) => Halt::Asked,
                () = suspension.resumed() => Halt::Suspended,
            };
            _ = self.halt.set(halt);
        };
        let out_of_time = self.out_of_time(under_way.clone());
        let (ended, (), ()) = tokio::join!(
            watch_over(command, tag, out_of_time, stop, reads),
            read,
            self.deliver_during_long_points(under_way.clone()),
        );
        ended.ok().flatten()
    }

    /// Returns the seconds that a point had, once it has used them up.
    ///
    /// Starting MPI may take as long again as the first point may.
    async fn out_of_time(&self, mut under_way: watch::Receiver<usize>) -> f64 {
        loop {
            let index = *under_way.borrow_and_update();
            let own_timeout = self.jobs[index].order.timeout;
            let cutoff = self.conditions.allowance.cutoff(own_timeout);
            let seconds = cutoff.map_or(own_timeout, |cutoff| cutoff.seconds);
            tokio::select! {
                biased;
                Ok(()) = under_way.changed() => {}
                () = sleep_awake(Duration::from_secs_f64(seconds)) => {
                    _ = self.halt.set(Halt::OutOfTime(index, cutoff));
                    return seconds;
                }
            }
        }
    }

    /// Returns when a point has begun that the launcher would not have started.
    async fn may_not_go_on(&self, mut under_way: watch::Receiver<usize>) {
        let mut last_asked = self.started;
        while under_way.changed().await.is_ok() {
            let index = *under_way.borrow_and_update();
            if index > 0 && last_asked.elapsed() >= ASKING_PAUSE {
                if !(self.conditions.may_go_on)(&self.jobs[index].order) {
                    return;
                }
                last_asked = Instant::now();
            }
        }
        std::future::pending().await
    }

    async fn deliver_during_long_points(&self, mut under_way: watch::Receiver<usize>) {
        while under_way.changed().await.is_ok() {
            loop {
                match timeout(LONG_POINT, under_way.changed()).await {
                    Ok(Ok(())) => {}
                    Ok(Err(_output_has_ended)) => return,
                    Err(_elapsed) => break,
                }
            }
            if !self.attempt.has_binary_changed() {
                self.deliver().await;
            }
        }
    }

    /// Gives the sink the results of the points that the worker has gone beyond.
    async fn deliver(&self) {
        let completed = self.parts().take_completed();
        if completed.is_empty() {
            return;
        }
        let first = self.delivered.fetch_add(completed.len(), Ordering::Relaxed);
        let common_failure = self.parts().common_failure();
        let startup_share = self.startup_share();
        let judged = (first..).zip(completed).map(|(index, part)| {
            let ending = PointEnding {
                exit: Exit::Status(0),
                wall: part.ended - part.began + startup_share,
                common_failure: common_failure.clone(),
            };
            self.event(index, part, ending)
        });
        let events = judged.collect();
        self.conditions.sink.accept_all(events).await;
    }

    /// The seconds of starting MPI that count for each point.
    fn startup_share(&self) -> f64 {
        self.parts().startup_seconds() / self.jobs.len() as f64
    }

    /// Delivers what is left, and judges the point with which the launch ended.
    async fn conclude(&self, ended: Option<Ended>) -> Shared {
        if self.attempt.has_binary_changed() {
            return Shared::InDoubtFrom(self.delivered());
        }
        self.deliver().await;
        let index = self.delivered();
        let (ended, cutoff) = match (ended, self.halt.get()) {
            (Some(ended), None) if self.parts().begun() > 0 => (ended, None),
            (_, None) => return Shared::InDoubtFrom(0),
            (Some(ended), Some(&Halt::OutOfTime(late, cutoff))) if late == index => (ended, cutoff),
            // That includes a point that began while the one before was being ended for lateness.
            (_, Some(_)) => return stopped_at(index),
        };

        // The last point also bears the shares of those that were not reached, so that the walls
        // add up to the launch's.
        let startup_seconds = self.startup_share() * (self.jobs.len() - index) as f64;
        let parts = std::mem::replace(&mut *self.parts(), Parts::new(0));
        let common_failure = parts.common_failure();
        let part = parts.into_last(ended.wall);
        let ending = PointEnding {
            exit: ended.exit,
            wall: part.ended - part.began + startup_seconds,
            common_failure,
        };
        let mut event = self.event(index, part, ending);
        let cutoff = cutoff.filter(|cutoff| cutoff.explain(&mut event));
        Shared::Reached(LastPoint {
            index,
            attempted: Attempted::Ended(event),
            cutoff,
        })
    }

    /// Judges a point as if its part had been the whole output of a launch.
    fn event(&self, index: usize, part: Part, ending: PointEnding) -> Event {
        let job = &self.jobs[index];
        let evidence = Evidence {
            exit: ending.exit,
            ranks: job.order.point.placement.ranks,
            wall: ending.wall,
            records: part.records,
            files: BTreeMap::new(),
            verified: None,
            lasting_failure: ending.common_failure,
            findings: None,
        };
        if let Some(fault) = cluster_fault(&evidence, &part.log) {
            return job.order.interrupted(fault);
        }
        if evidence.records.is_empty() && shows_full_disk(&part.log) {
            return job.order.interrupted(FULL_DISK);
        }
        let judgement = judge(None, &evidence, &part.log);
        let ran = Ran {
            started_at: self.started_at.plus(part.began),
            evidence,
            log: part.log,
            profile: None,
        };
        let words = worker_arguments([&job.order.point]);
        let attempt = self.attempt.for_companion(job);
        let mut outcome = attempt.outcome(ran, judgement, &words);
        outcome
            .provenance
            .insert(LAUNCHED.into(), "together".into());
        if outcome.failure.is_none() {
            check_placement(job, &mut outcome);
        } else if index > 0 {
            let arguments = clip(&self.arguments(index + 1).join(" "), NOTE_LENGTH);
            outcome.log += &format!("\n[it followed other points in its launch: {arguments}]\n");
        }
        job.order.finished(outcome)
    }
}

/// What judging a point needs beside its output.
struct PointEnding {
    exit: Exit,
    /// Its own seconds, and its share of starting MPI.
    wall: f64,
    common_failure: Option<String>,
}
