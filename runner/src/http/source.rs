//! An experiment as the body of a request.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode;
use subtle::ConstantTimeEq;

use crate::base::error::Result;
use crate::base::text::decode;
use crate::experiment::document::from_json;
use crate::experiment::settings::{SourceFile, Submitted};
use crate::service::Service;

/// Carries the data folder's owner key. It is for the command line, and no part of the API.
pub const OWNER_KEY_HEADER: &str = "ranksweep-owner-key";
/// Carries a [`SourceFile`] as percent-encoded JSON. It counts only beside the owner key.
pub const SOURCE_FILE_HEADER: &str = "ranksweep-source-file";

/// An experiment's TOML text. A body whose content type says JSON is converted to it.
pub struct Source(pub Submitted);

impl FromRequest<Arc<Service>> for Source {
    type Rejection = Response;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Response> {
        let file = owners_file(request.headers(), &service.queue.folder.owner_key);
        let is_json = request
            .headers()
            .get(header::CONTENT_TYPE)
            .and_then(|media_type| media_type.to_str().ok())
            .is_some_and(|media_type| media_type.to_lowercase().contains("json"));
        let body = Bytes::from_request(request, service)
            .await
            .map_err(IntoResponse::into_response)?;
        toml_text(&body, is_json)
            .map(|text| Self(Submitted { text, file }))
            .map_err(IntoResponse::into_response)
    }
}

/// Tells whether a request proves that it comes from the data folder's owner.
pub(super) fn is_from_owner(headers: &HeaderMap, owner_key: &str) -> bool {
    let given_key = headers.get(OWNER_KEY_HEADER);
    given_key.is_some_and(|key| key.as_bytes().ct_eq(owner_key.as_bytes()).into())
}

/// Gives the file that a request names, if it proves that it comes from the data folder's owner.
fn owners_file(headers: &HeaderMap, owner_key: &str) -> Option<SourceFile> {
    if !is_from_owner(headers, owner_key) {
        return None;
    }
    let json: Vec<u8> = percent_decode(headers.get(SOURCE_FILE_HEADER)?.as_bytes()).collect();
    serde_json::from_slice(&json).ok()
}

fn toml_text(body: &[u8], is_json: bool) -> Result<String> {
    let text = decode(body)?;
    if is_json {
        Ok(from_json(text)?)
    } else {
        Ok(text.into())
    }
}
