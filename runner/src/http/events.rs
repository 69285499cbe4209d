//! `/events`.

use std::convert::Infallible;

use axum::extract::State;
use axum::response::IntoResponse;
use axum::response::sse::{Event, KeepAlive, Sse};
use futures_util::{StreamExt, stream};
use utoipa_axum::routes;

use super::{App, Routes};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(events))
}

/// Server-sent events that say what to fetch again.
///
/// Each is `{"topic": "experiment", "id": 7}`, or has the topic `tracking`, `schedules` or `all`.
/// `all` comes first, and whenever a slow client has missed some.
#[utoipa::path(get, path = "/events", responses((status = 200, description = "An endless stream", body = String, content_type = "text/event-stream")))]
async fn events(State(service): App) -> impl IntoResponse {
    let all = || r#"{"topic":"all"}"#.to_owned();
    let changes = stream::unfold(service.queue.changes(), move |mut changes| async move {
        let data = changes
            .recv()
            .await
            .map_or_else(|_| all(), |changed| serde_json::json!(changed).to_string());
        Some((data, changes))
    });
    let events = stream::iter([all()])
        .chain(changes)
        .map(|data| Ok::<_, Infallible>(Event::default().data(data)));
    // The header keeps nginx from holding events back.
    (
        [("x-accel-buffering", "no")],
        Sse::new(events.take_until(service.queue.stopping.clone().cancelled_owned()))
            .keep_alive(KeepAlive::default()),
    )
}
