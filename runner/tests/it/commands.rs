//! The everyday commands, on a data folder and on a server.

use serde_json::json;

use crate::support::*;

#[test]
fn every_starter_file_is_valid() {
    let app = App::new();
    let kernels = column(&app.json("kernels")["kernels"], "/name");
    assert_eq!(kernels.as_array().unwrap().len(), 9);
    for name in kernels.as_array().unwrap() {
        app.on("check", app.cli(&format!("init {name}")).exits(0).out).exits(0);
    }
    has(app.cli("kernels rma").out, "One of put, accumulate, get");
    app.cli("init poison2d").refuses("did you mean `poisson2d`?");
    has(app.cli("completions bash").out, "rerun");
    has(app.cli("schema").out, "tracking_rate");
    has(app.cli("doctor").exits(0).out, "Open MPI");
}

#[test]
fn experiments_are_listed_run_again_and_deleted() {
    let app = App::new();
    app.program(
        "flaky",
        r#"[ "$1" = 1 ] || [ -e "$HERE/mended" ] && echo time=1"#,
        "args = ['{n}']\nparams.n = 1",
    );
    app.on("run --label commit=1e10 --set n=[1,2]", study("flaky", "", 1)).exits(1);
    app.write("mended", "");
    assert_eq!(column(&app.json("rerun 1 --failed")["points"], "/params/n"), json!([2]));
    assert_eq!(column(&app.json("rerun 1")["points"], "/params/n"), json!([1, 2]));
    app.cli("rerun 2 --failed").refuses("no failed point");

    let ids = |filter: &str| column(&app.json(&format!("list {filter}"))["experiments"], "/id");
    assert_eq!(ids("--state failed --label commit=1e10 --search FLAK"), json!([1]));
    assert_eq!(ids("--before 3 --limit 1"), json!([2]));
    app.cli("delete 1 3").exits(0);
    assert_eq!(ids(""), json!([2]));
    assert_eq!(app.json("series")["series"].as_array().unwrap().len(), 1);
}

#[test]
fn commands_work_through_the_server_that_owns_the_folder_or_by_url() {
    let app = App::new();
    assert_eq!(app.on("submit", study("clock", "", 1)).exits(0).out, "1\n");
    let server = app.serve();
    server.ends(1, "passed");
    assert_eq!(app.run(&study("clock", "", 1), 0)["id"], 2);
    app.cli("serve --listen 127.0.0.1:0").refuses("serving this data folder already");

    let remote = |line: &str, token: &str| {
        let mut command = app.command(&format!("{line} --server {} --data elsewhere", server.url));
        Ran::from(command.env("RANKSWEEP_TOKEN", token).output().unwrap())
    };
    assert_eq!(remote("submit --wait --json study.toml", &server.token).exits(0).json()["id"], 3);
    remote("submit study.toml", &server.read_token).refuses("may only read");
    remote("list", "wrong").refuses("token");
    assert!(!app.path("elsewhere").exists());
}

#[test]
fn a_pipe_gets_no_colour_and_may_close_early() {
    let app = App::new();
    let ran = app.on("run", study("clock", "", 1)).exits(0);
    assert!(!(ran.out + &ran.err + &app.on("run", "[").err).contains('\x1b'));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(Ran::from(app.command("show 1").stdout(writer).output().unwrap()).exits(0).err, "");
}

#[test]
fn changes_reads_any_histories() {
    let app = App::new();
    let values: Vec<f64> = (0..60)
        .map(|run| if run < 35 { 1.0 } else { 1.3 } + f64::from(run * 7 % 5) / 300.0)
        .collect();
    let lines = format!(
        "\u{feff}{}\r\n\r\n{}",
        json!({"name": "step", "values": values}),
        json!({"name": "gap", "values": [1, null]})
    );
    let out = app.on("changes --json", lines).exits(0).out;
    let found: serde_json::Value =
        out.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap()).collect();
    assert_eq!(column(&found, "/changes"), json!([[35], []]));
    app.on("changes", "{\"name\": \"a\", \"values\": []}\n[").refuses("line 2");
}
