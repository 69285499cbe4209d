//! Finds the nodes that a launcher's jobs can get.

use std::collections::HashSet;

use itertools::Itertools;

use super::command::{call, field, sbatch_choice};
use super::limits::parse_time;
use crate::experiment::plan::SiteHost;
use crate::launch::schedulers::scheduler::{Access, Partition, SchedulerError};

/// The states in which a node will take a job, now or once it is free.
const USABLE_STATES: [&str; 7] = [
    "idle",
    "mixed",
    "allocated",
    "completing",
    "planned",
    "powering_up",
    "powered_down",
];

/// The states in which a node takes the jobs of its reservation alone.
const RESERVED_STATES: [&str; 2] = ["reserved", "maint"];

/// The marks after a state that leave a node usable: those of saving power, and of jobs to come.
const HARMLESS_MARKS: [char; 6] = ['~', '#', '%', '!', '+', '-'];

pub struct NodeSurvey {
    /// The partition's name. Of several, it is the first.
    pub name: String,
    pub partition: Partition,
}

/// A line of `sinfo`: one node in one partition.
struct Node<'a> {
    name: &'a str,
    cpus: u32,
    cores: u32,
    /// In bytes.
    memory: Option<u64>,
    state: &'a str,
    time_limit: Option<f64>,
    /// The default partition's name ends in `*`.
    partition: &'a str,
    features: &'a str,
    /// Why it is down or drained.
    reason: Option<&'a str>,
}

/// What the operator's options ask of a node.
#[derive(Default)]
struct Selection {
    partition: Option<String>,
    /// The nodes of the reservation, if there is one.
    reserved: Option<HashSet<String>>,
    excluded: HashSet<String>,
    constraint: Option<String>,
    threads_per_core: u32,
}

pub async fn survey(access: Access<'_>) -> Result<NodeSurvey, SchedulerError> {
    let selection = Selection::of(access).await?;
    // Either option shows hidden partitions too, and `sinfo` takes only one of them.
    let scope = match &selection.partition {
        Some(name) => format!("--partition={name}"),
        None => "--all".into(),
    };
    let format = "--format=%N|%c|%X|%Y|%m|%T|%l|%P|%f|%E";
    let arguments = ["--noheader", "--Node", format, &scope];
    parse_survey(&call("sinfo", &arguments, access, "").await?, &selection)
}

/// Lists the names in a list such as `node[1-3],gpu7`.
pub async fn expand(list: &str, access: Access<'_>) -> Result<Vec<String>, SchedulerError> {
    let output = call("scontrol", &["show", "hostnames", list], access, "").await?;
    Ok(output.lines().map(Into::into).collect())
}

impl Selection {
    async fn of(access: Access<'_>) -> Result<Self, SchedulerError> {
        let mut selection = Self {
            partition: sbatch_choice("partition", access),
            constraint: sbatch_choice("constraint", access),
            threads_per_core: access.settings.threads_per_core(),
            ..Self::default()
        };
        let reservations = sbatch_choice("reservation", access);
        for name in reservations.iter().flat_map(|names| names.split(',')) {
            selection.add_reservation(name, access).await?;
        }
        // A value with a slash names a file, which is left to Slurm.
        if let Some(list) = sbatch_choice("exclude", access).filter(|list| !list.contains('/')) {
            selection.excluded.extend(expand(&list, access).await?);
        }
        Ok(selection)
    }

    async fn add_reservation(
        &mut self,
        name: &str,
        access: Access<'_>,
    ) -> Result<(), SchedulerError> {
        let arguments = ["--oneliner", "show", "reservation", name];
        let record = call("scontrol", &arguments, access, "").await?;
        // A reservation of licences has no nodes.
        if let Some(list) = field(&record, "Nodes") {
            let nodes = expand(list, access).await?;
            self.reserved.get_or_insert_default().extend(nodes);
        }
        if self.partition.is_none() {
            self.partition = field(&record, "PartitionName").map(Into::into);
        }
        Ok(())
    }

    fn admits(&self, node: &Node) -> bool {
        let reserved = self.reserved.as_ref();
        let constraint = self.constraint.as_deref();
        reserved.is_none_or(|nodes| nodes.contains(node.name))
            && !self.excluded.contains(node.name)
            && constraint.is_none_or(|constraint| may_satisfy(node.features, constraint))
    }

    fn can_use(&self, node: &Node) -> bool {
        let state = node.state.trim_end_matches(HARMLESS_MARKS);
        if self.reserved.is_none() {
            return USABLE_STATES.contains(&state);
        }
        // A dollar marks a reservation for maintenance.
        let state = state.trim_end_matches('$');
        USABLE_STATES.contains(&state) || RESERVED_STATES.contains(&state)
    }
}

/// Whether a node's features meet a constraint that joins names with `&` or with `|`.
///
/// Any other constraint is left to Slurm, so every node may meet it.
fn may_satisfy(features: &str, constraint: &str) -> bool {
    let has = |wanted: &str| features.split(',').any(|feature| feature == wanted);
    let is_mixed = constraint.contains('|') && constraint.contains(['&', ',']);
    if is_mixed || constraint.contains(['[', '(', '*', '!']) {
        return true;
    }
    let mut alternatives = constraint.split('|');
    alternatives.any(|all| all.split(['&', ',']).all(has))
}

fn parse_node(line: &str) -> Option<Node<'_>> {
    let [
        name,
        cpus,
        sockets,
        cores_per_socket,
        megabytes,
        state,
        time_limit,
        partition,
        features,
        reason,
    ] = line.splitn(10, '|').collect_array()?;
    let cpus = cpus.parse().unwrap_or(1);
    let cores = match (sockets.parse::<u32>(), cores_per_socket.parse::<u32>()) {
        (Ok(sockets), Ok(cores_per_socket)) => sockets * cores_per_socket,
        _ => cpus,
    };
    // A node whose memory was never configured has 1 MB.
    let megabytes = megabytes.parse::<u64>().ok().filter(|&count| count > 1);
    Some(Node {
        name,
        cpus,
        cores,
        memory: megabytes.map(|count| count << 20),
        state,
        time_limit: parse_time(time_limit),
        partition,
        features,
        reason: (reason != "none").then_some(reason),
    })
}

/// Reads the output of `sinfo`. Unless one is chosen, it takes the default partition if there is one.
fn parse_survey(output: &str, selection: &Selection) -> Result<NodeSurvey, SchedulerError> {
    let mut nodes = output.lines().filter_map(parse_node).collect_vec();
    let is_in_default = |node: &Node| node.partition.ends_with('*');
    if selection.partition.is_none() && nodes.iter().any(is_in_default) {
        nodes.retain(is_in_default);
    }
    let Some(first_node) = nodes.first() else {
        let name = selection.partition.as_deref().unwrap_or("default");
        let message = format!("Slurm has no partition `{name}`, or no node in it");
        return Err(SchedulerError::Refused(message));
    };
    let name = first_node.partition.trim_end_matches('*').into();
    // A job for several partitions runs in one that allows its time.
    let time_limits: Option<Vec<f64>> = nodes.iter().map(|node| node.time_limit).collect();
    let mut partition = Partition {
        time_limit: time_limits.and_then(|limits| limits.into_iter().reduce(f64::max)),
        ..Partition::default()
    };
    nodes.retain(|node| selection.admits(node));
    for node in nodes.into_iter().unique_by(|node| node.name) {
        if selection.can_use(&node) {
            // A site may count either cores or their threads as CPUs.
            let threads = node.cores.saturating_mul(selection.threads_per_core);
            partition.hosts.push(SiteHost {
                name: node.name.into(),
                slots: threads.min(node.cpus),
                memory: node.memory,
            });
        } else {
            let why = match node.reason {
                Some(reason) => format!("{} ({reason})", node.state),
                None => node.state.into(),
            };
            partition.unavailable.push((node.name.into(), why));
        }
    }
    Ok(NodeSurvey { name, partition })
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODES: &str = "\
        a|128|2|32|1000|idle|infinite|main*|ib,big|none\n\
        b|64|2|32|1000|maint|infinite|main*|ib|none\n\
        c|64|2|32|1000|allocated$|infinite|main*|big|none\n\
        d|64|2|32|1000|drained$|infinite|main*|(null)|fan\n";

    fn usable(selection: Selection) -> String {
        let hosts = parse_survey(NODES, &selection).unwrap().partition.hosts;
        let described = |host: &SiteHost| format!("{}:{}", host.name, host.slots);
        hosts.iter().map(described).join(" ")
    }

    #[test]
    fn reserved_nodes_are_usable_in_their_reservation_and_count_their_cores() {
        let selection = |reserved: Option<[&str; 4]>, threads_per_core| Selection {
            reserved: reserved.map(|names| names.map(String::from).into()),
            threads_per_core,
            ..Selection::default()
        };
        let all = Some(["a", "b", "c", "d"]);
        assert_eq!(usable(selection(None, 1)), "a:64");
        assert_eq!(usable(selection(all, 1)), "a:64 b:64 c:64");
        assert_eq!(usable(selection(all, 2)), "a:128 b:64 c:64");
    }

    #[test]
    fn plain_constraints_are_held_against_features() {
        let constraints = ["ib", "ib&big", "gpu|big", "gpu", "ib&gpu", "[gpu*2&ib]"];
        assert_eq!(
            constraints.map(|constraint| may_satisfy("ib,big", constraint)),
            [true, true, true, false, false, true]
        );
    }
}
