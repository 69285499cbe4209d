//! Who may ask: the token, and the `Host` header.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{Method, StatusCode, Uri, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use subtle::ConstantTimeEq;

use super::problem;
use super::shared::App;
use crate::base::diagnostic::Diagnostic;
use crate::base::host::host_name;
use crate::database::folder::Tokens;
use crate::service::Service;

/// The routes that are POSTs because they take a body, but change nothing.
///
/// `/backup` changes nothing either, but must never be here: the database holds secrets.
const READING_POSTS: [&str; 2] = ["/check", "/edit"];

/// What a request's token allows.
#[derive(Clone, Copy, PartialEq)]
pub enum Rights {
    Full,
    ReadOnly,
}

/// Lets a request through if its token allows it, and hands the handler its [`Rights`].
pub async fn check_token(
    State(tokens): State<Arc<Tokens>>,
    mut request: Request,
    next: Next,
) -> Response {
    let Some(rights) = rights(&request, &tokens) else {
        let diagnostic = Diagnostic::new("the token is missing or wrong").help(
            "send `Authorization: Bearer TOKEN`, \
             with the token from server.json in the data folder",
        );
        let refusal = problem::response(StatusCode::UNAUTHORIZED, diagnostic);
        return ([(header::WWW_AUTHENTICATE, "Bearer")], refusal).into_response();
    };
    if rights == Rights::ReadOnly && !only_reads(&request) {
        let diagnostic = Diagnostic::new("this token may only read")
            .help("this request needs the `token` from server.json, not its `read_token`");
        return problem::response(StatusCode::FORBIDDEN, diagnostic);
    }
    request.extensions_mut().insert(rights);
    let response = next.run(request).await;

    // An unforeseen error may quote anything, and so a secret of the operator's too.
    if rights == Rights::ReadOnly && response.status() == StatusCode::INTERNAL_SERVER_ERROR {
        let diagnostic = Diagnostic::new("the service failed").help("its log says why");
        return problem::response(StatusCode::INTERNAL_SERVER_ERROR, diagnostic);
    }
    response
}

fn rights(request: &Request, tokens: &Tokens) -> Option<Rights> {
    let authorization = request.headers().get(header::AUTHORIZATION)?;
    let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
    let is_token = |expected: &str| bool::from(expected.as_bytes().ct_eq(token.trim().as_bytes()));
    if !scheme.eq_ignore_ascii_case("bearer") {
        None
    } else if is_token(&tokens.read_token) {
        Some(Rights::ReadOnly)
    } else if is_token(&tokens.token) {
        Some(Rights::Full)
    } else {
        None
    }
}

fn only_reads(request: &Request) -> bool {
    match *request.method() {
        Method::GET | Method::HEAD => true,
        Method::POST => READING_POSTS.contains(&request.uri().path()),
        _ => false,
    }
}

/// Refuses a `Host` that is not one of the service's names.
///
/// This keeps a foreign page from reaching the service through a name that it has pointed here.
pub async fn check_host(State(service): App, request: Request, next: Next) -> Response {
    let authority = request
        .headers()
        .get(header::HOST)
        .and_then(|value| Authority::try_from(value.as_bytes()).ok());
    let host = authority.as_ref().map_or("", Authority::host);
    if is_own_name(&service, host.trim_matches(['[', ']'])) {
        return next.run(request).await;
    }
    let diagnostic = Diagnostic::new("this service is not known by the name in the Host header")
        .help("add that name to `allowed_hosts` under [server] in ranksweep.toml");
    problem::response(StatusCode::FORBIDDEN, diagnostic)
}

fn is_own_name(service: &Service, name: &str) -> bool {
    if name.parse::<IpAddr>().is_ok() || name.eq_ignore_ascii_case("localhost") {
        return true;
    }
    let server = &service.queue.settings.last_valid().server;
    let public_url = server.public_url.as_ref().and_then(|url| url.parse().ok());
    let public_name = public_url.as_ref().and_then(Uri::host);
    let listed_names = server.allowed_hosts.iter().map(String::as_str);
    listed_names
        .chain(public_name)
        .chain([host_name().as_str()])
        .any(|known| known.eq_ignore_ascii_case(name))
}
