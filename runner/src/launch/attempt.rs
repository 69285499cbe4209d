//! Carries out one launch, here or inside a scheduler's allocation.

use std::collections::BTreeMap;

use ranksweep_protocol::arguments;

use super::batch::Event;
use super::binary::Binary;
use super::hashes::Hashes;
use super::hosts::{self, Probes};
use super::job::Job;
use super::outcome::{BINARY, BINARY_HASH, Evidence, Exit, Outcome, cluster_fault, judge};
use super::process::{Supervised, supervise};
use super::provenance;
use super::signal::{Signal, Signals, signalled};
use super::workplace::Workplace;
use crate::base::moment::Moment;
use crate::experiment::settings::fill;

/// What is dear to find out, and is remembered from launch to launch.
#[derive(Default)]
pub struct Memo {
    pub hashes: Hashes,
    probes: Probes,
}

/// Runs a job to its end. Gives `None` if it was stopped.
pub async fn run(job: &Job, tag: &str, memo: &Memo, signals: &Signals) -> Option<Event> {
    attempt(job, tag, memo, signals)
        .await
        .unwrap_or_else(|why| Some(job.order.refused(why)))
}

async fn attempt(
    job: &Job,
    tag: &str,
    memo: &Memo,
    signals: &Signals,
) -> Result<Option<Event>, String> {
    let (order, point) = (&job.order, &job.order.point);
    let binary = Binary::choose(job, &memo.hashes).map_err(|error| error.to_string())?;
    let mut provenance = memo.probes.ask(job, tag, signals).await;
    let workplace = job
        .program
        .as_ref()
        .map(|program| Workplace::prepare(&job.spool, tag, program, point))
        .transpose()?;
    let words = match &job.program {
        Some(program) => program.args.iter().map(|word| fill(word, point)).collect(),
        None => [
            vec![arguments::RECORDS_FLAG.into(), point.kernel.clone()],
            arguments::encode(&point.params),
        ]
        .concat(),
    };

    let mut command = job.command(tag);
    command.arg(&binary.file).args(&words);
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
    let ended =
        ended.map_err(|error| format!("{} cannot be started: {error}", job.starter.program))?;
    if ended
        .as_ref()
        .is_none_or(|ended| ended.exit != Exit::Status(0))
    {
        job.clear_other_hosts(tag).await;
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
        lasting_failure: None,
    };
    if let Some(fault) = cluster_fault(&evidence, &log) {
        return Ok(Some(order.interrupted(fault)));
    }
    if let Some(place) = &workplace
        && !place.gather(job, tag, &log, &mut evidence, signals).await
    {
        return Ok(None);
    }
    if binary.has_changed(&memo.hashes) {
        let change = format!("{} changed while it ran", binary.file.display());
        // The next attempt takes the copy of a pinned worker. A program has none.
        if job.pin.is_some() {
            return Ok(Some(order.interrupted(change)));
        }
        evidence.lasting_failure = Some(change);
    }
    let (mut measurement, failure) = judge(job.program.as_ref(), &evidence, &log);
    let failure = failure.map(|failure| binary.explain(job, &evidence, failure));
    if measurement.hosts.is_empty() {
        measurement.hosts = hosts::planned(job);
    }
    let log = match workplace.filter(|_| failure.is_some()) {
        Some(place) => format!("{log}\n[its folder is kept: {}]\n", place.keep().display()),
        None => log,
    };

    let invocation = job.invocation();
    provenance.extend(provenance::of_launch(job, &invocation, &measurement));
    provenance.extend([
        (BINARY.into(), binary.installed.to_string_lossy().into()),
        (BINARY_HASH.into(), binary.sha256),
    ]);
    let shown = if job.program.is_some() {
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
            command: invocation.typed(&job.starter, &binary.installed, shown),
            provenance,
            log,
            evidence: job.program.is_some().then_some(evidence),
        }),
    ))
}
