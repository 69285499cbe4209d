//! Says an explanation in words.

use std::ops::Range;

use itertools::Itertools;

use super::fit::{Agreement, Fit, Timing};
use super::pacemaker::Pacemaker;
use super::ranks::slow_rank;
use super::split::{Sides, is_sure, median};
use crate::base::units::{duration, percent};
use crate::launch::profile::LaunchProfile;
use crate::report::change::change;
use crate::report::explanation_types::{Cause, Explanation, Part, PointsByCause, SlowRank};
use crate::stats::Estimate;

/// A second cause or call is mentioned once it has this share of the first one's points.
const WORTH_MENTIONING: f64 = 0.4;

/// Such a share is the whole. A larger one means that other parts moved the other way.
const ALL_OF_IT: Range<f64> = 0.995..1.05;

/// Counts and sizes within this factor of each other are the same.
const SAME_WITHIN: f64 = 1.05;

/// A host is busy if the ranks get less than this share of their former time on a processor, and
/// are taken off it at least this many times as often.
const BUSY_CPU_SHARE: f64 = 0.85;
const BUSY_SWITCHES: f64 = 3.0;

/// Why the profiles explain nothing.
#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("the {side} was not profiled")]
    NotProfiled { side: &'static str },
    #[error("the {side} has none: {}", .reason.trim_end_matches('.'))]
    NoProfile { side: &'static str, reason: String },
    #[error("the baseline spends no time between `MPI_Init` and `MPI_Finalize`")]
    NoTime,
    #[error("the profiled launches vary too much: more launches would tell")]
    TooNoisy,
    #[error(
        "only {shown} of the {whole} lie between `MPI_Init` and `MPI_Finalize`: \
         look at what happens before and after"
    )]
    MostlyOutside { shown: String, whole: String },
    #[error(
        "the profiled launches are {change} as a whole: more has changed than what `{metric}` covers"
    )]
    MoreChanged { change: String, metric: String },
    #[error(
        "the difference does not show between `MPI_Init` and `MPI_Finalize`: \
         it lies outside, or `{metric}` covers only a small part of the run"
    )]
    NotShown { metric: String },
}

pub fn sentence(timing: Timing, finding: &str) -> String {
    format!("{}: {finding}.", change(timing.slowdown))
}

/// Says how profiles that differ by `added` seconds fail to agree with the timing.
pub fn disagreement(timing: Timing, fit: Fit, added: f64) -> Obstacle {
    let metric = timing.metric.into();
    match fit.agreement {
        Agreement::Short => Obstacle::MostlyOutside {
            shown: duration(added.abs()),
            whole: duration(timing.points().abs() / fit.points_per_second),
        },
        Agreement::Excessive => Obstacle::MoreChanged {
            change: change(1.0 + fit.whole_run),
            metric,
        },
        _ => Obstacle::NotShown { metric },
    }
}

/// Words the leading cause, a second one if it is large, and what is left unexplained.
pub fn finding(
    timing: Timing,
    fit: Fit,
    sides: Sides,
    explanation: &Explanation,
    by_cause: PointsByCause,
) -> String {
    let direction = timing.points().signum();
    let words = Words {
        sides,
        parts: &explanation.parts,
        direction,
    };
    let [first, second, _] = by_cause.ranked(direction);
    let mut shares = words.of_cause(first);
    if is_sure(second.1, direction) && second.1.value / first.1.value >= WORTH_MENTIONING {
        shares.extend(words.of_cause(second).into_iter().take(1));
    }
    let is_diluted = fit.agreement == Agreement::Diluted;
    let whole_points = match is_diluted {
        true => 100.0 * fit.whole_run,
        false => timing.points(),
    };
    let scale = Scale::of(whole_points);
    let clauses = shares.iter().enumerate().map(|(index, (points, place))| {
        let verb = if scale.is_plural(*points) {
            "are"
        } else {
            "is"
        };
        format!("{} {verb} {place}", scale.amount(*points, index == 0))
    });
    let mut clauses = clauses.collect_vec().join("; ") + &words.of_busy_host().unwrap_or_default();
    let named_points: f64 = shares.iter().map(|(points, _)| points).sum();
    if named_points / whole_points >= ALL_OF_IT.end {
        clauses += "; other parts offset some of that";
    }
    if is_diluted {
        let whole_run = format!(
            "the whole run, which is more than `{}` covers",
            timing.metric
        );
        return match scale {
            Scale::Points => {
                let more = percent(fit.whole_run);
                format!("{whole_run}, takes {more} more time, and of that {clauses}")
            }
            Scale::ShareOf(_) => {
                format!(
                    "{whole_run}, is {}, and {clauses}",
                    change(1.0 + fit.whole_run)
                )
            }
        };
    }
    let rest = explanation.unexplained;
    if rest / first.1.value >= WORTH_MENTIONING {
        let verb = if scale.is_plural(rest) { "do" } else { "does" };
        let rest = scale.amount(rest, false);
        return format!("{clauses}; {rest} {verb} not show in the profile");
    }
    clauses
}

/// How a sentence measures the parts of a difference.
#[derive(Clone, Copy)]
enum Scale {
    /// In percentage points, which add up to the figure in "31% slower".
    Points,
    /// As shares of a difference of so many points. After "2.00× faster" or "3.00× slower", points
    /// would refer to nothing.
    ShareOf(f64),
}

impl Scale {
    fn of(whole_points: f64) -> Self {
        match (0.0..100.0).contains(&whole_points) {
            true => Self::Points,
            false => Self::ShareOf(whole_points),
        }
    }

    fn is_plural(self, points: f64) -> bool {
        matches!(self, Self::Points) && number(points.abs()) != "1"
    }

    /// Words an amount. Only the first share in a sentence says what it is a share of.
    fn amount(self, points: f64, is_first: bool) -> String {
        let Self::ShareOf(whole) = self else {
            let noun = if self.is_plural(points) {
                "points"
            } else {
                "point"
            };
            return format!("{} {noun}", number(points.abs()));
        };
        let share = (points / whole).abs();
        let time = if whole > 0.0 {
            "the added time"
        } else {
            "the saved time"
        };
        match is_first {
            false => percent(share),
            true if ALL_OF_IT.contains(&share) => format!("all of {time}"),
            true => format!("{} of {time}", percent(share)),
        }
    }
}

struct Words<'a> {
    sides: Sides<'a>,
    parts: &'a [Part],
    /// 1 if the candidate is slower, and -1 if it is faster.
    direction: f64,
}

impl Words<'_> {
    /// Gives the points of a cause, in one share or two, each with where they are.
    fn of_cause(&self, (cause, points): (Cause, Estimate)) -> Vec<(f64, String)> {
        match cause {
            Cause::Computing => vec![(points.value, self.of_computing())],
            Cause::SlowRank => vec![(points.value, self.of_slow_rank())],
            Cause::Communication => self.of_communication(points.value),
        }
    }

    /// A rank that has lost its processor looks slow in whatever it was doing, also in an MPI call.
    fn of_busy_host(&self) -> Option<String> {
        let ranks = |profile: &LaunchProfile| f64::from(profile.world_size);
        let cpu_share = (self.sides).ratio(|it| it.resources.cpu_time / ranks(it) / it.wall())?;
        // Adding one gives a ratio also against a baseline that had no switch at all.
        let switches = (self.sides).ratio(|it| 1.0 + it.resources.involuntary_switches as f64)?;
        (switches >= BUSY_SWITCHES && cpu_share < BUSY_CPU_SHARE).then(|| {
            let often = times_as(switches, "often");
            format!(", on a busy host that took the processors away {often}")
        })
    }

    fn of_computing(&self) -> String {
        let instructions = self.sides.ratio(|it| {
            it.counters.unwrap_or_default().instructions as f64 / f64::from(it.world_size)
        });
        let place = "in computing, not in MPI";
        match instructions.filter(|&ratio| differs(ratio)) {
            Some(ratio) => format!("{place}, with {} instructions", times_as(ratio, "many")),
            None => place.into(),
        }
    }

    fn of_slow_rank(&self) -> String {
        let is_slower = self.direction > 0.0;
        let pacemaker = self.sides.pacemaker;
        let slow = slow_rank(pacemaker, self.sides.slower(self.direction));
        let who = slow.name();
        let calls = self.calls_of(Cause::SlowRank);
        let place = calls.first().map(|call| format!(" in `{}`", call.name));
        let place = place.unwrap_or_default();
        let own = duration(slow.computing);
        let usual = match pacemaker {
            Pacemaker::Busiest => format!("the others' {}", duration(slow.others_computing)),
            // It may still compute less than others do, so it is held against itself.
            Pacemaker::Rank(_) => {
                let faster = self.sides.slower(-self.direction);
                let seconds = median(faster, |profile| pacemaker.computing(profile));
                let side = if is_slower { "baseline" } else { "candidate" };
                format!("{} in the {side}", duration(seconds))
            }
        };
        if is_slower {
            format!("spent waiting{place} for {who}, which computes for {own} against {usual}")
        } else {
            format!(
                "no longer spent waiting{place} for {who}, \
                 which in the baseline computes for {own} against {usual}"
            )
        }
    }

    fn calls_of(&self, cause: Cause) -> Vec<&Part> {
        self.sides.ranked_calls(self.parts, cause, self.direction)
    }

    /// A call's time holds waiting too, so no call is given more than the `points` of communication.
    fn of_communication(&self, points: f64) -> Vec<(f64, String)> {
        let calls = self.calls_of(Cause::Communication);
        let Some(first) = calls.first() else {
            return vec![(points, "spread over many MPI calls".into())];
        };
        let of_first = first.points.value.abs().min(points.abs());
        let mut shares = vec![of_first];
        if let Some(second) = calls.get(1) {
            let of_second = second.points.value.abs().min(points.abs() - of_first);
            if is_sure(second.points, self.direction) && of_second / of_first >= WORTH_MENTIONING {
                shares.push(of_second);
            }
        }
        let (named, unnamed) = calls.split_at(shares.len());
        let places = named.iter().map(|call| self.of_call(call, unnamed));
        shares.into_iter().zip(places).collect()
    }

    /// `unnamed` are the calls that move the time too, and get no share in the sentence.
    fn of_call(&self, call: &Part, unnamed: &[&Part]) -> String {
        let place = format!("in `{}`", call.name);
        if call.count_ratio.is_none() {
            let is_new = call.candidate > call.baseline;
            let side = if is_new { "baseline" } else { "candidate" };
            return format!("{place}, which the {side} does not call");
        }
        if let Some((_, traffic)) = self.traffic_of(&call.name) {
            return format!("{place}, which {traffic}");
        }
        // A wait takes the time of the messages that other calls start.
        let completes_others = call.name.starts_with("MPI_Wait") || is_polling(&call.name);
        let starters = self.sides.calls().filter(|name| name.starts_with("MPI_I"));
        let changed = starters.filter_map(|name| Some((name, self.traffic_of(name)?)));
        let most_changed = changed.max_by(|(_, (a, _)), (_, (b, _))| a.total_cmp(b));
        if let Some((name, (_, traffic))) = most_changed.filter(|_| completes_others) {
            return format!("{place}, and `{name}` {traffic}");
        }
        let long = times_as(call.candidate / call.baseline, "long");
        // While a few ranks exchange more messages, all the others wait for them in another call.
        let mut sure = (unnamed.iter()).filter(|other| is_sure(other.points, self.direction));
        match sure.find_map(|other| Some((&other.name, self.traffic_of(&other.name)?))) {
            Some((name, (_, traffic))) => {
                format!("{place}, which takes {long}, while `{name}` {traffic}")
            }
            None => format!("{place}, which takes {long}"),
        }
    }

    /// Says how a call's count or bytes moved the way that the time did, and by what factor.
    fn traffic_of(&self, name: &str) -> Option<(f64, String)> {
        let factor = |ratio: f64| ratio.powf(self.direction);
        let has_moved = |ratio: &f64| factor(*ratio) > SAME_WITHIN;
        let count = self.sides.count_ratio(name).filter(has_moved);
        if let Some(count) = count.filter(|_| !is_polling(name)) {
            let often = times_as(count, "often");
            return Some((factor(count), format!("is called {often}")));
        }
        let bytes = self.sides.bytes_ratio(name).filter(has_moved)?;
        let many = times_as(bytes, "many");
        Some((factor(bytes), format!("moves {many} bytes")))
    }
}

impl SlowRank {
    pub(super) fn name(&self) -> String {
        match (self.rank, &self.host) {
            (Some(rank), Some(host)) => format!("rank {rank} on {host}"),
            (Some(rank), None) => format!("rank {rank}, on whichever host"),
            (None, Some(host)) => format!("one rank or another on {host}"),
            (None, None) => "a different rank from launch to launch".into(),
        }
    }
}

/// The count of such a call is an effect of waiting, and never its cause.
fn is_polling(name: &str) -> bool {
    name.starts_with("MPI_Test") || ["MPI_Iprobe", "MPI_Improbe", "MPI_Win_test"].contains(&name)
}

fn differs(ratio: f64) -> bool {
    ratio.max(ratio.recip()) > SAME_WITHIN
}

/// Words a ratio: `4 times as often`, `1.3 times as long`, `25% as many`.
pub fn times_as(ratio: f64, adjective: &str) -> String {
    if ratio < 1.0 {
        format!("{} as {adjective}", percent(ratio))
    } else {
        format!("{} times as {adjective}", number(ratio))
    }
}

/// Writes a whole number, or one decimal below ten.
fn number(value: f64) -> String {
    let decimals = usize::from(value < 9.95);
    let digits = format!("{value:.decimals$}");
    digits.strip_suffix(".0").unwrap_or(&digits).into()
}
