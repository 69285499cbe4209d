//! Decides whether a request whose answer was lost is sent again.

use std::time::{Duration, Instant};

use super::endpoint::{Endpoint, Loss};
use crate::cli::terminal;

const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(200);

/// How long a server that has answered before may be away, as for a restart.
const SERVER_ABSENCE: Duration = Duration::from_secs(300);

/// The same for a server that broke off the very first request. A tunnel to nothing does that too.
const FIRST_ABSENCE: Duration = Duration::from_secs(30);

/// An absence is mentioned once it has lasted this long.
const QUIET_ABSENCE: Duration = Duration::from_secs(2);

/// The most owners that one request is tried with. The wait for each of them has no limit.
const MOST_OWNERS: u32 = 25;

/// A living service that breaks a request off this often will go on doing so.
const MOST_BREAKS: u32 = 3;

/// What is known of the other side when an answer is lost.
#[derive(Clone, Copy)]
pub enum Peer {
    /// The owner of the data folder. When it goes, there is always a next one.
    FolderOwner,
    /// A server that has answered this command before.
    KnownServer,
    /// A server that may not exist at all.
    UntriedServer,
}

/// The losses of one request so far.
#[derive(Default)]
pub struct Patience {
    first_loss: Option<Instant>,
    losses: u32,
    breaks_while_alive: u32,
    has_told: bool,
    /// Whether one of the attempts may have been carried out.
    pub may_have_arrived: bool,
}

impl Patience {
    /// Records a loss, and tells whether to try again. If so, it returns when it is time to.
    pub fn wait_after(&mut self, loss: Loss, endpoint: &Endpoint, peer: Peer) -> bool {
        let absence = self.first_loss.get_or_insert_with(Instant::now).elapsed();
        self.losses += 1;
        self.may_have_arrived |= loss != Loss::Unreachable;
        if loss == Loss::BrokenOff && endpoint.is_alive() {
            self.breaks_while_alive += 1;
        }
        let may_come_back = match peer {
            Peer::FolderOwner => self.losses < MOST_OWNERS,
            Peer::KnownServer => absence < SERVER_ABSENCE,
            Peer::UntriedServer => self.may_have_arrived && absence < FIRST_ABSENCE,
        };
        if !may_come_back || self.breaks_while_alive >= MOST_BREAKS {
            return false;
        }
        if absence > QUIET_ABSENCE && !self.has_told && !matches!(peer, Peer::FolderOwner) {
            terminal::tell(format!(
                "Waiting for the server at {} to come back.",
                endpoint.url
            ));
            self.has_told = true;
        }
        std::thread::sleep(BETWEEN_ATTEMPTS);
        true
    }
}
