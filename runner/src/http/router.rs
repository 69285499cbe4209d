//! Puts the API and the dashboard together, behind the checks that every request passes.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use tower_http::CompressionLevel;
use tower_http::compression::CompressionLayer;
use tower_http::set_header::SetResponseHeaderLayer;
use tower_http::timeout::RequestBodyTimeoutLayer;

use super::shared::{App, LONGEST_STALL, PREFIX};
use super::snapshot::ApiReader;
use super::{assets, guard, openapi, problem, unexpected, upkeep};
use crate::base::limits;
use crate::database::folder::Tokens;
use crate::service::Service;

/// Makes the whole router. A request passes the layers from the last to the first.
pub fn router(service: Arc<Service>, tokens: Tokens) -> Router {
    let routes = Router::from(openapi::all_routes());
    let reader = ApiReader::new(routes.clone().with_state(service.clone()));
    let api = routes
        .route_layer(Extension(reader))
        .route_layer(from_fn(unexpected::refuse))
        .fallback(async || StatusCode::NOT_FOUND)
        .layer(from_fn_with_state(service.clone(), refuse_while_stopping))
        .layer(from_fn_with_state(Arc::new(tokens), guard::check_token))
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
        .layer(from_fn_with_state(service, guard::check_host))
        .layer(map_response(problem::from_plain_refusal))
        .layer(RequestBodyTimeoutLayer::new(LONGEST_STALL))
        .layer(CompressionLayer::new().quality(CompressionLevel::Fastest))
}

/// Answers 503 once the service is stopping, so that clients know to ask its successor.
///
/// A request that was under way keeps its answer, unless the closing database made it fail.
async fn refuse_while_stopping(State(service): App, request: Request, next: Next) -> Response {
    let stopping = &service.queue.stopping;
    if !stopping.is_cancelled() {
        let response = next.run(request).await;
        if response.status() != StatusCode::INTERNAL_SERVER_ERROR || !stopping.is_cancelled() {
            return problem::logged(response);
        }
    }
    problem::stopping()
}
