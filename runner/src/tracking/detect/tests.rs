use ranksweep_protocol::Better;

use super::*;
use crate::stats::draws::Draws;

/// The noise of a machine, on the log scale.
struct MachineNoise {
    draws: Draws,
    sigma: f64,
    /// The share of runs that take up to three times as long.
    strays: f64,
    /// The share of runs in a slower mode, and how much slower that is.
    slow_share: f64,
    slow_gap: f64,
    /// How much of a run's noise the next one inherits.
    memory: f64,
    drift: f64,
}

impl MachineNoise {
    fn calm(seed: u64, sigma: f64) -> Self {
        let draws = Draws::seeded(seed);
        Self {
            draws,
            sigma,
            strays: 0.0,
            slow_share: 0.0,
            slow_gap: 0.0,
            memory: 0.0,
            drift: 0.0,
        }
    }

    /// Seeds take turns at a calm machine, strays, a second mode, and drift.
    fn any(seed: u64) -> Self {
        let mut machine = Self::calm(seed, 0.0);
        let draws = &mut machine.draws;
        machine.sigma = 10f64.powf(draws.between(-2.0, -1.0));
        match seed % 4 {
            1 => machine.strays = draws.between(0.02, 0.1),
            2 => {
                machine.slow_share = draws.between(0.15, 0.5);
                machine.slow_gap = draws.between(3.0, 6.0) * machine.sigma;
            }
            3 => machine.memory = draws.between(0.3, 0.8),
            _ => {}
        }
        machine
    }

    fn run(&mut self, level: f64) -> f64 {
        let news = (1.0 - self.memory.powi(2)).sqrt() * self.sigma * self.draws.normal();
        self.drift = self.memory * self.drift + news;
        let mode = if self.draws.chance(self.slow_share) {
            self.slow_gap
        } else {
            0.0
        };
        let stray = if self.draws.chance(self.strays) {
            0.1 * 20f64.powf(self.draws.between(0.0, 1.0))
        } else {
            0.0
        };
        level * (self.drift + mode).exp() * (1.0 + stray)
    }

    fn history(&mut self, levels: &[(usize, f64)]) -> Vec<Option<f64>> {
        spread_out(levels)
            .into_iter()
            .map(|level| Some(self.run(level)))
            .collect()
    }

    /// Goes run by run as the service does. Gives the run of the first confirmed alert, if any.
    fn replay(&mut self, levels: &[(usize, f64)], reruns: &mut usize) -> Option<usize> {
        let mut values = Vec::new();
        let mut dismissed = Vec::new();
        for (run, level) in spread_out(levels).into_iter().enumerate() {
            values.push(self.run(level));
            let Some(start) = suspect(&values, Better::Lower) else {
                continue;
            };
            if dismissed
                .iter()
                .any(|&(place, when)| place == start && run < when + OBSERVATIONS_AFTER_DISMISSAL)
            {
                continue;
            }
            let mut fresh = Vec::new();
            loop {
                match settle(&values[..start], &values[start..], &fresh, Better::Lower) {
                    Settled::Open => fresh.push(self.run(level)),
                    Settled::Confirmed => return Some(run),
                    Settled::Dismissed => break dismissed.push((start, run)),
                }
                *reruns += 1;
            }
        }
        None
    }
}

fn spread_out(levels: &[(usize, f64)]) -> Vec<f64> {
    levels
        .iter()
        .flat_map(|&(runs, level)| std::iter::repeat_n(level, runs))
        .collect()
}

fn indices(history: &[Option<f64>]) -> Vec<usize> {
    changes(history, Better::Lower)
        .iter()
        .map(|change| change.index)
        .collect()
}

#[test]
fn a_change_has_a_place_a_size_and_a_direction() {
    let history = MachineNoise::calm(1, 0.02).history(&[(40, 2.0), (40, 2.4)]);
    let [change] = &changes(&history, Better::Lower)[..] else {
        panic!("not one change")
    };
    assert_eq!((change.index, change.direction), (40, Direction::Slower));
    assert!(
        (change.low.unwrap()..change.high.unwrap()).contains(&1.2),
        "{change:?}"
    );
    assert_eq!(
        changes(&history, Better::Higher)[0].direction,
        Direction::Faster
    );
}

#[test]
fn a_large_step_does_not_hide_a_later_small_one() {
    let history = MachineNoise::calm(2, 0.008).history(&[(40, 1.0), (40, 50.0), (40, 52.0)]);
    assert_eq!(indices(&history), [40, 80]);
}

#[test]
fn gaps_keep_their_index() {
    let mut history = MachineNoise::calm(3, 0.01).history(&[(20, 1.0), (20, 1.5)]);
    (history[3], history[19], history[20]) = (None, Some(f64::NAN), None);
    assert_eq!(indices(&history), [21]);
}

#[test]
fn a_long_history_is_searched_throughout() {
    let history = MachineNoise::calm(4, 0.02).history(&[(667, 1.0), (700, 1.3), (633, 1.0)]);
    assert_eq!(indices(&history), [667, 1367]);
}

#[test]
fn odd_histories_raise_no_alarm() {
    let mut spike = vec![1.0; 30];
    spike[17] = 9.0;
    for values in [
        vec![],
        vec![1.0, 9.0],
        vec![0.0; 30],
        vec![-4.0; 30],
        vec![f64::MAX; 30],
        spike,
    ] {
        assert_eq!(
            indices(&values.iter().copied().map(Some).collect::<Vec<_>>()),
            [0; 0]
        );
        assert_eq!(suspect(&values, Better::Lower), None);
    }
    assert_eq!(indices(&[None; 30]), [0; 0]);
}

#[test]
fn a_step_from_zero_has_no_ratio() {
    let history: Vec<_> = spread_out(&[(20, 0.0), (20, 5.0)])
        .into_iter()
        .map(Some)
        .collect();
    let [change] = &changes(&history, Better::Lower)[..] else {
        panic!("not one change")
    };
    assert_eq!((change.index, change.ratio), (20, None));
}

#[test]
fn values_of_any_size_give_changes_in_order() {
    let extremes = [
        0.0,
        -1.0,
        1.0,
        1.0,
        1e-300,
        1e300,
        f64::MAX,
        f64::MIN,
        5e-324,
    ];
    for seed in 0..300 {
        let mut draws = Draws::seeded(seed);
        let mut value = 1.0;
        let mut next = |_| {
            if draws.chance(0.3) {
                value = extremes[draws.between(0.0, extremes.len() as f64) as usize];
            }
            if seed % 2 == 0 {
                value.abs().max(5e-324)
            } else {
                value
            }
        };
        let values: Vec<f64> = (0..seed % 40).map(&mut next).collect();
        let places = indices(&values.iter().copied().map(Some).collect::<Vec<_>>());
        assert!(
            places.is_sorted_by(|a, b| a < b) && !places.contains(&0),
            "{values:?}"
        );
        if let Some(start) = suspect(&values, Better::Lower) {
            let settled = settle(
                &values[..start],
                &values[start..],
                &[1.0; MOST_RERUNS],
                Better::Lower,
            );
            assert_ne!(settled, Settled::Open, "{values:?}");
        }
    }
}

#[test]
fn one_slow_run_is_suspected_and_then_dismissed() {
    let values: Vec<f64> = MachineNoise::calm(5, 0.02)
        .history(&[(12, 1.0), (1, 1.3)])
        .into_iter()
        .flatten()
        .collect();
    assert_eq!(suspect(&values, Better::Lower), Some(12));
    let settled = |fresh: &[f64]| settle(&values[..12], &values[12..], fresh, Better::Lower);
    assert_eq!(settled(&[1.0]), Settled::Dismissed);
    assert_eq!(settled(&[1.3, 1.3]), Settled::Open);
    assert_eq!(settled(&[1.3, 1.3, 1.3]), Settled::Confirmed);
}

#[test]
fn a_steady_series_is_suspected_at_its_first_slow_run_however_young() {
    for (runs, seed) in itertools::iproduct!([6, 8, 12, 15, 16, 20], 0..50) {
        let history = MachineNoise::calm(seed, 0.003).history(&[(runs, 1.0), (1, 1.3)]);
        let values: Vec<f64> = history.into_iter().flatten().collect();
        assert_eq!(suspect(&values, Better::Lower), Some(runs), "{values:?}");
    }
}

/// `docs/statistics.md` has the figures of `SERIES=400 RUNS=200`, in a release build.
#[test]
fn replayed_run_by_run_few_false_alerts_are_confirmed() {
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let series = number("SERIES", 40);
    let runs = number("RUNS", 30);
    let mut reruns = 0;
    let alerted: Vec<u64> = (0..series as u64)
        .filter(|&seed| {
            MachineNoise::any(seed)
                .replay(&[(runs, 1.0)], &mut reruns)
                .is_some()
        })
        .collect();
    let by_kind = [0, 1, 2, 3].map(|kind| alerted.iter().filter(|&&seed| seed % 4 == kind).count());
    println!("false alerts by kind of noise {by_kind:?} in {series} series, for {reruns} re-runs");
    assert!(alerted.len() * 20 <= series);

    for sigma in [0.01, 0.03, 0.05] {
        let delay = |seed| {
            let run = MachineNoise::calm(seed, sigma).replay(&[(30, 1.0), (30, 1.1)], &mut 0);
            run.and_then(|run| run.checked_sub(29))
                .unwrap_or(usize::MAX)
        };
        let mut delays: Vec<usize> = (0..series as u64 / 4).map(delay).collect();
        delays.sort_unstable();
        let [half, most] = [5, 9].map(|tenths| delays[(delays.len() - 1) * tenths / 10]);
        println!("a 10% step at noise {sigma}: half by run {half}, nine in ten by run {most}");
        assert!(half <= if sigma < 0.04 { 2 } else { 10 });
    }
}
