//! Decides which of a series' changes are worth showing, and which of them still stand.

use super::types::{Headline, Standing};
use crate::base::moment::Moment;
use crate::tracking::changes::PlacedChange;
use crate::tracking::detect::{Change, Direction};

/// A change by less than this factor is minor.
const LEAST_FACTOR: f64 = 1.02;

/// A change is undone once no more than this share of it is left, unless that rest is serious.
const UNDONE_SHARE: f64 = 1.0 / 3.0;

/// A slowdown by this factor matters more than any improvement.
const SERIOUS_FACTOR: f64 = 1.05;

/// What a change to or from zero counts as, since it has no ratio.
const FACTOR_WITHOUT_RATIO: f64 = 2.0;

/// Gives the size of a change as the logarithm of its factor, whichever way it went.
pub fn size(ratio: Option<f64>) -> f64 {
    ratio.unwrap_or(FACTOR_WITHOUT_RATIO).ln().abs()
}

fn is_minor(change: &Change) -> bool {
    let may_be_none = change
        .low
        .zip(change.high)
        .is_some_and(|(low, high)| low <= 1.0 && 1.0 <= high);
    may_be_none || size(change.ratio) < LEAST_FACTOR.ln()
}

/// Says what became of each change. They are the latest of one series, the oldest first, and each
/// has the time of its first observation.
pub fn standings(changes: &[(&Change, Moment)]) -> Vec<Standing> {
    let standing_at = |place: usize| standing(changes[place].0, &changes[place + 1..]);
    (0..changes.len()).map(standing_at).collect()
}

pub fn standings_of_placed(changes: &[PlacedChange]) -> Vec<Standing> {
    let dated: Vec<_> = changes
        .iter()
        .map(|placed| (&placed.change, placed.at))
        .collect();
    standings(&dated)
}

/// What a later change takes back stays taken back: if the level moves on again, that is a change
/// of its own.
fn standing(change: &Change, later: &[(&Change, Moment)]) -> Standing {
    let minor = is_minor(change);
    let mut share = 1.0_f64;
    for &(next, at) in later {
        // A level that drifts between two changes in the same direction undoes nothing.
        if next.direction == change.direction {
            continue;
        }
        share = share.min(share_left(change, next.after));
        if share <= UNDONE_SHARE && share * size(change.ratio) < SERIOUS_FACTOR.ln() {
            return Standing {
                minor,
                undone_at: Some(at),
                remaining: None,
            };
        }
    }
    Standing {
        minor,
        undone_at: None,
        remaining: change.ratio.map(|ratio| ratio.powf(share)),
    }
}

/// Gives how far a level lies along a change: 0 at its old level, and 1 at its new one.
fn share_left(change: &Change, level: f64) -> f64 {
    if change.before > 0.0 && change.after > 0.0 && level > 0.0 {
        (level / change.before).ln() / (change.after / change.before).ln()
    } else {
        (level - change.before) / (change.after - change.before)
    }
}

/// Why a standing change deserves the headline, from the weakest claim to the strongest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    /// It only took back a slowdown.
    Repair,
    Ordinary,
    SeriousSlowdown,
}

/// Chooses the most important of a series' changes that still stand.
pub fn headline(changes: &[PlacedChange]) -> Option<Headline> {
    let standings = standings_of_placed(changes);
    let claim = |placed: &PlacedChange, size_left: f64| match placed.change.direction {
        Direction::Slower if size_left >= SERIOUS_FACTOR.ln() => Claim::SeriousSlowdown,
        Direction::Faster if is_repair(placed, changes, &standings) => Claim::Repair,
        _ => Claim::Ordinary,
    };
    let (placed, standing, ..) = changes
        .iter()
        .zip(&standings)
        .filter(|(_, standing)| !standing.minor && standing.undone_at.is_none())
        .map(|(placed, standing)| {
            let size_left = size(standing.remaining);
            (placed, standing, claim(placed, size_left), size_left)
        })
        .max_by(|left, right| left.2.cmp(&right.2).then(left.3.total_cmp(&right.3)))?;
    Some(Headline {
        at: placed.at,
        experiment: placed.experiment,
        change: placed.change.clone(),
        remaining: standing.remaining,
    })
}

/// Tells whether an improvement undid a slowdown, and went little further than that.
fn is_repair(improvement: &PlacedChange, changes: &[PlacedChange], standings: &[Standing]) -> bool {
    changes.iter().zip(standings).any(|(slowdown, standing)| {
        standing.undone_at == Some(improvement.at)
            && share_left(&slowdown.change, improvement.change.after) >= -UNDONE_SHARE
    })
}
