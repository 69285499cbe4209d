//! `/events`.

use std::convert::Infallible;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use utoipa_axum::routes;

use super::shared::{App, Routes};

/// The event that tells a client to fetch everything again.
const ALL_CHANGED: &str = r#"{"topic":"all"}"#;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(events))
}

/// Streams events that say what has changed, so that a client can fetch it again.
///
/// Each is like `{"topic": "experiment", "id": 7}`, or has only the topic `tracking`, `schedules`
/// or `all`. The topic `all` comes first, and again whenever a slow client has missed events.
#[utoipa::path(
    get,
    path = "/events",
    responses((
        status = 200,
        description = "Server-sent events, until the service stops",
        body = String,
        content_type = "text/event-stream",
    ))
)]
async fn events(State(service): App) -> impl IntoResponse {
    let changes = stream::unfold(service.queue.changes(), |mut receiver| async move {
        let data = match receiver.recv().await {
            Ok(changed) => serde_json::json!(changed).to_string(),
            Err(_missed) => ALL_CHANGED.to_owned(),
        };
        Some((data, receiver))
    });
    let events = stream::iter([ALL_CHANGED.to_owned()])
        .chain(changes)
        .map(|data| Ok::<_, Infallible>(Event::default().data(data)))
        .take_until(service.queue.stopping.clone().cancelled_owned());
    // The header keeps nginx from holding events back.
    let headers = [("x-accel-buffering", "no")];
    (headers, Sse::new(events).keep_alive(KeepAlive::default()))
}
