//! Expands a spec into the points to launch.

mod expand;
mod label;
mod layout;
mod pairing;
mod rounds;
mod schedule;
mod types;

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
pub use label::{label, series_label, show_value};
pub use layout::layout;
use ranksweep_protocol::KernelInfo;
pub use rounds::round_order;
pub use types::*;

use super::settings::Settings;
use super::spec::{Spec, Sweep};
use crate::base::diagnostic::Diagnostic;
use crate::base::limits;
use crate::base::text::{clip, suggest};

type Result<T> = std::result::Result<T, Diagnostic>;

/// `sites` has each of the spec's launchers.
pub fn resolve(spec: &Spec, settings: &Settings, sites: &BTreeMap<String, Site>) -> Result<Plan> {
    let mut outline = Outline {
        launches: spec.launches,
        timeout: spec.timeout,
        seed: spec.seed,
        compare: spec.compare.clone(),
        ..Outline::default()
    };
    let (mut points, mut budget) = (Vec::<Point>::new(), expand::Budget::default());
    let mut known = HashMap::new();
    for (index, field) in spec.sweeps.iter().enumerate() {
        field.entries()?;
        let variants = variants_of(spec, index)?;
        let kernel = kernel_of(spec, index, &variants, settings, sites)?;
        let sweep = Sweep::read(field, kernel)?;
        let context = expand::Context {
            spec,
            settings,
            sites,
            index,
            kernel,
            sweep: &sweep,
            variants: &variants,
        };
        let own = context.points(&mut budget)?;
        outline.sweeps.push(context.outline(&own));
        if sweep.each.is_some() {
            let skipped = variants
                .iter()
                .flat_map(|(_, setup)| &sites[&setup.launcher].unavailable);
            outline
                .notes
                .extend(skipped.map(|(host, why)| format!("{host} was skipped: {why}")));
        }
        if outline.kernel(&kernel.name).is_none() {
            outline.kernels.push(kernel.clone());
        }
        // A point that two sweeps share is launched once.
        points.extend(
            own.into_iter()
                .filter(|point| known.insert(point.key.clone(), ()).is_none()),
        );
    }
    outline.notes = outline.notes.into_iter().unique().collect();
    pairing::link_scaling(spec, &outline, &mut points)?;
    pairing::link_baselines(spec, &mut outline, &mut points)?;

    let launches = points.len() as u64 * u64::from(outline.launches.max);
    if launches > limits::LAUNCHES_PER_EXPERIMENT {
        let message = format!(
            "{launches} launches are more than the limit of {}",
            limits::LAUNCHES_PER_EXPERIMENT
        );
        return Err(spec
            .root
            .nearest(&["run", "launches"])
            .error(message)
            .help("lower `launches`, or split the experiment"));
    }
    Ok(Plan {
        name: spec.name.clone().unwrap_or_else(|| {
            clip(
                &outline.kernels.iter().map(|kernel| &kernel.name).join("+"),
                100,
            )
        }),
        labels: spec.labels.clone(),
        track: spec.track.clone(),
        priority: spec.priority,
        schedule: spec.schedule.clone(),
        outline,
        points,
    })
}

type Variant = (Option<String>, Setup);

fn variants_of<'s>(spec: &'s Spec, sweep: usize) -> Result<Vec<&'s Variant>> {
    let Some(listed) = spec.sweeps[sweep].get("variants") else {
        return Ok(spec.variants.iter().collect());
    };
    let find = |item: &crate::experiment::document::Field| {
        let name = item.name()?;
        spec.variants
            .iter()
            .find(|(own, _)| own.as_ref() == Some(&name))
            .ok_or_else(|| {
                let known = spec.variants.iter().filter_map(|(name, _)| name.as_deref());
                item.error(format!(
                    "`variants` lists `{name}`, but there is no [variants.{name}]"
                ))
                .help(suggest(&name, known))
            })
    };
    listed.items()?.iter().map(find).collect()
}

/// The sweep's kernel, which every one of its launchers must have.
fn kernel_of<'k>(
    spec: &Spec,
    sweep: usize,
    variants: &[&Variant],
    settings: &'k Settings,
    sites: &'k BTreeMap<String, Site>,
) -> Result<&'k KernelInfo> {
    let sweep = &spec.sweeps[sweep];
    let field = sweep.get("kernel").ok_or_else(|| {
        sweep
            .error("this sweep needs a `kernel`")
            .help("`ranksweep kernels` lists them")
    })?;
    if field.value.is_array() {
        return Err(field
            .must("must be one name")
            .help("give each kernel its own [[sweep]]"));
    }
    let name = field.name()?;
    let is_it = |kernel: &&KernelInfo| kernel.name.eq_ignore_ascii_case(name.trim());
    let programs = || settings.programs.values().map(|program| &program.info);
    if let Some(program) = programs().find(is_it) {
        return Ok(program);
    }
    let mut found: Option<&KernelInfo> = None;
    for launcher in variants.iter().map(|(_, setup)| &setup.launcher).unique() {
        let kernels = sites[launcher]
            .kernels
            .as_ref()
            .map_err(|why| field.error(why))?;
        let kernel = kernels.iter().find(is_it).ok_or_else(|| {
            let known = kernels
                .iter()
                .chain(programs())
                .map(|kernel| kernel.name.as_str());
            field
                .error(format!("there is no kernel `{name}`"))
                .help(suggest(&name, known))
        })?;
        if *found.get_or_insert(kernel) != kernel {
            return Err(field
                .error(format!(
                    "the worker of launcher `{launcher}` has another version of `{name}`"
                ))
                .help("build all workers from one release"));
        }
    }
    Ok(found.expect("a sweep has at least one variant"))
}

#[cfg(test)]
pub(crate) mod tests;
