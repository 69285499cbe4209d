//! Three faults are planted in a real MPI program, and each must be named in 19 of 20 tries.
//!
//! `TRIES=20` makes that many tries, with the timings of the program itself. Without it, there is
//! one try, with faults that are many times as long as the sound program.

use serde_json::Value;

use crate::support::*;

const CAUSES: [&str; 3] = ["computing", "slow_rank", "communication"];

/// `time` is the pattern of its metric.
fn app_with_ring(time: &str) -> App {
    let app = App::new();
    app.write("ring.c", include_str!("ring.c"));
    let mut compiler = app.process("mpicc");
    Ran::from(
        compiler
            .args(["-O2", "ring.c", "-o", "ring"])
            .output()
            .unwrap(),
    )
    .exits(0);
    // The shell only adds the planned time, and makes way.
    app.script(
        "start",
        r#"echo "planned=$1"; shift; exec "$HERE/ring" "$@""#,
    );
    app.settings(&format!(
        "[programs.ring]\npath = '$HERE/start'\n\
         args = ['{{planned}}', '{{seconds}}', '{{on_all}}', '{{on_last}}', '{{exchanges}}']\n\
         params = {{ planned = 0.0, seconds = 0.0, on_all = 0.0, on_last = 0.0, exchanges = 1 }}\n\
         metrics.time = {{ pattern = '{time}', unit = 's', better = 'lower' }}"
    ));
    app
}

/// Runs the sound program and the three faulty ones, and gives the explanations in the order of
/// [`CAUSES`].
fn explanations(app: &App, seconds: f64, fault: f64, exchanges: u32, launches: u32) -> [Value; 3] {
    let slower = seconds + fault;
    let source = format!(
        "track = false\n[sweep]\nkernel = 'ring'\nranks = 2\nseconds = {seconds}\n\
         [[sweep.zip]]\n\
         planned = [{seconds}, {slower}, {slower}, {slower}]\n\
         on_all = [0, {fault}, 0, 0]\n\
         on_last = [0, 0, {fault}, 0]\n\
         exchanges = [1, 1, 1, {exchanges}]\n\
         [run]\nlaunches = {launches}\nprofile = true\n\
         [compare]\nbaseline = {{ planned = {seconds}, on_all = 0, on_last = 0, exchanges = 1 }}"
    );
    let report = app.run(&source, 0);
    [0, 1, 2].map(|fault| report["comparisons"][fault]["explanation"].clone())
}

fn is_named(cause: &str, explanation: &Value) -> bool {
    let sentence = explanation["sentence"].as_str().unwrap_or_default();
    let words = match cause {
        "computing" => "in computing",
        "slow_rank" => "waiting in `MPI_Allreduce` for rank 1 on ",
        _ => "in `MPI_Sendrecv`, which is called",
    };
    explanation["cause"] == cause && sentence.contains(words)
}

#[test]
fn three_planted_faults_are_named() {
    let Ok(tries) = std::env::var("TRIES") else {
        return each_fault_has_the_most_points();
    };
    let tries: usize = tries.parse().unwrap();
    let app = app_with_ring(r"time=(\S+)");
    let mut named = [0; 3];
    for _ in 0..tries {
        for (fault, explanation) in explanations(&app, 0.3, 0.15, 50, 6).iter().enumerate() {
            println!("{}: {}", CAUSES[fault], explanation["sentence"]);
            named[fault] += usize::from(is_named(CAUSES[fault], explanation));
        }
    }
    println!("{CAUSES:?} were named in {named:?} of {tries} tries");
    assert!(named.iter().all(|&count| 20 * count >= 19 * tries));
}

/// The verdicts rest on printed times. Only medians of the real profiles are looked at, since one
/// launch that is held up widens an interval.
fn each_fault_has_the_most_points() {
    let app = app_with_ring(r"planned=(\S+)");
    let explanations = explanations(&app, 0.01, 0.4, 100, 4);
    for (cause, explanation) in CAUSES.into_iter().zip(&explanations) {
        let points = |cause: &&str| explanation["by_cause"][cause]["value"].as_f64().unwrap();
        let leading = CAUSES.iter().max_by(|a, b| points(a).total_cmp(&points(b)));
        assert_eq!(leading, Some(&cause), "{explanation}");
    }
    let exchange = &explanations[2]["parts"][1];
    assert_eq!(exchange["name"], "MPI_Sendrecv");
    assert_eq!(exchange["count_ratio"], 100.0);
}
