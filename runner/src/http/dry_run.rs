//! `/dry-run`: what each destructive action would do.
//!
//! These are routes of their own, and no flag of the action's route, since a release that did not
//! know such a flag would carry the action out.

use axum::Json;
use axum::extract::{Path, Query, State};
use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::series::ExclusionScope;
use super::shared::{App, Routes};
use super::source::Source;
use crate::base::error::{Error, Result};
use crate::base::ids::{ExperimentId, ImportId, NoteId};
use crate::service::{Consequences, PruningConsequences};
use crate::tracking::schedules::Replacing;

type Answer = Result<Json<Consequences>>;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(dry_run_delete))
        .routes(routes!(dry_run_cancel))
        .routes(routes!(dry_run_cancel_backfill))
        .routes(routes!(dry_run_reread))
        .routes(routes!(dry_run_exclude))
        .routes(routes!(dry_run_prune))
        .routes(routes!(dry_run_merge))
        .routes(routes!(dry_run_undo_import))
        .routes(routes!(dry_run_remove_note))
        .routes(routes!(dry_run_remove_schedule))
        .routes(routes!(dry_run_save_schedule))
}

#[derive(Deserialize, IntoParams)]
struct DeletionQuery {
    /// The experiments' ids, with commas between them.
    #[param(pattern = "^[0-9]{1,18}(,[0-9]{1,18})*$")]
    ids: String,
}

/// Says what deleting experiments would remove, and what depends on them.
#[utoipa::path(
    get,
    path = "/dry-run/delete",
    params(DeletionQuery),
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_delete(State(service): App, Query(query): Query<DeletionQuery>) -> Answer {
    let ids: Result<Vec<ExperimentId>, _> = query.ids.split(',').map(str::parse).collect();
    let ids = ids.map_err(|_| Error::invalid("`ids` must be ids with commas, such as 1,2"))?;
    service.dry_run_delete(&ids).await.map(Json)
}

/// Says what cancelling an experiment would give up.
#[utoipa::path(
    get,
    path = "/dry-run/cancel/{id}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_cancel(State(service): App, Path(id): Path<ExperimentId>) -> Answer {
    service.dry_run_cancel(id).await.map(Json)
}

/// Says what cancelling the rest of an experiment's backfill would give up.
#[utoipa::path(
    get,
    path = "/dry-run/cancel-backfill/{id}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_cancel_backfill(State(service): App, Path(id): Path<ExperimentId>) -> Answer {
    service.dry_run_cancel_backfill(id).await.map(Json)
}

/// Says what reading an experiment's logs again would replace.
#[utoipa::path(
    get,
    path = "/dry-run/reread/{id}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_reread(State(service): App, Path(id): Path<ExperimentId>) -> Answer {
    service.dry_run_reread(id).await.map(Json)
}

/// Says what excluding an experiment would keep from counting.
#[utoipa::path(
    get,
    path = "/dry-run/exclude/{id}",
    params(ExclusionScope),
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_exclude(
    State(service): App,
    Path(id): Path<ExperimentId>,
    Query(scope): Query<ExclusionScope>,
) -> Answer {
    service.dry_run_exclude(id, scope.series).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct PruningQuery {
    /// How long ago an experiment must have ended, such as `90d`.
    older_than: String,
}

/// Gives the cut-off date of a pruning, and says what it would drop.
#[utoipa::path(
    get,
    path = "/dry-run/prune",
    params(PruningQuery),
    responses((status = 200, description = "What would happen", body = PruningConsequences))
)]
async fn dry_run_prune(
    State(service): App,
    Query(query): Query<PruningQuery>,
) -> Result<Json<PruningConsequences>> {
    service.dry_run_prune(&query.older_than).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct MergeQuery {
    /// The machine that would take its histories.
    into: String,
}

/// Says which series a merge of a machine would join.
#[utoipa::path(
    get,
    path = "/dry-run/merge/{name}",
    params(MergeQuery),
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_merge(
    State(service): App,
    Path(name): Path<String>,
    Query(query): Query<MergeQuery>,
) -> Answer {
    service.dry_run_merge(&name, &query.into).await.map(Json)
}

/// Says what undoing an import would remove and restore.
#[utoipa::path(
    get,
    path = "/dry-run/undo-import/{id}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_undo_import(State(service): App, Path(id): Path<ImportId>) -> Answer {
    service.dry_run_undo_import(id).await.map(Json)
}

/// Says what removing a note would remove.
#[utoipa::path(
    get,
    path = "/dry-run/remove-note/{id}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_remove_note(State(service): App, Path(id): Path<NoteId>) -> Answer {
    service.dry_run_remove_note(id).await.map(Json)
}

/// Says what removing a schedule would remove.
#[utoipa::path(
    get,
    path = "/dry-run/remove-schedule/{name}",
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_remove_schedule(State(service): App, Path(name): Path<String>) -> Answer {
    service.dry_run_remove_schedule(&name).await.map(Json)
}

#[derive(Deserialize, IntoParams)]
struct SavingQuery {
    /// The schedule that is being edited. Without it, the experiment is being added.
    edit: Option<String>,
}

/// Says which schedule an experiment would replace.
#[utoipa::path(
    post,
    path = "/dry-run/save-schedule",
    params(SavingQuery),
    request_body(
        description = "The experiment",
        content((String = "application/toml"), (Object = "application/json")),
    ),
    responses((status = 200, description = "What would happen", body = Consequences))
)]
async fn dry_run_save_schedule(
    State(service): App,
    Query(query): Query<SavingQuery>,
    Source(source): Source,
) -> Answer {
    let replacing = query.edit.as_deref();
    let replacing = replacing.map_or(Replacing::Namesake, Replacing::Named);
    let consequences = service.dry_run_save_schedule(source, replacing).await;
    consequences.map(Json)
}
