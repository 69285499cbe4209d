//! The steps that a kernel's launch and a program's have in common.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use ranksweep_protocol::profile::FLAG as PROFILE_FLAG;
use tokio::process::Command;

use super::setback::Setback;
use crate::base::moment::Moment;
use crate::launch::binary::Binary;
use crate::launch::dependencies::Dependencies;
use crate::launch::hashes::Hashes;
use crate::launch::hosts::{self, Probes};
use crate::launch::job::Job;
use crate::launch::outcome::{
    BINARY, BINARY_HASH, Evidence, JudgedLaunch, Outcome, Provenance, Tap, cluster_fault, secrets,
};
use crate::launch::process::{Environment, Supervised, SuspensionWatch, supervise};
use crate::launch::profile::{Profiling, read_profile};
use crate::launch::provenance;
use crate::launch::signal::{Signal, Signals, signalled};
use crate::launch::starters::Invocation;
use crate::launch::wrapping::wrapper_words;

/// What is dear to find out, and is remembered from launch to launch.
#[derive(Default)]
pub struct Memo {
    pub hashes: Hashes,
    probes: Probes,
    dependencies: Dependencies,
}

/// One try at a job.
#[derive(Clone)]
pub struct Attempt<'a> {
    pub job: &'a Job,
    pub tag: &'a str,
    pub signals: &'a Signals,
    pub binary: Binary,
    /// What stands before the binary in the launch's command.
    pub wrapper_words: Vec<String>,
    /// The job's, which is dear to gather, and the same for its companions.
    environment: Arc<Environment>,
    /// What the hosts answered when they were probed.
    probed: Provenance,
    /// The fingerprints of its libraries and inputs.
    dependencies: Provenance,
    memo: &'a Memo,
}

/// A launch that has run, and is not judged yet.
pub struct Ran {
    pub started_at: Moment,
    pub evidence: Evidence,
    pub log: String,
    pub profile: Option<Profiling>,
}

impl<'a> Attempt<'a> {
    /// Finds and hashes the executable, and probes the hosts.
    pub async fn begin(
        job: &'a Job,
        tag: &'a str,
        memo: &'a Memo,
        signals: &'a Signals,
    ) -> Result<Self, Setback> {
        let binary = Binary::choose(job, &memo.hashes);
        let binary = binary.map_err(|error| Setback::Refused(error.to_string()))?;
        let wrapper_words = wrapper_words(job);
        let wrapper_words = wrapper_words.map_err(|error| Setback::Refused(error.to_string()))?;
        let environment = job.environment();
        let dependencies = (memo.dependencies).of(job, &environment, &binary, &memo.hashes);
        Ok(Self {
            job,
            tag,
            signals,
            dependencies: dependencies.await,
            environment: Arc::new(environment),
            binary,
            wrapper_words,
            probed: memo.probes.ask(job, tag, signals).await,
            memo,
        })
    }

    /// The same try, for another job that shares its launch.
    pub fn for_companion(&self, job: &'a Job) -> Self {
        Self {
            job,
            ..self.clone()
        }
    }

    pub fn has_binary_changed(&self) -> bool {
        self.binary.has_changed(&self.memo.hashes)
    }

    /// Adds the executable to the starter's command. A profiled launch has the worker start it.
    pub fn add_executable(&self, command: &mut Command) {
        if let Some(worker) = self.profiling_worker(&self.binary.file) {
            command.arg(worker).arg(PROFILE_FLAG);
        }
        command.arg(&self.binary.file);
    }

    /// The worker that profiles the launch, if it is profiled. A kernel's is its own `executable`.
    fn profiling_worker<'p>(&'p self, executable: &'p Path) -> Option<&'p Path> {
        let worker = self.job.profiling_worker.as_deref().unwrap_or(executable);
        self.job.order.is_profiled.then_some(worker)
    }

    /// The command as a person would repeat it. `words` are the executable's arguments.
    fn typed(&self, invocation: &Invocation, words: &[String]) -> String {
        let starter = &self.job.starter;
        let executable = &self.binary.installed;
        let Some(worker) = self.profiling_worker(executable) else {
            return invocation.typed(starter, executable, words);
        };
        let profiled = [PROFILE_FLAG.into(), executable.to_string_lossy().into()];
        invocation.typed(starter, worker, &[&profiled, words].concat())
    }

    /// Runs the launch's command to its end, and gives `tap` back once it has seen the whole log.
    pub async fn start<T: Tap>(&self, command: Command, tap: T) -> Result<(Ran, T), Setback> {
        let started_at = Moment::now();
        let supervised = self.time(command, tap).await;
        if !supervised
            .as_ref()
            .is_ok_and(|ended| ended.exit.is_success())
        {
            self.job.clear_other_hosts(self.tag).await;
        }
        let ended = supervised?;

        let mut changed_binary = None;
        if self.has_binary_changed() {
            let change = format!("{} changed while it ran", self.binary.file.display());
            // The next attempt takes the copy of a pinned worker. A program has none.
            if self.job.pin.is_some() {
                return Err(Setback::Interrupted(change));
            }
            changed_binary = Some(change);
        }
        let evidence = Evidence {
            exit: ended.exit,
            ranks: self.job.order.point.placement.ranks,
            wall: ended.wall,
            records: ended.records,
            files: BTreeMap::new(),
            verified: None,
            lasting_failure: changed_binary,
            findings: None,
        };
        if let Some(fault) = cluster_fault(&evidence, &ended.log) {
            return Err(Setback::Interrupted(fault));
        }
        let profile = (self.job.order.is_profiled)
            .then(|| read_profile(&ended.profile_lines, evidence.ranks, &self.binary.file));
        let ran = Ran {
            started_at,
            evidence,
            log: ended.log,
            profile,
        };
        Ok((ran, ended.tap))
    }

    /// Supervises the command, and makes sure that its wall time is true.
    async fn time<T: Tap>(&self, command: Command, tap: T) -> Result<Supervised<T>, Setback> {
        let not_started = |error| {
            let starter = &self.job.starter.program;
            Setback::Refused(format!("{starter} cannot be started: {error}"))
        };
        let mut suspension = SuspensionWatch::start().map_err(not_started)?;
        let mut why_stopped = Setback::Stopped;
        let stop = async {
            tokio::select! {
                () = signalled(self.signals, Signal::Detach) => {}
                () = suspension.resumed() => why_stopped = Setback::Suspended,
            }
        };
        let supervised = supervise(command, self.tag, self.job.order.timeout, stop, tap).await;
        let ended = supervised.map_err(not_started)?.ok_or(why_stopped)?;
        if suspension.was_suspended_before(ended.ended_at).await {
            return Err(Setback::Suspended);
        }
        Ok(ended)
    }

    /// Puts together what is stored of the launch. `words` are the executable's arguments.
    pub fn outcome(&self, ran: Ran, judgement: JudgedLaunch, words: &[String]) -> Outcome {
        let job = self.job;
        let point = &job.order.point;
        let mut measurement = judgement.measurement;
        if measurement.hosts.is_empty() {
            measurement.hosts = hosts::planned(job);
        }
        let mut hosts = measurement.hosts.iter();
        let has_crowded_host = hosts.any(|host| host.cores > 0 && host.ranks > host.cores);

        let mut invocation = job.invocation();
        invocation.arguments.extend(self.wrapper_words.clone());
        let mut provenance = self.probed.clone();
        provenance.extend(self.dependencies.clone());
        provenance.extend(provenance::of_launch(
            job,
            &self.environment,
            &invocation,
            &measurement,
        ));
        provenance.insert(
            BINARY.into(),
            self.binary.installed.to_string_lossy().into(),
        );
        provenance.insert(BINARY_HASH.into(), self.binary.sha256.clone());

        let explain = |failure| self.binary.explain(job, &ran.evidence, failure);
        let mut outcome = Outcome {
            failure: judgement.failure.map(explain),
            measurement,
            rows: judgement.rows,
            notes: judgement.notes,
            started_at: ran.started_at,
            wall: ran.evidence.wall,
            command: self.typed(&invocation, words),
            provenance,
            oversubscribed: point.oversubscribed || has_crowded_host,
            log: ran.log,
            evidence: job.program.is_some().then_some(ran.evidence),
            kept_files: Vec::new(),
            profile: ran.profile,
        };
        secrets::hide_in_outcome(&mut outcome, &point.setup);
        secrets::hide_printed(&mut outcome, &self.environment);
        outcome
    }
}

/// Waits for `work`, unless the dispatcher asks for the launch's end first.
pub async fn unless_stopped<T>(
    attempt: &Attempt<'_>,
    work: impl Future<Output = T>,
) -> Result<T, Setback> {
    tokio::select! {
        result = work => Ok(result),
        () = signalled(attempt.signals, Signal::Detach) => Err(Setback::Stopped),
    }
}
