//! Each option of imports, series, histories, alerts and notes takes effect, or the user is told.

use serde_json::{Value, json};

use crate::support::*;

const BARE_CSV: &str = "benchmark,value\nsolver,2\n";
const DATED_CSV: &str = "date,benchmark,value\n03/04/2026 12:00,solver,2\n";
const FULL_CSV: &str = "date,benchmark,value,unit,better,machine\n\
                        2026-03-25T00:00:00Z,solver,2,s,lower,a\n";
const HYPERFINE: &str = r#"{"results": [{"command": "sort", "times": [2.0]}]}"#;
const BENCHER_LATENCY: &str = r#"{"parse": {"latency": {"value": 2.0}}}"#;
const BENCHER_CUSTOM: &str = r#"{"parse": {"score": {"value": 2.0}}}"#;

/// Imports a table into a data folder of its own, and gives the archive of that.
fn archive_of(table: &str) -> String {
    let app = App::new();
    app.write("table.csv", table);
    app.cli("import table.csv").exits(0);
    app.cli("notes add moved --machine a").exits(0);
    app.cli("export --all").exits(0).out
}

/// Imports over REST, and gives the history of the newest series.
fn imported_history(server: &Server, query: &str, file: &str) -> Value {
    let (status, answer) = server.send(&format!("POST /import?{query}"), &[], file);
    assert_eq!(status, 200, "{query}: {answer}");
    let series = server.get("/series?limit=1000")["series"].clone();
    let newest = series.as_array().unwrap().last().unwrap();
    server.get(&format!("/series/{}", newest["id"]))
}

#[track_caller]
fn refused(server: &Server, line: &str, body: &str, message: &str) {
    let (status, problem) = server.send(line, &[], body);
    assert!((400..500).contains(&status), "{line}: {status} {problem}");
    has(problem, message);
}

#[test]
fn options_supply_what_another_tools_file_does_not_say() {
    let app = App::new();
    let server = app.serve();
    let files = [
        ("csv", BARE_CSV),
        ("hyperfine", HYPERFINE),
        ("bencher", BENCHER_CUSTOM),
    ];
    for (format, file) in files {
        let query = format!(
            "format={format}&machine=b&track=side&commit=abc&unit=s&better=lower\
             &date=03/04/2026&date_order=mdy&zone=Europe/Rome"
        );
        let history = imported_history(&server, &query, file);
        for (field, value) in [
            ("machine", "b"),
            ("track", "side"),
            ("unit", "s"),
            ("better", "lower"),
        ] {
            assert_eq!(history["series"][field], value, "{format}");
        }
        let observation = &history["observations"][0];
        assert_eq!(observation["at"], "2026-03-03T23:00:00Z", "{format}");
        assert_eq!(observation["labels"], json!({"commit": "abc"}), "{format}");
    }

    let query = "format=csv&unit=ms&date_order=dmy&zone=Europe/Rome&better";
    let history = imported_history(&server, &format!("{query}=lower"), DATED_CSV);
    assert_eq!(history["observations"][0]["at"], "2026-04-03T10:00:00Z");
    assert_eq!(history["observations"][0]["value"], 0.002);
    let corrected = imported_history(&server, &format!("{query}=higher"), DATED_CSV);
    assert_eq!(corrected["series"]["better"], "higher");
    assert_eq!(corrected["observations"], history["observations"]);

    // An option that only repeats what the file says does no harm.
    imported_history(
        &server,
        "format=csv&machine=a&unit=s&better=lower",
        FULL_CSV,
    );
}

#[test]
fn an_option_that_a_file_does_not_need_gets_a_note_and_changes_nothing() {
    let archive = archive_of(FULL_CSV);
    let for_dates = "--zone Asia/Tokyo --date-order dmy";
    let for_values = "--unit GB --better higher";
    for (format, file, options) in [
        ("archive", archive.as_str(), for_dates.to_owned()),
        (
            "csv",
            FULL_CSV,
            format!("{for_dates} {for_values} --date 2026-01-01T00:00:00Z"),
        ),
        ("hyperfine", HYPERFINE, format!("{for_dates} {for_values}")),
        (
            "bencher",
            BENCHER_LATENCY,
            format!("{for_dates} {for_values}"),
        ),
    ] {
        let app = App::new();
        app.write("file", file);
        let ran = app.cli(&format!("import file --format {format} {options} --json"));
        let notes = ran.json()["notes"].clone();
        for flag in options
            .split(' ')
            .filter_map(|word| word.strip_prefix("--"))
        {
            let message = format!("`{}` has no effect", flag.replace('-', "_"));
            has(&notes, &message);
            has(&ran.err, &message);
        }
        let series = &app.json("series")["series"][0];
        assert_eq!(series["unit"], "s", "{format}");
        assert_eq!(series["better"], "lower", "{format}");
    }

    let app = App::new();
    app.write("empty.jsonl", app.cli("export --all").out);
    let ran = app.cli("import empty.jsonl --machine b").exits(0);
    has(ran.err, "`machine` has no effect");
}

#[test]
fn an_option_that_cannot_be_honoured_is_refused() {
    let archive = archive_of(FULL_CSV);
    let app = App::new();
    let server = app.serve();
    for (format, file, options) in [
        (
            "archive",
            archive.as_str(),
            "unit=GB better=higher date=2026-01-01 commit=abc",
        ),
        ("csv", FULL_CSV, "machine=b"),
    ] {
        app.write("file", file);
        for option in options.split(' ') {
            let (name, _) = option.split_once('=').unwrap();
            let message = format!("`{name}` has no effect");
            refused(
                &server,
                &format!("POST /import?format={format}&{option}"),
                file,
                &message,
            );
            app.cli(&format!("import file --format {format} --{option}"))
                .refuses(&message);
        }
    }
    for (option, message) in [
        ("better=sideways", "must be lower or higher"),
        ("zone=Mars/Olympus", "`zone`"),
        ("date_order=ymd", "must be dmy or mdy"),
        ("date=soon", "is no date"),
        ("commit=%20", "`commit` must not be empty"),
        ("machine=%20", "`machine` must not be empty"),
    ] {
        refused(
            &server,
            &format!("POST /import?format=hyperfine&{option}"),
            HYPERFINE,
            message,
        );
    }
    assert_eq!(server.get("/experiments")["experiments"], json!([]));
}

#[test]
fn an_archive_goes_to_the_machine_and_the_track_that_are_named() {
    let app = App::new();
    app.write("own.csv", FULL_CSV.replace(",2,", ",100,"));
    app.cli("import own.csv").exits(0);
    app.write("other.jsonl", archive_of(FULL_CSV));

    assert_eq!(
        app.json("import other.jsonl --machine b --track side")["experiments"],
        1
    );
    let series = app.json("series")["series"].clone();
    assert_eq!(column(&series, "/machine"), json!(["a", "b"]));
    assert_eq!(column(&series, "/track"), json!(["main", "side"]));
    assert_eq!(column(&series, "/recent"), json!([[100.0], [2.0]]));
    assert_eq!(column(&app.json("notes"), "/machine"), json!(["b"]));

    assert_eq!(
        app.json("import other.jsonl --machine b --track side")["skipped"],
        1
    );
    app.cli("import other.jsonl --machine c")
        .refuses("as experiment 2 on the machine `b`");
    app.cli("import other.jsonl --track main")
        .refuses("as experiment 2 on the track `side`");
    assert_eq!(app.json("series")["series"], series);
    assert_eq!(column(&app.json("machines"), "/name"), json!(["a", "b"]));
}

#[test]
fn an_import_goes_to_the_machine_that_has_the_name_today() {
    let app = App::new();
    app.write("bare.csv", BARE_CSV);
    let import = |machine: &str, day: u32| {
        let line =
            format!("import bare.csv --better lower --machine {machine} --date 2026-03-{day}");
        app.cli(&line).exits(0);
    };
    import("a", 10);
    import("b", 11);
    app.cli("machines rename a old").exits(0);
    app.cli("machines rename b a").exits(0);
    import("a", 12);
    let series = &app.json("series")["series"];
    assert_eq!(column(series, "/machine"), json!(["old", "a"]));
    assert_eq!(column(series, "/recent"), json!([[2.0], [2.0, 2.0]]));
}

#[test]
fn the_machines_of_an_archive_are_never_mixed() {
    let app = App::new();
    let second_machine = "2026-03-25T00:00:00Z,solver,9,s,lower,z\n";
    app.write(
        "two.jsonl",
        archive_of(&format!("{FULL_CSV}{second_machine}")),
    );
    app.cli("import two.jsonl --machine b")
        .refuses("more than one machine (`a` and `z`)");
    assert_eq!(app.json("list")["experiments"], json!([]));
    assert_eq!(app.json("import two.jsonl")["experiments"], 2);
}

#[test]
fn a_short_file_without_the_header_is_no_archive_on_either_way_in() {
    let app = App::new();
    let server = app.serve();
    let message = "does not start as a ranksweep archive";
    for file in ["\"end\"\n", ""] {
        app.write("short.jsonl", file);
        app.cli("import short.jsonl").refuses(message);
        refused(&server, "POST /import?format=archive", file, message);
    }
    let empty_archive = app.cli("export --all").exits(0).out;
    let (status, _) = server.send("POST /import?format=archive", &[], &empty_archive);
    assert_eq!(status, 200);
}

#[test]
fn an_unknown_name_is_refused_or_explains_its_empty_answer() {
    let app = App::new();
    let server = app.serve();
    imported_history(&server, "format=csv&commit=abc&track=nightly", FULL_CSV);
    for (path, message) in [
        ("/series?machine=b", "there is no machine `b`"),
        ("/series?track=nighty", "did you mean `nightly`?"),
        ("/series?metric=valeu", "did you mean `value`?"),
        ("/series?point=0123", "no point with the key `0123`"),
        ("/series/1?by=comit", "did you mean `commit`?"),
    ] {
        has(&server.get(path)["hint"], message);
    }
    for (line, list, message) in [
        (
            "series --track nighty",
            "series",
            "there is no track `nighty`",
        ),
        ("history 1 --by comit", "observations", "the label `comit`"),
    ] {
        let ran = app.cli(&format!("{line} --json")).exits(0);
        assert_eq!(ran.json()[list], json!([]));
        has(ran.err, message);
    }
    for (path, message) in [
        ("/series/2", "there is no series 2"),
        ("/alerts?state=opne", "`state` must be open"),
    ] {
        refused(&server, &format!("GET {path}"), "", message);
    }
    for (line, message) in [
        ("alerts --state opne", "open"),
        (
            "exclude 1 --series 2 --reason noisy",
            "no result in series 2",
        ),
        ("exclude 1 --reason ' '", "a reason must have"),
        ("restore 2", "experiment 2 has no result"),
        ("notes add moved --machine b", "there is no machine `b`"),
        (
            "notes add moved --date 03/04/2026",
            "write it as 2026-03-25",
        ),
        ("machines rename b c", "there is no machine `b`"),
        ("machines merge a b", "there is no machine `b`"),
        ("schedule pause nightly", "there is no schedule `nightly`"),
    ] {
        app.cli(line).refuses(message);
    }
    // A label that only older observations have is known.
    imported_history(
        &server,
        "format=csv&track=nightly",
        &FULL_CSV.replace("03-25", "03-26"),
    );
    assert_eq!(
        server.get("/series/1?by=commit&limit=1")["observations"],
        json!([])
    );
    // Names that are known may well match nothing together.
    for filter in [
        "machine=a&track=main",
        "metric=value&search=other",
        "after=1",
    ] {
        let page = server.get(&format!("/series?{filter}"));
        assert_eq!(page, json!({"series": [], "next": null}));
    }
    assert_eq!(
        server.get("/series/1?by=commit")["observations"][0]["value"],
        2.0
    );
}
