//! Errors as RFC 9457 problem documents.

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::base::diagnostic::{Diagnostic, Place};
use crate::base::error::Error;
use crate::base::{limits, units};

pub const CONTENT_TYPE: &str = "application/problem+json";

/// The most that is read of a refusal by one of axum's extractors.
const REFUSAL_BYTES: usize = 1 << 16;

/// Why a request was refused or failed, as an RFC 9457 problem document.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    /// Always `about:blank`: the status tells the kind of problem.
    #[serde(rename = "type")]
    pub kind: String,
    /// The name of the HTTP status.
    pub title: String,
    /// The HTTP status.
    pub status: u16,
    /// What is wrong, for people to read. Its wording may change.
    pub detail: String,
    /// How to mend it.
    pub help: Option<String>,
    /// The line of the submitted text that is at fault, counted from 1.
    pub line: Option<usize>,
    /// Where the fault starts in that line, in characters and counted from 1.
    pub column: Option<usize>,
    /// How many characters are at fault.
    pub length: Option<usize>,
}

impl Problem {
    fn new(status: StatusCode, diagnostic: Diagnostic) -> Self {
        let place = diagnostic.place.as_ref();
        Self {
            kind: "about:blank".into(),
            title: status.canonical_reason().unwrap_or_default().into(),
            status: status.as_u16(),
            line: place.map(|place| place.line),
            column: place.map(|place| place.column),
            length: place.map(|place| place.length),
            detail: diagnostic.message,
            help: diagnostic.help,
        }
    }

    pub fn into_diagnostic(self) -> Diagnostic {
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

pub fn response(status: StatusCode, diagnostic: Diagnostic) -> Response {
    let problem = Problem::new(status, diagnostic);
    (
        status,
        [(header::CONTENT_TYPE, CONTENT_TYPE)],
        Json(problem),
    )
        .into_response()
}

/// Makes the response that tells a client to ask the service's successor.
pub fn stopping() -> Response {
    let diagnostic = Diagnostic::new("the service is stopping").help("ask again once it is back");
    response(StatusCode::SERVICE_UNAVAILABLE, diagnostic)
}

/// Goes with the response to a request that failed through no fault of its own, for the log.
#[derive(Clone)]
struct Fault(String);

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self {
            Self::Invalid(diagnostic) => {
                return response(StatusCode::UNPROCESSABLE_ENTITY, diagnostic);
            }
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_) => StatusCode::CONFLICT,
            Self::DiskFull => StatusCode::INSUFFICIENT_STORAGE,
            Self::Internal(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let mut response = response(status, Diagnostic::new(self.to_string()));
        if status.is_server_error() {
            response.extensions_mut().insert(Fault(self.to_string()));
        }
        response
    }
}

/// Logs why the service failed, if a response says that it did, and gives the response back.
pub fn logged(response: Response) -> Response {
    if let Some(Fault(message)) = response.extensions().get() {
        tracing::error!("{message}");
    }
    response
}

/// Turns the plain-text refusals of axum's extractors and router into problems too.
pub async fn from_plain_refusal(original: Response) -> Response {
    let status = original.status();
    let is_error = status.is_client_error() || status.is_server_error();
    let media_type = original.headers().get(header::CONTENT_TYPE);
    if !is_error || media_type.is_some_and(|media_type| media_type == CONTENT_TYPE) {
        return original;
    }
    let (mut head, body) = original.into_parts();
    let detail = match status {
        StatusCode::PAYLOAD_TOO_LARGE => format!(
            "the body is larger than the limit of {}",
            units::size(limits::SOURCE_BYTES as u64)
        ),
        StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED => {
            "there is no such route: /api/v1/openapi.json lists them".into()
        }
        _ => {
            let refusal = axum::body::to_bytes(body, REFUSAL_BYTES).await;
            String::from_utf8_lossy(&refusal.unwrap_or_default()).into()
        }
    };
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::CONTENT_TYPE);
    (head.headers, response(status, Diagnostic::new(detail))).into_response()
}
