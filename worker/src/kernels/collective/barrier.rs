//! Checks a barrier, which leaves no data to compare.

use std::time::{Duration, Instant};

use crate::comm::Reduction;
use crate::harness::Launch;

const LATENESS: Duration = Duration::from_millis(5);

/// Makes the first rank late for a barrier, and then the last. Says so if this rank did not wait
/// for one of them. Collective.
pub fn left_early(launch: &Launch) -> Option<String> {
    let world = launch.world;
    let mut failure = None;
    for late_rank in [0, world.size() - 1] {
        let start = Instant::now();
        // The late rank cannot have the sum before every clock has started, so no clocks need agree.
        world.combine(1, Reduction::Sum);
        if world.rank() == late_rank {
            std::thread::sleep(LATENESS);
        }
        world.barrier();
        // Half the lateness is asked for, which allows for any difference in the clocks' rates.
        if start.elapsed() < LATENESS / 2 || launch.fault.is("early") {
            failure = Some(format!("it left before rank {late_rank} had arrived"));
        }
    }
    failure
}
