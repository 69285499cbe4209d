//! The API's own rules: tokens, bodies, problems and events.

use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn curl_submits_a_file_as_typed() {
    let app = App::new();
    let server = app.serve();
    let advert: Value = serde_json::from_str(&app.read("data/server.json")).unwrap();
    assert_eq!(
        (&advert["url"], &advert["token"]),
        (&json!(server.url), &json!(server.token))
    );
    assert_eq!(
        app.path("data/server.json")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );

    app.write("study.toml", format!("{POISSON}[run]\nlaunches = 1"));
    let (header, url) = (
        format!("Authorization: Bearer {}", server.token),
        format!("{}/api/v1/experiments", server.url),
    );
    let curl = app
        .process("curl")
        .args([
            "-sS",
            "--noproxy",
            "*",
            "-H",
            &header,
            "--data-binary",
            "@study.toml",
            &url,
        ])
        .output();
    assert_eq!(Ran::from(curl.unwrap()).json()["id"], 1);
    server.ends(1, "passed");
    server.ends(
        server.submit(r#"{"sweep": {"kernel": "clock", "ranks": 1}, "run": {"launches": 1}}"#),
        "passed",
    );
}

#[test]
fn every_route_needs_a_token_and_the_read_only_one_changes_nothing() {
    let app = App::new();
    let server = app.serve();
    let (document, reader) = (
        server.get("/openapi.json"),
        format!("Bearer {}", server.read_token),
    );
    let mut walked = 0;
    for (path, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let line = format!(
                "{} {}",
                method.to_uppercase(),
                path.replace("{id}", "1").replace("{name}", "rma")
            );
            for token in ["", "Bearer ", "Bearer wrong"] {
                assert_eq!(
                    server.send(&line, &[("authorization", token)], "").0,
                    401,
                    "{line}"
                );
            }
            if path != "/events" {
                let status = server.send(&line, &[("authorization", &reader)], "").0;
                // A kept file can hold any secret of its launch.
                let is_open_get = method == "get" && path != "/files/{id}";
                let reads = is_open_get || ["/check", "/edit"].contains(&&**path);
                assert!(
                    if reads {
                        status < 500 && status != 401 && status != 403
                    } else {
                        status == 403
                    },
                    "{line}: {status}"
                );
            }
            walked += 1;
        }
    }
    assert!(walked > 40);
    assert_eq!(
        server
            .send("GET /experiments", &[("host", "elsewhere.example")], "")
            .0,
        403
    );
    app.settings("[server]\nallowed_hosts = ['elsewhere.example']");
    assert_eq!(
        server
            .send("GET /experiments", &[("host", "elsewhere.example")], "")
            .0,
        200
    );
}

#[test]
fn errors_are_problem_documents() {
    let app = App::new();
    let server = app.serve();
    let problem = |line: &str, body: &str, status: u16| {
        let (found, text) = server.send(line, &[], body);
        let problem: Value = serde_json::from_str(&text).unwrap();
        assert_eq!(
            (found, &problem["status"]),
            (status, &json!(status)),
            "{line}: {text}"
        );
        problem
    };
    let placed = problem(
        "POST /experiments",
        "[sweep]\nkernel = 'rma'\n  cuont = 1",
        422,
    );
    assert_eq!([&placed["line"], &placed["column"]], [3, 3]);
    has(
        &problem("POST /experiments", &"#".repeat((1 << 20) + 1), 413)["detail"],
        "1 MiB",
    );
    problem("GET /experiments/7", "", 404);
    problem("GET /experiments/seven", "", 400);
    problem("GET /nothing", "", 404);
    problem("PUT /experiments", "", 405);
}

#[test]
fn an_idempotency_key_gives_one_experiment_also_after_a_restart() {
    let (app, source, key) = (
        App::new(),
        study("clock", "", 1),
        [("idempotency-key", "build-7")],
    );
    for _ in 0..2 {
        let (status, body) = app.serve().send("POST /experiments", &key, &source);
        assert_eq!(
            (status, &serde_json::from_str::<Value>(&body).unwrap()["id"]),
            (201, &json!(1))
        );
    }
    assert_eq!(
        app.serve()
            .send("POST /experiments", &key, &study("clock", "", 2))
            .0,
        422
    );
}

#[test]
fn events_say_what_has_changed() {
    let app = App::new();
    let server = app.serve();
    let request = ureq::get(format!("{}/api/v1/events", server.url))
        .header("authorization", format!("Bearer {}", server.read_token));
    let stream = request
        .config()
        .proxy(None)
        .build()
        .call()
        .unwrap()
        .into_body()
        .into_reader();
    let mut events = BufReader::new(stream)
        .lines()
        .map(Result::unwrap)
        .filter(|line| line.starts_with("data:"));
    has(events.next().unwrap(), r#"{"topic":"all"}"#);
    server.submit(&study("clock", "", 1));
    has(events.next().unwrap(), r#"{"topic":"experiment","id":1}"#);
}
