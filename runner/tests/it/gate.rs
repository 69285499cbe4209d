//! Verdicts, and the exit statuses that CI acts on.

use serde_json::json;

use crate::support::*;

#[test]
fn twice_the_cost_trips_the_gate_in_every_format() {
    let app = App::new();
    let gate = "[compare]\nbaseline = { cost = 1 }\nfail_if_slower = '5%'";
    let report = app.run(&(study("clock", "cost = [1, 2, 0.5, 1.001]", 6) + gate), 3);
    assert_eq!(
        (&report["state"], &report["gate"]),
        (&json!("passed"), &json!("failed"))
    );
    assert_eq!(
        column(&report["comparisons"], "/verdict"),
        json!(["slower", "faster", "equivalent"])
    );
    assert!((report["comparisons"][0]["ratio"].as_f64().unwrap() - 2.0).abs() < 0.03);

    let markdown = app.cli("show 1 --format markdown").out;
    has(&markdown, "(experiment 1): gate failed\n");
    has(&markdown, "**trips the gate**");
    has(app.cli("logs 1 --failed").exits(0).err, "no such launch");
    assert_eq!(
        app.cli("export 1")
            .out
            .lines()
            .filter(|line| line.contains(",time,s,"))
            .count(),
        24
    );
    app.cli("show 1 -o gate.xml").exits(0);
    let xml = app.read("gate.xml");
    assert_eq!(
        roxmltree::Document::parse(&xml)
            .unwrap()
            .descendants()
            .filter(|node| node.has_tag_name("failure"))
            .count(),
        1
    );
}

#[test]
fn the_latest_experiment_with_given_labels_is_a_baseline() {
    let app = App::new();
    app.on(
        "run --label branch=main",
        study("clock", "cost = [1, 2]", 5),
    )
    .exits(0);
    app.write("level", "1.5");
    let source = study("clock", "cost = [1, 3]", 5)
        + "[compare]\nagainst.labels.branch = 'main'\nfail_if_slower = '5%'";
    let report = app
        .on("run --json --label branch=pr --set track=false", &source)
        .exits(3)
        .json();
    assert_eq!(report["comparisons"][0]["baseline"]["experiment"], 1);

    let text = app.cli("compare 1 2").exits(0).out;
    for part in [
        "slower",
        "not interleaved",
        "Only in the baseline: clock cost=2",
        "Only in the candidate: clock cost=3",
        "label branch",
    ] {
        has(&text, part);
    }
    app.cli("compare 1 2 --fail-if-slower 60%").exits(0);
    app.cli("compare 1 2 --fail-if-slower 40%").exits(3);
    assert_eq!(
        app.json("history 1")["observations"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    app.on("run", source.replace("'main'", "'none'"))
        .refuses("matches nothing");
    app.on("run --set launches=2", source)
        .refuses("could never trip");
}

#[test]
fn what_cannot_be_decided_fails_only_on_request() {
    let app = App::new();
    app.program(
        "erratic",
        r#"echo >>"$HERE/count$1"; echo "time=$(wc -l <"$HERE/count$1")""#,
        "args = ['{side}']\nparams.side = 1",
    );
    let gate = "[compare]\nbaseline.side = 1\nfail_if_slower = '5%'\non_inconclusive = 'fail'";
    let report = app.run(&(study("erratic", "side = [1, 2]", 4) + gate), 4);
    assert_eq!(report["comparisons"][0]["verdict"], "inconclusive");
    app.run(
        &(study("erratic", "side = [1, 2]", 4) + &gate.replace("'fail'", "'pass'")),
        0,
    );
}

#[test]
fn two_builds_are_hashed_and_may_not_change() {
    let app = App::new();
    app.script("builds/main/solver", "echo time=1");
    app.script("builds/pr/solver", "echo time=2");
    app.settings("[programs.solver]\npath = '$HERE/builds/{build}/solver'\nmetrics.time = { pattern = 'time=(.*)', unit = 's', better = 'lower' }");
    let source = study("solver", "", 4)
        + "[variants]\nmain.build = 'main'\npr.build = 'pr'\n[compare]\nbaseline.variant = 'main'\nfail_if_slower = '5%'";
    let hashes = column(&app.run(&source, 3)["provenances"], "/binary_sha256");
    assert!(hashes[0].is_string() && hashes[1].is_string() && hashes[0] != hashes[1]);

    app.script(
        "builds/pr/solver",
        r#"echo time=1; echo '# rebuilt' >>"$0""#,
    );
    let points = &app.run(&source, 1)["points"];
    assert_eq!(column(points, "/state"), json!(["passed", "failed"]));
    has(&points[1]["error"], "changed");
    app.on("run --set variants.pr.build=absent", source)
        .refuses("builds/absent/solver");
}
