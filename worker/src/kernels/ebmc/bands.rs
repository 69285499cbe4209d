//! Brings the bands to a node, each while the one before it is in use.

use super::params::{Ebmc, Fetch};
use crate::comm::{Comm, Nodes, Pending, Reduction, SharedWindow, Slices, partition};
use crate::harness::Laps;
use crate::harness::fault::Fault;

/// The time that a rank spent on the bands themselves.
#[derive(Default)]
pub struct BandSeconds {
    pub waiting: f64,
    pub checking: f64,
}

pub struct Bands {
    node: Comm,
    count: usize,
    /// The words in one node's slice of a band.
    slice_words: usize,
    band_words: usize,
    /// This node's slice of every band. Only its leader holds them.
    slices: Option<Slices<u64>>,
    /// Band `k` arrives in buffer `k % 2`.
    buffers: [SharedWindow<u64>; 2],
    seconds: BandSeconds,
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
        // Only the leader knows how many nodes its group has, and tells the other ranks.
        let nodes_in_group = nodes
            .node
            .combine(group.map_or(0, Comm::size) as u64, Reduction::Max)
            as usize;
        let slice_words = params.band_words().div_ceil(nodes_in_group);
        let slices = group.map(|group| {
            let indices = group.rank() * slice_words..(group.rank() + 1) * slice_words;
            let words = (0..params.bands)
                .flat_map(|band| indices.clone().map(move |index| word(band, index)));
            match params.fetch {
                Fetch::Iallgather => Slices::gathered(group, words),
                Fetch::Rget => Slices::exposed(group, params.bands * slice_words, words),
            }
        });
        let band_words = slice_words * nodes_in_group;
        Self {
            node: nodes.node,
            count: params.bands,
            slice_words,
            band_words,
            slices,
            buffers: [(); 2].map(|()| SharedWindow::allocate(nodes.node, band_words)),
            seconds: BandSeconds::default(),
            failure: None,
            lost_band: fault.is("drop").then_some(params.bands - 1),
        }
    }

    /// Goes through the bands once, and calls `track` with each. Collective.
    ///
    /// On a leader, `track` also gets the fetch of the next band, which it must keep moving.
    pub fn trip(&mut self, mut track: impl FnMut(usize, Option<&Pending>)) {
        let mut laps = Laps::start();
        self.fetch_during(0, |_| ());
        for band in 0..self.count {
            // After this, the band has arrived and the other buffer is free.
            self.buffers[band % 2].synchronise();
            self.seconds.waiting += laps.lap();
            self.check(band);
            self.seconds.checking += laps.lap();
            self.fetch_during(band + 1, |pending| {
                track(band, pending);
                laps.lap();
            });
        }
        self.seconds.waiting += laps.lap();
    }

    fn fetch_during(&mut self, band: usize, work: impl FnOnce(Option<&Pending>)) {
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

    /// Checks this rank's share of a band. Collective.
    ///
    /// It cannot wait until the end, since the buffer is reused. Its time is left out of the metrics.
    fn check(&mut self, band: usize) {
        let share = partition(self.band_words, self.node.size(), self.node.rank());
        let words = self.buffers[band % 2].get(share.clone());
        if let Some((index, _)) = share
            .zip(words)
            .find(|&(index, &received)| received != word(band, index))
        {
            let slice = index / self.slice_words;
            self.failure.get_or_insert_with(|| {
                format!("word {index} of band {band}, in slice {slice}, is wrong")
            });
        }
        self.node.barrier();
    }

    /// Returns the time spent since the last call.
    pub fn take_seconds(&mut self) -> BandSeconds {
        std::mem::take(&mut self.seconds)
    }

    pub fn failure(&self) -> Option<String> {
        self.failure.clone()
    }
}

/// The content of a band. No word is zero, and no two are the same.
fn word(band: usize, index: usize) -> u64 {
    (band as u64 + 1) << 47 | index as u64
}
