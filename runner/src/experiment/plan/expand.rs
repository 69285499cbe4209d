//! Crosses a sweep's axes and variants into points.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamKind, Params, Value};

use super::{Each, Placement, Point, Result, Setup, Site, SweepOutline, Variant, layout};
use crate::base::text::{clip, digest};
use crate::base::{limits, units};
use crate::experiment::settings::{Allow, Settings};
use crate::experiment::spec::{PLACEMENT_KEYS, Spec, Sweep, Target};

/// What the sweeps so far have used of the limits.
#[derive(Default)]
pub struct Budget {
    combinations: usize,
    steps: usize,
    points: usize,
    bytes: usize,
}

pub struct Context<'a> {
    pub spec: &'a Spec<'a>,
    pub settings: &'a Settings,
    pub sites: &'a BTreeMap<String, Site>,
    pub index: usize,
    pub kernel: &'a KernelInfo,
    pub sweep: &'a Sweep<'a>,
    pub variants: &'a [&'a Variant],
}

/// The values of one combination.
struct Values<'a> {
    params: Params,
    placement: Params,
    variant: Option<&'a String>,
    each: Option<Each>,
}

impl Values<'_> {
    fn set(&mut self, target: &Target, value: Value) {
        let table = if target.is_param {
            &mut self.params
        } else {
            &mut self.placement
        };
        match table.get_mut(&target.name) {
            Some(place) => *place = value,
            None => _ = table.insert(target.name.clone(), value),
        }
    }

    fn get(&self, name: &str) -> Option<Value> {
        let count = |count: u32| Value::Integer(count.into());
        match name {
            _ if PLACEMENT_KEYS.contains(&name) && self.placement.contains_key(name) => {
                self.placement.get(name).cloned()
            }
            "ranks" => self.placement().ok().map(|found| count(found.ranks)),
            "nodes" => self.placement().ok()?.nodes.map(count),
            "ranks_per_node" => self.placement().ok()?.ranks_per_node.map(count),
            "threads" => Some(count(1)),
            _ => self
                .params
                .get(name.strip_prefix("params.").unwrap_or(name))
                .cloned()
                .or_else(|| {
                    (name == "variant")
                        .then(|| Value::Text(self.variant.cloned().unwrap_or_default()))
                }),
        }
    }

    /// Any two of ranks, nodes and ranks per node give the third.
    fn placement(&self) -> std::result::Result<Placement, String> {
        let given = |key: &str| {
            self.placement
                .get(key)
                .and_then(Value::as_i64)
                .map(|count| count as u32)
        };
        let hosts = self.each.map(|each| if each == Each::Node { 1 } else { 2 });
        if hosts.is_some() && given("nodes").is_some_and(|nodes| Some(nodes) != hosts) {
            return Err("`each` sets the number of nodes: leave `nodes` out".into());
        }
        let (nodes, per_node) = (given("nodes").or(hosts), given("ranks_per_node"));
        let ranks = match (given("ranks"), nodes, per_node) {
            (Some(ranks), ..) => ranks,
            (None, None | Some(1), None) if given("nodes").is_none() => 2,
            _ => nodes.unwrap_or(1).saturating_mul(per_node.unwrap_or(1)),
        };
        let nodes = nodes.or(per_node.map(|per_node| ranks.div_ceil(per_node)));
        let per_node = per_node.or(nodes.map(|nodes| ranks / nodes));
        match nodes.zip(per_node) {
            _ if ranks > limits::RANKS => Err(format!("`ranks` must be at most {}", limits::RANKS)),
            Some((nodes, per_node)) if nodes.checked_mul(per_node) != Some(ranks) => Err(format!(
                "`ranks` is {ranks}, which is not `nodes` times `ranks_per_node`: change one, or exclude the point"
            )),
            _ => Ok(Placement {
                ranks,
                nodes,
                ranks_per_node: per_node,
                threads: given("threads"),
                pinned: Vec::new(),
            }),
        }
    }
}

impl Context<'_> {
    pub fn points(&self, budget: &mut Budget) -> Result<Vec<Point>> {
        let sweep = self.sweep;
        let count = sweep.axes.iter().fold(self.variants.len(), |count, axis| {
            count.saturating_mul(axis.rows.len())
        });
        budget.combinations = budget.combinations.saturating_add(count);
        let steps: usize = sweep
            .excluded
            .iter()
            .map(|(rule, _)| rule.size())
            .chain(sweep.derived.iter().map(|(_, rule, _)| rule.size()))
            .sum();
        budget.steps = budget.steps.saturating_add(count.saturating_mul(steps));
        if budget.combinations > limits::COMBINATIONS
            || budget.steps > limits::EXPRESSION_STEPS
            || sweep.excluded.is_empty() && count > limits::POINTS
        {
            return Err(self.too_many(&format!("{count} combinations")));
        }
        let defaults = self
            .kernel
            .params
            .iter()
            .filter_map(|param| Some((param.name.clone(), param.default.clone()?)));
        let mut values = Values {
            params: defaults.collect(),
            placement: Params::new(),
            variant: None,
            each: sweep.each,
        };
        let mut points = Vec::new();
        let mut rows_set = vec![usize::MAX; sweep.axes.len()];
        for rows in sweep
            .axes
            .iter()
            .map(|axis| 0..axis.rows.len())
            .multi_cartesian_product()
        {
            for ((axis, &row), set) in sweep.axes.iter().zip(&rows).zip(&mut rows_set) {
                if std::mem::replace(set, row) != row {
                    axis.targets
                        .iter()
                        .zip(&axis.rows[row])
                        .for_each(|(target, value)| values.set(target, value.clone()));
                }
            }
            for (variant, setup) in self.variants {
                values.variant = variant.as_ref();
                if self.derive_unless_excluded(&mut values)? {
                    self.add_points(&values, setup, budget, &mut points)?;
                }
            }
        }
        if points.is_empty() {
            return Err(sweep
                .field
                .nearest(&["exclude"])
                .must("leaves no point: everything is excluded"));
        }
        Ok(points)
    }

    fn too_many(&self, what: &str) -> crate::base::diagnostic::Diagnostic {
        let message = format!(
            "this sweep has {what}, which is past the limit: an experiment may have {} points",
            limits::POINTS
        );
        self.sweep
            .field
            .error(message)
            .help("shorten its lists and rules, or split the experiment")
    }

    /// Whether the point stays. One that is excluded may have values that cannot be derived.
    fn derive_unless_excluded(&self, values: &mut Values) -> Result<bool> {
        for (target, ..) in &self.sweep.derived {
            if target.is_param {
                &mut values.params
            } else {
                &mut values.placement
            }
            .remove(&target.name);
        }
        let mut failure = None;
        for (target, expression, field) in &self.sweep.derived {
            let value = expression
                .evaluate(&|name| values.get(name))
                .map_err(|why| format!("cannot be derived: {why}"));
            match value.and_then(|value| target.kind.accept(&value)) {
                Ok(value) => values.set(target, value),
                Err(why) => _ = failure.get_or_insert((field, why)),
            }
        }
        for (expression, field) in &self.sweep.excluded {
            match expression.truth(&|name| values.get(name)) {
                Ok(true) => return Ok(false),
                Ok(false) => {}
                Err(why) => {
                    _ = failure.get_or_insert((field, format!("cannot be worked out: {why}")))
                }
            }
        }
        failure.map_or(Ok(true), |(field, why)| {
            Err(field.must(format!("{why}{}", self.whereabouts(values))))
        })
    }

    fn whereabouts(&self, values: &Values) -> String {
        let varied = self
            .sweep
            .axes
            .iter()
            .filter(|axis| axis.rows.len() > 1)
            .map(|axis| &axis.targets[0].name);
        let place = varied
            .filter_map(|name| Some(format!("{name} = {}", values.get(name)?)))
            .join(", ");
        if place.is_empty() {
            place
        } else {
            format!(" (at {})", clip(&place, 200))
        }
    }

    fn add_points(
        &self,
        values: &Values,
        setup: &Setup,
        budget: &mut Budget,
        points: &mut Vec<Point>,
    ) -> Result<()> {
        let (site, variant) = (&self.sites[&setup.launcher], values.variant.cloned());
        let blame = |why: String| {
            let key = ["nodes", "ranks", "ranks_per_node", "threads"]
                .into_iter()
                .find(|key| values.placement.contains_key(*key));
            self.spec
                .param_field(self.index, key.unwrap_or("each"))
                .error(why + &self.whereabouts(values))
        };
        let mut placement = values.placement().map_err(blame)?;
        let setup = self.checked_setup(values, setup, site)?;
        let changed: BTreeMap<_, _> = (values.params.iter())
            .filter(|(name, value)| {
                self.kernel
                    .param(name)
                    .is_some_and(|param| param.default.as_ref() != Some(value))
            })
            .collect();
        let text_bytes: usize = values
            .params
            .values()
            .filter_map(Value::as_str)
            .map(str::len)
            .sum();

        let hosts = self
            .sweep
            .each
            .map_or(0, |each| if each == Each::Node { 1 } else { 2 });
        if site.hosts.len() < hosts {
            return Err(self.sweep.field.nearest(&["each"]).must(format!(
                "needs {hosts} usable hosts, and launcher `{}` has {}",
                setup.launcher,
                site.hosts.len()
            )));
        }
        for pinned in site.hosts.iter().combinations(hosts) {
            placement.pinned = pinned
                .iter()
                .filter(|_| !site.local)
                .map(|host| host.name.clone())
                .collect();
            let layout = layout(&placement, site)
                .map_err(|why| blame(format!("launcher `{}` {why}", setup.launcher)))?;
            budget.points += 1;
            budget.bytes += text_bytes
                + 4 * layout.ranks_by_host.len()
                + 100 * (setup.mca.len() + setup.env.len());
            if budget.points > limits::POINTS {
                return Err(self.too_many("too many points"));
            }
            if budget.bytes > limits::PLAN_BYTES {
                return Err(self.too_many(&format!(
                    "more than {} of values",
                    units::size(limits::PLAN_BYTES as u64)
                )));
            }
            points.push(Point {
                key: Point::key_of(&self.kernel.name, &changed, &placement, variant.as_deref()),
                sweep: self.index,
                kernel: self.kernel.name.clone(),
                placement: placement.clone(),
                ranks_by_host: layout.ranks_by_host,
                oversubscribed: layout.oversubscribed,
                variant: variant.clone(),
                params: values.params.clone(),
                setup: setup.clone(),
                baseline: None,
                scaling_base: None,
            });
        }
        Ok(())
    }

    fn checked_setup(&self, values: &Values, setup: &Setup, site: &Site) -> Result<Setup> {
        let field = |key| {
            self.spec
                .setup_field(values.variant.map(String::as_str), key)
        };
        if !setup.mca.is_empty() && !site.open_mpi {
            return Err(field("mca").must(format!(
                "is for Open MPI, which launcher `{}` does not use",
                setup.launcher
            )));
        }
        let Some(program) = self.settings.programs.get(&self.kernel.name) else {
            return match setup.build {
                Some(_) => Err(field("build").must(format!(
                    "is for programs, and `{}` is a kernel of the worker",
                    self.kernel.name
                ))),
                None => Ok(setup.clone()),
            };
        };
        // Text reaches the program's arguments, and through them perhaps a remote shell.
        for param in self
            .kernel
            .params
            .iter()
            .filter(|param| matches!(param.kind, ParamKind::Text { .. }))
        {
            let value = &values.params[&param.name];
            if Some(value) != param.default.as_ref()
                && !value
                    .as_str()
                    .is_some_and(|text| Allow::is_safe_value(text) && !text.starts_with('-'))
            {
                return Err(self.spec.param_field(self.index, &param.name).must(
                    "may hold only letters, digits and _ . , : ^ / + = -, with no dash first",
                ));
            }
        }
        let build = setup
            .build
            .clone()
            .or_else(|| program.default_build.clone());
        match (program.needs_build(), &build) {
            (true, None) => Err(field("build")
                .error(format!("`{}` needs a `build`", self.kernel.name))
                .help("give one under [run] or in each variant")),
            _ => Ok(Setup {
                build,
                ..setup.clone()
            }),
        }
    }

    pub fn outline(&self, points: &[Point]) -> SweepOutline {
        let varies = |name: &&str| {
            !points
                .iter()
                .map(|point| point.coordinate(name))
                .all_equal()
        };
        let leaders = self
            .sweep
            .axes
            .iter()
            .map(|axis| axis.targets[0].name.as_str())
            .chain(["variant", "hosts"]);
        let zipped = self.sweep.axes.iter().flat_map(|axis| &axis.targets[1..]);
        let followers = zipped
            .chain(self.sweep.derived.iter().map(|(target, ..)| target))
            .map(|target| target.name.as_str());
        SweepOutline {
            name: self.sweep.name.clone(),
            kernel: self.kernel.name.clone(),
            axes: leaders.filter(varies).map(Into::into).collect(),
            followers: followers.filter(varies).map(Into::into).collect(),
            scaling: self.sweep.scaling,
            each: self.sweep.each,
        }
    }
}

impl Point {
    /// `changed` holds the parameters that are not at their defaults. Stored histories rest on this.
    pub fn key_of(
        kernel: &str,
        changed: &impl serde::Serialize,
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
        digest(
            &(kernel, changed, ranks, nodes, threads, pinned, variant),
            12,
        )
    }
}
