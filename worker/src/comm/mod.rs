//! MPI behind safe types: the home of MPI `unsafe`.
//!
//! The types keep buffers alive and in bounds for as long as MPI uses them. They cannot see other
//! processes: a kernel must synchronise before it touches window memory that another rank uses.
//! Elements are plain numbers, so a mistake there gives wrong values, which the checks catch.
//! MPI's own errors abort the launch, as is its default.
//!
//! A function that is called *collective* must be called by every rank of its communicator, in the
//! same order.

mod background_sum;
mod burst;
mod collectives;
mod communicator;
mod counters;
mod epoch;
mod fetch;
mod library;
mod nodes;
pub mod openshmem;
mod partition;
mod raw;
mod shared;
mod signal;
mod wait;
mod window;

pub use background_sum::BackgroundSum;
pub use communicator::{Comm, Reduction};
pub use counters::Counters;
pub use epoch::{Access, Ring, Synchronisation};
pub use fetch::{Pending, Slices};
pub use library::{Session, give_up, mpi_family, mpi_library, print_error};
pub use nodes::{Nodes, count_nodes};
pub use partition::partition;
pub use raw::Element;
pub use shared::SharedWindow;
pub use signal::SignalWindow;
pub use window::Window;
