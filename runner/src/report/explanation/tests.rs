//! The decisions, on seeded profiles of a program that computes and then calls `MPI_Allreduce`.

use itertools::Itertools;

use super::diagnose::diagnose;
use super::explain_scaling;
use super::fit::Timing;
use crate::launch::profile::{CallTotals, Extent, LaunchProfile, Profiles, RankTimes};
use crate::report::explanation_types::{Cause, Explanation};
use crate::stats::draws::Draws;

#[derive(Clone, Copy)]
struct Model {
    ranks: u32,
    computing: f64,
    /// A rank, and the seconds that it computes more.
    slow: (u32, f64),
    calls: u64,
    call_seconds: f64,
}

/// It takes one second.
const SOUND: Model = Model {
    ranks: 8,
    computing: 0.9,
    slow: (0, 0.0),
    calls: 1000,
    call_seconds: 1e-4,
};

impl Model {
    fn with(mut self, edit: impl FnOnce(&mut Self)) -> Self {
        edit(&mut self);
        self
    }

    fn launch(self, draws: &mut Draws, noise: f64) -> LaunchProfile {
        let pace = draws.timings(1, self.computing, noise)[0];
        let mut others = draws.timings(self.ranks as usize, pace, noise / 3.0);
        others[self.slow.0 as usize] += self.slow.1;
        let own = draws.timings(1, self.calls as f64 * self.call_seconds, noise)[0];
        let wall = others.iter().copied().fold(0.0, f64::max) + own;
        let in_mpi = others.iter().map(|other| wall - other).collect_vec();
        let times_of = |rank: u32| RankTimes {
            rank,
            host: format!("node{}", rank / 4),
            mpi: in_mpi[rank as usize],
            other: others[rank as usize],
        };
        LaunchProfile {
            world_size: self.ranks,
            mpi: extent(&in_mpi),
            other: extent(&others),
            calls: vec![CallTotals {
                name: "MPI_Allreduce".into(),
                count: self.calls * u64::from(self.ranks),
                time: in_mpi.iter().sum(),
                bytes: 8 * self.calls * u64::from(self.ranks),
                time_on_busiest_rank: own,
            }],
            ranks: (0..self.ranks).map(times_of).collect(),
            ..LaunchProfile::default()
        }
    }

    fn profiles(self, draws: &mut Draws, launches: usize, noise: f64) -> Profiles {
        Profiles {
            launches: (0..launches).map(|_| self.launch(draws, noise)).collect(),
            reason: None,
        }
    }

    fn exact_profiles(self) -> Profiles {
        self.profiles(&mut Draws::seeded(0), 5, 0.0)
    }
}

fn extent(values: &[f64]) -> Extent {
    let (least, most) = values.iter().copied().minmax().into_option().unwrap();
    Extent {
        least,
        median: crate::stats::median(values).unwrap(),
        mean: values.iter().sum::<f64>() / values.len() as f64,
        most,
    }
}

fn timing(slowdown: f64, baseline_seconds: Option<f64>) -> Timing<'static> {
    Timing {
        metric: "time",
        slowdown,
        baseline_seconds,
    }
}

fn exactly(candidate: Model, timing: Timing) -> Explanation {
    diagnose(timing, &SOUND.exact_profiles(), &candidate.exact_profiles())
}

#[test]
fn each_fault_is_named_in_at_least_19_of_20_noisy_tries() {
    const TRIES: usize = 100;
    let mut draws = Draws::seeded(19);
    for (ranks, launches) in [(2, 3), (2, 10), (8, 5), (64, 5)] {
        let sound = SOUND.with(|it| it.ranks = ranks);
        for (cause, faulty) in [
            (Cause::Computing, sound.with(|it| it.computing += 0.3)),
            (Cause::SlowRank, sound.with(|it| it.slow = (1, 0.3))),
            (Cause::Communication, sound.with(|it| it.calls *= 4)),
        ] {
            let is_named = |_: &usize| {
                let baseline = sound.profiles(&mut draws, launches, 0.03);
                let candidate = faulty.profiles(&mut draws, launches, 0.03);
                let explanation = diagnose(timing(1.3, Some(1.0)), &baseline, &candidate);
                let rank = explanation.slow_rank.and_then(|slow| slow.rank);
                explanation.cause == Some(cause) && rank == (cause == Cause::SlowRank).then_some(1)
            };
            let named = (0..TRIES).filter(is_named).count();
            assert!(named >= 95, "{cause:?} at {ranks} ranks: {named}");
        }
    }
}

#[test]
fn profiles_that_differ_only_by_noise_seldom_name_a_cause() {
    let mut draws = Draws::seeded(20);
    let names_one = |_: &u32| {
        let [baseline, candidate] = [(); 2].map(|()| SOUND.profiles(&mut draws, 5, 0.05));
        let explanation = diagnose(timing(1.1, None), &baseline, &candidate);
        explanation.cause.is_some()
    };
    let named = (0..400).filter(names_one).count();
    assert!(named <= 20, "{named}");
}

#[test]
fn intervals_cover_the_true_part() {
    let mut draws = Draws::seeded(21);
    for launches in [2, 3, 6] {
        let covers = |_: &u32| {
            let baseline = SOUND.profiles(&mut draws, launches, 0.03);
            let candidate =
                (SOUND.with(|it| it.computing += 0.3)).profiles(&mut draws, launches, 0.03);
            let points = diagnose(timing(1.5, Some(1.0)), &baseline, &candidate).parts[0].points;
            (points.low.unwrap()..points.high.unwrap()).contains(&30.0)
        };
        let covered = (0..400).filter(covers).count();
        assert!(covered >= 368, "{launches} launches: {covered}");
    }
}

#[test]
fn the_sentence_tells_the_causes_apart() {
    let slower = timing(1.3, Some(1.0));
    for (candidate, finding) in [
        (
            SOUND.with(|it| it.calls *= 4),
            "30 points are in `MPI_Allreduce`, which is called 4 times as often",
        ),
        (
            SOUND.with(|it| it.call_seconds *= 4.0),
            "30 points are in `MPI_Allreduce`, which takes 4 times as long",
        ),
        (
            SOUND.with(|it| it.computing += 0.3),
            "30 points are in computing, not in MPI",
        ),
        (
            SOUND.with(|it| it.slow = (5, 0.3)),
            "30 points are spent waiting in `MPI_Allreduce` for rank 5 on node1, \
             which computes for 1.2 s against the others' 900 ms",
        ),
        (
            SOUND.with(|it| (it.computing, it.calls) = (1.1, 2000)),
            "20 points are in computing, not in MPI; \
             10 points are in `MPI_Allreduce`, which is called 2 times as often",
        ),
    ] {
        let explanation = exactly(candidate, slower);
        assert_eq!(explanation.sentence, format!("30% slower: {finding}."));
        let parts = explanation.parts.iter().map(|part| part.points.value);
        assert!((parts.sum::<f64>() - 30.0).abs() < 1e-6);
    }
    let faster = exactly(SOUND.with(|it| it.computing = 0.4), timing(0.5, None));
    assert_eq!(
        faster.sentence,
        "2.00× faster: 50 of the 50 points that it saves are in computing, not in MPI."
    );
}

#[test]
fn a_metric_is_explained_only_as_far_as_the_profile_covers_it() {
    let busier = SOUND.with(|it| it.computing += 0.3);
    for (timing, has_cause, words) in [
        // The time of a solver, which is half of the run.
        (timing(1.6, Some(0.5)), true, "60 points are in computing"),
        // The time of one step, and a rate.
        (timing(1.3, Some(1e-3)), true, "30 points are in computing"),
        (timing(1.9, None), true, "the whole run, which is more than"),
        // A wall time, with more and more of the difference before `MPI_Init`.
        (timing(1.25, Some(2.0)), true, "10 points do not show"),
        (timing(1.5, Some(2.0)), false, "only 300 ms of the 1 s"),
        (timing(5.0, Some(2.0)), false, "does not show between"),
        (timing(1.05, Some(0.5)), false, "more has changed than"),
        (timing(0.7, Some(1.0)), false, "does not show between"),
    ] {
        let Explanation { cause, finding, .. } = exactly(busier, timing);
        assert!(finding.contains(words), "{timing:?}: {finding}");
        assert_eq!(cause.is_some(), has_cause, "{finding}");
        assert_eq!(finding.contains("explains nothing"), !has_cause);
    }
}

#[test]
fn a_side_without_a_profile_gives_its_reason() {
    let of_static = Profiles {
        launches: Vec::new(),
        reason: Some("it is linked statically".into()),
    };
    let explanation = diagnose(timing(1.3, None), &SOUND.exact_profiles(), &of_static);
    assert_eq!(
        explanation.finding,
        "the profile explains nothing, since the candidate has none: it is linked statically"
    );
    assert!(explanation.parts.is_empty());
}

#[test]
fn a_slow_rank_is_named_only_as_far_as_the_launches_agree() {
    let named = |ranks: [u32; 4]| {
        let launch =
            |rank| (SOUND.with(|it| it.slow = (rank, 0.3))).launch(&mut Draws::seeded(0), 0.0);
        let candidate = Profiles {
            launches: ranks.map(launch).into(),
            reason: None,
        };
        let explanation = diagnose(timing(1.3, None), &SOUND.exact_profiles(), &candidate);
        explanation.slow_rank.unwrap().name()
    };
    assert_eq!(named([6, 6, 0, 6]), "rank 6 on node1");
    assert_eq!(named([4, 5, 6, 7]), "one rank or another on node1");
    assert_eq!(
        named([0, 1, 6, 7]),
        "a different rank from launch to launch"
    );
}

#[test]
fn a_scaling_study_gets_the_share_of_mpi_and_what_else_does_not_scale() {
    let wide = SOUND.with(|it| (it.ranks, it.computing) = (64, 0.15));
    let explain =
        |point: Model| explain_scaling(&SOUND.exact_profiles(), &point.exact_profiles(), 0.125);
    assert_eq!(
        explain(wide).unwrap(),
        "At 64 ranks, 40% is MPI, against 10% at 8 ranks: 40% of the time is in `MPI_Allreduce`. \
         Computing takes 1.3 times as long as with perfect scaling."
    );
    let uneven = explain(wide.with(|it| it.slow = (9, 0.5))).unwrap();
    assert!(uneven.contains("waiting for rank 9 on node2"), "{uneven}");
    assert_eq!(
        explain_scaling(&Profiles::default(), &Profiles::default(), 1.0),
        None
    );
}
