//! The OpenAPI document, made from the handlers.

use axum::Json;
use serde_json::{Value, json};
use utoipa::OpenApi;
use utoipa_axum::routes;

use super::problem::{self, Problem};
use super::resources;
use super::shared::{PREFIX, Routes};

const DESCRIPTION: &str = "Queues MPI benchmark experiments, and gives their reports and \
    histories. Later releases add fields and states, so clients must accept unknown ones.";

/// The schemas that no handler's body refers to.
#[derive(OpenApi)]
#[openapi(components(schemas(
    Problem,
    crate::report::formats::Format,
    crate::queue::Until,
    crate::tracking::imports::ImportFormat
)))]
struct FurtherSchemas;

/// Gives the routes of every resource, and that of the document which describes them.
pub fn all_routes() -> Routes {
    resources::routes()
        .merge(Routes::with_openapi(FurtherSchemas::openapi()))
        .routes(routes!(openapi))
}

/// Gives this description of the API.
#[utoipa::path(
    get,
    path = "/openapi.json",
    responses((status = 200, description = "An OpenAPI 3.1 document", body = Object))
)]
async fn openapi() -> Json<Value> {
    Json(document())
}

pub fn document() -> Value {
    let mut document = json!(all_routes().into_openapi());
    document["info"] = json!({
        "title": "ranksweep",
        "version": "1",
        "description": DESCRIPTION,
        "license": {"name": env!("CARGO_PKG_LICENSE")},
    });
    document["servers"] = json!([{"url": PREFIX}]);
    document["security"] = json!([{"token": []}]);
    document["components"]["securitySchemes"] =
        json!({"token": {"type": "http", "scheme": "bearer"}});
    for (path, operations) in document["paths"].as_object_mut().into_iter().flatten() {
        for (_, operation) in operations.as_object_mut().into_iter().flatten() {
            add_common_parts(operation, path);
        }
    }
    document
}

/// Adds what no handler declares: the parameters in its path, and the response to an error.
fn add_common_parts(operation: &mut Value, path: &str) {
    operation["responses"]["default"] = json!({
        "description": "Why the request was refused or failed",
        "content": {problem::CONTENT_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    });
    let declared = operation["parameters"].as_array().cloned();
    let parameters = path_parameter(path)
        .into_iter()
        .chain(declared.unwrap_or_default());
    operation["parameters"] = parameters.collect();
}

/// Describes the parameter in a path such as `/alerts/{id}/accept`. No path has two.
fn path_parameter(path: &str) -> Option<Value> {
    let (collection, rest) = path.split_once("/{")?;
    let collection = collection.trim_start_matches('/');
    let (name, _) = rest.split_once('}')?;
    let schema = match name {
        "id" => json!({"type": "integer", "format": "int64"}),
        _ => json!({"type": "string"}),
    };
    Some(json!({
        "name": name,
        "in": "path",
        "required": true,
        "description": format!("The `{name}` of one of the {collection}."),
        "schema": schema,
    }))
}
