//! One address of the API, and one attempt at a request to it.

use std::io::{self, BufReader, ErrorKind, Read};
use std::net::IpAddr;
use std::time::Duration;

use serde::de::DeserializeOwned;
use ureq::http::{Response, StatusCode, Uri};
use ureq::{Agent, AsSendBody, Body, SendBody};

use super::request::{Payload, Request};
use crate::base::tls;
use crate::cli::failure::Failure;
use crate::http::{OWNER_KEY_HEADER, PREFIX, Problem, SOURCE_FILE_HEADER};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a server may take to show that it is alive.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);

/// After this long, a long poll counts as lost, as when the server's host was switched off.
const LONG_POLL_TIMEOUT: Duration = Duration::from_secs(90);

/// How an answer was lost.
#[derive(Clone, Copy, PartialEq)]
pub enum Loss {
    /// No service took the request.
    Unreachable,
    /// The service is stopping, and may have carried the request out.
    Stopping,
    /// The connection broke, and the request may have been carried out.
    BrokenOff,
}

/// Why an attempt gave no result.
pub enum AttemptError {
    /// Another attempt may succeed.
    Lost(Loss, Failure),
    /// The service does not have what the request names.
    NotFound(Failure),
    /// Another attempt would end the same way.
    Final(Failure),
}

impl AttemptError {
    /// Makes the error for a response whose body cannot be read to its end.
    pub fn broken_off(error: io::Error) -> Self {
        let failure = Failure::new(format!("the server's answer broke off: {error}"));
        Self::Lost(Loss::BrokenOff, failure)
    }
}

/// The body of a successful response.
pub struct Answer(pub ureq::BodyReader<'static>);

impl Answer {
    pub fn text(mut self) -> Result<String, AttemptError> {
        let mut text = String::new();
        self.0
            .read_to_string(&mut text)
            .map_err(AttemptError::broken_off)?;
        Ok(text)
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T, AttemptError> {
        serde_json::from_str(&self.text()?).map_err(unreadable)
    }

    /// Parses the answer as it arrives, which is slower, and keeps only what `T` takes of it.
    pub fn part_of_json<T: DeserializeOwned>(self) -> Result<T, AttemptError> {
        serde_json::from_reader(BufReader::new(self.0)).map_err(unreadable)
    }
}

fn unreadable(error: serde_json::Error) -> AttemptError {
    if error.is_io() {
        return AttemptError::broken_off(error.into());
    }
    let failure = Failure::new(format!("the server's answer cannot be read: {error}"))
        .help("check that the server is the same version of ranksweep");
    AttemptError::Final(failure.not_the_input())
}

#[derive(Clone)]
pub struct Endpoint {
    pub url: String,
    token: String,
    /// The proof of access to the data folder. A server that `--server` names gets none.
    owner_key: Option<String>,
    agent: Agent,
}

impl Endpoint {
    pub fn new(url: &str, token: &str) -> Self {
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .max_redirects(0);
        if is_loopback(url) {
            // A proxy could not reach it, and compression would only cost time.
            config = config.proxy(None).accept_encoding("identity");
        }
        if url.to_lowercase().starts_with("https:") {
            config = config.tls_config(tls::with_system_authorities());
        }
        Self {
            url: url.trim_end_matches('/').into(),
            token: token.trim().into(),
            owner_key: None,
            agent: config.build().into(),
        }
    }

    pub fn with_owner_key(self, owner_key: Option<String>) -> Self {
        Self { owner_key, ..self }
    }

    pub fn send(&self, request: &Request) -> Result<Answer, AttemptError> {
        let timeout = request.is_long_poll.then_some(LONG_POLL_TIMEOUT);
        self.send_within(request, timeout)
    }

    pub fn send_within(
        &self,
        request: &Request,
        timeout: Option<Duration>,
    ) -> Result<Answer, AttemptError> {
        let response = match &request.payload {
            Payload::Nothing => self.exchange(request, (), timeout),
            Payload::Bytes(bytes) => self.exchange(request, bytes, timeout),
            Payload::Stream(open) => {
                let mut stream = open().map_err(|error| AttemptError::Final(error.into()))?;
                self.exchange(request, SendBody::from_reader(&mut stream), timeout)
            }
        }?;
        let status = response.status();
        let answer = Answer(response.into_body().into_reader());
        if status.is_success() {
            Ok(answer)
        } else {
            Err(self.refusal(status, &answer.text()?))
        }
    }

    /// Tells whether the service answers, be it only with a refusal.
    pub fn is_alive(&self) -> bool {
        let answer = self.send_within(&Request::get("server"), Some(PROBE_TIMEOUT));
        !matches!(answer, Err(AttemptError::Lost(..)))
    }

    fn exchange(
        &self,
        request: &Request,
        body: impl AsSendBody,
        timeout: Option<Duration>,
    ) -> Result<Response<Body>, AttemptError> {
        let query = request.query.join("&");
        let mut builder = ureq::http::Request::builder()
            .method(&request.method)
            .uri(format!("{}{PREFIX}/{}?{query}", self.url, request.path))
            .header("authorization", format!("Bearer {}", self.token));
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        if let Some(key) = self.owner_key.as_ref().filter(|_| request.shows_owner_key) {
            builder = builder.header(OWNER_KEY_HEADER, key);
            if let Some(file) = &request.source_file {
                builder = builder.header(SOURCE_FILE_HEADER, file);
            }
        }
        let built = builder.body(body).map_err(|_| {
            let failure = Failure::new("the server's address or the token cannot be used");
            AttemptError::Final(failure.help("the address must be like http://host:7420"))
        })?;
        let configured = self.agent.configure_request(built).timeout_global(timeout);
        self.agent.run(configured.build()).map_err(|error| {
            let message = format!("the server at {} does not answer: {error}", self.url);
            AttemptError::Lost(kind_of_loss(&error), Failure::new(message))
        })
    }

    fn refusal(&self, status: StatusCode, body: &str) -> AttemptError {
        let Ok(problem) = serde_json::from_str::<Problem>(body) else {
            let message = format!("{} answers {status}, but not as ranksweep does", self.url);
            // With a server error, a proxy says that the service behind it is away.
            return if status.is_server_error() {
                AttemptError::Lost(Loss::Unreachable, Failure::new(message))
            } else {
                AttemptError::Final(Failure::new(message))
            };
        };
        let failure = Failure::from(problem.into_diagnostic());
        match status {
            StatusCode::NOT_FOUND => AttemptError::NotFound(failure),
            StatusCode::SERVICE_UNAVAILABLE => {
                AttemptError::Lost(Loss::Stopping, failure.not_the_input())
            }
            _ if status.is_server_error() => AttemptError::Final(failure.not_the_input()),
            _ => AttemptError::Final(failure),
        }
    }
}

fn kind_of_loss(error: &ureq::Error) -> Loss {
    const BREAKS: [ErrorKind; 4] = [
        ErrorKind::UnexpectedEof,
        ErrorKind::ConnectionReset,
        ErrorKind::ConnectionAborted,
        ErrorKind::BrokenPipe,
    ];
    match error {
        ureq::Error::Io(error) if BREAKS.contains(&error.kind()) => Loss::BrokenOff,
        _ => Loss::Unreachable,
    }
}

fn is_loopback(url: &str) -> bool {
    let uri = url.parse::<Uri>().unwrap_or_default();
    let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
