//! History between data folders, and from other tools.

use serde_json::json;

use crate::support::*;

#[test]
fn an_archive_moves_everything_once_or_nothing() {
    let (from, to) = (App::new(), App::new());
    from.run(&format!("{POISSON}[run]\nlaunches = 1"), 0);
    from.run(&study("clock", "", 2), 0);
    from.cli("exclude 2 --reason noisy").exits(0);
    from.cli("notes add moved").exits(0);
    let archive = from.cli("export --all").exits(0).out;

    to.write("cut.jsonl", archive.trim_end().rsplit_once('\n').unwrap().0);
    to.cli("import cut.jsonl").refuses("cut off");
    assert_eq!(to.json("list")["experiments"], json!([]));
    to.write("all.jsonl", &archive);
    assert_eq!(
        [to.json("import all.jsonl"), to.json("import all.jsonl")],
        [(2, 0), (0, 2)]
            .map(|(new, known)| json!({"experiments": new, "skipped": known, "parameters": []}))
    );
    for line in ["show 1", "show 2", "series --metric all", "notes"] {
        assert_eq!(to.json(line), from.json(line), "{line}");
    }
    assert_eq!(to.cli("export --all").out, archive);
}

#[test]
fn the_server_knows_a_file_of_another_kind_by_its_start() {
    let app = App::new();
    let (status, problem) =
        app.serve()
            .send("POST /import?format=archive", &[], &"a,b\n".repeat(99));
    assert!((400..500).contains(&status), "{status}");
    has(&problem, "does not start as a ranksweep archive");
}

#[test]
fn outside_history_is_marked_and_shows_the_day_of_its_change() {
    let app = App::new();
    let row = |day: u32| {
        format!(
            "{day:02}.03.2026;solver;{},{};ms\r\n",
            if day < 18 { 100 } else { 120 } + day * 7 % 3,
            day % 10
        )
    };
    let rows: String = (1..=31).map(row).collect();
    app.write(
        "bad.csv",
        format!("Nightly\r\nDate;Benchmark;Value;Unit\r\n{rows}soon;solver;1;ms"),
    );
    app.cli("import bad.csv --better lower")
        .refuses("bad.csv:34");
    app.write(
        "good.csv",
        format!("Nightly\r\nDate;Benchmark;Value;Unit\r\n{rows}"),
    );
    assert_eq!(
        app.json("import good.csv --better lower")["experiments"],
        31
    );
    assert_eq!(app.json("import good.csv --better lower")["skipped"], 31);
    let text = app.cli("history 1").out;
    has(&text, "(imported)");
    has(&text, "The last change was on 2026-03-18");

    app.write("a.json", json!({"results": [{"command": "sort big", "times": [1.0, 3.0, 2.0], "exit_codes": [0, 0, 0]}]}).to_string());
    app.write(
        "b.json",
        json!({"parse": {"latency": {"value": 2500.0, "lower_value": 2400.0}}}).to_string(),
    );
    app.cli("import a.json --format hyperfine").exits(0);
    app.cli("import b.json --format bencher").exits(0);
    let series = &app.json("series --after 1")["series"];
    assert_eq!(
        (column(series, "/label"), column(series, "/recent")),
        (json!(["sort big", "parse"]), json!([[2.0], [2.5e-6]]))
    );
}
