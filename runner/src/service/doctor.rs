//! Tries each launcher, and says what will make timings noisy.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use itertools::Itertools;
use ranksweep_protocol::{Host, Needs, Value};
use tokio::sync::watch;

use super::{Finding, Service, Severity};
use crate::base::error::Result;
use crate::base::ids::LaunchId;
use crate::base::random::random_hex;
use crate::base::text::{clip, plain};
use crate::experiment::plan;
use crate::experiment::plan::{Placement, Point, Setup};
use crate::experiment::settings::{Kind, LauncherSettings, Settings};
use crate::launch::outcome::Outcome;
use crate::launch::{Batch, Event, Order, Signal, Sink};

/// How long a trial may wait for its machine, and run.
const PATIENCE: Duration = Duration::from_secs(60);

type Said = (Severity, String);

impl Service {
    pub async fn doctor(&self) -> Result<Vec<Finding>> {
        let settings = self.queue.settings.current()?;
        let launchers = settings.launchers.iter().map(async |(name, own)| {
            let said = self
                .try_launcher(&settings, name, own)
                .await
                .unwrap_or_else(|why| vec![(Severity::Error, why)]);
            said.into_iter()
                .map(|(severity, message)| Finding {
                    subject: format!("launcher {name}"),
                    severity,
                    message,
                })
                .collect_vec()
        });
        let mut findings = join_all(launchers).await.concat();
        for (name, program) in settings
            .programs
            .iter()
            .filter(|(_, program)| !program.needs_build())
        {
            let files = program
                .templates
                .iter()
                .chain(&program.inputs)
                .filter(|path| !path.to_string_lossy().contains('{'));
            let missing = which::which(&program.path)
                .is_err()
                .then_some(&program.path)
                .into_iter()
                .chain(files.filter(|path| !path.exists()));
            findings.extend(missing.map(|path| Finding {
                subject: format!("program {name}"),
                severity: Severity::Error,
                message: format!("{} was not found", path.display()),
            }));
        }
        let mut here = Vec::new();
        here.extend(
            self.queue
                .folder
                .check_room()
                .err()
                .map(|error| (Severity::Error, error.to_string())),
        );
        here.extend(self.queue.folder.on_network.then(|| {
            (
                Severity::Warning,
                "the data folder is on a network file system, which is safe but slow".into(),
            )
        }));
        let failing = self
            .tracking
            .pending_calls()
            .await?
            .into_iter()
            .filter_map(|delivery| {
                Some(format!(
                    "webhook `{}` is failing: {}",
                    delivery.webhook, delivery.error?
                ))
            });
        here.extend(failing.unique().map(|message| (Severity::Warning, message)));
        findings.extend(here.into_iter().map(|(severity, message)| Finding {
            subject: "this service".into(),
            severity,
            message,
        }));
        Ok(findings)
    }

    async fn try_launcher(
        &self,
        settings: &Arc<Settings>,
        name: &str,
        own: &LauncherSettings,
    ) -> Result<Vec<Said>, String> {
        let (toolchain, site) = (
            self.queue
                .launchers
                .toolchain(name, own, true)
                .await
                .map_err(|error| error.to_string())?,
            self.queue
                .launchers
                .site(name, own)
                .await
                .map_err(|error| error.to_string())?,
        );
        let (worker, library) = (
            toolchain.worker.as_ref().map_err(ToString::to_string)?,
            toolchain
                .catalog
                .as_ref()
                .map_or("", |catalog| &catalog.mpi_library),
        );
        let mut said = vec![
            (
                Severity::Ok,
                format!(
                    "{} is {}",
                    toolchain.starter.program, toolchain.starter.version
                ),
            ),
            (
                Severity::Ok,
                format!("{} was built for {library}", worker.display()),
            ),
        ];
        said.extend(
            site.unavailable
                .iter()
                .map(|(host, why)| (Severity::Warning, format!("{host} cannot be used: {why}"))),
        );

        let nodes = if own.kind == Kind::Slurm {
            site.hosts.len().min(2)
        } else {
            site.hosts.len()
        }
        .max(1) as u32;
        let per_node = if nodes == 1 {
            site.hosts.first().map_or(1, |host| host.slots.min(2))
        } else {
            1
        };
        let placement = Placement {
            ranks: nodes * per_node,
            nodes: Some(nodes),
            ranks_per_node: Some(per_node),
            ..Placement::default()
        };
        let layout = plan::layout(&placement, &site).map_err(|why| format!("it {why}"))?;

        let setup = Setup {
            launcher: name.into(),
            ..Setup::default()
        };
        let placed = Point {
            placement,
            ranks_by_host: layout.ranks_by_host,
            setup,
            ..Point::default()
        };
        let trial = |kernel: &str, param: &str| {
            let params = [(
                param.into(),
                Value::Integer(8 * i64::from(placed.placement.ranks)),
            )]
            .into();
            self.trial(
                settings,
                own,
                Point {
                    kernel: kernel.into(),
                    params,
                    ..placed.clone()
                },
            )
        };
        // Windows are what installations most often lack. Without them, much else still works.
        let mut tried = trial("rma", "count").await;
        if let Ok(Outcome {
            failure: Some(why), ..
        }) = &tried
        {
            let why = format!("one-sided communication fails, which most kernels use: {why}");
            tried = trial("stream", "size").await;
            said.extend(
                tried
                    .as_ref()
                    .is_ok_and(|outcome| outcome.failure.is_none())
                    .then_some((Severity::Warning, why)),
            );
        }
        match tried {
            Ok(outcome) => said.extend(findings(&outcome, nodes)),
            Err(why) => said.push(why),
        }
        Ok(said)
    }

    async fn trial(
        &self,
        settings: &Arc<Settings>,
        own: &LauncherSettings,
        point: Point,
    ) -> Result<Outcome, Said> {
        let order = Order {
            launch: LaunchId(0),
            attempt: 0,
            point,
            needs: Some(Needs::default()),
            timeout: PATIENCE.as_secs_f64() / 2.0,
            expected_wall: None,
        };
        let (batch, last) = (
            Batch {
                tag: random_hex::<8>(),
                experiment: random_hex::<8>(),
                orders: vec![order],
            },
            LastEvent::default(),
        );
        let (launcher, (signal, signals)) = (
            self.queue
                .launchers
                .get(&Arc::new(settings.definitions()), own),
            watch::channel(Signal::Go),
        );
        let mut running = launcher.run(&batch, &last, signals);
        if tokio::time::timeout(PATIENCE, &mut running).await.is_err() {
            signal.send_replace(Signal::Cancel);
            _ = tokio::time::timeout(PATIENCE, running).await;
        }
        match last
            .0
            .lock()
            .expect("nothing panics under this lock")
            .take()
        {
            Some(Event::Finished { outcome, .. }) => Ok(*outcome),
            Some(Event::Interrupted { reason, .. }) => Err((Severity::Error, reason)),
            Some(Event::Waiting(Some(why))) => {
                Err((Severity::Warning, format!("it was not tried: {why}")))
            }
            _ => Err((Severity::Error, "a trial launch gave no result".into())),
        }
    }
}

fn findings(outcome: &Outcome, nodes: u32) -> Vec<Said> {
    if let Some(failure) = &outcome.failure {
        return vec![(
            Severity::Error,
            format!(
                "a trial launch failed: {failure}. {}",
                clip(&plain(outcome.log.trim()), 400)
            ),
        )];
    }
    let (hosts, version) = (
        &outcome.measurement.hosts,
        outcome
            .provenance
            .get("worker_version")
            .map_or("", String::as_str),
    );
    let names = hosts.iter().map(|host| &host.name).join(", ");
    let reached = format!(
        "a world of {} ranks ran on {names}",
        outcome.measurement.ranks
    );
    let mut said = vec![if hosts.len() == nodes as usize {
        (Severity::Ok, reached)
    } else {
        (Severity::Error, format!("{reached}, not on {nodes} hosts"))
    }];
    if version != env!("CARGO_PKG_VERSION") {
        said.push((
            Severity::Warning,
            format!(
                "its hosts have worker {version}, and this is ranksweep {}",
                env!("CARGO_PKG_VERSION")
            ),
        ));
    }
    said.extend(
        hosts
            .iter()
            .flat_map(noise)
            .map(|message| (Severity::Warning, message)),
    );
    said
}

/// What will make a host's timings scatter.
fn noise(host: &Host) -> impl Iterator<Item = String> {
    let name = &host.name;
    let governor = host
        .governor
        .as_ref()
        .filter(|&governor| governor != "performance");
    [
        governor.map(|governor| {
            format!(
                "{name} has the CPU governor `{governor}`, so its clock varies: set `performance`"
            )
        }),
        host.load
            .filter(|&load| load > 0.5)
            .map(|load| format!("{name} has a load of {load:.1}: other work will disturb timings")),
        (host.ranks > 1 && host.binding.split(' ').all_equal()).then(|| {
            format!(
                "ranks on {name} are not bound, so they wander between cores: set bind = \"core\""
            )
        }),
    ]
    .into_iter()
    .flatten()
}

#[derive(Default)]
struct LastEvent(Mutex<Option<Event>>);

impl Sink for LastEvent {
    fn accept(&self, event: Event) -> BoxFuture<'_, bool> {
        *self.0.lock().expect("nothing panics under this lock") = Some(event);
        std::future::ready(true).boxed()
    }
}
