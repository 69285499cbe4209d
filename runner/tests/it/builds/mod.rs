//! Programs that are built from git.

mod backfill;
mod bisection;
mod blame;
mod blame_rates;
mod cache;
mod making;
mod ranges;
mod revisions;
mod trouble;

use serde_json::Value;

use crate::support::*;

/// One launch of `solver` at a revision.
fn at(revision: &str) -> String {
    study("solver", "", 1) + &format!("revision = '{revision}'\n")
}

fn times(report: &Value) -> Value {
    column(&report["points"], "/metrics/time/median")
}
