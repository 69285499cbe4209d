//! Carries out one launch, here or inside a scheduler's allocation.

use std::collections::BTreeMap;
use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;

use ranksweep_protocol::{MpiFamily, arguments};
use serde::{Deserialize, Serialize};
use tokio::process::Command;

use super::command::{Invocation, Request, Starter};
use super::outcome::{BINARY, BINARY_HASH, Evidence, Exit, Outcome, cluster_fault, judge};
use super::process::{MARK, Supervised, scratch_folder, supervise};
use super::provenance::Memo;
use super::workplace::Workplace;
use super::{Event, Order, Signal, Signals, provenance, signalled};
use crate::base::moment::Moment;
use crate::experiment::plan::Point;
use crate::experiment::settings::{LauncherSettings, Program, fill};

/// Where Open MPI 4 and 5 put their shared memory.
const BACKING: [&str; 4] = ["btl_vader", "btl_sm", "osc_sm", "osc_rdma"];

const CLEARING_SECONDS: f64 = 15.0;

/// An order, with all that the settings add to it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Job {
    pub order: Order,
    pub experiment: String,
    pub settings: LauncherSettings,
    pub starter: Starter,
    pub env: BTreeMap<String, String>,
    pub executable: PathBuf,
    pub program: Option<Program>,
    /// Empty for this host, and where the scheduler chooses.
    pub hosts: Vec<String>,
    pub spool: PathBuf,
}

impl Job {
    /// `None` if it was stopped.
    pub async fn run(&self, tag: &str, memo: &Memo, signals: &Signals) -> Option<Event> {
        self.attempt(tag, memo, signals)
            .await
            .unwrap_or_else(|why| Some(self.order.refused(why)))
    }

    async fn attempt(
        &self,
        tag: &str,
        memo: &Memo,
        signals: &Signals,
    ) -> Result<Option<Event>, String> {
        let (order, point) = (&self.order, &self.order.point);
        let search = self
            .env
            .get("PATH")
            .map(Into::into)
            .or_else(|| std::env::var_os("PATH"));
        let executable = which::which_in(&self.executable, search, ".").map_err(|_| {
            format!(
                "{} was not found, or is not executable",
                self.executable.display()
            )
        })?;
        let hash = memo.hash(&executable)?;
        let mut provenance = provenance::of_hosts(self, tag, memo, signals).await;
        let workplace = self
            .program
            .as_ref()
            .map(|program| Workplace::prepare(&self.spool, tag, program, point))
            .transpose()?;
        let words = match &self.program {
            Some(program) => program.args.iter().map(|word| fill(word, point)).collect(),
            None => [
                vec![arguments::RECORDS_FLAG.into(), point.kernel.clone()],
                arguments::encode(&point.params),
            ]
            .concat(),
        };

        let mut command = self.command(point, tag);
        command.arg(&executable).args(&words);
        workplace
            .iter()
            .for_each(|place| _ = command.current_dir(place.path()));
        let started_at = Moment::now();
        let ended = supervise(
            command,
            tag,
            order.timeout,
            signalled(signals, Signal::Detach),
        )
        .await;
        let ended = ended
            .map_err(|error| format!("{} cannot be started: {error}", self.starter.program))?;
        if ended
            .as_ref()
            .is_none_or(|ended| ended.exit != Exit::Status(0))
        {
            self.clear_other_hosts(tag).await;
        }
        let Some(Supervised {
            exit,
            wall,
            records,
            log,
        }) = ended
        else {
            return Ok(None);
        };

        let mut evidence = Evidence {
            exit,
            ranks: point.placement.ranks,
            wall,
            records,
            files: BTreeMap::new(),
            verified: None,
        };
        if let Some(fault) = cluster_fault(&evidence, &log) {
            return Ok(Some(order.interrupted(fault)));
        }
        if let Some(place) = &workplace
            && !place.gather(self, tag, &log, &mut evidence, signals).await
        {
            return Ok(None);
        }
        let (mut measurement, mut failure) = judge(self.program.as_ref(), &evidence, &log);
        if memo.hash(&executable).as_ref() != Ok(&hash) {
            failure = Some(format!("{} changed while it ran", executable.display()));
        }
        if measurement.hosts.is_empty() {
            measurement.hosts = provenance::hosts_of_program(self, memo);
        }
        let log = match workplace.filter(|_| failure.is_some()) {
            Some(place) => format!("{log}\n[its folder is kept: {}]\n", place.keep().display()),
            None => log,
        };

        let invocation = self.invocation(point, &[]);
        provenance.extend(provenance::of_launch(self, &invocation, &measurement));
        provenance.extend([
            (BINARY.into(), executable.to_string_lossy().into()),
            (BINARY_HASH.into(), hash),
        ]);
        let shown = if self.program.is_some() {
            &words[..]
        } else {
            &words[1..]
        };
        Ok(Some(
            order.finished(Outcome {
                failure,
                oversubscribed: point.oversubscribed
                    || measurement
                        .hosts
                        .iter()
                        .any(|host| host.cores > 0 && host.ranks > host.cores),
                measurement,
                started_at,
                wall,
                command: invocation.typed(&executable, shown),
                provenance,
                log,
                evidence: self.program.is_some().then_some(evidence),
            }),
        ))
    }

    /// mpirun ends remote ranks, but not what they forked. Slurm sees to that itself. This works
    /// where the hosts have ranksweep at the same path.
    pub(super) async fn clear_other_hosts(&self, tag: &str) {
        let Ok(runner) = std::env::current_exe() else {
            return;
        };
        if !self.settings.hosts.is_empty() {
            let own = format!("{tag}-clear");
            let mut command = self.on_each_host(&own);
            command.arg(runner).args(["clear", tag]);
            _ = supervise(command, &own, CLEARING_SECONDS, std::future::pending()).await;
        }
    }

    /// As [`Self::command`], for one process on each of the launch's hosts.
    pub(super) fn on_each_host(&self, tag: &str) -> Command {
        let mut point = Point {
            ranks_by_host: vec![1; self.order.point.ranks_by_host.len()],
            ..Point::default()
        };
        point.placement.ranks = point.ranks_by_host.len() as u32;
        self.command(&point, tag)
    }

    fn invocation(&self, point: &Point, marks: &[&str]) -> Invocation {
        let needs = self
            .order
            .needs
            .as_ref()
            .map(|needs| needs.mca.clone())
            .unwrap_or_default();
        Request {
            starter: &self.starter,
            settings: &self.settings,
            point,
            needs: &needs,
            hosts: &self.hosts,
        }
        .invocation(marks)
    }

    /// The starter with its arguments, ready for a program to be added.
    fn command(&self, point: &Point, tag: &str) -> Command {
        let paths = ["PATH", "LD_LIBRARY_PATH"]
            .into_iter()
            .filter(|name| self.env.contains_key(*name));
        let invocation = self.invocation(point, &paths.chain([MARK]).collect::<Vec<_>>());
        let mut command = Command::new(&invocation.words[0]);
        command
            .args(&invocation.words[1..])
            .envs(&self.env)
            .envs(&invocation.env);
        // What a killed launch leaves goes with this folder. Other hosts would not have it.
        let scratch = scratch_folder(tag);
        if self.settings.is_local() && DirBuilder::new().mode(0o700).create(&scratch).is_ok() {
            command.env("TMPDIR", &scratch);
            let components = BACKING
                .iter()
                .filter(|_| self.starter.family == MpiFamily::OpenMpi);
            command
                .envs(components.map(|component| {
                    (format!("OMPI_MCA_{component}_backing_directory"), &scratch)
                }));
        }
        command
    }
}
