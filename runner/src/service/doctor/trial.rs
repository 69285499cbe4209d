//! A small launch that goes past the queue, and is not stored.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use ranksweep_protocol::{Needs, Value};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::base::ids::LaunchId;
use crate::base::random::random_hex;
use crate::experiment::plan::Point;
use crate::launch::outcome::Outcome;
use crate::launch::{Batch, Event, Launcher, Order, Signal, Sink};

/// How long a trial may wait for its machine, and run.
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Trial {
    pub launcher: Box<dyn Launcher>,
    /// Where its launches run: a point without a kernel.
    pub place: Point,
}

#[derive(Debug, thiserror::Error)]
pub enum NoResult {
    /// The machine was busy, which says nothing against the launcher.
    #[error("it was not tried: {0}")]
    Waiting(String),
    #[error("{0}")]
    Interrupted(String),
    #[error("a trial launch gave no result")]
    Silent,
}

impl Trial {
    /// Launches a kernel once, with the parameter that gives its size set very low.
    pub async fn launch(&self, kernel: &str, size_parameter: &str) -> Result<Outcome, NoResult> {
        let batch = Batch {
            tag: random_hex::<8>(),
            experiment: random_hex::<8>(),
            orders: vec![self.order(kernel, size_parameter)],
            node_seconds_left: None,
        };
        let last_event = LastEvent::default();
        let (signal, signals) = watch::channel(Signal::Go);
        let mut running = self.launcher.run(&batch, &last_event, signals);
        if timeout(PATIENCE, &mut running).await.is_err() {
            signal.send_replace(Signal::Cancel);
            _ = timeout(PATIENCE, running).await;
        }
        match last_event.slot().take() {
            Some(Event::Finished { outcome, .. }) => Ok(*outcome),
            Some(Event::Interrupted { reason, .. }) => Err(NoResult::Interrupted(reason)),
            Some(Event::Waiting(Some(reason))) => Err(NoResult::Waiting(reason)),
            Some(_) | None => Err(NoResult::Silent),
        }
    }

    fn order(&self, kernel: &str, size_parameter: &str) -> Order {
        let size = Value::Integer(8 * i64::from(self.place.placement.ranks));
        Order {
            launch: LaunchId(0),
            attempt: 0,
            round: 0,
            point: Point {
                kernel: kernel.into(),
                params: ranksweep_protocol::Params::from([(size_parameter.into(), size)]).into(),
                ..self.place.clone()
            },
            needs: Some(Needs::default()),
            timeout: PATIENCE.as_secs_f64() / 2.0,
            expected_wall: None,
            is_profiled: false,
        }
    }
}

/// Keeps only the latest of a launcher's events that tell of the launch.
#[derive(Default)]
struct LastEvent(Mutex<Option<Event>>);

impl LastEvent {
    fn slot(&self) -> MutexGuard<'_, Option<Event>> {
        self.0.lock().expect("nothing panics under this lock")
    }
}

impl Sink for LastEvent {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        if !matches!(event, Event::Overhead { .. }) {
            *self.slot() = Some(event);
        }
        std::future::ready(true).boxed()
    }
}
