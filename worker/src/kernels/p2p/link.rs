//! The transports: how values get to the next rank in a ring.
//!
//! The one-sided ones put the values, order them, and put a flag that counts messages. They need no
//! handshake: each line has a place of its own, and a sweep starts only when the last one has ended.

use super::params::Transport;
use crate::comm::openshmem::Symmetric;
use crate::comm::{Comm, Counters, SharedWindow, SignalWindow};

pub trait Link {
    /// Hands on the values of the lines from `first`.
    fn send(&mut self, first: usize, values: &[f64]);
    /// Waits for the previous rank's values of the lines from `first`.
    fn receive(&mut self, first: usize, values: &mut [f64]);
}

/// Collective.
pub fn open(transport: Transport, world: Comm, lines: usize) -> Box<dyn Link> {
    fn counted(world: Comm, inbox: impl Inbox + 'static) -> Box<dyn Link> {
        Box::new(Counted {
            inbox,
            next: world.next(),
            sent: 0,
            received: 0,
        })
    }
    match transport {
        Transport::Sendrecv => Box::new(world),
        Transport::Rma => counted(world, SignalWindow::new(world, lines, 1)),
        Transport::Openshmem => counted(world, Symmetric::new(world, lines)),
        Transport::Shared => {
            let inbox = SharedInbox {
                values: SharedWindow::allocate(world, lines * world.size()),
                flags: Counters::new(world, world.size()),
                lines,
                rank: world.rank(),
            };
            counted(world, inbox)
        }
    }
}

impl Link for Comm {
    fn send(&mut self, _: usize, values: &[f64]) {
        Comm::send(*self, values, self.next());
    }

    fn receive(&mut self, _: usize, values: &mut [f64]) {
        Comm::receive(*self, values, self.previous());
    }
}

/// A place for each line and a flag, on every rank.
trait Inbox {
    fn deliver(&mut self, target: usize, first: usize, values: &[f64], flag: u64);
    fn collect(&mut self, first: usize, values: &mut [f64], flag: u64);
}

/// A link over an inbox, whose flag is the number of messages so far.
struct Counted<I> {
    inbox: I,
    next: usize,
    sent: u64,
    received: u64,
}

impl<I: Inbox> Link for Counted<I> {
    fn send(&mut self, first: usize, values: &[f64]) {
        self.sent += 1;
        self.inbox.deliver(self.next, first, values, self.sent);
    }

    fn receive(&mut self, first: usize, values: &mut [f64]) {
        self.received += 1;
        self.inbox.collect(first, values, self.received);
    }
}

impl Inbox for SignalWindow<f64> {
    fn deliver(&mut self, target: usize, first: usize, values: &[f64], flag: u64) {
        self.put(values, target, first);
        self.signal(target, 0, flag);
    }

    fn collect(&mut self, first: usize, values: &mut [f64], flag: u64) {
        self.wait(0, flag);
        values.copy_from_slice(self.local(first..first + values.len()));
    }
}

impl Inbox for Symmetric {
    fn deliver(&mut self, target: usize, first: usize, values: &[f64], flag: u64) {
        self.put_and_signal(values, target, first, flag);
    }

    fn collect(&mut self, first: usize, values: &mut [f64], flag: u64) {
        values.copy_from_slice(self.wait(flag, first..first + values.len()));
    }
}

struct SharedInbox {
    values: SharedWindow<f64>,
    flags: Counters,
    lines: usize,
    rank: usize,
}

impl Inbox for SharedInbox {
    fn deliver(&mut self, target: usize, first: usize, values: &[f64], flag: u64) {
        let start = target * self.lines + first;
        self.values
            .get_mut(start..start + values.len())
            .copy_from_slice(values);
        self.flags.get(target).raise_to(flag);
    }

    fn collect(&mut self, first: usize, values: &mut [f64], flag: u64) {
        self.flags.get(self.rank).wait_for(flag);
        let start = self.rank * self.lines + first;
        values.copy_from_slice(self.values.get(start..start + values.len()));
    }
}
