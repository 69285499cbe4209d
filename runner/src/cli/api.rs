//! Requests to the REST API.

use std::io::Read;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{Method, Request};
use ureq::{Agent, AsSendBody};

use super::Failure;
use crate::http::{PREFIX, Problem};

#[derive(Clone)]
pub struct Api {
    pub url: String,
    token: String,
    agent: Agent,
}

impl Api {
    pub fn new(url: &str, token: &str) -> Self {
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .timeout_connect(Some(Duration::from_secs(10)))
            .max_redirects(0);
        if ["//127.", "//localhost", "//[::1]"]
            .iter()
            .any(|host| url.contains(host))
        {
            config = config.proxy(None).accept_encoding("identity");
        }
        Self {
            url: url.trim_end_matches('/').into(),
            token: token.trim().into(),
            agent: config.build().into(),
        }
    }

    pub fn call(&self, method: Method, path: &str) -> Call<'_> {
        Call {
            api: self,
            method,
            path: path.into(),
            query: Vec::new(),
            headers: Vec::new(),
        }
    }

    pub fn get(&self, path: &str) -> Call<'_> {
        self.call(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> Call<'_> {
        self.call(Method::POST, path)
    }
}

/// A name as one segment of a path.
pub fn segment(name: &str) -> String {
    percent_encoding::utf8_percent_encode(name, percent_encoding::NON_ALPHANUMERIC).to_string()
}

pub struct Call<'a> {
    api: &'a Api,
    method: Method,
    path: String,
    query: Vec<String>,
    headers: Vec<(&'static str, String)>,
}

/// The body of a successful response.
pub struct Answer(pub ureq::BodyReader<'static>);

impl Call<'_> {
    /// Adds the fields of an object, apart from its nulls.
    pub fn query(mut self, fields: &impl Serialize) -> Self {
        for (name, value) in serde_json::json!(fields)
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            self.query.push(format!(
                "{name}={}",
                segment(
                    &value
                        .as_str()
                        .map_or_else(|| value.to_string(), String::from)
                )
            ));
        }
        self
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn send(self, body: impl AsSendBody) -> Result<Answer, Failure> {
        let Api { url, token, agent } = self.api;
        let request = Request::builder().method(self.method).uri(format!(
            "{url}{PREFIX}/{}?{}",
            self.path,
            self.query.join("&")
        ));
        let request = self.headers.into_iter().fold(
            request.header("authorization", format!("Bearer {token}")),
            |request, (name, value)| request.header(name, value),
        );
        let request = request.body(body).map_err(|_| Failure::new("the server's address or the token cannot be used: the address must be like http://host:7420"))?;
        let response = agent.run(request).map_err(|error| {
            Failure::unreachable(format!("the server at {url} does not answer: {error}"))
        })?;
        let (status, answer) = (
            response.status(),
            Answer(response.into_body().into_reader()),
        );
        if status.is_success() {
            return Ok(answer);
        }
        Err(match answer.json::<Problem>() {
            Ok(problem) if status.is_server_error() => Failure::from(problem.diagnostic()).fault(),
            Ok(problem) => problem.diagnostic().into(),
            Err(_) => Failure::unreachable(format!(
                "{url} answers {status}, which is not ranksweep speaking"
            )),
        })
    }

    pub fn send_json(self, body: &Value) -> Result<Answer, Failure> {
        self.header("content-type", "application/json")
            .send(body.to_string())
    }

    pub fn answer(self) -> Result<Answer, Failure> {
        if self.method == Method::POST {
            self.send("")
        } else {
            self.send(())
        }
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T, Failure> {
        self.answer()?.json()
    }
}

impl Answer {
    pub fn text(mut self) -> Result<String, Failure> {
        let mut text = String::new();
        self.0.read_to_string(&mut text).map_err(|error| {
            Failure::unreachable(format!("the server's answer broke off: {error}"))
        })?;
        Ok(text)
    }

    pub fn json<T: DeserializeOwned>(self) -> Result<T, Failure> {
        serde_json::from_str(&self.text()?).map_err(|error| {
            Failure::new(format!(
                "the server's answer cannot be read, so it may be another version: {error}"
            ))
            .fault()
        })
    }
}
