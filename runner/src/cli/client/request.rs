//! A request to the REST API, as a value that can be sent more than once.

use std::io::{self, Read};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use ureq::http::Method;

use crate::base::random::random_hex;
use crate::experiment::settings::SourceFile;

pub(super) enum Payload {
    Nothing,
    Bytes(Vec<u8>),
    /// Opens a body of any size at its start.
    Stream(Box<dyn Fn() -> io::Result<Box<dyn Read>>>),
}

/// A request that is sent again when its answer is lost, so doing it twice must do no harm.
pub struct Request {
    pub(super) method: Method,
    /// The path below the API's prefix.
    pub(super) path: String,
    /// Each as `name=value`, encoded.
    pub(super) query: Vec<String>,
    pub(super) headers: Vec<(&'static str, String)>,
    pub(super) payload: Payload,
    /// Where the experiment in its body came from, as the value of a header.
    pub(super) source_file: Option<String>,
    /// Whether it proves its access to the data folder, where it has that.
    pub(super) shows_owner_key: bool,
    /// Whether the server holds the answer back until something happens.
    pub(super) is_long_poll: bool,
    /// Whether it is no error if what it names does not exist.
    pub(super) may_find_nothing: bool,
}

impl Request {
    fn new(method: Method, path: impl Into<String>) -> Self {
        Self {
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
            payload: Payload::Nothing,
            source_file: None,
            shows_owner_key: false,
            is_long_poll: false,
            may_find_nothing: false,
        }
    }

    pub fn get(path: impl Into<String>) -> Self {
        Self::new(Method::GET, path)
    }

    pub fn post(path: impl Into<String>) -> Self {
        // An empty body has a length, which proxies demand of a POST.
        Self::new(Method::POST, path).bytes(Vec::new())
    }

    pub fn put(path: impl Into<String>) -> Self {
        Self::new(Method::PUT, path)
    }

    pub fn patch(path: impl Into<String>) -> Self {
        Self::new(Method::PATCH, path)
    }

    pub fn delete(path: impl Into<String>) -> Self {
        Self::new(Method::DELETE, path)
    }

    /// Adds a query parameter, unless its value is `None`.
    pub fn parameter(mut self, name: &str, value: impl Serialize) -> Self {
        let text = match json!(value) {
            Value::Null => return self,
            Value::String(text) => text,
            other => other.to_string(),
        };
        self.query.push(format!("{name}={}", segment(&text)));
        self
    }

    /// Adds each field of a struct as a query parameter.
    pub fn parameters(mut self, fields: &impl Serialize) -> Self {
        for (name, value) in json!(fields).as_object().into_iter().flatten() {
            self = self.parameter(name, value);
        }
        self
    }

    /// Asks for the answer only at the experiment's next `change`, or at its `end`.
    pub fn wait_for(mut self, event: &str) -> Self {
        self.is_long_poll = true;
        self.parameter("wait", event)
    }

    /// Adds a key by which the service knows a repeat, so that one experiment comes of it.
    pub fn only_once(self) -> Self {
        self.only_once_with(&random_hex::<16>())
    }

    /// As [`Self::only_once`], but with a key that a later command can give again.
    pub fn only_once_with(self, key: &str) -> Self {
        self.header("idempotency-key", key)
    }

    pub fn json(self, body: &impl Serialize) -> Self {
        self.header("content-type", "application/json")
            .bytes(json!(body).to_string().into())
    }

    /// Sets an experiment as the body. Only the process that owns a data folder is told its `file`.
    pub fn experiment(mut self, text: &str, file: &SourceFile) -> Self {
        self.source_file = Some(segment(&json!(file).to_string()));
        self.with_owner_key()
            .header("content-type", "application/toml")
            .bytes(text.into())
    }

    /// Proves to the process that owns a data folder that this command has access to that folder.
    pub fn with_owner_key(mut self) -> Self {
        self.shows_owner_key = true;
        self
    }

    pub fn bytes(mut self, body: Vec<u8>) -> Self {
        self.payload = Payload::Bytes(body);
        self
    }

    /// Sets a body that `open` gives anew for each attempt.
    pub fn stream(mut self, open: impl Fn() -> io::Result<Box<dyn Read>> + 'static) -> Self {
        self.payload = Payload::Stream(Box::new(open));
        self
    }

    fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// Encodes a name as one segment of a path.
pub fn segment(name: &str) -> String {
    utf8_percent_encode(name, NON_ALPHANUMERIC).to_string()
}
