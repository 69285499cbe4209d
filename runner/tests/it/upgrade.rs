//! Work in progress ends with the binaries that it began with.

use serde_json::json;

use crate::support::*;

fn kernel_launches(count: u32) -> String {
    format!("{POISSON}ranks = 1\n[run]\nlaunches = {count}\n")
}

fn with_worker(release: &str) -> App {
    let app = App::new();
    app.install_worker(release);
    app.settings(&format!("[launchers.local]\nworker = '$HERE/{WORKER}'"));
    app
}

#[test]
fn under_a_running_service_the_old_worker_finishes_and_a_rerun_takes_the_new() {
    let app = with_worker("old");
    let server = app.serve();
    let running = server.submit(&kernel_launches(2));
    let queued = server.submit(&kernel_launches(1));
    let cancelled = server.submit(&kernel_launches(1));
    server.act(cancelled, "cancel");
    app.wait_for_starts(1);
    app.install_worker("new");
    app.write("go", "");

    let report = server.ends(running, "passed");
    server.ends(queued, "passed");
    assert_eq!(report["points"][0]["launches"], 2);
    app.assert_one_installed_worker(&report);
    // The launch during which the worker was replaced is repeated, as its ranks could have differed.
    assert_eq!(app.read("started"), "old\n".repeat(4));
    assert_eq!(app.entries_in("data/spool"), 0);

    app.write("started", "");
    let rerun = server.act(queued, "rerun")["id"].as_i64().unwrap();
    server.ends(rerun, "passed");
    assert_eq!(app.read("started"), "new\n");
}

#[test]
fn across_a_restart_the_old_worker_finishes_though_the_new_one_is_useless() {
    let app = App::new();
    let server = app.install_and_serve();
    let ahead = server.submit(&study("waiter", "", 1));
    let id = server.submit(&kernel_launches(2));
    app.wait_for_starts(1);
    app.install_incompatible_release();
    drop(server);

    app.write("go", "");
    let server = app.serve();
    server.ends(ahead, "passed");
    let report = server.ends(id, "passed");
    assert_eq!(report["points"][0]["launches"], 2);
    assert_eq!(
        report["provenances"][0]["binary"],
        app.path(WORKER).to_str().unwrap()
    );
    assert_eq!(app.entries_in("data/spool"), 0);
}

#[test]
fn without_its_copy_an_experiment_fails_rather_than_mix_two_workers() {
    let app = with_worker("old");
    let server = app.serve();
    let id = server.submit(&kernel_launches(1));
    app.wait_for_starts(1);
    std::fs::remove_dir_all(app.path("data/spool")).unwrap();
    app.install_worker("new");
    app.write("go", "");
    has(
        &server.ends(id, "failed")["points"][0]["error"],
        "there is no copy here",
    );
    assert_eq!(app.read("started"), "old\n");
}

/// A job of format 2 runs whatever worker is installed, so one that spans an upgrade runs two.
#[test]
fn what_an_older_release_measured_with_two_workers_is_measured_again() {
    let app = with_worker("today");
    app.write("go", "");
    app.run(&kernel_launches(2), 0);
    let as_format_2_left_it = "
        DELETE FROM definitions;
        INSERT INTO provenances (id, entries)
        SELECT 99, json_set(entries, '$.binary_sha256', 'replaced') FROM provenances;
        UPDATE launches SET provenance = 99 WHERE round = 0;
        UPDATE binaries SET sha256 = 'replaced';
        UPDATE experiments SET state = 'running', finished_at = NULL RETURNING state";
    app.sql("data/ranksweep.db", as_format_2_left_it);

    let server = app.serve();
    let report = server.ends(1, "passed");
    has(&report["notes"], "started over");
    assert_eq!(column(&report["points"], "/launches"), json!([2]));
    assert_eq!(server.get("/experiments/1")["progress"]["passed"], 2);
    assert_eq!(app.read("started"), "today\n".repeat(4));
    server.act(1, "rerun");
    assert_eq!(server.ends(2, "passed")["notes"], json!([]));
}

#[test]
fn requests_with_one_key_leave_no_copy_of_the_worker_behind() {
    let app = with_worker("today");
    app.write("go", "");
    let server = app.serve();
    let key = [("idempotency-key", "same")];
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                let (status, _) = server.send("POST /experiments", &key, &kernel_launches(1));
                assert_eq!(status, 201);
            });
        }
    });
    server.ends(1, "passed");
    assert_eq!(app.entries_in("data/spool"), 0);
}
