//! What is recorded about a launch's set-up and surroundings.

use std::collections::{BTreeSet, HashMap};
use std::fs::{File, read_to_string};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use itertools::Itertools;
use ranksweep_protocol::{Host, Measurement};
use sha2::{Digest, Sha256};
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::command::Invocation;
use super::job::Job;
use super::outcome::{Exit, Provenance};
use super::process::supervise;
use super::{Signal, Signals, signalled};
use crate::base::files::{Stamp, stamp};
use crate::base::host::host_name;
use crate::base::text::clip;

const PROBE_SECONDS: f64 = 60.0;

/// Remembers what is dear to find out.
#[derive(Default)]
pub struct Memo {
    hashes: Mutex<HashMap<PathBuf, (Stamp, String)>>,
    /// By launcher and hosts: the experiment that asked, and the answer.
    probes: Mutex<HashMap<String, (String, Provenance)>>,
    cpu: OnceLock<(String, u32)>,
}

impl Memo {
    pub fn hash(&self, path: &Path) -> Result<String, String> {
        let now = stamp(path);
        let mut known = self.hashes.lock().expect("nothing panics under this lock");
        if let Some((_, hash)) = known.get(path).filter(|(then, _)| *then == now) {
            return Ok(hash.clone());
        }
        let hash =
            sha256(path).map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
        known.insert(path.into(), (now, hash.clone()));
        Ok(hash)
    }

    /// The physical cores that this process may use, which is what Open MPI counts as slots.
    pub fn cores(&self) -> u32 {
        self.cpu().1
    }

    fn cpu(&self) -> &(String, u32) {
        self.cpu.get_or_init(|| {
            let system = System::new_with_specifics(
                RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()),
            );
            let allowed = std::thread::available_parallelism().map_or(1, usize::from);
            let name = system
                .ok()
                .and_then(|system| Some(system.cpus().first()?.brand().trim().to_owned()))
                .unwrap_or_default();
            (
                name,
                System::physical_core_count()
                    .unwrap_or(allowed)
                    .min(allowed) as u32,
            )
        })
    }
}

fn sha256(path: &Path) -> std::io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(path)?, Sha256::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..count]);
    }
    Ok(hex::encode(hasher.finalize()))
}

/// What the launch's hosts say when asked, once in each experiment. The worker describes its hosts
/// itself, and a program cannot.
pub async fn of_hosts(job: &Job, tag: &str, memo: &Memo, signals: &Signals) -> Provenance {
    let point = &job.order.point;
    let mut questions = vec![("probe", job.settings.probe.clone())];
    if job.program.is_some() && !job.settings.is_local() {
        let words = |words: &[&str]| words.iter().map(|&word| word.into()).collect();
        questions.extend([
            ("os_kernel", words(&["uname", "-r"])),
            (
                "cpu",
                words(&["grep", "-m1", "model name", "/proc/cpuinfo"]),
            ),
        ]);
    }
    questions.retain(|(_, words)| !words.is_empty());
    let key = format!(
        "{:?}",
        (
            &point.setup.launcher,
            &job.hosts,
            point.ranks_by_host.len(),
            &questions
        )
    );
    let known = memo
        .probes
        .lock()
        .expect("nothing panics under this lock")
        .get(&key)
        .cloned();
    if let Some((_, answers)) = known.filter(|(experiment, _)| *experiment == job.experiment) {
        return answers;
    }

    let mut answers = Provenance::new();
    for (name, words) in questions {
        let mut command = job.on_each_host(tag);
        command.args(words);
        let answer = match supervise(
            command,
            tag,
            PROBE_SECONDS,
            signalled(signals, Signal::Detach),
        )
        .await
        {
            Ok(Some(ended)) if ended.exit == Exit::Status(0) => distinct(
                ended
                    .log
                    .lines()
                    .map(|line| line.trim_start_matches("model name\t:").trim()),
            ),
            _ => "unknown: the command failed".into(),
        };
        answers.insert(name.into(), clip(&answer, 2000));
    }
    memo.probes
        .lock()
        .expect("nothing panics under this lock")
        .insert(key, (job.experiment.clone(), answers.clone()));
    answers
}

/// The hosts of a launch that did not report its own.
pub fn hosts_of_program(job: &Job, memo: &Memo) -> Vec<Host> {
    let ranks = &job.order.point.ranks_by_host;
    if !job.settings.is_local() {
        return job
            .hosts
            .iter()
            .zip(ranks)
            .map(|(name, &ranks)| Host {
                name: name.clone(),
                ranks,
                ..Host::default()
            })
            .collect();
    }
    vec![Host {
        name: host_name(),
        ranks: ranks.iter().sum(),
        cores: memo.cores(),
        cpu: memo.cpu().0.clone(),
        os_kernel: System::kernel_version().unwrap_or_default(),
        governor: read_to_string("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor")
            .ok()
            .map(|name| name.trim().into()),
        load: System::load_average().ok().map(|load| load.one),
        binding: String::new(),
    }]
}

pub fn of_launch(job: &Job, invocation: &Invocation, measurement: &Measurement) -> Provenance {
    let (setup, hosts) = (&job.order.point.setup, &measurement.hosts);
    let pairs = |table: &Provenance| {
        table
            .iter()
            .map(|(key, value)| format!("{key}={value}"))
            .join(" ")
    };
    let entries = [
        ("launcher", setup.launcher.clone()),
        ("starter", job.starter.version.clone()),
        ("starter_args", job.settings.args.join(" ")),
        ("modules", job.settings.modules.join(" ")),
        ("mca", pairs(&invocation.mca)),
        ("env", pairs(&invocation.env)),
        (
            "bind",
            setup.bind.map(|bind| bind.to_string()).unwrap_or_default(),
        ),
        ("build", setup.build.clone().unwrap_or_default()),
        (
            "hosts",
            clip(&distinct(hosts.iter().map(|host| &*host.name)), 2000),
        ),
        ("cpu", distinct(hosts.iter().map(|host| &*host.cpu))),
        (
            "os_kernel",
            distinct(hosts.iter().map(|host| &*host.os_kernel)),
        ),
        (
            "governor",
            distinct(hosts.iter().filter_map(|host| host.governor.as_deref())),
        ),
    ];
    let own = entries
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| (name.into(), value));
    measurement
        .provenance
        .clone()
        .into_iter()
        .chain(own)
        .collect()
}

fn distinct<'a>(values: impl Iterator<Item = &'a str>) -> String {
    values
        .filter(|value| !value.is_empty())
        .collect::<BTreeSet<_>>()
        .iter()
        .join(", ")
}
