//! Options that meet: `--output`, `--format` and `--json`, and `--data`, `--config` and `--server`.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_file_gets_the_format_that_its_name_promises_or_nothing() {
    let app = App::new();
    app.run(&study("clock", "", 1), 0);
    let shown = |format: &str| app.cli(&format!("show 1 --format {format}")).exits(0).out;
    for (options, file, format) in [
        ("", "r.HTM", "html"),
        ("", "r.md", "markdown"),
        ("", "r.txt", "table"),
        ("", "r.node7", "table"),
        ("--json", "r.out", "json"),
        ("--json", "r.jsonl", "json"),
        ("--format csv", "r.dat", "csv"),
        ("--format table", "r.md", "table"),
    ] {
        assert_eq!(
            app.cli(&format!("show 1 {options} -o {file}")).exits(0).out,
            ""
        );
        assert_eq!(app.read(file), shown(format), "{options} {file}");
    }
    assert_eq!(
        app.cli("show 1 --json -o both.csv").exits(0).out,
        shown("json")
    );
    assert_eq!(app.read("both.csv"), shown("csv"));
    assert_eq!(app.cli("show 1 -o -").out, shown("table"));
    std::os::unix::fs::symlink("r.txt", app.path("link.csv")).unwrap();
    app.cli("show 1 -o link.csv").exits(0);
    assert_eq!(app.read("r.txt"), shown("csv"));

    for (line, file) in [
        ("show 1", "r.pdf"),
        ("show 1 --json", "r.PNG"),
        ("export 1", "r.parquet"),
        ("export 1", "r.csv.gz"),
        ("compare 1 1", "r.xlsx"),
        ("run study.toml", "r.svg"),
        ("rerun 1", "r.yaml"),
    ] {
        app.cli(&format!("{line} -o {file}"))
            .refuses("end the name with .html");
        assert!(!app.path(file).exists());
    }
    app.cli("export --all -o all.csv").refuses(".jsonl");
    app.cli("show 1 --json --format csv").refuses("contradict");
    app.cli("run study.toml -o nowhere/r.md")
        .refuses("make its folder first");
    app.cli("submit study.toml -o r.md").refuses("add --wait");
    assert_eq!(column(&app.json("list")["experiments"], "/id"), json!([1]));
}

#[test]
fn a_flag_wins_over_the_environment_and_two_places_are_refused() {
    let (served, own) = (App::new(), App::new());
    let server = served.serve();
    own.cli("notes add own").exits(0);
    server.ask("POST /notes", r#"{"text": "served"}"#);
    let with_server_in_environment = |line: &str| {
        let mut command = own.command(line);
        command
            .env("RANKSWEEP_SERVER", &server.url)
            .env("RANKSWEEP_TOKEN", &server.token);
        Ran::from(command.output().unwrap())
    };
    let note = |options: &str| -> Value {
        with_server_in_environment(&format!("notes --json {options}"))
            .exits(0)
            .json()[0]["text"]
            .clone()
    };
    assert_eq!(note(""), "served");
    assert_eq!(note("--data data"), "own");
    has(
        with_server_in_environment("notes --data data").err,
        "--data wins over RANKSWEEP_SERVER",
    );
    let url = &server.url;
    assert_eq!(
        note(&format!(
            "--server {url} --data {}",
            served.path("data").display()
        )),
        "served"
    );
    with_server_in_environment(&format!("notes --server {url} --data data"))
        .refuses("two different places");
    with_server_in_environment("kernels --config data/ranksweep.toml")
        .refuses("--config cannot take effect");
}

#[test]
fn a_body_that_a_route_would_ignore_is_refused() {
    let app = App::new();
    let server = app.serve();
    let id = server.submit(&study("clock", "", 1));
    server.ends(id, "passed");
    let (status, problem) = server.send("POST /experiments/1/rerun", &[], r#"{"failed": true}"#);
    assert_eq!(status, 400);
    has(problem, "the query takes failed");
    assert_eq!(server.ask("POST /experiments/1/rerun", "{}")["id"], 2);
    has(
        server.send("GET /experiments?stat=failed", &[], "").1,
        "did you mean `state`?",
    );
}

#[test]
fn what_asks_for_nothing_is_let_through() {
    let app = App::new();
    let ran = app.cli("--json completions bash").exits(0);
    assert_eq!(ran.out, app.cli("completions bash").out);
    has(ran.err, "leave out --json");

    let server = app.serve();
    for query in [
        "_=1774",
        "1774",
        "t=1774",
        "no_cache=1",
        "limit=5&cacheBuster=a",
    ] {
        let page = server.get(&format!("/experiments?{query}"));
        assert_eq!(page["experiments"], json!([]));
    }
}
