//! Builds that fail, hang, are cut short, or meet a launch.

use serde_json::json;

use super::{at, times};
use crate::support::*;

const WAITS: &str = r#"until [ -e "$HERE/go" ]; do sleep 0.02; done"#;

fn wait_for_builds(repo: &Repo, count: usize) {
    eventually("a build begins", || (repo.builds() >= count).then_some(()));
}

#[test]
fn a_build_that_fails_or_hangs_fails_only_its_points_with_its_log() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.commit("hook", "echo 'solver.c:3: error' >&2; exit 2");
    let variants = "[variants]\ngood.revision = 'main~1'\nbad.revision = 'main'";
    let report = app.run(&(study("solver", "", 2) + variants), 1);
    assert_eq!(times(&report), json!([1.0, null]));
    has(
        &report["points"][1]["error"],
        "`./build` exited with status 2",
    );
    has(app.cli("logs 1 --failed").out, "solver.c:3: error");
    assert_eq!(repo.builds(), 2);

    repo.commit("hook", "exit 0");
    has(
        &app.run(&at("main"), 1)["points"][0]["error"],
        "left no executable solver",
    );

    repo.commit("hook", WAITS);
    app.settings("timeout = '3s'");
    has(
        &app.run(&at("main"), 1)["points"][0]["error"],
        "timed out after",
    );
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_build_that_is_cancelled_or_loses_its_service_is_never_used() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    let half_made = "printf '#!/bin/sh\\necho time=9\\n' >solver; chmod +x solver";
    repo.commit("hook", &format!("{half_made}\n{WAITS}"));
    let server = app.serve();
    let id = server.submit(&at("main"));
    server.waits_because(id, "is being built");
    wait_for_builds(&repo, 1);
    server.act(id, "cancel");
    server.ends(id, "cancelled");
    assert_eq!(app.strays(), [""; 0]);

    let id = server.submit(&at("main"));
    wait_for_builds(&repo, 2);
    server.kill();
    let server = app.serve();
    wait_for_builds(&repo, 3);
    let scripts = app.strays().into_iter().filter(|line| line.contains("-O2"));
    assert!(
        scripts.count() <= 2,
        "only the new script and its child may be left"
    );
    app.write("go", "");
    assert_eq!(times(&server.ends(id, "passed")), json!([1.0]));
}

#[test]
fn a_build_waits_for_a_launch_on_its_host_and_the_terminal_tells_of_it() {
    let app = App::new();
    let repo = Repo::with_solver(&app, "");
    repo.commit_cost(1);
    repo.commit("hook", &WAITS.replace("/go", "/build-on"));
    app.write("waiter.toml", study("waiter", "", 1));
    let timed = app.in_background("run waiter.toml --data other --config data/ranksweep.toml");
    app.wait_for_starts(1);

    let server = app.serve();
    app.write("study.toml", at("main"));
    let mut building = app.in_background("run study.toml");
    eventually("it is queued", || {
        (server.send("GET /experiments/1", &[], "").0 == 200).then_some(())
    });
    server.waits_because(1, "waits until this host is free");
    assert_eq!(repo.builds(), 0);
    app.write("go", "");
    building.says("is being built");
    app.write("build-on", "");
    timed.finish().exits(0);
    building.finish().exits(0);
}
