//! A script prints a time and a profile that are known, so each view must give an exact sentence.

use ranksweep_protocol::profile::{PREFIX, checksum};
use serde_json::Value;

use crate::support::*;

const FINDING: &str = "30 points are in `MPI_Allreduce`, which is called 4 times as often";

/// Writes what `ranks` ranks print that compute for 900 ms, and make `calls` calls of 1 ms each.
fn write_output(app: &App, name: &str, ranks: u64, calls: u64) {
    const MILLISECOND: u64 = 1_000_000;
    let (in_mpi, all_calls) = (calls * MILLISECOND, calls * ranks);
    let mut lines = vec![
        format!("start {ranks}"),
        format!(
            "call MPI_Allreduce {all_calls} {} 0 {in_mpi}",
            in_mpi * ranks
        ),
    ];
    lines.extend((0..ranks).map(|_| format!("rank {in_mpi} {} node", 900 * MILLISECOND)));
    lines.extend(["resources 4096 1000 0", "counters 2 0 0 0"].map(String::from));
    lines.push(format!("end {}", checksum(&lines)));
    let profile: Vec<String> = lines.iter().map(|line| format!("{PREFIX}{line}")).collect();
    let time = 0.9 + calls as f64 / 1000.0;
    app.write(name, format!("time={time}\n{}\n", profile.join("\n")));
}

/// The program `known` prints the file that its `case` and its ranks name.
fn app_with_known() -> App {
    let app = App::new();
    let body = r#"[ "${OMPI_COMM_WORLD_RANK:-0}" != 0 ] || cat "$HERE/$1-$2""#;
    app.program(
        "known",
        body,
        "args = ['{case}', '{ranks}']\nparams.case = 'now'",
    );
    app
}

fn profiled(keys: &str, launches: u32) -> String {
    study("known", keys, launches) + "profile = true\n"
}

#[track_caller]
fn assert_explained(explanation: &Value) {
    assert_eq!(explanation["sentence"], format!("30% slower: {FINDING}."));
    assert_eq!(explanation["cause"], "communication");
}

#[test]
fn every_view_of_a_comparison_has_the_sentence_also_once_the_baseline_is_deleted() {
    let app = app_with_known();
    write_output(&app, "now-1", 1, 100);
    app.run(&profiled("", 4), 0);
    write_output(&app, "now-1", 1, 400);
    let report = app.run(&(profiled("", 4) + "[compare]\nagainst.experiment = 1"), 0);
    assert_explained(&report["comparisons"][0]["explanation"]);
    has(&report["answer"], &format!("than its baseline: {FINDING}."));
    assert_explained(&app.json("compare 1 2")["comparisons"][0]["explanation"]);
    for line in ["show 2", "compare 1 2"] {
        let shown = app.cli(line).exits(0).out;
        has(&shown, FINDING);
        has(&shown, "+30.0");
        let markdown = app.cli(&format!("{line} --format markdown")).exits(0).out;
        has(
            markdown,
            "in `MPI_Allreduce`, which is called 4 times as often",
        );
    }
    has(
        &app.json("compare 2 1")["answer"],
        "which is called 25% as often",
    );

    write_output(&app, "now-1", 1, 100);
    app.run(&study("known", "", 4), 0);
    let unprofiled = "explains nothing, since the baseline was not profiled";
    has(&app.json("compare 3 2")["answer"], unprofiled);

    app.cli("delete 1").exits(0);
    assert_eq!(app.json("show 2")["answer"], report["answer"]);
}

#[test]
fn a_scaling_study_says_how_much_is_mpi() {
    let app = app_with_known();
    write_output(&app, "now-1", 1, 100);
    write_output(&app, "now-2", 2, 600);
    let source = profiled("scaling = 'weak'", 1).replace("ranks = 1", "ranks = [1, 2]");
    has(
        &app.run(&source, 0)["answer"],
        "At 2 ranks, 40% is MPI, against 10% at 1 rank: 40% of the time is in `MPI_Allreduce`.",
    );
    let shown = app.cli("show 1 --format markdown").exits(0).out;
    has(shown, r"| 40% | MPI\_Allreduce | 1.00 |");
}

#[test]
fn a_culprit_is_explained() {
    let app = App::new();
    write_output(&app, "100", 1, 100);
    write_output(&app, "400", 1, 400);
    let repo = Repo::with_solver(&app, "");
    let build = r#"printf '#!/bin/sh\ncat %s\n' "$HERE/$(cat cost)" >solver; chmod +x solver"#;
    app.script("repo/build", build);
    for calls in [100, 400] {
        repo.commit_cost(calls);
    }
    app.write("study.toml", study("solver", "", 4) + "profile = true");
    let report = app.json("bisect study.toml HEAD~1 HEAD");
    assert_explained(&report["explanations"][0]);
    has(&report["answer"], FINDING);
    assert_eq!(app.json("show 1")["explanations"], report["explanations"]);
}

#[test]
fn a_confirmed_alert_is_explained() {
    let app = app_with_known();
    let run = |calls, source: &str| {
        write_output(&app, "now-1", 1, calls);
        app.run(source, 0);
    };
    for _ in 0..7 {
        run(100, &study("known", "", 1));
    }
    run(100, &profiled("", 1));
    run(400, &profiled("", 1));
    for _ in 0..3 {
        run(400, &study("known", "", 1));
    }
    let alerts = app.json("alerts");
    let alert = &alerts["alerts"][0];
    assert_eq!(alert["state"], "confirmed", "{alerts}");
    assert_explained(&alert["explanation"]);
    has(
        app.cli(&format!("alerts show {}", alert["id"])).out,
        FINDING,
    );
}
