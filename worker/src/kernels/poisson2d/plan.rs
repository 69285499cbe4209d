//! Which edge goes into which halo, the same on every device.

use std::ops::Range;

use crate::comm::Comm;

/// The plan of a rank's exchanges. Ranges count values.
///
/// Two pairs of halos take turns, so a neighbour that is one step ahead overwrites nothing.
pub struct Plan {
    comm: Comm,
    halo_len: usize,
    exchanges: u64,
}

/// One edge of a rank's rows, on its way to a neighbour's halo.
pub struct Message {
    /// 0 fills the halo above the receiver's rows, and 1 the halo below them.
    pub side: usize,
    /// Where the edge lies in the sender's rows.
    pub edge: Range<usize>,
    /// Where it goes in the receiver's pair of halos.
    pub halo: Range<usize>,
    pub to: usize,
    /// The rank that fills the same side of this rank's halos.
    pub from: usize,
}

impl Plan {
    pub fn new(comm: Comm, halo_len: usize) -> Self {
        Self {
            comm,
            halo_len,
            exchanges: 0,
        }
    }

    /// The two messages of a rank whose rows hold `rows_len` values.
    pub fn messages(&self, rows_len: usize) -> [Message; 2] {
        let halo_len = self.halo_len;
        let rank_above = self.comm.previous();
        let rank_below = self.comm.next();
        [
            Message {
                side: 0,
                edge: rows_len - halo_len..rows_len,
                halo: 0..halo_len,
                to: rank_below,
                from: rank_above,
            },
            Message {
                side: 1,
                edge: 0..halo_len,
                halo: halo_len..2 * halo_len,
                to: rank_above,
                from: rank_below,
            },
        ]
    }

    /// The number of values in both pairs together.
    pub fn both_pairs_len(&self) -> usize {
        4 * self.halo_len
    }

    /// The pair that the last exchange filled.
    pub fn current(&self) -> Range<usize> {
        self.pair(self.exchanges)
    }

    /// The pair that the next exchange fills.
    pub fn coming(&self) -> Range<usize> {
        self.pair(self.exchanges + 1)
    }

    /// Makes the coming pair the current one, and returns the number of exchanges so far.
    pub fn complete_exchange(&mut self) -> u64 {
        self.exchanges += 1;
        self.exchanges
    }

    fn pair(&self, exchange: u64) -> Range<usize> {
        let start = exchange as usize % 2 * 2 * self.halo_len;
        start..start + 2 * self.halo_len
    }
}
