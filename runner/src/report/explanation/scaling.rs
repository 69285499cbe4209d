//! Says where the time goes as a scaling study grows.

use super::split::{Sides, median, slow_rank, time_in};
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
    let Some(first) = profiles.first() else {
        let reason = point.reason.as_ref()?.trim_end_matches('.');
        return Some(format!("It has no profile to explain that: {reason}."));
    };
    let ranks = |profile: &LaunchProfile| count(profile.world_size as usize, "rank", "ranks");
    let share = median(profiles, LaunchProfile::mpi_share);
    let mut sentence = format!("At {}, {} is MPI", ranks(first), percent(share));

    let sides = Sides::new(&base.launches, profiles).filter(|_| base != point);
    if let Some(sides) = sides {
        let of_base = percent(median(sides.baseline, LaunchProfile::mpi_share));
        sentence += &format!(", against {of_base} at {}", ranks(&sides.baseline[0]));
    }
    if share >= NOTABLE_SHARE {
        sentence += &of_mpi(profiles, share).unwrap_or_default();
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

/// Names the longest call, and the slow rank if waiting for it is most of MPI's `share`.
fn of_mpi(profiles: &[LaunchProfile], share: f64) -> Option<String> {
    let share_of = |name: &str| median(profiles, |it| time_in(it, name) / it.wall());
    let calls = Sides::new(profiles, profiles)?.calls();
    let shares = calls.map(|name| (name, share_of(name)));
    let (name, of_call) = shares.max_by(|(_, a), (_, b)| a.total_cmp(b))?;
    let mut words = format!(": {} of the time is in `{name}`", percent(of_call));

    let waiting = median(profiles, |it| (it.other.most - it.other.mean) / it.wall());
    if waiting > share / 2.0 {
        let who = slow_rank(profiles).name();
        words += &format!(", and {} is spent waiting for {who}", percent(waiting));
    }
    Some(words)
}
