//! Which points can share a launch under `together`.

use std::collections::BTreeMap;

use itertools::Itertools;
use ranksweep_protocol::{Needs, Sharing};
use serde::Serialize;

use super::point::{Placement, Point};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::digest;
use crate::base::units;
use crate::experiment::settings::Settings;
use crate::experiment::spec::{Setup, Spec, Sweep};

/// All that points must have in common to share a launch.
#[derive(PartialEq, Serialize)]
pub struct Company<'a> {
    sweep: usize,
    kernel: &'a str,
    placement: &'a Placement,
    ranks_by_host: &'a [u32],
    variant: Option<&'a str>,
    setup: &'a Setup,
    needed_mca: &'a BTreeMap<String, String>,
    sharing: &'a Sharing,
}

impl<'a> Company<'a> {
    /// The company that a point has if it is measured `together`, or `None` if it can have none.
    pub fn of(point: &'a Point, needs: Option<&'a Needs>) -> Option<Self> {
        let needs = needs?;
        let sharing = needs.sharing.as_ref()?;
        if matches!(sharing, Sharing::Never(_)) || point.setup.wrapper.is_some() {
            return None;
        }
        Some(Self {
            sweep: point.sweep,
            kernel: &point.kernel,
            placement: &point.placement,
            ranks_by_host: &point.ranks_by_host,
            variant: point.variant.as_deref(),
            setup: &point.setup,
            needed_mca: &needs.mca,
            sharing,
        })
    }

    /// A text by which points can be grouped.
    pub fn key(&self) -> String {
        digest(self, 16)
    }
}

/// Refuses `together` in an experiment of nothing but programs, and otherwise gives a note for each
/// place in which the plan cannot honour it.
pub(super) fn review_together(
    spec: &Spec,
    settings: &Settings,
    points: &[Point],
) -> Result<Vec<String>, Diagnostic> {
    let is_program = |sweep: &Sweep| settings.programs.contains_key(&spec.kernel_of(sweep).name);
    let mut notes = Vec::new();
    let asking_sweeps = spec.sweeps.iter().filter(|sweep| sweep.together);
    for sweep in asking_sweeps.filter(|sweep| is_program(sweep)) {
        let program = &spec.kernel_of(sweep).name;
        if spec.sweeps.iter().all(is_program) {
            let message = format!("is for the worker's kernels, and `{program}` is a program");
            let help = "leave it out; a program that prints a table gives many points a launch \
                        through `rows`";
            return Err(sweep.location.under("together").must(message).help(help));
        }
        notes.push(format!(
            "On `{program}`, `together` has no effect, since it is a program."
        ));
    }
    let is_overruled = |point: &&Point| {
        let mut sweeps = point.sweeps.iter();
        !point.together && sweeps.any(|&sweep| spec.sweeps[sweep].together)
    };
    let overruled = points.iter().filter(is_overruled).count();
    if overruled > 0 {
        notes.push(format!(
            "`together` has no effect on {} that a sweep without it also has.",
            units::count(overruled, "point", "points")
        ));
    }
    Ok(notes.into_iter().unique().collect())
}
