//! A point. It is stored, so fields may only be added, with defaults.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, Params, Value};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::param_list::ParamList;
use crate::base::grid::near_square_factor;
use crate::base::text::digest;
use crate::experiment::settings::PlaceholderValues;
use crate::experiment::spec::Setup;

/// One kernel, parameter set, placement and variant.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Point {
    /// The same in every experiment: a hash of the kernel, the parameters that are not at their
    /// defaults, the swept settings, the placement and the variant's name.
    pub key: String,
    /// The first sweep that has this point, as a place in the experiment's `sweeps`.
    pub sweep: usize,
    /// Every sweep that has this point. It is measured once for all of them.
    #[serde(default)]
    #[schema(required)]
    pub sweeps: Vec<usize>,
    /// The part that it plays in each of its `sweeps`.
    #[serde(default)]
    #[schema(required)]
    pub memberships: Vec<Membership>,
    pub kernel: String,
    #[serde(flatten)]
    pub placement: Placement,
    /// The ranks on each host that it uses.
    pub ranks_by_host: Vec<u32>,
    /// Whether ranks outnumber cores, which makes timings meaningless.
    pub oversubscribed: bool,
    pub variant: Option<String>,
    /// Every parameter, defaults included, in base units.
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub params: ParamList,
    pub setup: Setup,
    /// The settings of its `setup` that its sweep gave it, by names such as `mca.btl` and `bind`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schema(value_type = BTreeMap<String, serde_json::Value>)]
    pub swept: Params,
    /// Under `[best]`, the key of the planned point that has the defaults in place of what is searched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defaults: Option<String>,
    /// Whether no sweep has it, and it is measured only to tell a winner's gain over the defaults.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_added_for_defaults: bool,
    /// The key of the point in this experiment that it is compared with. If its sweeps give it
    /// several, this is the first.
    pub baseline: Option<String>,
    /// If `sweep` is a scaling study, the key of the point on its curve with the fewest cores,
    /// which may be its own.
    pub scaling_base: Option<String>,
    /// Of a row of a table: the key of the point that was planned, whose launches print it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub row_of: Option<String>,
    /// Whether all its sweeps ask for launches that their points share.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub together: bool,
}

/// The part that a point plays in one sweep.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Membership {
    /// The sweep, as a place in the experiment's `sweeps`.
    pub sweep: usize,
    /// Sorting the sweep's points by this gives the order in which the sweep was written.
    pub order: usize,
    /// The key of the point that it is compared with in this sweep.
    pub baseline: Option<String>,
    /// In a scaling study, the key of the point on its curve with the fewest cores.
    pub scaling_base: Option<String>,
}

/// How many ranks a point has, and where they run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Placement {
    pub ranks: u32,
    /// Null leaves it, and `ranks_per_node`, to the launcher.
    pub nodes: Option<u32>,
    pub ranks_per_node: Option<u32>,
    /// Cores per rank, and `OMP_NUM_THREADS`.
    pub threads: Option<u32>,
    /// The hosts that `each` ties it to.
    pub pinned: Vec<String>,
}

impl Placement {
    pub fn cores(&self) -> u64 {
        u64::from(self.ranks) * u64::from(self.threads.unwrap_or(1))
    }
}

impl Point {
    /// The cores that it takes on its fullest host.
    pub fn most_cores_per_node(&self) -> u32 {
        let most_ranks = self.ranks_by_host.iter().max().unwrap_or(&1);
        most_ranks * self.placement.threads.unwrap_or(1)
    }

    /// Works out a point's key. Stored histories rest on it, so it must never change.
    ///
    /// `changed_params` holds the parameters that are not at their defaults, and the swept settings.
    pub fn key_of(
        kernel: &str,
        changed_params: &impl Serialize,
        placement: &Placement,
        variant: Option<&str>,
    ) -> String {
        let Placement {
            ranks,
            nodes,
            threads,
            pinned,
            ..
        } = placement;
        let identity = (
            kernel,
            changed_params,
            ranks,
            nodes,
            threads,
            pinned,
            variant,
        );
        digest(&identity, 12)
    }

    /// The key of the point that is launched for it, which is its own unless it is a row.
    pub fn planned_key(&self) -> &str {
        self.row_of.as_ref().unwrap_or(&self.key)
    }

    /// Its parameters that are not at the defaults of its kernel, and its swept settings.
    pub fn changed_params(&self, kernel: Option<&KernelInfo>) -> BTreeMap<&String, &Value> {
        changed_params(self.params.iter(), &self.swept, kernel)
    }

    /// Its value on an axis: a parameter, a swept setting, a placement key, `variant` or `hosts`.
    pub fn coordinate(&self, axis: &str) -> Option<Value> {
        if let Some(value) = self.params.get(axis).or(self.swept.get(axis)) {
            return Some(value.clone());
        }
        let placement = &self.placement;
        let count = |count: u32| Value::Integer(count.into());
        match axis {
            "ranks" => Some(count(placement.ranks)),
            "nodes" => placement.nodes.map(count),
            "ranks_per_node" => placement.ranks_per_node.map(count),
            "threads" => placement.threads.map(count),
            "variant" => self.variant.clone().map(Value::Text),
            "hosts" if !placement.pinned.is_empty() => {
                Some(Value::Text(placement.pinned.join("+")))
            }
            _ => None,
        }
    }

    /// Its values on several axes, as text by which points can be grouped.
    pub fn coordinates<'a>(&self, axes: impl Iterator<Item = &'a str>) -> String {
        let values = axes.map(|axis| self.coordinate(axis)).collect_vec();
        format!("{values:?}")
    }

    /// The keys of all the points that it is compared with, each once.
    pub fn baselines(&self) -> impl Iterator<Item = &String> {
        let memberships = self.memberships.iter();
        let by_sweep = memberships.filter_map(|membership| membership.baseline.as_ref());
        self.baseline.iter().chain(by_sweep).unique()
    }

    /// The keys of the starts of all the scaling curves that it lies on, each once.
    pub fn scaling_bases(&self) -> impl Iterator<Item = &String> {
        let memberships = self.memberships.iter();
        let by_sweep = memberships.filter_map(|membership| membership.scaling_base.as_ref());
        self.scaling_base.iter().chain(by_sweep).unique()
    }

    /// Whether all its sweeps are among the first `sweep_count`, as in any sound plan.
    pub fn has_only_sweeps_below(&self, sweep_count: usize) -> bool {
        let by_membership = self.memberships.iter().map(|membership| &membership.sweep);
        let mut sweeps = by_membership.chain(&self.sweeps).chain([&self.sweep]);
        sweeps.all(|&sweep| sweep < sweep_count)
    }

    /// Makes a point that lists no memberships a member of its one `sweep`.
    ///
    /// Imported points list none, and nor do those that database format 2 stored.
    pub fn ensure_membership(&mut self, order: usize) {
        if self.memberships.is_empty() {
            self.sweeps = vec![self.sweep];
            self.memberships = vec![Membership {
                sweep: self.sweep,
                order,
                baseline: self.baseline.clone(),
                scaling_base: self.scaling_base.clone(),
            }];
        }
    }

    /// A copy without its commit, and without links to the other points of its experiment.
    pub fn unlinked(&self) -> Self {
        let mut point = self.clone();
        point.setup.revision = None;
        point.setup.commit = None;
        point.setup.kept_build = None;
        point.baseline = None;
        point.defaults = None;
        point.scaling_base = None;
        for membership in &mut point.memberships {
            membership.baseline = None;
            membership.scaling_base = None;
        }
        point
    }

    /// Takes on the part that the same point plays in a later sweep.
    fn absorb(&mut self, twin: Self) {
        self.together &= twin.together;
        self.sweeps.extend(twin.sweeps);
        self.memberships.extend(twin.memberships);
        self.baseline = self.baseline.take().or(twin.baseline);
        self.defaults = self.defaults.take().or(twin.defaults);
        self.is_added_for_defaults &= twin.is_added_for_defaults;
    }
}

/// The parameters that are not at their defaults, and the swept settings, which count like them.
pub(super) fn changed_params<'p>(
    params: impl IntoIterator<Item = (&'p String, &'p Value)>,
    swept: &'p Params,
    kernel: Option<&KernelInfo>,
) -> BTreeMap<&'p String, &'p Value> {
    let default_of = |name: &str| kernel?.param(name)?.default.as_ref();
    let params = params.into_iter();
    params
        .filter(|&(name, value)| default_of(name) != Some(value))
        .chain(swept)
        .collect()
}

/// Makes one point of all that have the same key, which is a member of each of their sweeps.
pub(super) fn join_shared_points(points_of_sweeps: Vec<Point>) -> Vec<Point> {
    let mut points = Vec::<Point>::with_capacity(points_of_sweeps.len());
    let mut index_by_key = HashMap::new();
    for (order, mut point) in points_of_sweeps.into_iter().enumerate() {
        point.ensure_membership(order);
        let index = *index_by_key
            .entry(point.key.clone())
            .or_insert(points.len());
        match points.get_mut(index) {
            Some(first) => first.absorb(point),
            None => points.push(point),
        }
    }
    points
}

impl PlaceholderValues for Point {
    fn value_of(&self, name: &str) -> Option<String> {
        if let Some(value) = self.params.get(name) {
            return Some(value.to_string());
        }
        let ranks = self.placement.ranks;
        Some(match name {
            "ranks" => ranks.to_string(),
            "grid_rows" => near_square_factor(ranks).to_string(),
            "grid_columns" => (ranks / near_square_factor(ranks)).to_string(),
            "nodes" => self.ranks_by_host.len().to_string(),
            "ranks_per_node" => self.ranks_by_host.iter().max().unwrap_or(&1).to_string(),
            "threads" => self.placement.threads.unwrap_or(1).to_string(),
            "build" => self.build().into(),
            _ => return None,
        })
    }

    fn build(&self) -> &str {
        self.setup.build.as_deref().unwrap_or_default()
    }
}
