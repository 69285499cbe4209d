//! `rma`: many one-sided operations in one epoch, after MPICH's manyrma tests.

use std::time::Instant;

use ranksweep_protocol::{Assessment, Better, Layout, MetricInfo, Refusal};

use crate::comm::{Access, Reduction, Ring, Synchronisation, Window};
use crate::harness::metric::{self, MESSAGE_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Launch, choice, most_ranks_per_host, needs_memory, params,
    rough_transfer_seconds,
};
use crate::random::mix;

/// Cells at each end of a buffer that no operation may touch.
const GUARDS: usize = 16;
const GUARD: i32 = -7;

/// What a destination holds before an epoch, and so what `accumulate` adds to.
const START: i32 = -1;

choice! {
    pub enum Op { Put = "put", Accumulate = "accumulate", Get = "get" }
}
choice! {
    pub enum Sync { Fence = "fence", Lock = "lock", Pscw = "pscw" }
}
choice! {
    pub enum WindowKind { Allocate = "allocate", Create = "create" }
}

params! {
    pub struct Rma {
        /// The operation; `accumulate` sums.
        op: Op = one_of(Op::Put),
        /// What opens and closes an epoch: fences, a shared lock, or post-start-complete-wait.
        sync: Sync = one_of(Sync::Fence),
        /// Whether MPI allocates the window's memory, or the program does.
        window: WindowKind = one_of(WindowKind::Allocate),
        /// Operations that each rank issues in an epoch.
        count: usize = integer(16384, 1..=1 << 28),
        /// 32-bit integers in each operation.
        elements: usize = integer(1, 1..=1 << 28),
        /// Timed epochs.
        iterations: usize = integer(8, 1..=1_000_000),
        /// No further epoch starts once this much time is spent.
        budget: f64 = duration(5.0, 0.0..=f64::INFINITY),
    }
}

impl Kernel for Rma {
    fn identity() -> Identity {
        Identity {
            name: "rma",
            version: 1,
            summary: "The cost of many one-sided operations in one epoch, by kind of synchronisation.",
        }
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("One epoch."),
            metric::derived("latency", "s", Better::Lower, "`time` / `count`."),
            metric::rate("rate", "op/s", "Operations per second on each rank."),
            metric::bandwidth(
                MESSAGE_BANDWIDTH,
                "4 · `count` · `elements` bytes per epoch and rank.",
            ),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        /// Libraries may queue each operation until the epoch ends.
        const QUEUED_BYTES: f64 = 128.0;
        if self.count * self.elements > 1 << 40 {
            return Err(Refusal::new(
                "count",
                "`count` times `elements` must be at most 2⁴⁰",
            ));
        }
        let per_rank = self.count as f64 * (8.0 * self.elements as f64 + QUEUED_BYTES);
        Ok(needs_memory(
            per_rank * most_ranks_per_host(layout) as f64,
            "count",
        ))
    }

    fn rough_seconds(&self, _ranks: f64) -> f64 {
        // Operations overlap, so that each takes a fraction of a message's time.
        let operation = rough_transfer_seconds(40.0 * self.elements as f64) / 10.0;
        self.iterations as f64 * self.count as f64 * operation
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let len = self.count * self.elements;
        let window = match self.window {
            WindowKind::Allocate => Window::allocate(world, len + 2 * GUARDS),
            WindowKind::Create => Window::create(world, len + 2 * GUARDS),
        };
        let synchronisation = match self.sync {
            Sync::Fence => Synchronisation::Fence,
            Sync::Lock => Synchronisation::Lock,
            Sync::Pscw => Synchronisation::PostStartCompleteWait,
        };
        let mut ring = Ring::new(window, synchronisation);
        let mut origin = vec![0; len + 2 * GUARDS];

        let mut seconds = Vec::new();
        let mut failures = Failures::default();
        let start = Instant::now();
        // The first epoch is the warm-up.
        for epoch in 0..=self.iterations {
            seconds.push(self.epoch(launch, &mut ring, &mut origin, epoch));
            world.barrier();
            let failures_of_epoch = match self.op {
                Op::Get => self.verify(launch, &mut origin, world.next(), epoch),
                _ => ring.with_local(|cells| self.verify(launch, cells, world.previous(), epoch)),
            };
            failures.payload = failures.payload.or(failures_of_epoch.payload);
            failures.guards = failures.guards.or(failures_of_epoch.guards);
            let spent = world.combine(start.elapsed().as_secs_f64(), Reduction::Max);
            if epoch > 0 && spent >= self.budget {
                break;
            }
        }

        let time = launch.times("time", &seconds[1..]);
        launch.value("latency", time / self.count as f64);
        launch.value("rate", self.count as f64 / time);
        launch.value("bandwidth", 4.0 * len as f64 / time);
        let Failures { payload, guards } = failures;
        launch.check(
            "payload",
            &format!("every element of {} epochs", seconds.len()),
            payload,
        );
        launch.check("guards", "the cells on both sides of the data", guards);
    }
}

/// What is wrong with a destination, for each of the two checks.
#[derive(Default)]
struct Failures {
    payload: Option<String>,
    guards: Option<String>,
}

impl Rma {
    /// Prepares both buffers, and returns the seconds that the epoch takes.
    fn epoch(
        &self,
        launch: &Launch,
        ring: &mut Ring<i32>,
        origin: &mut [i32],
        epoch: usize,
    ) -> f64 {
        let rank = launch.world.rank();
        let fill = |cells: &mut [i32], is_source: bool| {
            cells.fill(GUARD);
            for (slot, cell) in data(cells).iter_mut().enumerate() {
                *cell = if is_source {
                    payload(rank, slot, epoch)
                } else {
                    START
                };
            }
        };
        fill(origin, self.op != Op::Get);
        ring.with_local(|cells| fill(cells, self.op == Op::Get));

        let dropped_elements = if launch.fault.is("drop") {
            self.elements
        } else {
            0
        };
        let buffer = &mut data(origin)[..self.count * self.elements - dropped_elements];
        let access = match self.op {
            Op::Put => Access::Put(buffer),
            Op::Accumulate => Access::Accumulate(buffer),
            Op::Get => Access::Get(buffer),
        };
        let offset = GUARDS + usize::from(launch.fault.is("shift"));
        launch.seconds_of(|| ring.epoch(access, offset, self.elements))
    }

    /// Checks a destination's cells, whose data came from rank `source`.
    fn verify(&self, launch: &Launch, cells: &mut [i32], source: usize, epoch: usize) -> Failures {
        cells[GUARDS] = launch.fault.corrupt(cells[GUARDS].into()) as i32;
        let base = if self.op == Op::Accumulate { START } else { 0 };
        let wrong_element = data(cells).iter().enumerate().find_map(|(slot, &value)| {
            let expected = base + payload(source, slot, epoch);
            (value != expected)
                .then(|| format!("in epoch {epoch}, element {slot} is {value}, not {expected}"))
        });
        let guards = cells[..GUARDS].iter().chain(&cells[cells.len() - GUARDS..]);
        let touched = guards.copied().any(|cell| cell != GUARD);
        Failures {
            payload: wrong_element,
            guards: touched.then(|| format!("in epoch {epoch}, a guard cell was overwritten")),
        }
    }
}

/// The cells between the guards.
fn data(cells: &mut [i32]) -> &mut [i32] {
    let end = cells.len() - GUARDS;
    &mut cells[GUARDS..end]
}

/// What a rank sends in a slot. It is at least 2, so that no sum with [`START`] is zero or unchanged.
fn payload(rank: usize, slot: usize, epoch: usize) -> i32 {
    let salt = mix((rank as u64) << 32 | epoch as u64) as u32;
    2 + (salt.wrapping_add(slot as u32) & 0x3fff_ffff) as i32
}
