//! What all kernels have in common: parameters, validation, timing, checks and reporting.

pub mod fault;
mod hosts;
mod kernel;
mod launch;
pub mod metric;
pub mod param;
mod run;
mod samples;
mod starter;
pub mod text;

pub use hosts::name as host_name;
pub use kernel::{Entry, Kernel, assess, catalog, fullest_host, needs_memory};
pub use launch::Launch;
pub(crate) use param::{choice, params};
pub use run::{BAD_INPUT, run};
pub use samples::{Laps, median};
