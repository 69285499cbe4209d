//! The decisions, on seeded profiles of a program that computes and then calls `MPI_Allreduce`.

use itertools::Itertools;

use super::diagnose::diagnose;
use super::explain_scaling;
use super::fit::Timing;
use super::pacemaker::Pacemaker;
use super::ranks::slow_rank;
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
fn a_cause_that_exceeds_the_difference_is_said_to_be_offset() {
    let more_computing = SOUND.with(|it| it.computing += 0.3);
    let alone = exactly(more_computing, timing(1.3, Some(1.0))).sentence;
    assert!(!alone.contains("offset"), "{alone}");

    let with_faster_calls = more_computing.with(|it| it.call_seconds /= 2.0);
    let offset = exactly(with_faster_calls, timing(1.25, Some(1.0))).sentence;
    assert!(offset.starts_with("25% slower: 30 points"), "{offset}");
    assert!(
        offset.ends_with("; other parts offset some of that."),
        "{offset}"
    );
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
        "2.00× faster: all of the saved time is in computing, not in MPI."
    );
    let much_slower = exactly(SOUND.with(|it| it.computing += 5.0), timing(6.0, None));
    assert_eq!(
        much_slower.sentence,
        "6.00× slower: all of the added time is in computing, not in MPI."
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

/// A stretch of a run of eight ranks: each computes, and then waits in `call` for the slowest.
struct Phase {
    call: &'static str,
    computing: [f64; 8],
    /// What the call takes when nobody waits.
    call_seconds: f64,
}

/// Each rank computes for 0.4 s, and some for `more`.
fn phase(call: &'static str, more: &[(usize, f64)]) -> Phase {
    let mut computing = [0.4; 8];
    for &(rank, seconds) in more {
        computing[rank] += seconds;
    }
    Phase {
        call,
        computing,
        call_seconds: 0.1,
    }
}

fn in_phases(phases: &[Phase]) -> LaunchProfile {
    let waits = |phase: &Phase| {
        let end = extent(&phase.computing).most + phase.call_seconds;
        phase.computing.map(|own| end - own)
    };
    let ranks = (0..8).map(|rank| RankTimes {
        rank: rank as u32,
        host: format!("node{}", rank / 4),
        mpi: phases.iter().map(|phase| waits(phase)[rank]).sum(),
        other: phases.iter().map(|phase| phase.computing[rank]).sum(),
    });
    let ranks = ranks.collect_vec();
    let busiest = (ranks.iter()).position_max_by(|a, b| a.other.total_cmp(&b.other));
    let calls = phases.iter().map(|phase| CallTotals {
        name: phase.call.into(),
        count: 8,
        time: waits(phase).iter().sum(),
        bytes: 64,
        time_on_busiest_rank: waits(phase)[busiest.unwrap()],
    });
    LaunchProfile {
        world_size: 8,
        mpi: extent(&ranks.iter().map(|times| times.mpi).collect_vec()),
        other: extent(&ranks.iter().map(|times| times.other).collect_vec()),
        calls: calls.collect(),
        ranks,
        ..LaunchProfile::default()
    }
}

fn between(baseline: &LaunchProfile, candidate: &LaunchProfile) -> Explanation {
    let timing = timing(candidate.wall() / baseline.wall(), Some(baseline.wall()));
    let [baseline, candidate] = [baseline, candidate].map(|profile| Profiles {
        launches: vec![profile.clone(); 6],
        reason: None,
    });
    diagnose(timing, &baseline, &candidate)
}

#[test]
fn a_slow_rank_is_found_behind_one_that_is_busier_with_other_work() {
    let run = |more_on_5: f64, call_seconds: f64| {
        let solving = Phase {
            call_seconds,
            ..phase("MPI_Allreduce", &[(5, more_on_5)])
        };
        in_phases(&[solving, phase("MPI_Bcast", &[(0, 1.0)])])
    };
    let (sound, uneven) = (run(0.0, 0.1), run(0.6, 0.1));
    assert_eq!(
        between(&sound, &uneven).sentence,
        "30% slower: 30 points are spent waiting in `MPI_Allreduce` for rank 5 on node1, \
         which computes for 1.4 s against 800 ms in the baseline."
    );
    assert_eq!(between(&uneven, &sound).slow_rank.unwrap().rank, Some(5));
    let of_network = between(&sound, &run(0.0, 0.7));
    assert_eq!(of_network.cause, Some(Cause::Communication));
}

#[test]
fn waiting_and_communication_each_get_their_own_call() {
    let sound = in_phases(&[phase("MPI_Allreduce", &[]), phase("MPI_Bcast", &[])]);
    let slow_call = Phase {
        call_seconds: 0.4,
        ..phase("MPI_Bcast", &[])
    };
    let both = in_phases(&[phase("MPI_Allreduce", &[(5, 0.32)]), slow_call]);
    let finding = between(&sound, &both).finding;
    assert!(
        finding.starts_with("32 points are spent waiting in `MPI_Allreduce` for rank 5")
            && finding.contains("; 30 points are in `MPI_Bcast`"),
        "{finding}"
    );
}

#[test]
fn messages_of_a_few_ranks_are_named_though_most_wait_in_another_call() {
    let sound = in_phases(&[phase("MPI_Send", &[]), phase("MPI_Barrier", &[(3, 0.1)])]);
    let mut chatty = sound.clone();
    // Ranks 0 and 1 send for 0.3 s more.
    chatty.mpi.mean += 0.3;
    chatty.calls[0].count *= 4;
    chatty.calls[0].time += 2.0 * 0.3;
    chatty.calls[1].time += 6.0 * 0.3;
    chatty.calls[1].time_on_busiest_rank += 0.3;
    let finding = between(&sound, &chatty).finding;
    assert!(
        finding.ends_with("while `MPI_Send` is called 4 times as often"),
        "{finding}"
    );
}

#[test]
fn a_call_that_takes_longer_on_a_busy_host_is_not_blamed_alone() {
    let with_resources = |model: Model, involuntary_switches| {
        let mut profile = model.launch(&mut Draws::seeded(0), 0.0);
        profile.resources.cpu_time = 8.0;
        profile.resources.involuntary_switches = involuntary_switches;
        profile
    };
    let held_up = SOUND.with(|it| it.call_seconds *= 4.0);
    assert_eq!(
        between(&with_resources(SOUND, 9), &with_resources(held_up, 199)).finding,
        "30 points are in `MPI_Allreduce`, which takes 4 times as long, \
         on a busy host that took the processors away 20 times as often"
    );
}

#[test]
fn a_run_that_moves_the_other_way_is_not_held_against_the_time_of_one_step() {
    let quicker = SOUND.with(|it| it.computing -= 0.1);
    let explanation = exactly(quicker, timing(1.3, Some(1e-6)));
    assert_eq!(explanation.cause, None);
    assert!((explanation.parts[0].points.value + 10.0).abs() < 1e-6);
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
    let by_chance =
        [0, 1, 1, 0, 1, 1].map(|rank| in_phases(&[phase("MPI_Barrier", &[(rank, 1.0)])]));
    assert_eq!(slow_rank(Pacemaker::Busiest, &by_chance).rank, None);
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
    let of_two = Profiles {
        launches: [wide, SOUND]
            .map(|model| model.launch(&mut Draws::seeded(0), 0.0))
            .into(),
        reason: None,
    };
    let as_its_profile = explain_scaling(&of_two, &of_two, 1.0).unwrap();
    assert!(as_its_profile.contains("10% is MPI"), "{as_its_profile}");
    let uneven = explain(wide.with(|it| it.slow = (9, 0.5))).unwrap();
    assert!(uneven.contains("waiting for rank 9 on node2"), "{uneven}");
    assert_eq!(
        explain_scaling(&Profiles::default(), &Profiles::default(), 1.0),
        None
    );
}
