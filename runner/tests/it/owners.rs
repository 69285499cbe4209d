//! Commands outlast the process that owns their folder, and never take its settings for their own.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

/// Starts a `run` that owns the folder until there is a file `go`.
fn first_run(app: &App) -> Background {
    app.write("first.toml", study("waiter", "", 1));
    let run = app.in_background("run first.toml");
    app.wait_for_starts(1);
    run
}

fn states(app: &App) -> Value {
    column(&app.json("list")["experiments"], "/state")
}

fn remote(app: &App, line: &str, url: &str, token: &str) -> Command {
    let mut command = app.command(&format!("{line} --server {url}"));
    command.env("RANKSWEEP_TOKEN", token);
    command
}

#[test]
fn a_second_run_carries_on_however_the_first_ends() {
    for signal in [None, Some(Signal::INT), Some(Signal::KILL)] {
        let app = App::new();
        let later = r#"until [ -e "$HERE/go-later" ]; do sleep 0.02; done; echo time=2"#;
        app.program("later", later, "");
        app.write("second.toml", study("later", "", 2));
        let first = first_run(&app);
        let mut second = app.in_background("run --json second.toml");
        second.says("Experiment 2");
        match signal {
            Some(signal) => first.signal(signal),
            None => app.write("go", ""),
        }
        first.finish();
        app.write("go-later", "");

        let ran = second.finish().exits(0);
        assert_eq!(
            ran.json()["points"][0]["metrics"]["time"]["values"],
            json!([2.0, 2.0])
        );
        assert!(!ran.err.contains("panicked"), "{}", ran.err);
        let first_state = if signal.is_some() {
            "running"
        } else {
            "passed"
        };
        assert_eq!(states(&app), json!(["passed", first_state]));
        assert_eq!(app.strays(), [""; 0]);
    }
}

#[test]
fn a_paused_experiment_stays_paused_under_the_next_owner() {
    let app = App::new();
    let first = first_run(&app);
    app.write("second.toml", study("clock", "", 1));
    let mut second = app.in_background("run second.toml");
    second.says("Experiment 2");
    app.cli("pause 2").exits(0);
    app.write("go", "");
    first.finish().exits(0);
    eventually("the second run owns the folder", || {
        let advert: Value = serde_json::from_str(&app.read("data/owner.lock")).ok()?;
        (advert["pid"] == second.pid() && advert["url"].is_string()).then_some(())
    });
    assert_eq!(states(&app), json!(["paused", "passed"]));

    // The owner is no server, so this waits for the end.
    assert_eq!(app.json("resume 2")["state"], "passed");
    second.finish().exits(0);
}

#[test]
fn waiting_goes_on_across_a_restart_of_the_server() {
    for is_killed in [false, true] {
        let app = App::new();
        let server = app.serve();
        app.write("study.toml", study("waiter", "", 1));
        let line = "submit --wait --json study.toml";
        let mut by_folder = app.in_background(line);
        by_folder.says("Experiment 1");
        let mut by_url = Background::start(remote(&app, line, &server.url, &server.token));
        by_url.says("Experiment 2");
        app.wait_for_starts(1);

        let address = server.url.replace("http://", "");
        if is_killed {
            server.kill();
        } else {
            drop(server);
        }
        let _server = Server::start(app.command(&format!("serve --listen {address}")));
        app.write("go", "");
        assert_eq!(by_folder.finish().exits(0).json()["id"], 1);
        assert_eq!(by_url.finish().exits(0).json()["id"], 2);
        assert_eq!(states(&app), json!(["passed", "passed"]));
    }
}

#[test]
fn a_command_stands_in_for_a_server_until_that_is_back() {
    let app = App::new();
    let server = app.serve();
    app.write("study.toml", study("waiter", "", 1));
    let waiting = app.in_background("submit --wait --json study.toml");
    app.wait_for_starts(1);
    drop(server);
    app.wait_for_starts(2);

    let server = app.serve();
    app.wait_for_starts(3);
    app.write("go", "");
    assert_eq!(waiting.finish().exits(0).json(), server.ends(1, "passed"));
    assert_eq!(app.strays(), [""; 0]);
}

/// Starts a proxy that passes all on, but only the first `bytes` of its first answer.
fn proxy_that_loses_an_answer(server: &Server, bytes: u64) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let address = server.url.replace("http://", "");
    std::thread::spawn(move || {
        for (index, client) in listener.incoming().enumerate() {
            let client = client.unwrap();
            let upstream = TcpStream::connect(&address).unwrap();
            let mut requests = client.try_clone().unwrap();
            let mut to_server = upstream.try_clone().unwrap();
            std::thread::spawn(move || std::io::copy(&mut requests, &mut to_server));
            if index == 0 {
                let mut start = Vec::new();
                (&upstream).take(bytes + 1).read_to_end(&mut start).unwrap();
                (&client).write_all(&start[..bytes as usize]).unwrap();
                client.shutdown(Shutdown::Both).unwrap();
            } else {
                std::thread::spawn(move || std::io::copy(&mut &upstream, &mut &client));
            }
        }
    });
    url
}

#[test]
fn a_request_whose_answer_is_lost_is_carried_out_once() {
    let app = App::new();
    let server = app.serve();
    let through_loss = |line: &str, bytes| {
        let url = proxy_that_loses_an_answer(&server, bytes);
        let output = remote(&app, line, &url, &server.token).output();
        Ran::from(output.unwrap()).exits(0).out
    };
    app.write("study.toml", study("clock", "", 1));
    assert_eq!(through_loss("submit study.toml", 0), "1\n");
    server.ends(1, "passed");
    assert_eq!(through_loss("rerun 1", 0), "2\n");
    server.ends(2, "passed");
    assert_eq!(states(&app), json!(["passed", "passed"]));

    through_loss("notes add once", 0);
    assert_eq!(column(&server.get("/notes"), "/text"), json!(["once"]));
    through_loss("delete 2", 0);
    assert_eq!(states(&app), json!(["passed"]));
    has(through_loss("machines rename local alps", 0), "alps");

    let archive = app.cli("export --all").exits(0).out;
    assert_eq!(through_loss("export --all", 1000), archive);
    through_loss("export --all -o all.jsonl", 1000);
    assert_eq!(app.read("all.jsonl"), archive);
    has(through_loss("import all.jsonl", 0), "1 were here already");
    through_loss("backup copy.db", 9000);
    assert_eq!(app.sql("copy.db", "PRAGMA integrity_check"), "ok");
    assert_eq!(
        app.path("copy.db").metadata().unwrap().mode() & 0o777,
        0o600
    );

    app.write(
        "times.json",
        r#"{"results": [{"command": "sort", "times": [1.0]}]}"#,
    );
    through_loss("import times.json --format hyperfine", 0);
    assert_eq!(states(&app), json!(["passed", "passed"]));
}

/// Writes `other.toml`, in which `clock` always takes 7 s.
fn other_settings(app: &App) {
    app.script("seven", "echo time=7");
    app.write(
        "other.toml",
        app.read("data/ranksweep.toml")
            .replace("/clock'", "/seven'"),
    );
    app.write("study.toml", study("clock", "", 1));
}

fn median(report: &Value) -> f64 {
    report["points"][0]["metrics"]["time"]["median"]
        .as_f64()
        .unwrap()
}

#[test]
fn a_run_with_other_settings_waits_for_the_folder() {
    let app = App::new();
    other_settings(&app);
    let first = first_run(&app);
    let mut other = app.in_background("run --json study.toml --config other.toml");
    other.says(&format!("(process {}) to finish", first.pid()));
    let mut same = app.in_background("run --json study.toml --config data/../data/ranksweep.toml");
    same.says("Experiment 2");
    has(
        app.cli("list --config other.toml").exits(0).err,
        "--config has no effect",
    );

    app.write("go", "");
    assert_eq!(median(&other.finish().exits(0).json()), 7.0);
    assert_eq!(median(&same.finish().exits(0).json()).round(), 1.0);
}

#[test]
fn a_run_without_config_does_not_take_that_of_another_run() {
    let app = App::new();
    other_settings(&app);
    app.write("first.toml", study("waiter", "", 1));
    let _first = app.in_background("run first.toml --config other.toml");
    app.wait_for_starts(1);
    let mut second = app.in_background("run --json study.toml");
    second.says("other.toml");
    app.write("go", "");
    assert_eq!(median(&second.finish().exits(0).json()).round(), 1.0);
}

#[test]
fn a_server_refuses_other_settings_and_lends_its_own() {
    let app = App::new();
    other_settings(&app);
    let _server = Server::start(app.command("serve --listen 127.0.0.1:0 --config other.toml"));
    for command in ["run", "submit", "check"] {
        app.cli(&format!(
            "{command} study.toml --config data/ranksweep.toml"
        ))
        .refuses("--config cannot take effect");
    }
    assert_eq!(median(&app.json("run study.toml")), 7.0);
    assert_eq!(median(&app.json("run study.toml --config other.toml")), 7.0);
}
