//! Finds the series that differ from a given one in one respect, so that they can be overlaid.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::coordinates::{Coordinates, compare_values};
use super::types::{SeriesName, Sibling, Siblings};
use crate::base::error::Result;
use crate::base::ids::SeriesId;
use crate::tracking::Tracking;

/// Stands for the value of a parameter that a label leaves out.
const DEFAULT_VALUE: &str = "default";

impl Tracking {
    /// Lists a series' siblings along each axis that has any. All have the series' unit.
    pub async fn siblings(&self, id: SeriesId) -> Result<Vec<Siblings>> {
        self.store.series(id).await?;
        Ok(siblings_among(id, &self.store.series_akin_to(id).await?))
    }
}

/// Gives all that sets a series apart, by the names under which a user can choose it.
fn position(series: &SeriesName) -> BTreeMap<String, String> {
    let Coordinates { kernel, axes } = Coordinates::of(&series.label);
    let fixed = [
        ("kernel", kernel),
        ("metric", series.metric.clone()),
        ("machine", series.machine.clone()),
        ("track", series.track.clone()),
    ];
    let mut position = BTreeMap::from(fixed.map(|(axis, value)| (axis.to_owned(), value)));
    for (axis, value) in axes {
        if position.contains_key(&axis) {
            position.insert(format!("parameter {axis}"), value);
        } else {
            position.insert(axis, value);
        }
    }
    position
}

fn siblings_among(id: SeriesId, candidates: &[SeriesName]) -> Vec<Siblings> {
    let Some(own) = candidates.iter().find(|series| series.id == id) else {
        return Vec::new();
    };
    let own_position = position(own);
    let sibling = |id, position: &BTreeMap<String, String>, axis: &str| Sibling {
        id,
        value: position
            .get(axis)
            .map_or(DEFAULT_VALUE, |value| value)
            .into(),
    };
    let mut by_axis = BTreeMap::<String, Vec<Sibling>>::new();
    for candidate in candidates {
        let other_position = position(candidate);
        let differing = own_position
            .keys()
            .chain(other_position.keys())
            .filter(|&axis| own_position.get(axis) != other_position.get(axis));
        if let Ok(axis) = differing.unique().exactly_one() {
            by_axis
                .entry(axis.clone())
                .or_insert_with(|| vec![sibling(id, &own_position, axis)])
                .push(sibling(candidate.id, &other_position, axis));
        }
    }
    let in_order = |(axis, mut series): (String, Vec<Sibling>)| {
        series.sort_by(|left, right| compare_values(&left.value, &right.value));
        Siblings { axis, series }
    };
    by_axis.into_iter().map(in_order).collect()
}
