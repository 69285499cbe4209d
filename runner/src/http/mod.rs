//! The REST API, a file per resource, and the dashboard's files.

mod alerts;
mod assets;
mod compose;
mod embedded;
mod events;
mod experiments;
mod guard;
mod launches;
mod listener;
mod machines;
mod metrics;
mod openapi;
mod problem;
mod reports;
mod schedules;
mod series;
mod upkeep;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::{HeaderValue, header};
use axum::middleware::{from_fn_with_state, map_response};
use axum::routing::get;
pub use listener::serve;
pub use openapi::document;
pub use problem::Problem;
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;
use utoipa_axum::router::OpenApiRouter;

use crate::base::limits;
use crate::database::folder::Tokens;
use crate::service::Service;

pub const PREFIX: &str = "/api/v1";

/// How long a client may stall in the middle of a request.
const STALL: Duration = Duration::from_secs(30);

type App = State<Arc<Service>>;
type Routes = OpenApiRouter<Arc<Service>>;

fn routes() -> Routes {
    let resources = [
        experiments::routes,
        reports::routes,
        launches::routes,
        compose::routes,
        events::routes,
        series::routes,
        alerts::routes,
        schedules::routes,
        machines::routes,
        upkeep::routes,
        metrics::routes,
        openapi::routes,
    ];
    resources
        .into_iter()
        .fold(Routes::new(), |all, routes| all.merge(routes()))
}

pub fn router(service: Arc<Service>, tokens: Tokens) -> Router {
    let api = Router::from(routes())
        .fallback(async || axum::http::StatusCode::NOT_FOUND)
        .layer(from_fn_with_state(Arc::new(tokens), guard::token))
        .layer(DefaultBodyLimit::max(limits::SOURCE_BYTES))
        .layer(SetResponseHeaderLayer::overriding(
            header::CACHE_CONTROL,
            HeaderValue::from_static("no-store"),
        ))
        .layer(SetResponseHeaderLayer::overriding(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        ));
    Router::new()
        .nest(PREFIX, api)
        .route("/healthz", get(upkeep::get_health))
        .with_state(service.clone())
        .merge(assets::router())
        .layer(from_fn_with_state(service, guard::host))
        .layer(map_response(problem::ensure))
        .layer(RequestBodyTimeoutLayer::new(STALL))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}
