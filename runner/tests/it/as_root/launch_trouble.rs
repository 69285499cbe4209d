//! Trouble in the middle of a launch that only root can stage.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::serve_with_small_disk;
use crate::support::*;

/// Serves with the spool on a disk of 8 MiB. It also gives a path on that disk.
fn serve_with_small_spool(app: &App) -> (Server, String) {
    app.settings("[launchers.local]\nspool = '$HERE/small/spool'");
    serve_with_small_disk(app, "")
}

#[test]
fn a_disk_that_fills_during_a_launch_is_waited_out() {
    let app = App::new();
    // On a full disk, the file ends after `time=1`, and the program does not notice.
    let body =
        r#"printf '%4089s\ntime=1' '' >out; "$HERE/waiter"; echo 25 >>out 2>/dev/null; true"#;
    let keys = "metrics.filed = { pattern = 'time=(\\S+)', file = 'out', better = 'lower' }";
    app.program("filed", body, keys);
    app.program(
        "verified",
        r#"exec "$HERE/waiter""#,
        "verify = 'grep time ranksweep.log'",
    );
    let (server, filler) = serve_with_small_spool(&app);

    for program in ["filed", "verified"] {
        app.write("started", "");
        let id = server.submit(&study(program, "", 1));
        app.wait_for_starts(1);
        std::fs::write(&filler, vec![1; 9 << 20]).unwrap_err();
        app.write("go", "");
        server.waits_because(id, "is full");
        std::fs::remove_file(&filler).unwrap();
        server.ends(id, "passed");
        assert_eq!(
            server.get(&format!("/experiments/{id}"))["progress"]["retries"],
            0
        );
        std::fs::remove_file(app.path("go")).unwrap();
    }
    let report = server.ends(1, "passed");
    assert_eq!(report["points"][0]["metrics"]["filed"]["median"], 125.0);
}

#[test]
fn a_program_that_fills_the_disk_by_itself_is_given_up() {
    let app = App::new();
    app.program("runaway", "exec cat /dev/zero >out", "");
    let (server, _) = serve_with_small_spool(&app);
    let report = server.ends(server.submit(&study("runaway", "", 1)), "failed");
    has(
        &report["points"][0]["error"],
        "after 3 retries: a disk was full",
    );
}

/// Traces a process, and so holds it at its exit until the standard input closes.
const HOLDER: &str = "
import ctypes, sys
SEIZE, TRACE_EXIT = 0x4206, 0x40
print(ctypes.CDLL(None).ptrace(SEIZE, int(sys.argv[1]), None, ctypes.c_void_p(TRACE_EXIT)), flush=True)
sys.stdin.read()
";

#[test]
fn a_rank_that_cannot_be_killed_does_not_hold_up_a_shutdown() {
    let app = App::new();
    let body = r#"echo $$ >"$HERE/pid"; echo >>"$HERE/started"; exec sleep 600"#;
    app.program("stuck", body, "");
    let mut server = app.serve();
    server.submit(&study("stuck", "", 1));
    app.wait_for_starts(1);
    let mut command = app.process("python3");
    command.args(["-c", HOLDER, app.read("pid").trim()]);
    let mut holder = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut answers = BufReader::new(holder.stdout.take().unwrap()).lines();
    assert_eq!(answers.next().unwrap().unwrap(), "0");

    assert_eq!(server.stop(), Some(0));
    assert_eq!(app.strays().len(), 1, "the rank has outlived the service");
    holder.wait().unwrap();
    eventually("the rank ends", || app.strays().is_empty().then_some(()));
}
