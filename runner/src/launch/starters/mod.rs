//! The command line that starts a launch, with a file for each starter's dialect.
//!
//! To add a starter, implement [`Dialect`] in a new file, and name it in `choose`.

mod choose;
mod dialect;
mod hydra;
mod intel;
mod mca_files;
mod open_mpi;
mod other;
mod srun;
mod tripwire;

pub use choose::{arguments_choose_hosts, dialect, identify, invocation, wanted_program};
pub use dialect::{Dialect, Invocation, StartRequest, Starter};
pub use mca_files::settings_in_files;
pub use tripwire::Tripwire;
