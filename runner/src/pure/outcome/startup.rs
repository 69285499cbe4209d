//! Reads why MPI did not start from what the library printed.

use crate::base::text::{clip, plain};

/// What Open MPI and MPICH print when `MPI_Init` fails.
const FAILED: [&str; 6] = [
    "An error occurred in MPI_Init",
    "MPI_INIT failed",
    "MPI_INIT has failed",
    "No components were able to be opened in the pml framework",
    "Fatal error in internal_Init",
    "Fatal error in PMPI_Init",
];

/// `None` unless the log shows that `MPI_Init` failed.
pub fn failure(log: &str) -> Option<String> {
    if !FAILED.iter().any(|sign| log.contains(sign)) {
        return None;
    }
    let cause = cause(log).unwrap_or_else(|| "its log has the library's own account".into());
    Some(format!("MPI did not start: {cause}"))
}

fn cause(log: &str) -> Option<String> {
    if let Some((_, rest)) = log.split_once("A requested component was not found") {
        let (framework, component) = (field(rest, "Framework:")?, field(rest, "Component:")?);
        Some(format!("it has no `{framework}` component `{component}`; `ompi_info` lists them"))
    } else if let Some((_, rest)) = log.split_once("No components were able to be opened") {
        Some(format!("no `{}` component that was asked for works here", field(rest, "Framework:")?))
    } else if log.contains("unable to reach each other") {
        Some("no transport that was asked for joins its ranks; check `btl` and `pml`".into())
    } else {
        field(log, "UCX  ERROR").map(|error| format!("UCX says: {error}"))
    }
}

/// The rest of the first line that holds `label`.
fn field(log: &str, label: &str) -> Option<String> {
    Some(clip(&plain(log.split_once(label)?.1.lines().next()?.trim()), 200))
}
