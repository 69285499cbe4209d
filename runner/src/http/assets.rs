//! Serves the dashboard. Its files hold no data, so they need no token.

use axum::Router;
use axum::extract::Path;
use axum::http::{HeaderMap, HeaderName, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;

use super::embedded;

/// What the page may load. The exceptions are for Plotly: it fills an empty style element, which
/// the hash allows, sets style attributes, and draws through `data:` and `blob:` images.
const POLICY: &str = "default-src 'none'; script-src 'self'; connect-src 'self'; \
    style-src 'self' 'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='; \
    style-src-attr 'unsafe-inline'; img-src 'self' data: blob:; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const FIXED_HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    // Browsers ask each time, so that an upgrade never mixes old modules with new ones.
    (header::CACHE_CONTROL, "no-cache"),
];

/// Serves the page at `/`, and its files under `/assets/`, to which it refers by relative
/// addresses.
pub fn router() -> Router {
    Router::new()
        .route(
            "/",
            get(async |headers: HeaderMap| serve("index.html", &headers)),
        )
        .route(
            "/assets/{*path}",
            get(async |Path(path): Path<String>, headers: HeaderMap| serve(&path, &headers)),
        )
}

fn serve(path: &str, request: &HeaderMap) -> Response {
    let Some(file) = embedded::file(path) else {
        return StatusCode::NOT_FOUND.into_response();
    };
    // Weak, because compression changes the bytes on the way.
    let tag = format!("W/\"{}\"", hex::encode(&file.digest[..16]));
    let cached_tags = request
        .get(header::IF_NONE_MATCH)
        .and_then(|tags| tags.to_str().ok());
    if cached_tags.is_some_and(|tags| tags.contains(&tag)) {
        return (
            StatusCode::NOT_MODIFIED,
            FIXED_HEADERS,
            [(header::ETAG, tag)],
        )
            .into_response();
    }
    let headers = [(header::ETAG, tag), (header::CONTENT_TYPE, file.media_type)];
    (FIXED_HEADERS, headers, file.content).into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_the_browser_has_is_not_sent_again() {
        for path in ["index.html", "plotly.js"] {
            let first = serve(path, &HeaderMap::new());
            assert_eq!(first.status(), StatusCode::OK);
            let tag = first.headers()[header::ETAG].clone();
            let again = HeaderMap::from_iter([(header::IF_NONE_MATCH, tag)]);
            assert_eq!(serve(path, &again).status(), StatusCode::NOT_MODIFIED);
        }
    }

    #[test]
    fn nothing_outside_the_dashboard_is_served() {
        let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        for path in [
            "../package.json",
            "../src/index.html",
            "..\\package.json",
            manifest,
        ] {
            assert_eq!(
                serve(path, &HeaderMap::new()).status(),
                StatusCode::NOT_FOUND,
                "{path}"
            );
        }
    }
}
