//! Slurm's commands, and what they print.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use tokio::process::Command;

use super::process::ask;
use super::spool::OUTPUT;
use crate::experiment::plan::{Point, Site, SiteHost};
use crate::experiment::settings::LauncherSettings;

type Env = BTreeMap<String, String>;

/// The states in which a node will take a job, now or once it is free.
const USABLE: [&str; 7] = [
    "idle",
    "mixed",
    "allocated",
    "completing",
    "planned",
    "powering_up",
    "powered_down",
];

fn command(name: &str, env: &Env) -> Command {
    let mut command = Command::new(name);
    command.envs(env);
    command
}

pub fn job_name(tag: &str) -> String {
    format!("ranksweep-{tag}")
}

/// Whether an error means that the controller did not answer, rather than that it said no.
pub fn is_outage(error: &str) -> bool {
    [
        "Unable to contact",
        "timed out",
        "temporarily",
        "Zero Bytes",
        "onnect",
    ]
    .iter()
    .any(|sign| error.contains(sign))
}

/// Fills in the hosts and the time limit of the launcher's partition.
pub async fn describe_partition(
    settings: &LauncherSettings,
    env: &Env,
    site: &mut Site,
) -> Result<(), String> {
    let mut sinfo = command("sinfo", env);
    sinfo.args(["--noheader", "--Node", "--format=%N|%c|%m|%T|%l|%P|%E"]);
    sinfo.args(
        settings
            .partition
            .iter()
            .map(|name| format!("--partition={name}")),
    );
    let output = ask(&mut sinfo, b"").await?;
    let rows: Vec<[&str; 7]> = output
        .lines()
        .filter_map(|line| line.splitn(7, '|').collect_array())
        .collect();
    // The default partition's name ends in a star.
    let has_default = settings.partition.is_none() && rows.iter().any(|row| row[5].ends_with('*'));
    for &[name, cpus, megabytes, state, limit, _, reason] in rows
        .iter()
        .filter(|row| !has_default || row[5].ends_with('*'))
        .unique_by(|row| row[0])
    {
        site.time_limit = parse_time(limit);
        if !USABLE.contains(&state.trim_end_matches(['~', '#', '%', '!', '+', '-'])) {
            site.unavailable.push((
                name.into(),
                if reason == "none" {
                    state.into()
                } else {
                    format!("{state} ({reason})")
                },
            ));
            continue;
        }
        // A node whose memory was never configured has 1 MB.
        let memory = megabytes
            .parse::<u64>()
            .ok()
            .filter(|&megabytes| megabytes > 1)
            .map(|megabytes| megabytes << 20);
        site.hosts.push(SiteHost {
            name: name.into(),
            slots: cpus.parse().unwrap_or(1),
            memory,
        });
    }
    if rows.is_empty() {
        Err(format!(
            "Slurm has no partition `{}`, or no node in it",
            settings.partition.as_deref().unwrap_or("default")
        ))
    } else {
        Ok(())
    }
}

/// Reads `[days-][hours:]minutes:seconds`.
fn parse_time(text: &str) -> Option<f64> {
    let parts = text.rsplit(['-', ':']).zip([1.0, 60.0, 3600.0, 86_400.0]);
    parts
        .map(|(part, unit)| Some(part.parse::<f64>().ok()? * unit))
        .sum()
}

/// The options that decide what an allocation is like, apart from its size.
pub fn allocation_options(settings: &LauncherSettings) -> Vec<String> {
    let named = [
        ("partition", &settings.partition),
        ("account", &settings.account),
        ("qos", &settings.qos),
    ];
    let named = named
        .into_iter()
        .filter_map(|(option, value)| Some(format!("--{option}={}", value.as_ref()?)));
    let exclusive = settings
        .exclusive
        .unwrap_or(true)
        .then(|| "--exclusive".into());
    let gpus = settings.gpus.map(|count| format!("--gres=gpu:{count}"));
    named
        .chain(exclusive)
        .chain(gpus)
        .chain(settings.sbatch_args.iter().cloned())
        .collect()
}

/// Submits a job that drives `spool`, and gives its id. No submitted value is in its script.
pub async fn submit(
    settings: &LauncherSettings,
    env: &Env,
    tag: &str,
    spool: &Path,
    points: &[&Point],
    seconds: f64,
) -> Result<String, String> {
    let driver = std::env::current_exe().map_err(|error| error.to_string())?;
    let words = [
        &*driver.to_string_lossy(),
        "drive",
        &spool.to_string_lossy(),
    ]
    .map(str::to_owned);
    let script = format!(
        "#!/bin/sh\nexec {}\n",
        shlex::try_join(words.iter().map(String::as_str)).map_err(|error| error.to_string())?
    );
    let cores = |point: &&Point| {
        point.ranks_by_host.iter().max().unwrap_or(&1) * point.placement.threads.unwrap_or(1)
    };
    let mut sbatch = command("sbatch", env);
    sbatch
        .args(["--parsable", "--no-requeue", "--export=ALL"])
        .args([
            format!("--job-name={}", job_name(tag)),
            format!("--nodes={}", points[0].ranks_by_host.len()),
            format!(
                "--ntasks-per-node={}",
                points.iter().map(cores).max().unwrap_or(1)
            ),
            format!("--time={}", (seconds / 60.0).ceil()),
            format!("--chdir={}", spool.display()),
            format!("--output={OUTPUT}"),
        ]);
    let pinned = &points[0].placement.pinned;
    sbatch.args((!pinned.is_empty()).then(|| format!("--nodelist={}", pinned.join(","))));
    let output = ask(sbatch.args(allocation_options(settings)), script.as_bytes()).await?;
    Ok(output.trim().split(';').next().unwrap_or_default().into())
}

pub struct Status {
    pub id: String,
    pub state: String,
    pub reason: String,
}

impl Status {
    pub fn has_ended(&self) -> bool {
        [
            "COMPLETED",
            "CANCELLED",
            "FAILED",
            "TIMEOUT",
            "PREEMPTED",
            "NODE_FAIL",
            "OUT_OF_MEMORY",
            "BOOT_FAIL",
            "DEADLINE",
        ]
        .contains(&&*self.state)
    }

    /// Whether it pends for a reason that waiting will not cure.
    pub fn is_hopeless(&self) -> bool {
        let limits = [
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
        self.state == "PENDING"
            && (limits.contains(&&*self.reason) || self.reason.contains("PerJob"))
    }
}

/// `None` once Slurm has forgotten the job, or if it never had it. Asking by name needs no id.
pub async fn status(env: &Env, tag: &str) -> Result<Option<Status>, String> {
    let name = format!("--name={}", job_name(tag));
    let output = ask(
        command("squeue", env).args([
            "--noheader",
            "--states=all",
            "--me",
            "--format=%i|%T|%r",
            &name,
        ]),
        b"",
    )
    .await?;
    let fields = output
        .lines()
        .find_map(|line| line.splitn(3, '|').collect_array());
    Ok(fields.map(|[id, state, reason]| Status {
        id: id.into(),
        state: state.into(),
        reason: reason.into(),
    }))
}

pub async fn cancel(env: &Env, tag: &str) -> Result<(), String> {
    ask(
        command("scancel", env).arg(format!("--name={}", job_name(tag))),
        b"",
    )
    .await
    .map(drop)
}

/// Inside a job: its nodes.
pub async fn allocated_nodes() -> Vec<String> {
    let output = ask(Command::new("scontrol").args(["show", "hostnames"]), b"").await;
    output.unwrap_or_default().lines().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn time_limits_are_read_in_each_form() {
        assert_eq!(
            ["30:00", "2:00:01", "1-00:00:00", "infinite"].map(super::parse_time),
            [Some(1800.0), Some(7201.0), Some(86_400.0), None]
        );
    }
}
