//! The launcher that sees to a batch's builds, and hands the launches on to another.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::obtain::{Need, Unbuilt};
use crate::base::moment::Moment;
use crate::build::{BuildFailure, Recipe};
use crate::experiment::settings::Definitions;
use crate::launch::batch::{Batch, Event, Order, Sink};
use crate::launch::built::provenance_of;
use crate::launch::launcher::{Ending, Launcher};
use crate::launch::outcome::{BUILD_FAILURE, Outcome};
use crate::launch::prepare::Preparer;
use crate::launch::process::clear;
use crate::launch::signal::{Signal, Signals};

pub struct BuildingLauncher {
    pub launcher: Box<dyn Launcher>,
    pub preparer: Arc<Preparer>,
    pub definitions: Arc<Definitions>,
}

impl BuildingLauncher {
    /// Gives the orders that can be launched, and fails the others. With none, those that have no
    /// result go back in the queue.
    async fn build_all(&self, batch: &Batch, sink: &dyn Sink, signals: &Signals) -> Vec<Order> {
        let mut ready = Vec::new();
        for order in &batch.orders {
            let obtained = match self.need_of(order, batch, sink, signals) {
                Some(need) => need.obtain().await,
                None => Ok(()),
            };
            match obtained {
                Ok(()) => ready.push(order.clone()),
                Err(Unbuilt::Failed(failure)) => {
                    sink.accept(order.finished(outcome_of(*failure))).await;
                }
                Err(Unbuilt::Refused(reason)) => {
                    sink.accept(order.refused(reason)).await;
                }
                Err(Unbuilt::NotNow(reason)) => {
                    sink.accept(Event::Waiting(Some(reason))).await;
                    return Vec::new();
                }
                Err(Unbuilt::Stopped) => return Vec::new(),
            }
            if *signals.borrow() != Signal::Go {
                return Vec::new();
            }
        }
        ready
    }

    fn need_of<'a>(
        &'a self,
        order: &'a Order,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: &'a Signals,
    ) -> Option<Need<'a>> {
        let point = &order.point;
        let program = self.definitions.programs.get(&point.kernel)?;
        let source = program.source.as_ref()?;
        let settings = self.definitions.launchers.get(&point.setup.launcher)?;
        Some(Need {
            recipe: Recipe::of(source, point, settings)?,
            executable: program.executable(point),
            point,
            source,
            settings,
            preparer: &self.preparer,
            experiment: &batch.experiment,
            tag: build_tag(batch),
            sink,
            signals,
        })
    }
}

impl Launcher for BuildingLauncher {
    fn capacity(&self) -> u32 {
        self.launcher.capacity()
    }

    fn select(&self, queued: Vec<Order>) -> Vec<Order> {
        self.launcher.select(queued)
    }

    fn run<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            let ready = Batch {
                orders: self.build_all(batch, sink, &signals).await,
                ..batch.clone()
            };
            if ready.orders.is_empty() {
                return Ending::Closed;
            }
            self.launcher.run(&ready, sink, signals).await
        }
        .boxed()
    }

    fn resume<'a>(
        &'a self,
        batch: &'a Batch,
        sink: &'a dyn Sink,
        signals: Signals,
    ) -> BoxFuture<'a, Ending> {
        async move {
            clear(&build_tag(batch), false).await;
            self.launcher.resume(batch, sink, signals).await
        }
        .boxed()
    }
}

/// The mark of a build's processes. It is not the batch's own, whose job may outlive the service.
fn build_tag(batch: &Batch) -> String {
    format!("{}-build", batch.tag)
}

fn outcome_of(failure: BuildFailure) -> Outcome {
    let mut provenance = provenance_of(&failure.build);
    provenance.insert(BUILD_FAILURE.into(), failure.reason.clone());
    Outcome {
        provenance,
        command: failure.build.commands,
        log: failure.log,
        ..Outcome::refused(failure.reason, Moment::now())
    }
}
