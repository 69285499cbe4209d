//! Writes the experiments themselves, with their ids and plans.

use std::collections::HashMap;

use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{query_as, query_scalar};

use super::writer::{Revision, Target, Writer};
use crate::base::error::Result;
use crate::base::ids::ExperimentId;
use crate::base::random::random_hex;

impl Writer {
    /// A uid comes from an experiment's first content. One that has been corrected since then may
    /// have the uid that a new one would get.
    pub(super) async fn keep_uids_unique(&mut self, revisions: &mut [Revision]) -> Result<()> {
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

    pub(super) async fn assign_ids(&mut self, revisions: &[Revision]) -> Result<Vec<ExperimentId>> {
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

    pub(super) async fn put_experiments(&mut self, targets: &[Target<'_>]) -> Result<()> {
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
            .insert(sql, targets, |statement, target| {
                let Target {
                    id,
                    revision,
                    experiment,
                } = target;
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
            })
            .await?;
        let sql = "
            INSERT INTO plans (experiment, machines, timeout, outline, source)
            VALUES (?, ?, ?, ?, '')
            ON CONFLICT DO UPDATE SET outline = excluded.outline";
        self.steps
            .insert(sql, targets, |statement, target| {
                let Target {
                    id,
                    revision,
                    experiment,
                } = target;
                statement
                    .bind(id)
                    .bind(Json([&revision.address.machine_label]))
                    .bind(experiment.outline.timeout)
                    .bind(Json(&experiment.outline))
            })
            .await
    }
}
