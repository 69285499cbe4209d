//! Decides which series a measurement belongs to. Stored histories rest on all of this.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use ranksweep_protocol::{Better, KernelInfo, MetricInfo};
use sqlx::FromRow;

use crate::base::ids::SeriesId;
use crate::base::text::digest;
use crate::experiment::plan::{Point, series_label};

/// What a series measures. On one machine and track, no two have the same `identity` and `params`.
#[derive(Clone, Debug, PartialEq, FromRow)]
pub struct Description {
    /// A digest of all that two measurements must share to be one history, but the parameters.
    pub identity: String,
    /// A digest of each parameter's value, defaults included, and of each swept setting's.
    #[sqlx(json)]
    pub params: BTreeMap<String, String>,
    /// The key of its point, which leaves out the parameters that are at their defaults.
    pub point: String,
    pub label: String,
    pub metric: String,
    pub unit: String,
    #[sqlx(json)]
    pub better: Better,
    pub is_primary: bool,
}

#[derive(Clone, Debug, FromRow)]
pub struct StoredSeries {
    pub id: SeriesId,
    pub track: String,
    #[sqlx(flatten)]
    pub description: Description,
}

impl Description {
    pub fn of(point: &Point, kernel: &KernelInfo, metric: &MetricInfo) -> Self {
        let params = point
            .params
            .iter()
            .chain(&point.swept)
            .map(|(name, value)| (name.clone(), digest(value, 12)));
        Self {
            identity: identity(point, kernel, metric),
            params: params.collect(),
            point: point.key.clone(),
            label: label(point, kernel),
            metric: metric.name.clone(),
            unit: metric.unit.clone(),
            better: metric.better,
            is_primary: kernel
                .metrics
                .first()
                .is_some_and(|first| first.name == metric.name),
        }
    }

    /// Describes a measurement as if this launcher had made it.
    pub fn under_launcher(
        launcher: &str,
        point: &Point,
        kernel: &KernelInfo,
        metric: &MetricInfo,
    ) -> Self {
        let mut point = point.clone();
        point.setup.launcher = launcher.into();
        Self::of(&point, kernel, metric)
    }

    /// Tells whether the two have the same values, whatever the defaults were at the time.
    pub fn has_same_values(&self, other: &Self) -> bool {
        self.identity == other.identity && self.params == other.params
    }

    /// Tells whether the two differ only in that a parameter has been added or removed: their
    /// points have the same key, and no parameter that both have differs.
    pub fn is_compatible(&self, other: &Self) -> bool {
        self.point == other.point && self.agrees_with(other)
    }

    /// Tells whether the two have one identity, and no parameter that both have differs.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agrees = |(name, value)| {
            other
                .params
                .get::<String>(name)
                .is_none_or(|other| other == value)
        };
        self.identity == other.identity && self.params.iter().all(agrees)
    }

    /// Chooses the series that this goes on with: the one with the same values, or else the
    /// newest compatible one. The candidates must be of the right machine and track.
    pub fn continued_series<'a>(
        &self,
        candidates: impl Iterator<Item = &'a StoredSeries> + Clone,
    ) -> Option<&'a StoredSeries> {
        let same = candidates
            .clone()
            .find(|series| self.has_same_values(&series.description));
        let compatible = candidates.filter(|series| self.is_compatible(&series.description));
        same.or_else(|| compatible.max_by_key(|series| series.id))
    }
}

/// Names a series. Settings that split histories are spelled out, unless a variant's name stands for them.
fn label(point: &Point, kernel: &KernelInfo) -> String {
    let label = series_label(Some(kernel), point);
    if point.variant.is_some() {
        return label;
    }
    let setup = &point.setup;
    let mca = (setup.mca.iter()).map(|(key, value)| format!("mca.{key}={value}"));
    let env = (setup.env.iter()).map(|(key, value)| format!("env.{key}={value}"));
    let bind = setup.bind.map(|bind| format!("bind={bind}"));
    let wrapper = setup.wrapper.as_ref().map(|name| format!("wrapper={name}"));
    let is_swept = |word: &String| {
        let name = word.split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| point.swept.contains_key(name))
    };
    let others = chain!(mca, env, bind, wrapper).filter(|word| !is_swept(word));
    chain!([label], others).join(" ")
}

fn identity(point: &Point, kernel: &KernelInfo, metric: &MetricInfo) -> String {
    let key_without_params = Point::key_of(
        &point.kernel,
        &(),
        &point.placement,
        point.variant.as_deref(),
    );
    // The build is left out, so that a new one is a likely cause within the same history. One
    // that is swept counts among the parameters.
    let setup = &point.setup;
    let setup = (&setup.launcher, &setup.mca, &setup.env, setup.bind);
    let unwrapped = digest(
        &(
            key_without_params,
            setup,
            kernel.version,
            &metric.name,
            &metric.unit,
        ),
        24,
    );
    // A wrapper takes its share of the time, which must raise no alert in the plain history.
    match &point.setup.wrapper {
        Some(wrapper) => digest(&(unwrapped, wrapper), 24),
        None => unwrapped,
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// `params` is written as `n=1 m=2`.
    pub fn series(id: i64, point: &str, params: &str) -> StoredSeries {
        let params = params.split(' ').filter_map(|pair| pair.split_once('='));
        StoredSeries {
            id: SeriesId(id),
            track: "main".into(),
            description: Description {
                identity: "identity".into(),
                params: params
                    .map(|(name, value)| (name.into(), value.into()))
                    .collect(),
                point: point.into(),
                label: String::new(),
                metric: "time".into(),
                unit: "s".into(),
                better: Better::Lower,
                is_primary: true,
            },
        }
    }

    fn continued(point: &str, params: &str, candidates: &[StoredSeries]) -> Option<i64> {
        let wanted = series(0, point, params).description;
        wanted
            .continued_series(candidates.iter())
            .map(|series| series.id.0)
    }

    #[test]
    fn the_same_values_go_on_under_another_key() {
        let candidates = [series(1, "old key", "n=1"), series(2, "new key", "")];
        assert_eq!(continued("new key", "n=1", &candidates), Some(1));
    }

    #[test]
    fn a_parameter_may_be_added_or_removed() {
        let candidates = [series(1, "key", "n=1 m=2")];
        assert_eq!(continued("key", "n=1 m=2 added=3", &candidates), Some(1));
        assert_eq!(continued("key", "n=1", &candidates), Some(1));
        assert_eq!(continued("other key", "n=1 m=2 added=3", &candidates), None);
    }

    #[test]
    fn a_changed_default_or_identity_starts_a_new_series() {
        let mut candidates = [series(1, "key", "n=1")];
        assert_eq!(continued("key", "n=9", &candidates), None);
        candidates[0].description.identity = "other".into();
        assert_eq!(continued("key", "n=1", &candidates), None);
    }

    #[test]
    fn of_several_compatible_series_the_newest_goes_on() {
        let candidates = [
            series(2, "key", "n=2"),
            series(3, "key", "n=3"),
            series(1, "key", "n=1"),
        ];
        assert_eq!(continued("key", "", &candidates), Some(3));
    }
}
