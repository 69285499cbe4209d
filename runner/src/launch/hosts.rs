//! Describes the hosts of a launch. The worker does that itself, but a program cannot.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use itertools::Itertools;
use ranksweep_protocol::{Host, processor_name};
use sysinfo::System;

use super::job::Job;
use super::outcome::{PROBE, Provenance};
use super::process::supervise;
use super::signal::{Signal, Signals, signalled};
use crate::base::host::host_name;
use crate::base::processors::Processors;
use crate::base::text::clip;

const PROBE_SECONDS: f64 = 60.0;
const GOVERNOR_FILE: &str = "/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor";

const CPU_FILE: &str = "/proc/cpuinfo";

/// Has `sed` print the fields that name a host's first processor. They go on one line, parted by
/// `;`, since the answers of all hosts are mixed.
const CPU_FIELDS: &str = r"/^model name/{p;q}; /^CPU implementer/h; /^CPU part/{H;x;s/\n/;/;p;q}";

/// The most characters in a list of what hosts answered.
const LIST_CHARS: usize = 2000;

static LOCAL_CPU: LazyLock<String> = LazyLock::new(|| {
    let cpuinfo = std::fs::read_to_string(CPU_FILE).unwrap_or_default();
    processor_name(&cpuinfo).unwrap_or_default()
});

/// The physical cores that this process may use, which is what Open MPI counts as slots.
pub static LOCAL_CORES: LazyLock<u32> = LazyLock::new(|| {
    // A container's quota can be less than its processors.
    let allowed = std::thread::available_parallelism().map_or(1, usize::from) as u32;
    Processors::of_this_process().map_or(allowed, |processors| processors.cores.min(allowed))
});

/// The hosts of a launch that did not report its own.
pub fn planned(job: &Job) -> Vec<Host> {
    let ranks_by_host = &job.order.point.ranks_by_host;
    if job.settings.is_local() {
        return vec![local(ranks_by_host.iter().sum())];
    }
    let named_host = |(name, &ranks): (&String, &u32)| Host {
        name: name.clone(),
        ranks,
        ..Host::default()
    };
    job.hosts
        .iter()
        .zip(ranks_by_host)
        .map(named_host)
        .collect()
}

fn local(ranks: u32) -> Host {
    let governor = std::fs::read_to_string(GOVERNOR_FILE).ok();
    Host {
        name: host_name(),
        ranks,
        cores: *LOCAL_CORES,
        cpu: LOCAL_CPU.clone(),
        os_kernel: System::kernel_version().unwrap_or_default(),
        governor: governor.map(|name| name.trim().into()),
        load: System::load_average().ok().map(|load| load.one),
        ..Host::default()
    }
}

/// Lists the different values that hosts have, in order.
pub fn distinct<'a>(values: impl Iterator<Item = &'a str>) -> String {
    let values = values.filter(|value| !value.is_empty());
    clip(&values.sorted().dedup().join(", "), LIST_CHARS)
}

/// Runs commands on a launch's hosts for its provenance, once in each experiment.
#[derive(Default)]
pub struct Probes(Mutex<HashMap<Survey, Answers>>);

/// Which hosts are asked what.
#[derive(PartialEq, Eq, Hash)]
struct Survey {
    launcher: String,
    hosts: Vec<String>,
    host_count: usize,
    questions: Vec<Question>,
}

#[derive(PartialEq, Eq, Hash)]
struct Question {
    /// The provenance entry that takes the answer.
    entry: &'static str,
    command: Vec<String>,
}

struct Answers {
    experiment: String,
    entries: Provenance,
}

impl Probes {
    /// Gives what the job's hosts answer, or answered earlier in its experiment.
    pub async fn ask(&self, job: &Job, tag: &str, signals: &Signals) -> Provenance {
        let point = &job.order.point;
        let survey = Survey {
            launcher: point.setup.launcher.clone(),
            hosts: job.hosts.clone(),
            host_count: point.ranks_by_host.len(),
            questions: questions(job),
        };
        if let Some(entries) = self.recall(&survey, &job.experiment) {
            return entries;
        }
        let mut entries = Provenance::new();
        for question in &survey.questions {
            let answer = ask_each_host(job, &question.command, tag, signals).await;
            entries.insert(question.entry.into(), answer);
        }
        let answers = Answers {
            experiment: job.experiment.clone(),
            entries: entries.clone(),
        };
        let mut surveys = self.0.lock().expect("nothing panics under this lock");
        surveys.insert(survey, answers);
        entries
    }

    fn recall(&self, survey: &Survey, experiment: &str) -> Option<Provenance> {
        let surveys = self.0.lock().expect("nothing panics under this lock");
        let answers = surveys.get(survey)?;
        (answers.experiment == experiment).then(|| answers.entries.clone())
    }
}

fn questions(job: &Job) -> Vec<Question> {
    let mut questions = Vec::new();
    if !job.settings.probe.is_empty() {
        questions.push(Question {
            entry: PROBE,
            command: job.settings.probe.clone(),
        });
    }
    if job.program.is_some() && !job.settings.is_local() {
        let question = |entry, words: &[&str]| Question {
            entry,
            command: words.iter().map(|&word| word.into()).collect(),
        };
        questions.push(question("os_kernel", &["uname", "-r"]));
        questions.push(question("cpu", &["sed", "-n", CPU_FIELDS, CPU_FILE]));
    }
    questions
}

async fn ask_each_host(job: &Job, words: &[String], tag: &str, signals: &Signals) -> String {
    let mut command = job.on_each_host(tag);
    command.args(words);
    let stop = signalled(signals, Signal::Detach);
    match supervise(command, tag, PROBE_SECONDS, stop, ()).await {
        Ok(Some(ended)) if ended.exit.is_success() => {
            // What `srun` itself remarks is no answer of a host.
            let lines = ended.log.lines().filter(|line| !line.starts_with("srun: "));
            let answers = lines.map(plain_answer).collect_vec();
            distinct(answers.iter().map(String::as_str))
        }
        _ => "unknown: the command failed".into(),
    }
}

/// Turns what [`CPU_FIELDS`] prints into a processor's name, and leaves any other answer as it is.
fn plain_answer(line: &str) -> String {
    processor_name(&line.replace(';', "\n")).unwrap_or_else(|| line.trim().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_processor_has_one_name_whether_it_is_read_here_or_on_another_host() {
        let arm = |implementer, part| {
            format!(
                "processor\t: 0\nBogoMIPS\t: 2000.00\nCPU implementer\t: {implementer}\n\
                 CPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: {part}\nCPU revision\t: 0\n\n"
            )
        };
        let x86 = "processor\t: 0\nmodel\t\t: 1\nmodel name\t: AMD EPYC 7763\n\n";
        for (cpuinfo, name) in [
            (x86.into(), "AMD EPYC 7763"),
            (arm("0x41", "0xd4f"), "Neoverse-V2"),
            (arm("0x46", "0x001"), "A64FX"),
            (arm("0x4e", "0x010"), "Arm implementer 0x4e part 0x010"),
        ] {
            assert_eq!(processor_name(&cpuinfo).unwrap(), name);
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, cpuinfo.repeat(2)).unwrap();
            let mut sed = std::process::Command::new("sed");
            let output = sed.args(["-n", CPU_FIELDS]).arg(file.path()).output();
            let printed = String::from_utf8(output.unwrap().stdout).unwrap();
            assert_eq!(printed.lines().map(plain_answer).collect_vec(), [name]);
        }
    }
}
