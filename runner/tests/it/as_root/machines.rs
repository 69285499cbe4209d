//! Work on this host beside work on others, and points that are pinned to a host.

use serde_json::json;

use super::Rig;
use crate::support::*;

const HOSTS: &str = "hosts = ['a:1', 'b:1']";

/// The launcher `other` has two hosts, neither of which is this one.
fn with_other_hosts() -> (App, Rig) {
    let app = App::new();
    app.settings(&format!(
        "[launchers.other]\nmpirun = '$HERE/rig/mpirun'\n{HOSTS}"
    ));
    let rig = Rig::start(&app, "test-hosts");
    (app, rig)
}

#[test]
fn machines_work_at_the_same_time() {
    let (app, _rig) = with_other_hosts();
    let server = app.serve();
    let ids = [
        server.submit(&study("waiter", "", 1)),
        server.submit(&(study("waiter", "", 1) + "launcher = 'other'")),
    ];
    app.wait_for_starts(2);
    app.write("go", "");
    assert_eq!(
        ids.map(|id| server.ends(id, "passed")["points"][0]["machine"].clone()),
        ["local", "other"]
    );
}

#[test]
fn analysis_waits_for_a_launch_on_this_host_whatever_that_is_called() {
    let (app, _rig) = with_other_hosts();
    app.settings("[launchers.local]\nmachine = 'laptop'");
    let server = app.serve();
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let remote = server.submit(&(study("clock", "", 1) + "launcher = 'other'"));
    server.waits_because(remote, "experiment 1, which is using the machine `laptop`");
    let experiment = server.get(&format!("/experiments/{remote}"));
    assert_eq!(experiment["progress"]["passed"], 1);
    assert!(experiment["finished_at"].is_null());
    app.write("go", "");
    server.ends(remote, "passed");
}

#[test]
fn a_point_runs_on_its_host_or_is_refused_once_that_is_off_the_list() {
    let (app, _rig) = with_other_hosts();
    let body = r#""$HERE/waiter" >/dev/null; echo "time=$(hostname | tr ab 12)""#;
    app.program("located", body, "");
    let mut server = app.serve();
    let source = study("located", "each = 'node'", 2) + "launcher = 'other'";
    let id = server.submit(&source);
    app.wait_for_starts(1);
    server.stop();

    let settings = app.read("data/ranksweep.toml");
    let without_b = settings.replace(HOSTS, "hosts = ['a:1']");
    app.write("data/ranksweep.toml", without_b);
    app.write("go", "");
    app.cli(&format!("resume {id}")).exits(0);
    let points = &app.json(&format!("show {id}"))["points"];
    assert_eq!(column(points, "/pinned"), json!([["a"], ["b"]]));
    assert_eq!(
        column(points, "/metrics/time/values"),
        json!([[1.0, 1.0], [2.0, 2.0]])
    );
    app.cli(&format!("rerun {id}"))
        .refuses("can no longer use the host `b`");
}
