//! The `mpirun` of Intel MPI. It descends from Hydra, but reads `a:2` as the name of a host, and
//! ignores `-bind-to`.

use std::iter::repeat_n;

use itertools::Itertools;

use super::dialect::{Dialect, Invocation, StartRequest, Starter};
use super::tripwire::{self, Tripwire};
use crate::experiment::plan::{Bind, Point};
use crate::experiment::settings::LauncherSettings;

/// What its `--version` prints.
pub const SIGN: &str = "Intel(R) MPI";

/// Its names for the option that says how many ranks go to each entry of the host list.
const PER_HOST_OPTIONS: [&str; 3] = ["ppn", "perhost", "grr"];

pub struct Intel;

impl Dialect for Intel {
    // It hands its whole environment on, so no variable needs naming.
    fn translate(&self, request: &StartRequest, invocation: &mut Invocation) {
        let mut variables = pinning_variables(request.point);
        if !request.hosts.is_empty() {
            add_hosts(request, invocation);
            // Inside a scheduler's job, it would else prefer that job's layout to `-ppn`.
            variables.push(("I_MPI_JOB_RESPECT_PROCESS_PLACEMENT", "0".into()));
        }
        for (name, value) in variables {
            invocation.env.entry(name.into()).or_insert(value);
        }
    }

    fn tripwire(&self, _: &Starter, _: &LauncherSettings) -> Option<&'static Tripwire> {
        Some(&tripwire::FOR_OPEN_MPI)
    }
}

/// Names each host once or, where their numbers of ranks differ, once for each of its ranks.
fn add_hosts(request: &StartRequest, invocation: &mut Invocation) {
    let ranks_by_host = &request.point.ranks_by_host;
    let placed = request.hosts.iter().zip(ranks_by_host);
    let has_option = |name: &&str| request.settings.has_option(name);
    if PER_HOST_OPTIONS.iter().any(has_option) {
        invocation.add_option("-hosts", placed.map(|(host, _)| host).join(","));
        return;
    }
    let ranks_per_entry = ranks_by_host
        .iter()
        .all_equal_value()
        .map_or(1, |&ranks| ranks);
    let mut entries =
        placed.flat_map(|(host, ranks)| repeat_n(host, (ranks / ranks_per_entry) as usize));
    invocation.add_option("-hosts", entries.join(","));
    invocation.add_option("-ppn", ranks_per_entry.to_string());
}

/// Without a `bind` there are none: it then divides a host's cores evenly among its ranks, which
/// also suits `threads`.
fn pinning_variables(point: &Point) -> Vec<(&'static str, String)> {
    let threads = point.placement.threads.unwrap_or(1);
    let mut variables = vec![("I_MPI_PIN", "1".into())];
    let domain = match point.setup.bind {
        None => return Vec::new(),
        Some(Bind::None) => return vec![("I_MPI_PIN", "0".into())],
        Some(Bind::Hwthread) => format!("{threads}:compact"),
        Some(Bind::Core) if threads > 1 => {
            variables.push(("I_MPI_PIN_CELL", "core".into()));
            format!("{threads}:compact")
        }
        Some(Bind::Core) => "core".into(),
        Some(Bind::Numa) => "numa".into(),
        Some(Bind::Socket) => "socket".into(),
    };
    variables.push(("I_MPI_PIN_DOMAIN", domain));
    variables
}
