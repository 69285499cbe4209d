//! Divides the difference between two sets of profiles. All times are seconds of the mean rank.

use itertools::Itertools;

use super::pacemaker::Pacemaker;
use crate::launch::profile::{CallTotals, LaunchProfile};
use crate::report::explanation_types::{Cause, Part, PointsByCause};
use crate::stats::{self, Estimate};

/// The most calls that are parts of their own.
const MOST_CALLS: usize = 5;

/// Each figure takes every pair of profiles. More than this many a side would add only time.
const MOST_PROFILES: usize = 50;

const COMPUTING: &str = "computing";
const OTHER_CALLS: &str = "other MPI calls";

/// The profiles of both sides. Each has at least one.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub baseline: &'a [LaunchProfile],
    pub candidate: &'a [LaunchProfile],
    pub pacemaker: Pacemaker,
}

impl<'a> Sides<'a> {
    pub fn new(baseline: &'a [LaunchProfile], candidate: &'a [LaunchProfile]) -> Option<Self> {
        let first = |profiles: &'a [LaunchProfile]| &profiles[..profiles.len().min(MOST_PROFILES)];
        (!baseline.is_empty() && !candidate.is_empty()).then(|| Self {
            baseline: first(baseline),
            candidate: first(candidate),
            pacemaker: Pacemaker::Busiest,
        })
    }

    /// The candidate if `direction` is 1, and the baseline if it is -1.
    pub fn slower(self, direction: f64) -> &'a [LaunchProfile] {
        if direction > 0.0 {
            self.candidate
        } else {
            self.baseline
        }
    }

    /// How much larger a figure is for the candidate.
    pub fn shift(self, figure: impl Fn(&LaunchProfile) -> f64) -> Estimate {
        let values = |profiles: &[LaunchProfile]| profiles.iter().map(&figure).collect_vec();
        stats::shift(&values(self.baseline), &values(self.candidate))
    }

    /// How many times larger a figure is for the candidate, unless either side has none of it.
    pub fn ratio(self, figure: impl Fn(&LaunchProfile) -> f64) -> Option<f64> {
        let ratio = median(self.candidate, &figure) / median(self.baseline, &figure);
        ratio.is_normal().then_some(ratio)
    }

    /// The name of each call that either side makes.
    pub fn calls(self) -> impl Iterator<Item = &'a str> {
        let profiles = self.baseline.iter().chain(self.candidate);
        let calls = profiles.flat_map(|profile| &profile.calls);
        calls.map(|call| call.name.as_str()).unique()
    }

    /// Splits the difference by cause. A second is worth `points_per_second`.
    ///
    /// A rank that computes for a second more holds up all others for a second, yet raises the
    /// mean's computing by only its own share. Both count towards the slow rank.
    pub fn by_cause(self, points_per_second: f64) -> PointsByCause {
        let points =
            |figure: &dyn Fn(&LaunchProfile) -> f64| self.shift(figure).times(points_per_second);
        let own = |profile: &LaunchProfile| self.pacemaker.computing(profile);
        let others = |profile: &LaunchProfile| self.pacemaker.others_computing(profile);
        PointsByCause {
            computing: points(&others),
            slow_rank: points(&|profile| own(profile) - others(profile)),
            communication: points(&|profile| profile.wall() - own(profile)),
        }
    }

    /// Splits the difference into computing and the calls, of which the weightiest comes first.
    pub fn parts(self, points_per_second: f64) -> Vec<Part> {
        // A call that did not change is still wanted in the bars, if it is large.
        let weight = |name: &&str| {
            let [before, after] = [self.baseline, self.candidate]
                .map(|profiles| median(profiles, |profile| time_in(profile, name)));
            (after - before).abs() + before.max(after) / 10.0
        };
        let weighed = self.calls().map(|name| (weight(&name), name));
        let ranked = weighed.sorted_by(|(a, _), (b, _)| b.total_cmp(a));
        let mut named = ranked.map(|(_, name)| name).collect_vec();
        let others = named.split_off(named.len().min(MOST_CALLS));

        let part = |name: &str, seconds: &dyn Fn(&LaunchProfile) -> f64| Part {
            name: name.into(),
            baseline: median(self.baseline, seconds),
            candidate: median(self.candidate, seconds),
            points: self.shift(seconds).times(points_per_second),
            count_ratio: self.count_ratio(name),
            bytes_ratio: self.bytes_ratio(name),
        };
        let mut parts = vec![part(COMPUTING, &|profile| profile.other.mean)];
        for name in named {
            parts.push(part(name, &|profile| time_in(profile, name)));
        }
        if !others.is_empty() {
            parts.push(part(OTHER_CALLS, &|profile| {
                others.iter().map(|name| time_in(profile, name)).sum()
            }));
        }
        parts
    }

    /// The calls that move the time in `direction`, from the one that has the most of `cause`.
    ///
    /// What a call takes on the busiest rank is communication, and what it takes beyond that on the
    /// others is waiting. A profile has no such figures of any other rank.
    pub fn ranked_calls(self, parts: &[Part], cause: Cause, direction: f64) -> Vec<&Part> {
        let of_cause = |profile: &LaunchProfile, name: &str| {
            let on_busiest = totals_of(profile, name).map_or(0.0, |it| it.time_on_busiest_rank);
            match (self.pacemaker, cause) {
                (Pacemaker::Busiest, Cause::Communication) => on_busiest,
                (Pacemaker::Busiest, Cause::SlowRank) => time_in(profile, name) - on_busiest,
                _ => time_in(profile, name),
            }
        };
        let calls = parts.iter().filter(|part| part.is_one_call());
        let moving = calls.filter(|part| part.points.value * direction > 0.0);
        let reaches = moving.map(|part| {
            let shift = self.shift(|profile| of_cause(profile, &part.name));
            (shift.value * direction, part)
        });
        let ranked = reaches.sorted_by(|(a, _), (b, _)| b.total_cmp(a));
        ranked.map(|(_, part)| part).collect()
    }

    pub fn count_ratio(self, name: &str) -> Option<f64> {
        self.ratio(|profile| per_rank(profile, name, |call| call.count as f64))
    }

    pub fn bytes_ratio(self, name: &str) -> Option<f64> {
        self.ratio(|profile| per_rank(profile, name, |call| call.bytes as f64))
    }
}

impl Part {
    pub fn is_one_call(&self) -> bool {
        self.name != COMPUTING && self.name != OTHER_CALLS
    }
}

impl PointsByCause {
    /// The causes, from the one that moves the time furthest in `direction`, which is 1 or -1.
    pub(super) fn ranked(self, direction: f64) -> [(Cause, Estimate); 3] {
        let mut causes = [
            (Cause::Computing, self.computing),
            (Cause::SlowRank, self.slow_rank),
            (Cause::Communication, self.communication),
        ];
        causes.sort_by(|(_, a), (_, b)| (b.value * direction).total_cmp(&(a.value * direction)));
        causes
    }
}

/// Whether a figure lies on the side of zero that `direction` gives, with all of its interval.
pub fn is_sure(estimate: Estimate, direction: f64) -> bool {
    let ends = [Some(estimate.value), estimate.low, estimate.high];
    ends.into_iter().flatten().all(|end| end * direction > 0.0)
}

/// The median of a figure over some profiles, of which there must be one.
pub fn median(profiles: &[LaunchProfile], figure: impl Fn(&LaunchProfile) -> f64) -> f64 {
    stats::median(&profiles.iter().map(figure).collect_vec()).unwrap_or_default()
}

pub fn time_in(profile: &LaunchProfile, name: &str) -> f64 {
    per_rank(profile, name, |call| call.time)
}

fn per_rank(profile: &LaunchProfile, name: &str, total: impl Fn(&CallTotals) -> f64) -> f64 {
    totals_of(profile, name).map_or(0.0, total) / f64::from(profile.world_size.max(1))
}

fn totals_of<'a>(profile: &'a LaunchProfile, name: &str) -> Option<&'a CallTotals> {
    profile.calls.iter().find(|call| call.name == name)
}
