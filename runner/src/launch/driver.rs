//! Runs inside a Slurm job, and works through its manifest.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;

use super::provenance::Memo;
use super::spool::{Manifest, Spool};
use super::{Event, Signal, signalled, slurm_commands, spool};

/// Slurm signals a job's processes one by one, so a launch may die of it before the driver hears.
const SIGNAL_DELAY: Duration = Duration::from_secs(1);

pub async fn drive(folder: &Path) -> anyhow::Result<()> {
    let spool = Spool(folder.into());
    let Manifest {
        tag,
        time_limit,
        jobs,
    } = spool.read(spool::MANIFEST).with_context(|| {
        format!(
            "{} holds no manifest; every node must see the spool folder",
            folder.display()
        )
    })?;
    let (sender, signals) = watch::channel(Signal::Go);
    let mut terminated = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        terminated.recv().await;
        sender.send_replace(Signal::Cancel);
    });

    let (start, memo, nodes) = (
        Instant::now(),
        Memo::default(),
        slurm_commands::allocated_nodes().await,
    );
    let mut longest = 0.0f64;
    for (index, mut job) in jobs.into_iter().enumerate() {
        // What may not fit is left for the next allocation, where it costs no retry.
        let needed = 1.5 * job.order.expected_wall.unwrap_or(0.0).max(longest) + 5.0;
        spool.refresh();
        if spool.has(spool::YIELD)
            || index > 0 && start.elapsed().as_secs_f64() + needed > time_limit
        {
            break;
        }
        job.hosts.clone_from(&nodes);
        spool.write(spool::STARTED, &job.order.launch)?;
        let Some(event) = job.run(&format!("{tag}-{index}"), &memo, &signals).await else {
            return Ok(());
        };
        if let Event::Finished { outcome, .. } = &event {
            longest = longest.max(outcome.wall);
            let is_wrong = outcome.measurement.checks.iter().any(|check| !check.passed)
                && job.program.is_none();
            if outcome.failure.is_some()
                && !is_wrong
                && tokio::time::timeout(SIGNAL_DELAY, signalled(&signals, Signal::Cancel))
                    .await
                    .is_ok()
            {
                return Ok(());
            }
        }
        spool.write(&spool::result(index), &event)?;
        if matches!(event, Event::Interrupted { .. }) {
            break;
        }
    }
    Ok(spool.write(spool::EXIT, &())?)
}
