//! Drives the real decisions over made-up steps. `CASES` and `SEED` choose how many, and which.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use ranksweep::experiment::plan::{Outline, Trial};
use ranksweep::queue::decision::{Inquiry, Next, decide};
use ranksweep::queue::{Blame, TrialValues};
use ranksweep::stats::median;

use crate::support::simulation::{noise_factor, setting};

const FIRST_ROUNDS: u32 = 10;
const NOISE: f64 = 0.03;

/// The machine drifts by this much, up or down, within a trial's first twenty launches.
const DRIFT: f64 = 0.05;

/// The history is as noisy as it can be, with one launch a run. It has this many runs before the
/// step, and after it the first run and two re-runs.
const RUNS_BEFORE: usize = 32;
const RUNS_AFTER: usize = 3;

fn timings(random: &mut ChaCha8Rng, count: usize, level: f64) -> Vec<f64> {
    (0..count)
        .map(|_| level * noise_factor(random, NOISE))
        .collect()
}

/// The factors by which the code and the machine changed.
#[derive(Clone, Copy, Debug)]
struct Step {
    code: f64,
    machine: f64,
    has_machine_recovered: bool,
}

fn step(code: f64, machine: f64) -> Step {
    Step {
        code,
        machine,
        has_machine_recovered: false,
    }
}

fn blame(step: Step, random: &mut ChaCha8Rng) -> Option<Blame> {
    let trial = Trial {
        metric: "time".into(),
        params: Default::default(),
        before: median(&timings(random, RUNS_BEFORE, 1.0)).unwrap(),
        after: median(&timings(random, RUNS_AFTER, step.code * step.machine)).unwrap(),
    };
    let machine = if step.has_machine_recovered {
        1.0
    } else {
        step.machine
    };
    let drift = if random.random_bool(0.5) {
        DRIFT
    } else {
        -DRIFT
    };
    let mut values = TrialValues::default();
    let mut rounds = FIRST_ROUNDS;
    let mut launches = 0.0;
    loop {
        for _ in 0..rounds {
            let is_new_first = random.random_bool(0.5);
            for is_new in [is_new_first, !is_new_first] {
                launches += 1.0;
                let level = machine * (1.0 + drift * f64::min(launches / 20.0, 1.0));
                if is_new {
                    values.new.extend(timings(random, 1, level * step.code));
                } else {
                    values.old.extend(timings(random, 1, level));
                }
            }
        }
        let inquiry = Inquiry::Blame {
            trial: &trial,
            values: values.clone(),
            sides: vec!["old", "new"],
        };
        match decide(&Outline::default(), inquiry) {
            Next::Rounds { count, .. } => rounds = count,
            _ => return values.blame(trial.before, trial.after),
        }
    }
}

/// Gives the share of cases in which a step gets this blame.
fn share(step: Step, expected: Blame) -> f64 {
    let cases = setting("CASES", 1000);
    let mut random = ChaCha8Rng::seed_from_u64(setting("SEED", 1));
    let hits = (0..cases).filter(|_| blame(step, &mut random) == Some(expected));
    let share = hits.count() as f64 / cases as f64;
    println!("{step:?}: `{expected}` in {:.1}%", 100.0 * share);
    share
}

#[test]
fn a_machine_that_slows_down_on_the_day_of_a_harmless_commit_is_blamed() {
    assert!(share(step(1.0, 1.2), Blame::Machine) >= 0.95);
    assert!(share(step(1.0, 1.2), Blame::Code) <= 0.001);
}

#[test]
fn a_machine_that_has_recovered_since_is_still_blamed() {
    let passing = Step {
        has_machine_recovered: true,
        ..step(1.0, 1.2)
    };
    assert!(share(passing, Blame::Machine) >= 0.95);
}

#[test]
fn code_that_changes_on_a_steady_machine_is_blamed() {
    assert!(share(step(1.1, 1.0), Blame::Code) >= 0.95);
    assert!(share(step(0.9, 1.0), Blame::Code) >= 0.95);
    assert!(share(step(1.1, 1.0), Blame::Machine) <= 0.001);
}

#[test]
fn code_and_machine_that_change_together_are_both_blamed() {
    assert!(share(step(1.1, 1.2), Blame::Both) >= 0.95);
}
