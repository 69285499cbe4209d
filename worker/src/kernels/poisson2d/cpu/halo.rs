//! Brings the neighbours' edge rows into a rank's halos.

use crate::comm::{Comm, Element, SignalWindow};
use crate::kernels::poisson2d::Halo;
use crate::kernels::poisson2d::plan::{Message, Plan};
use crate::simd::Aligned;

pub struct Halos<T> {
    comm: Comm,
    plan: Plan,
    store: Store<T>,
}

enum Store<T> {
    Put(SignalWindow<T>),
    /// One pair is enough, since nothing arrives before the rank asks for it.
    Sendrecv(Aligned<T>),
}

impl<T: Element> Halos<T> {
    /// Collective. A halo has `len` values.
    pub fn new(kind: Halo, comm: Comm, len: usize) -> Self {
        let plan = Plan::new(comm, len);
        let store = match kind {
            Halo::Put => Store::Put(SignalWindow::new(comm, plan.values(), 2)),
            Halo::Sendrecv => Store::Sendrecv(Aligned::zeroed(plan.current().len())),
            Halo::Nvshmem => unreachable!("`assess` refuses NVSHMEM on the CPU"),
        };
        Self { comm, plan, store }
    }

    /// Collective.
    pub fn exchange(&mut self, rows: &[T]) {
        let (messages, start) = (self.plan.messages(rows.len()), self.plan.coming().start);
        let exchanges = self.plan.turn();
        match &mut self.store {
            Store::Put(window) => {
                for Message {
                    side,
                    edge,
                    halo,
                    to,
                    ..
                } in messages
                {
                    window.put(&rows[edge], to, start + halo.start);
                    window.signal(to, side, exchanges);
                }
                (0..2).for_each(|side| window.wait(side, exchanges));
            }
            Store::Sendrecv(pair) => {
                for Message {
                    edge,
                    halo,
                    to,
                    from,
                    ..
                } in messages
                {
                    self.comm.sendrecv(&rows[edge], to, &mut pair[halo], from);
                }
            }
        }
    }

    /// Above and below.
    pub fn get(&self) -> (&[T], &[T]) {
        let pair = match &self.store {
            Store::Put(window) => &window.local()[self.plan.current()],
            Store::Sendrecv(pair) => pair,
        };
        pair.split_at(pair.len() / 2)
    }
}
