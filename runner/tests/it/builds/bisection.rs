//! `bisect`, on real repositories. Its rates are held by the simulation beside its search.

use serde_json::{Value, json};

use crate::support::*;

/// A stand-in for `mpirun`, for the tests that need many launches and nothing of MPI.
const QUICK_MPIRUN: &str = r#"[ "$1" = --version ] && exec mpirun --version
while [ "$1" != -n ]; do shift; done
shift 2
exec "$@""#;

/// Counts the primes below a bound that one commit raises.
const PRIMES: &str = r#"
#include <mpi.h>
#include <stdio.h>
#include "bound.h"

int main(int count, char **words) {
    int rank, size;
    long divisions = 0, total;
    MPI_Init(&count, &words);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int n = 2 + rank; n < BOUND; n += size)
        for (int d = 2; d * d <= n && n % d; d++) divisions++;
    MPI_Reduce(&divisions, &total, 1, MPI_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("divisions=%ld\n", total);
    return MPI_Finalize();
}
"#;

fn quick(keys: &str) -> String {
    study("solver", keys, 4) + "launcher = 'quick'\n"
}

/// Commits each of these costs. 0 stands for a commit that does not build, and 1 for a crash.
fn history<'a>(app: &'a App, costs: &[u32]) -> (Repo<'a>, Vec<String>) {
    let repo = Repo::with_solver(app, "");
    app.script("mpirun", QUICK_MPIRUN);
    app.settings("[launchers.quick]\nmpirun = '$HERE/mpirun'");
    let commit = |&cost: &u32| {
        let hook = match cost {
            0 => "exit 1",
            1 => "printf '#!/bin/sh\\nexit 7\\n' >solver; chmod +x solver; exit",
            _ => "",
        };
        app.write("repo/hook", hook);
        repo.commit_cost(cost)
    };
    let commits = costs.iter().map(commit).collect();
    (repo, commits)
}

fn bisect(app: &App, source: &str, words: &str) -> Ran {
    app.write("study.toml", source);
    app.cli(&format!("bisect study.toml {words}"))
}

fn culprits(report: &Value) -> Value {
    column(&report["culprits"], "/commit")
}

#[test]
fn the_commit_that_gave_an_mpi_program_more_work_is_named() {
    let app = App::new();
    let repo = Repo::new(&app, "repo");
    app.write("repo/primes.c", PRIMES);
    let commit = |bound| repo.commit("bound.h", &format!("#define BOUND {bound}\n"));
    let commits = [1000, 1000, 2000, 2000].map(commit);
    let source = r"[programs.primes]
        path = 'primes'
        metrics.divisions = { pattern = 'divisions=(\d+)', better = 'lower' }
        source = { git = 'repo', commands = [['mpicc', 'primes.c', '-o', 'primes']] }
        [sweep]
        kernel = 'primes'
        ranks = 2
        [run]
        launches = 4";
    let report = bisect(&app, source, "HEAD~3 main --json").exits(0).json();
    assert_eq!(culprits(&report), json!([commits[2]]));
    let culprit = &report["culprits"][0];
    assert_eq!(culprit["subject"], "Change bound.h");
    let [low, ratio, high] = ["low", "ratio", "high"].map(|key| culprit[key].as_f64().unwrap());
    assert!(2.0 < low && low <= ratio && ratio <= high && high < 3.0);
    let experiment = &app.json("list")["experiments"][0];
    assert_eq!(report["launches"], experiment["progress"]["passed"]);
    has(
        app.cli("list").out,
        &format!("bisection: {:.10}", commits[2]),
    );
    let shown = app.cli("show 1").exits(0).out;
    has(&shown, &commits[2]);
    has(&shown, report["answer"].as_str().unwrap());
}

#[test]
fn both_steps_are_found_and_nothing_else_rests_on_them() {
    let app = App::new();
    let (repo, commits) = history(&app, &[10, 10, 15, 15, 15, 15, 12, 12]);
    let source = quick("") + "[compare]\nagainst.labels.no = 'such'\n[labels]\nrole = 'base'";
    let report = bisect(&app, &source, "HEAD~7 HEAD --json").exits(0).json();
    assert_eq!(culprits(&report), json!([commits[2], commits[6]]));
    assert_eq!(column(&report["culprits"], "/ratio"), json!([1.5, 0.8]));
    assert_eq!(report["builds"], repo.builds());
    has(&app.json("show 1")["notes"], "not carry out `[compare]`");

    assert_eq!(app.json("series")["series"], json!([]));
    for line in ["rerun 1", "reread 1", "compare 1 1", "require 1"] {
        app.cli(line).refuses("is a bisection");
    }
    app.on("run", quick("") + "[compare]\nagainst.experiment = 1")
        .refuses("is a bisection");
    app.on("run", quick("") + "[compare]\nagainst.labels.role = 'base'")
        .refuses("matches nothing");

    app.cli("export --all -o all.jsonl").exits(0);
    app.cli("delete 1").exits(0);
    app.cli("import all.jsonl").exits(0);
    let mut imported = app.serve().get("/bisections/2");
    imported["id"] = json!(1);
    assert_eq!(imported, report);
}

#[test]
fn broken_commits_are_passed_over_or_hide_the_culprit() {
    let app = App::new();
    let (_, commits) = history(&app, &[10, 0, 1, 0, 10, 20, 0, 1, 40, 0]);
    let report = bisect(&app, &quick(""), "HEAD~9 HEAD~1 --json")
        .exits(0)
        .json();
    assert_eq!(report["state"], "passed");
    assert_eq!(culprits(&report), json!([commits[5], null]));
    let hidden = &report["culprits"][1];
    assert_eq!(hidden["range"], format!("{}..{}", commits[5], commits[8]));
    assert_eq!(
        column(&hidden["candidates"], "/commit"),
        json!(commits[6..9])
    );
    has(&report["answer"], "One of the 3 commits in");
    assert!(app.junit_failures("show 1").is_empty());

    let failed = bisect(&app, &quick(""), "HEAD~9 HEAD").exits(1);
    has(
        failed.out,
        &format!("since the bad end, {:.10},", commits[9]),
    );
}

#[test]
fn without_a_difference_or_past_the_cap_there_is_no_culprit() {
    let app = App::new();
    history(&app, &[10, 10, 10, 10, 10, 10, 20, 20, 20]);
    let alike = bisect(&app, &quick(""), "HEAD~8 HEAD~3 --json");
    let alike = alike.exits(4).json();
    assert_eq!(alike["ending"], "ends_alike");
    assert_eq!(culprits(&alike), json!([]));

    let capped = bisect(&app, &quick(""), "HEAD~8 HEAD --max-launches 16 --json");
    let capped = capped.exits(4).json();
    assert_eq!(capped["launches"], 14);
    assert_eq!(capped["suspected"], json!({"earlier": 4, "later": 8}));
    app.cli("resume 2").exits(4);
}

#[test]
fn of_several_points_and_rows_it_follows_the_one_that_became_worst() {
    let app = App::new();
    let (repo, _) = history(&app, &[]);
    app.settings(
        r"[programs.table]
        path = 'table'
        args = ['{n}', '{size}']
        params = { n = 1, size = 1 }
        metrics.time = { unit = 's', better = 'lower' }
        rows = { pattern = '^(?<size>\d+) (?<time>\d+)$', keys = ['size'] }
        source = { git = '$HERE/repo', commands = [['cp', 'script', 'table']] }",
    );
    let commit = |(small, large)| {
        let body = format!("echo 1 {small}; [ $1 = 2 ] && echo 8 {large} || echo 8 10");
        app.script("repo/script", &body);
        repo.commit_cost(2)
    };
    let commits = [(10, 10), (2, 10), (2, 13), (2, 13)].map(commit);
    let source = quick("n = [1, 2]").replace("solver", "table");
    let report = bisect(&app, &source, "HEAD~3 HEAD --json").exits(0).json();
    assert_eq!(culprits(&report), json!([commits[2]]));
    assert_eq!(report["followed"]["params"], json!({"n": 2, "size": 8}));
    assert_eq!(report["probes"][0]["purpose"], "survey");
    has(&report["answer"], "the clearest change of 4");
}

#[test]
fn it_outlasts_a_pause_and_a_killed_server_and_can_be_cancelled() {
    let app = App::new();
    let (_, commits) = history(&app, &[10, 10, 10, 20, 20]);
    // The twelfth launch, which is in the second probe, waits for the file `go`.
    let hold = r#"case "$*" in *solver*) echo >>"$HERE/count"
        if [ $(wc -l <"$HERE/count") -ge 12 ]; then
            printf x >>"$HERE/started"; until [ -e "$HERE/go" ]; do sleep 0.02; done
        fi ;; esac"#;
    app.script("mpirun", &format!("{hold}\n{QUICK_MPIRUN}"));
    let request = "POST /bisections?good=main~4&bad=main";
    let key = [("idempotency-key", "once")];
    let server = app.serve();
    for _ in 0..2 {
        has(server.send(request, &key, &quick("")).1, r#""id":1,"#);
    }
    app.wait_for_starts(1);
    assert_eq!(server.act(1, "pause")["state"], "paused");
    server.kill();

    let server = app.serve();
    let halfway = server.get("/bisections/1");
    assert_eq!(
        column(&halfway["probes"], "/purpose"),
        json!(["ends", "narrow"])
    );
    server.ask(request, &quick(""));
    assert_eq!(server.act(2, "cancel")["state"], "cancelled");
    has(&server.get("/bisections/2")["answer"], "It was cancelled.");
    app.write("go", "");
    server.act(1, "resume");
    let report = server.ends(1, "passed");
    assert_eq!(culprits(&report["bisection"]), json!([commits[3]]));
}

#[test]
fn what_cannot_be_bisected_is_refused_with_its_fix() {
    let app = App::new();
    let (repo, commits) = history(&app, &[10, 10]);
    repo.git("checkout --quiet -b side HEAD~1");
    repo.commit("other", "");
    repo.git("checkout --quiet -b merged main");
    repo.git("merge --quiet --no-edit side");
    let fork = format!("such as {:.10}", commits[0]);
    for (source, words, message) in [
        (study("solver", "", 3), "main~1 main", "needs at least 4"),
        (study("clock", "", 4), "main~1 main", "not built from git"),
        (quick(""), "main~1 nowhere", "nowhere"),
        (quick(""), "side merged", &fork),
        (quick(""), "main~1 main --metric tme", "`time`"),
        (quick(""), "main~1 main --max-launches 15", "takes 16"),
        (quick(""), "main~1 main --max-launches 10001", "at most"),
    ] {
        bisect(&app, &source, words).refuses(message);
    }
    let server = app.serve();
    let (status, problem) = server.send("POST /bisections?good=main&bad=merged", &[], &quick(""));
    assert!((400..500).contains(&status));
    has(problem, "branch");
    assert_eq!(server.get("/experiments")["experiments"], json!([]));
}
