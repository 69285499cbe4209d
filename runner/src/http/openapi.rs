//! The OpenAPI document, made from the handlers.

use axum::Json;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::routes;

use super::{PREFIX, Problem, Routes, problem};

/// The types that no handler's body names.
#[derive(OpenApi)]
#[openapi(components(schemas(
    Problem,
    crate::report::formats::Format,
    crate::queue::Until,
    crate::tracking::imports::ImportFormat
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
    for (path, methods) in document["paths"].as_object_mut().into_iter().flatten() {
        for (_, operation) in methods.as_object_mut().into_iter().flatten() {
            operation["responses"]["default"] = failure.clone();
            let declared = operation["parameters"]
                .as_array()
                .cloned()
                .unwrap_or_default();
            operation["parameters"] = path
                .split('/')
                .filter_map(path_parameter)
                .chain(declared)
                .collect();
        }
    }
    document
}

/// Every `{id}` is a row's number, and all else is text.
fn path_parameter(segment: &str) -> Option<Value> {
    let name = segment.strip_prefix('{')?.strip_suffix('}')?;
    let schema = match name {
        "id" => json!({"type": "integer", "format": "int64"}),
        _ => json!({"type": "string"}),
    };
    Some(json!({"name": name, "in": "path", "required": true, "schema": schema}))
}
