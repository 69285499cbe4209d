//! Slurm's commands, and what they print.

use futures_util::FutureExt;
use itertools::Itertools;
use tokio::process::Command;

use super::scheduler::{
    Answer, JobState, JobStatus, Partition, Scheduler, SchedulerError, Submission,
};
use crate::experiment::plan::SiteHost;
use crate::experiment::settings::LauncherSettings;
use crate::launch::process::{AskError, Environment, ask};

/// What a command says, in lower case, when the controller did not answer.
const OUTAGE_SIGNS: [&str; 5] = [
    "unable to contact",
    "timed out",
    "temporarily",
    "zero bytes",
    "connect",
];

/// The states in which a node will take a job, now or once it is free.
const USABLE_NODE_STATES: [&str; 7] = [
    "idle",
    "mixed",
    "allocated",
    "completing",
    "planned",
    "powering_up",
    "powered_down",
];

const FINAL_JOB_STATES: [&str; 9] = [
    "COMPLETED",
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "PREEMPTED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "BOOT_FAIL",
    "DEADLINE",
];

/// The reasons for pending that waiting will not cure, besides all limits on a single job.
const HOPELESS_REASONS: [&str; 9] = [
    "PartitionConfig",
    "PartitionNodeLimit",
    "PartitionTimeLimit",
    "BadConstraints",
    "InvalidAccount",
    "InvalidQOS",
    "DependencyNeverSatisfied",
    "QOSNotAllowed",
    "AccountNotAllowed",
];

pub struct Slurm;

impl Scheduler for Slurm {
    fn name(&self) -> &'static str {
        "Slurm"
    }

    fn submit<'a>(&self, submission: &'a Submission, env: &'a Environment) -> Answer<'a, String> {
        async move {
            let arguments = sbatch_arguments(submission);
            let output = call("sbatch", &arguments, env, &submission.script).await?;
            // On a federation, the cluster's name follows the id.
            Ok(output.trim().split(';').next().unwrap_or_default().into())
        }
        .boxed()
    }

    fn status<'a>(&self, job_name: &'a str, env: &'a Environment) -> Answer<'a, Option<JobStatus>> {
        async move {
            let arguments = [
                "--noheader".into(),
                "--states=all".into(),
                "--me".into(),
                "--format=%i|%T|%r".into(),
                format!("--name={job_name}"),
            ];
            let output = call("squeue", &arguments, env, "").await?;
            Ok(output.lines().find_map(parse_job))
        }
        .boxed()
    }

    fn cancel<'a>(&self, job_name: &'a str, env: &'a Environment) -> Answer<'a, ()> {
        async move {
            call("scancel", &[format!("--name={job_name}")], env, "").await?;
            Ok(())
        }
        .boxed()
    }

    fn partition<'a>(
        &self,
        settings: &'a LauncherSettings,
        env: &'a Environment,
    ) -> Answer<'a, Partition> {
        async move {
            let name = settings.partition.as_deref();
            let mut arguments = vec![
                "--noheader".into(),
                "--Node".into(),
                "--format=%N|%c|%m|%T|%l|%P|%E".into(),
            ];
            arguments.extend(name.map(|name| format!("--partition={name}")));
            parse_partition(&call("sinfo", &arguments, env, "").await?, name)
        }
        .boxed()
    }

    fn allocated_hosts(&self) -> Answer<'static, Vec<String>> {
        async {
            let arguments = ["show".into(), "hostnames".into()];
            let output = call("scontrol", &arguments, &Environment::new(), "").await?;
            Ok(output.lines().map(Into::into).collect())
        }
        .boxed()
    }

    fn job_options(&self, settings: &LauncherSettings) -> Vec<String> {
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
        options.extend(settings.gpus.map(|count| format!("--gres=gpu:{count}")));
        options.extend(settings.sbatch_args.clone());
        options
    }
}

/// Runs one of Slurm's commands for its output.
async fn call(
    program: &str,
    arguments: &[String],
    env: &Environment,
    input: &str,
) -> Result<String, SchedulerError> {
    let mut command = Command::new(program);
    command.args(arguments).envs(env);
    ask(&mut command, input.as_bytes()).await.map_err(classify)
}

/// Tells a controller that did not answer from one that said no.
fn classify(error: AskError) -> SchedulerError {
    let is_outage = match &error {
        AskError::NotStarted { .. } => false,
        AskError::TimedOut { .. } => true,
        AskError::Failed { complaint, .. } => {
            let complaint = complaint.to_lowercase();
            OUTAGE_SIGNS.iter().any(|sign| complaint.contains(sign))
        }
    };
    if is_outage {
        SchedulerError::Unreachable(error.to_string())
    } else {
        SchedulerError::Refused(error.to_string())
    }
}

fn sbatch_arguments(submission: &Submission) -> Vec<String> {
    let mut arguments = vec![
        "--parsable".into(),
        "--no-requeue".into(),
        "--export=ALL".into(),
        format!("--job-name={}", submission.job_name),
        format!("--nodes={}", submission.nodes),
        format!("--ntasks-per-node={}", submission.cores_per_node),
        format!("--time={}", (submission.time_limit / 60.0).ceil()),
        format!("--chdir={}", submission.folder.display()),
        format!("--output={}", submission.output),
    ];
    arguments.extend(submission.options.clone());
    // The last of an option wins, and the operator's list of nodes must not move a pinned point.
    if !submission.hosts.is_empty() {
        arguments.push(format!("--nodelist={}", submission.hosts.join(",")));
    }
    arguments
}

/// Reads a line of `squeue`.
fn parse_job(line: &str) -> Option<JobStatus> {
    let [id, state, reason] = line.splitn(3, '|').collect_array()?;
    let is_hopeless = HOPELESS_REASONS.contains(&reason) || reason.contains("PerJob");
    let reason = reason.into();
    let state = match state {
        "PENDING" if is_hopeless => JobState::Hopeless { reason },
        "PENDING" => JobState::Pending { reason },
        _ if FINAL_JOB_STATES.contains(&state) => JobState::Ended { how: state.into() },
        _ => JobState::Running,
    };
    let id = id.into();
    Some(JobStatus { id, state })
}

/// A line of `sinfo`: one node in one partition.
struct Node<'a> {
    name: &'a str,
    cpus: u32,
    /// In bytes.
    memory: Option<u64>,
    state: &'a str,
    time_limit: Option<f64>,
    is_in_default_partition: bool,
    /// Why it is down or drained.
    reason: Option<&'a str>,
}

fn parse_node(line: &str) -> Option<Node<'_>> {
    let [name, cpus, megabytes, state, limit, partition, reason] =
        line.splitn(7, '|').collect_array()?;
    // A node whose memory was never configured has 1 MB.
    let megabytes = megabytes.parse::<u64>().ok().filter(|&count| count > 1);
    Some(Node {
        name,
        cpus: cpus.parse().unwrap_or(1),
        memory: megabytes.map(|count| count << 20),
        state,
        time_limit: parse_time(limit),
        is_in_default_partition: partition.ends_with('*'),
        reason: (reason != "none").then_some(reason),
    })
}

/// Reads the output of `sinfo`. Without a name, it takes the default partition if there is one.
fn parse_partition(output: &str, name: Option<&str>) -> Result<Partition, SchedulerError> {
    let mut nodes = output.lines().filter_map(parse_node).collect_vec();
    if nodes.is_empty() {
        let name = name.unwrap_or("default");
        let message = format!("Slurm has no partition `{name}`, or no node in it");
        return Err(SchedulerError::Refused(message));
    }
    if name.is_none() && nodes.iter().any(|node| node.is_in_default_partition) {
        nodes.retain(|node| node.is_in_default_partition);
    }
    let mut partition = Partition::default();
    for node in nodes.into_iter().unique_by(|node| node.name) {
        partition.time_limit = node.time_limit;
        let bare_state = node.state.trim_end_matches(['~', '#', '%', '!', '+', '-']);
        if USABLE_NODE_STATES.contains(&bare_state) {
            partition.hosts.push(SiteHost {
                name: node.name.into(),
                slots: node.cpus,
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
    Ok(partition)
}

/// Reads `[days-][hours:]minutes:seconds` as seconds.
fn parse_time(text: &str) -> Option<f64> {
    let parts = text.rsplit(['-', ':']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    parts
        .map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit))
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
    }

    #[test]
    fn a_job_that_can_never_start_is_told_from_one_that_waits() {
        let state = |line| parse_job(line).unwrap().state;
        assert!(matches!(
            state("7|PENDING|Priority"),
            JobState::Pending { .. }
        ));
        let over_limit = state("7|PENDING|QOSMaxWallDurationPerJobLimit");
        assert!(matches!(over_limit, JobState::Hopeless { .. }));
        assert_eq!(state("7|COMPLETING|None"), JobState::Running);
        assert!(matches!(
            state("7|TIMEOUT|TimeLimit"),
            JobState::Ended { .. }
        ));
    }
}
