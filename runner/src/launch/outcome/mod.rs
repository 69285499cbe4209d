//! Judges what a launch left behind: passed with a measurement, or failed with a reason.

mod capture;
mod evidence;
mod finished;
mod judge;
mod metrics;
mod provenance;
mod startup;

pub use capture::Capture;
pub use evidence::{Evidence, Exit};
pub use finished::Outcome;
pub use judge::{cluster_fault, judge};
pub use provenance::{BINARY, BINARY_HASH, Provenance, is_unknown_when_absent, program_provenance};
