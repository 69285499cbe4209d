//! `p2p`: a pipelined wavefront, after the Parallel Research Kernels.

mod link;
mod skewed;
mod strip;

use std::ops::Range;

use link::Link;
use ranksweep_protocol::{Assessment, Layout, MetricInfo, MpiFamily, Refusal};
use skewed::Skewed;
use strip::{Lines, Strip};

use crate::comm::{self, Comm, openshmem, partition};
use crate::harness::fault::Delays;
use crate::harness::metric::{self, MEMORY_BANDWIDTH};
use crate::harness::{Kernel, Laps, Launch, choice, fullest_host, needs_memory, params};

choice! {
    pub enum Transport { Rma = "rma", Shared = "shared", Sendrecv = "sendrecv", Openshmem = "openshmem" }
}

params! {
    pub struct P2p {
        /// Points in each line. Ranks own strips of them.
        m: usize = integer(1000, 2..=1 << 30),
        /// Lines.
        n: usize = integer(1000, 2..=1 << 24),
        /// Timed sweeps.
        iterations: usize = integer(10, 1..=1_000_000),
        /// Lines per synchronisation. 1 is the classic benchmark; more is another measurement.
        group: usize = integer(1, 1..=1 << 24),
        /// What carries a value and its flag to the next rank.
        transport: Transport = one_of(Transport::Rma),
    }
}

impl Kernel for P2p {
    fn identity() -> (&'static str, u32, &'static str) {
        (
            "p2p",
            1,
            "Point-to-point synchronisation, in a wavefront that is pipelined over the ranks.",
        )
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("One sweep."),
            metric::rate("rate", "flop/s", "2(m−1)(n−1) / `time`."),
            metric::bandwidth(MEMORY_BANDWIDTH, "8(m−1)(n−1) bytes stored per sweep."),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        let ranks = layout.ranks() as usize;
        if self.m <= ranks {
            let message = format!(
                "`m` must exceed the {ranks} ranks, so that each has a strip, but is {}",
                self.m
            );
            return Err(Refusal::new("m", message));
        }
        if let Some(why) = self.transport.obstacle(layout) {
            return Err(Refusal::new(
                "transport",
                format!("{why}: choose another `transport`"),
            ));
        }
        let width = self.m.div_ceil(ranks);
        let values = if self.group == 1 {
            (width + 1) * self.n
        } else {
            Skewed::most_values(width, self.n, self.group)
        };
        Ok(needs_memory(
            8.0 * (values + self.n) as f64 * fullest_host(layout) as f64,
            "m",
        ))
    }

    fn mca(&self) -> &'static [(&'static str, &'static str)] {
        // With the patcher, OpenSHMEM crashes at exit.
        if self.transport == Transport::Openshmem {
            &[("memory", "^patcher")]
        } else {
            &[]
        }
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let own = partition(self.m - 1, world.size(), world.rank());
        let columns = own.start + 1..own.end + 1;
        let strip: Box<dyn Strip> = match self.group {
            1 => Box::new(Lines::new(columns.clone(), self.n)),
            group => Box::new(Skewed::new(launch.simd(), columns.clone(), self.n, group)),
        };
        let mut pipeline = Pipeline {
            world,
            strip,
            link: link::open(self.transport, world, self.n),
            edge: vec![0.0; self.group.min(self.n - 1)],
            origin: (columns.start - 1) as f64,
            received: 0,
            delays: launch.fault.delays(),
            drop_line: if launch.fault.is("drop") { 1 } else { 0 },
        };

        pipeline.sweep(self.n);
        world.barrier();
        let mut laps = Laps::start();
        let sweep = |_| {
            pipeline.sweep(self.n);
            laps.lap()
        };
        let seconds: Vec<f64> = (0..self.iterations).map(sweep).collect();

        let time = launch.times("time", &seconds);
        let points = (self.m - 1) as f64 * (self.n - 1) as f64;
        launch.value("rate", 2.0 * points / time);
        launch.value("bandwidth", 8.0 * points / time);
        self.check(launch, &pipeline, columns);
    }
}

impl Transport {
    fn obstacle(self, layout: &Layout) -> Option<String> {
        let hosts = layout.ranks_by_host.len();
        match self {
            Self::Shared if hosts > 1 => Some(format!(
                "`shared` needs one node, and this point has {hosts}"
            )),
            Self::Openshmem if comm::mpi_family() != MpiFamily::OpenMpi => Some(format!(
                "OpenSHMEM comes with Open MPI, and this worker uses {}",
                comm::mpi_library()
            )),
            Self::Openshmem if layout.oversubscribed => {
                Some("OpenSHMEM hangs with more ranks than cores".into())
            }
            Self::Openshmem if layout.local => openshmem::missing(),
            _ => None,
        }
    }
}

/// One rank's stage.
struct Pipeline {
    world: Comm,
    strip: Box<dyn Strip>,
    link: Box<dyn Link>,
    /// The values at the strip's edge, for one group of lines.
    edge: Vec<f64>,
    /// The value left of the strip in line 0: on rank 0, `g[0][0]`.
    origin: f64,
    /// The wrapping sum of the values that came from the left.
    received: u64,
    delays: Delays,
    /// The line whose message a fault loses, or 0.
    drop_line: usize,
}

impl Pipeline {
    fn sweep(&mut self, n: usize) {
        let (is_first, is_last) = (self.world.rank() == 0, self.world.next() == 0);
        let mut corner = 0.0;
        self.strip.restart(self.origin);
        for first in (1..n).step_by(self.edge.len()) {
            let count = self.edge.len().min(n - first);
            let edge = &mut self.edge[..count];
            self.delays.pause();
            if is_first {
                edge.iter_mut()
                    .zip(first..)
                    .for_each(|(value, j)| *value = j as f64);
            } else {
                self.link.receive(first, edge);
                if first == self.drop_line {
                    edge.fill(0.0);
                }
                self.received = edge.iter().fold(self.received, |sum, &value| {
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

impl P2p {
    fn check(&self, launch: &mut Launch, pipeline: &Pipeline, columns: Range<usize>) {
        let (world, step) = (launch.world, self.m + self.n - 2);
        let (mut line, mut wrong) = (vec![0.0; columns.len()], None);
        for j in 1..self.n {
            pipeline.strip.line(j, &mut line);
            if j == 1 {
                line[0] = launch.fault.corrupt(line[0]);
            }
            wrong = wrong.or_else(|| {
                let expected = |i: usize| (i + j + self.iterations * step) as i64 as f64;
                let (i, found) = columns
                    .clone()
                    .zip(&line)
                    .find(|&(i, &found)| found != expected(i))?;
                Some(format!("g[{i}][{j}] is {found}, not {}", expected(i)))
            });
        }
        launch.check("grid", "every interior point", wrong);
        let corner = world.all_gather(line[columns.len() - 1])[world.size() - 1];
        launch.fact(
            "corner",
            if corner.fract() == 0.0 {
                (corner as i64).into()
            } else {
                serde_json::Value::from(corner)
            },
        );

        // The recurrence telescopes, so a bad message of an earlier sweep leaves no trace in the grid.
        let (sweeps, lines) = (self.iterations as u128 + 1, self.n as u128 - 1);
        let per_sweep = lines * (columns.start as u128 - 1) + lines * (lines + 1) / 2;
        let expected = sweeps * per_sweep + lines * step as u128 * (sweeps * (sweeps - 1) / 2);
        let lost = world.rank() > 0 && pipeline.received != expected as u64;
        let failure = lost.then(|| "a value from the left was stale or wrong".into());
        launch.check(
            "messages",
            "the sum of the values handed on in all sweeps",
            failure,
        );
    }
}
