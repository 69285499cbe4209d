//! Makes a bisection of an experiment's text, or of one point of a stored experiment.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::ids::ExperimentId;
use crate::base::limits;
use crate::build::git::{Repository, short_hash};
use crate::experiment::plan::{
    Bisection, BisectionProbe, Followed, Launches, Outline, Plan, Point, ProbePurpose, RangeCommit,
    series_label,
};
use crate::experiment::settings::{Definitions, Source, Submitted};
use crate::experiment::spec::Spec;
use crate::queue::{COMMIT_LABEL, NewExperiment, NewPoint, Origin, Queue};
use crate::report::check_metrics;
use crate::stats::{LAUNCHES_FOR_INTERVAL, launches_for_gate};

const DEFAULT_MAX_LAUNCHES: u32 = 1_000;

/// What to bisect.
#[derive(Debug, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct BisectionQuery {
    /// A revision from before the change.
    pub good: String,
    /// A later revision, which has the change.
    pub bad: String,
    /// The metrics that it may follow, with commas between. By default they are those that the
    /// experiment compares or requires, or else each point's primary one.
    pub metric: Option<String>,
    /// The most launches that it may make, 1,000 by default.
    #[param(format = Int64, maximum = 10_000)]
    pub max_launches: Option<u32>,
}

/// One metric of one point of a stored experiment, and the full hashes between which it changed.
pub struct StoredTarget<'a> {
    pub experiment: ExperimentId,
    /// The key of a point, or of a row.
    pub point: &'a str,
    pub metric: &'a str,
    pub good: &'a str,
    pub bad: &'a str,
    pub max_launches: u32,
}

impl Queue {
    /// Queues a bisection of the experiment that a text describes.
    ///
    /// The same request with the same idempotency key gives the bisection that it made before.
    pub async fn submit_bisection(
        &self,
        submitted: Submitted,
        query: BisectionQuery,
        idempotency_key: Option<String>,
    ) -> Result<ExperimentId> {
        let resolved = self.resolve_programs(submitted).await?;
        let idempotency_key = idempotency_key.map(|key| {
            let request = serde_json::json!(query);
            format!("bisect {request} {key}")
        });
        let key = idempotency_key.as_deref();
        let earlier = self.store.by_idempotency_key(key, &resolved.stored_text);
        if let Some(id) = earlier.await? {
            self.run_if_asked(id);
            return Ok(id);
        }

        let settings = self.settings.current()?;
        let settings = settings.with_programs(&resolved.programs);
        let planning = self.plan(&resolved.text, &settings).await?;
        let outline = &planning.plan.outline;
        let source = shared_source(&planning.definitions, &planning.plan.points)?;
        let repository = Repository::open(&source.git, &self.folder.path).await?;
        let commits = Self::range_of(&repository, &query.good, &query.bad).await?;
        check_rounds(&planning.spec)?;
        let metrics = match &query.metric {
            Some(list) => list.split(',').map(|name| name.trim().into()).collect(),
            None => outline.judged_metrics().unique().cloned().collect_vec(),
        };
        check_metrics(outline, &metrics)?;

        // A token is held to the bad end's branches, and all the range is in that one's history.
        let bad = commits[commits.len() - 1].commit.clone();
        let adjust = |plan: &mut Plan| set_aside_the_rest(plan, &bad);
        let mut experiment = self.prepare_adjusted(resolved, adjust).await?.new;
        experiment.idempotency_key = idempotency_key;
        let bisection = Bisection {
            commits,
            metrics,
            max_launches: query.max_launches.unwrap_or(DEFAULT_MAX_LAUNCHES),
            ..Bisection::default()
        };
        begin(&mut experiment, bisection)?;
        let id = self.enqueue(&experiment).await?;
        self.run_if_asked(id);
        Ok(id)
    }

    /// Makes a bisection that runs under the definitions which a stored experiment had. Give it to
    /// [`Self::enqueue`]. `Reports::bisection` has its culprits, and the historian hears of its end.
    pub async fn bisection_of(&self, target: StoredTarget<'_>) -> Result<NewExperiment> {
        let results = self.reports.results(target.experiment).await?;
        let mut points = results.points.iter().map(|measured| &*measured.point);
        let point = points.find(|point| point.key == target.point);
        let point = point.ok_or_else(|| Error::missing("point", target.point))?;
        let kernel = results.outline.kernel(&point.kernel);
        let mut metrics = kernel.iter().flat_map(|kernel| &kernel.metrics);
        let metric = metrics.find(|metric| metric.name == target.metric);
        let metric = metric.ok_or_else(|| Error::missing("metric", target.metric))?;
        let followed = Followed {
            label: series_label(kernel, point),
            metric: metric.name.clone(),
            better: metric.better,
            planned: 0,
            params: point.params.to_map(),
            chosen_from: 1,
        };

        let is_wanted = |key: &String| key == point.planned_key();
        let mut experiment = self.repeat(target.experiment, is_wanted).await?;
        let source = shared_source(&experiment.definitions, [point])?;
        // A fetch would fail while the remote is down, and nobody is there to try again.
        let repository = Repository::open_with(target.bad, &source.git, &self.folder.path).await?;
        let bisection = Bisection {
            commits: Self::range_of(&repository, target.good, target.bad).await?,
            metrics: vec![followed.metric.clone()],
            followed: Some(followed),
            max_launches: target.max_launches,
            ..Bisection::default()
        };
        // Nobody is there to mend `launches`, so they are made to leave the search half of the cap.
        let outline = &mut experiment.outline;
        let rounds = outline.launches.min.min(target.max_launches / 8);
        outline.launches = Launches::fixed(rounds.max(LAUNCHES_FOR_INTERVAL as u32));
        begin(&mut experiment, bisection)?;
        experiment.outline.notes = self.notes_on_working_trees(&experiment).await;
        Ok(experiment)
    }

    /// Lists the commits from `good` to `bad`, both included.
    async fn range_of(repository: &Repository, good: &str, bad: &str) -> Result<Vec<RangeCommit>> {
        let start = repository.resolve(good).await?;
        let later = repository.range(good, bad).await?;
        // Otherwise the first step would hold all that sets two branches apart.
        let parent = format!("{}^", later[0].hash);
        let parent = repository.resolve_hash(&parent).await.ok();
        if parent.as_ref() != Some(&start.hash) {
            let problem = format!(
                "`{good}` is on a branch that was merged, and a bisection keeps to the first \
                 parents of `{bad}`"
            );
            let fork = short_hash(parent.as_ref().unwrap_or(&later[0].hash));
            let help = format!("take a good end from `git log --first-parent`, such as {fork}");
            return Err(Diagnostic::new(problem).help(help).into());
        }
        let commits = std::iter::once(start).chain(later);
        let commits = commits.map(|commit| RangeCommit {
            commit: commit.hash,
            subject: commit.subject,
        });
        Ok(commits.collect())
    }
}

/// Finds the source from which the programs of all these points are built.
fn shared_source<'a>(
    definitions: &'a Definitions,
    points: impl IntoIterator<Item = &'a Point>,
) -> Result<&'a Source> {
    let mut shared: Option<&Source> = None;
    for name in points.into_iter().map(|point| &point.kernel).unique() {
        let program = definitions.programs.get(name);
        let Some(source) = program.and_then(|program| program.source.as_ref()) else {
            let problem = format!("`{name}` is not built from git, so it has no commits to bisect");
            let help = "bisect a program that has a `source`, and leave other sweeps out";
            return Err(Diagnostic::new(problem).help(help).into());
        };
        if shared.get_or_insert(source).git != source.git {
            let problem = "the experiment's programs come from several repositories";
            let help = format!("bisect `{name}` in a file of its own");
            return Err(Diagnostic::new(problem).help(help).into());
        }
    }
    shared.ok_or_else(|| Error::invalid("the experiment has no point to bisect"))
}

fn check_rounds(spec: &Spec) -> Result<(), Diagnostic> {
    let rounds = spec.launches.min;
    let needed = launches_for_gate(1);
    if rounds >= needed {
        return Ok(());
    }
    let problem = format!("with `launches` at {rounds}, no comparison could show a difference");
    let help = format!("a bisection needs at least {needed}, and 10 serve well");
    Err(spec.locations.launches.error(problem).help(help))
}

/// Takes out of a plan what a bisection has no use for, and says so. The same file can then serve
/// to measure and to bisect.
fn set_aside_the_rest(plan: &mut Plan, bad: &str) {
    plan.points.retain(|point| !point.is_added_for_defaults);
    let mut points = plan.points.iter();
    let outline = &mut plan.outline;
    let launches = outline.launches;
    let parts = [
        (
            "`revision`",
            points.any(|point| point.setup.revision.is_some()),
        ),
        ("the `max` of `launches`", launches.max > launches.min),
        ("`[compare]`", outline.compare.take().is_some()),
        ("`[[require]]`", !outline.require.is_empty()),
        ("`[best]`", outline.search.is_some()),
        ("`schedule`", plan.schedule.take().is_some()),
    ];
    let given = parts.iter().filter(|(_, is_given)| *is_given);
    let given = given.map(|(name, _)| name).join(", ");
    if !given.is_empty() {
        outline
            .notes
            .push(format!("A bisection does not carry out {given}."));
    }
    outline.require.clear();
    outline.forget_search();
    outline.launches = Launches::fixed(launches.min);
    plan.labels.remove(COMMIT_LABEL);
    for point in &mut plan.points {
        point.setup.revision = Some(bad.into());
    }
}

/// Turns an experiment into a bisection, whose first probe compares the ends.
fn begin(experiment: &mut NewExperiment, mut bisection: Bisection) -> Result<()> {
    let outline = &mut experiment.outline;
    let has_wanted_metric = |planned: &NewPoint| {
        let kernel = outline.kernel(&planned.point.kernel);
        let mut metrics = kernel.iter().flat_map(|kernel| &kernel.metrics);
        bisection.metrics.is_empty() || metrics.any(|info| bisection.metrics.contains(&info.name))
    };
    let mut planned = std::mem::take(&mut experiment.points);
    planned.retain(has_wanted_metric);
    bisection.planned = planned.iter().map(|each| each.point.unlinked()).collect();

    let ends = bisection.whole_range();
    let needs_survey = bisection.followed.is_none() && has_choice(&bisection, outline);
    bisection.probes.push(BisectionProbe {
        purpose: if needs_survey {
            ProbePurpose::Survey
        } else {
            ProbePurpose::Ends
        },
        pair: ends,
        rounds: outline.launches.min,
        ratio: None,
    });
    let surveyed_points = if needs_survey { planned.len() } else { 0 };
    check_cap(bisection.max_launches, outline, surveyed_points)?;

    for (index, each) in planned.iter().enumerate() {
        let sides = [ends.earlier, ends.later].map(|place| NewPoint {
            point: bisection.launched_point(index, 0, place),
            machine: each.machine.clone(),
            needs: None,
            expected_wall: each.expected_wall,
        });
        experiment.points.extend(sides);
    }
    outline.make_variants_of_commits();
    outline.bisection = Some(Box::new(bisection));
    experiment.labels.remove(COMMIT_LABEL);
    experiment.track = None;
    experiment.origin = Origin::Bisection;
    Ok(())
}

/// Whether there may be several points, rows or metrics to follow.
fn has_choice(bisection: &Bisection, outline: &Outline) -> bool {
    let has_rows = |point: &Point| !outline.row_keys(&point.kernel).is_empty();
    bisection.planned.len() > 1
        || bisection.metrics.len() > 1
        || bisection.planned.iter().any(has_rows)
}

/// Refuses a cap within which not even the ends and one suspect can be compared.
fn check_cap(cap: u32, outline: &Outline, surveyed_points: usize) -> Result<(), Diagnostic> {
    let limit = limits::LAUNCHES_PER_BISECTION;
    if cap > limit {
        let problem = format!("a bisection's cap on launches may be at most {limit}");
        return Err(Diagnostic::new(problem).help("lower --max-launches"));
    }
    let needed = 2 * outline.launches.min as usize * (surveyed_points + 2);
    if needed > cap as usize {
        let problem = format!(
            "comparing the ends and one suspect takes {needed} launches, and the cap is {cap}"
        );
        let help = "raise --max-launches, lower `launches`, or sweep fewer points";
        return Err(Diagnostic::new(problem).help(help));
    }
    Ok(())
}
