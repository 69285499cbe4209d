//! Brings the neighbours' edge rows into a rank's halos.

use crate::comm::{Comm, Element, SignalWindow};
use crate::kernels::poisson2d::params::Halo;
use crate::kernels::poisson2d::plan::Plan;
use crate::simd::Aligned;

pub struct Halos<T> {
    comm: Comm,
    plan: Plan,
    storage: Storage<T>,
}

enum Storage<T> {
    Put(SignalWindow<T>),
    /// One pair is enough, since nothing arrives before the rank asks for it.
    Sendrecv(Aligned<T>),
}

impl<T: Element> Halos<T> {
    /// Makes halos of `halo_len` values each. Collective.
    pub fn new(kind: Halo, comm: Comm, halo_len: usize) -> Self {
        let plan = Plan::new(comm, halo_len);
        let storage = match kind {
            Halo::Put => Storage::Put(SignalWindow::new(comm, plan.both_pairs_len(), 2)),
            Halo::Sendrecv => Storage::Sendrecv(Aligned::zeroed(plan.current().len())),
            Halo::Nvshmem => unreachable!("`assess` refuses NVSHMEM on the CPU"),
        };
        Self {
            comm,
            plan,
            storage,
        }
    }

    /// Sends the edges of `rows`, and waits for those of the neighbours. Collective.
    pub fn exchange(&mut self, rows: &[T]) {
        let messages = self.plan.messages(rows.len());
        let pair_start = self.plan.coming().start;
        let exchanges = self.plan.complete_exchange();
        match &mut self.storage {
            Storage::Put(window) => {
                for message in messages {
                    window.put(
                        &rows[message.edge],
                        message.to,
                        pair_start + message.halo.start,
                    );
                    window.signal(message.to, message.side, exchanges);
                }
                (0..2).for_each(|side| window.wait(side, exchanges));
            }
            Storage::Sendrecv(pair) => {
                for message in messages {
                    let edge = &rows[message.edge];
                    self.comm
                        .sendrecv(edge, message.to, &mut pair[message.halo], message.from);
                }
            }
        }
    }

    /// The halo above the rows, and the halo below them.
    pub fn current(&self) -> (&[T], &[T]) {
        let pair = match &self.storage {
            Storage::Put(window) => window.local(self.plan.current()),
            Storage::Sendrecv(pair) => pair,
        };
        pair.split_at(pair.len() / 2)
    }
}
