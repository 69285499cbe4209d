//! `pingpong`: the latency of messages between two ranks.

use ranksweep_protocol::{Assessment, Layout, MetricInfo, Refusal};

use crate::harness::{Kernel, Launch, metric, needs_memory, params};

params! {
    pub struct PingPong {
        /// Bytes in each message.
        size: usize = size(8, 1..=1 << 30),
        /// Timed round trips.
        iterations: usize = integer(1000, 1..=10_000_000),
    }
}

impl Kernel for PingPong {
    fn identity() -> (&'static str, u32, &'static str) {
        ("pingpong", 1, "Latency and bandwidth of messages between two ranks.")
    }

    fn metrics() -> Vec<MetricInfo> {
        vec![metric::time("Half a round trip."), metric::rate("rate", "B/s", "`size` / `time`.")]
    }

    fn assess(&self, layout: &Layout) -> Assessment {
        if layout.ranks() != 2 {
            return Err(Refusal::new("ranks", "pingpong needs a pair: set `ranks` to 2"));
        }
        Ok(needs_memory(4.0 * self.size as f64, "size"))
    }

    fn run(&self, launch: &mut Launch) {
        let (world, peer) = (launch.world, launch.world.next());
        let (sent, mut received) = (vec![1 + world.rank() as u8; self.size], vec![0; self.size]);
        let mut round_trip = || {
            if world.rank() == 0 {
                world.send(&sent, peer);
                world.receive(&mut received, peer);
            } else {
                world.receive(&mut received, peer);
                world.send(&sent, peer);
            }
        };
        round_trip();
        let (seconds, ()) = launch.timed(|| (0..self.iterations).for_each(|_| round_trip()));
        let time = launch.times("time", &[seconds / (2 * self.iterations) as f64]);
        launch.value("rate", self.size as f64 / time);

        received[0] = launch.fault.corrupt(received[0].into()) as u8;
        let wrong = received.iter().position(|&byte| byte != 1 + peer as u8);
        launch.check("payload", "every byte", wrong.map(|index| format!("byte {index} is wrong")));
    }
}
