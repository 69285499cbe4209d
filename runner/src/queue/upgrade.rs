//! Keeps an upgrade from mixing the measurements of two workers in one experiment.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::fit::{self, Misfit};
use super::{NewPoint, Queue};
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::experiment::plan::Outline;
use crate::experiment::settings::{Definitions, Settings};

impl Queue {
    /// Pins today's worker for each launcher that runs a kernel. `uid` is the experiment's.
    pub(super) async fn pin_workers(
        &self,
        uid: &str,
        definitions: &mut Definitions,
        points: &[NewPoint],
    ) -> Result<()> {
        definitions.workers.clear();
        for name in launchers_of_kernels(points) {
            let Some(settings) = definitions.launchers.get(name) else {
                continue;
            };
            let worker = self.launchers.pin_worker(uid, name, settings).await;
            let worker =
                worker.map_err(|why| Error::invalid(format!("launcher `{name}`: {why}")))?;
            definitions.workers.insert(name.into(), worker);
        }
        Ok(())
    }

    /// Removes the copies of an experiment's workers and lets go of its builds, once it launches
    /// nothing more.
    pub(super) async fn release_workers(&self, id: ExperimentId) -> Result<()> {
        if let Some(definitions) = self.store.definitions(id).await? {
            let uid = self.store.uid(id).await?;
            self.launchers.release_workers(&uid, &definitions);
            self.launchers.release_builds(&uid, &definitions);
        }
        Ok(())
    }

    /// Pins today's workers for an experiment that was queued by a release that pinned none.
    ///
    /// That release kept no copy, so what another worker has measured is measured again.
    pub(super) async fn pin_workers_late(
        &self,
        id: ExperimentId,
        settings: &Settings,
        definitions: &mut Definitions,
        points: &[NewPoint],
    ) -> Result<()> {
        if launchers_of_kernels(points).is_empty() {
            return Ok(());
        }
        if self.store.has_open_batch(id).await? {
            return Err(Error::Conflict(
                "it waits for the launches that an older release started".into(),
            ));
        }
        let outline = self.store.outline(id).await?;
        if let Some(misfit) = self.misfit_of_workers(settings, &outline, points).await? {
            return Err(Error::Conflict(format!(
                "an older release queued it, and {misfit}: cancel it, and submit its source anew"
            )));
        }
        self.pin_workers(&self.store.uid(id).await?, definitions, points)
            .await?;

        for used in self.store.used_workers(id).await? {
            let Some(today) = definitions.workers.get(&used.launcher) else {
                continue;
            };
            if used.sha256 != today.sha256 {
                let note = format!(
                    "The worker of launcher `{}` was replaced by an upgrade in mid-experiment, \
                     so its launches were started over with the new one.",
                    used.launcher
                );
                self.store.start_over(id, &used, &note).await?;
                let launcher = &used.launcher;
                tracing::info!(experiment = %id, launcher, "launches start over with a new worker");
            }
        }
        Ok(())
    }

    /// Finds why today's workers would not measure what an outline says, if they would not.
    pub(super) async fn misfit_of_workers(
        &self,
        settings: &Settings,
        outline: &Outline,
        points: &[NewPoint],
    ) -> Result<Option<Misfit>> {
        let sites = self.sites(settings, launchers_of_kernels(points)).await?;
        let check = |planned: &NewPoint| {
            let site = &sites[&planned.point.setup.launcher];
            let kernel = fit::worker_kernel(site, &planned.point)?;
            check_version(outline, &kernel.name, kernel.version)
        };
        let mut kernel_points = points.iter().filter(|planned| !planned.is_program());
        Ok(kernel_points.try_for_each(check).err())
    }

    /// Tells whether a job that an older release left behind has gone on with another worker.
    pub(super) async fn has_mixed_workers(&self, id: ExperimentId) -> Result<bool> {
        if self.store.definitions(id).await?.is_some() {
            return Ok(false);
        }
        let used = self.store.used_workers(id).await?;
        Ok(!used.iter().map(|worker| &worker.launcher).all_unique())
    }
}

fn launchers_of_kernels(points: &[NewPoint]) -> BTreeSet<&str> {
    let kernel_points = points.iter().filter(|planned| !planned.is_program());
    kernel_points
        .map(|planned| planned.point.setup.launcher.as_str())
        .collect()
}

/// Refuses a kernel that has begun to measure something else than what was planned.
fn check_version(outline: &Outline, kernel: &str, version: u32) -> Result<(), Misfit> {
    match outline.kernel(kernel) {
        Some(planned) if planned.version != version => Err(Misfit::KernelChanged(kernel.into())),
        _ => Ok(()),
    }
}
