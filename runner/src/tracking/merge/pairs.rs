//! Decides which series of two machines become one.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::base::ids::SeriesId;
use crate::tracking::series::identity::StoredSeries;

/// A series of the machine that goes, and the one that takes its history.
#[derive(Debug, PartialEq)]
pub struct SeriesPair {
    pub from: SeriesId,
    pub into: SeriesId,
}

/// Pairs the series of the machine that goes with those of the one that stays, by the rule that
/// a new measurement follows. Two series of one machine are different things, so no series takes
/// more than one, and the one with the same values has the first claim.
pub fn pairs(going: &[StoredSeries], staying: &[StoredSeries]) -> Vec<SeriesPair> {
    let by_values: HashMap<_, SeriesId> = staying
        .iter()
        .map(|series| (values_key(series), series.id))
        .collect();
    let by_point = staying
        .iter()
        .into_group_map_by(|series| (&series.track, &series.description.point));

    let mut pairs = Vec::new();
    let mut unpaired = Vec::new();
    for series in going {
        match by_values.get(&values_key(series)) {
            Some(&into) => pairs.push(SeriesPair {
                from: series.id,
                into,
            }),
            None => unpaired.push(series),
        }
    }

    // One of the two machines may have last run before a parameter was added.
    let mut taken: HashSet<SeriesId> = pairs.iter().map(|pair| pair.into).collect();
    for series in unpaired {
        let Some(of_same_point) = by_point.get(&(&series.track, &series.description.point)) else {
            continue;
        };
        let free = of_same_point
            .iter()
            .copied()
            .filter(|candidate| !taken.contains(&candidate.id));
        if let Some(partner) = series.description.continued_series(free) {
            taken.insert(partner.id);
            pairs.push(SeriesPair {
                from: series.id,
                into: partner.id,
            });
        }
    }
    pairs
}

/// Gives what no two series of one machine have in common.
fn values_key(series: &StoredSeries) -> impl Eq + std::hash::Hash + '_ {
    (
        &series.track,
        &series.description.identity,
        &series.description.params,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tracking::series::identity::tests::series;

    fn paired(going: &[StoredSeries], staying: &[StoredSeries]) -> Vec<[i64; 2]> {
        pairs(going, staying)
            .iter()
            .map(|pair| [pair.from.0, pair.into.0])
            .collect()
    }

    #[test]
    fn series_with_the_same_values_or_an_added_parameter_become_one() {
        let going = [
            series(1, "a", "n=1"),
            series(2, "b", "n=2"),
            series(3, "c", "n=3"),
        ];
        let staying = [
            series(11, "other key", "n=1"),
            series(12, "b", "n=2 added=0"),
            series(13, "c", "n=9"),
        ];
        assert_eq!(paired(&going, &staying), [[1, 11], [2, 12]]);
    }

    #[test]
    fn tracks_stay_apart() {
        let mut staying = series(11, "a", "n=1");
        staying.track = "other".into();
        assert!(paired(&[series(1, "a", "n=1")], &[staying]).is_empty());
    }

    #[test]
    fn two_series_of_one_machine_never_become_one() {
        let going = [
            series(1, "a", "n=1"),
            series(2, "a", "n=2"),
            series(3, "a", ""),
        ];
        assert_eq!(paired(&going, &[series(11, "a", "")]), [[3, 11]]);
        assert_eq!(paired(&going[..2], &[series(11, "a", "")]), [[1, 11]]);
    }
}
