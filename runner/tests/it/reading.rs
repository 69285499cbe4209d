//! A result comes from its own launch, and from all of that launch's output.

use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::*;

/// Prints 1.2 MB, so that what lies between two of these is cut from the stored log.
const FLOOD: &str = "seq -f 'step %050.0f' 21000";

fn metric(name: &str, keys: &str) -> String {
    format!("metrics.{name} = {{ pattern = 'time=(\\S+)', better = 'lower', {keys} }}\n")
}

fn value_of(report: &Value, metric: &str) -> Value {
    report["points"][0]["metrics"][metric]["median"].clone()
}

fn edit_settings(app: &App, before: &str, after: &str) {
    let settings = app.read("data/ranksweep.toml");
    has(&settings, before);
    app.write("data/ranksweep.toml", settings.replace(before, after));
}

/// Makes the stored evidence what format 2 held.
fn store_as_format_2(app: &App) {
    let strip = "UPDATE logs SET evidence = json_remove(evidence, '$.findings', '$.lasting_failure') RETURNING 'done'";
    app.sql("data/ranksweep.db", strip);
}

#[test]
fn the_middle_of_a_long_output_counts_in_each_stream_and_file() {
    let app = App::new();
    let text = format!("{FLOOD}; printf 'time=%s\\n' 5 1 9 4 3; echo CONVERGED; {FLOOD}");
    for (name, target, file) in [
        ("out", "&1", ""),
        ("err", "&2", ""),
        ("file", "f", "file = 'f'"),
    ] {
        let mut keys = "expect = 'CONVERGED'\n".to_owned();
        if !file.is_empty() {
            keys += "expect_file = 'f'\n";
        }
        for take in ["first", "min", "max", "median", "last"] {
            let own_keys = format!("take = '{take}', {file}");
            keys += &metric(take, own_keys.trim_end_matches([' ', ',']));
        }
        let other_output = if file.is_empty() { "" } else { "echo time=1" };
        app.program(name, &format!("({text}) >{target}; {other_output}"), &keys);
        let report = app.run(&study(name, "", 1), 0);
        let values = ["first", "min", "max", "median", "last"].map(|take| value_of(&report, take));
        assert_eq!(values, [5.0, 1.0, 9.0, 4.0, 3.0], "{name}");
    }
    let log = app.cli("logs 1").out;
    assert!(log.len() < 1_200_000 && !log.contains("CONVERGED"));
}

#[test]
fn verify_reads_the_whole_output_and_a_wildcard_does_not() {
    let app = App::new();
    let keys = "verify = ['sh', '-c', '! grep FAILED ranksweep.log']\nparams.word = 'PASSED'\n\
        args = ['{word}']\n";
    let body = format!("{FLOOD}; echo \"time=7 $1\"; {FLOOD}; echo time=2 >run.log");
    app.program(
        "solver",
        &body,
        &(keys.to_owned() + &metric("filed", "file = '*.log'")),
    );
    let report = app.run(&study("solver", "word = ['PASSED', 'FAILED']", 1), 1);
    assert_eq!(
        [value_of(&report, "time"), value_of(&report, "filed")],
        [7.0, 2.0]
    );
    has(
        &report["points"][1]["error"],
        "rejected the result: time=7 FAILED",
    );
}

#[test]
fn reread_keeps_what_the_whole_output_gave_and_says_when_it_has_less() {
    let app = App::new();
    let body = format!("echo time=999; {FLOOD}; echo time=7; {FLOOD}; echo took=4");
    app.program("solver", &body, "");
    app.run(&study("solver", "", 1), 0);
    has(app.cli("reread 1").exits(0).err, "less than the whole");
    assert_eq!(value_of(&app.json("show 1"), "time"), 7.0);

    edit_settings(&app, "time=(", "time= *(");
    has(app.cli("reread 1").err, "may be in what was cut");
    assert_eq!(value_of(&app.json("show 1"), "time"), 7.0);

    // The last match of this one is in the end that is stored.
    edit_settings(&app, "time= *(", "took=(");
    app.cli("reread 1").exits(0);
    let report = app.json("show 1");
    assert_eq!(value_of(&report, "time"), 4.0);
    assert_eq!(report["notes"].as_array().unwrap().len(), 1);

    edit_settings(&app, "took=(", "time=(");
    app.cli("reread 1").exits(0);
    assert_eq!(value_of(&app.json("show 1"), "time"), 7.0);
    store_as_format_2(&app);
    has(app.cli("reread 1").err, "may be in what was cut");
}

#[test]
fn reread_leaves_failures_that_are_not_in_the_output() {
    let app = App::new();
    app.program("rebuilt", r#"echo time=1; echo '#' >>"$HERE/rebuilt""#, "");
    app.program("rejected", "echo time=1", "verify = 'false'");
    app.program("crashed", "echo time=1; exit 3", "");
    let failures = [
        ("rebuilt", "changed while it ran"),
        ("rejected", "rejected the result"),
        ("crashed", "status 3"),
    ];
    for (program, _) in failures {
        app.run(&study(program, "", 1), 1);
    }
    for is_format_2 in [false, true] {
        if is_format_2 {
            store_as_format_2(&app);
        }
        for (id, (_, failure)) in (1..).zip(failures) {
            assert_eq!(app.json(&format!("reread {id}"))["state"], "failed");
            has(
                &app.json(&format!("show {id}"))["points"][0]["error"],
                failure,
            );
        }
    }
}

#[test]
fn reread_refuses_what_was_not_stored_and_ignores_the_note_on_the_folder() {
    let app = App::new();
    app.program("solver", "echo 42; echo time=3 >out", "");
    app.run(&study("solver", "", 1), 1);
    has(app.cli("logs 1").out, "its folder is kept");
    edit_settings(&app, r"time=(\S+)", r"(\d+)");
    app.cli("reread 1").exits(0);
    assert_eq!(value_of(&app.json("show 1"), "time"), 42.0);

    app.settings("verify = 'false'");
    has(app.cli("reread 1").err, "it ran without `verify`");
    edit_settings(&app, "verify = 'false'", &metric("filed", "file = 'out'"));
    has(app.cli("reread 1").err, "`out` was not stored");
    assert_eq!(value_of(&app.json("show 1"), "time"), 42.0);
}

#[test]
fn colour_codes_and_times_are_read() {
    let app = App::new();
    let colours = r"printf '\033[1mPASS\033[0mED time=\033[32m2.5\033[0m\n'";
    app.program("colour", colours, "expect = 'PASSED'");
    assert_eq!(value_of(&app.run(&study("colour", "", 1), 0), "time"), 2.5);

    app.program(
        "timer",
        "echo time=0:01:02",
        &metric("millis", "unit = 'ms'"),
    );
    let report = app.run(&study("timer", "", 1), 0);
    assert_eq!(
        [value_of(&report, "time"), value_of(&report, "millis")],
        [62.0, 62_000.0]
    );
    app.settings(&metric("rate", "unit = 'MB/s'"));
    has(
        &app.run(&study("timer", "", 1), 1)["points"][0]["error"],
        "`MB/s` is no unit of time",
    );
}

#[test]
fn a_wildcard_finds_the_one_file_that_the_launch_wrote() {
    let app = App::new();
    app.write("report_0.txt", "time=1\n");
    let cases = [
        ("echo time=5 >report_$$.txt", Ok(5.0)),
        ("echo time=6 >report_0.txt", Ok(6.0)),
        ("echo time=7 >>report_0.txt", Ok(7.0)),
        ("true", Err("what is there is an input")),
        ("rm report_0.txt", Err("it left no file `report_*.txt`")),
        (
            "echo time=5 | tee report_a.txt >report_b.txt",
            Err("(report_a.txt, report_b.txt)"),
        ),
        ("mkfifo report_1.txt", Err("is no regular file")),
        (
            "truncate -s 40G report_1.txt; printf '\\ntime=8\\n' >>report_1.txt",
            Ok(8.0),
        ),
    ];
    let keys = "inputs = ['../report_0.txt']\n".to_owned()
        + &metric("filed", "file = 'report_*.txt', take = 'min'");
    let mut source = "run.launches = 1\n".to_owned();
    for (index, (body, _)) in cases.iter().enumerate() {
        app.program(&format!("p{index}"), &format!("{body}; echo time=1"), &keys);
        source += &format!("[[sweep]]\nkernel = 'p{index}'\nranks = 1\n");
    }
    let report = app.run(&source, 1);
    for (index, (body, expected)) in cases.into_iter().enumerate() {
        let point = &report["points"][index];
        match expected {
            Ok(value) => assert_eq!(point["metrics"]["filed"]["median"], value, "{body}"),
            Err(reason) => has(&point["error"], reason),
        }
    }
}

#[test]
fn a_file_outside_the_folder_counts_only_as_far_as_the_launch_wrote_it() {
    let app = App::new();
    let keys = metric("filed", "file = '$HERE/results.txt', take = 'min'");
    app.program("outside", r#"sh "$HERE/step"; echo time=1"#, &keys);
    let run_step = |step: &str, status| {
        let path = app.path("results.txt");
        app.write("step", step.replace("FILE", path.to_str().unwrap()));
        app.run(&study("outside", "", 1), status)
    };
    assert_eq!(value_of(&run_step("echo time=5 >FILE", 0), "filed"), 5.0);
    assert_eq!(value_of(&run_step("echo time=5 >FILE", 0), "filed"), 5.0);
    assert_eq!(value_of(&run_step("echo time=7 >>FILE", 0), "filed"), 7.0);
    has(
        &run_step("true", 1)["points"][0]["error"],
        "is older than it",
    );
}

#[test]
fn words_of_a_full_disk_fail_a_launch_only_if_a_file_may_have_been_cut() {
    let app = App::new();
    let warning = "echo 'inotify_add_watch(/tmp) failed: No space left on device' >&2; echo time=1";
    let keys = metric("filed", "file = 'out'");
    app.program("whole", &format!("{warning}; echo time=125 >out"), &keys);
    let cut_after_a_page = format!(r"{warning}; printf '%4089s\ntime=1' '' >out");
    app.program("cut", &cut_after_a_page, &keys);
    assert_eq!(
        value_of(&app.run(&study("whole", "", 1), 0), "filed"),
        125.0
    );
    let report = app.run(&study("cut", "", 1), 1);
    has(&report["points"][0]["error"], "a disk was full");
}

#[test]
fn a_huge_result_file_leaves_the_launch_open_to_cancel_sigterm_and_timeout() {
    let app = App::new();
    // Fifty million matches take far longer to read than to write.
    app.write("huge", "1\n".repeat(50_000_000));
    let keys = r"metrics.filed = { pattern = '(\d)', file = 'out', better = 'lower' }";
    let body = r#"ln "$HERE/huge" out; echo time=1; echo >>"$HERE/started""#;
    app.program("wordy", body, keys);
    let wait_for_reading = |starts| {
        app.wait_for_starts(starts);
        eventually("the ranks end", || app.strays().is_empty().then_some(()));
    };

    let mut server = app.serve();
    let id = server.submit(&study("wordy", "", 1));
    wait_for_reading(1);
    assert_eq!(server.stop(), Some(0));
    let server = app.serve();
    wait_for_reading(2);
    server.act(id, "cancel");
    assert_eq!(server.ends(id, "cancelled")["points"][0]["launches"], 0);

    let id = server.submit(&(study("wordy", "", 1) + "timeout = '3s'"));
    has(
        &server.ends(id, "failed")["points"][0]["error"],
        "timed out",
    );
}

#[test]
fn a_launch_is_run_again_if_the_service_was_suspended_during_it() {
    let app = App::new();
    let server = app.serve();
    let id = server.submit(&(study("waiter", "", 1) + "timeout = '6s'"));
    app.wait_for_starts(1);
    server.signal(Signal::STOP);
    app.write("go", "");
    std::thread::sleep(Duration::from_secs(7));
    server.signal(Signal::CONT);
    let report = server.ends(id, "passed");
    assert!(value_of(&report, "wall_time").as_f64().unwrap() < 7.0);
    assert_eq!(app.read("started").len(), 2);

    // A short suspension would falsify the wall time too.
    std::fs::remove_file(app.path("go")).unwrap();
    let id = server.submit(&study("waiter", "", 1));
    app.wait_for_starts(3);
    server.signal(Signal::STOP);
    server.signal(Signal::CONT);
    app.wait_for_starts(4);
    app.write("go", "");
    assert_eq!(server.ends(id, "passed")["points"][0]["launches"], 1);
    assert_eq!(
        server.get(&format!("/experiments/{id}"))["progress"]["retries"],
        0
    );
}

#[test]
fn kept_folders_go_with_their_experiment_and_a_huge_one_is_not_kept() {
    let app = App::new();
    app.program("broken", "exit 1", "");
    app.program("bulky", "fallocate -l 1100M bulk; exit 1", "");
    let kept = || std::fs::read_dir(app.path("data/spool")).unwrap().count();
    for program in ["broken", "broken", "bulky"] {
        app.run(&study(program, "", 1), 1);
    }
    has(app.cli("logs 3").out, "its folder is too large to keep");
    assert_eq!(kept(), 2);
    app.cli("delete 1").exits(0);
    assert_eq!(kept(), 1);
    app.cli("prune --older-than 0s").exits(0);
    assert_eq!(kept(), 0);
}
