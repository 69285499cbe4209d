//! Waits for an experiment, and shows its progress.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use tokio::runtime::Handle;
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::arguments::ReportOptions;
use super::connection::Connection;
use super::failure::FAILED;
use super::{Done, Failure, experiments};
use crate::base::ids::ExperimentId;
use crate::base::text::plain;
use crate::base::units;
use crate::queue::{Experiment, Role};

/// How long a server may be away, as for a restart.
const PATIENCE: Duration = Duration::from_secs(300);

/// Ctrl-C and SIGTERM.
pub struct Interrupts([Signal; 2]);

impl Interrupts {
    pub fn new(runtime: &Handle) -> std::io::Result<Self> {
        let _inside = runtime.enter();
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        ]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} }
    }
}

/// Prints the report at the end, and gives its exit status.
pub fn to_the_end(
    mut connection: Connection,
    mut interrupts: Interrupts,
    mut experiment: Experiment,
    options: &ReportOptions,
) -> Done {
    let (id, runtime) = (experiment.id, connection.runtime.clone());
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} launches {msg}")
        .expect("a valid template");
    let bar = ProgressBar::new(0).with_style(style);
    eprintln!(
        "Experiment {id}: {}",
        units::count(experiment.progress.planned as usize, "launch", "launches")
    );
    let (mut told, mut last_answer) = (None, Instant::now());
    // Without a bar, there is no need to wake up beside every launch.
    let until = if bar.is_hidden() { "end" } else { "change" };
    while !experiment.state.is_final() {
        show(&bar, &experiment, &mut told);
        let api = connection.api.clone();
        let asked = runtime.spawn_blocking(move || {
            api.get(&format!("experiments/{id}"))
                .query(&serde_json::json!({"wait": until}))
                .json::<Experiment>()
        });
        let answer = runtime.block_on(async {
            tokio::select! { answer = asked => answer.ok(), () = interrupts.next() => None }
        });
        match answer {
            None => {
                bar.abandon();
                return interrupted(connection, id);
            }
            Some(Ok(found)) => (experiment, last_answer) = (found, Instant::now()),
            Some(Err(failure))
                if connection.owner.is_none()
                    && last_answer.elapsed() < PATIENCE
                    && failure.unreachable =>
            {
                // The owner of a folder may have been another `run`, whose work this one takes over.
                std::thread::sleep(Duration::from_secs(1));
                connection = Connection::open(&connection.global, &runtime, Role::Run)?;
                if connection.global.server.is_none() {
                    _ = connection
                        .api
                        .post(&format!("experiments/{id}/resume"))
                        .answer();
                }
            }
            Some(Err(failure)) => return Err(failure),
        }
    }
    bar.finish_and_clear();
    experiments::print_report(&connection, id, options, None).or_else(|failure: Failure| {
        match failure.unreachable {
            true => experiments::print_report(
                &Connection::open(&connection.global, &runtime, Role::Visit)?,
                id,
                options,
                None,
            ),
            false => Err(failure),
        }
    })
}

fn show(bar: &ProgressBar, experiment: &Experiment, told: &mut Option<String>) {
    let progress = &experiment.progress;
    bar.set_length(progress.planned.into());
    bar.set_position((progress.passed + progress.failed).into());
    let failed = (progress.failed > 0).then(|| format!("({} failed)", progress.failed));
    let left = progress
        .seconds_left
        .map(|seconds| format!("{} left", units::duration(seconds.ceil())));
    bar.set_message(failed.into_iter().chain(left).collect::<Vec<_>>().join(" "));
    if let Some(reason) = experiment
        .waiting
        .as_ref()
        .filter(|&reason| told.replace(reason.clone()).as_ref() != Some(reason))
    {
        bar.suspend(|| eprintln!("Waiting: {}", plain(reason)));
    }
}

fn interrupted(connection: Connection, id: ExperimentId) -> Done {
    if connection.owner.is_none() {
        connection
            .api
            .post(&format!("experiments/{id}/pause"))
            .answer()?;
    }
    drop(connection);
    eprintln!(
        "Stopped. `ranksweep resume {id}` goes on with it, and `ranksweep cancel {id}` ends it."
    );
    Ok(FAILED)
}
