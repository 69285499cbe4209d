//! Finds the rank that holds the others up.

use itertools::Itertools;

use super::pacemaker::Pacemaker;
use super::split::{Sides, is_sure, median};
use crate::launch::profile::LaunchProfile;
use crate::report::explanation_types::SlowRank;

/// The share of launches that must agree on a rank or a host. Of two ranks that are alike, one is
/// the busier in most launches by chance alone.
const AGREEING_SHARE: f64 = 0.75;

/// Communication with less than this share of a difference is not looked into.
const NOTABLE_SHARE: f64 = 0.25;

/// Chooses the pacemaker for a difference in `direction`, which is 1 or -1.
///
/// A rank may be the busiest for work that it does alone, such as writing results, and still
/// wait for another in the rest of the run. That waiting would pass for communication. It is
/// none if some rank's computing has changed by about as much, and its time in MPI has not.
pub fn choose_pacemaker(sides: Sides, direction: f64) -> Pacemaker {
    let communication = |pacemaker| {
        let by_cause = Sides { pacemaker, ..sides }.by_cause(1.0);
        by_cause.communication.value * direction
    };
    let of_busiest = communication(Pacemaker::Busiest);
    if of_busiest < NOTABLE_SHARE * sides.shift(LaunchProfile::wall).value * direction {
        return Pacemaker::Busiest;
    }
    most_changed(sides, direction)
        .filter(|&changed| communication(changed).abs() < of_busiest / 2.0)
        .unwrap_or(Pacemaker::Busiest)
}

/// Says which rank the pacemaker is and where it ran, as far as the launches agree on that.
pub fn slow_rank(pacemaker: Pacemaker, profiles: &[LaunchProfile]) -> SlowRank {
    let found = profiles.iter().filter_map(|profile| match pacemaker {
        Pacemaker::Busiest => (profile.ranks.iter()).max_by(|a, b| a.other.total_cmp(&b.other)),
        Pacemaker::Rank(rank) => profile.listed(rank),
    });
    let launches = profiles.len();
    SlowRank {
        rank: agreed(found.clone().map(|times| times.rank), launches),
        host: agreed(found.map(|times| &times.host), launches).cloned(),
        computing: median(profiles, |profile| pacemaker.computing(profile)),
        others_computing: median(profiles, |profile| pacemaker.others_computing(profile)),
    }
}

/// The rank whose computing moves the furthest in `direction`, if it surely does.
fn most_changed(sides: Sides, direction: f64) -> Option<Pacemaker> {
    let profiles = sides.baseline.iter().chain(sides.candidate);
    if !profiles.map(|profile| profile.world_size).all_equal() {
        return None;
    }
    // Only the faster side may go by an upper bound, which understates the change.
    let slower = sides.slower(direction);
    let always_listed = (slower.first()?.ranks.iter())
        .filter(|times| slower.iter().all(|it| it.listed(times.rank).is_some()));
    let changes = always_listed.map(|times| {
        let rank = Pacemaker::Rank(times.rank);
        (rank, sides.shift(|profile| rank.computing(profile)))
    });
    let (rank, change) =
        changes.max_by(|(_, a), (_, b)| (a.value * direction).total_cmp(&(b.value * direction)))?;
    is_sure(change, direction).then_some(rank)
}

fn agreed<T: Eq + std::hash::Hash>(values: impl Iterator<Item = T>, launches: usize) -> Option<T> {
    let mut counts = values.counts().into_iter();
    let found = counts.find(|&(_, count)| count as f64 >= AGREEING_SHARE * launches as f64);
    found.map(|(value, _)| value)
}
