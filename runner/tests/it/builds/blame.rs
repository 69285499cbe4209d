//! An alert says whether the code or the machine made its change, and which commit.

use serde_json::{Value, json};

use crate::support::nightly::{Nightly, blamed_commits};
use crate::support::*;

/// Its time is the cost in its library, times the number in its argument's file, with 1% of noise.
const MAIN: &str = r#"#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
double cost(void);
int main(int argc, char **argv) {
    int rank;
    double load = 1, own, slowest;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FILE *file = fopen(argv[1], "r");
    if (!file || fscanf(file, "%lf", &load) != 1) return 1;
    own = cost() * load * (1 + (getpid() * 37L % 101) / 10000.0);
    MPI_Reduce(&own, &slowest, 1, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank == 0) printf("time=%f\n", slowest);
    return MPI_Finalize();
}"#;

const BUILD_WITH_LIBRARY: &str = r#"cc -shared -fPIC -o libcost.so cost.c &&
mpicc.mpich -o solver main.c -L. -lcost '-Wl,-rpath,$ORIGIN'"#;

/// The script `solver` prints its commit's cost times the machine's load. While there is a file
/// `stall`, the commits that have a file `between` do not finish building.
const BUILD_SCRIPT: &str = r#"while [ -e between ] && [ -e "$HERE/stall" ]; do sleep 0.1; done
printf '#!/bin/sh\necho time=$((%s * $(cat "%s/load") + $$ %% 7))\n' "$(cat cost)" "$HERE" >solver
chmod +x solver"#;

fn measure(nightly: &Nightly, revision: &str) {
    let source = study("solver", "", 1) + &format!("revision = '{revision}'\n");
    let server = nightly.server();
    server.ends(server.submit(&source), "passed");
}

/// A service that has seen twelve steady runs of the script `solver`.
fn steady() -> Nightly {
    steady_after(|_| {})
}

/// As [`steady`], but `arrange` comes before the first commit.
fn steady_after(arrange: impl FnOnce(&Nightly)) -> Nightly {
    let mut nightly = Nightly::new();
    let repo = Repo::with_solver(&nightly.app, "");
    nightly.app.script("repo/build", BUILD_SCRIPT);
    nightly.app.write("load", "10");
    arrange(&nightly);
    repo.commit_cost(100);
    nightly.start();
    (0..12).for_each(|_| measure(&nightly, "main"));
    nightly
}

/// Commits a slowdown between two harmless commits, and measures the last. Gives the slowdown.
fn slow_down(nightly: &Nightly) -> String {
    let repo = Repo::new(&nightly.app, "repo");
    repo.commit("between", "");
    let culprit = repo.commit_cost(130);
    repo.git("rm --quiet between");
    repo.commit("notes", "later");
    measure(nightly, "main");
    culprit
}

fn alert_when(nightly: &Nightly, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    eventually(what, || nightly.alerts().into_iter().find(&holds))
}

/// Gives the alert in the webhook's one call, once nothing more is going on.
#[track_caller]
fn the_call(nightly: &Nightly) -> Value {
    alert_when(nightly, "an alert is settled", |alert| {
        alert["finding"] == "confirmed" && alert["is_under_investigation"] == false
    });
    nightly.wait_for_reruns();
    let calls = nightly.calls();
    assert_eq!(calls.len(), 1, "{}", json!(calls));
    calls[0].clone()
}

/// A confirmed alert whose bisection cannot go on while there is a file `stall`.
fn stalled() -> (Nightly, String, i64) {
    let nightly = steady();
    nightly.app.write("stall", "");
    let culprit = slow_down(&nightly);
    let alert = alert_when(&nightly, "it is bisected", |alert| {
        alert["bisection"].is_number()
    });
    let bisection = alert["bisection"].as_i64().unwrap();
    // A stalled build has the machine, which the re-runs need.
    nightly.server().act(bisection, "pause");
    std::fs::remove_file(nightly.app.path("stall")).unwrap();
    alert_when(&nightly, "it is confirmed", |it| it["state"] == "confirmed");
    assert_eq!(json!(nightly.calls()), json!([]));
    (nightly, culprit, bisection)
}

#[test]
fn a_slowdown_among_thirty_commits_of_an_mpi_program_gives_one_call_that_names_it() {
    let mut nightly = Nightly::new();
    let app = &nightly.app;
    let definition = Repo::solver_from("$HERE/repo", "");
    app.settings(&definition.replace("'{size}'", "'$HERE/load', '{size}'"));
    app.write("load", "1");
    let repo = Repo::new(app, "repo");
    app.script("repo/build", BUILD_WITH_LIBRARY);
    app.write("repo/main.c", MAIN);
    let cost = |cost: f64| format!("double cost(void) {{ return {cost}; }}\n");
    let first = repo.commit("cost.c", &cost(1.0));
    let commit = |number: usize| match number {
        19 => repo.commit("cost.c", &cost(1.2)),
        _ => repo.commit("notes", &number.to_string()),
    };
    let commits: Vec<String> = (0..30).map(commit).collect();
    nightly.start();
    let source = |revision| {
        format!(
            "[sweep]\nkernel = 'solver'\nranks = 2\n[run]\nlaunches = 1\nrevision = '{revision}'"
        )
    };
    for revision in [first.as_str(); 12].into_iter().chain(["main"]) {
        let server = nightly.server();
        server.ends(server.submit(&source(revision)), "passed");
    }

    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "code", "{alert}");
    assert_eq!(column(&alert["culprits"], "/commit"), json!([commits[19]]));
    let ratio = alert["culprits"][0]["ratio"].as_f64().unwrap();
    assert!((1.18..1.22).contains(&ratio), "{ratio}");
    // Only the library differs.
    let causes = column(&alert["causes"], "/name").to_string();
    assert!(causes.contains("libraries_hash") && !causes.contains("binary_sha256"));
    let short = &commits[19][..10];
    has(&nightly.texts()[0], "Blame: code.");
    has(&nightly.texts()[0], short);
    has(nightly.app.cli("alerts show 1").exits(0).out, short);
    has(
        nightly.app.cli("alerts").exits(0).out,
        &format!("code {short}"),
    );

    nightly.move_through_archive();
    let moved = &nightly.alerts()[0];
    assert_eq!(moved["blame"], "code");
    assert_eq!(moved["culprits"], alert["culprits"]);
    assert_eq!(nightly.calls().len(), 1);
}

#[test]
fn a_machine_that_slows_down_on_the_day_of_a_commit_is_blamed_and_nothing_is_bisected() {
    let nightly = steady();
    Repo::new(&nightly.app, "repo").commit("cost", "10*10");
    nightly.app.write("load", "13");
    let with_setting = "machine = 'local'\nenv.POWER_CAP = 'low'";
    nightly.edit_settings("machine = 'local'", with_setting);
    measure(&nightly, "main");
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "machine", "{alert}");
    has(&alert["blame_reason"], "changed in the provenance: `env`");
    assert!(alert["trial"].is_number() && alert["bisection"].is_null());
    assert_eq!(alert["culprits"], json!([]));
}

/// Commits a slowdown that a quick machine hides until the next commit, and gives the slow commit.
fn slow_down_on_a_lucky_night(nightly: &Nightly) -> String {
    let repo = Repo::new(&nightly.app, "repo");
    let slow_commit = repo.commit_cost(125);
    nightly.app.write("load", "8");
    measure(nightly, "main");
    nightly.app.write("load", "10");
    repo.commit("notes", "later");
    measure(nightly, "main");
    slow_commit
}

#[test]
fn a_commit_whose_own_run_was_lucky_is_found_and_the_machine_is_not_blamed() {
    let nightly = steady();
    let culprit = slow_down_on_a_lucky_night(&nightly);
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "code", "{alert}");
    assert_eq!(column(&alert["culprits"], "/commit"), json!([culprit]));
}

#[test]
fn an_archive_cannot_have_a_commit_built_that_a_token_may_not_choose() {
    let mut nightly = steady();
    let repo = Repo::new(&nightly.app, "repo");
    repo.git("checkout --quiet -b foreign");
    repo.commit("notes", "foreign");
    nightly.app.run(&study("solver", "", 1), 0);
    repo.git("checkout --quiet main");
    repo.commit_cost(130);
    nightly.move_through_archive();
    measure(&nightly, "main");
    let alert = the_call(&nightly);
    has(&alert["blame_reason"], "a token may choose from");
    assert_eq!(alert["trial"], json!(null));
}

#[test]
fn an_edited_input_is_not_blamed_on_the_machine() {
    let mut nightly = Nightly::new();
    let app = &nightly.app;
    app.program(
        "solver",
        "echo time=$(($(cat deck) + $$ % 7))",
        "inputs = ['$HERE/deck']",
    );
    app.write("deck", "1000");
    nightly.start();
    for deck in ["1000"; 12].into_iter().chain(["1300"]) {
        nightly.app.write("deck", deck);
        let server = nightly.server();
        server.ends(server.submit(&study("solver", "", 1)), "passed");
    }
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], json!(null));
    has(&alert["blame_reason"], "differ in `inputs_hash`");
}

#[test]
fn the_same_program_without_a_source_is_never_blamed() {
    let mut nightly = Nightly::steady(&[1.0]);
    nightly.night(&[1.3]);
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "machine");
    has(&alert["blame_reason"], "are the same on both sides");
}

#[test]
fn the_call_waits_through_a_restart_for_the_commit() {
    let (mut nightly, culprit, bisection) = stalled();
    nightly.stop();
    assert_eq!(nightly.alerts()[0]["is_under_investigation"], true);
    nightly.start();
    nightly.server().act(bisection, "resume");
    let culprits = &the_call(&nightly)["culprits"];
    assert_eq!(column(culprits, "/commit"), json!([culprit]));
}

#[test]
fn a_cancelled_bisection_lets_the_call_go() {
    let (nightly, _, bisection) = stalled();
    nightly.server().act(bisection, "cancel");
    eventually("the webhook is called", || nightly.calls().pop());
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "code");
    has(&alert["blame_reason"], "It was cancelled.");
}

#[test]
fn a_call_that_has_waited_too_long_goes_and_is_not_repeated_with_the_commit() {
    let (nightly, culprit, bisection) = stalled();
    let long_ago = "UPDATE blames SET held_since = 0 RETURNING blame";
    nightly.app.sql("data/ranksweep.db", long_ago);
    eventually("the webhook is called", || nightly.calls().pop());
    nightly.server().act(bisection, "resume");
    assert_eq!(the_call(&nightly)["culprits"], json!([]));
    assert_eq!(nightly.alerts()[0]["culprits"][0]["commit"], culprit);
}

#[test]
fn a_bisection_keeps_to_its_cap_and_the_call_says_so() {
    let nightly = steady();
    nightly.edit_settings("[tracking]", "[tracking]\nbisect_launches = 24");
    slow_down(&nightly);
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "code");
    has(&alert["blame_reason"], "its cap of 24 launches");

    nightly.edit_settings("bisect_launches = 24", "bisect_launches = 5");
    let source = study("solver", "", 1);
    nightly.app.on("check", source).refuses("at least 24");
}

#[test]
fn without_a_service_the_call_goes_at_once_and_a_later_service_finds_the_commit() {
    let mut nightly = steady();
    nightly.stop();
    let culprit = Repo::new(&nightly.app, "repo").commit_cost(130);
    while nightly.calls().is_empty() {
        let report = nightly.app.run(&study("solver", "", 1), 0);
        assert!(report["id"].as_i64().unwrap() < 25, "no call was made");
    }
    has(&nightly.calls()[0]["blame_reason"], "once `serve` runs");
    nightly.start();
    alert_when(&nightly, "the commit is found", |alert| {
        alert["culprits"][0]["commit"] == culprit
    });
    assert_eq!(the_call(&nightly)["blame"], json!(null));
}

/// Installs a compiler under which `solver` takes `factor` times its cost.
fn install_compiler(app: &App, version: u32, factor: &str) {
    let script = format!(
        "[ \"$1\" = --version ] && exec echo cc {version}\necho \"$(cat cost) * {factor}\" >cost"
    );
    app.script("compiler", &script);
}

/// A steady history whose builds begin with that compiler.
fn steady_with_compiler() -> Nightly {
    steady_after(|nightly| {
        install_compiler(&nightly.app, 1, "1");
        let compiler = nightly.app.path("compiler").display().to_string();
        let commands = format!("commands = [['{compiler}', 'CC={compiler}'], ");
        nightly.edit_settings("commands = [", &commands);
    })
}

#[test]
fn the_same_commit_under_another_compiler_is_run_against_its_old_build() {
    let nightly = steady_with_compiler();
    install_compiler(&nightly.app, 2, "13 / 10");
    measure(&nightly, "main");
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "code", "{alert}");
    has(&alert["blame_reason"], "with a change in `compiler`");
    has(&alert["blame_reason"], "nothing to bisect");
    assert!(alert["bisection"].is_null());
    let trial = nightly
        .server()
        .ends(alert["trial"].as_i64().unwrap(), "passed");
    let compilers = column(&trial["provenances"], "/compiler");
    has(&compilers, "cc 1");
    has(&compilers, "cc 2");
}

#[test]
fn other_flags_that_make_no_difference_leave_the_machine_to_blame() {
    let nightly = steady();
    nightly.edit_settings("'{extra}']", "'{extra}', '-Wall']");
    nightly.app.write("load", "13");
    measure(&nightly, "main");
    let alert = the_call(&nightly);
    assert_eq!(alert["blame"], "machine", "{alert}");
    has(&alert["blame_reason"], "with a change in `build_commands`");
    assert!(alert["trial"].is_number());
}

#[test]
fn without_the_old_build_nothing_is_guessed() {
    for has_new_commit in [false, true] {
        let nightly = steady_with_compiler();
        std::fs::remove_dir_all(nightly.app.path("data/spool/builds")).unwrap();
        install_compiler(&nightly.app, 2, "13 / 10");
        if has_new_commit {
            Repo::new(&nightly.app, "repo").commit("notes", "harmless");
        }
        measure(&nightly, "main");
        let alert = the_call(&nightly);
        assert_eq!(alert["blame"], json!(null), "{alert}");
        has(&alert["blame_reason"], "no longer both in the cache");
        assert_eq!(alert["trial"].is_number(), has_new_commit);
    }
}

#[test]
fn a_trial_and_a_bisection_are_queued_once_through_crashes_and_tell_of_uncommitted_inputs() {
    let mut nightly = steady_after(|nightly| {
        nightly.app.write("repo/.gitignore", "deck");
        nightly.app.write("repo/deck", "");
        let inputs = "path = 'solver'\ninputs = ['../repo/deck']";
        nightly.edit_settings("path = 'solver'", inputs);
    });
    let sql = |nightly: &Nightly, query| nightly.app.sql("data/ranksweep.db", query);
    // The experiment is stored and the alert never hears of it, as when the service dies in between.
    let stages = [
        (
            "CREATE TRIGGER crash BEFORE INSERT ON blames WHEN new.investigation ->> 'stage' = 'trial'
             BEGIN SELECT raise(ABORT, 'crash'); END; SELECT 'made'",
            "SELECT count(*) || '' FROM experiments WHERE origin = 'trial'",
        ),
        (
            "DROP TRIGGER crash;
             CREATE TRIGGER crash BEFORE INSERT ON blames WHEN new.investigation ->> 'stage' = 'bisection'
             BEGIN SELECT raise(ABORT, 'crash'); END; SELECT 'made'",
            "SELECT count(*) || '' FROM experiments WHERE origin = 'bisection'",
        ),
    ];
    let culprit = Repo::new(&nightly.app, "repo").commit_cost(130);
    nightly.stop();
    nightly.app.run(&study("solver", "", 1), 0);
    for (crash, count) in stages {
        sql(&nightly, crash);
        nightly.start();
        eventually(count, || (sql(&nightly, count) != "0").then_some(()));
        nightly.stop();
    }
    sql(&nightly, "DROP TRIGGER crash; SELECT 'dropped'");
    nightly.start();

    let alert = the_call(&nightly);
    assert_eq!(column(&alert["culprits"], "/commit"), json!([culprit]));
    assert_eq!(stages.map(|(_, count)| sql(&nightly, count)), ["1", "1"]);
    for path in [
        format!("/experiments/{}/report", alert["trial"]),
        format!("/bisections/{}", alert["bisection"]),
    ] {
        let notes = &nightly.server().get(&path)["notes"];
        has(notes, "runs with uncommitted changes in 1 file (deck)");
    }
}

#[test]
fn an_alert_on_one_of_several_revisions_names_its_commit() {
    let mut nightly = Nightly::new();
    let repo = Repo::with_solver(&nightly.app, "");
    nightly.app.script("repo/build", BUILD_SCRIPT);
    nightly.app.write("load", "10");
    repo.commit_cost(100);
    repo.git("branch stable");
    let good = repo.commit("notes", "");
    nightly.edit_settings("commands =", "branches = ['*']\ncommands =");
    nightly.start();
    let variants = "[variants]\nstable.revision = 'stable'\ntip.revision = 'main'";
    let night = || {
        let server = nightly.server();
        server.ends(
            server.submit(&(study("solver", "", 1) + variants)),
            "passed",
        );
    };
    (0..12).for_each(|_| night());
    let culprit = Repo::new(&nightly.app, "repo").commit_cost(130);
    night();
    let alert = the_call(&nightly);
    assert_eq!(blamed_commits(&alert), format!("{good} {culprit}"));
    assert_eq!(column(&alert["culprits"], "/commit"), json!([culprit]));
}

#[test]
fn sides_that_are_the_same_program_have_no_culprit_although_a_second_trial_finds_a_step() {
    let nightly = steady_after(|nightly| {
        let build = r#"cc -DCOST="$(cat cost)" -DLOAD="\"$HERE/load\"" -o solver main.c"#;
        nightly.app.script("repo/build", build);
        let main = r#"#include <stdio.h>
#include <unistd.h>
int main(void) {
    int load;
    if (fscanf(fopen(LOAD, "r"), "%d", &load) != 1) return 1;
    printf("time=%d\n", COST * load + getpid() % 7);
}"#;
        nightly.app.write("repo/main.c", main);
    });
    let step = slow_down_on_a_lucky_night(&nightly);
    let alert = the_call(&nightly);
    assert_eq!(
        [&alert["blame"], &alert["culprits"]],
        [&json!(null), &json!([])]
    );
    has(&alert["blame_reason"], &step[..10]);
}
