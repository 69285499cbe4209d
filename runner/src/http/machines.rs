//! `/machines` and `/notes`.

use axum::Json;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use utoipa_axum::routes;

use super::shared::{App, Routes};
use crate::base::error::Result;
use crate::base::ids::NoteId;
use crate::tracking::machines::{Machine, MachineChange, NewNote, Note};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_machines))
        .routes(routes!(rename_machine))
        .routes(routes!(merge_machine))
        .routes(routes!(add_note, list_notes))
        .routes(routes!(remove_note))
}

/// Lists the machines on which results were measured.
#[utoipa::path(
    get,
    path = "/machines",
    responses((
        status = 200,
        description = "The machines, in the order of their names",
        body = [Machine],
    ))
)]
async fn list_machines(State(service): App) -> Result<Json<Vec<Machine>>> {
    service.tracking.machines().await.map(Json)
}

/// Renames a machine. Its histories go on under the new name.
#[utoipa::path(
    patch,
    path = "/machines/{name}",
    responses((status = 204, description = "The machine is renamed"))
)]
async fn rename_machine(
    State(service): App,
    Path(name): Path<String>,
    Json(change): Json<MachineChange>,
) -> Result<StatusCode> {
    service.tracking.rename_machine(&name, &change.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Hands a machine's histories, and all its future results, to the machine that the body names.
#[utoipa::path(
    post,
    path = "/machines/{name}/merge",
    responses((status = 204, description = "The two machines are merged"))
)]
async fn merge_machine(
    State(service): App,
    Path(name): Path<String>,
    Json(into): Json<MachineChange>,
) -> Result<StatusCode> {
    service.tracking.merge_machine(&name, &into.name).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Adds a dated note, which history charts show.
#[utoipa::path(
    post,
    path = "/notes",
    responses((status = 201, description = "The stored note", body = Note))
)]
async fn add_note(
    State(service): App,
    Json(note): Json<NewNote>,
) -> Result<(StatusCode, Json<Note>)> {
    let note = service.tracking.add_note(note).await?;
    Ok((StatusCode::CREATED, Json(note)))
}

/// Lists the notes that history charts show.
#[utoipa::path(
    get,
    path = "/notes",
    responses((status = 200, description = "The notes, the oldest first", body = [Note]))
)]
async fn list_notes(State(service): App) -> Result<Json<Vec<Note>>> {
    service.tracking.notes().await.map(Json)
}

/// Removes a note.
#[utoipa::path(
    delete,
    path = "/notes/{id}",
    responses((status = 204, description = "The note is removed"))
)]
async fn remove_note(State(service): App, Path(id): Path<NoteId>) -> Result<StatusCode> {
    service.tracking.remove_note(id).await?;
    Ok(StatusCode::NO_CONTENT)
}
