//! A row that two sweeps of one file print, because its key replaces a parameter.

use serde_json::{Value, json};

use crate::support::*;

/// Has `bench` print its table with this script, in which `$1` is the parameter `size`.
fn with_table(script: &str) -> App {
    let app = App::new();
    app.launch_quickly();
    app.table("bench", script, "args = ['{size}']\nparams.size = 1");
    app
}

fn sweeps(sizes: &[u32], launches: u32) -> String {
    let sweep = |size| format!("[[sweep]]\nkernel = 'bench'\nranks = 1\nsize = {size}\n");
    let sweeps: String = sizes.iter().map(sweep).collect();
    format!("{sweeps}[run]\nlaunches = {launches}\n")
}

fn latencies(report: &Value) -> Value {
    column(&report["points"], "/metrics/latency/median")
}

#[test]
fn it_is_one_point_of_both_with_the_history_that_each_has_alone() {
    let app = with_table("echo 1 10$1; [ $1 = 1 ] || echo 2 200");
    let alone = app.run(&sweeps(&[2], 1), 0);
    let both = app.run(&sweeps(&[1, 2], 4), 0);
    assert_eq!(
        column(&both["points"], "/key"),
        column(&alone["points"], "/key")
    );
    assert_eq!(column(&both["points"], "/sweeps"), json!([[0, 1], [1]]));
    assert_eq!(column(&both["points"], "/launches"), json!([4, 4]));
    assert_eq!(latencies(&both), json!([101.0, 200.0]));
    has(
        &both["notes"],
        "have 1 row in common. Only the values of `bench size=1 ranks=1`",
    );
    let histories = column(&app.json("series")["series"], "/recent");
    assert_eq!(histories, json!([[101.0, 102.0], [200.0, 200.0]]));
}

#[test]
fn neither_table_lacks_it_for_a_gate_or_a_requirement() {
    let app = with_table("echo 1 100; [ $1 = 1 ] || echo 2 200");
    app.run(&sweeps(&[2], 5), 0);
    let rules = "[compare]\nagainst.experiment = 1\nfail_if_slower = '5%'\n\
                 [[require]]\nmetric = 'latency'\nmax = '1 s'";
    assert_eq!(app.run(&(sweeps(&[1, 2], 5) + rules), 0)["gate"], "passed");
}

#[test]
fn it_fails_if_it_fails_in_either_sweep() {
    let app = with_table("[ $1 = 1 ] && echo 1 5 || echo 1 NaN; echo 2 7");
    let report = app.run(&sweeps(&[1, 2], 1), 1);
    assert_eq!(latencies(&report), json!([null, 7.0]));
}

#[test]
fn it_fails_if_the_parameter_clearly_makes_a_difference() {
    let app = with_table("echo 1 $1; echo 2 7");
    let report = app.run(&sweeps(&[1, 2], 4), 1);
    assert_eq!(latencies(&report), json!([null, 7.0]));
    has(&report["points"][0]["error"], "its row occurs twice");
}
