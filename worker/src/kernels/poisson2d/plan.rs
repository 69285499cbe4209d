//! Which edge goes into which halo, the same on every device.

use std::ops::Range;

use crate::comm::Comm;

/// The plan of a rank's exchanges. Ranges count values.
///
/// Two pairs of halos take turns, so a neighbour that is one step ahead overwrites nothing.
pub struct Plan {
    comm: Comm,
    /// The values in one halo.
    len: usize,
    exchanges: u64,
}

/// One edge's way round the ring.
pub struct Message {
    /// 0 fills the halo above the rows, and 1 that below.
    pub side: usize,
    /// Within the sender's rows.
    pub edge: Range<usize>,
    /// Within a pair of halos.
    pub halo: Range<usize>,
    pub to: usize,
    /// The rank whose like message arrives here.
    pub from: usize,
}

impl Plan {
    pub fn new(comm: Comm, len: usize) -> Self {
        Self {
            comm,
            len,
            exchanges: 0,
        }
    }

    /// For a rank whose rows hold `own` values.
    pub fn messages(&self, own: usize) -> [Message; 2] {
        let (len, up, down) = (self.len, self.comm.previous(), self.comm.next());
        [
            Message {
                side: 0,
                edge: own - len..own,
                halo: 0..len,
                to: down,
                from: up,
            },
            Message {
                side: 1,
                edge: 0..len,
                halo: len..2 * len,
                to: up,
                from: down,
            },
        ]
    }

    /// The values in both pairs.
    pub fn values(&self) -> usize {
        4 * self.len
    }

    /// The pair that the last exchange filled.
    pub fn current(&self) -> Range<usize> {
        self.pair(self.exchanges)
    }

    /// The pair that the next exchange fills.
    pub fn coming(&self) -> Range<usize> {
        self.pair(self.exchanges + 1)
    }

    /// Makes the coming pair the current one, and gives the number of exchanges so far.
    pub fn turn(&mut self) -> u64 {
        self.exchanges += 1;
        self.exchanges
    }

    fn pair(&self, exchange: u64) -> Range<usize> {
        let start = exchange as usize % 2 * 2 * self.len;
        start..start + 2 * self.len
    }
}
