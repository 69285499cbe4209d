//! `run --commits`.

use std::process::ExitCode;
use std::sync::Arc;

use itertools::Itertools;

use super::experiment_text::ExperimentText;
use crate::base::ids::ExperimentId;
use crate::base::state::State;
use crate::base::text::plain;
use crate::base::units::count;
use crate::build::git::short_hash;
use crate::cli::arguments::{ExperimentFile, ReportOptions};
use crate::cli::client::{Connection, Request};
use crate::cli::failure::{Failure, Result};
use crate::cli::follow::{self, OnHangUp};
use crate::cli::output::{self, Style};
use crate::cli::terminal;
use crate::queue::Experiment;
use crate::queue::backfill::Backfill;
use crate::report::exit_status;

pub fn run(
    api: &Arc<Connection>,
    style: Style,
    file: &ExperimentFile,
    report: &ReportOptions,
    commits: &str,
) -> Result<ExitCode> {
    refuse_report(report)?;
    let text = ExperimentText::read(file)?;
    api.follow_backfill();
    follow::prepare(api, OnHangUp::Pause)?;
    let mut backfill: Backfill = text.send(api, submission(commits))?;
    backfill.notes.iter().for_each(terminal::note);

    let in_range = count(backfill.commits.len(), "commit", "commits");
    let pending = (backfill.commits.iter_mut())
        .filter(|entry| !entry.skipped)
        .sorted_by_key(|entry| entry.experiment)
        .collect_vec();
    let total = pending.len();
    terminal::tell(format!(
        "The range has {in_range}, with {total} to measure."
    ));
    for (number, entry) in (1..).zip(pending) {
        let hash = short_hash(&entry.commit);
        terminal::tell(format!(
            "Commit {number} of {total}: {hash} {}",
            plain(&entry.subject)
        ));
        let ended = follow_commit(api, entry.experiment)?;
        entry.state = ended.state;
        entry.gate = ended.gate;
    }
    style.show(&backfill, describe)?;
    let statuses = backfill
        .commits
        .iter()
        .map(|entry| exit_status(entry.state, entry.gate));
    // Of the statuses that tell of trouble, the lower is the graver.
    Ok(statuses
        .filter(|&status| status > 0)
        .min()
        .unwrap_or(0)
        .into())
}

pub fn refuse_report(report: &ReportOptions) -> Result {
    if report.is_given() {
        let message =
            "--metric, --format and --output are for one report, and --commits makes many";
        return Err(Failure::new(message).help("use `ranksweep history` or `ranksweep show` later"));
    }
    Ok(())
}

/// The request that queues a range of commits.
pub fn submission(commits: &str) -> Request {
    Request::post("backfills").parameter("commits", commits)
}

/// Waits for a commit's experiment, and gives it as it ended.
pub fn follow_commit(api: &Connection, id: ExperimentId) -> Result<Experiment> {
    let path = format!("experiments/{id}");
    api.follow(id);
    let mut experiment: Experiment = api.json(Request::get(&path))?;
    // A process that has taken the data folder over runs only what it is asked to.
    if experiment.state == State::Queued && !api.has_server()? {
        experiment = api.json(Request::post(format!("{path}/resume")))?;
    }
    follow::to_the_end(api, experiment)?;
    api.json(Request::get(&path))
}

pub fn describe(backfill: &Backfill) -> String {
    let rows = backfill.commits.iter().map(|entry| {
        let gate = entry.gate.map(|gate| format!("gate {gate}"));
        let earlier = entry.skipped.then(|| "measured before".to_owned());
        let outcome = [Some(entry.state.to_string()), gate, earlier];
        vec![
            short_hash(&entry.commit).to_owned(),
            entry.experiment.to_string(),
            outcome.into_iter().flatten().join(", "),
            entry.subject.clone(),
        ]
    });
    let table = output::table(&["commit", "experiment", "state", "subject"], rows);
    format!(
        "{table}\n`ranksweep timeline` lists the changes, and `ranksweep series` the histories.\n"
    )
}
