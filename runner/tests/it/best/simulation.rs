//! Drives the real decisions over made-up settings. `CASES` and `SEED` choose how many, and which.

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use ranksweep::base::ids::ExperimentId;
use ranksweep::base::moment::Moment;
use ranksweep::base::state::State;
use ranksweep::experiment::plan::{Outline, Point, SweepOutline};
use ranksweep::queue::decision::{Inquiry, Next, decide};
use ranksweep::report::{BestReport, MeasuredPoint, Results, winners};
use ranksweep::stats::median;

use crate::support::simulation::{noise_factor, setting};

const NOISE: f64 = 0.03;

/// The defaults are none of the settings, so their launches come on top.
const DEFAULTS: &str = "defaults";

struct Machine {
    /// The true time of each setting, and last that of the defaults.
    times: Vec<f64>,
    /// The share of launches that take half as long again.
    stray_share: f64,
    random: ChaCha8Rng,
}

impl Machine {
    fn launch(&mut self, place: usize, measured: &mut MeasuredPoint) {
        let noise = noise_factor(&mut self.random, NOISE);
        let is_stray = self.random.random_bool(self.stray_share);
        let stray = if is_stray { 1.5 } else { 1.0 };
        let metric = measured.metrics.get_mut("time").unwrap();
        metric.values.push(self.times[place] * stray * noise);
        metric.median = median(&metric.values);
        measured.launches += 1;
    }

    /// Plays the queue's part, and gives the winner and the number of launches.
    fn search(&mut self) -> (BestReport, u32) {
        let settings = self.times.len() - 1;
        let mut results = unmeasured(settings);
        for (place, measured) in results.points[..settings].iter_mut().enumerate() {
            self.launch(place, measured);
        }
        while let Next::Search(step) = decide(&results.outline, Inquiry::of(&results)) {
            for (place, measured) in results.points.iter_mut().enumerate() {
                let key = measured.point.key.clone();
                if let Some(&earlier) = step.progress.finalists.get(&key) {
                    measured.search_launches = earlier;
                    measured.metrics.get_mut("time").unwrap().values.clear();
                    measured.state = State::Passed;
                }
                for _ in (0..step.rounds).filter(|_| step.points.contains(&key)) {
                    self.launch(place, measured);
                }
            }
            results.outline.search.as_mut().unwrap().progress = step.progress;
        }
        results.state = State::Passed;
        let launches = results.points.iter().map(|measured| measured.launches);
        (winners(&results).remove(0), launches.sum())
    }
}

fn unmeasured(settings: usize) -> Results {
    let point = |key: String| {
        let point = Point {
            is_added_for_defaults: key == DEFAULTS,
            key,
            sweeps: vec![0],
            defaults: Some(DEFAULTS.into()),
            ..Point::default()
        };
        MeasuredPoint::made_up(point, State::Running, &[])
    };
    let keys = (0..settings).map(|place| place.to_string());
    Results {
        id: ExperimentId(1),
        name: String::new(),
        labels: Default::default(),
        state: State::Running,
        submitted_at: Moment::now(),
        outline: Outline {
            sweeps: vec![SweepOutline {
                searched: vec!["setting".into()],
                ..SweepOutline::default()
            }],
            search: Some(Box::default()),
            ..Outline::default()
        },
        partial: false,
        excluded: false,
        provenances: Vec::new(),
        points: keys.chain([DEFAULTS.into()]).map(point).collect(),
    }
}

/// Means over all cases.
#[derive(Default)]
struct Rates {
    /// The share of winners whose true time is within 2% of the best.
    right: f64,
    /// The launches as a share of those of the full grid.
    cost: f64,
    /// By how much the winner's figure is off its true time.
    bias: f64,
    /// The share of intervals that hold the true gain.
    coverage: f64,
    ties: f64,
}

/// Searches settings whose best time is 1, against defaults that take 1.5.
fn rates(name: &str, mut times: Vec<f64>, stray_share: f64, cases: u64) -> Rates {
    let cases = setting("CASES", cases);
    let mut random = ChaCha8Rng::seed_from_u64(setting("SEED", 1));
    let grid_launches = 10.0 * times.len() as f64;
    let weight = 1.0 / cases as f64;
    let mut rates = Rates::default();
    for _ in 0..cases {
        times.shuffle(&mut random);
        let mut machine = Machine {
            times: [&times[..], &[1.5]].concat(),
            stray_share,
            random: ChaCha8Rng::seed_from_u64(random.random()),
        };
        let (best, launches) = machine.search();
        let truth = times[best.point.parse::<usize>().unwrap()];
        let gain = best.gain.unwrap();
        let is_covered = (gain.low.unwrap()..gain.high.unwrap()).contains(&(1.5 / truth));
        rates.right += weight * f64::from(truth <= 1.02);
        rates.cost += weight * f64::from(launches) / grid_launches;
        rates.bias += weight * (best.median.value / truth - 1.0);
        rates.coverage += weight * f64::from(is_covered);
        rates.ties += weight * best.ties.len() as f64;
    }
    println!(
        "{name}, {cases} cases: within 2% of the best in {:.1}%, with {:.1}% of the grid's launches; \
         the figure is off by {:+.2}%, {:.1}% of intervals hold the gain, and there are {:.1} ties",
        100.0 * rates.right,
        100.0 * rates.cost,
        100.0 * rates.bias,
        100.0 * rates.coverage,
        rates.ties
    );
    rates
}

fn evenly_spread() -> Vec<f64> {
    (0..64)
        .map(|step| 1.0 + f64::from(step) / 63.0)
        .collect_vec()
}

#[test]
fn the_best_of_64_is_found_with_a_fraction_of_the_launches() {
    let rates = rates("64 settings from 1 to 2", evenly_spread(), 0.0, 200);
    assert!(rates.right >= 0.95 && rates.cost <= 0.21);
}

#[test]
fn stray_launches_cost_more_and_seldom_mislead() {
    let rates = rates(
        "The same with 1 stray launch in 20",
        evenly_spread(),
        0.05,
        100,
    );
    assert!(rates.right >= 0.88 && rates.cost <= 0.35);
}

#[test]
fn among_equals_the_winner_is_not_flattered() {
    let rates = rates("12 equal settings", vec![1.0; 12], 0.0, 100);
    assert!(rates.bias.abs() < 0.004 && rates.coverage >= 0.88 && rates.ties >= 10.0);
    // Of this, the defaults take a twelfth.
    assert!(rates.cost <= 1.29);
}

#[test]
fn a_close_field_costs_little_more_than_its_grid() {
    let times = (0..12).map(|step| 1.0 + 0.01 * f64::from(step)).collect();
    let rates = rates("12 settings from 1 to 1.11", times, 0.0, 100);
    assert!(rates.right >= 0.8 && rates.cost <= 1.2);
}
