//! One rank's stage of the pipeline: it receives an edge, sweeps its strip, and hands its edge on.

use std::ops::Range;

use super::link::{self, Link};
use super::params::P2p;
use super::skewed::Skewed;
use super::strip::{Lines, Strip};
use crate::comm::{Comm, partition};
use crate::harness::Launch;
use crate::harness::fault::Delays;

pub struct Pipeline {
    world: Comm,
    lines: usize,
    /// This rank's columns of the grid. Column 0 is the boundary, and belongs to no rank.
    pub columns: Range<usize>,
    pub strip: Box<dyn Strip>,
    link: Box<dyn Link>,
    /// The values at the strip's edge, for one group of lines.
    edge: Vec<f64>,
    /// The value left of the strip in line 0: on rank 0, `g[0][0]`.
    origin: f64,
    /// The wrapping sum of the values that came from the left.
    pub received_sum: u64,
    delays: Delays,
    /// The line whose message a fault loses.
    dropped_line: Option<usize>,
}

impl Pipeline {
    /// Collective.
    pub fn new(params: &P2p, launch: &mut Launch) -> Self {
        let world = launch.world;
        let share = partition(params.m - 1, world.size(), world.rank());
        let columns = share.start + 1..share.end + 1;
        let strip: Box<dyn Strip> = match params.group {
            1 => Box::new(Lines::new(columns.clone(), params.n, params.order)),
            group => {
                let skewed = Skewed::new(launch.simd(), columns.clone(), params.n, group);
                launch.record_stores(skewed.stores());
                Box::new(skewed)
            }
        };
        Self {
            world,
            lines: params.n,
            strip,
            link: link::open(params.transport, world, params.n),
            edge: vec![0.0; params.group.min(params.n - 1)],
            origin: (columns.start - 1) as f64,
            columns,
            received_sum: 0,
            delays: launch.fault.delays(),
            dropped_line: launch.fault.is("drop").then_some(1),
        }
    }

    /// Sweeps all lines once, and hands the negated corner back to rank 0. Collective.
    pub fn sweep(&mut self) {
        let is_first = self.world.rank() == 0;
        let is_last = self.world.next() == 0;
        let lines = self.lines;
        let mut corner = 0.0;
        self.strip.restart(self.origin);
        for first in (1..lines).step_by(self.edge.len()) {
            let count = self.edge.len().min(lines - first);
            let edge = &mut self.edge[..count];
            self.delays.pause();
            if is_first {
                edge.iter_mut()
                    .zip(first..)
                    .for_each(|(value, j)| *value = j as f64);
            } else {
                self.link.receive(first, edge);
                if self.dropped_line == Some(first) {
                    edge.fill(0.0);
                }
                self.received_sum = edge.iter().fold(self.received_sum, |sum, &value| {
                    sum.wrapping_add(value as i64 as u64)
                });
            }
            self.strip.advance(first, edge);
            corner = edge[count - 1];
            if !is_last {
                self.link.send(first, edge);
            }
        }
        match (is_first, is_last) {
            (true, true) => self.origin = -corner,
            (false, true) => self.link.send(0, &[-corner]),
            (true, false) => self.link.receive(0, std::slice::from_mut(&mut self.origin)),
            (false, false) => {}
        }
    }
}
