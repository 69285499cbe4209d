//! What all kernels have in common: parameters, validation, timing, checks and reporting.

mod command_line;
mod display;
pub mod fault;
mod hosts;
mod kernel;
mod launch;
pub mod metric;
pub mod param;
mod point;
mod run;
mod samples;
mod starter;
mod topology;
mod units;

pub use display::help;
pub use hosts::name as host_name;
pub use kernel::{
    Entry, Identity, Kernel, catalog, most_ranks_per_host, needs_memory, rough_transfer_seconds,
};
pub use launch::Launch;
pub(crate) use param::{choice, params};
pub use point::assess;
pub use run::{BAD_INPUT, run};
pub use samples::{Laps, median};
pub use units::format_bytes;
