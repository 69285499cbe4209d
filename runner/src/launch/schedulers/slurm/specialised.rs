//! The cores and memory that a site keeps for the system. `sinfo` counts them, but no job gets them.

use std::collections::HashMap;

use super::command::field;
use crate::experiment::plan::SiteHost;

/// Takes them off each host. `records` is what `scontrol --oneliner show nodes` printed.
///
/// `chosen_cores` is the job's own `--core-spec`, where the site lets that replace the node's.
pub fn withhold(hosts: &mut [SiteHost], records: &str, chosen_cores: Option<u32>) {
    let records_by_name: HashMap<&str, &str> = records
        .lines()
        .filter_map(|record| Some((field(record, "NodeName")?, record)))
        .collect();
    for host in hosts {
        let Some(record) = records_by_name.get(host.name.as_str()) else {
            continue;
        };
        host.slots = slots_left(host.slots, record, chosen_cores).unwrap_or(host.slots);
        let kept_bytes = u64::from(number(record, "MemSpecLimit").unwrap_or(0)) << 20;
        host.memory = host.memory.map(|bytes| bytes.saturating_sub(kept_bytes));
    }
}

/// Slots may be cores or their hardware threads, so they shrink by the share that is kept.
fn slots_left(slots: u32, record: &str, chosen_cores: Option<u32>) -> Option<u32> {
    let (left, all) = match chosen_cores {
        Some(kept) => {
            let cores = number(record, "Sockets")? * number(record, "CoresPerSocket")?;
            (cores.checked_sub(kept)?, cores)
        }
        None => (number(record, "CPUEfctv")?, number(record, "CPUTot")?),
    };
    (slots * left).checked_div(all).filter(|&slots| slots > 0)
}

fn number(record: &str, key: &str) -> Option<u32> {
    field(record, key)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jobs_own_choice_replaces_the_cores_that_its_node_keeps() {
        let record = "NodeName=a CoresPerSocket=32 CPUEfctv=120 CPUTot=128 Sockets=2";
        let left = |slots, chosen_cores| slots_left(slots, record, chosen_cores);
        assert_eq!([left(64, None), left(128, None)], [Some(60), Some(120)]);
        assert_eq!([left(64, Some(0)), left(64, Some(8))], [Some(64), Some(56)]);
        assert_eq!(left(64, Some(64)), None);
    }
}
