//! What happens to a command's terminal: it is closed, the command is stopped, or nobody reads.

use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::*;

/// Gives a stream to which every write fails, as to a terminal that was closed.
fn closed_stream() -> Stdio {
    let (_, writer) = std::io::pipe().unwrap();
    writer.into()
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}

/// Gives a command for which SIGHUP is not ignored, whatever started the tests.
fn on_a_terminal(app: &App, line: &str) -> Command {
    let mut command = app.process("env");
    command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_ranksweep")]);
    command.args(line.split(' '));
    command
}

#[test]
fn a_closed_terminal_leaves_no_process_and_the_work_can_be_resumed() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 1));
    let lines = [
        ("run study.toml", 1),
        ("resume 1", 1),
        ("serve --listen 127.0.0.1:0", 0),
    ];
    for (index, (line, status)) in lines.into_iter().enumerate() {
        let mut command = on_a_terminal(&app, line);
        let mut child = command
            .stdout(closed_stream())
            .stderr(closed_stream())
            .spawn()
            .unwrap();
        app.wait_for_starts(index + 1);
        signal(child.id(), Signal::HUP);
        assert_eq!(child.wait().unwrap().code(), Some(status), "{line}");
        assert_eq!(app.strays(), [""; 0], "{line}");
    }
    app.write("go", "");
    assert_eq!(app.json("resume 1")["points"][0]["launches"], 1);
}

#[test]
fn the_quit_key_leaves_no_process() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 1));
    let run = app.in_background("run study.toml");
    app.wait_for_starts(1);
    run.signal(Signal::QUIT);
    run.finish().exits(1);
    assert_eq!(app.strays(), [""; 0]);
}

#[test]
fn a_closed_terminal_pauses_a_run_on_a_server_but_not_a_submission() {
    let app = App::new();
    let server = app.serve();
    app.write("study.toml", study("waiter", "", 2));
    for (id, line) in [(1, "run study.toml"), (2, "submit --wait study.toml")] {
        let mut command = Background::start(on_a_terminal(&app, line));
        command.says(&format!("Experiment {id}"));
        command.signal(Signal::HUP);
        has(
            command.finish().exits(1).err,
            &format!("ranksweep resume {id}"),
        );
    }
    app.write("go", "");
    server.ends(2, "passed");
    assert_eq!(server.get("/experiments/1")["state"], "paused");
}

#[test]
fn under_nohup_a_run_outlives_its_terminal() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 2));
    let mut command = app.process("nohup");
    command.args([
        env!("CARGO_BIN_EXE_ranksweep"),
        "run",
        "--json",
        "study.toml",
    ]);
    let run = Background::start(command);
    app.wait_for_starts(1);
    run.signal(Signal::HUP);
    app.write("go", "");
    assert_eq!(run.finish().exits(0).json()["points"][0]["launches"], 2);
}

#[test]
fn commands_name_the_stopped_owner_that_they_wait_for() {
    let app = App::new();
    app.write("study.toml", study("waiter", "", 1));
    let owner = app.in_background("run study.toml");
    app.wait_for_starts(1);
    let mut follower = app.in_background("run study.toml");
    follower.says("Experiment 2");
    owner.signal(Signal::STOP);

    let fix = format!("kill -CONT {}", owner.pid());
    let mut list = app.in_background("list --json");
    let mut serve = app.in_background("serve --listen 127.0.0.1:0");
    for command in [&mut list, &mut serve, &mut follower] {
        command.says(&fix);
    }
    serve.signal(Signal::TERM);
    serve.finish();
    follower.signal(Signal::INT);
    has(follower.finish().exits(1).err, "experiment 2 is not paused");

    owner.signal(Signal::CONT);
    assert_eq!(
        column(&list.finish().exits(0).json()["experiments"], "/id"),
        json!([2, 1])
    );
}

#[test]
fn a_command_names_the_silent_server_that_it_waits_for() {
    let app = App::new();
    let server = app.serve();
    signal(server.pid(), Signal::STOP);
    let mut command = app.command(&format!("list --server {}", server.url));
    command.env("RANKSWEEP_TOKEN", &server.token);
    let mut list = Background::start(command);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        list.says(&format!("Waiting for the server at {}", server.url));
    }));
    // A stopped server could not be ended.
    signal(server.pid(), Signal::CONT);
    outcome.unwrap();
    list.finish().exits(0);
}

#[test]
fn only_a_server_logs_unless_asked() {
    const LOGGED: &str = "an experiment was submitted";
    let app = App::new();
    assert_eq!(
        app.on("run", study("clock", "", 1)).exits(0).err,
        "Experiment 1: 1 launch\n"
    );
    let run_at = |level| {
        Ran::from(
            app.command("run study.toml")
                .env("RANKSWEEP_LOG", level)
                .output()
                .unwrap(),
        )
    };
    has(run_at("info").exits(0).err, LOGGED);
    run_at("loud").refuses("RANKSWEEP_LOG must be");

    let mut server = app.in_background("serve --listen 127.0.0.1:0");
    eventually("it serves", || {
        app.path("data/server.json").exists().then_some(())
    });
    app.cli("submit study.toml").exits(0);
    server.says(LOGGED);
}

#[test]
fn a_server_works_while_nobody_reads_its_log() {
    use std::io::Write;
    use std::os::unix::net::UnixStream;

    // A socket whose buffer is full, like the journal's when that has stalled.
    let (_reader, mut full) = UnixStream::pair().unwrap();
    full.set_nonblocking(true).unwrap();
    while full.write(b"x").is_ok() {}
    full.set_nonblocking(false).unwrap();

    for stderr in [std::os::fd::OwnedFd::from(full).into(), closed_stream()] {
        let app = App::new();
        let mut command = app.command("serve --listen 127.0.0.1:0");
        command.stderr(stderr);
        let mut server = Server::start(command);
        server.ends(server.submit(&study("clock", "", 2)), "passed");
        assert_eq!(server.stop(), Some(0));
    }
}
