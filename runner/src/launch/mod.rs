//! Runs launches, and reads what they leave behind.
//!
//! [`Launchers`] gives the queue a [`Launcher`] for each entry in the settings. `direct` starts
//! each launch from this process, and `in_job` does so on the hosts of the job around it.
//! `allocation` hands many to one of the `schedulers`, for a job of their own. Either way an
//! [`Order`] becomes a `job`, which `attempt` runs through one of the `starters`, and which
//! `outcome` judges. Before that, `building` makes the programs that come from git.

mod allocation;
mod attempt;
mod batch;
mod binary;
mod building;
mod built;
mod companions;
mod cutoff;
mod dependencies;
mod direct;
mod executables;
mod hashes;
mod hosts;
mod in_job;
mod job;
mod job_hosts;
mod launcher;
pub mod outcome;
mod pinned;
mod placement;
mod prepare;
pub mod process;
pub mod profile;
mod provenance;
mod reach;
mod registry;
mod reproduction;
mod schedulers;
mod signal;
pub mod starters;
pub mod toolchain;
mod workplace;
mod wrapping;

pub use allocation::drive;
pub use batch::{Batch, Event, Order, Sink};
pub use companions::Companions;
pub use executables::runner as runner_path;
pub use launcher::{Ending, Launcher};
pub use registry::{Launchers, PinError, SiteError};
pub use reproduction::Reproduction;
pub use signal::{Signal, Signals};
