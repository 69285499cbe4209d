//! From an experiment's text to the queue.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use ranksweep_protocol::{Candidate, Layout, Needs};

use super::{Checked, CheckedPoint, KernelList, NewExperiment, NewPoint, Origin, Queue, Role};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::base::state::State;
use crate::base::units;
use crate::experiment::document::Field;
use crate::experiment::plan::{Against, Plan, Schedule, Site};
use crate::experiment::settings::{Kind, LOCAL, Settings};
use crate::experiment::spec::Spec;
use crate::experiment::{document, plan};
use crate::stats::{ALPHA, launches_for_gate, smallest_p};

/// A valid experiment that is not queued yet.
pub struct Prepared {
    pub new: NewExperiment,
    pub schedule: Option<Schedule>,
    node_hours: Option<f64>,
}

impl Queue {
    pub async fn submit(
        &self,
        source: String,
        idempotency_key: Option<String>,
        origin: Origin,
    ) -> Result<ExperimentId> {
        let id = match self
            .store
            .by_idempotency_key(idempotency_key.as_deref(), &source)
            .await?
        {
            Some(id) => id,
            None => {
                self.enqueue(&NewExperiment {
                    idempotency_key,
                    origin,
                    ..self.prepare(source).await?.new
                })
                .await?
            }
        };
        self.run_if_asked(id);
        Ok(id)
    }

    pub fn run_if_asked(&self, id: ExperimentId) {
        if self.role == Role::Run {
            self.adopt(id);
        }
    }

    pub async fn enqueue(&self, new: &NewExperiment) -> Result<ExperimentId> {
        self.folder.check_room()?;
        let id = self.store.enqueue(new).await?;
        self.requeued(id);
        Ok(id)
    }

    pub async fn check(&self, source: String, with_points: bool) -> Result<Checked> {
        let Prepared {
            new, node_hours, ..
        } = self.prepare(source).await?;
        let (count, launches) = (new.points.len(), new.outline.launches);
        let memory = |point: &NewPoint| point.needs.as_ref().map(|needs| needs.memory_per_host);
        let round: Option<f64> = new.points.iter().map(|point| point.expected_wall).sum();
        let mut notes = new.outline.notes.clone();
        if new.points.iter().any(|point| point.point.oversubscribed) {
            notes.push(
                "Some points have more ranks than cores, so their timings will say little.".into(),
            );
        }
        let memory_per_host = new.points.iter().filter_map(memory).max();
        let checked = |point: NewPoint| CheckedPoint {
            label: plan::label(&new.outline, &point.point),
            memory_per_host: memory(&point),
            expected_seconds: point.expected_wall,
            point: point.point,
        };
        Ok(Checked {
            point_count: count,
            launches: count as u64 * u64::from(launches.min),
            most_launches: count as u64 * u64::from(launches.max),
            memory_per_host,
            expected_seconds: round.map(|seconds| seconds * f64::from(launches.min)),
            node_hours,
            notes,
            points: new
                .points
                .into_iter()
                .filter(|_| with_points)
                .map(checked)
                .collect(),
            name: new.name,
        })
    }

    pub async fn kernels(&self, launcher: Option<&str>) -> Result<KernelList> {
        let (settings, name) = (self.settings.current()?, launcher.unwrap_or(LOCAL));
        let own = settings
            .launcher(name)
            .map_err(|found| Error::NotFound(found.to_string()))?;
        let toolchain = self.launchers.toolchain(name, own, true).await;
        let own = toolchain
            .as_ref()
            .ok()
            .and_then(|toolchain| toolchain.catalog.clone())
            .map(|catalog| catalog.kernels)
            .unwrap_or_default();
        let own = own
            .into_iter()
            .filter(|kernel| !settings.programs.contains_key(&kernel.name));
        let error = toolchain
            .and_then(|toolchain| toolchain.worker.clone())
            .err();
        Ok(KernelList {
            kernels: own
                .chain(
                    settings
                        .programs
                        .values()
                        .map(|program| program.info.clone()),
                )
                .collect(),
            error,
        })
    }

    pub async fn prepare(&self, source: String) -> Result<Prepared> {
        let settings = self.settings.current()?;
        let table = toml::Value::Table(document::parse(&source)?);
        let spec = Spec::read(Field::root(&source, &table), &settings)?;
        let mut sites = BTreeMap::new();
        for name in spec.launchers() {
            let site = self.launchers.site(name, settings.launcher(name)?).await;
            sites.insert(
                name.to_owned(),
                site.map_err(|why| Error::invalid(format!("launcher `{name}`: {why}")))?,
            );
        }
        let mut plan = tokio::task::block_in_place(|| plan::resolve(&spec, &settings, &sites))?;
        let needs = self.assess(&spec, &settings, &sites, &plan).await?;
        self.find_baseline(&spec, &mut plan).await?;
        plan.outline.seed.get_or_insert_with(rand::random);

        let machine = |point: &plan::Point| sites[&point.setup.launcher].machine.as_str();
        let walls = self
            .store
            .last_walls(
                &plan
                    .points
                    .iter()
                    .map(|point| (point.key.as_str(), machine(point)))
                    .collect_vec(),
            )
            .await?;
        let points =
            itertools::izip!(plan.points, needs, walls).map(|(point, needs, expected_wall)| {
                NewPoint {
                    machine: machine(&point).into(),
                    point,
                    needs,
                    expected_wall,
                }
            });
        let now = Moment::now();
        let new = NewExperiment {
            uid: random_hex::<16>(),
            name: plan.name,
            labels: plan.labels,
            track: plan.track,
            priority: plan.priority,
            origin: Origin::User,
            parent: None,
            alert: None,
            idempotency_key: None,
            submitted_at: now,
            not_before: now,
            source: source.clone(),
            outline: plan.outline,
            points: points.collect(),
        };
        let node_hours = node_hours(&settings, &new, 0.0)
            .map_err(|why| spec.root.nearest(&["run"]).error(why))?;
        Ok(Prepared {
            new,
            schedule: plan.schedule,
            node_hours,
        })
    }

    /// Asks each launcher's worker whether its points can work, and what they need.
    async fn assess(
        &self,
        spec: &Spec<'_>,
        settings: &Settings,
        sites: &BTreeMap<String, Site>,
        plan: &Plan,
    ) -> Result<Vec<Option<Needs>>> {
        let (programs, kernels): (Vec<_>, Vec<_>) = plan
            .points
            .iter()
            .enumerate()
            .partition(|(_, point)| settings.programs.contains_key(&point.kernel));
        for (_, point) in programs
            .into_iter()
            .unique_by(|(_, point)| (&point.kernel, &point.setup.build))
        {
            let path = settings.programs[&point.kernel].executable(point);
            if path.is_absolute() && which::which(&path).is_err() {
                let field = spec.setup_field(point.variant.as_deref(), "build");
                return Err(field
                    .error(format!(
                        "the program `{}` is not at {}, or is not executable",
                        point.kernel,
                        path.display()
                    ))
                    .into());
            }
        }
        let mut all = vec![None; plan.points.len()];
        for (name, points) in kernels
            .into_iter()
            .into_group_map_by(|(_, point)| &point.setup.launcher)
        {
            let site = &sites[name];
            let candidate = |(_, point): &(usize, &plan::Point)| {
                let layout = Layout {
                    ranks_by_host: point.ranks_by_host.clone(),
                    oversubscribed: point.oversubscribed,
                    local: site.local,
                };
                Candidate {
                    kernel: point.kernel.clone(),
                    params: point.params.clone(),
                    layout,
                }
            };
            let toolchain = self
                .launchers
                .toolchain(name, settings.launcher(name)?, true)
                .await
                .map_err(Error::invalid)?;
            let assessments = toolchain
                .assess(&points.iter().map(candidate).collect_vec())
                .await
                .map_err(Error::invalid)?;
            let memory = site
                .hosts
                .iter()
                .filter_map(|host| host.memory)
                .max()
                .unwrap_or(u64::MAX);
            for ((index, point), assessment) in points.into_iter().zip(assessments) {
                let blame = |param: &str, why: &str| {
                    spec.param_field(point.sweep, param)
                        .error(why)
                        .help(format!(
                            "the point is {}",
                            plan::series_label(plan.outline.kernel(&point.kernel), point)
                        ))
                };
                let needs =
                    assessment.map_err(|refusal| blame(&refusal.param, &refusal.message))?;
                if needs.memory_per_host > memory {
                    let ([needed, present], param) = (
                        [needs.memory_per_host, memory]
                            .map(|bytes| units::quantity(bytes as f64, "B")),
                        needs.memory_param.as_deref().unwrap_or("ranks"),
                    );
                    return Err(blame(param, &format!("this point needs {needed} of memory on hosts that have {present}: lower `{param}`")).into());
                }
                all[index] = Some(needs);
            }
        }
        Ok(all)
    }

    /// Pins `against` to one experiment, and refuses a gate that could never trip against it.
    async fn find_baseline(&self, spec: &Spec<'_>, plan: &mut Plan) -> Result<()> {
        let Some(compare) = &mut plan.outline.compare else {
            return Ok(());
        };
        let (field, keys) = (
            spec.root.nearest(&["compare", "against"]),
            plan.points
                .iter()
                .map(|point| point.key.as_str())
                .collect_vec(),
        );
        let id = match &compare.against {
            None => return Ok(()),
            Some(Against::Experiment(id)) => *id,
            Some(Against::Labels(labels)) => {
                let none = || {
                    field.must("matches nothing: no finished experiment has these labels and one of these points").help("run the baseline first")
                };
                self.store
                    .latest_with(labels, &keys)
                    .await?
                    .ok_or_else(none)?
            }
        };
        let baseline = self
            .reports
            .results(id)
            .await
            .map_err(|error| field.must(format!("matches nothing: {error}")))?;
        let keys: HashSet<&str> = keys.into_iter().collect();
        let matched = baseline
            .points
            .iter()
            .filter(|point| point.state == State::Passed && keys.contains(&*point.point.key))
            .map(|point| point.launches)
            .collect_vec();
        let Some(&launches) = matched.iter().max() else {
            return Err(field
                .must(format!(
                    "matches nothing: experiment {id} has measured none of these points"
                ))
                .into());
        };
        compare.against = Some(Against::Experiment(id));
        if compare.fail_if_slower.is_some() {
            let own = &mut plan.outline.launches;
            let Some(enough) = (own.min..=own.max)
                .find(|&own| smallest_p(own, launches) * matched.len() as f64 <= ALPHA)
            else {
                let message = format!(
                    "with {} `launches` against the baseline's {launches}, the gate could never trip",
                    own.max
                );
                return Err(spec
                    .root
                    .nearest(&["run", "launches"])
                    .error(message)
                    .help(format!(
                        "both need at least {}",
                        launches_for_gate(matched.len())
                    ))
                    .into());
            };
            own.min = enough;
        }
        Ok(())
    }

    /// Queues an experiment's points again as they were resolved: all, or those that did not pass.
    pub async fn rerun(&self, id: ExperimentId, only_failed: bool) -> Result<ExperimentId> {
        let report = self.reports.results(id).await?;
        let failed = report
            .points
            .iter()
            .filter(|point| point.state == State::Failed)
            .map(|point| &point.point);
        let wanted: HashSet<&String> = failed
            .flat_map(|point| [Some(&point.key), point.baseline.as_ref()])
            .flatten()
            .collect();
        let new = self
            .repeat(id, |key| !only_failed || wanted.contains(key))
            .await?;
        if new.points.is_empty() {
            return Err(Error::Conflict(format!(
                "experiment {id} has no failed point"
            )));
        }
        let id = self.enqueue(&new).await?;
        self.run_if_asked(id);
        Ok(id)
    }

    /// A new experiment with some of the points of an old one.
    pub async fn repeat(
        &self,
        id: ExperimentId,
        keep: impl Fn(&String) -> bool,
    ) -> Result<NewExperiment> {
        let (old, source, now) = (
            self.store.experiment(id).await?,
            self.store.source(id).await?,
            Moment::now(),
        );
        let settings = self.settings.current()?;
        let mut points = self.store.points(id).await?;
        points.retain(|point| keep(&point.point.key));
        // What came in an archive never passed this folder's checks.
        let is_vetted = |point: &NewPoint| {
            point.needs.is_some() || settings.programs.contains_key(&point.point.kernel)
        };
        if self.store.is_imported(id).await? || !points.iter().all(is_vetted) {
            return Err(Error::Conflict(format!(
                "experiment {id} was imported, or its program has gone from the settings: submit its source anew"
            )));
        }
        let new = NewExperiment {
            uid: random_hex::<16>(),
            name: old.name,
            labels: old.labels,
            track: old.track,
            priority: old.priority,
            origin: Origin::Rerun,
            parent: Some(id),
            alert: None,
            idempotency_key: None,
            submitted_at: now,
            not_before: now,
            source,
            outline: plan::Outline {
                seed: Some(rand::random()),
                ..self.reports.results(id).await?.outline
            },
            points,
        };
        node_hours(&settings, &new, self.store.node_hours_spent(id).await?)
            .map_err(Diagnostic::new)?;
        Ok(new)
    }
}

/// What an experiment may take on Slurm, or why that is too much beside what was `spent`.
fn node_hours(settings: &Settings, new: &NewExperiment, spent: f64) -> Result<Option<f64>, String> {
    let (mut hours, mut cap) = (None, f64::INFINITY);
    for point in &new.points {
        let Some(launcher) = settings.launchers.get(&point.point.setup.launcher) else {
            continue;
        };
        cap = cap.min(launcher.max_node_hours.unwrap_or(f64::INFINITY));
        if launcher.kind == Kind::Slurm || launcher.max_node_hours.is_some() {
            let seconds = point.expected_wall.unwrap_or(new.outline.timeout)
                * f64::from(new.outline.launches.max);
            *hours.get_or_insert(0.0) += seconds * point.point.ranks_by_host.len() as f64 / 3600.0;
        }
    }
    match hours {
        Some(hours) if hours + spent > cap => Err(format!(
            "this may take {} node-hours, with {} spent on it already, and the operator's cap is {cap}: lower `launches`, or `timeout`, which counts in full for points that never ran",
            units::figure(hours),
            units::figure(spent)
        )),
        _ => Ok(hours),
    }
}
