//! Says where the time goes as a scaling study grows.

use super::pacemaker::Pacemaker;
use super::ranks::slow_rank;
use super::split::{Sides, time_in};
use super::wording::times_as;
use crate::base::units::{count, percent};
use crate::launch::profile::{LaunchProfile, Profiles};

/// A share of the time below this is not looked into.
const NOTABLE_SHARE: f64 = 0.05;

/// Computing that takes this many times its ideal is mentioned.
const NOTABLE_EXCESS: f64 = 1.15;

/// Words the profile of a point on a curve, against that of the curve's `base`.
///
/// With perfect scaling, a rank would compute for `ideal_share` of the time of the base's.
/// `None` if the point was not profiled.
pub fn explain_scaling(base: &Profiles, point: &Profiles, ideal_share: f64) -> Option<String> {
    let profiles = point.launches.as_slice();
    // The shares are those of the launch that the point's `profile` shows.
    let Some(typical) = point.typical() else {
        let reason = point.reason.as_ref()?.trim_end_matches('.');
        return Some(format!("It has no profile to explain that: {reason}."));
    };
    let ranks = |profile: &LaunchProfile| count(profile.world_size as usize, "rank", "ranks");
    let share = typical.mpi_share();
    let mut sentence = format!("At {}, {} is MPI", ranks(typical), percent(share));

    let sides = Sides::new(&base.launches, profiles).filter(|_| base != point);
    if let Some(start) = sides.and(base.typical()) {
        let of_base = percent(start.mpi_share());
        sentence += &format!(", against {of_base} at {}", ranks(start));
    }
    if share >= NOTABLE_SHARE {
        sentence += &of_mpi(typical, profiles).unwrap_or_default();
    }
    sentence.push('.');

    let computing = sides.and_then(|sides| sides.ratio(|profile| profile.other.mean));
    let excess = computing.map(|ratio| ratio / ideal_share);
    if let Some(excess) = excess.filter(|&excess| excess >= NOTABLE_EXCESS) {
        let long = times_as(excess, "long");
        sentence += &format!(" Computing takes {long} as with perfect scaling.");
    }
    Some(sentence)
}

/// Names the longest call, and the slow rank if waiting for it is most of MPI's share.
fn of_mpi(typical: &LaunchProfile, profiles: &[LaunchProfile]) -> Option<String> {
    let name = &typical.calls.first()?.name;
    let of_call = time_in(typical, name) / typical.wall();
    let mut words = format!(": {} of the time is in `{name}`", percent(of_call));

    let waiting = (typical.other.most - typical.other.mean) / typical.wall();
    if waiting > typical.mpi_share() / 2.0 {
        let who = slow_rank(Pacemaker::Busiest, profiles).name();
        words += &format!(", and {} is spent waiting for {who}", percent(waiting));
    }
    Some(words)
}
