//! The everyday commands, on a data folder and on a server.

use serde_json::json;

use crate::support::*;

#[test]
fn every_starter_file_is_valid() {
    let app = App::new();
    let kernels = column(&app.json("kernels")["kernels"], "/name");
    assert_eq!(kernels.as_array().unwrap().len(), 10);
    for name in kernels.as_array().unwrap() {
        app.on("check", app.cli(&format!("init {name}")).exits(0).out)
            .exits(0);
    }
    has(app.cli("kernels rma").out, "One of put, accumulate, get");
    app.cli("init poison2d")
        .refuses("did you mean `poisson2d`?");
    has(app.cli("completions bash").out, "rerun");
    has(app.cli("schema").out, "tracking_rate");
    has(app.cli("doctor").exits(0).out, "Open MPI");
}

#[test]
fn a_search_finds_any_part_of_a_text_page_by_page() {
    let app = App::new();
    for name in ["Été \"100%\" a_b", "winter OR spring", "late winter"] {
        let head = format!("name = '{name}'\nlabels.commit = '4f2a9c1'");
        app.run(&format!("{head}\n{}", study("clock", "", 1)), 0);
    }
    let server = app.serve();
    let ids =
        |list: &str, query: &str| column(&server.get(&format!("/{list}?{query}"))[list], "/id");
    for (query, expected) in [
        ("INTER", json!([3, 2])),
        ("winter&limit=1", json!([3])),
        ("winter&before=3", json!([2])),
        ("winter&state=active", json!([])),
        ("%C3%A9T%C3%A9%20%22100%25%22", json!([1])),
        ("r%20OR%20s", json!([2])),
        ("_B", json!([1])),
        ("a%25b", json!([])),
        ("win*", json!([])),
        ("win%00ter", json!([])),
        ("", json!([3, 2, 1])),
        ("%20", json!([3, 2, 1])),
        ("spring%20", json!([2])),
        ("winter%20%20late", json!([3])),
        ("clock%20spring", json!([2])),
        ("late%20spring", json!([])),
        ("commit%3D4f2a9c1", json!([3, 2, 1])),
        ("late%20commit%3D4f", json!([3])),
        ("commit%3D9c1", json!([])),
        ("%232", json!([2])),
        ("winter%20%232", json!([2])),
        ("late%20%232", json!([])),
        (&"e%20".repeat(2000), json!([])),
    ] {
        assert_eq!(
            ids("experiments", &format!("search={query}")),
            expected,
            "{query}"
        );
    }
    for (query, expected) in [
        ("LOCK", 1),
        ("lo", 1),
        ("lock&after=1", 0),
        ("lock&machine=none", 0),
    ] {
        assert_eq!(
            ids("series", &format!("search={query}")),
            json!(vec![1; expected]),
            "{query}"
        );
    }
    app.cli("delete 1 2 3").exits(0);
    let left = "SELECT count(*) || '' FROM (SELECT 1 FROM experiments_text UNION ALL SELECT 1 FROM series_text)";
    assert_eq!(app.sql("data/ranksweep.db", left), "0");
}

#[test]
fn experiments_are_listed_run_again_and_deleted() {
    let app = App::new();
    app.program(
        "flaky",
        r#"[ "$1" = 1 ] || [ -e "$HERE/mended" ] && echo time=1"#,
        "args = ['{n}']\nparams.n = 1",
    );
    app.on(
        "run --label commit=1e10 --set n=[1,2]",
        study("flaky", "", 1),
    )
    .exits(1);
    app.write("mended", "");
    assert_eq!(
        column(&app.json("rerun 1 --failed")["points"], "/params/n"),
        json!([2])
    );
    assert_eq!(
        column(&app.json("rerun 1")["points"], "/params/n"),
        json!([1, 2])
    );
    app.cli("rerun 2 --failed").refuses("no failed point");

    let ids = |filter: &str| column(&app.json(&format!("list {filter}"))["experiments"], "/id");
    assert_eq!(
        ids("--state failed --label commit=1e10 --search FLAK"),
        json!([1])
    );
    assert_eq!(ids("--state failed --label commit"), json!([1]));
    assert_eq!(ids("--state failed --label commit=1e10"), json!([1]));
    assert_eq!(ids("--label commit=1e1"), json!([]));
    assert_eq!(ids("--before 3 --limit 1"), json!([2]));
    app.cli("delete 1 3").exits(0);
    assert_eq!(ids(""), json!([2]));
    assert_eq!(app.json("series")["series"].as_array().unwrap().len(), 1);
}

#[test]
fn commands_work_through_the_server_that_owns_the_folder_or_by_url() {
    let app = App::new();
    assert_eq!(app.on("submit", study("clock", "", 1)).exits(0).out, "1\n");
    let server = app.serve();
    server.ends(1, "passed");
    assert_eq!(app.run(&study("clock", "", 1), 0)["id"], 2);
    app.cli("serve --listen 127.0.0.1:0")
        .refuses("serving this data folder already");

    let remote = |line: &str, token: &str| {
        let mut command = app.command(&format!("{line} --server {} --data elsewhere", server.url));
        Ran::from(command.env("RANKSWEEP_TOKEN", token).output().unwrap())
    };
    assert_eq!(
        remote("submit --wait --json study.toml", &server.token)
            .exits(0)
            .json()["id"],
        3
    );
    remote("submit study.toml", &server.read_token).refuses("may only read");
    remote("list", "wrong").refuses("token");
    assert!(!app.path("elsewhere").exists());
}

#[test]
fn a_pipe_gets_no_colour_and_may_close_early() {
    let app = App::new();
    let ran = app.on("run", study("clock", "", 1)).exits(0);
    assert!(!(ran.out + &ran.err + &app.on("run", "[").err).contains('\x1b'));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        Ran::from(app.command("show 1").stdout(writer).output().unwrap())
            .exits(0)
            .err,
        ""
    );
}

#[test]
fn changes_reads_any_histories() {
    let app = App::new();
    let values: Vec<f64> = (0..60)
        .map(|run| if run < 35 { 1.0 } else { 1.3 } + f64::from(run * 7 % 5) / 300.0)
        .collect();
    let lines = format!(
        "\u{feff}{}\r\n\r\n{}",
        json!({"name": "step", "values": values}),
        json!({"name": "gap", "values": [1, null]})
    );
    let out = app.on("changes --json", lines).exits(0).out;
    let found: serde_json::Value = out
        .lines()
        .map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
        .collect();
    assert_eq!(column(&found, "/changes"), json!([[35], []]));
    app.on("changes", "{\"name\": \"a\", \"values\": []}\n[")
        .refuses("line 2");
}
