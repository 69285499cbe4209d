//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::diagnostic::{Diagnostic, Place};
use crate::base::error::Error;
use crate::base::{limits, units};

/// An RFC 9457 problem document.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    #[serde(rename = "type")]
    pub kind: String,
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// What to do about it.
    pub help: Option<String>,
    /// From 1.
    pub line: Option<usize>,
    /// From 1, in characters.
    pub column: Option<usize>,
    /// The characters at fault.
    pub length: Option<usize>,
}

impl Problem {
    pub fn new(status: u16, title: &str, found: Diagnostic) -> Self {
        let place = found.place.as_ref();
        let (line, column, length) = (
            place.map(|at| at.line),
            place.map(|at| at.column),
            place.map(|at| at.length),
        );
        Self {
            kind: "about:blank".into(),
            title: title.into(),
            status,
            detail: found.message,
            help: found.help,
            line,
            column,
            length,
        }
    }

    pub fn diagnostic(self) -> Diagnostic {
        let place = self.line.map(|line| Place {
            line,
            column: self.column.unwrap_or(1),
            length: self.length.unwrap_or(0),
        });
        Diagnostic {
            message: self.detail,
            help: self.help,
            place,
        }
    }
}

pub const CONTENT_TYPE: &str = "application/problem+json";

pub fn problem(status: StatusCode, found: Diagnostic) -> Response {
    (
        status,
        [(header::CONTENT_TYPE, CONTENT_TYPE)],
        Json(Problem::new(
            status.as_u16(),
            status.canonical_reason().unwrap_or_default(),
            found,
        )),
    )
        .into_response()
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Invalid(found) => return problem(StatusCode::UNPROCESSABLE_ENTITY, found),
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        if status.is_server_error() {
            tracing::error!("{self}");
        }
        problem(status, Diagnostic::new(self.to_string()))
    }
}

/// Turns the plain-text refusals of axum's extractors and router into problems too.
pub async fn ensure(response: Response) -> Response {
    let status = response.status();
    if status.as_u16() < 400
        || response
            .headers()
            .get(header::CONTENT_TYPE)
            .is_some_and(|kind| kind == CONTENT_TYPE)
    {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let said = axum::body::to_bytes(body, 1 << 16)
        .await
        .unwrap_or_default();
    let detail = match status {
        StatusCode::PAYLOAD_TOO_LARGE => format!(
            "the body is larger than the limit of {}",
            units::size(limits::SOURCE_BYTES as u64)
        ),
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            "there is no such route: /api/v1/openapi.json lists them".into()
        }
        _ => String::from_utf8_lossy(&said).into(),
    };
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    (head.headers, problem(status, Diagnostic::new(detail))).into_response()
}
