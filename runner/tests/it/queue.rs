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
fn an_experiment_says_which_one_it_waits_behind() {
    let app = App::new();
    let body = r#"until rm "$HERE/ticket" 2>/dev/null; do sleep 0.02; done; echo time=1"#;
    app.program("ticketed", body, "");
    let server = app.serve();
    let overtaken = server.submit(&study("ticketed", "", 3));
    app.write("ticket", "");
    let running = server.until(overtaken, "it has a result", |experiment| {
        experiment["progress"]["passed"] == 1
    });
    assert!(running["waiting"].is_null() && running["progress"]["seconds_left"].is_f64());

    let urgent = server.submit(&format!("priority = 1\n{}", study("waiter", "", 1)));
    app.write("ticket", "");
    app.wait_for_starts(1);
    let never_started = server.submit(&study("clock", "", 1));
    let reason = format!("it is behind experiment {urgent}, which is using the machine `local`");
    for id in [overtaken, never_started] {
        server.waits_because(id, &reason);
        let experiment = server.get(&format!("/experiments/{id}"));
        assert_eq!(experiment["state"], "queued");
        assert!(experiment["progress"]["seconds_left"].is_null());
    }
    let running = server.get("/experiments?state=running");
    assert_eq!(column(&running["experiments"], "/id"), json!([urgent]));
    assert_eq!(app.cli("list").out.matches(&reason).count(), 2);
    has(app.cli(&format!("show {overtaken}")).err, &reason);

    app.write("go", "");
    server.until(overtaken, "it runs again", |experiment| {
        experiment["state"] == "running" && experiment["waiting"].is_null()
    });
}

#[test]
fn launchers_for_this_host_take_turns_whatever_they_call_it() {
    let app = App::new();
    app.settings("[launchers.local]\nmachine = 'laptop'");
    app.settings("[launchers.renamed]\nmachine = 'other'");
    app.settings("[launchers.listed]\nhosts = ['localhost:1']");
    let server = app.serve();
    server.submit(&study("waiter", "", 1));
    app.wait_for_starts(1);
    let rival = "serve --listen 127.0.0.1:0 --data rival --config data/ranksweep.toml";
    let rival = Server::start(app.command(rival));
    for launcher in ["renamed", "listed"] {
        let source = study("clock", "", 1) + &format!("launcher = '{launcher}'");
        let id = server.submit(&source);
        server.waits_because(id, "experiment 1, which is using the machine `laptop`");
        let id = rival.submit(&source);
        let blocked = rival.until(id, "it waits or ends", |experiment| {
            experiment["waiting"].is_string() || experiment["finished_at"].is_string()
        });
        has(&blocked["waiting"], "another ranksweep");
        rival.act(id, "cancel");
    }
    app.write("go", "");
    server.ends(3, "passed");
}

#[test]
fn adaptive_rounds_keep_a_noisy_baseline_interleaved_with_its_candidate() {
    let app = App::new();
    let body = r#"echo "$1" >>"$HERE/order"; echo time=$(( $1 * $(wc -l <"$HERE/order") + 1 ))"#;
    app.program("uneven", body, "args = ['{noise}']\nparams.noise = 0");
    let source = "[sweep]\nkernel = 'uneven'\nranks = 1\nnoise = [1, 0]\n\
        [run]\nlaunches = { min = 6, max = 8, precision = '1%' }\n\
        [compare]\nbaseline = { noise = 1 }";
    let report = app.run(source, 0);
    assert_eq!(column(&report["points"], "/launches"), json!([8, 8]));
    let order = app.read("order");
    let order: Vec<&str> = order.lines().collect();
    assert!(
        order.chunks(2).all(|round| round[0] != round[1]),
        "{order:?}"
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

#[test]
fn a_resumed_experiment_takes_its_turn_back_after_the_launch_under_way() {
    let app = App::new();
    let body = r#"echo "$1" >>"$HERE/order"
        until rm "$HERE/ticket" 2>/dev/null; do sleep 0.02; done; echo time=1"#;
    app.program("ticketed", body, "args = ['{n}']\nparams.n = 0");
    let has_started = |count: usize| {
        eventually("a launch starts", || {
            (app.read("order").lines().count() == count).then_some(())
        })
    };
    let let_next_start = |count: usize| {
        app.write("ticket", "");
        has_started(count);
    };
    let server = app.serve();
    let older = server.submit(&study("ticketed", "n = 1", 2));
    let newer = server.submit(&study("ticketed", "n = 2", 3));
    has_started(1);
    server.act(older, "pause");
    let_next_start(2);
    let_next_start(3);
    server.act(older, "resume");
    let_next_start(4);
    server.waits_because(newer, &format!("it is behind experiment {older}"));
    let_next_start(5);
    app.write("ticket", "");
    server.ends(newer, "passed");
    assert_eq!(app.read("order"), "1\n2\n2\n1\n2\n");
}
