//! Keeps a job that has the service's own host apart from the builds and launches there.
//!
//! The host's lock is held for the whole job, so that no allocation stands idle half way through.
//! A driver on that host takes the lock itself. One on another host asks the service to.

use std::convert::Infallible;
use std::future::pending;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::spool::{self, Manifest, Spool};
use crate::base::host::{is_same_host, is_this_host};
use crate::experiment::settings::LOCAL;
use crate::launch::process::MachineLock;

const PAUSE: Duration = Duration::from_millis(250);

/// A service that gives no answer for this long does not run, and so builds nothing.
const PATIENCE_WITH_SERVICE: Duration = Duration::from_secs(20);

/// After this long, or this share of its time, a job gives its nodes back and is submitted again.
const LONGEST_WAIT_SECONDS: f64 = 120.0;
const LONGEST_WAIT_SHARE: f64 = 0.5;

/// What the spool says of the host's lock.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum HostLock {
    Awaited,
    Held,
}

/// A job's leave to launch.
#[derive(Default)]
pub struct HostTurn {
    _lock: Option<MachineLock>,
    /// Whether waiting has cost the job some of its time.
    pub has_waited: bool,
}

/// Waits, in the driver, until the job may launch on its `hosts`. Gives `None` if that takes too long.
pub async fn take(spool: &Spool, manifest: &Manifest, hosts: &[String]) -> Option<HostTurn> {
    let service_host = manifest.service_host.as_deref();
    let turn = async {
        match service_host {
            Some(host) if is_this_host(host) => lock(spool).await,
            Some(host) if hosts.iter().any(|other| is_same_host(host, other)) => ask(spool).await,
            _ => HostTurn::default(),
        }
    };
    let seconds = LONGEST_WAIT_SECONDS.min(LONGEST_WAIT_SHARE * manifest.time_limit);
    let patience = Duration::from_secs_f64(seconds).max(PATIENCE_WITH_SERVICE + 2 * PAUSE);
    tokio::time::timeout(patience, turn).await.ok()
}

/// Holds the lock, in the service, from when a driver asks for it until that driver has exited or
/// this future is dropped. The job itself may last much longer, in the site's epilog.
pub async fn hold_when_asked(spool: &Spool) -> Infallible {
    appearance_of(spool, spool::WANTS_HOST).await;
    let hold = async {
        let _turn = lock(spool).await;
        pending::<()>().await;
    };
    tokio::select! {
        biased;
        () = appearance_of(spool, spool::EXIT) => {}
        () = hold => {}
    }
    pending().await
}

async fn appearance_of(spool: &Spool, file: &str) {
    while !spool.has(file) {
        tokio::time::sleep(PAUSE).await;
    }
}

/// Goes on without the lock if that cannot be taken at all, since no build or launch can start then.
async fn lock(spool: &Spool) -> HostTurn {
    let mut has_waited = false;
    let tell_of_wait = async {
        has_waited = true;
        _ = spool.write(spool::HOST_LOCK, &HostLock::Awaited);
    };
    // The scheduler clears up after a job, so the lock needs no tag, and no room on a disk for one.
    let lock = MachineLock::take(LOCAL, "", tell_of_wait).await;
    if let Err(error) = &lock {
        tracing::warn!("a job goes on without the lock of this host: {error}");
    }
    // If the spool is full, a driver that asked goes on once it has run out of patience.
    _ = spool.write(spool::HOST_LOCK, &HostLock::Held);
    HostTurn {
        _lock: lock.ok(),
        has_waited,
    }
}

async fn ask(spool: &Spool) -> HostTurn {
    // A full spool is waited out.
    while spool.write(spool::WANTS_HOST, &()).is_err() {
        tokio::time::sleep(PAUSE).await;
    }
    let asked_at = Instant::now();
    let mut turn = HostTurn::default();
    loop {
        spool.refresh();
        match spool.read(spool::HOST_LOCK) {
            Some(HostLock::Held) => return turn,
            Some(HostLock::Awaited) => turn.has_waited = true,
            None if asked_at.elapsed() > PATIENCE_WITH_SERVICE => {
                turn.has_waited = true;
                return turn;
            }
            None => {}
        }
        tokio::time::sleep(PAUSE).await;
    }
}
