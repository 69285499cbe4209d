//! An observation knows whether its point failed a check, whatever the error says.

use serde_json::json;

use crate::support::*;

const MIGRATION: &str = include_str!("../../migrations/0004_failed_checks.sql");

/// It crashes if there is a file `crash`, and leaves out the word PASSED if there is one `wrong`.
const SOLVER: &str =
    r#"[ -e "$HERE/crash" ] && exit 3; echo time=1; [ -e "$HERE/wrong" ] || echo PASSED"#;

#[test]
fn a_program_that_keeps_crashing_past_its_check_is_one_alert() {
    let app = App::new();
    app.program("solver", SOLVER, "expect = 'PASSED'");
    app.run(&study("solver", "", 1), 0);
    app.write("crash", "");
    app.run(&study("solver", "", 1), 1);
    app.run(&study("solver", "", 1), 1);
    assert_eq!(
        column(&app.json("alerts")["alerts"], "/experiment"),
        json!([2])
    );
}

#[test]
fn older_observations_get_the_fact_from_their_stored_checks() {
    let app = App::new();
    app.program("solver", SOLVER, "expect = 'PASSED'");
    app.program("unchecked", "exit 3", "");
    app.run(&study("solver", "", 1), 0);
    app.run(&study("unchecked", "", 1), 1);
    app.write("wrong", "");
    app.run(&study("solver", "", 1), 1);

    let database = "data/ranksweep.db";
    let with_failed_check =
        "SELECT json_group_array(DISTINCT experiment) FROM observations WHERE failed_check";
    assert_eq!(app.sql(database, with_failed_check), "[3]");
    // The second time, the series' keys are no longer those of the points, as after a new default.
    for change in ["", "UPDATE series SET point = 'other';"] {
        let script = format!(
            "{change} ALTER TABLE observations DROP COLUMN failed_check; {MIGRATION} {with_failed_check}"
        );
        assert_eq!(app.sql(database, script.leak()), "[3]", "{change}");
    }
}
