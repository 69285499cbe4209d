//! Brings the neighbours' edge rows into a rank's halos.

use crate::comm::{Comm, Element, SignalWindow};
use crate::kernels::poisson2d::Halo;
use crate::simd::Aligned;

/// The halo above the rows, then that below, each of `len` values.
pub struct Halos<T> {
    comm: Comm,
    len: usize,
    exchanges: u64,
    store: Store<T>,
}

enum Store<T> {
    /// Two pairs of halos take turns, so a neighbour that is one step ahead overwrites nothing.
    Put(SignalWindow<T>),
    Sendrecv(Aligned<T>),
}

impl<T: Element> Halos<T> {
    /// Collective.
    pub fn new(kind: Halo, comm: Comm, len: usize) -> Self {
        let store = match kind {
            Halo::Put => Store::Put(SignalWindow::new(comm, 4 * len, 2)),
            _ => Store::Sendrecv(Aligned::zeroed(2 * len)),
        };
        Self { comm, len, exchanges: 0, store }
    }

    /// Collective.
    pub fn exchange(&mut self, rows: &[T]) {
        let (top, bottom) = (&rows[..self.len], &rows[rows.len() - self.len..]);
        let (up, down) = (self.comm.previous(), self.comm.next());
        self.exchanges += 1;
        let start = self.pair_start();
        match &mut self.store {
            Store::Put(window) => {
                for (side, edge, target) in [(0, bottom, down), (1, top, up)] {
                    window.put(edge, target, start + side * self.len);
                    window.signal(target, side, self.exchanges);
                }
                (0..2).for_each(|side| window.wait(side, self.exchanges));
            }
            Store::Sendrecv(halos) => {
                let (above, below) = halos.split_at_mut(self.len);
                self.comm.sendrecv(bottom, down, above, up);
                self.comm.sendrecv(top, up, below, down);
            }
        }
    }

    /// Above and below.
    pub fn get(&self) -> (&[T], &[T]) {
        match &self.store {
            Store::Put(window) => {
                window.local()[self.pair_start()..][..2 * self.len].split_at(self.len)
            }
            Store::Sendrecv(halos) => halos.split_at(self.len),
        }
    }

    fn pair_start(&self) -> usize {
        self.exchanges as usize % 2 * 2 * self.len
    }
}
