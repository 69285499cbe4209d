//! Waits for an experiment, shows its progress, and stops cleanly when interrupted.

use std::sync::Arc;
use std::time::Duration;

use indicatif::ProgressBar;
use itertools::Itertools;

use super::client::{Connection, Parting, Request};
use super::failure::{FAILED, Result};
use super::signals::{Interrupt, Interrupts};
use super::{logging, terminal};
use crate::base::units;
use crate::queue::{Experiment, Progress};

/// How often a command that stands in for a server looks whether one wants the folder back.
const BETWEEN_LOOKS: Duration = Duration::from_secs(1);

/// What a closed terminal means for an experiment that another process runs.
#[derive(Clone, Copy, PartialEq)]
pub enum OnHangUp {
    /// The same as Ctrl-C.
    Pause,
    /// It goes on, since the user gave it to the queue and only watched.
    Leave,
}

/// Starts the threads that watch over a command which may start launches.
pub fn prepare(connection: &Arc<Connection>, on_hang_up: OnHangUp) -> Result {
    stop_when_interrupted(connection.clone(), on_hang_up)?;
    let connection = connection.clone();
    std::thread::Builder::new().spawn(move || {
        loop {
            std::thread::sleep(BETWEEN_LOOKS);
            connection.make_way_for_server();
        }
    })?;
    Ok(())
}

/// From now on, an interrupt stops the command's launches and ends the process.
///
/// A thread of its own sees to that, so it works whatever the command is waiting for.
fn stop_when_interrupted(connection: Arc<Connection>, on_hang_up: OnHangUp) -> Result {
    let mut interrupts = Interrupts::catch(&connection.runtime)?;
    std::thread::Builder::new().spawn(move || {
        let interrupt = interrupts.wait();
        let pauses = interrupt == Interrupt::Stop || on_hang_up == OnHangUp::Pause;
        connection.abandon(pauses, |parting| {
            logging::flush();
            terminal::progress_bar().finish_and_clear();
            terminal::tell(farewell(parting, &connection.target_options()));
            std::process::exit(FAILED.into());
        });
    })?;
    Ok(())
}

/// Says how to go on. Without the `options`, an id would name another folder's experiment.
fn farewell(parting: Parting, options: &str) -> String {
    match parting {
        Parting::NothingKnown => {
            format!("Stopped. `ranksweep list{options}` shows whether the experiment was queued.")
        }
        Parting::Halted(id) => format!(
            "Stopped. `ranksweep resume {id}{options}` goes on with it, \
             and `ranksweep cancel {id}{options}` ends it."
        ),
        Parting::Backfill { id, is_halted } => format!(
            "{} The same command goes on with the range, \
             and `ranksweep cancel {id} --backfill{options}` ends it.",
            if is_halted {
                "Stopped."
            } else {
                "Stopped waiting, but the range may not be paused."
            }
        ),
        Parting::StillQueued(id) => format!(
            "Stopped waiting, but experiment {id} is not paused. \
             `ranksweep resume {id} --wait{options}` follows it again, \
             and `ranksweep cancel {id}{options}` ends it."
        ),
    }
}

/// Returns once the experiment has ended.
pub fn to_the_end(connection: &Connection, mut experiment: Experiment) -> Result {
    let id = experiment.id;
    connection.follow(id);
    let mut launches = units::count(experiment.progress.planned as usize, "launch", "launches");
    if let Some(starts) = experiment.progress.starts {
        let starts = units::count(starts as usize, "start", "starts");
        launches += &format!(" in {starts} of MPI");
    }
    terminal::tell(format!("Experiment {id}: {launches}"));

    let bar = terminal::progress_bar();
    let mut last_reason = None;
    while !experiment.state.is_final() {
        show_progress(bar, &experiment.progress);
        if let Some(reason) = experiment.waiting
            && last_reason.as_ref() != Some(&reason)
        {
            terminal::tell(format!("Waiting: {reason}"));
            last_reason = Some(reason);
        }
        // Without a bar, there is no need to wake up beside every launch. But there may be a build
        // to tell of before the first, and if so, before others of the first round.
        let watched_launches = last_reason.as_ref().map_or(1, |_| experiment.points);
        let ended_launches = experiment.progress.passed + experiment.progress.failed;
        let event = if bar.is_hidden() && ended_launches >= watched_launches {
            "end"
        } else {
            "change"
        };
        experiment = connection.json(Request::get(format!("experiments/{id}")).wait_for(event))?;
    }
    bar.finish_and_clear();
    Ok(())
}

fn show_progress(bar: &ProgressBar, progress: &Progress) {
    bar.set_length(progress.planned.into());
    bar.set_position((progress.passed + progress.failed).into());
    let failures = (progress.failed > 0).then(|| format!("({} failed)", progress.failed));
    let time_left = progress
        .seconds_left
        .map(|seconds| format!("{} left", units::duration(seconds.ceil())));
    bar.set_message(failures.into_iter().chain(time_left).join(" "));
}
