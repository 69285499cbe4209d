//! From an experiment's text to all that the queue stores of it.

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use ranksweep_protocol::Needs;

use super::assess::{AssessError, Culprit, Objection};
use super::programs::Resolved;
use super::{NewExperiment, NewPoint, Origin, Queue, budget, freeze, together};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::moment::Moment;
use crate::base::random::random_hex;
use crate::experiment::plan::{self, Plan, Point, Schedule, Site};
use crate::experiment::review::review;
use crate::experiment::settings::{Definitions, Settings, Submitted};
use crate::experiment::spec::{Draft, SetupKey, Spec};

/// A valid experiment that is not queued yet.
pub struct Prepared {
    pub new: NewExperiment,
    pub schedule: Option<Schedule>,
    /// The most that it may use, on launchers where node-hours count.
    pub node_hours: Option<f64>,
}

/// An experiment's text as planned, before it is reviewed and assessed.
pub(super) struct Planning {
    pub spec: Spec,
    pub plan: Plan,
    pub sites: BTreeMap<String, Site>,
    pub definitions: Definitions,
}

impl Queue {
    /// Reads and plans an experiment under today's settings. It stores nothing.
    pub async fn prepare(&self, submitted: Submitted) -> Result<Prepared> {
        let resolved = self.resolve_programs(submitted).await?;
        self.prepare_resolved(resolved).await
    }

    pub(super) async fn prepare_resolved(&self, resolved: Resolved) -> Result<Prepared> {
        self.prepare_adjusted(resolved, |_| {}).await
    }

    /// Lets `adjust` change the plan before its commits and its baseline are chosen.
    pub(super) async fn prepare_adjusted(
        &self,
        resolved: Resolved,
        adjust: impl FnOnce(&mut Plan),
    ) -> Result<Prepared> {
        let operators_settings = self.settings.current()?;
        let settings = operators_settings.with_programs(&resolved.programs);
        let Planning {
            spec,
            mut plan,
            sites,
            definitions,
        } = self.plan(&resolved.text, &settings).await?;
        review(&spec, &settings, &definitions, &sites, &mut plan)?;
        adjust(&mut plan);
        self.pin_commits(&spec, &definitions, &mut plan, resolved.submitter)
            .await?;
        let points = plan.points.iter().collect_vec();
        let machine_names = self.reports.machine_names(&sites).await?;
        tokio::task::block_in_place(|| {
            plan::bind_requirements(&mut plan.outline, &points, &machine_names)
        })
        .map_err(|unfit| unfit.fault.at(&spec.locations.requirements[unfit.index]))?;
        let notes = self
            .notes_on_programs(&resolved.programs, &operators_settings, &sites, &plan)
            .await?;
        plan.outline.notes.extend(notes);
        let needs = match self.assess(&definitions, &sites, &plan.points).await {
            Ok(needs) => needs,
            Err(AssessError::Objection(objection)) => {
                return Err(point_at_source(&objection, &spec, &plan).into());
            }
            Err(AssessError::Failed(error)) => return Err(error),
        };
        self.reports
            .pin_baseline(&mut plan, &sites, &spec.locations)
            .await?;
        plan.outline.seed.get_or_insert_with(rand::random);

        let now = Moment::now();
        let mut experiment = NewExperiment {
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
            source: resolved.stored_text,
            outline: plan.outline,
            definitions,
            stored_programs: resolved.programs,
            points: self.new_points(plan.points, needs, &sites).await?,
        };
        together::note_points_left_alone(&mut experiment);
        let node_hours = budget::node_hours(&experiment, 0.0)
            .map_err(|excess| spec.locations.run.error(excess.to_string()))?;
        Ok(Prepared {
            new: experiment,
            schedule: plan.schedule,
            node_hours,
        })
    }

    /// Expands an experiment's text into points, and selects the definitions that they use.
    pub(super) async fn plan(&self, source: &str, settings: &Settings) -> Result<Planning> {
        let draft = Draft::parse(source, settings)?;
        let sites = self.sites(settings, draft.launchers()).await?;
        let (spec, plan) = tokio::task::block_in_place(|| {
            let spec = draft.complete(settings, &sites)?;
            plan::resolve(&spec, settings, &sites).map(|plan| (spec, plan))
        })?;

        let launchers = plan.points.iter().map(|point| &point.setup.launcher);
        let kernels = plan.outline.kernels.iter().map(|kernel| &kernel.name);
        let mut definitions = freeze::select(settings, launchers, kernels)?;
        definitions.wrappers = freeze::select_wrappers(settings, &plan.points);
        Ok(Planning {
            spec,
            plan,
            sites,
            definitions,
        })
    }

    /// Finds out what each of these launchers offers now.
    pub(super) async fn sites(
        &self,
        settings: &Settings,
        launchers: impl IntoIterator<Item = &str>,
    ) -> Result<BTreeMap<String, Site>> {
        let mut sites = BTreeMap::new();
        for name in launchers {
            let site = self.launchers.site(name, settings.launcher(name)?).await;
            let site = site.map_err(|why| Error::invalid(format!("launcher `{name}`: {why}")))?;
            sites.insert(name.to_owned(), site);
        }
        Ok(sites)
    }

    /// Gives each point its machine, its needs, and the time that it took there before.
    pub(super) async fn new_points(
        &self,
        points: Vec<Point>,
        needs: Vec<Option<Needs>>,
        sites: &BTreeMap<String, Site>,
    ) -> Result<Vec<NewPoint>> {
        let machine_of = |point: &Point| sites[&point.setup.launcher].machine.as_str();
        let wanted = points
            .iter()
            .map(|point| (point.key.as_str(), machine_of(point), point.together))
            .collect_vec();
        let walls = self.store.last_walls(&wanted).await?;
        let new_points =
            izip!(points, needs, walls).map(|(point, needs, expected_wall)| NewPoint {
                machine: machine_of(&point).into(),
                point,
                needs,
                expected_wall,
            });
        Ok(new_points.collect())
    }
}

/// Places an objection at the line of the experiment that causes it.
fn point_at_source(objection: &Objection, spec: &Spec, plan: &Plan) -> Diagnostic {
    let point = &plan.points[objection.point];
    match &objection.culprit {
        Culprit::Build => spec
            .swept_location(point.sweep, point.variant.as_deref(), SetupKey::Build)
            .error(&objection.message),
        Culprit::Parameter(name) => {
            let label = plan::series_label(plan.outline.kernel(&point.kernel), point);
            spec.sweeps[point.sweep]
                .location_of(name)
                .error(&objection.message)
                .help(format!("the point is {label}"))
        }
    }
}
