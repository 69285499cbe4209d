//! Writes points, with a launch for each of their values.

use itertools::Itertools;
use sqlx::types::Json;
use sqlx::{query, query_scalar};

use super::writer::{Member, Writer};
use crate::base::error::Result;
use crate::base::state::State;
use crate::tracking::imports::experiment::FAILURE;

impl Writer {
    pub(super) async fn insert_points(&mut self, members: &[Member<'_>]) -> Result<()> {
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
}
