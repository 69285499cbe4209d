//! Asks the API from within the service, so that a snapshot holds exactly what the dashboard gets.

use anyhow::{Context, anyhow};
use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{Request, StatusCode, header};
use futures_util::TryStreamExt;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, Result};
use crate::base::{limits, units};
use crate::http::guard::Rights;
use crate::http::problem::Problem;

/// The API's routes. They are asked with the rights of the read-only token, which sees no secret.
#[derive(Clone)]
pub struct ApiReader(Router);

impl ApiReader {
    pub fn new(routes: Router) -> Self {
        Self(routes)
    }

    /// Gives the answer to a GET as JSON. An answer that is text becomes a JSON string.
    pub(super) async fn json(&self, address: &str) -> Result<String> {
        let request = Request::get(address)
            .extension(Rights::ReadOnly)
            .extension(self.clone())
            .body(Body::empty())
            .context("making a request")?;
        let routes = TowerToHyperService::new(self.0.clone());
        let Ok(response) = routes.call(request).await;
        let (head, body) = response.into_parts();
        if !head.status.is_success() {
            return Err(error_of(head.status, body).await);
        }
        let text = text_of(body).await?;
        match head.headers.get(header::CONTENT_TYPE) {
            Some(media_type) if media_type == "application/json" => Ok(text),
            _ => Ok(json!(text).to_string()),
        }
    }

    pub(super) async fn read<T: DeserializeOwned>(&self, address: &str) -> Result<T> {
        parse(&self.json(address).await?)
    }
}

pub(super) fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    Ok(serde_json::from_str(json).context("reading an answer of the API")?)
}

/// Writes a path with a query.
pub(super) fn address(path: &str, query: &[(&str, &str)]) -> String {
    let encode = |(name, value): &(&str, &str)| {
        format!("{name}={}", utf8_percent_encode(value, NON_ALPHANUMERIC))
    };
    match query {
        [] => path.into(),
        query => format!("{path}?{}", query.iter().map(encode).join("&")),
    }
}

/// Refuses results that a browser could not hold.
pub(super) fn too_large() -> Error {
    let bytes = units::size(limits::SNAPSHOT_BYTES as u64);
    let points = limits::POINTS_PER_REPORT;
    Diagnostic::new(format!(
        "these results are too large for a web page, which holds {bytes} of them, \
         and {points} points of an experiment"
    ))
    .help("name fewer experiments, or write CSV or JSON, or draw a part of them with `plot`")
    .into()
}

async fn text_of(body: Body) -> Result<String> {
    let mut pieces = body.into_data_stream();
    let mut bytes = Vec::new();
    while let Some(piece) = pieces.try_next().await.context("reading an answer")? {
        if bytes.len() + piece.len() > limits::SNAPSHOT_BYTES {
            return Err(too_large());
        }
        bytes.extend_from_slice(&piece);
    }
    Ok(String::from_utf8(bytes).context("reading an answer")?)
}

async fn error_of(status: StatusCode, body: Body) -> Error {
    let body = to_bytes(body, limits::SOURCE_BYTES).await;
    let Ok(problem) = serde_json::from_slice::<Problem>(&body.unwrap_or_default()) else {
        return anyhow!("the API answered with status {status}").into();
    };
    match status {
        StatusCode::NOT_FOUND => Error::NotFound(problem.detail),
        StatusCode::CONFLICT => Error::Conflict(problem.detail),
        _ if status.is_client_error() => problem.into_diagnostic().into(),
        _ => anyhow!(problem.detail).into(),
    }
}
