//! Chooses the scheduler that a launcher's `kind` names.

use super::scheduler::Scheduler;
use super::slurm::Slurm;
use crate::experiment::settings::{Kind, LauncherSettings};

/// Gives a launcher's scheduler, or `None` if it starts its launches itself.
pub fn of(settings: &LauncherSettings) -> Option<&'static dyn Scheduler> {
    match settings.kind {
        Kind::Mpirun => None,
        Kind::Slurm => Some(&Slurm),
    }
}
