//! Reads an experiment in two steps, because its sweeps can only be read against their kernels,
//! and it takes the rest of the file to know whose kernels to ask for.

use std::collections::BTreeSet;

use itertools::Itertools;
use ranksweep_protocol::KernelInfo;

use super::best::read_best;
use super::compare::{read_compare, read_labels};
use super::require::read_requirements;
use super::run::{DEFAULT_TIMEOUT, Run};
use super::schedule::Schedule;
use super::setup::read_variants;
use super::sweep::Sweep;
use super::types::{Locations, Spec};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::suggest;
use crate::experiment::document::{Document, Field};
use crate::experiment::settings::Settings;
use crate::experiment::site::Sites;

pub const DEFAULT_TRACK: &str = "main";

pub(super) const TOP_KEYS: [&str; 12] = [
    "name", "labels", "track", "priority", "schedule", "programs", "sweep", "variants", "run",
    "compare", "require", "best",
];

type Result<T> = std::result::Result<T, Diagnostic>;

/// An experiment of which all but the sweeps has been read.
pub struct Draft {
    document: Document,
    /// It has no sweeps and no kernels yet.
    spec: Spec,
}

impl Draft {
    /// `settings` must have the programs of the experiment's own `[programs]`, which is not read here.
    pub fn parse(source: &str, settings: &Settings) -> Result<Self> {
        let document = Document::parse(source)?;
        let spec = read_all_but_sweeps(&document.root(), settings)?;
        Ok(Self { document, spec })
    }

    /// The launchers whose sites [`Self::complete`] needs.
    pub fn launchers(&self) -> BTreeSet<&str> {
        let variants = self.spec.variants.iter();
        variants
            .map(|variant| variant.setup.launcher.as_str())
            .collect()
    }

    /// Reads the sweeps against their kernels. `sites` must have each of [`Self::launchers`].
    pub fn complete(self, settings: &Settings, sites: &Sites) -> Result<Spec> {
        let Self { document, mut spec } = self;
        let mut size = Size::default();
        let variant_names = spec.variant_names();
        for field in sweep_fields(&document.root())? {
            // This refuses a sweep that is no table, before any of its keys is missed.
            field.entries()?;
            let variants = choose_variants(&field, &variant_names)?;
            let launchers = variants
                .iter()
                .map(|&index| spec.variants[index].setup.launcher.as_str());
            let kernel = find_kernel(&field, launchers, settings, sites)?;
            let kernel_index = index_of_kernel(&mut spec.kernels, kernel);
            let sweep = Sweep::read(&field, kernel, kernel_index, variants)?;
            check_settings(&sweep, &spec, settings)?;
            size.add(&sweep)?;
            spec.sweeps.push(sweep);
        }
        if let Some(compare) = &mut spec.compare {
            compare.expand_wildcards(&spec.kernels);
        }
        Ok(spec)
    }
}

fn read_all_but_sweeps(root: &Field, settings: &Settings) -> Result<Spec> {
    root.allow(&TOP_KEYS)?;
    sweep_fields(root)?;
    let mut warnings = Vec::new();
    let run = Run::read(root.get("run"), settings, &mut warnings)?;
    let variants = read_variants(root, &run.common, settings)?;
    let track = root.read("track", read_track)?;
    let priority = root.read("priority", |field| {
        field.integer(-limits::PRIORITY, limits::PRIORITY)
    })?;
    Ok(Spec {
        name: root.read("name", Field::name)?,
        labels: root.read("labels", read_labels)?.unwrap_or_default(),
        track: track.unwrap_or_else(|| Some(DEFAULT_TRACK.into())),
        priority: priority.unwrap_or(0) as i32,
        schedule: root.read("schedule", Schedule::read)?,
        sweeps: Vec::new(),
        kernels: Vec::new(),
        common_setup: run.common.setup,
        variants,
        launches: run.launches,
        timeout: run.timeout.unwrap_or(DEFAULT_TIMEOUT),
        is_timeout_given: run.timeout.is_some(),
        seed: run.seed,
        profile: run.profile,
        compare: root.read("compare", |field| read_compare(field, &mut warnings))?,
        best: root.read("best", read_best)?,
        requirements: read_requirements(root)?,
        warnings,
        locations: Locations::within(root),
    })
}

/// Refuses a swept setting that is not allowed, or that one of the sweep's variants gives too.
fn check_settings(sweep: &Sweep, spec: &Spec, settings: &Settings) -> Result<()> {
    for (name, setting, location) in sweep.settings() {
        setting.check_allowed(location, &settings.allow)?;
        let common = setting.value_in(&spec.common_setup);
        let mut variants = spec.variants_of(sweep);
        if let Some(variant) = variants.find(|it| setting.value_in(&it.setup) != common) {
            let variant = variant.name.as_deref().unwrap_or_default();
            let message =
                format!("`{name}` is given both in this sweep and in [variants.{variant}]");
            let help = "keep one, or leave that variant out of the sweep's `variants`";
            return Err(location.key_error(message).help(help));
        }
    }
    Ok(())
}

fn read_track(field: &Field) -> Result<Option<String>> {
    match field.value.as_bool() {
        Some(is_tracked) => Ok(is_tracked.then(|| DEFAULT_TRACK.into())),
        None => field.name().map(Some),
    }
}

pub(super) fn sweep_fields<'a>(root: &Field<'a>) -> Result<Vec<Field<'a>>> {
    let Some(sweeps) = root.get("sweep") else {
        let error = root.error("an experiment needs a sweep");
        return Err(error.help("start with [sweep] and kernel = \"poisson2d\""));
    };
    sweeps.items()
}

/// The places in `variant_names` of those that a sweep lists, or of all if it lists none.
pub(super) fn choose_variants(
    sweep: &Field,
    variant_names: &[Option<String>],
) -> Result<Vec<usize>> {
    let Some(items) = sweep.read("variants", Field::items)? else {
        return Ok((0..variant_names.len()).collect());
    };
    let mut chosen = Vec::new();
    for item in items {
        let name = item.name()?;
        let is_listed = |known: &Option<String>| known.as_ref() == Some(&name);
        let Some(index) = variant_names.iter().position(is_listed) else {
            let known = variant_names.iter().flatten().map(String::as_str);
            let message = format!("`variants` lists `{name}`, but there is no [variants.{name}]");
            return Err(item.error(message).help(suggest(&name, known)));
        };
        chosen.push(index);
    }
    Ok(chosen)
}

/// Finds a sweep's kernel: a program of the settings, or else one that the workers of all its
/// launchers have.
fn find_kernel<'k, 'l>(
    sweep: &Field,
    launchers: impl Iterator<Item = &'l str>,
    settings: &'k Settings,
    sites: &'k Sites,
) -> Result<&'k KernelInfo> {
    let Some(field) = sweep.get("kernel") else {
        let error = sweep.error("this sweep needs a `kernel`");
        return Err(error.help("`ranksweep kernels` lists them"));
    };
    if field.value.is_array() {
        let error = field.must("must be one name");
        return Err(error.help("give each kernel its own [[sweep]]"));
    }
    let name = field.name()?;
    let programs = settings.programs.values().map(|program| &program.info);
    if let Some(program) = find_by_name(programs.clone(), &name) {
        return Ok(program);
    }
    let mut first_version = None;
    for launcher in launchers.unique() {
        let kernels = sites[launcher].kernels.as_ref();
        let kernels = kernels.map_err(|why| field.error(why.to_string()))?;
        let Some(kernel) = find_by_name(kernels.iter(), &name) else {
            let known = kernels.iter().chain(programs);
            let help = suggest(&name, known.map(|kernel| kernel.name.as_str()));
            let message = format!("there is no kernel `{name}`");
            return Err(field.error(message).help(help));
        };
        if *first_version.get_or_insert(kernel) != kernel {
            let message =
                format!("the worker of launcher `{launcher}` has another version of `{name}`");
            let help = "build all workers from one release";
            return Err(field.error(message).help(help));
        }
    }
    Ok(first_version.expect("a sweep has at least one variant"))
}

/// Finds the kernel of exactly this name, or else one whose name differs only in case.
fn find_by_name<'k>(
    mut kernels: impl Iterator<Item = &'k KernelInfo> + Clone,
    name: &str,
) -> Option<&'k KernelInfo> {
    let name = name.trim();
    let exact = kernels.clone().find(|kernel| kernel.name == name);
    exact.or_else(|| kernels.find(|kernel| kernel.name.eq_ignore_ascii_case(name)))
}

/// The place of `kernel` in `kernels`, to which it is added if it is new.
fn index_of_kernel(kernels: &mut Vec<KernelInfo>, kernel: &KernelInfo) -> usize {
    let index = kernels.iter().position(|known| known.name == kernel.name);
    index.unwrap_or_else(|| {
        kernels.push(kernel.clone());
        kernels.len() - 1
    })
}

/// The work that expanding the sweeps so far will take.
#[derive(Default)]
pub(super) struct Size {
    combinations: usize,
    expression_steps: usize,
}

impl Size {
    /// Counts a sweep in, and refuses it if that passes a limit.
    pub(super) fn add(&mut self, sweep: &Sweep) -> Result<()> {
        let combinations = sweep.combinations();
        let steps = combinations.saturating_mul(sweep.expression_steps());
        self.combinations = self.combinations.saturating_add(combinations);
        self.expression_steps = self.expression_steps.saturating_add(steps);
        let has_too_many_points = sweep.exclusions.is_empty() && combinations > limits::POINTS;
        if has_too_many_points
            || self.combinations > limits::COMBINATIONS
            || self.expression_steps > limits::EXPRESSION_STEPS
        {
            return Err(sweep.past_the_limit(&format!("{combinations} combinations")));
        }
        Ok(())
    }
}
