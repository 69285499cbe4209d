//! The rules that every answer obeys, each held against seeded random operations.

mod alerts_follow_history;
mod frozen_plan;
mod gate_needs_evidence;
mod gated_folder;
mod nothing_ignored;
mod one_answer;
mod passing_trouble;
mod sweeps_stand_alone;
mod what_ran;
mod whole_output;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::support::simulation::setting;

/// The source of a test's random choices. `SEED` chooses another sequence.
fn choices() -> ChaCha8Rng {
    let seed = setting("SEED", 1);
    println!("SEED={seed}");
    ChaCha8Rng::seed_from_u64(seed)
}

/// How many operations a test makes: `STEPS`, or else as many as it usually does.
fn steps(usual: u64) -> u64 {
    setting("STEPS", usual)
}
