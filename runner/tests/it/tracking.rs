//! Histories, alerts, webhooks and schedules.

use std::sync::{Arc, Mutex};

use axum::http::{HeaderMap, StatusCode};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::support::*;

/// A webhook's receiver, which turns its first call down.
struct Hook {
    calls: Arc<Mutex<Vec<(HeaderMap, String)>>>,
    _runtime: tokio::runtime::Runtime,
}

impl Hook {
    fn of(app: &App) -> Self {
        let (runtime, calls) = (
            tokio::runtime::Runtime::new().unwrap(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
            .unwrap();
        app.settings(&format!(
            "[webhooks.chat]\nurl = 'http://{}/'\nsecret = 'key'",
            listener.local_addr().unwrap()
        ));
        let seen = calls.clone();
        let take = move |headers: HeaderMap, body: String| async move {
            let mut calls = seen.lock().unwrap();
            calls.push((headers, body));
            if calls.len() == 1 {
                StatusCode::BAD_GATEWAY
            } else {
                StatusCode::OK
            }
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(take)).into_future());
        Self {
            calls,
            _runtime: runtime,
        }
    }
}

/// Twelve nightly runs of two points, then one at `level`.
fn nightly_then(app: &App, level: &str) -> Server {
    app.settings("[tracking]\nconfirm_every = '0.2s'");
    let server = app.serve();
    for night in 0..13 {
        app.write("level", if night < 12 { "1" } else { level });
        let source = format!(
            "name = 'night {night}'\nlabels.commit = 'c{night}'\n{}",
            study("nightly", "cost = [1, 2]", 1)
        );
        server.ends(server.submit(&source), "passed");
    }
    server
}

fn settled(server: &Server) -> Value {
    let is_quiet = || server.get("/experiments?state=active")["experiments"] == json!([]);
    let alerts = || server.get("/alerts")["alerts"].clone();
    eventually("the alert is settled", || {
        Some(alerts()).filter(|all| all[0]["state"] != "provisional" && is_quiet())
    })
}

#[test]
fn a_lasting_slowdown_gives_one_confirmed_alert_and_one_delivery() {
    let app = App::new();
    app.program(
        "nightly",
        r#"exec "$HERE/clock" "$1""#,
        "args = ['{cost}']\nparams.cost = 1.0",
    );
    let hook = Hook::of(&app);
    let server = nightly_then(&app, "1.3");
    let alerts = settled(&server);
    assert_eq!(
        (column(&alerts, "/state"), &alerts[0]["experiment"]),
        (json!(["confirmed"]), &json!(13))
    );
    assert_eq!(
        column(&alerts[0]["series"], "/change/direction"),
        json!(["slower", "slower"])
    );
    assert_eq!(
        alerts[0]["causes"],
        json!([{"name": "label commit", "baseline": "c11", "candidate": "c12"}])
    );

    server.ends(
        server.submit(&study("nightly", "cost = [1, 2]", 1)),
        "passed",
    );
    eventually("the outbox is empty", || {
        server
            .get("/metrics")
            .to_string()
            .contains(r#"webhook_calls{state=\"queued\"} 0"#)
            .then_some(())
    });
    assert_eq!(column(&settled(&server), "/id"), json!([1]));
    let calls = hook.calls.lock().unwrap();
    let [refused, (headers, body)] = &calls[..] else {
        panic!("{calls:?}")
    };
    assert_eq!(
        refused.0["x-ranksweep-delivery"],
        headers["x-ranksweep-delivery"]
    );
    let mac = Hmac::<sha2::Sha256>::new_from_slice(b"key")
        .unwrap()
        .chain_update(body)
        .finalize();
    assert_eq!(
        headers["x-ranksweep-signature"],
        format!("sha256={}", hex::encode(mac.into_bytes()))
    );
    has(
        &serde_json::from_str::<Value>(body).unwrap()["text"],
        "% slower",
    );

    assert_eq!(app.json("alerts acknowledge 1")["state"], "acknowledged");
    assert_eq!(app.json("alerts accept 1")["state"], "accepted");
    assert_eq!(app.json("alerts --state open")["alerts"], json!([]));
}

#[test]
fn one_slow_run_gives_neither() {
    let app = App::new();
    let once = r#"[ "$(cat "$HERE/level")" = 1 ] || mkdir "$HERE/slow$1" 2>/dev/null || echo 1 >"$HERE/level"; exec "$HERE/clock" "$1""#;
    app.program("nightly", once, "args = ['{cost}']\nparams.cost = 1.0");
    let hook = Hook::of(&app);
    let server = nightly_then(&app, "1.3");
    assert_eq!(column(&settled(&server), "/state"), json!(["dismissed"]));
    assert_eq!(hook.calls.lock().unwrap().len(), 0);
}

#[test]
fn a_check_that_starts_to_fail_is_an_alert_and_a_dead_webhook_holds_nothing_up() {
    let app = App::new();
    let dead = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    app.settings(&format!(
        "[webhooks.dead]\nurl = 'http://{}/'",
        dead.local_addr().unwrap()
    ));
    app.program(
        "solver",
        r#"echo time=1; [ -e "$HERE/broken" ] || echo PASSED"#,
        "expect = 'PASSED'",
    );
    let server = app.serve();
    server.ends(server.submit(&study("solver", "", 1)), "passed");
    app.write("broken", "");
    for _ in 0..2 {
        server.ends(server.submit(&study("solver", "", 1)), "failed");
    }
    let alerts = &server.get("/alerts")["alerts"];
    assert_eq!(
        (column(alerts, "/kind"), column(alerts, "/state")),
        (json!(["failure"]), json!(["confirmed"]))
    );
    drop(server);
    has(
        app.serve().get("/metrics"),
        r#"webhook_calls{state=\"queued\"} 1"#,
    );
}

#[test]
fn a_history_survives_new_names_and_parameters_and_never_mixes_units() {
    let app = App::new();
    let lengths = || {
        column(&app.json("series")["series"], "/recent")
            .as_array()
            .unwrap()
            .iter()
            .map(|all| all.as_array().unwrap().len())
            .collect::<Vec<_>>()
    };
    let edit = |old: &str, new: &str| {
        app.write(
            "data/ranksweep.toml",
            app.read("data/ranksweep.toml").replace(old, new),
        )
    };
    let run = |keys: &str| {
        app.on(&format!("run {keys}"), study("clock", "", 1))
            .exits(0)
    };
    run("--label commit=a");
    app.cli("machines rename local desk").exits(0);
    edit("params.cost", "params.added = 7\nparams.cost");
    run("--set name=renamed --label commit=a");
    run("--set track=false");
    assert_eq!(lengths(), [2]);

    app.settings("[launchers.local]\nmachine = 'laptop'");
    run("--label commit=b");
    assert_eq!(lengths(), [2, 1]);
    assert_eq!(
        column(&app.json("machines merge laptop desk"), "/name"),
        json!(["desk"])
    );
    edit("unit = 's'", "unit = 'ms'");
    run("");
    assert_eq!(lengths(), [3, 1]);
    assert_eq!(
        column(
            &app.json("history 1 --by commit")["observations"],
            "/labels/commit"
        ),
        json!(["a", "b"])
    );

    app.cli("exclude 2 --reason 'a backup ran'").exits(0);
    app.cli("notes add 'firmware upgraded' --machine desk --date 25.03.2026")
        .exits(0);
    let history = app.json("history 1");
    assert_eq!(
        column(&history["observations"], "/excluded"),
        json!([null, "a backup ran", null])
    );
    assert_eq!(history["notes"][0]["at"], "2026-03-25T00:00:00Z");
    app.cli("restore 2").exits(0);
    assert!(app.json("history 1")["observations"][1]["excluded"].is_null());
}

#[test]
fn a_schedule_recurs_and_makes_one_run_for_all_that_were_missed() {
    let app = App::new();
    let source = |cron: &str| {
        format!(
            "name = 'a/b'\nschedule = {{ cron = '{cron}', zone = 'Europe/Rome' }}\n{}",
            study("clock", "", 1)
        )
    };
    app.on("schedule add", source("0 25 * * *"))
        .refuses("study.toml:2");
    app.on("schedule add", source("0 3 1 1 *")).exits(0);
    app.on("schedule add", source("0 2 29 2 *")).exits(0);
    has(&app.json("schedule list")[0]["next_at"], "-02-29T01:00:00Z");
    app.sql(
        "data/ranksweep.db",
        "UPDATE schedules SET next_at = 0 RETURNING name",
    );

    let server = app.serve();
    eventually("it is submitted", || {
        server.get("/schedules")[0]["last_experiment"].as_i64()
    });
    server.ends(1, "passed");
    assert_eq!(
        column(&server.get("/experiments")["experiments"], "/origin"),
        json!(["schedule"])
    );
    assert_eq!(app.json("schedule pause a/b")["paused"], true);
    app.cli("schedule remove a/b").exits(0);
    assert_eq!(server.get("/schedules"), json!([]));
}

#[test]
fn a_changed_default_mixes_no_work_with_another() {
    let app = App::new();
    app.run(&study("clock", "", 1), 0);
    app.write(
        "data/ranksweep.toml",
        app.read("data/ranksweep.toml")
            .replace("cost = 1.0", "cost = 9.0"),
    );
    app.run(&study("clock", "", 1), 0);
    app.run(&study("clock", "cost = 1", 1), 0);
    let runs = |series: u32| {
        column(
            &app.json(&format!("history {series}"))["observations"],
            "/experiment",
        )
    };
    assert_eq!([runs(1), runs(3)], [json!([1, 3]), json!([2])]);
    assert_eq!(app.json("compare 1 2")["comparisons"], json!([]));
}

#[test]
fn series_that_differ_only_in_their_settings_have_different_labels() {
    let app = App::new();
    for settings in [
        "",
        "mca.btl = 'self'",
        "env.OMP_DYNAMIC = 'false'\nbind = 'none'",
    ] {
        app.run(&(study("clock", "", 1) + settings), 0);
    }
    assert_eq!(
        column(&app.json("series")["series"], "/label"),
        json!([
            "clock ranks=1",
            "clock ranks=1 mca.btl=self",
            "clock ranks=1 env.OMP_DYNAMIC=false bind=none"
        ])
    );
}
