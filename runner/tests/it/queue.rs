//! Whose turn it is.

use serde_json::json;

use crate::support::*;

#[test]
fn a_short_experiment_overtakes_and_a_paused_one_waits() {
    let app = App::new();
    app.program(
        "note",
        r#"echo "$1" >>"$HERE/order"; echo time=1"#,
        "args = ['{n}']\nparams.n = 0",
    );
    let server = app.serve();
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let [paused, long, raised] =
        [1, 2, 3].map(|n| server.submit(&study("note", &format!("n = {n}"), 1)));
    server.submit(&format!("priority = 1\n{}", study("note", "n = 4", 1)));
    app.cli(&format!("priority {raised} 2")).exits(0);
    assert_eq!(server.act(paused, "pause")["state"], "paused");
    app.write("go", "");
    server.ends(long, "passed");
    assert_eq!(app.read("order"), "3\n4\n2\n");
    app.cli(&format!("resume {paused} --wait")).exits(0);
}

#[test]
fn machines_work_at_the_same_time() {
    let app = App::new();
    app.settings("[launchers.other]\nmachine = 'other'");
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
fn data_folders_of_one_user_take_turns_and_clear_what_a_killed_one_left() {
    let app = App::new();
    let (first, second) = (
        app.serve(),
        Server::start(
            app.command("serve --listen 127.0.0.1:0 --data second --config data/ranksweep.toml"),
        ),
    );
    first.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let id = second.submit(&study("clock", "", 1));
    second.waits_because(id, "another ranksweep");
    first.kill();
    second.ends(id, "passed");
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_cancel_keeps_the_launches_that_have_finished() {
    let app = App::new();
    app.program(
        "once",
        r#"[ -e "$HERE/ran" ] && exec "$HERE/waiter"; touch "$HERE/ran"; echo time=2"#,
        "",
    );
    let server = app.serve();
    let id = server.submit(&study("once", "", 3));
    app.wait_for_starts(1);
    assert_eq!(
        server.send(&format!("DELETE /experiments/{id}"), &[], "").0,
        409
    );
    assert_eq!(app.json(&format!("cancel {id}"))["state"], "cancelled");
    assert_eq!(
        server.ends(id, "cancelled")["points"][0]["metrics"]["time"]["values"],
        json!([2.0])
    );
    assert_eq!(
        column(&server.get("/experiments/1/launches")["launches"], "/state"),
        json!(["passed", "cancelled", "cancelled"])
    );
}
