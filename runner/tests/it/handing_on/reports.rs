//! What an HTML report holds.

use serde_json::{Value, json};

use crate::support::*;

fn json_in(html: &str, id: &str) -> Value {
    let (_, rest) = html.split_once(&format!(r#" id="{id}">"#)).unwrap();
    serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap()
}

/// The answer that a report has recorded for an address of the API.
#[track_caller]
pub fn recorded(html: &str, address: &str) -> Value {
    let places = &json_in(html, "snapshot")["places"];
    json_in(html, places[address].as_str().expect("it is recorded"))
}

#[test]
fn a_report_of_several_experiments_holds_their_answers_and_no_others() {
    let app = App::with_meter();
    let hostile = "</script><!--<script>\u{2028}&amp;";
    for name in [hostile, "left-out", "third"] {
        let name = toml::Value::from(name);
        app.run(&format!("name = {name}\n{}", study("meter", "", 1)), 0);
    }
    let ran = app.cli("show 3 1 3 -o report.html").exits(0);
    has(ran.err, app.json("show 3")["answer"].as_str().unwrap());
    let html = app.read("report.html");
    assert_eq!(json_in(&html, "snapshot")["experiments"], json!([3, 1]));
    for id in [1, 3] {
        let report = recorded(&html, &format!("/experiments/{id}/report"));
        assert_eq!(report, app.json(&format!("show {id}")));
    }
    assert_eq!(recorded(&html, "/experiments/1")["name"], hostile);
    has(recorded(&html, "/experiments/1/source"), "meter");
    assert_eq!(recorded(&html, "/server")["read_only"], true);
    assert!(!html.contains("left-out") && !html.contains("<!--"));

    app.cli("show 1 3").refuses("-o report.html");
    app.cli("show 1 9 -o none.html").refuses("no experiment 9");
    app.cli("show 1 3 --metric tiem -o none.html")
        .refuses("`time`");
    let many = (1..=51).map(|id| format!("{id} ")).collect::<String>();
    app.cli(&format!("show {many} -o none.html"))
        .refuses("at most 50");
    assert!(!app.path("none.html").exists());
}

#[test]
fn a_run_whose_report_cannot_be_written_still_gives_its_answer() {
    let app = App::with_meter();
    let ran = app.on("run --format html -o /dev/full", study("meter", "", 1));
    let ran = ran.exits(2);
    has(&ran.err, app.json("show 1")["answer"].as_str().unwrap());
    has(&ran.err, "`ranksweep show 1` reports them");
}

#[test]
fn every_command_that_reports_writes_the_dashboard() {
    let app = App::with_meter();
    app.on("run -o run.html", study("meter", "", 1)).exits(0);
    app.cli("rerun 1 -o rerun.html").exits(0);
    app.cli("export 2 -o export.html").exits(0);
    app.cli("compare 1 2 --metric rate -o compare.html")
        .exits(0);
    for (file, id) in [("run", 1), ("rerun", 2), ("export", 2), ("compare", 1)] {
        let html = app.read(&format!("{file}.html"));
        assert_eq!(
            recorded(&html, &format!("/experiments/{id}/report"))["id"],
            id
        );
    }
    let html = app.read("compare.html");
    let start = &json_in(&html, "snapshot")["start"];
    let comparison = recorded(&html, start.as_str().unwrap());
    assert_eq!(comparison, app.json("compare 1 2 --metric rate"));
}
