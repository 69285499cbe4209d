//! Working where daemons are forbidden: `run --detach`, and `push` to a shared service.

use std::os::unix::process::CommandExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::{Value, json};

use crate::support::*;

fn push(app: &App, server: &Server, arguments: &str) -> Ran {
    let mut command = app.command(&format!("push {arguments} --to {}", server.url));
    command.env("RANKSWEEP_PUSH_TOKEN", &server.token);
    command.output().unwrap().into()
}

fn machine_names(server: &Server) -> Value {
    column(&server.get("/machines"), "/name")
}

/// The processes that `run --detach` has left for this folder.
fn detached_processes(app: &App) -> usize {
    let folder = format!("RANKSWEEP_DATA={}\0", app.path("data").display());
    let is_detached = |process: &std::fs::DirEntry| {
        let read = |name| std::fs::read_to_string(process.path().join(name)).unwrap_or_default();
        read("cmdline").contains("\0detached\0") && read("environ").contains(&folder)
    };
    let processes = std::fs::read_dir("/proc").unwrap().flatten();
    processes.filter(is_detached).count()
}

#[test]
fn a_detached_run_outlives_its_terminal_and_ends_with_its_experiment() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 2));
    let mut command = app.command("run study.toml --detach -o report.json");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let child = command.process_group(0).spawn().unwrap();
    let group = Pid::from_child(&child);
    // This returns only once nothing holds the command's output open any more.
    let ran = Ran::from(child.wait_with_output().unwrap());
    assert_eq!(ran.exits(0).out, "1\n");
    assert!(kill_process_group(group, Signal::HUP).is_err());

    app.wait_for_starts(1);
    assert_eq!(app.json("show 1")["state"], "running");
    let second = app.on("run --detach --json", study("clock", "", 1));
    assert_eq!(second.exits(0).json()["id"], 2);
    assert_eq!(detached_processes(&app), 2);

    app.write("go", "");
    eventually("both end", || (detached_processes(&app) == 0).then_some(()));
    let experiments = &app.json("list")["experiments"];
    assert_eq!(column(experiments, "/state"), json!(["passed", "passed"]));
    let report: Value = serde_json::from_str(&app.read("report.json")).unwrap();
    assert_eq!(report["points"][0]["launches"], 2);
    has(
        app.read("data/detached.log"),
        "Experiment 1 has ended: passed",
    );
}

#[test]
fn a_detached_run_refuses_bad_input_at_once_and_ends_when_cancelled() {
    let app = App::new();
    app.on("run --detach", study("nothing", "", 1))
        .refuses("nothing");
    app.on("run --detach --format csv", study("clock", "", 1))
        .refuses("add -o FILE");
    assert_eq!(app.json("list")["experiments"], json!([]));

    app.on("run --detach", study("waiter", "", 1)).exits(0);
    app.wait_for_starts(1);
    app.cli("cancel 1").exits(0);
    eventually("it ends", || (detached_processes(&app) == 0).then_some(()));
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_push_adds_once_on_a_machine_of_its_own_and_takes_no_secret_along() {
    let (app, shared) = (App::new(), App::new());
    let server = shared.serve();
    server.ends(server.submit(&study("clock", "", 1)), "passed");
    app.settings("[launchers.local]\nenv.LICENCE = 'hunter2'");
    let report = app.run(&study("clock", "", 2), 0);

    let answers = [(); 2].map(|()| push(&app, &server, "1 --json").exits(0).json());
    assert_eq!(answers[0], json!({"id": 2, "experiments": 1, "skipped": 0}));
    assert_eq!(answers[1], json!({"id": 2, "experiments": 0, "skipped": 1}));
    let copy = server.get("/experiments/2/report");
    assert_eq!(copy["points"][0]["metrics"], report["points"][0]["metrics"]);
    let host = rustix::system::uname();
    let series = &server.get("/series")["series"];
    assert_eq!(
        column(series, "/machine"),
        json!(["local", host.nodename().to_str().unwrap()])
    );
    shared.cli("backup copy.db").exits(0);
    let stored = std::fs::read(shared.path("copy.db")).unwrap();
    assert!(!String::from_utf8_lossy(&stored).contains("hunter2"));
    shared.cli("rerun 2").refuses("imported");

    // A copy that was pruned is still the same experiment.
    shared.cli("prune --older-than 0s").exits(0);
    has(push(&app, &server, "1").exits(0).out, "already");
    app.cli("exclude 1 --reason noisy").exits(0);
    has(push(&app, &server, "1").exits(0).err, "excluded");
}

#[test]
fn the_option_machine_takes_effect_or_is_refused() {
    let (app, shared) = (App::new(), App::new());
    let server = shared.serve();
    app.settings("[launchers.other]\nmachine = 'alps'");
    let variants = "[variants]\na.launcher = 'local'\nb.launcher = 'other'";
    app.run(&(study("clock", "", 1) + variants), 0);

    push(&app, &server, "1 --machine local").refuses("would mix");
    push(&app, &server, "1 --machine alps").refuses("would mix");
    push(&app, &server, "1 --machine desk").exits(0);
    assert_eq!(machine_names(&server), json!(["alps", "desk"]));
    push(&app, &server, "1 --machine lap").refuses("cannot take effect");
    shared.cli("machines rename desk table").exits(0);
    push(&app, &server, "1 --machine desk").exits(0);
    assert_eq!(machine_names(&server), json!(["alps", "table"]));
}

#[test]
fn a_push_tells_of_what_is_unfinished_read_again_or_without_its_baseline() {
    let (app, shared) = (App::new(), App::new());
    let server = shared.serve();
    app.run(&study("clock", "", 2), 0);
    let compared = study("clock", "", 2) + "[compare]\nagainst = { experiment = 1 }";
    let report = app.run(&compared, 0);
    app.on("submit", study("waiter", "", 1)).exits(0);

    push(&app, &server, "3").refuses("experiment 3 is queued");
    push(&app, &server, "4").refuses("4");
    app.cli(&format!("push 1 --to {}", server.url))
        .refuses("RANKSWEEP_PUSH_TOKEN");
    assert_eq!(server.get("/experiments")["experiments"], json!([]));

    has(
        push(&app, &server, "2").exits(0).err,
        "baseline is not there",
    );
    let copy = server.get("/experiments/1/report");
    assert_eq!(
        copy["comparisons"][0]["ratio"],
        report["comparisons"][0]["ratio"]
    );
    assert!(!copy["comparisons"][0]["ratio"].is_null());

    push(&app, &server, "1").exits(0);
    let settings = app.read("data/ranksweep.toml");
    app.write(
        "data/ranksweep.toml",
        settings.replace(r"time=(\S+)", r"time=(\d)"),
    );
    app.cli("reread 1").exits(0);
    push(&app, &server, "1").refuses("ranksweep delete 2");
    shared.cli("delete 2").exits(0);
    let id = push(&app, &server, "1 --json").exits(0).json()["id"].take();
    assert_eq!(
        server.get(&format!("/experiments/{id}/report"))["points"][0]["metrics"],
        app.json("show 1")["points"][0]["metrics"]
    );
}

#[test]
fn one_experiment_is_exported_as_an_archive_by_the_name_of_the_file() {
    let (app, other) = (App::new(), App::new());
    for _ in 0..2 {
        app.run(&study("clock", "", 1), 0);
    }
    app.cli("notes add private").exits(0);
    app.cli("export 2 -o one.jsonl").exits(0);
    other.write("one.jsonl", app.read("one.jsonl"));
    assert_eq!(other.json("import one.jsonl")["experiments"], 1);
    assert_eq!(other.json("show 1")["points"], app.json("show 2")["points"]);
    assert_eq!(other.json("notes"), json!([]));
    app.cli("export 3 -o none.jsonl").refuses("3");
    assert!(!app.path("none.jsonl").exists());
}
