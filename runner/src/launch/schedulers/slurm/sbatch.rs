//! Puts a job into the options of `sbatch`.

use itertools::Itertools;

use super::command::sbatch_choice;
use crate::base::text::shell_quoted;
use crate::experiment::settings::LauncherSettings;
use crate::launch::schedulers::scheduler::{Access, ManualJob, MemoryLimit, Submission};

const MEMORY_OPTIONS: [&str; 3] = ["mem", "mem-per-cpu", "mem-per-gpu"];

/// The options that come from a launcher's settings.
pub fn job_options(settings: &LauncherSettings) -> Vec<String> {
    let mut options = Vec::new();
    for (option, value) in [
        ("partition", &settings.partition),
        ("account", &settings.account),
        ("qos", &settings.qos),
    ] {
        options.extend(value.as_ref().map(|value| format!("--{option}={value}")));
    }
    if settings.exclusive.unwrap_or(true) {
        options.push("--exclusive".into());
    }
    // Otherwise Slurm takes each hardware thread for a core.
    if !settings.chooses_threads_per_core() {
        options.push("--threads-per-core=1".into());
    }
    options.extend(settings.gpus.map(|count| format!("--gres=gpu:{count}")));
    options.extend(settings.sbatch_args.clone());
    options
}

/// All arguments for a job. The last of an option wins, so the operator's come after our defaults,
/// and before those that the job cannot be followed or placed without.
pub fn arguments(submission: &Submission, access: Access) -> Vec<String> {
    let cores = cores_to_ask_for(submission, access.settings);
    let mut arguments = vec![
        "--no-requeue".into(),
        "--export=ALL".into(),
        format!("--ntasks-per-node={cores}"),
    ];
    let is_chosen = |option: &&str| sbatch_choice(option, access).is_some();
    if !MEMORY_OPTIONS.iter().any(is_chosen) {
        let megabytes = megabytes_to_ask_for(submission, access.settings, cores);
        arguments.extend(megabytes.map(|count| format!("--mem={count}")));
    }
    arguments.extend(job_options(access.settings));
    arguments.extend([
        "--parsable".into(),
        format!("--job-name={}", submission.job_name),
        format!("--nodes={}", submission.nodes),
        format!("--time={}", (submission.time_limit / 60.0).ceil()),
        format!("--chdir={}", submission.folder.display()),
        format!("--output={}", submission.output),
    ]);
    if !submission.hosts.is_empty() {
        arguments.push(format!("--nodelist={}", submission.hosts.join(",")));
    }
    arguments
}

/// The shell commands for a job that a person waits for. It gets the site's usual memory, unless
/// the operator has chosen any.
pub fn manual_submission(job: &ManualJob, settings: &LauncherSettings) -> String {
    // A launch's timeout may be more than the launcher's jobs are allowed.
    let seconds = job.time_limit.min(settings.time_limit.unwrap_or(f64::MAX));
    let mut arguments = vec![
        "--export=ALL".into(),
        format!("--ntasks-per-node={}", job.cores_per_node),
        format!("--time={}", (seconds / 60.0).ceil()),
    ];
    arguments.extend(job_options(settings));
    arguments.push(format!("--nodes={}", job.nodes));
    if !job.hosts.is_empty() {
        arguments.push(format!("--nodelist={}", job.hosts.join(",")));
    }
    let options = arguments.iter().map(|word| shell_quoted(word)).join(" ");
    let script = shell_quoted(job.script);
    format!(
        "status=0\n\
         printf %s {script} | sbatch {options} --wait --output=job.log >&2 || status=$?\n\
         [ ! -e job.log ] || cat job.log\n\
         exit $status"
    )
}

fn takes_whole_nodes(settings: &LauncherSettings) -> bool {
    settings.exclusive.unwrap_or(true) || settings.sbatch_args.contains(&"--exclusive".into())
}

/// Where memory comes with cores, a job that has whole nodes asks for all of their cores.
fn cores_to_ask_for(submission: &Submission, settings: &LauncherSettings) -> u32 {
    let partition = submission.partition;
    let memory_comes_with_cores = matches!(partition.memory_limit, Some(MemoryLimit::PerCore(_)));
    let fewest_cores = partition.hosts.iter().map(|host| host.slots).min();
    match fewest_cores {
        Some(cores) if memory_comes_with_cores && takes_whole_nodes(settings) => {
            cores.max(submission.cores_per_node)
        }
        _ => submission.cores_per_node,
    }
}

/// Gives the memory for each node, where 0 is all of it. `--exclusive` alone grants only the CPUs.
///
/// A job that shares nodes gets the share of its cores, or what its kernels need if that is more.
/// Where Slurm does not know the nodes' memory, it asks for none.
fn megabytes_to_ask_for(
    submission: &Submission,
    settings: &LauncherSettings,
    cores: u32,
) -> Option<u64> {
    let partition = submission.partition;
    // A job that asks for all, and so for more than the site's limit, never starts.
    if takes_whole_nodes(settings) && partition.memory_limit.is_none() {
        return Some(0);
    }
    let large_enough = partition.hosts.iter().filter(|host| host.slots >= cores);
    let grants = large_enough.filter_map(|host| {
        let memory = host.memory?;
        if takes_whole_nodes(settings) {
            return Some(memory);
        }
        let share = memory / u64::from(host.slots) * u64::from(cores);
        // MPI and the worker itself need some too.
        let needed = submission.memory_per_node + submission.memory_per_node / 4;
        Some(share.max(needed).min(memory))
    });
    Some((grants.min()? >> 20).max(1))
}
