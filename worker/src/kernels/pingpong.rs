//! `pingpong`: latency and bandwidth between two ranks, after the OSU micro-benchmarks.

use ranksweep_protocol::{Assessment, Layout, MetricInfo, Refusal};

use crate::comm::{Comm, Reduction};
use crate::harness::metric::{self, MESSAGE_BANDWIDTH};
use crate::harness::{
    Identity, Kernel, Laps, Launch, median, needs_memory, params, rough_transfer_seconds,
};
use crate::simd::Aligned;

/// Messages in flight while bandwidth is measured.
const BURST: usize = 64;

/// Round trips are timed in this many batches: a single one takes hardly longer than reading the clock.
const BATCHES: usize = 20;

/// A message repeats itself after this many bytes. It is a prime, so a misplaced block shows.
const PERIOD: usize = 251;

params! {
    pub struct PingPong {
        /// Bytes in each message.
        size: usize = size(8, 1..=1 << 30),
        /// Timed round trips. The bandwidth is measured with as many more messages.
        iterations: usize = integer(1000, 1..=10_000_000),
    }
}

impl Kernel for PingPong {
    fn identity() -> Identity {
        Identity {
            name: "pingpong",
            version: 1,
            summary: "Latency and bandwidth of messages between the first rank and the last.",
        }
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![
            metric::time("Half a round trip: the latency."),
            metric::ceiling(
                "bandwidth",
                MESSAGE_BANDWIDTH,
                "Bytes per second, with 64 messages in flight.",
            ),
        ]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        if layout.ranks() < 2 {
            return Err(Refusal::new(
                "ranks",
                "pingpong needs a pair: set `ranks` to 2",
            ));
        }
        Ok(needs_memory(4.0 * self.size as f64, "size"))
    }

    // It computes nothing, and most of its points are shorter than that warm-up.
    fn needs_warm_vector_units(&self) -> bool {
        false
    }

    fn rough_seconds(&self, _ranks: f64) -> f64 {
        // An iteration is a round trip and one message of a burst.
        3.0 * self.iterations as f64 * rough_transfer_seconds(self.size as f64)
    }

    fn run(&self, launch: &mut Launch) {
        let world = launch.world;
        let mut player = Player::new(world, self.size);
        let batches = BATCHES.min(self.iterations);
        let trips = self.iterations / batches;
        let latencies = measure(world, batches, 2 * trips, || {
            player
                .iter_mut()
                .for_each(|player| player.round_trips(trips))
        });
        launch.times("time", &latencies);
        let mut wrong_byte = player
            .as_mut()
            .and_then(|player| player.take_wrong_byte(launch));

        let bursts = self.iterations.div_ceil(BURST);
        let mut seconds = measure(world, bursts, BURST, || {
            player.iter_mut().for_each(Player::burst)
        });
        world.all_reduce(&mut seconds, Reduction::Max);
        launch.value("bandwidth", self.size as f64 / median(&seconds));
        // Only the last rank receives the bursts.
        if world.rank() > 0 {
            wrong_byte = wrong_byte.or(player
                .as_mut()
                .and_then(|player| player.take_wrong_byte(launch)));
        }
        launch.check(
            "payload",
            "every byte",
            wrong_byte.map(|index| format!("byte {index} is wrong")),
        );
    }
}

/// Calls `work` a few times untimed, then `samples` times, and returns the seconds per message in
/// each. One call passes `messages` messages. Collective.
fn measure(world: Comm, samples: usize, messages: usize, mut work: impl FnMut()) -> Vec<f64> {
    (0..samples.div_ceil(10)).for_each(|_| work());
    world.barrier();
    let mut laps = Laps::start();
    let sample = |_| {
        work();
        laps.lap() / messages as f64
    };
    (0..samples).map(sample).collect()
}

/// One end of the pair.
struct Player {
    world: Comm,
    peer: usize,
    sent: Aligned<u8>,
    received: Aligned<u8>,
}

impl Player {
    /// Returns `None` on the ranks between the first and the last.
    fn new(world: Comm, size: usize) -> Option<Self> {
        let last = world.size() - 1;
        [0, last].contains(&world.rank()).then(|| {
            let mut sent = Aligned::on_ordinary_pages(size);
            let pattern = pattern_of(world.rank());
            for piece in sent.chunks_mut(PERIOD) {
                piece.copy_from_slice(&pattern[..piece.len()]);
            }
            Self {
                world,
                peer: last - world.rank(),
                sent,
                received: Aligned::on_ordinary_pages(size),
            }
        })
    }

    fn round_trips(&mut self, count: usize) {
        for _ in 0..count {
            if self.world.rank() == 0 {
                self.world.send(&self.sent, self.peer);
                self.world.receive(&mut self.received, self.peer);
            } else {
                self.world.receive(&mut self.received, self.peer);
                self.world.send(&self.sent, self.peer);
            }
        }
    }

    fn burst(&mut self) {
        if self.world.rank() == 0 {
            self.world.send_burst::<BURST>(&self.sent, self.peer);
            self.world.receive(&mut [0u8], self.peer);
        } else {
            self.world
                .receive_burst::<BURST>(&mut self.received, self.peer);
            self.world.send(&[0u8], self.peer);
        }
    }

    /// Returns the index of the first wrong byte that was received, if any, and clears the buffer.
    fn take_wrong_byte(&mut self, launch: &Launch) -> Option<usize> {
        self.received[0] = launch.fault.corrupt(self.received[0].into()) as u8;
        let pattern = pattern_of(self.peer);
        // Whole pieces are compared first, since going byte by byte takes longer than the messages.
        let mut pieces = self.received.chunks(PERIOD);
        let wrong_piece = pieces.position(|piece| !pattern.starts_with(piece));
        let wrong_byte = wrong_piece.and_then(|piece| {
            (piece * PERIOD..).find(|&index| self.received[index] != pattern[index % PERIOD])
        });
        self.received.fill(0);
        wrong_byte
    }
}

/// The bytes that a rank sends, over and over. None is zero, which is what a cleared buffer holds.
fn pattern_of(rank: usize) -> [u8; PERIOD] {
    std::array::from_fn(|index| 1 + ((index + rank.min(1) * 100) % PERIOD) as u8)
}
