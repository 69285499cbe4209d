//! Brings the bands to a node, each while the one before it is in use.

use super::{Ebmc, Fetch};
use crate::comm::{Comm, Nodes, Pending, Reduction, SharedWindow, Slices, partition};
use crate::harness::Laps;
use crate::harness::fault::Fault;

pub struct Bands {
    node: Comm,
    count: usize,
    /// Words in one node's slice of a band, and in the whole band.
    slice_words: usize,
    band_words: usize,
    /// Only a leader has any.
    slices: Option<Slices<u64>>,
    /// Band `k` arrives in buffer `k % 2`.
    buffers: [SharedWindow<u64>; 2],
    waiting: f64,
    checking: f64,
    failure: Option<String>,
    /// The band that a fault keeps from arriving.
    lost_band: Option<usize>,
}

impl Bands {
    /// Collective.
    pub fn new(params: &Ebmc, nodes: Nodes, fault: &Fault) -> Self {
        let group = nodes
            .leaders
            .map(|leaders| leaders.split(nodes.index / params.group_nodes));
        let members = nodes
            .node
            .combine(group.map_or(0, Comm::size) as u64, Reduction::Max)
            as usize;
        let slice_words = params.band_words().div_ceil(members);
        let slices = group.map(|group| {
            let own = group.rank() * slice_words..(group.rank() + 1) * slice_words;
            let words =
                (0..params.bands).flat_map(|band| own.clone().map(move |index| word(band, index)));
            match params.fetch {
                Fetch::Iallgather => Slices::gathered(group, words),
                Fetch::Rget => Slices::exposed(group, params.bands * slice_words, words),
            }
        });
        let band_words = slice_words * members;
        Self {
            node: nodes.node,
            count: params.bands,
            slice_words,
            band_words,
            slices,
            buffers: [(); 2].map(|()| SharedWindow::allocate(nodes.node, band_words)),
            waiting: 0.0,
            checking: 0.0,
            failure: None,
            lost_band: fault.is("drop").then_some(params.bands - 1),
        }
    }

    /// Collective. Calls `track` with each band in turn and, on a leader, the fetch of the next.
    pub fn trip(&mut self, mut track: impl FnMut(usize, Option<&mut Pending>)) {
        let mut laps = Laps::start();
        self.fetch_during(0, |_| ());
        for band in 0..self.count {
            // Past this, the band is here and the other buffer is free.
            self.buffers[band % 2].synchronise();
            self.waiting += laps.lap();
            self.check(band);
            self.checking += laps.lap();
            self.fetch_during(band + 1, |pending| {
                track(band, pending);
                laps.lap();
            });
        }
        self.waiting += laps.lap();
    }

    fn fetch_during(&mut self, band: usize, work: impl FnOnce(Option<&mut Pending>)) {
        let Some(slices) = self.slices.as_ref().filter(|_| band < self.count) else {
            return work(None);
        };
        let slice = band * self.slice_words..(band + 1) * self.slice_words;
        let buffer = self.buffers[band % 2].get_mut(0..self.band_words);
        slices.fetch_during(slice, buffer, |pending| work(Some(pending)));
        if self.lost_band == Some(band) {
            buffer[self.band_words - self.slice_words..].fill(0);
        }
    }

    /// Collective. The buffer is about to be reused, so its check cannot wait; the clock is stopped.
    fn check(&mut self, band: usize) {
        let share = partition(self.band_words, self.node.size(), self.node.rank());
        let words = self.buffers[band % 2].get(share.clone());
        if let Some((index, _)) = share
            .zip(words)
            .find(|&(index, &found)| found != word(band, index))
        {
            let slice = index / self.slice_words;
            self.failure.get_or_insert_with(|| {
                format!("word {index} of band {band}, in slice {slice}, is wrong")
            });
        }
        self.node.barrier();
    }

    /// The seconds spent waiting and checking since the last call.
    pub fn take_seconds(&mut self) -> (f64, f64) {
        (
            std::mem::take(&mut self.waiting),
            std::mem::take(&mut self.checking),
        )
    }

    pub fn failure(&self) -> Option<String> {
        self.failure.clone()
    }
}

/// Never zero, and never the same twice.
fn word(band: usize, index: usize) -> u64 {
    (band as u64 + 1) << 47 | index as u64
}
