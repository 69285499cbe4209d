//! Runs Slurm's commands, free of the variables that would change what they do.

use std::ffi::OsStr;

use tokio::process::Command;

use super::verdicts;
use crate::launch::process::ask;
use crate::launch::schedulers::scheduler::{Access, SchedulerError};

/// The starts of the variables that describe the job or step around this process, or that set
/// options of its steps.
const OUTER_JOB_PREFIXES: [&str; 5] = ["SLURM_", "SLURMD_", "SRUN_", "PMI_", "PMIX_"];

/// The starts of those among them that describe the site, and so stay.
const SITE_PREFIXES: [&str; 5] = [
    "SLURM_CONF",
    "SLURM_JWT",
    "SLURM_CLUSTERS",
    "SLURM_MPI_TYPE",
    "PMIX_MCA_",
];

/// The starts of the inherited options of `sbatch` that would change a job's layout or files.
/// Others, such as `SBATCH_ACCOUNT`, are how people tell Slurm who they are.
const SBATCH_PREFIXES: [&str; 9] = [
    "SBATCH_ARRAY_INX",
    "SBATCH_DISTRIBUTION",
    "SBATCH_ERROR",
    "SBATCH_HINT",
    "SBATCH_MEM_",
    "SBATCH_OVERCOMMIT",
    "SBATCH_SIGNAL",
    "SBATCH_THREADS_PER_CORE",
    "SBATCH_WAIT",
];

/// The starts of the variables that filter or reformat the answers to our questions.
const FILTER_PREFIXES: [&str; 4] = ["SQUEUE_", "SINFO_", "SCANCEL_", "SCONTROL_"];

fn starts_with_any(name: &OsStr, prefixes: &[&str]) -> bool {
    let name = name.as_encoded_bytes();
    prefixes
        .iter()
        .any(|prefix| name.starts_with(prefix.as_bytes()))
}

/// Keeps a command from inheriting the Slurm job that this process may run in.
///
/// Call it before the command is given its own variables.
pub fn forget_outer_job(command: &mut Command) {
    for (name, _) in std::env::vars_os() {
        if starts_with_any(&name, &OUTER_JOB_PREFIXES) && !starts_with_any(&name, &SITE_PREFIXES) {
            command.env_remove(name);
        }
    }
}

/// Runs one of Slurm's commands for its output.
pub async fn call(
    program: &str,
    arguments: &[impl AsRef<OsStr>],
    access: Access<'_>,
    input: &str,
) -> Result<String, SchedulerError> {
    let mut command = Command::new(program);
    command.args(arguments);
    forget_outer_job(&mut command);
    for (name, _) in std::env::vars_os() {
        if starts_with_any(&name, &SBATCH_PREFIXES) || starts_with_any(&name, &FILTER_PREFIXES) {
            command.env_remove(name);
        }
    }
    for (name, value) in access.env {
        if !starts_with_any(name.as_ref(), &FILTER_PREFIXES) {
            command.env(name, value);
        }
    }
    // A job on another cluster must be looked for there.
    if let Some(clusters) = sbatch_choice("clusters", access) {
        command.env("SLURM_CLUSTERS", clusters);
    }
    let output = ask(&mut command, input.as_bytes()).await;
    output.map_err(verdicts::of_failure)
}

/// The value that `sbatch` will take for an option, from the settings or else from its variable.
pub fn sbatch_choice(option: &str, access: Access) -> Option<String> {
    if let Some(value) = access.settings.sbatch_option(option) {
        return Some(value.into());
    }
    let variable = match option {
        "mem" => "SBATCH_MEM_PER_NODE".into(),
        _ => format!("SBATCH_{}", option.to_uppercase().replace('-', "_")),
    };
    let is_inherited = !starts_with_any(variable.as_ref(), &SBATCH_PREFIXES);
    let inherited = std::env::var(&variable).ok().filter(|_| is_inherited);
    let value = access.env.get(&variable).cloned().or(inherited);
    value.filter(|value| !value.is_empty())
}

/// Finds a value in what `scontrol --oneliner show` printed. It is `None` if Slurm has none.
pub fn field<'a>(record: &'a str, key: &str) -> Option<&'a str> {
    let mut pairs = record
        .split_whitespace()
        .filter_map(|word| word.split_once('='));
    let (_, value) = pairs.find(|&(name, _)| name == key)?;
    (!["(null)", "N/A", "UNLIMITED", ""].contains(&value)).then_some(value)
}
