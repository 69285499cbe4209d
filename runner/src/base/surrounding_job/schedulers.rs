//! How each scheduler tells a job its hosts.

use std::collections::HashMap;

use itertools::Itertools;

use super::node_list;
use super::types::{JobError, JobHost, SurroundingJob};

/// Gives the value of one of the job's variables, unless it is unset or empty.
type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

type Result<T> = std::result::Result<T, JobError>;

/// Describes the job that these variables belong to.
///
/// Slurm comes first, since its stand-ins for the commands of the others set their variables too.
pub fn describe(variable: Variables) -> Result<SurroundingJob> {
    let has = |name| variable(name).is_some();
    if has("SLURM_JOB_ID") {
        slurm(variable)
    } else if has("PBS_JOBID") {
        pbs(variable)
    } else if has("LSB_JOBID") {
        lsf(variable)
    } else if has("JOB_ID") && has("SGE_ROOT") {
        grid_engine(variable)
    } else {
        Err(JobError::Outside)
    }
}

fn slurm(variable: Variables) -> Result<SurroundingJob> {
    const NODES: &str = "SLURM_JOB_NODELIST";
    const CPUS: &str = "SLURM_JOB_CPUS_PER_NODE";
    let names = variable(NODES).and_then(|list| node_list::names(&list));
    let names = names.ok_or(JobError::Malformed(NODES))?;
    let counts = variable(CPUS).and_then(|list| node_list::counts(&list));
    let counts = counts.filter(|counts| counts.len() == names.len());
    let counts = counts.ok_or(JobError::Malformed(CPUS))?;
    let entries = names.iter().zip(counts);
    let cluster = variable("SLURM_CLUSTER_NAME").unwrap_or_else(|| "slurm".into());
    Ok(SurroundingJob {
        is_slurm: true,
        machine: machine_label(&cluster, variable("SLURM_JOB_PARTITION")),
        hosts: gather(NODES, entries.map(|(name, cpus)| host(name, cpus)))?,
    })
}

/// Its file has a line for each rank that was asked for. A job's id ends with its server's name.
fn pbs(variable: Variables) -> Result<SurroundingJob> {
    const FILE: &str = "PBS_NODEFILE";
    let text = read_file(variable, FILE)?;
    let id = variable("PBS_JOBID").unwrap_or_default();
    let server = id.split('.').nth(1).unwrap_or("pbs");
    Ok(SurroundingJob {
        is_slurm: false,
        machine: machine_label(server, variable("PBS_QUEUE")),
        hosts: gather(FILE, text.split_whitespace().map(|name| host(name, 1)))?,
    })
}

/// Its variable has names and slots in turn. Its file, which has a line for each slot, is the reserve.
fn lsf(variable: Variables) -> Result<SurroundingJob> {
    const LIST: &str = "LSB_MCPU_HOSTS";
    const FILE: &str = "LSB_DJOB_HOSTFILE";
    let hosts = match variable(LIST) {
        Some(list) => {
            let words = list.split_whitespace().collect_vec();
            gather(LIST, words.chunks(2).map(name_and_slots))?
        }
        None => {
            let text = read_file(variable, FILE)?;
            gather(FILE, text.split_whitespace().map(|name| host(name, 1)))?
        }
    };
    let cluster = variable("LSF_CLUSTER_NAME").unwrap_or_else(|| "lsf".into());
    Ok(SurroundingJob {
        is_slurm: false,
        machine: machine_label(&cluster, variable("LSB_QUEUE")),
        hosts,
    })
}

/// Each line of its file starts with a name and slots. A serial job has no such file.
fn grid_engine(variable: Variables) -> Result<SurroundingJob> {
    const FILE: &str = "PE_HOSTFILE";
    let hosts = if variable(FILE).is_some() {
        let text = read_file(variable, FILE)?;
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let entry = |line: &str| name_and_slots(&line.split_whitespace().collect_vec());
        gather(FILE, lines.map(entry))?
    } else {
        let only_host = variable("HOSTNAME").and_then(|name| host(&name, 1));
        gather("HOSTNAME", [only_host])?
    };
    let cluster = variable("SGE_CLUSTER_NAME").unwrap_or_else(|| "sge".into());
    Ok(SurroundingJob {
        is_slurm: false,
        machine: machine_label(&cluster, variable("QUEUE")),
        hosts,
    })
}

/// Partitions and queues often differ in their hardware, so each is a machine of its own.
fn machine_label(cluster: &str, queue: Option<String>) -> String {
    match queue {
        Some(queue) => format!("{cluster}-{queue}"),
        None => cluster.into(),
    }
}

fn read_file(variable: Variables, name: &'static str) -> Result<String> {
    let path = variable(name).ok_or(JobError::Malformed(name))?;
    std::fs::read_to_string(path).map_err(|error| JobError::Unreadable {
        variable: name,
        reason: error.to_string(),
    })
}

fn name_and_slots(words: &[&str]) -> Option<JobHost> {
    host(words.first()?, words.get(1)?.parse().ok()?)
}

/// Makes a host, unless it has no slots, or a name that a starter could take for something else.
fn host(name: &str, slots: u32) -> Option<JobHost> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let is_name = !name.is_empty() && !name.starts_with('-') && name.chars().all(is_allowed);
    let name = name.into();
    (is_name && slots > 0).then_some(JobHost { name, slots })
}

/// Adds up the entries of each host. One that is `None` is a fault of the variable `source`.
fn gather(
    source: &'static str,
    entries: impl IntoIterator<Item = Option<JobHost>>,
) -> Result<Vec<JobHost>> {
    let mut hosts: Vec<JobHost> = Vec::new();
    let mut places = HashMap::new();
    for entry in entries {
        let entry = entry.ok_or(JobError::Malformed(source))?;
        let place = *places.entry(entry.name.clone()).or_insert(hosts.len());
        match hosts.get_mut(place) {
            Some(host) => host.slots = host.slots.saturating_add(entry.slots),
            None => hosts.push(entry),
        }
    }
    if hosts.is_empty() {
        return Err(JobError::Malformed(source));
    }
    Ok(hosts)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `variables` is written as `A=1;B=2`, where the value `$FILE` names a file that holds `text`.
    fn described(variables: &str, text: &str) -> Result<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        let variables = variables.replace("$FILE", file.path().to_str().unwrap());
        let pairs = variables.split(';').filter_map(|pair| pair.split_once('='));
        let values: HashMap<&str, &str> = pairs.collect();
        let job = describe(&|name| values.get(name).map(|&value| value.into()))?;
        let mut hosts = (job.hosts.iter()).map(|host| format!("{}:{}", host.name, host.slots));
        Ok(format!("{} {}", job.machine, hosts.join(" ")))
    }

    #[test]
    fn each_scheduler_gives_its_hosts_slots_and_machine() {
        for (variables, text, expected) in [
            (
                "SLURM_JOB_ID=1;PBS_JOBID=1;SLURM_CLUSTER_NAME=alps;SLURM_JOB_PARTITION=gpu;\
                 SLURM_JOB_NODELIST=n[1-2],m;SLURM_JOB_CPUS_PER_NODE=4(x2),2",
                "",
                "alps-gpu n1:4 n2:4 m:2",
            ),
            (
                "PBS_JOBID=12[3].head.example.org;PBS_QUEUE=workq;PBS_NODEFILE=$FILE",
                "b.example.org\na\nb.example.org\n",
                "head-workq b.example.org:2 a:1",
            ),
            (
                "LSB_JOBID=1;LSB_QUEUE=normal;LSB_MCPU_HOSTS=a 4 b 2 a 1 ",
                "",
                "lsf-normal a:5 b:2",
            ),
            (
                "LSB_JOBID=1;LSB_DJOB_HOSTFILE=$FILE",
                "a\na\nb\n",
                "lsf a:2 b:1",
            ),
            (
                "JOB_ID=1;SGE_ROOT=/s;SGE_CLUSTER_NAME=p6444;QUEUE=all.q;PE_HOSTFILE=$FILE",
                "a 2 all.q@a UNDEFINED\nb 4 all.q@b <NULL>\na 1 long.q@a 0,1\n\n",
                "p6444-all.q a:3 b:4",
            ),
            ("JOB_ID=1;SGE_ROOT=/s;HOSTNAME=a", "", "sge a:1"),
        ] {
            assert_eq!(described(variables, text).unwrap(), expected);
        }
    }

    #[test]
    fn a_job_that_is_badly_described_names_the_variable() {
        assert_eq!(described("JOB_ID=1", ""), Err(JobError::Outside));
        assert_eq!(described("SGE_ROOT=/s", ""), Err(JobError::Outside));
        for (variables, text, culprit) in [
            ("SLURM_JOB_ID=1", "", "SLURM_JOB_NODELIST"),
            (
                "SLURM_JOB_ID=1;SLURM_JOB_NODELIST=a,b;SLURM_JOB_CPUS_PER_NODE=4",
                "",
                "SLURM_JOB_CPUS_PER_NODE",
            ),
            ("PBS_JOBID=1;PBS_NODEFILE=$FILE", "\n", "PBS_NODEFILE"),
            ("PBS_JOBID=1;PBS_NODEFILE=$FILE", "-x\n", "PBS_NODEFILE"),
            ("PBS_JOBID=1;PBS_NODEFILE=$FILE/gone", "", "PBS_NODEFILE"),
            ("LSB_JOBID=1;LSB_MCPU_HOSTS=a 4 b", "", "LSB_MCPU_HOSTS"),
            (
                "JOB_ID=1;SGE_ROOT=/s;PE_HOSTFILE=$FILE",
                "a 0\n",
                "PE_HOSTFILE",
            ),
        ] {
            let error = described(variables, text).unwrap_err();
            assert!(error.to_string().contains(culprit), "{error}");
        }
    }
}
