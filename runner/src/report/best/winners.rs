//! Decides each contest from its fresh rounds.
//!
//! The best of several equal medians is the luckiest, so to choose by the fresh rounds would flatter
//! the winner all over again. The leader of the search therefore wins, unless they show it to be
//! slower than another finalist.

use std::collections::HashSet;

use itertools::Itertools;
use ranksweep_protocol::Better;

use super::contest::{Contender, Contest, contests, other_axes};
use super::paste;
use crate::base::state::State;
use crate::experiment::plan::{Outline, Point, RowKey, Search};
use crate::report::results::{MeasuredPoint, Results};
use crate::report::types::{BestReport, MetricReport};
use crate::stats::{self, Estimate, Race, RatioTest, SMALLEST_EFFECT, Verdict};

/// Why a winner has no gain over the defaults.
#[derive(Debug, thiserror::Error)]
enum NoGain {
    #[error("the defaults were not measured")]
    Unmeasured,
    #[error("the defaults failed")]
    Failed,
    #[error("values of zero or less give no ratio")]
    NoRatio,
}

/// Gives the winner of each contest that has one. There are none until all launches have run.
pub fn winners(results: &Results) -> Vec<BestReport> {
    let outline = &results.outline;
    let has_run = matches!(results.state, State::Passed | State::Failed);
    let Some(search) = outline.search.as_deref().filter(|_| has_run) else {
        return Vec::new();
    };
    let leaders = search.progress.leaders.iter();
    let leaders: HashSet<_> = leaders.map(|it| (it.sweep, &it.point)).collect();
    let decide = |contest: &Contest| {
        let mut finalists = contest.contenders();
        finalists.retain(|finalist| finalist.measured.state == State::Passed);
        finalists.sort_by(|a, b| loss(a.metric).total_cmp(&loss(b.metric)));
        let leader = finalists
            .iter()
            .position(|it| leaders.contains(&(contest.sweep, &it.measured.point.key)))?;
        let against_leader = verdicts_against(leader, &finalists);
        let faster = against_leader.iter().position(|it| *it == Verdict::Faster);
        let winner = faster.unwrap_or(leader);
        describe(outline, search, contest, &finalists, winner)
    };
    let contests = contests(outline, &results.points);
    contests.iter().filter_map(decide).collect()
}

/// A figure to order medians by, which is lowest for the best.
fn loss(metric: &MetricReport) -> f64 {
    let median = metric.median.unwrap_or(f64::NAN);
    match metric.better {
        Better::Lower => median,
        Better::Higher => -median,
    }
}

fn test(baseline: &MetricReport, candidate: &MetricReport) -> RatioTest {
    stats::ratio_test(&baseline.values, &candidate.values)
        .unwrap_or_else(|| stats::shift_test(&baseline.values, &candidate.values))
}

/// Says how each finalist stands to the one at `reference`, as `[compare]` would.
///
/// Where the launches are too few for that ever to show a difference, the rule of the search decides.
fn verdicts_against(reference: usize, finalists: &[Contender]) -> Vec<Verdict> {
    let baseline = finalists[reference].metric;
    let others = (0..finalists.len()).filter(|&place| place != reference);
    let others = others.collect_vec();
    let tests = others
        .iter()
        .map(|&it| test(baseline, finalists[it].metric));
    let tests = tests.collect_vec();
    let corrected = stats::benjamini_hochberg(&tests.iter().map(|test| test.p).collect_vec());
    let values = finalists.iter().map(|it| it.metric.values.as_slice());
    let race = Race::of(&values.collect_vec(), baseline.better);

    let mut verdicts = vec![Verdict::Equivalent; finalists.len()];
    for (&place, test, p) in itertools::izip!(&others, tests, corrected) {
        let launches = finalists[place].metric.values.len() as u32;
        verdicts[place] = if stats::can_trip(baseline.values.len() as u32, launches, others.len()) {
            let slowdown = stats::slowdown(test.ratio, baseline.better);
            stats::verdict(slowdown, p, SMALLEST_EFFECT)
        } else if race.is_behind(place, reference) {
            Verdict::Slower
        } else if race.is_behind(reference, place) {
            Verdict::Faster
        } else {
            Verdict::Inconclusive
        };
    }
    verdicts
}

fn describe(
    outline: &Outline,
    search: &Search,
    contest: &Contest,
    finalists: &[Contender],
    winner: usize,
) -> Option<BestReport> {
    let verdicts = verdicts_against(winner, finalists);
    let ties = (0..finalists.len())
        .filter(|&place| place != winner && verdicts[place] != Verdict::Slower)
        .map(|place| finalists[place].measured.point.key.clone());
    let Contender { measured, metric } = finalists[winner];
    let point = &measured.point;
    let sweep = &outline.sweeps[contest.sweep];
    let kernel = outline.kernel(&point.kernel);
    let name = sweep.name.as_ref().unwrap_or(&sweep.kernel);
    let name = (outline.sweeps.len() > 1).then(|| name.clone());
    let other_values = point.describe(kernel, other_axes(sweep));
    let problem = name.into_iter().chain([other_values]).join(" ");
    let value_on = |axis: &String| Some((axis.clone(), point.coordinate(axis)?));
    let values = sweep.searched.iter().filter_map(value_on).collect();

    let defaults = defaults_of(point, contest, &sweep.row_keys);
    let gain = gain_over(defaults, finalists[winner], &contest.metric);
    Some(BestReport {
        point: point.key.clone(),
        ties: ties.collect(),
        sweep: contest.sweep,
        problem: problem.trim().into(),
        label: point.describe(kernel, sweep.searched.iter().map(String::as_str)),
        metric: contest.metric.clone(),
        unit: metric.unit.clone(),
        median: Estimate {
            value: metric.median?,
            low: metric.low,
            high: metric.high,
        },
        defaults: defaults.map(|defaults| defaults.point.key.clone()),
        gain: gain.as_ref().ok().map(|(gain, _)| *gain),
        verdict: gain.as_ref().ok().map(|(_, verdict)| *verdict),
        reason: gain.err().map(|reason| reason.to_string()),
        remark: remark(outline, contest, finalists[winner]),
        settings: paste::settings(point, &values, &sweep.row_keys),
        variant: paste::variant(point, &values),
        flags: paste::flags(point, &values, search),
        values,
    })
}

/// Says why the point with the best median has not won, unless it has.
fn remark(outline: &Outline, contest: &Contest, winner: Contender) -> Option<String> {
    let contenders = contest.contenders().into_iter();
    let ahead = contenders.filter(|other| loss(other.metric) < loss(winner.metric));
    // A finalist comes first, since only its median can be held against the winner's.
    let is_dropped = |other: &Contender| other.measured.state == State::Dropped;
    let other = ahead.min_by(|a, b| {
        let by_median = loss(a.metric).total_cmp(&loss(b.metric));
        is_dropped(a).cmp(&is_dropped(b)).then(by_median)
    })?;
    let point = &other.measured.point;
    let searched = outline.sweeps[contest.sweep].searched.iter();
    let label = point.describe(outline.kernel(&point.kernel), searched.map(String::as_str));
    let cause = if is_dropped(&other) {
        "from earlier rounds, in which the search dropped it for being behind"
    } else {
        "that could be chance, and only a clear lead overturns the search's choice"
    };
    Some(format!(
        "{label} shows a better median than the winner, but {cause}."
    ))
}

/// Finds the member that has the defaults. Of several rows, it is the one with the winner's keys.
fn defaults_of<'a>(
    winner: &Point,
    contest: &Contest<'a>,
    row_keys: &[RowKey],
) -> Option<&'a MeasuredPoint> {
    let planned_key = winner.defaults.as_ref()?;
    let members = contest.members.iter().copied();
    let rows = members.filter(|member| member.point.planned_key() == planned_key);
    let has_same_keys = |row: &&MeasuredPoint| {
        let is_same =
            |key: &RowKey| row.point.params.get(&key.name) == winner.params.get(&key.name);
        row_keys.iter().all(is_same)
    };
    let same_row = rows.clone().find(has_same_keys);
    same_row.or(rows.exactly_one().ok())
}

fn gain_over(
    defaults: Option<&MeasuredPoint>,
    winner: Contender,
    metric_name: &str,
) -> Result<(Estimate, Verdict), NoGain> {
    let measured = match defaults {
        Some(defaults) if defaults.point.key == winner.measured.point.key => {
            return Ok((Estimate::exactly(1.0), Verdict::Equivalent));
        }
        Some(defaults) if defaults.state == State::Passed => defaults,
        Some(defaults) if defaults.state == State::Failed => return Err(NoGain::Failed),
        _ => return Err(NoGain::Unmeasured),
    };
    let metric = measured.metrics.get(metric_name);
    let metric = metric.ok_or(NoGain::Unmeasured)?;
    let ratio = stats::ratio(&metric.values, &winner.metric.values).ok_or(NoGain::NoRatio)?;
    let gain = stats::slowdown(ratio, metric.better).inverse();
    let verdicts = verdicts_against(0, &[Contender { measured, metric }, winner]);
    Ok((gain, verdicts[1]))
}
