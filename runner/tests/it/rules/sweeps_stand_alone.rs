//! A sweep has the same points, curves and scaling as if it were alone in its file.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use serde_json::Value;

use super::{choices, steps};
use crate::support::{App, Server};

/// It prints [`Problem::time`].
const MODEL: &str = r#"[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] || exit 0
echo >>"$HERE/started"
awk -v n="$1" -v ranks="$2" 'BEGIN { print "time=" n / ranks + ranks }'"#;

/// Every file is planned, and one in this many is also run.
const RUN_EVERY: u64 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Problem {
    n: u64,
    ranks: u64,
}

impl Problem {
    fn of(point: &Value) -> Self {
        Self {
            n: point["params"]["n"].as_u64().unwrap(),
            ranks: point["ranks"].as_u64().unwrap(),
        }
    }

    fn time(self) -> f64 {
        self.n as f64 / self.ranks as f64 + self.ranks as f64
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Study {
    Plain,
    Strong,
    /// The work is derived from the ranks.
    Weak,
    /// The work is zipped with the ranks.
    WeakZipped,
}

struct Sweep {
    study: Study,
    ranks: Vec<u64>,
    /// The values of `n`, unless that follows the ranks.
    sizes: Vec<u64>,
}

/// What a sweep should make of one of its points.
#[derive(Debug, PartialEq)]
struct Member {
    problem: Problem,
    scaling_base: Option<Problem>,
    baseline: Option<Problem>,
}

impl Sweep {
    fn random(random: &mut impl Rng) -> Self {
        let mut some_of = |mut values: Vec<u64>, least| {
            values.shuffle(random);
            values.truncate(random.random_range(least..=values.len()));
            values
        };
        let ranks = some_of(vec![1, 2, 4], 2);
        let sizes = some_of(vec![1, 2, 4], 1);
        let studies = [Study::Plain, Study::Strong, Study::Weak, Study::WeakZipped];
        let study = studies[random.random_range(0..studies.len())];
        Self {
            study,
            ranks,
            sizes,
        }
    }

    fn is_weak(&self) -> bool {
        matches!(self.study, Study::Weak | Study::WeakZipped)
    }

    fn toml(&self) -> String {
        let Self { ranks, sizes, .. } = self;
        let keys = match self.study {
            Study::Plain => format!("ranks = {ranks:?}\nn = {sizes:?}"),
            Study::Strong => format!("ranks = {ranks:?}\nn = {sizes:?}\nscaling = 'strong'"),
            Study::Weak => format!("ranks = {ranks:?}\nderive.n = 'ranks'\nscaling = 'weak'"),
            Study::WeakZipped => {
                format!("zip = {{ ranks = {ranks:?}, n = {ranks:?} }}\nscaling = 'weak'")
            }
        };
        format!("[[sweep]]\nkernel = 'model'\n{keys}\n")
    }

    /// Its points in the order written, with `baseline_ranks` marking the baselines.
    fn members(&self, baseline_ranks: Option<u64>) -> Vec<Member> {
        let fewest_ranks = *self.ranks.iter().min().unwrap();
        let sizes = if self.is_weak() {
            &self.sizes[..1]
        } else {
            &self.sizes
        };
        let member = |(&ranks, &size): (&u64, &u64)| {
            let on_curve = |ranks| Problem {
                n: if self.is_weak() { ranks } else { size },
                ranks,
            };
            Member {
                problem: on_curve(ranks),
                scaling_base: (self.study != Study::Plain).then(|| on_curve(fewest_ranks)),
                baseline: baseline_ranks
                    .filter(|&marked| marked != ranks)
                    .map(on_curve),
            }
        };
        self.ranks
            .iter()
            .cartesian_product(sizes)
            .map(member)
            .collect()
    }
}

/// The points of a plan or a report that belong to a sweep, in its order, each with the entry of
/// its list `field` that is about this sweep.
fn entries_in<'a>(document: &'a Value, field: &str, sweep: usize) -> Vec<(&'a Value, &'a Value)> {
    let entry_of = |point: &'a Value, field: &str| {
        let mut entries = point[field].as_array().unwrap().iter();
        entries.find(|entry| entry["sweep"] == sweep)
    };
    let points = document["points"].as_array().unwrap().iter();
    points
        .filter(|point| point["sweeps"].as_array().unwrap().contains(&sweep.into()))
        .sorted_by_key(|point| entry_of(point, "memberships").unwrap()["order"].as_u64())
        .map(|point| (point, entry_of(point, field).unwrap()))
        .collect()
}

fn members_in(document: &Value, sweep: usize) -> Vec<Member> {
    let points = document["points"].as_array().unwrap().iter();
    let by_key: HashMap<_, _> = points
        .map(|point| (&point["key"], Problem::of(point)))
        .collect();
    let member = |(point, membership): (&Value, &Value)| Member {
        problem: Problem::of(point),
        scaling_base: by_key.get(&membership["scaling_base"]).copied(),
        baseline: by_key.get(&membership["baseline"]).copied(),
    };
    let memberships = entries_in(document, "memberships", sweep);
    memberships.into_iter().map(member).collect()
}

/// Runs a file, and holds its launches, efficiencies and comparisons against the model.
fn check_results(
    app: &App,
    server: &Server,
    source: &str,
    sweeps: &[Sweep],
    expected: &[Vec<Member>],
) {
    app.write("started", "");
    let report = server.ends(server.submit(source), "passed");
    let all_members = expected.iter().flatten();
    let problems: BTreeSet<_> = all_members.clone().map(|member| member.problem).collect();
    assert_eq!(app.read("started").len(), problems.len(), "{source}");

    for (index, sweep) in sweeps.iter().enumerate() {
        assert_eq!(members_in(&report, index), expected[index], "{source}");
        let entries = entries_in(&report, "by_sweep", index);
        for ((_, figures), member) in entries.into_iter().zip(&expected[index]) {
            let efficiency = member.scaling_base.map(|base| {
                let gain = base.time() / member.problem.time();
                let ideal = member.problem.ranks as f64 / base.ranks as f64;
                if sweep.is_weak() { gain } else { gain / ideal }
            });
            let reported = figures["scaling"]["efficiency"]["value"].as_f64();
            let rounded = |value: Option<f64>| value.map(|value| format!("{value:.6}"));
            assert_eq!(
                rounded(reported),
                rounded(efficiency),
                "{member:?} in\n{source}"
            );
        }
    }
    let pairs: BTreeSet<_> = all_members
        .filter_map(|member| Some((member.problem, member.baseline?)))
        .collect();
    assert_eq!(
        report["comparisons"].as_array().unwrap().len(),
        pairs.len(),
        "{source}"
    );
}

#[test]
fn overlapping_sweeps_are_each_what_they_would_be_alone() {
    let mut random = choices();
    let app = App::new();
    app.program("model", MODEL, "args = ['{n}', '{ranks}']\nparams.n = 1");
    let server = app.serve();
    for step in 0..steps(60) {
        let count = random.random_range(2..=4);
        let sweeps = (0..count).map(|_| Sweep::random(&mut random)).collect_vec();
        // A sweep without the baseline's ranks would borrow another's, which it may.
        let is_in_all = |ranks: &u64| sweeps.iter().all(|sweep| sweep.ranks.contains(ranks));
        let baseline_ranks = [1, 2, 4].into_iter().find(is_in_all);
        let mut ending = "[run]\nlaunches = 1\n".to_owned();
        if let Some(ranks) = baseline_ranks {
            ending += &format!("[compare]\nbaseline.ranks = {ranks}\n");
        }

        let source = sweeps.iter().map(Sweep::toml).join("") + &ending;
        let together = server.ask("POST /check", &source);
        let expected = sweeps
            .iter()
            .map(|sweep| sweep.members(baseline_ranks))
            .collect_vec();
        for (index, sweep) in sweeps.iter().enumerate() {
            let alone = server.ask("POST /check", &(sweep.toml() + &ending));
            assert_eq!(members_in(&alone, 0), expected[index], "{source}");
            assert_eq!(members_in(&together, index), expected[index], "{source}");
        }
        if step % RUN_EVERY == 0 {
            check_results(&app, &server, &source, &sweeps, &expected);
        }
    }
}
