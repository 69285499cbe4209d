//! Refuses the query parameters and bodies that a route would ignore.
//!
//! The OpenAPI document says what each route takes, so a new route is covered without more code.

use std::sync::LazyLock;

use axum::body::Body;
use axum::extract::{MatchedPath, Query, Request};
use axum::http::{Method, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::Response;
use serde_json::{Value, json};

use super::shared::PREFIX;
use super::{openapi, problem};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{clip, suggest};

/// Room for `{}` or `null` with some white space around it.
const BLANK_BODY_BYTES: usize = 64;

/// The most of an unknown name that a message repeats.
const SHOWN_CHARS: usize = 80;

/// What clients call the parameter that they add to get past caches. It asks for nothing more, since
/// no answer is ever cached.
const CACHE_BUSTERS: &str =
    "t ts timestamp v r rnd rand random nonce cb cachebust cachebuster nocache preventcache";

static PATHS: LazyLock<Value> = LazyLock::new(|| openapi::document()["paths"].take());

pub async fn refuse(route: MatchedPath, request: Request, next: Next) -> Response {
    let Some(operation) = operation(&route, request.method()) else {
        // The router answers that the route has no such method.
        return next.run(request).await;
    };
    match checked(operation, request).await {
        Ok(request) => next.run(request).await,
        Err(diagnostic) => problem::response(StatusCode::BAD_REQUEST, diagnostic),
    }
}

fn operation(route: &MatchedPath, method: &Method) -> Option<&'static Value> {
    let path = route.as_str().trim_start_matches(PREFIX);
    let method = match *method {
        Method::HEAD => "get".into(),
        _ => method.as_str().to_lowercase(),
    };
    PATHS.get(path)?.get(method)
}

/// Gives the request back, if the operation takes all that is in it.
async fn checked(operation: &Value, request: Request) -> Result<Request, Diagnostic> {
    let parameters = query_parameters(operation);
    check_query(request.uri(), &parameters)?;
    if operation["requestBody"].is_object() {
        return Ok(request);
    }
    let (head, body) = request.into_parts();
    if is_blank(body).await {
        return Ok(Request::from_parts(head, Body::empty()));
    }
    let help = match parameters.as_slice() {
        [] => "leave the body out".into(),
        names => format!("leave the body out; the query takes {}", names.join(", ")),
    };
    Err(Diagnostic::new("this route takes no body").help(help))
}

fn query_parameters(operation: &Value) -> Vec<&str> {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    parameters
        .filter(|parameter| parameter["in"] == "query")
        .filter_map(|parameter| parameter["name"].as_str())
        .collect()
}

fn check_query(uri: &Uri, parameters: &[&str]) -> Result<(), Diagnostic> {
    let Query(pairs) = Query::<Vec<(String, String)>>::try_from_uri(uri)
        .map_err(|rejection| Diagnostic::new(rejection.body_text()))?;
    let mut names = pairs.iter().map(|(name, _)| name.as_str());
    let Some(unknown) = names.find(|name| !parameters.contains(name) && !is_cache_buster(name))
    else {
        return Ok(());
    };
    let unknown = clip(unknown, SHOWN_CHARS);
    let help = match parameters {
        [] => "leave it out: this route takes none".into(),
        _ => suggest(&unknown, parameters.iter().copied()),
    };
    Err(Diagnostic::new(format!("this route has no query parameter `{unknown}`")).help(help))
}

/// Tells whether a parameter is only there to make its URL new, as `_=1774` and a bare number are.
fn is_cache_buster(name: &str) -> bool {
    let letters = name.replace(|c: char| !c.is_alphabetic(), "");
    let mut busters = CACHE_BUSTERS.split(' ');
    letters.is_empty() || busters.any(|buster| buster.eq_ignore_ascii_case(&letters))
}

/// Tells whether a body says nothing. Many clients send an empty JSON value with every POST.
async fn is_blank(body: Body) -> bool {
    let Ok(bytes) = axum::body::to_bytes(body, BLANK_BODY_BYTES).await else {
        return false;
    };
    let blank_values = [json!({}), json!(""), Value::Null];
    bytes.trim_ascii().is_empty()
        || serde_json::from_slice(&bytes).is_ok_and(|value| blank_values.contains(&value))
}
