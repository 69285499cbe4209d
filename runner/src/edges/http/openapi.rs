//! The OpenAPI document, made from the handlers.

use axum::Json;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::routes;

use super::{PREFIX, Routes, problem};
use crate::pure::views::Problem;

/// The types that no handler's body names.
#[derive(OpenApi)]
#[openapi(components(schemas(
    Problem,
    crate::adapters::export::Format,
    crate::services::Until,
    crate::pure::history::ImportFormat
)))]
struct Base;

pub fn routes() -> Routes {
    Routes::with_openapi(Base::openapi()).routes(routes!(openapi))
}

/// This document.
#[utoipa::path(get, path = "/openapi.json", responses((status = 200, description = "OpenAPI 3.1", body = Object)))]
async fn openapi() -> Json<Value> {
    Json(document())
}

pub fn document() -> Value {
    let mut document = json!(super::routes().into_openapi());
    document["info"] = json!({"title": "ranksweep", "version": "1", "description": "Clients must expect new fields and states.", "license": {"name": env!("CARGO_PKG_LICENSE")}});
    document["servers"] = json!([{"url": PREFIX}]);
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] =
        json!({"token": {"type": "http", "scheme": "bearer"}});
    let failure = json!({"description": "What is wrong", "content": {problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}});
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut())
    {
        operation["responses"]["default"] = failure.clone();
    }
    document
}
