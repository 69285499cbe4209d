//! Says what a command is waiting for when the other side does not answer.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::endpoint::Endpoint;
use super::request::Request;
use crate::cli::{signals, terminal};

const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// How long an ordinary request may take before the server is asked whether it is alive.
const FIRST_PROBE: Duration = Duration::from_secs(3);

/// The time between further probes. It is longer than a long poll, which therefore causes none.
const BETWEEN_PROBES: Duration = Duration::from_secs(30);

/// Watches one attempt at a request from a thread of its own, until it is dropped.
pub struct Watchdog {
    _ends_the_thread: Sender<()>,
}

impl Watchdog {
    /// Starts watching. `pid` is that of the answering process, if it is on this host.
    pub fn start(endpoint: &Endpoint, pid: Option<u32>, request: &Request) -> Self {
        let (sender, receiver) = channel();
        let endpoint = endpoint.clone();
        let until_probe = if request.is_long_poll {
            BETWEEN_PROBES
        } else {
            FIRST_PROBE
        };
        let watch = move || {
            let is_unanswered_after =
                |time| receiver.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
            let mut next_probe = Instant::now() + until_probe;
            while is_unanswered_after(BETWEEN_LOOKS) {
                if let Some(pid) = pid.filter(|&pid| signals::is_stopped(pid)) {
                    return terminal::tell(stopped_owner(pid));
                }
                if Instant::now() > next_probe {
                    if !endpoint.is_alive() && is_unanswered_after(Duration::ZERO) {
                        return terminal::tell(silent_server(&endpoint, pid));
                    }
                    next_probe = Instant::now() + BETWEEN_PROBES;
                }
            }
        };
        // Where no further thread is allowed, the request does without a watchdog.
        _ = std::thread::Builder::new().spawn(watch);
        Self {
            _ends_the_thread: sender,
        }
    }
}

pub fn stopped_owner(pid: u32) -> String {
    format!(
        "Waiting for process {pid}, which owns the data folder and is stopped, as by Ctrl-Z. \
         Let it go on with `fg` in its terminal, or with `kill -CONT {pid}`."
    )
}

fn silent_server(endpoint: &Endpoint, pid: Option<u32>) -> String {
    let process = pid.map_or(String::new(), |pid| format!(" (process {pid})"));
    format!(
        "Waiting for the server at {}{process}, which does not answer. \
         If it is stopped, as by Ctrl-Z, let it go on with `fg` or `kill -CONT`; else restart it.",
        endpoint.url
    )
}
