//! MPI behind safe types: the home of MPI `unsafe`.
//!
//! The types keep buffers alive and in bounds for as long as MPI uses them. They cannot see other
//! processes: a kernel must synchronise before it touches window memory that another rank uses.
//! Elements are plain numbers, so a mistake there gives wrong values, which the checks catch.
//! MPI's own errors abort the launch, as is its default.

mod communicator;
mod library;
mod nodes;
mod partition;
mod raw;
mod signal;
mod wait;
mod window;

pub use communicator::{Comm, Reduction};
pub use library::{Session, abort, mpi_family, mpi_library};
pub use nodes::Nodes;
pub use partition::partition;
pub use raw::Element;
pub use signal::SignalWindow;
