//! Corrects the detector's changes by what re-runs have shown.
//!
//! The detector sees runs alone, so it takes a level of one or two runs for strays, and may take
//! the newest run for a level. Re-runs tell which is which. Without any, nothing is corrected.

use itertools::Itertools;

use super::change::Change;
use super::confirm::{
    FEWEST_VALUES, MOST_RERUNS, TO_CONFIRM, TO_STAY_OPEN, evidence, is_repeated, is_worth_an_alert,
};
use super::history::{SHORTEST, change_places};
use super::prune::SHORTEST_LEVEL;
use super::runs::{Runs, all_values, count_reruns, level_before};
use super::values::scaled;

/// Re-runs that proved a change can be overruled by this many runs of its level.
const TO_OVERRULE: usize = 10;

impl Runs {
    /// Finds the changes, the oldest first. Each `index` is that of a run.
    pub fn changes(&self) -> Vec<Change> {
        let mut places = change_places(&scaled(&self.values(), self.better));
        let added = self.add_proven(&mut places);
        for start in places.clone() {
            let place = places.partition_point(|&place| place < start);
            let with_neighbours = &places[place.saturating_sub(1)..places.len().min(place + 2)];
            let is_by_added = with_neighbours.iter().any(|place| added.contains(place));
            if self.is_refuted(&places, start, is_by_added) {
                places.remove(place);
            }
        }
        let change_at = |&start: &usize| self.change_at(&places, start);
        places.iter().map(change_at).collect()
    }

    /// Adds the places that re-runs prove and the detector lacks, and gives those.
    fn add_proven(&self, places: &mut Vec<usize>) -> Vec<usize> {
        let mut added = Vec::new();
        for start in SHORTEST - 1..self.logs.len() {
            let Err(place) = places.binary_search(&start) else {
                continue;
            };
            // The detector is blind to the end of a level that only re-runs made long enough.
            let before = &self.logs[level_before(places, start)];
            let may_end_short_level = before.len() < SHORTEST_LEVEL && count_reruns(before) > 0;
            let was_run_again = !self.logs[start].reruns.is_empty();
            if (was_run_again || may_end_short_level) && self.passes_trial(places, start) {
                places.insert(place, start);
                added.push(start);
            }
        }
        added
    }

    /// Tells whether the first few values from `start` on proved a step, as they came in.
    fn passes_trial(&self, places: &[usize], start: usize) -> bool {
        if self.values_before(places, start) < FEWEST_VALUES {
            return false;
        }
        let before = self.old_level(places, start);
        let after = all_values(self.new_level(places, start));
        (FEWEST_VALUES..=after.len().min(1 + MOST_RERUNS))
            .map(|count| &after[..count])
            .any(|trial| is_repeated(&before, trial) && evidence(&before, trial) >= TO_CONFIRM)
    }

    /// Tells whether re-runs speak against the change at `start`. One that `is_by_added`, a place
    /// that they proved, may be no more than the detector's less exact guess at that place.
    fn is_refuted(&self, places: &[usize], start: usize, is_by_added: bool) -> bool {
        let level = self.new_level(places, start);
        let reruns = count_reruns(level);
        if reruns == 0 && !is_by_added {
            return false;
        }
        let before = self.old_level(places, start);
        let of_runs = level.iter().map(|run| run.value).collect_vec();
        // Re-runs are too few to speak of a step that is too small for an alert.
        if !is_by_added && !is_worth_an_alert(&before, &of_runs) {
            return false;
        }
        let has_no_support = evidence(&before, &all_values(level)) < TO_STAY_OPEN;
        if has_no_support && level.len() >= TO_OVERRULE {
            return true;
        }
        let has_used_up_reruns = reruns >= MOST_RERUNS;
        let has_failed =
            has_no_support || (has_used_up_reruns && !self.is_proven_by_odds(places, start));
        has_failed && !self.passes_trial(places, start)
    }
}
