//! `ranksweep serve`, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use ureq::http::Request;

use super::{App, eventually};

pub struct Server {
    child: Child,
    pub url: String,
    pub token: String,
    pub read_token: String,
}

impl App {
    pub fn serve(&self) -> Server {
        let mut command = self.command("serve --listen 127.0.0.1:0");
        command.env("RANKSWEEP_LOG", "warn");
        Server::start(command)
    }
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let mut child = command
            .env_remove("JOURNAL_STREAM")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let [(url, token), (_, read_token)] = [(); 2].map(|()| {
            let line = lines.next().expect("it prints its links").unwrap();
            let (url, token) = line
                .split_once(' ')
                .unwrap()
                .1
                .split_once("/#token=")
                .unwrap();
            (url.to_owned(), token.to_owned())
        });
        Self {
            child,
            url,
            token,
            read_token,
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// `line` is a method and a path below the API. Gives the status and the body.
    pub fn send(&self, line: &str, headers: &[(&str, &str)], body: &str) -> (u16, String) {
        let (method, path) = line.split_once(' ').unwrap();
        let mut request = Request::builder()
            .method(method)
            .uri(format!("{}/api/v1{path}", self.url));
        if headers.iter().all(|header| header.0 != "authorization") {
            request = request.header("authorization", format!("Bearer {}", self.token));
        }
        let request = headers.iter().fold(request, |request, &(name, value)| {
            request.header(name, value)
        });
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .allow_non_standard_methods(true)
            .proxy(None);
        let mut response = ureq::Agent::from(config.build())
            .run(request.body(body).unwrap())
            .unwrap();
        (
            response.status().as_u16(),
            String::from_utf8_lossy(&response.body_mut().read_to_vec().unwrap()).into(),
        )
    }

    /// The answer to a request that must succeed, as JSON or else as text.
    #[track_caller]
    pub fn ask(&self, line: &str, body: &str) -> Value {
        let json = [("content-type", "application/json")];
        let (status, text) = self.send(line, if body.starts_with('{') { &json } else { &[] }, body);
        assert!(status < 300, "{line}: {status} {text}");
        serde_json::from_str(&text).unwrap_or(Value::String(text))
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.ask(&format!("GET {path}"), "")
    }

    #[track_caller]
    pub fn submit(&self, source: &str) -> i64 {
        self.ask("POST /experiments", source)["id"]
            .as_i64()
            .unwrap()
    }

    #[track_caller]
    pub fn act(&self, id: i64, verb: &str) -> Value {
        self.ask(&format!("POST /experiments/{id}/{verb}"), "")
    }

    /// The experiment, once `holds` is true of it.
    #[track_caller]
    pub fn until(&self, id: i64, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || {
            Some(self.get(&format!("/experiments/{id}"))).filter(&holds)
        })
    }

    /// Its report, once it has ended in `state`.
    #[track_caller]
    pub fn ends(&self, id: i64, state: &str) -> Value {
        self.until(id, "it ends", |experiment| {
            !experiment["finished_at"].is_null()
        });
        let report = self.get(&format!("/experiments/{id}/report"));
        assert_eq!(report["state"], state, "{}", report["answer"]);
        report
    }

    pub fn waits_because(&self, id: i64, reason: &str) {
        self.until(id, reason, |experiment| {
            experiment["waiting"].to_string().contains(reason)
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Gives its exit status.
    pub fn stop(&mut self) -> Option<i32> {
        if self.child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        }
        self.child.wait().unwrap().code()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stop();
    }
}
