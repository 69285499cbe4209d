//! Finds the rows and metrics that one host or variant lacks, although its peers have them.
//!
//! Only its output says which rows a launch has. A host whose table stops early has no point for
//! the rest, and would otherwise meet every requirement on them by saying nothing.

use std::collections::HashMap;

use itertools::Itertools;

use super::results::{MeasuredPoint, Results};
use crate::base::state::State;
use crate::experiment::plan::Point;

/// The points that one launch measures, by their parameters.
type Launched<'a> = HashMap<String, &'a MeasuredPoint>;

/// An experiment's points, with those together that differ only in hosts, variant and row.
pub struct Peers<'a> {
    /// Each group has an entry for each of its tables, as [`table_of`] tells them apart.
    groups: Vec<Vec<Launched<'a>>>,
    group_by_key: HashMap<&'a str, usize>,
}

impl<'a> Peers<'a> {
    pub fn among(results: &'a Results) -> Self {
        let mut peers = Self {
            groups: Vec::new(),
            group_by_key: HashMap::new(),
        };
        let mut group_by_setting = HashMap::new();
        let mut place_by_table = HashMap::new();
        for measured in results
            .points
            .iter()
            .filter(|it| it.state != State::Dropped)
        {
            let point = &measured.point;
            let group = group_by_setting.entry(setting_of(results, point));
            let group = *group.or_insert_with(|| {
                peers.groups.push(Vec::new());
                peers.groups.len() - 1
            });
            let members = &mut peers.groups[group];
            let place = place_by_table.entry(table_of(results, point));
            let place = *place.or_insert_with(|| {
                members.push(Launched::new());
                members.len() - 1
            });
            members[place].insert(params_of(point), measured);
            peers.group_by_key.insert(&point.key, group);
        }
        peers
    }

    /// Lists the points that peers of `measured` would have, had they given `metric` as it has.
    ///
    /// A peer that has not passed is left out, since it has a verdict of its own.
    pub fn lacking(
        &self,
        measured: impl Iterator<Item = &'a Point>,
        metric: &str,
    ) -> impl Iterator<Item = Point> {
        let rows = measured.map(|point| (self.group_by_key[point.key.as_str()], point));
        let rows = rows.unique_by(|(group, point)| (*group, params_of(point)));
        rows.flat_map(move |(group, point)| {
            let params = params_of(point);
            self.groups[group].iter().filter_map(move |launched| {
                let counterpart = launched.get(&params);
                let peer = counterpart.or(launched.values().next())?;
                let lacks_it = match counterpart {
                    Some(row) => row.state == State::Passed && !row.metrics.contains_key(metric),
                    None => peer.point.row_of.is_some(),
                };
                lacks_it.then(|| Point {
                    params: point.params.clone(),
                    ..Point::clone(&peer.point)
                })
            })
        })
    }
}

fn params_of(point: &Point) -> String {
    format!("{:?}", point.params)
}

/// A text that is the same for points that differ only in their row.
///
/// Planned points that differ only in a parameter which a row's key replaces count as one table,
/// since a row that both print belongs to just one of them.
pub(super) fn table_of(results: &Results, point: &Point) -> String {
    if point.row_of.is_none() {
        return point.key.clone();
    }
    let launched_as = (&point.placement.pinned, &point.variant, &point.swept);
    format!("{} {launched_as:?}", setting_of(results, point))
}

/// A text that is the same for points that differ only in hosts, variant and row.
fn setting_of(results: &Results, point: &Point) -> String {
    let row_keys = results.outline.row_keys(&point.kernel);
    let is_given = |name: &str| row_keys.iter().all(|key| key.name != name);
    let params = point.params.iter().filter(|(name, _)| is_given(name));
    let placement = &point.placement;
    let size = (placement.ranks, placement.nodes, placement.threads);
    format!("{:?}", (&point.kernel, params.collect_vec(), size))
}
