//! Machines through renames, merges and archives; schedules; and dry runs of destructive actions.

use serde_json::{Value, json};

use crate::support::*;

/// Each series as its machine, its label and the number of its runs.
fn histories(app: &App) -> Vec<String> {
    let page = app.json("series");
    let describe = |series: &Value| {
        let text = |key: &str| series[key].as_str().unwrap().to_owned();
        let runs = series["recent"].as_array().unwrap().len();
        format!("{}: {} x{runs}", text("machine"), text("label"))
    };
    page["series"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

fn run_clock(app: &App, options: &str) {
    app.on(&format!("run {options}"), study("clock", "", 1))
        .exits(0);
}

/// Gives what the import has printed.
fn carry(from: &App, to: &App) -> String {
    to.write("all.jsonl", from.cli("export --all").exits(0).out);
    let ran = to.cli("import all.jsonl").exits(0);
    ran.out + &ran.err
}

#[test]
fn a_renamed_machine_goes_on_after_an_archive() {
    let (from, to) = (App::new(), App::new());
    run_clock(&from, "");
    from.cli("machines rename local desk").exits(0);
    has(carry(&from, &to), "`local` in the settings now join `desk`");
    run_clock(&to, "");
    assert_eq!(histories(&to), ["desk: clock ranks=1 x2"]);

    // Both folders give it other names, and it stays one machine with one note.
    from.cli("notes add moved --machine desk --date 2026-01-01")
        .exits(0);
    from.cli("machines rename desk table").exits(0);
    to.cli("machines rename desk bench").exits(0);
    run_clock(&from, "");
    has(carry(&from, &to), "`table` is `bench` here");
    carry(&from, &to);
    assert_eq!(histories(&to), ["bench: clock ranks=1 x3"]);
    assert_eq!(column(&to.json("notes"), "/machine"), json!(["bench"]));
}

#[test]
fn an_archive_takes_no_label_that_means_another_machine_here() {
    let (from, busy, far) = (App::new(), App::new(), App::new());
    run_clock(&from, "");
    from.cli("machines rename local desk").exits(0);
    run_clock(&busy, "");
    has(carry(&from, &busy), "machines merge");

    let host = regex::Regex::new(r#""host":"[^"]*""#).unwrap();
    let archive = from.cli("export --all").out;
    far.write(
        "all.jsonl",
        &*host.replace(&archive, r#""host":"elsewhere""#),
    );
    far.cli("import all.jsonl").exits(0);
    run_clock(&far, "");
    for app in [busy, far] {
        let mut all = histories(&app);
        all.sort();
        assert_eq!(all, ["desk: clock ranks=1 x1", "local: clock ranks=1 x1"]);
    }
}

fn import_row(app: &App, machine: &str, day: u32) {
    let row = format!("2026-03-{day},{machine}-code,1,lower");
    app.write("row.csv", format!("date,benchmark,value,better\n{row}\n"));
    app.cli(&format!("import row.csv --machine {machine}"))
        .exits(0);
}

#[test]
fn imports_follow_machines_through_two_renames() {
    let (from, to, empty) = (App::new(), App::new(), App::new());
    import_row(&from, "a", 10);
    carry(&from, &to);
    import_row(&from, "b", 11);
    import_row(&from, "a", 12);
    from.cli("machines rename a old").exits(0);
    from.cli("machines rename b a").exits(0);
    carry(&from, &to);
    assert_eq!(histories(&to), ["a: a-code x2", "a-2: b-code x1"]);
    carry(&from, &empty);
    assert_eq!(empty.json("machines"), from.json("machines"));

    // A file that has the name from between two renames.
    from.cli("machines rename old older").exits(0);
    import_row(&from, "old", 13);
    assert_eq!(
        column(&from.json("machines"), "/name"),
        json!(["a", "older"])
    );
}

#[test]
fn a_merge_joins_the_series_of_two_launchers_for_good() {
    let (app, other) = (App::new(), App::new());
    app.settings("[launchers.old]\nmachine = 'rack'");
    run_clock(&app, "--set launcher=old");
    run_clock(&app, "");
    let dry_run = app.cli("machines merge rack local --dry-run").exits(0).out;
    has(dry_run, "`old` will go on with the series of `local`");
    assert_eq!(histories(&app).len(), 2);

    app.cli("machines merge rack local").exits(0);
    run_clock(&app, "--set launcher=old");
    app.cli("exclude 1 --reason noisy").exits(0);
    app.cli("reread 1").exits(0);
    assert_eq!(histories(&app), ["local: clock ranks=1 x3"]);
    carry(&app, &other);
    assert_eq!(histories(&other), histories(&app));
    assert_eq!(
        other.json("history 1")["observations"][0]["excluded"],
        "noisy"
    );
}

#[test]
fn series_that_a_merge_cannot_join_do_not_look_the_same() {
    let app = App::new();
    app.settings("[launchers.old]\nmachine = 'rack'\n[launchers.second]\nmachine = 'local'");
    for launcher in ["old", "local", "second"] {
        run_clock(&app, &format!("--set launcher={launcher}"));
    }
    app.cli("machines merge rack local").exits(0);
    assert_eq!(histories(&app)[0], "local: clock ranks=1 launcher=old x1");
    run_clock(&app, "--set launcher=old");
    assert_eq!(histories(&app)[0], "local: clock ranks=1 launcher=old x2");
}

#[test]
fn exclusions_outlast_a_new_default_and_an_archive() {
    let (from, to) = (App::new(), App::new());
    run_clock(&from, "--set cost=[1,2]");
    from.cli("exclude 1 --series 3 --reason noisy").exits(0);
    let settings = from.read("data/ranksweep.toml");
    from.write(
        "data/ranksweep.toml",
        settings.replace("cost = 1.0", "cost = 2.0"),
    );
    run_clock(&from, "--set cost=[1,2]");
    carry(&from, &to);
    assert_eq!(
        to.json("series --metric all"),
        from.json("series --metric all")
    );
    assert_eq!(to.json("history 3")["observations"][0]["excluded"], "noisy");
    has(
        to.cli("show 1").err,
        "excluded from 1 of its 4 series: noisy",
    );
}

fn scheduled(name: &str, hour: u32) -> String {
    let schedule = format!("schedule = {{ cron = '0 {hour} 29 2 *', zone = 'UTC' }}");
    format!("name = '{name}'\n{schedule}\n{}", study("clock", "", 1))
}

#[test]
fn a_schedule_is_never_replaced_resumed_or_left_behind_unasked() {
    let app = App::new();
    let server = app.serve();
    let states = || {
        let all = server.get("/schedules");
        json!([column(&all, "/name"), column(&all, "/paused")])
    };
    assert!(
        !app.on("schedule add", scheduled("a", 1))
            .err
            .contains("replaced")
    );
    app.cli("schedule pause a").exits(0);
    has(
        app.on("schedule add --dry-run", scheduled("a", 2)).out,
        "`0 1 29 2 *`",
    );
    has(
        app.on("schedule add", scheduled("a", 2)).err,
        "replaced the schedule `a`",
    );
    assert_eq!(states(), json!([["a"], [true]]));
    assert_eq!(
        server
            .send("POST /schedules?replace=false", &[], &scheduled("a", 3))
            .0,
        409
    );

    server.ask("POST /schedules?replace=false", &scheduled("b", 3));
    app.on("schedule edit a", scheduled("b", 4))
        .refuses("`b` already");
    app.on("schedule edit z", scheduled("y", 4))
        .refuses("no schedule `z`");
    for _ in 0..2 {
        app.on("schedule edit a", scheduled("c", 4)).exits(0);
        assert_eq!(states(), json!([["b", "c"], [false, true]]));
    }
    assert_eq!(server.get("/schedules")[1]["cron"], "0 4 29 2 *");
}

#[test]
fn a_dry_run_says_what_goes_and_changes_nothing() {
    let app = App::new();
    run_clock(&app, "--set cost=[1,2]");
    app.on(
        "run",
        study("clock", "", 1) + "[compare]\nagainst.experiment = 1",
    )
    .exits(0);
    app.on("submit", study("clock", "", 3)).exits(0);
    app.on("schedule add", scheduled("nightly", 1)).exits(0);
    app.cli("notes add firmware").exits(0);
    let state = || ["export --all", "list", "schedule list"].map(|line| app.cli(line).out);
    let before = state();

    for (line, parts) in [
        (
            "delete 1",
            &[
                "2 launches",
                "4 runs in 4 series",
                "Series 3, 4,",
                "baseline of experiment 2",
            ][..],
        ),
        ("delete 1 2", &["Experiment 2", "Series 1, 2, 3, 4,"]),
        (
            "exclude 1 --reason hot --series 1",
            &["1 run in 1 series", "baseline of experiment 2"],
        ),
        ("cancel 3", &["3 launches"]),
        ("reread 1", &["`clock`"]),
        (
            "prune --older-than 0s",
            &["3 launches", "ended before 20", "2 experiments"],
        ),
        ("schedule remove nightly", &["`nightly`"]),
        ("notes remove 1", &["firmware"]),
    ] {
        let text = app.cli(&format!("{line} --dry-run")).exits(0).out;
        parts.iter().for_each(|part| has(&text, part));
    }
    app.cli("delete 3 --dry-run").refuses("cancel it first");
    app.cli("delete 9 --dry-run").refuses("no experiment 9");
    assert_eq!(state(), before);

    let cut_off: jiff::Timestamp = app.json("prune --older-than 6M")["before"]
        .as_str()
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        jiff::Timestamp::now().duration_since(cut_off).as_hours() / 24,
        182
    );
    let foreseen = app.json("prune --older-than 0s --dry-run");
    let done = app.json("prune --older-than 0s");
    for key in ["launches", "experiments"] {
        assert_eq!(foreseen[key], done[key]);
    }
    has(
        app.cli("prune --older-than 0s --dry-run").out,
        "0 launches, in experiments that ended before",
    );
}
