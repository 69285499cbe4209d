//! Reads why MPI did not start from what the library printed. Open MPI 4 loses some of its
//! messages when ranks end quickly, so each one counts by itself.

use crate::base::text::{clip, plain};

const NO_COMPONENT: &str = "A requested component was not found";
const INVALID_VALUE: &str = "An invalid value was supplied for an enum variable";
const NO_PML: &str = "No components were able to be opened in the pml framework";
const UNREACHABLE: [&str; 2] = [
    "MPI processes are unable to reach each other",
    "at least one MPI process is unreachable",
];

/// What Open MPI and MPICH print whenever `MPI_Init` fails.
const FAILED: [&str; 4] = [
    "An error occurred in MPI_Init",
    "MPI_INIT failed",
    "Fatal error in internal_Init",
    "Fatal error in PMPI_Init",
];

/// Says why `MPI_Init` failed, if the log of a failed launch shows that it did.
pub fn failure(log: &str) -> Option<String> {
    let has = |signs: &[&str]| signs.iter().any(|sign| log.contains(sign));
    let cause = if let Some((_, rest)) = log.split_once(NO_COMPONENT) {
        let framework = field(rest, "Framework:")?;
        let component = field(rest, "Component:")?;
        format!("it has no `{framework}` component `{component}`; `ompi_info` lists them")
    } else if has(&[NO_PML]) {
        "no `pml` component that was asked for works here".into()
    } else if has(&UNREACHABLE) {
        "no transport that was asked for joins its ranks; check `btl` and `pml`".into()
    } else if has(&FAILED) {
        field(log, "UCX  ERROR").map_or("its log has the library's own account".into(), |why| {
            format!("UCX says: {why}")
        })
    } else {
        return None;
    };
    Some(format!("MPI did not start: {cause}"))
}

/// Tells of a collective algorithm that Open MPI does not have. It warns, and then runs another.
pub fn rejected_algorithm(log: &str) -> Option<String> {
    log.split(INVALID_VALUE).skip(1).find_map(|warning| {
        let key = field(warning, "Variable     :").filter(|key| key.starts_with("coll_tuned_"))?;
        let choices = field(warning, "Valid values :")?;
        Some(format!(
            "Open MPI ignored the value of `{key}`: choose from {choices}"
        ))
    })
}

/// The rest of the first line that holds `label`.
fn field(log: &str, label: &str) -> Option<String> {
    let (_, rest) = log.split_once(label)?;
    Some(clip(&plain(rest.lines().next()?.trim()), 200))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cause_is_named_where_the_log_has_it() {
        for (log, cause) in [
            (
                "A requested component was not found, or …\nFramework: btl\nComponent: tpc\n",
                "it has no `btl` component `tpc`",
            ),
            (
                "MPI_INIT has failed because at least one MPI process is unreachable",
                "no transport",
            ),
            (
                "[a:1] *** An error occurred in MPI_Init_thread",
                "its log has",
            ),
            (
                "UCX  ERROR no usable transports\nAbort(1): Fatal error in internal_Init_thread",
                "UCX says: no usable transports",
            ),
        ] {
            let explanation = failure(log).unwrap();
            assert!(
                explanation.starts_with(&format!("MPI did not start: {cause}")),
                "{explanation}"
            );
        }
        assert_eq!(
            failure("UCX  ERROR late\n*** An error occurred in MPI_Send"),
            None
        );
    }
}
