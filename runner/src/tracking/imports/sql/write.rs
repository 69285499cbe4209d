//! Writes imported experiments, many with each statement.
//!
//! It writes the rows that the queue would for the same results, so that reports, archives and
//! histories need not know how an experiment came in.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{query, query_as, query_scalar};

use super::journal::{self, Entry};
use super::removal;
use super::series::{self, Wanted};
use super::stored::{self, Address, LabelledMachine};
use crate::base::error::Result;
use crate::base::ids::{ExperimentId, ImportId, SeriesId};
use crate::base::random::random_hex;
use crate::base::state::State;
use crate::database::Steps;
use crate::queue::sql::machines::ensure;
use crate::stats::summarize;
use crate::tracking::imports::content::{Content, Run};
use crate::tracking::imports::exclusions::{Inherited, Successor, inherit};
use crate::tracking::imports::experiment::{FAILURE, ImportedExperiment, ImportedPoint};
use crate::tracking::series::sql::launchers::merged_launchers;

/// About so many values are written before other writers can have their turn.
const VALUES_AT_ONCE: u32 = 400;

/// An experiment, and what it is to hold. One that is to hold nothing is deleted.
pub struct Revision {
    /// `None` for a new one.
    pub id: Option<ExperimentId>,
    pub address: Address,
    pub content: Content,
    /// What it holds so far, for the journal.
    pub earlier: Option<Content>,
}

pub struct Writer {
    pub steps: Steps,
    /// The import that the journal lists the changes under. Undoing has none.
    import: Option<ImportId>,
    machines: HashMap<String, LabelledMachine>,
    /// By the text that [`Member::series_name`] gives.
    series: HashMap<String, SeriesId>,
}

/// An experiment that is being written.
struct Target<'a> {
    id: ExperimentId,
    revision: &'a Revision,
    experiment: ImportedExperiment<'a>,
}

/// A point of an experiment that is being written.
struct Member<'a> {
    target: &'a Target<'a>,
    point: &'a ImportedPoint<'a>,
}

impl Member<'_> {
    fn series_name(&self, run: &Run) -> String {
        let Address {
            machine_label,
            track,
            ..
        } = &self.target.revision.address;
        [machine_label, track, &run.key, &run.metric, &run.unit]
            .into_iter()
            .join("\0")
    }
}

impl Writer {
    pub fn new(steps: Steps, import: Option<ImportId>) -> Self {
        Self {
            steps,
            import,
            machines: HashMap::new(),
            series: HashMap::new(),
        }
    }

    /// Writes the journal first, so that whatever follows can be taken back.
    pub async fn write(&mut self, mut revisions: Vec<Revision>) -> Result<()> {
        let old_ids = revisions
            .iter()
            .filter_map(|revision| revision.id)
            .collect_vec();
        self.find_machines(&revisions).await?;
        self.keep_uids_unique(&mut revisions).await?;
        let ids = self.assign_ids(&revisions).await?;
        self.write_journal(&ids, &mut revisions).await?;

        let (emptied, filled): (Vec<_>, Vec<_>) = (ids.into_iter().zip(&revisions))
            .partition(|(_, revision)| revision.content.runs.is_empty());
        let targets = filled.into_iter().map(Target::new).collect_vec();
        let excluded = stored::excluded_runs(self.steps.tx(), &old_ids).await?;
        let inherited = inherit(&excluded, &self.successors(&targets));
        self.put_experiments(&targets).await?;
        let emptied = emptied.into_iter().map(|(id, _)| id).collect_vec();
        removal::delete_experiments(&mut self.steps, &emptied).await?;
        removal::clear_points(&mut self.steps, &old_ids).await?;

        let mut stale = self.observations_of(&old_ids).await?;
        for members in portions(&targets) {
            self.insert_points(&members).await?;
            self.find_series(&members).await?;
            self.put_observations(&members, &inherited, &mut stale)
                .await?;
            self.steps.make_way().await?;
        }
        self.delete_observations(stale).await
    }

    fn successors<'a>(&self, targets: &[Target<'a>]) -> Vec<Successor<'a>> {
        let successor = |target: &Target<'a>| Successor {
            experiment: target.id,
            machine: self.machines[&target.revision.address.machine_label].id,
            at: target.revision.address.at,
            content: &target.revision.content,
        };
        targets.iter().map(successor).collect()
    }

    async fn find_machines(&mut self, revisions: &[Revision]) -> Result<()> {
        for revision in revisions {
            let label = &revision.address.machine_label;
            if !revision.content.runs.is_empty() && !self.machines.contains_key(label) {
                ensure(self.steps.tx(), label).await?;
                let machine = stored::machine_of_label(self.steps.tx(), label).await?;
                self.machines.insert(label.clone(), machine);
            }
        }
        Ok(())
    }

    /// A uid comes from an experiment's first content. One that has been corrected since then may
    /// have the uid that a new one would get.
    async fn keep_uids_unique(&mut self, revisions: &mut [Revision]) -> Result<()> {
        let sql = "SELECT uid, id FROM experiments WHERE uid IN (SELECT value FROM json_each(?))";
        let uids = revisions
            .iter()
            .map(|revision| &revision.address.uid)
            .collect_vec();
        let rows = query_as(sql)
            .bind(Json(uids))
            .fetch_all(self.steps.tx())
            .await?;
        let bearers: HashMap<String, ExperimentId> = rows.into_iter().collect();
        for revision in revisions {
            let bearer = bearers.get(&revision.address.uid);
            if bearer.is_some_and(|&bearer| Some(bearer) != revision.id) {
                revision.address.uid = random_hex::<16>();
            }
        }
        Ok(())
    }

    async fn assign_ids(&mut self, revisions: &[Revision]) -> Result<Vec<ExperimentId>> {
        let sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'experiments'";
        let mut last_id: i64 = query_scalar(sql).fetch_one(self.steps.tx()).await?;
        let mut next_id = || {
            last_id += 1;
            ExperimentId(last_id)
        };
        Ok(revisions
            .iter()
            .map(|revision| revision.id.unwrap_or_else(&mut next_id))
            .collect())
    }

    async fn write_journal(
        &mut self,
        ids: &[ExperimentId],
        revisions: &mut [Revision],
    ) -> Result<()> {
        let Some(import) = self.import else {
            return Ok(());
        };
        let entry = |(&experiment, revision): (&ExperimentId, &mut Revision)| Entry {
            import,
            experiment,
            earlier: revision.earlier.take().map(Json),
            removed: revision
                .content
                .runs
                .is_empty()
                .then(|| Json(revision.address.clone())),
            settled: false,
        };
        let entries = ids.iter().zip(revisions).map(entry).collect_vec();
        journal::put(&mut self.steps, &entries).await
    }

    async fn put_experiments(&mut self, targets: &[Target<'_>]) -> Result<()> {
        let sql = "
            INSERT INTO experiments (
                id, uid, name, labels, kernels, track, state, priority, origin, imported,
                submitted_at, not_before, finished_at, points, planned, passed, failed
            )
            VALUES (?, ?, ?, ?, ?, ?, ?, 0, 'import', 1, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET
                name = excluded.name, labels = excluded.labels, kernels = excluded.kernels,
                state = excluded.state, points = excluded.points, planned = excluded.planned,
                passed = excluded.passed, failed = excluded.failed";
        self.steps
            .insert(
                sql,
                targets,
                |statement,
                 Target {
                     id,
                     revision,
                     experiment,
                 }| {
                    let address = &revision.address;
                    statement
                        .bind(id)
                        .bind(&address.uid)
                        .bind(experiment.name())
                        .bind(Json(&revision.content.labels))
                        .bind(Json(experiment.kernel_names()))
                        .bind(&address.track)
                        .bind(experiment.state())
                        .bind(address.at)
                        .bind(address.at)
                        .bind(address.at)
                        .bind(experiment.points.len() as u32)
                        .bind(experiment.launches())
                        .bind(experiment.launches() - experiment.failed_launches())
                        .bind(experiment.failed_launches())
                },
            )
            .await?;
        let sql = "
            INSERT INTO plans (experiment, machines, timeout, outline, source)
            VALUES (?, ?, ?, ?, '')
            ON CONFLICT DO UPDATE SET outline = excluded.outline";
        self.steps
            .insert(
                sql,
                targets,
                |statement,
                 Target {
                     id,
                     revision,
                     experiment,
                 }| {
                    statement
                        .bind(id)
                        .bind(Json([&revision.address.machine_label]))
                        .bind(experiment.outline.timeout)
                        .bind(Json(&experiment.outline))
                },
            )
            .await
    }

    async fn insert_points(&mut self, members: &[Member<'_>]) -> Result<()> {
        let sql = "SELECT coalesce(max(id), 0) + 1 FROM points";
        let first_id: i64 = query_scalar(sql).fetch_one(self.steps.tx()).await?;
        let points = (first_id..).zip(members).collect_vec();
        let sql = "
            INSERT INTO points (id, experiment, key, machine, planned, needs, definition, tally)
            VALUES (?, ?, ?, ?, ?, 'null', ?, ?)";
        self.steps
            .insert(sql, &points, |statement, (id, Member { target, point })| {
                statement
                    .bind(id)
                    .bind(target.id)
                    .bind(&point.runs[0].key)
                    .bind(&target.revision.address.machine_label)
                    .bind(point.launches())
                    .bind(Json(point.definition()))
                    .bind(Json(point.tally()))
            })
            .await?;
        self.insert_launches(&points).await
    }

    async fn insert_launches(&mut self, points: &[(i64, &Member<'_>)]) -> Result<()> {
        let sql = "SELECT coalesce(max(id), 0) + 1 FROM launches";
        let first_id: i64 = query_scalar(sql).fetch_one(self.steps.tx()).await?;
        let mut launches = Vec::new();
        let mut readings = Vec::new();
        for &(point_id, member) in points {
            for round in 0..member.point.launches() {
                let id = first_id + launches.len() as i64;
                launches.push((id, point_id, round, member));
                for run in &member.point.runs {
                    let value = run.values.get(round as usize);
                    readings.extend(value.map(|value| (id, &run.metric, value)));
                }
            }
        }
        let sql = "
            INSERT INTO launches
                (id, experiment, point, machine, round, state, error, started_at, wall)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0)";
        self.steps
            .insert(
                sql,
                &launches,
                |statement, (id, point_id, round, member)| {
                    let address = &member.target.revision.address;
                    let has_failed = member.point.has_failed();
                    statement
                        .bind(id)
                        .bind(member.target.id)
                        .bind(point_id)
                        .bind(&address.machine_label)
                        .bind(round)
                        .bind(if has_failed {
                            State::Failed
                        } else {
                            State::Passed
                        })
                        .bind(has_failed.then_some(FAILURE))
                        .bind(address.at)
                },
            )
            .await?;
        let sql = "
            INSERT INTO results (launch, command, oversubscribed, hosts, checks, facts)
            SELECT id, '', 0, '[]', '[]', '{}' FROM launches WHERE id >= ?";
        query(sql).bind(first_id).execute(self.steps.tx()).await?;
        let sql = "
            INSERT INTO readings (launch, metric, value, spread, samples)
            VALUES (?, ?, ?, 'null', '[]')";
        self.steps
            .insert(sql, &readings, |statement, &(launch, metric, value)| {
                statement.bind(launch).bind(metric).bind(value)
            })
            .await
    }

    /// Makes sure that the series of all these points' runs are known.
    async fn find_series(&mut self, members: &[Member<'_>]) -> Result<()> {
        let launchers = merged_launchers(self.steps.tx()).await?;
        let mut names = IndexSet::new();
        let mut wanted = Vec::new();
        for member in members {
            let address = &member.target.revision.address;
            let machine = &self.machines[&address.machine_label];
            let kernel = &member.target.experiment.outline.kernels[member.point.sweep];
            for run in &member.point.runs {
                let name = member.series_name(run);
                if self.series.contains_key(&name) || !names.insert(name) {
                    continue;
                }
                let metric = kernel
                    .metric(&run.metric)
                    .expect("its kernel was made from it");
                wanted.push(Wanted {
                    machine: machine.id,
                    track: &address.track,
                    description: launchers.of(&machine.name).describe(
                        &member.point.definition(),
                        kernel,
                        metric,
                    ),
                });
            }
        }
        if !wanted.is_empty() {
            let ids = series::find_or_add(&mut self.steps, &wanted, self.import).await?;
            self.series.extend(names.into_iter().zip(ids));
        }
        Ok(())
    }

    /// Adds or corrects observations, and takes them out of `stale`. One that was excluded stays so.
    async fn put_observations(
        &mut self,
        members: &[Member<'_>],
        inherited: &Inherited<'_>,
        stale: &mut HashSet<(ExperimentId, SeriesId)>,
    ) -> Result<()> {
        let mut observations = Vec::new();
        for member in members {
            for &run in &member.point.runs {
                let series = self.series[&member.series_name(run)];
                stale.remove(&(member.target.id, series));
                observations.push((series, member.target, run));
            }
        }
        let sql = "
            INSERT INTO observations (series, at, experiment, value, low, high, failure, excluded)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET value = excluded.value, low = excluded.low,
                high = excluded.high, failure = excluded.failure";
        self.steps
            .insert(sql, &observations, |statement, (series, target, run)| {
                let summary = summarize(&run.values);
                let (low, high) = summary.and_then(|summary| summary.interval).unzip();
                statement
                    .bind(series)
                    .bind(target.revision.address.at)
                    .bind(target.id)
                    .bind(summary.map(|summary| summary.median))
                    .bind(low)
                    .bind(high)
                    .bind(run.has_failed().then_some(FAILURE))
                    .bind(inherited.get(&(target.id, run.series_key())).copied())
            })
            .await
    }

    async fn observations_of(
        &mut self,
        experiments: &[ExperimentId],
    ) -> Result<HashSet<(ExperimentId, SeriesId)>> {
        let sql = "
            SELECT json_group_array(json_array(experiment, series)) FROM observations
            WHERE experiment IN (SELECT value FROM json_each(?))";
        let select = query_scalar(sql).bind(Json(experiments));
        let Json(observations) = select.fetch_one(self.steps.tx()).await?;
        Ok(observations)
    }

    async fn delete_observations(
        &mut self,
        stale: HashSet<(ExperimentId, SeriesId)>,
    ) -> Result<()> {
        let sql = "
            DELETE FROM observations
            WHERE (experiment, series) IN (SELECT value ->> 0, value ->> 1 FROM json_each(?))";
        for observations in Vec::from_iter(stale).chunks(VALUES_AT_ONCE as usize) {
            query(sql)
                .bind(Json(observations))
                .execute(self.steps.tx())
                .await?;
            self.steps.make_way().await?;
        }
        Ok(())
    }
}

impl<'a> Target<'a> {
    fn new((id, revision): (ExperimentId, &'a Revision)) -> Self {
        Self {
            id,
            revision,
            experiment: ImportedExperiment::of(&revision.content),
        }
    }
}

/// Divides the points of these experiments into portions that are quickly written.
fn portions<'a>(targets: &'a [Target<'a>]) -> Vec<Vec<Member<'a>>> {
    let mut portions = Vec::<Vec<Member>>::new();
    let mut values_in_last = VALUES_AT_ONCE;
    for target in targets {
        for point in &target.experiment.points {
            if values_in_last >= VALUES_AT_ONCE {
                portions.push(Vec::new());
                values_in_last = 0;
            }
            values_in_last += point.launches() * point.runs.len() as u32;
            let last = portions.len() - 1;
            portions[last].push(Member { target, point });
        }
    }
    portions
}
