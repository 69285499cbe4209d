//! One combination of a sweep's values, on its way to become a point.

use ranksweep_protocol::{KernelInfo, Params, Value};

use super::memory::{memory_of_point, memory_per_host};
use super::point::Placement;
use crate::base::limits;
use crate::experiment::site::Site;
use crate::experiment::spec::{Each, MEMORY, MEMORY_PER_HOST, Target, TargetRole, USABLE_HOSTS};

/// The ranks of a sweep that says nothing about them.
const DEFAULT_RANKS: u32 = 2;

#[derive(Debug, thiserror::Error)]
pub enum PlacementError {
    #[error("`each` sets the number of nodes: leave `nodes` out")]
    NodesBesideEach,
    #[error("`ranks` must be at most {}", limits::RANKS)]
    TooManyRanks,
    #[error(
        "`ranks` is {ranks}, which is not `nodes` times `ranks_per_node`: \
         change one, or exclude the point"
    )]
    Uneven { ranks: u32 },
}

#[derive(Clone)]
pub struct Combination {
    /// Every parameter, defaults included.
    pub params: Params,
    /// The placement keys that the sweep gives or derives.
    pub placement_values: Params,
    /// The settings that the sweep gives or derives.
    pub swept: Params,
    pub variant: Option<String>,
    each: Option<Each>,
}

impl Combination {
    /// Starts with the kernel's defaults.
    pub fn new(kernel: &KernelInfo, each: Option<Each>) -> Self {
        let defaults = kernel
            .params
            .iter()
            .filter_map(|param| Some((param.name.clone(), param.default.clone()?)));
        Self {
            params: defaults.collect(),
            placement_values: Params::new(),
            swept: Params::new(),
            variant: None,
            each,
        }
    }

    fn table_of(&mut self, target: &Target) -> &mut Params {
        match target.role {
            TargetRole::Parameter => &mut self.params,
            TargetRole::Placement => &mut self.placement_values,
            TargetRole::Setting => &mut self.swept,
        }
    }

    pub fn set(&mut self, target: &Target, value: Value) {
        self.table_of(target).insert(target.name.clone(), value);
    }

    pub fn unset(&mut self, target: &Target) {
        self.table_of(target).remove(&target.name);
    }

    /// The value that a name has in an expression.
    pub fn get(&self, name: &str) -> Option<Value> {
        if let Some(value) = self.placement_values.get(name).or(self.swept.get(name)) {
            return Some(value.clone());
        }
        let count = |count: u32| Value::Integer(count.into());
        match name {
            "ranks" => Some(count(self.placement().ok()?.ranks)),
            "nodes" => self.placement().ok()?.nodes.map(count),
            "ranks_per_node" => self.placement().ok()?.ranks_per_node.map(count),
            "threads" => Some(count(1)),
            "variant" if !self.params.contains_key(name) => {
                Some(Value::Text(self.variant.clone().unwrap_or_default()))
            }
            _ => {
                let param = name.strip_prefix("params.").unwrap_or(name);
                self.params.get(param).cloned()
            }
        }
    }

    /// As [`Self::get`], and also the hosts and memory of `site`, unless a parameter has that name.
    pub fn get_at(&self, name: &str, site: Option<&Site>) -> Option<Value> {
        let figure = match name {
            _ if self.params.contains_key(name) => return self.get(name),
            MEMORY => memory_of_point(&self.placement().unwrap_or_default(), site?)?,
            MEMORY_PER_HOST => memory_per_host(site?)?,
            USABLE_HOSTS => site?.hosts.len() as u64,
            _ => return self.get(name),
        };
        Some(Value::Number(figure as f64))
    }

    fn given_count(&self, key: &str) -> Option<u32> {
        Some(self.placement_values.get(key)?.as_i64()? as u32)
    }

    /// Works out the placement. Any two of ranks, nodes and ranks per node give the third.
    pub fn placement(&self) -> Result<Placement, PlacementError> {
        let given_nodes = self.given_count("nodes");
        let nodes = self.each.map(Each::hosts).or(given_nodes);
        if given_nodes.is_some() && given_nodes != nodes {
            return Err(PlacementError::NodesBesideEach);
        }
        let per_node = self.given_count("ranks_per_node");
        let ranks = match self.given_count("ranks") {
            Some(ranks) => ranks,
            None if given_nodes.is_none() && per_node.is_none() => DEFAULT_RANKS,
            None => nodes.unwrap_or(1).saturating_mul(per_node.unwrap_or(1)),
        };
        if ranks > limits::RANKS {
            return Err(PlacementError::TooManyRanks);
        }
        let nodes = nodes.or(per_node.map(|per_node| ranks.div_ceil(per_node)));
        let per_node = per_node.or(nodes.map(|nodes| ranks / nodes));
        if let Some((nodes, per_node)) = nodes.zip(per_node)
            && nodes.checked_mul(per_node) != Some(ranks)
        {
            return Err(PlacementError::Uneven { ranks });
        }
        Ok(Placement {
            ranks,
            nodes,
            ranks_per_node: per_node,
            threads: self.given_count("threads"),
            pinned: Vec::new(),
        })
    }
}
