//! Finds out, before anything is queued, whether each point can run and what it needs.

use std::collections::BTreeMap;

use std::collections::HashSet;

use itertools::Itertools;
use ranksweep_protocol::{Candidate, Layout, Needs};

use super::Queue;
use crate::base::error::Error;
use crate::base::units;
use crate::experiment::plan::{Point, Site};
use crate::experiment::settings::Definitions;

pub enum AssessError {
    Objection(Objection),
    /// A worker could not be asked.
    Failed(Error),
}

/// Why a point cannot run.
pub struct Objection {
    /// The point's place among those that were assessed.
    pub point: usize,
    pub culprit: Culprit,
    pub message: String,
}

/// What the user has to change.
pub enum Culprit {
    Build,
    Parameter(String),
}

impl Queue {
    /// Gives what each point needs, as its launcher's worker says. A program's point gets `None`.
    pub(super) async fn assess(
        &self,
        definitions: &Definitions,
        sites: &BTreeMap<String, Site>,
        points: &[Point],
    ) -> Result<Vec<Option<Needs>>, AssessError> {
        check_executables(definitions, points).map_err(AssessError::Objection)?;

        let kernel_points_by_launcher = (0..points.len())
            .filter(|&index| !definitions.programs.contains_key(&points[index].kernel))
            .into_group_map_by(|&index| &points[index].setup.launcher);
        let mut needs_by_point = vec![None; points.len()];
        for (launcher, indices) in kernel_points_by_launcher {
            let site = &sites[launcher];
            let candidates = indices
                .iter()
                .map(|&index| candidate(&points[index], site))
                .collect_vec();
            let toolchain = self
                .launchers
                .toolchain(launcher, &definitions.launchers[launcher], true)
                .await
                .map_err(failed)?;
            let assessments = toolchain.assess(&candidates).await.map_err(failed)?;
            let memory = site.hosts.iter().filter_map(|host| host.memory).max();

            for (index, assessment) in indices.into_iter().zip(assessments) {
                let needs = assessment.map_err(|refusal| {
                    AssessError::Objection(Objection {
                        point: index,
                        culprit: Culprit::Parameter(refusal.param),
                        message: refusal.message,
                    })
                })?;
                check_memory(index, &needs, memory).map_err(AssessError::Objection)?;
                needs_by_point[index] = Some(needs);
            }
        }
        Ok(needs_by_point)
    }
}

fn failed(why: impl ToString) -> AssessError {
    AssessError::Failed(Error::invalid(why.to_string()))
}

fn candidate(point: &Point, site: &Site) -> Candidate {
    Candidate {
        kernel: point.kernel.clone(),
        params: point.params.to_map(),
        layout: Layout {
            ranks_by_host: point.ranks_by_host.clone(),
            oversubscribed: point.oversubscribed,
            local: site.local,
        },
    }
}

/// Looks for each executable of each program. A bare name is left to the launcher's `PATH`.
fn check_executables(definitions: &Definitions, points: &[Point]) -> Result<(), Objection> {
    let mut checked_paths = HashSet::new();
    for (index, point) in points.iter().enumerate() {
        let Some(program) = definitions.programs.get(&point.kernel) else {
            continue;
        };
        let path = program.executable(point);
        if path.is_absolute() && checked_paths.insert(path.clone()) && which::which(&path).is_err()
        {
            return Err(Objection {
                point: index,
                culprit: Culprit::Build,
                message: format!(
                    "the program `{}` is not at {}, or is not executable",
                    point.kernel,
                    path.display()
                ),
            });
        }
    }
    Ok(())
}

/// `memory` is that of the largest host, where it is known.
fn check_memory(point: usize, needs: &Needs, memory: Option<u64>) -> Result<(), Objection> {
    let Some(memory) = memory.filter(|&memory| memory < needs.memory_per_host) else {
        return Ok(());
    };
    let needed = units::quantity(needs.memory_per_host as f64, "B");
    let present = units::quantity(memory as f64, "B");
    let parameter = needs.memory_param.as_deref().unwrap_or("ranks");
    Err(Objection {
        point,
        culprit: Culprit::Parameter(parameter.into()),
        message: format!(
            "this point needs {needed} of memory on hosts that have {present}: lower `{parameter}`"
        ),
    })
}
