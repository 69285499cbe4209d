//! Ranks that do not get the cores that were planned, on one host.

use serde_json::Value;

use crate::support::*;

/// Runs a point under an `mpirun` that binds ranks to `unit`, whatever it is told.
fn run_with_binding(app: &App, unit: &str, keys: &str) -> Value {
    let overrule = format!(
        r#"[ "$1" = --version ] && exec mpirun --version
        while [ "$1" != -n ]; do shift; done
        exec mpirun --bind-to {unit} --allow-run-as-root --mca pml ob1 --mca osc ^ucx --mca mpi_yield_when_idle 1 "$@""#
    );
    app.script("site-mpirun", &overrule);
    app.settings("[launchers.site]\nmpirun = '$HERE/site-mpirun'");
    app.run(
        &format!("{POISSON}{keys}\n[run]\nlauncher = 'site'\nlaunches = 1"),
        0,
    )
}

const BOUND: &str = "ranks = 2\n[variants.bound]\nbind = 'core'";

#[test]
fn a_launch_as_planned_has_no_mark() {
    let report = run_with_binding(&App::new(), "core", BOUND);
    assert_eq!(report["provenances"][0]["placement"], Value::Null);
    assert_eq!(report["points"][0]["oversubscribed"], false);
}

#[test]
fn a_bind_without_effect_is_marked() {
    let app = App::new();
    let report = run_with_binding(&app, "none", BOUND);
    has(app.cli("show 1").exits(0).out, "did not run as planned");
    has(&report["provenances"][0]["placement"], "were not bound");
}

#[test]
fn a_mark_stays_in_the_notes_when_later_launches_run_as_planned() {
    let app = App::new();
    let unbound_at_first = r#"[ "$1" = --version ] && exec mpirun --version
        while [ "$1" != -n ]; do shift; done
        unit=core
        case $* in *poisson2d*) mkdir "$HERE/first" 2>/dev/null && unit=none ;; esac
        exec mpirun --bind-to $unit --allow-run-as-root --mca pml ob1 --mca osc ^ucx --mca mpi_yield_when_idle 1 "$@""#;
    app.script("site-mpirun", unbound_at_first);
    app.settings("[launchers.site]\nmpirun = '$HERE/site-mpirun'");
    let source = format!("{POISSON}{BOUND}\n[run]\nlauncher = 'site'\nlaunches = 2");
    let report = app.run(&source, 0);
    assert_eq!(report["provenances"][0]["placement"], Value::Null);
    has(&report["notes"], "1 launch of ");
    has(&report["notes"], "as planned: ranks were not bound");
}

#[test]
fn fewer_cores_than_threads_are_marked() {
    let report = run_with_binding(&App::new(), "core", "ranks = 1\nthreads = 2");
    has(&report["provenances"][0]["placement"], "fewer than 2 cores");
    assert_eq!(report["points"][0]["oversubscribed"], true);
}

#[test]
fn doctor_shows_the_cpus_of_each_rank() {
    has(App::new().cli("doctor").exits(0).out, "have the CPUs [");
}
