//! Takes a search one step further.

use std::collections::{BTreeSet, HashSet};

use itertools::Itertools;

use super::entrants::entrants;
use crate::base::state::State;
use crate::experiment::plan::{Leader, Outline, Search, SearchProgress};
use crate::report::{Contest, MeasuredPoint, contests};
use crate::stats::Race;

/// After the first round, this many of the best are launched again, which tells the noise.
const FIRST_REPEATS: usize = 8;

/// Fewer launches than this tell too little to choose a leader by.
const LEAST_LAUNCHES: u32 = 2;

/// A contest may cost this many times the launches of its full grid.
const MOST_COST: f64 = 1.2;

/// Rounds to launch, and what is to be stored with them.
#[derive(Debug, PartialEq)]
pub struct SearchStep {
    pub progress: SearchProgress,
    /// The keys of planned points.
    pub points: BTreeSet<String>,
    pub rounds: u32,
}

/// Where an open contest stands.
struct Standing<'a> {
    leader: Leader,
    /// The contenders that are not clearly behind.
    survivors: Vec<&'a MeasuredPoint>,
    /// Those of them of which another launch would tell more.
    to_launch: Vec<&'a MeasuredPoint>,
}

/// Decides on another round of the search, or on its final. `None` once the final has been run.
pub fn next_search_step(
    outline: &Outline,
    search: &Search,
    points: &[MeasuredPoint],
) -> Option<SearchStep> {
    let most_launches = outline.search_launches();
    let mut progress = search.progress.clone();
    forget_failed_leaders(&mut progress, points);
    let leaders: HashSet<_> = progress.leaders.iter().cloned().collect();
    let standings = contests(outline, points)
        .iter()
        .filter(|contest| !has_had_its_final(contest, &leaders))
        .filter_map(|contest| standing(outline, contest))
        .collect_vec();
    let survivors = standings.iter().flat_map(|standing| &standing.survivors);
    let survivors = survivors.copied().collect_vec();
    let entrants = entrants(outline, search, points, &survivors);

    let is_dropped = |key: &&str| !entrants.contains(key) && !progress.finalists.contains_key(*key);
    let all = points.iter().map(|measured| measured.point.planned_key());
    progress.dropped = all.filter(is_dropped).map(String::from).collect();

    let to_launch = standings.iter().flat_map(|standing| &standing.to_launch);
    let to_launch: BTreeSet<String> = to_launch.map(|it| it.point.planned_key().into()).collect();
    // The limit ends a search whose launches never run, as on a host that is skipped.
    if !to_launch.is_empty() && progress.rounds < 2 * most_launches {
        progress.rounds += 1;
        return Some(SearchStep {
            progress,
            points: to_launch,
            rounds: 1,
        });
    }
    if entrants.is_empty() {
        return None;
    }
    progress.rounds = 0;
    let new_leaders = standings.into_iter().map(|standing| standing.leader);
    progress.leaders.extend(new_leaders);
    begin_fresh_rounds(&mut progress, points, &entrants);
    Some(SearchStep {
        progress,
        points: entrants.into_iter().map(String::from).collect(),
        rounds: outline.launches.min,
    })
}

/// Opens the contests again whose leaders have failed, since others were dropped for their sake.
fn forget_failed_leaders(progress: &mut SearchProgress, points: &[MeasuredPoint]) {
    let sound = points.iter().filter(|it| it.state != State::Failed);
    let sound_keys: HashSet<&String> = sound.map(|measured| &measured.point.key).collect();
    let leaders = &mut progress.leaders;
    leaders.retain(|leader| sound_keys.contains(&leader.point));
}

fn has_had_its_final(contest: &Contest, leaders: &HashSet<Leader>) -> bool {
    let mut members = contest.members.iter();
    members.any(|member| leaders.contains(&as_leader(contest, member)))
}

fn as_leader(contest: &Contest, member: &MeasuredPoint) -> Leader {
    Leader {
        sweep: contest.sweep,
        point: member.point.key.clone(),
    }
}

/// `None` for a contest that nobody can win.
fn standing<'a>(outline: &Outline, contest: &Contest<'a>) -> Option<Standing<'a>> {
    let contenders = contest.contenders();
    let better = contenders.first()?.metric.better;
    let values = contenders.iter().map(|it| it.metric.values.as_slice());
    let race = Race::of(&values.collect_vec(), better);
    let ranking = race.ranking();
    let leader = ranking[0];
    let survivors = ranking
        .into_iter()
        .filter(|&place| !race.is_behind(place, leader))
        .map(|place| contenders[place].measured)
        .collect_vec();
    let worth_launching = if survivors.len() == 1 {
        0
    } else if race.is_noise_known() {
        survivors.len()
    } else {
        FIRST_REPEATS
    };
    let most_launches = if can_afford_round(outline, contest, survivors.len()) {
        outline.search_launches()
    } else {
        LEAST_LAUNCHES
    };
    let to_launch = survivors.iter().copied().take(worth_launching);
    let to_launch = to_launch.filter(|survivor| survivor.samples() < most_launches);
    Some(Standing {
        leader: as_leader(contest, contenders[leader].measured),
        to_launch: to_launch.collect(),
        survivors,
    })
}

/// Whether what was dropped so far pays for another round and the final, even if no more is dropped.
fn can_afford_round(outline: &Outline, contest: &Contest, survivors: usize) -> bool {
    let contenders = contest.contenders();
    let final_rounds = f64::from(outline.launches.min);
    let spent: u32 = contenders.iter().map(|it| it.measured.launches).sum();
    let to_come = survivors as f64 * (1.0 + final_rounds);
    let full_grid = contenders.len() as f64 * final_rounds;
    f64::from(spent) + to_come <= MOST_COST * full_grid
}

/// Sets aside all that the entrants have measured so far.
fn begin_fresh_rounds(
    progress: &mut SearchProgress,
    points: &[MeasuredPoint],
    entrants: &BTreeSet<&str>,
) {
    for measured in points {
        let key = measured.point.planned_key();
        if entrants.contains(key) {
            // A row that failed has fewer launches than the others of its table.
            let earlier = progress.finalists.entry(key.into()).or_default();
            *earlier = measured.launches.max(*earlier);
        }
    }
}
