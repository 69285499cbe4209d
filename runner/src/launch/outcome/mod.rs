//! Judges what a launch left behind: passed with a measurement, or failed with a reason.
//!
//! Output is searched whole as it comes (`capture`, `scanner`), and only an `excerpt` is stored.
//! `judge` decides from the `evidence`, and `reread` does so again with other patterns.

mod capture;
mod cause;
mod evidence;
mod excerpt;
mod findings;
mod finished;
mod judge;
mod kept_file;
mod layouts;
mod metrics;
mod number;
mod parts;
mod provenance;
mod reread;
mod results;
mod row_search;
mod scaling;
mod scanner;
pub mod secrets;
mod self_report;
mod span;
mod startup;
mod statement_search;
mod table;

pub use capture::{Capture, Stream, Tap};
pub use cause::{cluster_fault, shows_cluster_fault, shows_full_disk};
pub use evidence::{Evidence, Exit};
pub use excerpt::Excerpt;
pub use findings::{FileFault, Findings, TextFindings};
pub use finished::Outcome;
pub use judge::{JudgedLaunch, judge};
pub use kept_file::{FileContent, KeptFile, Omission};
pub use metrics::plain_check;
pub use parts::{Part, Parts};
pub use provenance::{
    BINARY, BINARY_HASH, BUILD_COMMANDS, BUILD_ENV, BUILD_FAILURE, BUILD_LOG, BUILD_TIME, COMMIT,
    COMMIT_SUBJECT, COMPILER, ENV, INHERITED_ENV, INPUTS_HASH, LAUNCHED, LIBRARIES_HASH, MCA,
    MCA_FILES, OF_A_SCRIPT, PLACEMENT, PROBE, PROGRAM_ARGUMENTS, PROGRAM_PATTERNS, Provenance,
    REPOSITORY, STARTER_ARGUMENTS, is_incidental, is_unknown_when_absent, or_nothing,
    program_provenance,
};
pub use reread::{Basis, RereadError, reread};
pub use scanner::{Scanner, result_file_names};
pub use table::Row;
