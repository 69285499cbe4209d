//! Finds out which of a pinned launch's hosts cannot be reached, on a list of hosts.

use super::batch::Event;
use super::job::Job;
use super::outcome::{Exit, shows_cluster_fault};
use super::process::supervise;
use super::signal::{Signal, Signals, signalled};

const PROBE_SECONDS: f64 = 30.0;

/// Gives the event that skips a host, if a launch came to nothing and that host does not answer.
///
/// A first interruption is only retried, since it may pass.
pub async fn lost_host(mut job: Job, event: &Event, tag: &str, signals: &Signals) -> Option<Event> {
    let may_have_lost_a_host = match event {
        Event::Interrupted { attempt, .. } => *attempt > 1,
        // A host that drops all packets makes the starter hang.
        Event::Finished { outcome, .. } => {
            outcome.failure.is_some() && outcome.wall >= job.order.timeout
        }
        _ => false,
    };
    if !may_have_lost_a_host || job.settings.hosts.is_empty() {
        return None;
    }
    job.order.point.ranks_by_host = vec![1];
    for host in job.order.point.placement.pinned.clone() {
        job.hosts = vec![host.clone()];
        let mut command = job.on_each_host(tag);
        command.arg("true");
        let stop = signalled(signals, Signal::Detach);
        let probe = supervise(command, tag, PROBE_SECONDS, stop, ())
            .await
            .ok()??;
        let is_lost = matches!(probe.exit, Exit::TimedOut(_))
            || !probe.exit.is_success() && shows_cluster_fault(&probe.log);
        if is_lost {
            let reason = "it could not be reached".into();
            return Some(Event::Skipped { host, reason });
        }
    }
    None
}
