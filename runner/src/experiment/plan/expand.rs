//! Crosses one sweep's axes and variants into points.

use std::collections::HashSet;
use std::fmt::Display;

use itertools::Itertools;
use ranksweep_protocol::{KernelInfo, ParamKind, Params, Value};

use super::combination::Combination;
use super::crossing::{complete_unwritten, cross, with_whereabouts};
use super::hosts;
use super::layout::layout;
use super::point::{Point, changed_params};
use super::searched::{Defaults, searched_names};
use super::types::{Outline, RowKey, SweepOutline};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::clip;
use crate::base::{limits, units};
use crate::experiment::open_mpi::enable_chosen_algorithms;
use crate::experiment::settings::{Allow, Settings};
use crate::experiment::site::Sites;
use crate::experiment::spec::{Axis, Each, Setup, SetupKey, Spec, Sweep, Variant};

type Result<T> = std::result::Result<T, Diagnostic>;

/// What a sweep gives when it is alone in its file.
pub struct Expansion {
    /// In the order written, each key once.
    pub points: Vec<Point>,
    pub outline: SweepOutline,
    pub notes: Vec<String>,
}

/// Expands the sweep at `index`, and counts its points into `budget`.
pub fn expand(
    spec: &Spec,
    index: usize,
    settings: &Settings,
    sites: &Sites,
    budget: &mut Budget,
) -> Result<Expansion> {
    let sweep = &spec.sweeps[index];
    let program = settings.programs.get(&spec.kernel_of(sweep).name);
    let row_keys = program.map(RowKey::all_of).unwrap_or_default();
    let searched = searched_names(spec, sweep, &row_keys);
    let mut expander = Expander {
        spec,
        settings,
        sites,
        index,
        sweep,
        kernel: spec.kernel_of(sweep),
        budget,
        defaults: Defaults::of(spec, sweep, &searched, settings),
        points: Vec::new(),
        default_points: Vec::new(),
        default_keys: HashSet::new(),
    };
    let variants = spec.variants.iter();
    let variant_sites = variants.map(|variant| &sites[&variant.setup.launcher]);
    let has_excluded = cross(
        sweep,
        spec.kernel_of(sweep),
        &spec.variant_names(),
        &variant_sites.collect_vec(),
        |combination, variant| expander.add_points(combination, variant),
    )?;
    if expander.points.is_empty() {
        let location = sweep.location.under("exclude");
        return Err(location.must("leaves no point: everything is excluded"));
    }
    expander.add_missing_defaults()?;
    let outline = expander.outline(row_keys, searched);
    expander.check_row_keys(&outline)?;
    let notes = expander.notes(&has_excluded);
    let points = expander.points.into_iter();
    Ok(Expansion {
        points: points.unique_by(|point| point.key.clone()).collect(),
        outline,
        notes,
    })
}

/// What the sweeps so far have used of the limits.
#[derive(Default)]
pub struct Budget {
    points: usize,
    bytes: usize,
}

impl Budget {
    /// Counts in a point of `sweep`, and refuses the sweep if that passes a limit.
    fn add(&mut self, point: &Point, sweep: &Sweep) -> Result<()> {
        let texts = point.params.values().filter_map(Value::as_str);
        let setting_count = point.setup.mca.len() + point.setup.env.len();
        self.points += 1;
        self.bytes += texts.map(str::len).sum::<usize>();
        self.bytes += size_of_val(&point.ranks_by_host[..]) + 100 * setting_count;
        if self.points > limits::POINTS {
            return Err(sweep.past_the_limit("too many points"));
        }
        if self.bytes > limits::PLAN_BYTES {
            let limit = units::size(limits::PLAN_BYTES as u64);
            return Err(sweep.past_the_limit(&format!("more than {limit} of values")));
        }
        Ok(())
    }
}

struct Expander<'a> {
    spec: &'a Spec,
    settings: &'a Settings,
    sites: &'a Sites,
    index: usize,
    sweep: &'a Sweep,
    kernel: &'a KernelInfo,
    budget: &'a mut Budget,
    defaults: Option<Defaults<'a>>,
    points: Vec<Point>,
    /// The points that have the defaults of those, each once, whether or not the sweep has them.
    default_points: Vec<Point>,
    default_keys: HashSet<String>,
}

impl Expander<'_> {
    /// Adds the points of a combination and the variant at this place, and links them to their defaults.
    fn add_points(&mut self, combination: &Combination, variant: usize) -> Result<()> {
        let points = self.points_of(combination, &self.spec.variants[variant])?;
        let mut default_points = self.defaults_of(combination, variant).into_iter();
        for mut point in points {
            if let Some(defaults) = default_points.next() {
                point.defaults = Some(defaults.key.clone());
                if self.default_keys.insert(defaults.key.clone()) {
                    self.default_points.push(defaults);
                }
            }
            self.budget.add(&point, self.sweep)?;
            self.points.push(point);
        }
        Ok(())
    }

    /// The points that have the defaults of a combination. There are none if those are excluded, or
    /// cannot be launched.
    fn defaults_of(&self, combination: &Combination, variant: usize) -> Vec<Point> {
        let Some(defaults) = &self.defaults else {
            return Vec::new();
        };
        let (mut combination, variant) =
            defaults.beside(self.spec, self.sweep, combination, variant);
        let variant = &self.spec.variants[variant];
        if !complete_unwritten(
            self.sweep,
            &mut combination,
            &self.sites[&variant.setup.launcher],
        ) {
            return Vec::new();
        }
        self.points_of(&combination, variant).unwrap_or_default()
    }

    fn add_missing_defaults(&mut self) -> Result<()> {
        if !self.spec.best.as_ref().is_some_and(|it| it.adds_defaults) {
            return Ok(());
        }
        for point in &self.points {
            self.default_keys.remove(&point.key);
        }
        for mut point in std::mem::take(&mut self.default_points) {
            if self.default_keys.contains(&point.key) {
                point.is_added_for_defaults = true;
                self.budget.add(&point, self.sweep)?;
                self.points.push(point);
            }
        }
        Ok(())
    }

    /// Makes the combination's point or, under `each`, one for each host or pair.
    fn points_of(&self, combination: &Combination, variant: &Variant) -> Result<Vec<Point>> {
        let launcher = &variant.setup.launcher;
        let site = &self.sites[launcher];
        let mut placement = combination
            .placement()
            .map_err(|why| self.placement_error(why, combination))?;
        let setup = self.setup_of(variant, &combination.swept)?;
        self.check_texts(&combination.params)?;
        let changed_params =
            changed_params(&combination.params, &combination.swept, Some(self.kernel));

        let pinned_count = self.sweep.each.map_or(0, Each::hosts) as usize;
        if site.hosts.len() < pinned_count {
            return Err(self.sweep.location.under("each").must(format!(
                "needs {pinned_count} usable hosts, and launcher `{launcher}` has {}",
                site.hosts.len()
            )));
        }
        // The budget refuses the sweep at that size, so more points need never be made.
        let groups = hosts::groups(site.hosts.len(), pinned_count, self.sweep.pairs_per_host);
        let mut points = Vec::new();
        for group in groups.take(limits::POINTS + 1) {
            if !site.local {
                let name = |index: usize| site.hosts[index].name.clone();
                placement.pinned = group.into_iter().map(name).collect();
            }
            let layout = layout(&placement, site).map_err(|why| {
                self.placement_error(format!("launcher `{launcher}` {why}"), combination)
            })?;
            let kernel = &self.kernel.name;
            let point = Point {
                key: Point::key_of(kernel, &changed_params, &placement, variant.name.as_deref()),
                sweep: self.index,
                kernel: kernel.clone(),
                placement: placement.clone(),
                ranks_by_host: layout.ranks_by_host,
                oversubscribed: layout.oversubscribed,
                variant: variant.name.clone(),
                params: combination.params.clone().into(),
                setup: setup.clone(),
                together: self.sweep.together,
                swept: combination.swept.clone(),
                ..Point::default()
            };
            points.push(point);
        }
        Ok(points)
    }

    /// An error that points at the key that is most likely to blame for a combination's placement.
    fn placement_error(&self, message: impl Display, combination: &Combination) -> Diagnostic {
        let given_key = ["nodes", "ranks", "ranks_per_node", "threads"]
            .into_iter()
            .find(|key| combination.placement_values.contains_key(*key));
        let location = match given_key {
            Some(key) => self.sweep.location_of(key),
            None if self.sweep.each.is_some() => self.sweep.location.under("each"),
            None => self.sweep.location.under("kernel"),
        };
        location.error(with_whereabouts(self.sweep, message, combination))
    }

    /// A variant's set-up as this sweep's kernel gets it, unless the two do not go together.
    fn setup_of(&self, variant: &Variant, swept: &Params) -> Result<Setup> {
        let kernel = &self.kernel.name;
        let location = |key| {
            self.spec
                .swept_location(self.index, variant.name.as_deref(), key)
        };
        let mut setup = variant.setup.with(swept);
        let uses_open_mpi = self.sites[&setup.launcher].open_mpi;
        if !setup.mca.is_empty() && !uses_open_mpi {
            return Err(location(SetupKey::Mca).must(format!(
                "is for Open MPI, which launcher `{}` does not use",
                setup.launcher
            )));
        }
        if uses_open_mpi {
            enable_chosen_algorithms(&self.settings.launchers[&setup.launcher], &mut setup.mca);
        }
        match self.settings.programs.get(kernel) {
            None if setup.build.is_some() => {
                return Err(location(SetupKey::Build).must(format!(
                    "is for programs, and `{kernel}` is a kernel of the worker"
                )));
            }
            Some(program) if setup.build.is_none() => {
                setup.build.clone_from(&program.default_build);
                if setup.build.is_none() && program.needs_build() {
                    let message = format!("`{kernel}` needs a `build`");
                    let help = "give one under [run] or in each variant";
                    return Err(location(SetupKey::Build).error(message).help(help));
                }
            }
            _ => {}
        }
        Ok(setup)
    }

    /// Refuses text that would not be safe in a program's arguments, which may pass a remote shell.
    fn check_texts(&self, params: &Params) -> Result<()> {
        let Some(program) = self.settings.programs.get(&self.kernel.name) else {
            return Ok(());
        };
        let is_safe = |text: &str| Allow::is_safe_value(text) && !text.starts_with('-');
        for param in &self.kernel.params {
            let value = &params[&param.name];
            let is_text = matches!(param.kind, ParamKind::Text { .. });
            let is_default = Some(value) == param.default.as_ref();
            let is_unsafe = is_text && !is_default && !value.as_str().is_some_and(is_safe);
            // Only the owner may give a build an unlisted value, and flags begin with a dash.
            if is_unsafe && !program.is_only_for_build(&param.name) {
                return Err(self.sweep.location_of(&param.name).must(
                    "may hold only letters, digits and _ . , : ^ / + = -, with no dash first",
                ));
            }
        }
        Ok(())
    }

    fn outline(&self, row_keys: Vec<RowKey>, searched: Vec<String>) -> SweepOutline {
        let varies = |name: &&str| {
            let mut values = self.points.iter().map(|point| point.coordinate(name));
            !values.all_equal()
        };
        let sweep = self.sweep;
        let axes = sweep
            .axes
            .iter()
            .map(Axis::name)
            .chain(["variant", "hosts"]);
        let zipped = sweep.axes.iter().flat_map(|axis| &axis.targets[1..]);
        let derived = sweep.derivations.iter().map(|rule| &rule.target);
        let followers = zipped.chain(derived).map(|target| target.name.as_str());
        SweepOutline {
            name: sweep.name.clone(),
            kernel: self.kernel.name.clone(),
            axes: axes.filter(varies).map(Into::into).collect(),
            followers: followers.filter(varies).map(Into::into).collect(),
            scaling: sweep.scaling,
            each: sweep.each,
            shares_rows: !row_keys.is_empty(),
            row_keys,
            searched,
        }
    }

    /// Refuses a key of the rows that would hide an axis of the placement, the variants or the hosts.
    fn check_row_keys(&self, outline: &SweepOutline) -> Result<()> {
        let is_hidden = |name: &&String| {
            let is_key = outline.row_keys.iter().any(|key| key.name == **name);
            is_key && self.kernel.param(name).is_none()
        };
        let Some(name) = outline
            .axes
            .iter()
            .chain(&outline.followers)
            .find(is_hidden)
        else {
            return Ok(());
        };
        let kernel = &self.kernel.name;
        let message =
            format!("this sweep varies `{name}`, which is also a key of the rows of `{kernel}`");
        let error = self.sweep.location.under("kernel").error(message);
        Err(error.help("give that group of its `rows` another name"))
    }

    /// `has_excluded` tells for each of the sweep's exclusions whether it has held for any combination.
    fn notes(&self, has_excluded: &[bool]) -> Vec<String> {
        let mut notes = Vec::new();
        for (exclusion, has_held) in self.sweep.exclusions.iter().zip(has_excluded) {
            if !has_held {
                notes.push(format!(
                    "The condition `{}` under `exclude` has no effect, since it holds for no point.",
                    clip(&exclusion.text, 80)
                ));
            }
        }
        if self.sweep.each.is_some() {
            let variants = self.spec.variants_of(self.sweep);
            for launcher in variants.map(|variant| &variant.setup.launcher).unique() {
                let site = &self.sites[launcher];
                for (host, why) in &site.unavailable {
                    notes.push(Outline::skip_note(host, why));
                }
                if site.hosts.len() == 1 {
                    notes.push(format!(
                        "`each` has no effect, since launcher `{launcher}` has only one host."
                    ));
                }
            }
        }
        notes
    }
}
