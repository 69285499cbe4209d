//! What all routes have in common.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use utoipa_axum::router::OpenApiRouter;

use crate::service::Service;

/// The path under which all routes of the API lie.
pub const PREFIX: &str = "/api/v1";

/// How long a client may stall in the middle of a request.
pub const LONGEST_STALL: Duration = Duration::from_secs(30);

/// How a handler gets the service.
pub type App = State<Arc<Service>>;

/// Handlers, with their part of the OpenAPI document.
pub type Routes = OpenApiRouter<Arc<Service>>;
