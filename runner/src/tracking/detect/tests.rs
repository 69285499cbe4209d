use ranksweep_protocol::Better;

use super::*;
use crate::stats::draws::Draws;

/// The noise of a machine, on the log scale.
struct MachineNoise {
    draws: Draws,
    sigma: f64,
}

impl MachineNoise {
    fn calm(seed: u64, sigma: f64) -> Self {
        let draws = Draws::seeded(seed);
        Self { draws, sigma }
    }

    fn run(&mut self, level: f64) -> f64 {
        level * (self.sigma * self.draws.normal()).exp()
    }

    fn history(&mut self, levels: &[(usize, f64)]) -> Vec<Option<f64>> {
        spread_out(levels)
            .into_iter()
            .map(|level| Some(self.run(level)))
            .collect()
    }
}

fn spread_out(levels: &[(usize, f64)]) -> Vec<f64> {
    levels
        .iter()
        .flat_map(|&(runs, level)| std::iter::repeat_n(level, runs))
        .collect()
}

/// Gives runs with these values, of which some were run again.
fn runs_of(values: &[f64], reruns: &[(usize, &[f64])]) -> Runs {
    let run_of = |&value: &f64| Run {
        value,
        reruns: Vec::new(),
    };
    let mut runs: Vec<Run> = values.iter().map(run_of).collect();
    for (index, values) in reruns {
        runs[*index].reruns = values.to_vec();
    }
    Runs::new(runs, Better::Lower)
}

fn places(runs: &Runs) -> Vec<usize> {
    runs.changes().iter().map(|change| change.index).collect()
}

/// Gives the start of the newest level that is shown or suspected.
fn suspect(values: &[f64]) -> Option<usize> {
    let runs = runs_of(values, &[]);
    let places = places(&runs);
    runs.suspect(&places).or(places.last().copied())
}

fn calm_values(seed: u64, sigma: f64, levels: &[(usize, f64)]) -> Vec<f64> {
    let history = MachineNoise::calm(seed, sigma).history(levels);
    history.into_iter().flatten().collect()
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
        assert_eq!(suspect(&values), None);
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
        if let Some(start) = suspect(&values) {
            let runs = runs_of(&values, &[(start, &[1.0; MOST_RERUNS])]);
            let changes = runs.changes();
            assert!(changes.is_sorted_by(|a, b| a.index < b.index), "{values:?}");
        }
    }
}

#[test]
fn reruns_clear_one_slow_run_or_prove_it() {
    let values = calm_values(5, 0.02, &[(12, 1.0), (1, 1.3)]);
    assert_eq!(suspect(&values), Some(12));
    let rerun = |fresh: &[f64]| runs_of(&values, &[(12, fresh)]);

    let cleared = rerun(&[1.0]);
    assert_eq!((places(&cleared), cleared.suspect(&[])), (vec![], None));
    let open = rerun(&[1.3, 1.3]);
    assert_eq!(open.suspect(&[]), Some(12));
    assert!(!open.is_proven(&[12], 12));
    let proven = rerun(&[1.3, 1.3, 1.3]);
    assert_eq!(places(&proven), [12]);
    assert!(proven.is_proven(&[12], 12));
}

#[test]
fn reruns_make_a_level_of_one_run_that_the_detector_takes_for_a_stray() {
    for (slow, seed) in itertools::iproduct!([1.06, 1.3, 0.9], 0..5) {
        let values = calm_values(seed, 0.005, &[(15, 1.0), (1, slow), (12, 1.0)]);
        assert_eq!(places(&runs_of(&values, &[])), [0; 0]);
        let runs = runs_of(&values, &[(15, &[slow; 3])]);
        assert_eq!(places(&runs), [15, 16], "{values:?}");
    }
}

#[test]
fn without_reruns_the_changes_are_those_of_the_detector() {
    for seed in 0..10 {
        let values = calm_values(seed, 0.04, &[(20, 1.0), (4, 1.2), (20, 1.1), (1, 2.0)]);
        let history: Vec<_> = values.iter().copied().map(Some).collect();
        assert_eq!(
            runs_of(&values, &[]).changes(),
            changes(&history, Better::Lower)
        );
    }
}

#[test]
fn a_steady_series_is_suspected_at_its_first_slow_run_however_young() {
    for (runs, seed) in itertools::iproduct!([6, 8, 12, 15, 16, 20], 0..50) {
        let history = MachineNoise::calm(seed, 0.003).history(&[(runs, 1.0), (1, 1.3)]);
        let values: Vec<f64> = history.into_iter().flatten().collect();
        assert_eq!(suspect(&values), Some(runs), "{values:?}");
    }
}
