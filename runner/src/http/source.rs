//! An experiment as the body of a request.

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header;
use axum::response::{IntoResponse, Response};

use crate::base::error::Result;
use crate::base::text::decode;
use crate::experiment::document::from_json;

/// An experiment's TOML text. A body whose content type says JSON is converted to it.
pub struct Source(pub String);

impl<S: Send + Sync> FromRequest<S> for Source {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let is_json = request
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|media_type| media_type.to_str().ok())
            .is_some_and(|media_type| media_type.to_lowercase().contains("json"));
        let body = Bytes::from_request(request, state)
            .await
            .map_err(IntoResponse::into_response)?;
        toml_text(&body, is_json)
            .map(Self)
            .map_err(IntoResponse::into_response)
    }
}

fn toml_text(body: &[u8], is_json: bool) -> Result<String> {
    let text = decode(body)?;
    if is_json {
        Ok(from_json(text)?)
    } else {
        Ok(text.into())
    }
}
