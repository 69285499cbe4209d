//! The database that the release 25f4d7b left, on a host `node1` with its programs in `/opt/bench`.
//!
//! | Experiments | What they are |
//! |---|---|
//! | 1, 2 | A kernel's points `together`; a profiled scaling study, since excluded |
//! | 3 | The rows of `table`, a program of its own file, with a gate and a missed requirement |
//! | 4 | A search for the best setting |
//! | 5 to 7 | A backfill and a bisection of a program that is built from git |
//! | 8 | A wrapped launch with a kept file |
//! | 9 to 20 | An import, on a machine that was then renamed |
//! | 21 | Two sweeps that print the same rows, which that release failed |
//! | 22 to 37 | A history with a step, and the re-runs, trial and bisection of its alert |
//! | 38, 39 | A point that begins to fail |
//! | 40 | It was in its second of three launches when the service was killed |
//! | 41, 42 | They are queued, and repeat 3 and 1 on another track |
//! | 43 | A search among rows, which is paused |

use serde_json::json;

use super::data::{assert_keeps, released_json, with_database};
use super::released;
use crate::support::*;

const DATABASE: &str = "data/ranksweep.db";

/// Moves the programs of the unfinished experiments, and the stored ones, to the test's folder.
///
/// The copy of its worker that experiment 42 kept is not there, so today's worker stands in for it.
fn moved_here() -> App {
    let app = with_database("format-18.db");
    let output = |program: &str, words: &[&str]| {
        let ran = Ran::from(app.process(program).args(words).output().unwrap());
        ran.exits(0).out.trim().to_owned()
    };
    for script in ["table", "waiter"] {
        let script = released("25f4d7b").join(script);
        output("install", &[script.to_str().unwrap(), "."]);
    }
    let worker = std::path::Path::new(env!("CARGO_BIN_EXE_ranksweep"));
    let worker = worker.with_file_name("ranksweep-worker");
    let worker = worker.to_str().unwrap();
    let worker_hash = &output("sha256sum", &[worker])[..64];
    let mpirun = output("sh", &["-c", "command -v mpirun"]);
    let here = app.path("");
    let here = here.display();
    let moves = format!(
        "UPDATE binaries SET path = replace(path, '/opt/bench/', '{here}') WHERE experiment >= 40;
        UPDATE stored_programs SET content = replace(content, '/opt/bench/', '{here}');
        UPDATE definitions
        SET content = json_replace(
            replace(content, '/opt/bench/', '{here}'),
            '$.workers.local.path', '{worker}',
            '$.workers.local.sha256', '{worker_hash}',
            '$.commands.local.mpirun', '{mpirun}'
        )
        WHERE experiment >= 40
        RETURNING 'moved'"
    );
    assert_eq!(app.sql(DATABASE, moves.leak()), "moved");
    app
}

#[test]
fn it_opens_whole_and_gives_the_answers_of_its_release() {
    let app = moved_here();
    let server = app.serve();
    let answers = released_json("25f4d7b/answers.json");
    for (path, answer) in answers.as_object().unwrap() {
        assert_keeps(&server.get(path), answer, path);
    }
    let machines = column(&server.get("/machines"), "/labels");
    assert_eq!(machines, json!([["local"], ["alps"]]));

    server.ask("DELETE /imports/1", "");
    assert_eq!(server.get("/series?machine=rigi")["series"], json!([]));
    drop(server);
    assert_eq!(app.sql(DATABASE, "PRAGMA integrity_check"), "ok");
    let orphans = "SELECT CAST(count(*) AS TEXT) FROM pragma_foreign_key_check";
    assert_eq!(app.sql(DATABASE, orphans), "0");
}

#[test]
fn its_queued_work_is_finished() {
    let app = moved_here();
    app.write("go", "");
    let server = app.serve();
    assert_eq!(server.ends(40, "passed")["points"][0]["launches"], 3);

    let rows = server.ends(41, "passed");
    assert_eq!(rows["gate"], "failed");
    assert_eq!(
        column(&rows["points"], "/metrics/latency/median"),
        json!([202.0, 456.0, 16584.0, 404.0, 912.0, 33168.0])
    );
    let together = server.ends(42, "passed");
    assert_eq!(column(&together["points"], "/launches"), json!([2, 2]));

    server.act(43, "resume");
    let winners = column(&server.ends(43, "passed")["best"], "/median/value");
    assert_eq!(winners, json!([101.0, 228.0, 8292.0]));
}

#[test]
fn new_runs_of_its_rows_join_their_histories() {
    let app = moved_here();
    let all_series = || app.json("series --metric all --limit 1000")["series"].clone();
    let before = column(&all_series(), "/id");
    app.cli("cancel 40").exits(0);
    app.cli("rerun 3").exits(3);
    // Its stored program gives the same keys, and the rows of two sweeps no longer fail.
    app.cli("rerun 21").exits(0);
    assert_eq!(column(&all_series(), "/id"), before);
    for series in [25, 42] {
        let runs = &app.json(&format!("history {series}"))["observations"];
        assert_eq!(runs.as_array().unwrap().len(), 2, "series {series}");
    }
}
