//! Reference values come from SciPy 1.17.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ranksweep_protocol::Better;

use super::constants::ALPHA;
use super::correction::{benjamini_hochberg, smallest_p};
use super::draws::Draws;
use super::ranks::{mann_whitney, outside_interval};
use super::ratio::{Estimate, RatioTest, ratio, ratio_test, run_to_run_noise, shift_test};
use super::summary::{spread, summarize};
use super::verdict::{SMALLEST_EFFECT, Verdict, launches_to_decide, slowdown, verdict};

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!(
        (actual / expected - 1.0).abs() < 1e-8,
        "{actual} is not {expected}"
    );
}

fn scattered(count: u32, offset: f64, modulus: u32) -> Vec<f64> {
    (0..count)
        .map(|i| f64::from(i * 37 % modulus) + offset)
        .collect()
}

fn estimate(low: f64, value: f64, high: f64) -> Estimate {
    Estimate {
        value,
        low: Some(low),
        high: Some(high),
    }
}

/// `mannwhitneyu(method="exact")`.
#[test]
fn p_without_ties_is_exact() {
    assert_close(mann_whitney(&[1.0, 2.0, 3.0], &[4.0, 5.0, 6.0]), 0.1);
    assert_close(
        mann_whitney(&scattered(10, 1.0, 101), &scattered(10, 30.5, 101)),
        0.06301283855463422,
    );
    assert_close(
        mann_whitney(&scattered(4, 1.0, 101), &scattered(9, 40.5, 101)),
        0.019580419580419582,
    );
    let (a, b) = (scattered(60, 1.0, 101), scattered(60, 14.5, 101));
    assert_close(mann_whitney(&a, &b), 0.017672690018664675);
}

/// `mannwhitneyu(method=PermutationMethod(n_resamples=inf))`.
#[test]
fn p_with_ties_is_exact() {
    let cases: [(&[u8], &[u8], f64); 5] = [
        (
            &[1, 2, 2, 3, 3, 3],
            &[3, 3, 4, 4, 5, 2],
            0.10822510822510822,
        ),
        (&[5, 5, 5, 5], &[5, 6, 6, 6, 6, 7, 7], 0.030303030303030304),
        (&[1; 6], &[2; 6], 0.0021645021645021645),
        (
            &[7, 8, 8, 9, 9, 9, 12, 12],
            &[7, 7, 8, 8, 6],
            0.03885003885003885,
        ),
        (&[3; 6], &[3; 6], 1.0),
    ];
    for (a, b, p) in cases {
        let [a, b] = [a, b].map(|side| side.iter().copied().map(f64::from).collect::<Vec<_>>());
        assert_close(mann_whitney(&a, &b), p);
    }
}

/// `mannwhitneyu(method="asymptotic")`.
#[test]
fn p_of_many_launches_is_corrected_for_ties_and_continuity() {
    let (a, b) = (scattered(90, 1.0, 101), scattered(80, 9.5, 101));
    assert_close(mann_whitney(&a, &b), 0.058712186512495775);
    let (a, b) = (scattered(50, 1.0, 7), scattered(40, 2.0, 7));
    assert_close(mann_whitney(&a, &b), 0.030237271852654762);
    assert_close(mann_whitney(&[2.0; 100], &[2.0; 100]), 1.0);
}

/// The ordered ratios at the critical values of SciPy's distribution of U.
#[test]
fn ratios_are_hodges_lehmann() {
    let baseline = [98.4, 101.7, 101.1, 100.9, 100.1, 101.6];
    let actual = ratio(&baseline, &[102.8, 104.5, 103.6, 106.8, 105.1, 104.1]).unwrap();
    assert_close(actual.value, 1.0347068947387625);
    assert_close(actual.low.unwrap(), 1.0196850393700787);
    assert_close(actual.high.unwrap(), 1.0579268292682926);
    let sizes = [(3, 3), (4, 4), (4, 9), (10, 10), (20, 20)];
    let critical = [None, Some(0), Some(4), Some(23), Some(127)];
    assert_eq!(sizes.map(|(n, m)| outside_interval(n, m)), critical);
}

/// `false_discovery_control` and `median_abs_deviation(scale="normal")`.
#[test]
fn correction_and_spread_match_scipy() {
    let adjusted = benjamini_hochberg(&[0.04, 0.001, 0.03, 0.03, 0.5, 0.9, 0.012]);
    let expected = [0.056, 0.007, 0.0525, 0.0525, 0.5833333333333334, 0.9, 0.042];
    for (actual, p) in adjusted.into_iter().zip(expected) {
        assert_close(actual, p);
    }
    assert_close(
        spread(&[1.0, 2.0, 4.0, 7.0, 11.0, 500.0]).unwrap(),
        5.930408874022408,
    );
}

#[test]
fn only_values_above_zero_give_a_ratio() {
    for bad in [&[][..], &[1.0, 0.0], &[-1.0], &[f64::NAN], &[f64::INFINITY]] {
        assert_eq!(ratio_test(bad, &[1.0]), None, "{bad:?}");
        assert_eq!(ratio_test(&[1.0], bad), None, "{bad:?}");
    }
}

#[test]
fn values_of_zero_or_less_are_judged_by_their_shift() {
    for (baseline, candidate, better, expected) in [
        (100.0, 0.0, Better::Higher, Verdict::Slower),
        (100.0, -5.0, Better::Higher, Verdict::Slower),
        (0.0, 100.0, Better::Higher, Verdict::Faster),
        (0.0, 3.0, Better::Lower, Verdict::Slower),
        (0.0, 0.0, Better::Lower, Verdict::Equivalent),
        (-10.0, -8.0, Better::Lower, Verdict::Slower),
        (-10.0, -12.0, Better::Lower, Verdict::Faster),
        (-10.0, -10.01, Better::Higher, Verdict::Equivalent),
    ] {
        let test = shift_test(&[baseline; 6], &[candidate; 6]);
        for test in [test, test.with_drift(0.001)] {
            let actual = verdict(slowdown(test.ratio, better), test.p, 0.05);
            assert_eq!(actual, expected, "{baseline} to {candidate}");
        }
    }
}

#[test]
fn verdicts_need_certainty_and_size() {
    let cases = [
        (estimate(1.02, 1.05, 1.08), 0.01, 0.02, Verdict::Slower),
        (estimate(0.92, 0.95, 0.98), 0.01, 0.02, Verdict::Faster),
        (
            estimate(1.02, 1.05, 1.08),
            0.06,
            0.02,
            Verdict::Inconclusive,
        ),
        (estimate(1.02, 1.05, 1.08), 0.06, 0.10, Verdict::Equivalent),
        (
            estimate(1.005, 1.01, 1.015),
            0.001,
            0.02,
            Verdict::Equivalent,
        ),
        (
            estimate(1.005, 1.01, 1.03),
            0.001,
            0.02,
            Verdict::Inconclusive,
        ),
        (
            Estimate {
                value: 1.0,
                low: None,
                high: None,
            },
            1.0,
            0.02,
            Verdict::Inconclusive,
        ),
    ];
    for (ratio, p, margin, expected) in cases {
        assert_eq!(
            verdict(ratio, p, margin),
            expected,
            "{ratio:?}, p {p}, margin {margin}"
        );
    }
    assert_eq!(
        slowdown(estimate(0.25, 0.5, 0.8), Better::Higher),
        estimate(1.25, 2.0, 4.0)
    );
}

/// The verdicts on 20 points with 3% noise, the first of which takes `factor` times as long.
fn sweep(draws: &mut Draws, launches: usize, factor: f64) -> Vec<Verdict> {
    let mut point = |at| {
        let candidate = draws.timings(launches, if at == 0 { factor } else { 1.0 }, 0.03);
        ratio_test(&draws.timings(launches, 1.0, 0.03), &candidate).unwrap()
    };
    let tests: Vec<RatioTest> = (0..20).map(&mut point).collect();
    let adjusted = benjamini_hochberg(&tests.iter().map(|test| test.p).collect::<Vec<_>>());
    tests
        .iter()
        .zip(adjusted)
        .map(|(test, p)| verdict(test.ratio, p, SMALLEST_EFFECT))
        .collect()
}

fn share(trials: usize, mut succeeds: impl FnMut() -> bool) -> f64 {
    (0..trials).filter(|_| succeeds()).count() as f64 / trials as f64
}

/// The table in `docs/statistics.md`, which is from ten times the sweeps, to three standard errors.
#[test]
fn simulated_sweeps_raise_alarms_at_the_documented_rates() {
    const SWEEPS: usize = 300;
    let mut draws = Draws::seeded(1);
    for (launches, rates) in [
        (6, [0.042, 0.17, 0.76]),
        (10, [0.04, 0.52, 0.999]),
        (20, [0.051, 0.95, 1.0]),
    ] {
        for (factor, expected) in [1.0, 1.05, 1.1].into_iter().zip(rates) {
            let actual = share(SWEEPS, || {
                let verdicts = sweep(&mut draws, launches, factor);
                let is_alarm =
                    |verdict: &Verdict| matches!(verdict, Verdict::Slower | Verdict::Faster);
                if factor > 1.0 {
                    verdicts[0] == Verdict::Slower
                } else {
                    verdicts.iter().any(is_alarm)
                }
            });
            println!("{launches} launches, factor {factor}: {actual:.3}");
            let error = (expected * (1.0 - expected) / SWEEPS as f64).sqrt();
            assert!(
                (actual - expected).abs() <= 3.0 * error,
                "{launches}, {factor}: {actual}"
            );
        }
    }
}

#[test]
fn intervals_hold_the_truth_19_times_in_20() {
    let mut draws = Draws::seeded(2);
    for (launches, trials) in [(6, 2000), (17, 2000), (65, 500)] {
        let of_median = share(trials, || {
            let summary = summarize(&draws.timings(launches, 3.0, 0.5)).unwrap();
            summary
                .interval
                .is_some_and(|(low, high)| (low..=high).contains(&3.0))
        });
        let of_ratio = share(trials, || {
            let sides = [1.0, 3.0].map(|median| draws.timings(launches, median, 0.5));
            let actual = ratio(&sides[0], &sides[1]).unwrap();
            (actual.low.unwrap()..=actual.high.unwrap()).contains(&3.0)
        });
        for actual in [of_median, of_ratio] {
            assert!((0.93..0.98).contains(&actual), "{launches}: {actual}");
        }
    }
}

#[test]
fn history_keeps_drift_from_passing_for_a_difference() {
    let mut draws = Draws::seeded(3);
    for runs in [5, 10, 40] {
        let alarms = share(2000, || {
            let levels = draws.timings(runs + 1, 1.0, 0.05);
            let [earlier, later] = [runs - 1, runs].map(|run| draws.timings(6, levels[run], 0.005));
            let noise = run_to_run_noise(&levels[..runs]).unwrap();
            ratio_test(&earlier, &later).unwrap().with_drift(noise).p <= ALPHA
        });
        assert!((0.02..0.065).contains(&alarms), "{runs} runs: {alarms}");
    }
    assert_eq!(run_to_run_noise(&[1.0, 2.0, 3.0, 4.0]), None);
}

#[test]
fn the_advised_launches_usually_decide() {
    // A 4% difference at 3% noise, as 10 launches would show it.
    let advised = launches_to_decide(estimate(1.011, 1.04, 1.07), 10, 0.02, 20).unwrap();
    let mut draws = Draws::seeded(4);
    let decided = share(100, || {
        sweep(&mut draws, advised as usize, 1.04)[0] == Verdict::Slower
    });
    assert!(
        (0.7..0.95).contains(&decided),
        "{advised} launches: {decided}"
    );
}

#[test]
fn advice_stays_within_what_a_point_may_have() {
    let few = Estimate {
        value: 2.0,
        low: None,
        high: None,
    };
    assert_eq!(launches_to_decide(few, 2, 0.02, 24), Some(7));
    assert_eq!(
        launches_to_decide(estimate(0.5, 1.019, 2.0), 10, 0.02, 1),
        None
    );
    assert_eq!(
        launches_to_decide(estimate(0.99, 1.0, 1.021), 1000, 0.02, 1),
        None
    );
}

/// Few distinct values, so that ties are common.
fn launches() -> impl Strategy<Value = Vec<f64>> {
    prop::collection::vec((1..30u8).prop_map(f64::from), 1..14)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn swapping_sides_inverts_the_ratio_and_keeps_p(a in launches(), b in launches()) {
        let (there, back) = (ratio_test(&a, &b).unwrap(), ratio_test(&b, &a).unwrap());
        assert_close(there.p, back.p);
        let ends = |ratio: Estimate| [ratio.low, Some(ratio.value), ratio.high].into_iter().flatten();
        for (end, inverted) in ends(there.ratio).zip(ends(back.ratio.inverse())) {
            assert_close(end, inverted);
        }
        prop_assert!(ends(there.ratio).is_sorted());
        prop_assert!(there.p <= 1.0 && there.p * 1.000_001 >= smallest_p(a.len() as u32, b.len() as u32).min(1.0));
    }

    #[test]
    fn without_ties_the_interval_agrees_with_the_test(seed: u64, n in 1..15usize, m in 1..15usize) {
        let mut draws = Draws::seeded(seed);
        let test = ratio_test(&draws.timings(n, 1.0, 0.1), &draws.timings(m, 1.1, 0.1)).unwrap();
        let excludes_one = test.ratio.low.zip(test.ratio.high).is_some_and(|(low, high)| low > 1.0 || high < 1.0);
        prop_assert_eq!(excludes_one, test.p <= ALPHA);
    }

    #[test]
    fn correction_keeps_the_order_and_lies_between_none_and_bonferroni(p in prop::collection::vec(0.0..1.0f64, 0..30)) {
        let mut pairs: Vec<(f64, f64)> = p.iter().copied().zip(benjamini_hochberg(&p)).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        prop_assert!(pairs.is_sorted_by_key(|pair| pair.1));
        for (raw, adjusted) in pairs {
            prop_assert!(raw <= adjusted + 1e-12 && adjusted <= (raw * p.len() as f64).min(1.0));
        }
    }
}
