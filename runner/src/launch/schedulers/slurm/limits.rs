//! Finds what a site allows a job, and what it gives one by default.

use super::command::{call, field, sbatch_choice};
use super::specialised;
use crate::launch::schedulers::scheduler::{Access, MemoryLimit, Partition, SchedulerError};

/// Adds the limits of the partition with this name, of its QOS and of the cluster.
pub async fn add(
    partition: &mut Partition,
    name: &str,
    access: Access<'_>,
) -> Result<(), SchedulerError> {
    let record = show(&["--all", "--oneliner", "show", "partition", name], access).await?;
    let config = show(&["show", "config"], access).await?;
    let config: String = config.lines().map(without_padding).collect();

    let nodes = show(&["--all", "--oneliner", "show", "nodes"], access).await?;
    specialised::withhold(
        &mut partition.hosts,
        &nodes,
        chosen_core_spec(&config, access),
    );

    partition.most_nodes = field(&record, "MaxNodes").and_then(|count| count.parse().ok());
    partition.memory_limit = memory_limit(&record).or(memory_limit(&config));
    let chosen_memory = chosen_memory(access);
    for host in &mut partition.hosts {
        for limit in partition.memory_limit.iter().chain(&chosen_memory) {
            let bytes = limit.bytes_for(host.slots);
            host.memory = host.memory.map(|memory| memory.min(bytes));
        }
    }

    let mpi_variable = access.env.get("SLURM_MPI_TYPE").cloned();
    partition.mpi_plugin = mpi_variable
        .or(std::env::var("SLURM_MPI_TYPE").ok())
        .or(field(&config, "MpiDefault").map(Into::into));

    let job_qos = Qos::named(sbatch_choice("qos", access).as_deref(), access).await;
    let partition_qos = Qos::named(field(&record, "QoS"), access).await;
    partition.time_limit = time_limit(partition.time_limit, &partition_qos, &job_qos);
    Ok(())
}

/// The cores that the operator has jobs leave to the system, if the site heeds that.
fn chosen_core_spec(config: &str, access: Access) -> Option<u32> {
    let is_heeded = field(config, "AllowSpecResourcesUsage") == Some("Yes");
    let count = sbatch_choice("core-spec", access).filter(|_| is_heeded)?;
    count.parse().ok()
}

/// The seconds that a job may last. Its own QOS has the last word only where its flags say so.
fn time_limit(of_partition: Option<f64>, partition_qos: &Qos, job_qos: &Qos) -> Option<f64> {
    let of_qos = if job_qos.has_flag("OverPartQOS") {
        job_qos.longest_wall.or(partition_qos.longest_wall)
    } else {
        partition_qos.longest_wall.or(job_qos.longest_wall)
    };
    let of_partition = of_partition.filter(|_| !job_qos.has_flag("PartitionTimeLimit"));
    of_partition.into_iter().chain(of_qos).reduce(f64::min)
}

/// Turns the line `Key    = value` into `Key=value `.
fn without_padding(line: &str) -> String {
    match line.split_once('=') {
        Some((key, value)) => format!("{}={} ", key.trim(), value.trim()),
        None => String::new(),
    }
}

/// Runs `scontrol`. What a site does not let its users see is empty.
async fn show(arguments: &[&str], access: Access<'_>) -> Result<String, SchedulerError> {
    match call("scontrol", arguments, access, "").await {
        Err(SchedulerError::Refused(_)) => Ok(String::new()),
        answer => answer,
    }
}

/// What the accounting database tells of a QOS. It is empty where there is none, or no answer.
#[derive(Default)]
struct Qos {
    /// In seconds.
    longest_wall: Option<f64>,
    /// Parted by commas.
    flags: String,
}

impl Qos {
    async fn named(name: Option<&str>, access: Access<'_>) -> Self {
        let Some(name) = name else {
            return Self::default();
        };
        let arguments = [
            "--noheader",
            "--parsable2",
            "show",
            "qos",
            &format!("name={name}"),
            "format=MaxWall,Flags",
        ];
        let answer = call("sacctmgr", &arguments, access, "").await;
        Self::parse(&answer.unwrap_or_default())
    }

    fn parse(line: &str) -> Self {
        let mut columns = line.trim().split('|');
        Self {
            longest_wall: columns.next().and_then(parse_time),
            flags: columns.next().unwrap_or_default().into(),
        }
    }

    fn has_flag(&self, wanted: &str) -> bool {
        self.flags.split(',').any(|flag| flag == wanted)
    }
}

fn memory_limit(record: &str) -> Option<MemoryLimit> {
    let bytes = |key| parse_memory(field(record, key)?);
    let per_node = bytes("MaxMemPerNode").map(MemoryLimit::PerNode);
    per_node.or(bytes("MaxMemPerCPU").map(MemoryLimit::PerCore))
}

/// The memory that the operator has jobs ask for, unless that is all of it.
fn chosen_memory(access: Access) -> Option<MemoryLimit> {
    let bytes = |option| parse_memory(&sbatch_choice(option, access)?);
    let per_node = bytes("mem").map(MemoryLimit::PerNode);
    per_node.or(bytes("mem-per-cpu").map(MemoryLimit::PerCore))
}

/// Reads megabytes, or a number with K, M, G or T, as bytes. Zero means all, and gives `None`.
fn parse_memory(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].to_uppercase();
    let shift = match unit.trim_end_matches('B') {
        "K" => 10,
        "" | "M" => 20,
        "G" => 30,
        "T" => 40,
        _ => return None,
    };
    let count = digits.parse::<u64>().ok().filter(|&count| count > 0)?;
    count.checked_mul(1 << shift)
}

/// Reads a time in any of Slurm's forms as seconds.
pub fn parse_time(text: &str) -> Option<f64> {
    let units: &[f64] = match (text.contains('-'), text.matches(':').count()) {
        (true, _) => &[86_400.0, 3600.0, 60.0, 1.0],
        (false, 2) => &[3600.0, 60.0, 1.0],
        (false, _) => &[60.0, 1.0],
    };
    let parts = text.split(['-', ':']).zip(units);
    parts
        .map(|(part, unit)| Some(f64::from(part.parse::<u32>().ok()?) * unit))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_limits_are_read_in_each_form() {
        assert_eq!(
            ["30:00", "2:00:01", "1-00:00:00", "infinite"].map(parse_time),
            [Some(1800.0), Some(7201.0), Some(86_400.0), None]
        );
        assert_eq!(
            ["5", "1-2", "1-2:03", ""].map(parse_time),
            [Some(300.0), Some(93_600.0), Some(93_780.0), None]
        );
    }

    #[test]
    fn a_jobs_qos_lifts_only_the_limits_that_its_flags_name() {
        let minutes = |partition_qos, job_qos| {
            let limit = time_limit(
                Some(600.0),
                &Qos::parse(partition_qos),
                &Qos::parse(job_qos),
            );
            limit.map(|seconds| seconds / 60.0)
        };
        assert_eq!(minutes("", "30:00|DenyOnLimit"), Some(10.0));
        assert_eq!(
            minutes("", "30:00|DenyOnLimit,PartitionTimeLimit"),
            Some(30.0)
        );
        assert_eq!(minutes("", "|PartitionTimeLimit"), None);
        assert_eq!(minutes("5:00|", "8:00|"), Some(5.0));
        assert_eq!(minutes("5:00|", "8:00|OverPartQOS"), Some(8.0));
    }

    #[test]
    fn memory_is_read_in_each_unit() {
        assert_eq!(
            ["6000", "4G", "2gb", "0", "lots"].map(parse_memory),
            [Some(6000 << 20), Some(4 << 30), Some(2 << 30), None, None]
        );
    }
}
