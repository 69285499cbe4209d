//! Alerts follow the history: they blame the right commit, miss no step and repeat none.

use serde_json::{Value, json};

use crate::support::nightly::{CRASH, Nightly, blamed_commits, list};
use crate::support::*;

/// Gives an alert as `confirmed slower c12 c13`.
fn in_brief(alert: &Value) -> String {
    let direction = &alert["series"][0]["change"]["direction"];
    let what = direction.as_str().or(alert["kind"].as_str()).unwrap();
    let state = alert["state"].as_str().unwrap();
    format!("{state} {what} {}", blamed_commits(alert))
}

#[track_caller]
fn assert_alerts(nightly: &Nightly, alerts: &[&str], calls: usize) {
    let all = nightly.alerts();
    let briefs: Vec<String> = all.iter().map(in_brief).collect();
    assert_eq!(briefs, alerts, "{}", json!(all));
    assert_eq!(nightly.calls().len(), calls);
}

fn answer(nightly: &Nightly, verb: &str, alert: u32) -> Value {
    let line = format!("POST /alerts/{alert}/{verb}");
    nightly.server().ask(&line, "")
}

fn cli(nightly: &Nightly, line: &str) {
    nightly.app.cli(line).exits(0);
    nightly.wait_for_reruns();
}

#[test]
fn without_a_service_a_step_after_a_mild_rise_is_blamed_on_its_own_commit_and_nothing_is_queued() {
    let mut nightly = Nightly::new();
    let calm = [1.0, 1.01, 0.99, 1.02, 0.98, 1.0, 1.01, 0.99, 1.0, 1.02];
    let rest = [
        0.99, 1.01, 1.0, 0.98, 1.01, 1.1, 1.08, 10.0, 10.1, 9.9, 10.2,
    ];
    for value in calm.into_iter().chain(rest) {
        nightly.prepare(0, &[value]);
        nightly.run_as_prepared(&[0]);
    }
    assert_alerts(&nightly, &["confirmed slower c17 c18"], 1);
    assert_eq!(blamed_commits(&nightly.calls()[0]), "c17 c18");
    assert_eq!(
        nightly.alerts()[0]["series"][0]["change"],
        nightly.app.json("history 1")["changes"][0]
    );
    assert_eq!(
        column(&nightly.app.json("list")["experiments"], "/origin"),
        json!(vec!["user"; 21])
    );
}

#[test]
fn a_second_step_soon_after_the_first_is_a_second_alert() {
    let mut nightly = Nightly::steady(&[1.0]);
    nightly.nights(2, &[1.3]);
    nightly.nights(15, &[2.6]);
    let alerts = ["confirmed slower c12 c13", "confirmed slower c14 c15"];
    assert_alerts(&nightly, &alerts, 2);
    let changes = &nightly.server().get("/series/1")["changes"];
    assert_eq!(column(changes, "/index"), json!([12, 14]));
}

#[test]
fn a_fix_on_the_very_next_run_is_a_second_alert_and_both_last() {
    let mut nightly = Nightly::steady(&[1.0, 1.0]);
    nightly.night(&[1.3, 1.06]);
    let alerts = ["confirmed slower c12 c13", "confirmed faster c13 c14"];
    for _ in 0..12 {
        nightly.night(&[1.0, 1.0]);
        assert_alerts(&nightly, &alerts, 2);
    }
    for alert in nightly.alerts() {
        let states = column(&alert["series"], "/state");
        assert_eq!(states, json!(["confirmed", "confirmed"]));
    }
}

#[test]
fn a_change_at_another_commit_has_its_own_alert_cause_and_call() {
    let mut nightly = Nightly::steady(&[1.0, 1.0, 1.0]);
    nightly.night(&[0.7, 1.0, 1.0]);
    nightly.night(&[0.7, 2.0, 1.0]);
    // Nor does it join an alert that is still provisional.
    nightly.hold_back_reruns(true);
    nightly.run(&[0.3, 2.0, 1.0]);
    for _ in 0..4 {
        nightly.run(&[0.3, 2.0, 3.0]);
    }
    let alerts = [
        "confirmed faster c12 c13",
        "confirmed slower c13 c14",
        "confirmed faster c14 c15",
        "confirmed slower c15 c16",
    ];
    assert_alerts(&nightly, &alerts, 4);
    // The re-runs that are no longer needed are withdrawn.
    nightly.wait_for_reruns();
}

#[test]
fn a_program_that_starts_to_crash_is_one_alert_each_time() {
    let mut nightly = Nightly::new();
    nightly.edit_settings("expect = 'PASSED'", "");
    nightly.start();
    nightly.night(&[1.0, CRASH]);
    let crashes = nightly.nights(3, &[CRASH, CRASH]);
    assert_alerts(&nightly, &["confirmed failure c1 c2"], 1);
    has(nightly.app.cli("history 1").out, "It has failed since");
    cli(&nightly, &format!("delete {}", crashes[0]));
    assert_alerts(&nightly, &["confirmed failure c1 c3"], 1);

    nightly.night(&[1.0]);
    nightly.nights(2, &[CRASH]);
    let alerts = ["confirmed failure c1 c3", "confirmed failure c5 c6"];
    assert_alerts(&nightly, &alerts, 2);
}

#[test]
fn a_provisional_alert_settles_though_it_is_acknowledged_or_its_rerun_is_cancelled() {
    let mut nightly = Nightly::steady(&[1.0]);
    nightly.hold_back_reruns(true);
    nightly.run(&[1.3]);
    let acknowledged = answer(&nightly, "acknowledge", 1);
    assert_eq!(acknowledged["finding"], "provisional");
    let rerun = nightly.active_experiments()[0]["id"].as_i64().unwrap();
    nightly.server().act(rerun, "cancel");
    nightly.hold_back_reruns(false);
    nightly.wait_for_reruns();
    assert_alerts(&nightly, &["acknowledged slower c12 c13"], 0);

    nightly.night(&[1.3]);
    assert_alerts(&nightly, &["acknowledged slower c12 c13"], 1);
    assert_eq!(nightly.alerts()[0]["finding"], "confirmed");
}

#[test]
fn an_alert_and_its_answer_follow_exclusions_deletions_and_archives() {
    let mut nightly = Nightly::steady(&[1.0]);
    let first = nightly.night(&[1.3]);
    answer(&nightly, "accept", 1);
    cli(
        &nightly,
        &format!("exclude {first} --reason 'a backup ran'"),
    );
    assert_alerts(&nightly, &["dismissed slower c12 c13"], 1);
    assert_eq!(nightly.alerts()[0]["answer"], "accepted");
    cli(&nightly, &format!("restore {first}"));
    // What the re-runs measured outlives them, and an archive has it too.
    cli(&nightly, &format!("delete {}", first + 1));
    nightly.move_through_archive();
    assert_alerts(&nightly, &["accepted slower c12 c13"], 1);
    assert_eq!(nightly.alerts()[0]["finding"], "confirmed");

    nightly.night(&[1.3]);
    cli(&nightly, &format!("delete {first}"));
    nightly.nights(5, &[1.3]);
    assert_alerts(&nightly, &["accepted slower c12 c14"], 1);
    assert_eq!(nightly.alerts()[0]["finding"], "confirmed");
}

#[test]
fn a_worse_step_does_not_inherit_the_answer_of_one_that_was_excluded() {
    let mut nightly = Nightly::steady(&[1.0]);
    let first = nightly.night(&[1.1]);
    answer(&nightly, "accept", 1);
    cli(
        &nightly,
        &format!("exclude {first} --reason 'a backup ran'"),
    );
    nightly.night(&[3.0]);
    let alerts = ["dismissed slower c12 c13", "confirmed slower c12 c14"];
    assert_alerts(&nightly, &alerts, 2);
}

#[test]
fn excluding_the_run_of_a_provisional_alert_dismisses_it_and_withdraws_its_rerun() {
    let mut nightly = Nightly::steady(&[1.0]);
    nightly.hold_back_reruns(true);
    let slow = nightly.run(&[1.3]);
    assert_eq!(nightly.active_experiments().len(), 1);
    cli(&nightly, &format!("exclude {slow} --reason 'a backup ran'"));
    assert_alerts(&nightly, &["dismissed slower c12 c13"], 0);

    nightly.hold_back_reruns(false);
    cli(&nightly, &format!("restore {slow}"));
    assert_alerts(&nightly, &["confirmed slower c12 c13"], 1);
}

#[test]
fn an_alert_of_format_2_keeps_its_id_and_answer_and_is_not_announced_again() {
    let released = repository().join("runner/tests/releases/format-2.db");
    for (update, state) in [
        ("SELECT 'as it is'", "confirmed"),
        (
            "UPDATE alerts SET state = 'accepted' RETURNING state",
            "accepted",
        ),
    ] {
        let mut nightly = Nightly::new();
        std::fs::copy(&released, nightly.app.path("data/ranksweep.db")).unwrap();
        nightly.app.sql("data/ranksweep.db", update);
        nightly.start();
        let alert = format!("{state} slower c12 c13");
        assert_alerts(&nightly, &[&alert], 0);

        // Its only slow run is the newest, so it rests on the re-runs that format 2 stored.
        cli(&nightly, "exclude 4 --reason 'a backup ran'");
        assert_alerts(&nightly, &[&alert], 0);
        let alert = nightly.server().get("/alerts/1");
        assert_eq!(alert["finding"], "confirmed");
        assert_eq!(
            list(&nightly.server().get("/series/10")["changes"]),
            [alert["series"][0]["change"].clone()]
        );
    }
}

#[test]
fn an_alert_shows_a_webhook_that_fails_and_one_that_was_given_up() {
    let mut nightly = Nightly::new();
    nightly.start();
    // The service itself turns this call down.
    let url = format!("{}/api/v1/experiments", nightly.server().url);
    let webhook = format!("[webhooks.broken]\nurl = '{url}'");
    nightly.app.settings(&webhook);
    nightly.night(&[1.0]);
    nightly.night(&[CRASH]);
    let failed_calls = || nightly.server().get("/alerts/1")["failed_calls"].clone();
    let failed = eventually("a call fails", || list(&failed_calls()).pop());
    assert_eq!(failed["webhook"], "broken");
    has(&failed["error"], "it answered 401");
    let shown = nightly.app.cli("alerts show 1").exits(0).out;
    has(shown, "`broken` has not been told: it answered 401");

    nightly.edit_settings(&webhook, "");
    assert_eq!(nightly.calls().len(), 1);
    assert_eq!(column(&failed_calls(), "/next_at"), json!([null]));
}

#[test]
fn a_row_of_a_table_is_confirmed_by_running_its_table_again() {
    let mut nightly = Nightly::new();
    let app = &nightly.app;
    app.script("table", r#"echo 8 1.0; echo 16 "$(cat "$HERE/level")""#);
    app.settings(
        r"[programs.table]
        path = '$HERE/table'
        rows = { pattern = '^(?<size>\d+) (?<time>\S+)', keys = ['size'] }
        metrics.time = { unit = 's', better = 'lower' }",
    );
    nightly.start();
    for night in 1..=11 {
        let level = if night < 11 { "1.0" } else { "1.5" };
        nightly.app.write("level", level);
        let source = format!("labels.commit = 'c{night}'\n{}", study("table", "", 1));
        let server = nightly.server();
        server.ends(server.submit(&source), "passed");
    }
    nightly.wait_for_reruns();
    assert_alerts(&nightly, &["confirmed slower c10 c11"], 1);
    let [row] = &list(&nightly.alerts()[0]["series"])[..] else {
        panic!("not one series")
    };
    has(&row["label"], "size=16");
}

#[test]
fn a_series_that_an_import_is_half_way_through_is_reviewed_when_that_has_ended() {
    let mut nightly = Nightly::steady(&[1.0]);
    let rows = (10..30).map(|day| format!("2020-01-{day},local,nightly,1,0,time,1.0{}\n", day % 2));
    let header = "date,machine,benchmark,ranks,n,metric,value\n";
    let table = format!("{header}{}", String::from_iter(rows));
    nightly.app.write("earlier.csv", table);
    cli(&nightly, "import earlier.csv --unit s --better lower");
    let observations = list(&nightly.server().get("/series/1")["observations"]);
    assert_eq!(observations.len(), 32);

    // This is how the database looks between two commits of an import that corrects values.
    let sql = |query| nightly.app.sql("data/ranksweep.db", query);
    sql("UPDATE imports SET state = 'storing' RETURNING state");
    sql("UPDATE observations SET value = value / 2
        WHERE experiment IN (SELECT experiment FROM import_changes) RETURNING 'halved'");
    assert_eq!(nightly.alerts(), Vec::<Value>::new());

    // A series that the import does not concern is not held up.
    nightly.night(&[0.0, 1.0]);
    nightly.night(&[0.0, CRASH]);
    assert_eq!(column(&json!(nightly.calls()), "/kind"), json!(["failure"]));

    let done = "UPDATE imports SET state = 'done' RETURNING state";
    nightly.app.sql("data/ranksweep.db", done);
    let kinds = column(&json!(nightly.alerts()), "/kind");
    assert_eq!(kinds, json!(["failure", "change"]));
}
