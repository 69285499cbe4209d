//! Who may ask: the token, and the `Host` header.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::App;
use super::problem::problem;
use crate::base::diagnostic::Diagnostic;
use crate::base::host::host_name;
use crate::database::folder::Tokens;

/// These take a body, but change nothing.
const HARMLESS_POSTS: [&str; 2] = ["/check", "/edit"];

/// Marks a request that came with the read-only token.
#[derive(Clone, Copy)]
pub struct ReadOnly(pub bool);

pub async fn token(
    State(tokens): State<Arc<Tokens>>,
    mut request: Request,
    next: Next,
) -> Response {
    let value = request
        .headers()
        .get(header::AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    let given = value
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map_or("", |(_, token)| token.trim());
    let [may_write, may_read] = [&tokens.token, &tokens.read_token]
        .map(|known| bool::from(known.as_bytes().ct_eq(given.as_bytes())));
    if !may_write && !may_read {
        let found = Diagnostic::new("the token is missing or wrong").help("send `Authorization: Bearer TOKEN`, with the token from server.json in the data folder");
        return (
            [(header::WWW_AUTHENTICATE, "Bearer")],
            problem(StatusCode::UNAUTHORIZED, found),
        )
            .into_response();
    }
    if !may_write
        && ![Method::GET, Method::HEAD].contains(request.method())
        && !HARMLESS_POSTS.contains(&request.uri().path())
    {
        return problem(
            StatusCode::FORBIDDEN,
            Diagnostic::new("this token may only read"),
        );
    }
    request.extensions_mut().insert(ReadOnly(!may_write));
    next.run(request).await
}

/// Keeps a foreign page from reaching the service through a name that it has pointed here.
pub async fn host(State(service): App, request: Request, next: Next) -> Response {
    let authority = request
        .headers()
        .get(header::HOST)
        .and_then(|value| Authority::try_from(value.as_bytes()).ok());
    let name = authority
        .as_ref()
        .map_or("", Authority::host)
        .trim_matches(['[', ']']);
    let is_listed = || {
        let server = &service.queue.settings.last_valid().server;
        let public = server
            .public_url
            .as_ref()
            .and_then(|url| url.parse::<Uri>().ok()?.host().map(String::from));
        server
            .allowed_hosts
            .iter()
            .cloned()
            .chain(public)
            .chain([host_name()])
            .any(|known| known.eq_ignore_ascii_case(name))
    };
    if name.parse::<IpAddr>().is_ok() || name.eq_ignore_ascii_case("localhost") || is_listed() {
        return next.run(request).await;
    }
    let found = Diagnostic::new("this service is not known by the name in the Host header")
        .help("add that name to `allowed_hosts` under [server] in ranksweep.toml");
    problem(StatusCode::FORBIDDEN, found)
}
