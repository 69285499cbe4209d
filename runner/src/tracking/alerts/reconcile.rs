//! Matches the symptoms that a series has now with the suspicions that are stored about it.

use itertools::{Itertools, iproduct};

use super::kinds::{self, Case, Certainty, Symptom};
use super::suspicion::{StoredSuspicion, Suspicion};
use super::types::{AlertKind, AlertState};
use crate::base::moment::Moment;
use crate::tracking::detect::Change;

/// A level counts as the one that people know of while it is within this share of its step.
const SAME_LEVEL: f64 = 0.75;

/// A suspicion as it has to be now. Its `causes` are still those of the stored one, if any.
pub struct Amendment {
    /// `None` if it is new.
    pub stored: Option<StoredSuspicion>,
    pub suspicion: Suspicion,
}

/// A symptom, with what is needed to recognise it.
struct Sighting {
    suspicion: Suspicion,
    certainty: Certainty,
    /// The time of the last observation before it whose value counts.
    previous_at: Option<Moment>,
    raises_alert: bool,
    is_all_imported: bool,
}

/// Lists the suspicions about a series that are new or have changed. One whose symptom has gone is
/// dismissed, and stands again if that comes back. What was over before `watched_from`, or began
/// with an imported observation, gets no new suspicion.
pub fn reconcile(case: &Case, stored: &[StoredSuspicion], watched_from: Moment) -> Vec<Amendment> {
    let mut sightings = Vec::new();
    for kind in &kinds::ALL {
        let symptoms = (kind.examine)(case).into_iter();
        sightings.extend(symptoms.map(|symptom| sighting(case, kind.name, symptom, watched_from)));
    }
    let matches = best_matches(stored, &sightings);

    let mut amendments = Vec::new();
    for (old, sighting) in stored.iter().zip(&matches) {
        let suspicion = match sighting {
            Some(place) => continued(&old.suspicion, &sightings[*place]),
            None => Suspicion {
                state: AlertState::Dismissed,
                to_repeat: None,
                ..old.suspicion.clone()
            },
        };
        if suspicion != old.suspicion {
            let stored = Some(old.clone());
            amendments.push(Amendment { stored, suspicion });
        }
    }
    for (place, sighting) in sightings.into_iter().enumerate() {
        if sighting.raises_alert && !matches.contains(&Some(place)) {
            amendments.push(Amendment {
                stored: None,
                suspicion: sighting.suspicion,
            });
        }
    }
    amendments
}

fn sighting(case: &Case, kind: AlertKind, symptom: Symptom, watched_from: Moment) -> Sighting {
    let showing = &case.history[symptom.span.clone()];
    let first = &showing[0];
    let last = &showing[showing.len() - 1];
    let previous = case.counted_before(*symptom.span.start());
    let is_proven = symptom.certainty == Certainty::Proven;
    let to_repeat = symptom.to_repeat.filter(|_| !is_proven);
    Sighting {
        suspicion: Suspicion {
            kind,
            state: if is_proven {
                AlertState::Confirmed
            } else {
                AlertState::Provisional
            },
            experiment: first.experiment,
            since: first.at,
            until: last.at,
            previous: previous.map(|observation| observation.experiment),
            causes: Vec::new(),
            change: symptom.change,
            detail: symptom.detail,
            evidence: symptom.evidence as u32,
            to_repeat: to_repeat.map(|place| case.history[place].experiment),
            is_announced: false,
        },
        certainty: symptom.certainty,
        previous_at: previous.map(|observation| observation.at),
        // Until a backfill has closed its gaps, the alert would name the wrong commit.
        raises_alert: symptom.is_news
            && !first.is_filling_in
            && !first.is_imported
            && last.at >= watched_from,
        is_all_imported: showing.iter().all(|observation| observation.is_imported),
    }
}

/// Gives a suspicion the place and the size that its symptom has now.
fn continued(old: &Suspicion, sighting: &Sighting) -> Suspicion {
    let mut suspicion = sighting.suspicion.clone();
    suspicion.causes.clone_from(&old.causes);
    let was_confirmed = old.is_announced || old.state == AlertState::Confirmed;
    if was_confirmed && sighting.certainty == Certainty::Shown {
        suspicion.state = AlertState::Confirmed;
        suspicion.to_repeat = None;
    }
    // What was measured elsewhere is for the service there to announce.
    let is_settled_elsewhere = sighting.is_all_imported && suspicion.state == AlertState::Confirmed;
    suspicion.is_announced = old.is_announced || is_settled_elsewhere;
    if suspicion.is_announced {
        // It no longer matters, and would have every old suspicion rewritten with every run.
        suspicion.evidence = 0;
    }
    suspicion
}

/// Gives for each stored suspicion the place of its sighting. Those that were announced choose
/// first, so that nothing is announced twice, and then the nearest.
fn best_matches(stored: &[StoredSuspicion], sightings: &[Sighting]) -> Vec<Option<usize>> {
    let rank = |&(old, new): &(usize, usize)| {
        let old = &stored[old];
        let seconds = (old.suspicion.since).seconds_since(sightings[new].suspicion.since);
        let microseconds_apart = (seconds.abs() * 1e6) as u64;
        (
            !old.suspicion.is_announced,
            microseconds_apart,
            old.answer.is_none(),
            !old.suspicion.stands(),
            old.alert,
        )
    };
    let pairs = iproduct!(0..stored.len(), 0..sightings.len())
        .filter(|&(old, new)| may_be_the_same(&stored[old], &sightings[new]))
        .sorted_by_key(rank);
    let mut matches = vec![None; stored.len()];
    let mut is_taken = vec![false; sightings.len()];
    for (old, new) in pairs {
        if matches[old].is_none() && !is_taken[new] {
            matches[old] = Some(new);
            is_taken[new] = true;
        }
    }
    matches
}

fn may_be_the_same(stored: &StoredSuspicion, sighting: &Sighting) -> bool {
    let old = &stored.suspicion;
    let new = &sighting.suspicion;
    let changes = old.change.as_ref().zip(new.change.as_ref());
    if old.kind != new.kind || changes.is_some_and(|(old, new)| has_risen(old) != has_risen(new)) {
        return false;
    }
    if old.experiment == new.experiment {
        return true;
    }
    let overlaps = new.since <= old.until && old.since <= new.until;
    // That is so when its first observations were excluded or deleted.
    let takes_its_place = old.since <= new.since && sighting.previous_at < Some(old.since);
    if old.is_announced || stored.answer.is_some() {
        // A worse step must never hide behind one that people have seen.
        let is_same_level = changes.is_none_or(|(old, new)| is_same_level(old, new));
        return is_same_level && (overlaps || takes_its_place);
    }
    let follows_at_once = old.since <= new.since && sighting.previous_at <= Some(old.until);
    overlaps || takes_its_place || (old.stands() && follows_at_once)
}

fn has_risen(change: &Change) -> bool {
    change.after > change.before
}

fn is_same_level(old: &Change, new: &Change) -> bool {
    let moved = new.after - old.after;
    let step = old.after - old.before;
    // Halving twice is as large a step again, though it moves the level by half as much.
    let share = if old.before.min(old.after).min(new.after) > 0.0 {
        (new.after / old.after).ln() / (old.after / old.before).ln()
    } else {
        moved / step
    };
    share.abs() <= SAME_LEVEL
}
