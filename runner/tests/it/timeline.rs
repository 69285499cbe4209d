//! The timeline and the headlines of series, on imported histories whose changes are known.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::support::*;

const NIGHTS: usize = 60;

/// One series. Each step is a night, and the factor by which the value changes from then on.
#[derive(Clone)]
struct Nightly {
    machine: &'static str,
    benchmark: String,
    nodes: u32,
    metric: &'static str,
    steps: Vec<(usize, f64)>,
    missed: Vec<usize>,
    /// The hour at which it runs. Series that run at different hours share no experiment.
    hour: usize,
    nights: usize,
}

fn nightly(benchmark: &str, nodes: u32, steps: &[(usize, f64)]) -> Nightly {
    Nightly {
        machine: "alps",
        benchmark: benchmark.into(),
        nodes,
        metric: "time",
        steps: steps.to_vec(),
        missed: Vec::new(),
        hour: 12,
        nights: NIGHTS,
    }
}

fn date(night: usize) -> String {
    let first = jiff::civil::date(2025, 1, 1);
    (first + jiff::Span::new().days(night as i64)).to_string()
}

fn import(app: &App, all: &[Nightly]) {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut csv = String::from("date,machine,commit,benchmark,nodes,metric,value,unit,better\n");
    for series in all {
        for night in (0..series.nights).filter(|night| !series.missed.contains(night)) {
            let taken = series.steps.iter().filter(|&&(from, _)| from <= night);
            let level: f64 = taken.map(|(_, factor)| factor).product();
            let value = level * random.random_range(0.9995..1.0005);
            let Nightly {
                machine,
                benchmark,
                nodes,
                metric,
                hour,
                ..
            } = series;
            csv += &format!(
                "{}T{hour:02}:00:00Z,{machine},c{night}h{hour},{benchmark},{nodes},{metric},{value:.6},s,lower\n",
                date(night)
            );
        }
    }
    app.write("nightly.csv", csv);
    app.cli("import nightly.csv").exits(0);
}

fn app_with(all: &[Nightly]) -> App {
    let app = App::new();
    import(&app, all);
    app
}

/// Gives a series a slowdown on 21 January, its repair on 20 February and a minor change on 22 March.
pub fn import_three_steps(app: &App) {
    let steps = nightly("steps", 1, &[(20, 1.5), (50, 0.68), (80, 1.017)]);
    import(
        app,
        &[Nightly {
            nights: 110,
            ..steps
        }],
    );
}

/// Gives the date of each entry, with the number of its series.
fn outline(timeline: &Value) -> Vec<(String, usize)> {
    let outline_of = |entry: &Value| {
        let date = entry["date"].as_str().unwrap().to_owned();
        (date, entry["series"].as_array().unwrap().len())
    };
    timeline["entries"]
        .as_array()
        .unwrap()
        .iter()
        .map(outline_of)
        .collect()
}

fn assert_outline(app: &App, line: &str, expected: &[(usize, usize)]) {
    let expected = expected
        .iter()
        .map(|&(night, series)| (date(night), series));
    assert_eq!(outline(&app.json(line)), expected.collect_vec(), "{line}");
}

#[test]
fn changes_that_began_together_make_one_entry() {
    let stepping_on = |nodes, night| nightly("halo", nodes, &[(night, 1.3)]);
    let mut all = (1..=5).map(|nodes| stepping_on(nodes, 30)).collect_vec();
    all.extend([stepping_on(6, 28), stepping_on(7, 31), stepping_on(8, 32)]);
    all.push(Nightly {
        missed: vec![29, 30, 31, 32],
        ..nightly("halo", 9, &[(30, 3.0)])
    });
    all.push(Nightly {
        hour: 14,
        ..stepping_on(10, 30)
    });
    // These are other events: too late, the other way, and on another machine.
    all.push(nightly("halo", 11, &[(34, 1.2)]));
    all.push(nightly("halo", 12, &[(31, 0.5)]));
    all.push(Nightly {
        machine: "rigi",
        ..nightly("halo", 1, &[(30, 1.5)])
    });
    let app = app_with(&all);
    assert_outline(&app, "timeline", &[(30, 10), (31, 1), (30, 1), (34, 1)]);
    assert_outline(&app, "timeline --top 2 --order date", &[(31, 1), (30, 10)]);
    assert_outline(&app, "timeline --machine rigi", &[(30, 1)]);
    // A filter narrows an entry, and does not move it to the night of the series that is left.
    assert_outline(&app, "timeline --search nodes=8", &[(30, 1)]);
}

#[test]
fn changes_that_are_spread_evenly_make_one_entry_in_their_middle() {
    let all = (0..25).map(|place| nightly(&format!("b{place}"), 1, &[(28 + place % 5, 1.3)]));
    assert_outline(&app_with(&all.collect_vec()), "timeline", &[(30, 25)]);
}

#[test]
fn events_on_neighbouring_runs_stay_apart() {
    let mut all = Vec::new();
    for nodes in 1..=6 {
        all.push(nightly("mesh", nodes, &[(30, 1.4)]));
        all.push(nightly("solve", nodes, &[(31, 1.3)]));
    }
    // The next night is an event of its own, though one of its kind showed a night early.
    all.extend((1..=6).map(|nodes| Nightly {
        metric: "setup",
        ..nightly("mesh", nodes, &[(15, 2.0)])
    }));
    all.extend((1..=7).map(|nodes| Nightly {
        metric: "output",
        ..nightly("mesh", nodes, &[(15 + usize::from(nodes > 1), 1.8)])
    }));
    // On one day but at two commits, one gets faster and the other twice as slow.
    all.push(Nightly {
        hour: 8,
        ..nightly("early", 1, &[(45, 0.8)])
    });
    all.push(Nightly {
        hour: 16,
        ..nightly("late", 1, &[(45, 2.0)])
    });
    let app = app_with(&all);
    assert_outline(
        &app,
        "timeline",
        &[(15, 7), (16, 6), (30, 6), (31, 6), (45, 1), (45, 1)],
    );
    assert_eq!(
        app.json("timeline")["entries"][4]["causes"],
        json!([{"name": "label commit", "baseline": "c44h16", "candidate": "c45h16"}])
    );
}

#[test]
fn a_change_goes_with_most_of_its_family_even_out_of_another_event() {
    let mut all = Vec::new();
    for nodes in 1..=8 {
        let night = if nodes <= 2 { 29 } else { 30 };
        all.push(nightly("mesh", nodes, &[(night, 3.0)]));
        all.push(Nightly {
            metric: "output",
            ..nightly("mesh", nodes, &[(29, 0.9)])
        });
    }
    assert_outline(&app_with(&all), "timeline", &[(30, 8), (29, 8)]);
}

#[test]
fn breadth_and_size_both_count() {
    let mut all = vec![
        nightly("wild", 1, &[(15, 10.0)]),
        nightly("mild", 1, &[(22, 1.1)]),
    ];
    all.extend((1..=8).map(|nodes| nightly("broad", nodes, &[(30, 1.2), (45, 1.03)])));
    let app = app_with(&all);
    assert_outline(&app, "timeline", &[(30, 8), (15, 1), (45, 8), (22, 1)]);
    let kept = app.json("timeline --top 1");
    assert_eq!(
        (&kept["total"], &kept["entries"][0]["rank"]),
        (&json!(4), &json!(1))
    );
    let ratio = kept["entries"][0]["series"][0]["ratio"].as_f64().unwrap();
    assert!((ratio - 1.2).abs() < 0.005, "{ratio}");
}

#[test]
fn an_entry_says_what_its_series_share_what_else_changed_and_what_was_undone() {
    let mut all = Vec::new();
    for (benchmark, nodes) in itertools::iproduct!(["Poisson", "Elastic"], [1, 2, 8, 16]) {
        let solve: &[_] = match (nodes >= 8, benchmark) {
            (true, "Poisson") => &[(15, 1.5), (45, 1.0 / 1.5)],
            (true, _) => &[(15, 1.5)],
            (false, _) => &[],
        };
        let mesh: &[_] = if nodes <= 2 { &[(30, 0.5)] } else { &[] };
        all.push(Nightly {
            metric: "Solve",
            ..nightly(benchmark, nodes, solve)
        });
        all.push(Nightly {
            metric: "Mesh",
            ..nightly(benchmark, nodes, mesh)
        });
    }
    // It had ended by then, so "every" does not speak of it.
    all.push(Nightly {
        metric: "Solve",
        nights: 10,
        ..nightly("Poisson", 32, &[])
    });
    let app = app_with(&all);
    app.cli("notes add firmware --date 2025-01-16T05:00:00Z")
        .exits(0);
    app.cli("notes add unrelated --date 2025-01-20T05:00:00Z")
        .exits(0);

    let entries = &app.json("timeline --order date")["entries"];
    assert_eq!(
        column(entries, "/families/0/common"),
        json!([
            "every `Solve` of `Poisson`, at 8 nodes and more",
            "every `Mesh`, at up to 2 nodes",
            "every `Solve`, at 8 nodes and more"
        ])
    );
    assert_eq!(column(entries, "/undone"), json!([0, 0, 2]));
    assert_eq!(column(&entries[2]["notes"], "/text"), json!(["firmware"]));
    let text = app.cli("timeline").exits(0).out;
    for part in [
        "4 series, undone in 2",
        "50% slower",
        "label commit, from c14h12 to c15h12",
        "note: firmware",
    ] {
        has(&text, part);
    }
    let standing = app.json("timeline --standing --direction slower");
    assert_eq!(outline(&standing), [(date(15), 2)]);
    has(
        &standing["entries"][0]["families"][0]["common"],
        "`Solve` of `Elastic`",
    );
    let poisson = app.json("timeline --search Poisson --until 2025-01-16");
    assert_eq!(poisson["entries"][0]["undone_at"], "2025-02-15T12:00:00Z");
}

#[test]
fn a_headline_gives_the_most_important_change_that_stands() {
    let app = app_with(&[
        nightly("a_never_mended", 1, &[(15, 1.24), (45, 1.025)]),
        nightly("b_mended", 1, &[(15, 2.0), (30, 0.5), (45, 1.03)]),
        nightly("c_gain_then_loss", 1, &[(15, 0.3), (30, 1.1)]),
        nightly("d_half_mended", 1, &[(15, 10.0), (30, 0.15)]),
        nightly("e_minor", 1, &[(30, 1.017)]),
    ]);
    let listed = app.json("series")["series"].clone();
    let listed = listed.as_array().unwrap().iter();
    let listed = listed
        .sorted_by_key(|series| series["label"].as_str())
        .collect_vec();
    let expected = [(15, 1.24), (45, 1.03), (30, 1.1), (15, 1.5)];
    for (series, (night, remaining)) in listed.iter().zip(expected) {
        let headline = &series["headline"];
        has(&headline["at"], &date(night));
        assert!(
            (headline["remaining"].as_f64().unwrap() - remaining).abs() < 0.01,
            "{series}"
        );
        // It is the same when the runs that are shown leave the change out.
        let history = app.json(&format!("history {} --limit 5", series["id"]));
        assert_eq!(&history["series"]["headline"], headline);
    }
    let history_of = |place: usize, flag| {
        app.cli(&format!("history {} {flag}", listed[place]["id"]))
            .out
    };
    let text = history_of(0, "");
    has(
        text.lines().last().unwrap(),
        "still stands was on 2025-01-16",
    );
    has(text.lines().last().unwrap(), "24% slower");
    has(app.cli("series").out, "24% slower since 2025-01-16");
    has(history_of(3, ""), "leaves it 50% slower");

    assert_eq!(listed[4]["headline"], Value::Null);
    assert!(!history_of(4, "").contains("slower"));
    has(history_of(4, "--minor"), "1.7% slower");
    assert_outline(&app, "timeline --search e_minor", &[]);
    assert_outline(&app, "timeline --search e_minor --minor", &[(30, 1)]);
}

/// Checks that the timeline has each change that a history shows, once, and no other.
fn assert_agreement(server: &Server) {
    let mut in_histories = Vec::new();
    for series in server.get("/series?metric=all")["series"]
        .as_array()
        .unwrap()
    {
        let history = server.get(&format!("/series/{}", series["id"]));
        let standings = history["standings"].as_array().unwrap();
        for (change, standing) in history["changes"].as_array().unwrap().iter().zip(standings) {
            let first = &history["observations"][change["index"].as_u64().unwrap() as usize];
            if standing["minor"] == false {
                let facts = [
                    &series["id"],
                    &first["at"],
                    &change["ratio"],
                    &standing["undone_at"],
                ];
                in_histories.push(json!(facts).to_string());
            }
        }
    }
    let mut in_timeline = Vec::new();
    for entry in server.get("/timeline")["entries"].as_array().unwrap() {
        let members = entry["series"].as_array().unwrap();
        let ids: BTreeSet<_> = members.iter().map(|series| series["id"].as_i64()).collect();
        assert_eq!(ids.len(), members.len(), "{entry}");
        for series in members {
            let facts = ["id", "at", "ratio", "undone_at"].map(|field| &series[field]);
            in_timeline.push(json!(facts).to_string());
        }
    }
    in_histories.sort();
    in_timeline.sort();
    assert!(in_histories.len() > 10);
    assert_eq!(in_timeline, in_histories);
}

#[test]
fn the_timeline_agrees_with_the_histories_through_exclusions_and_deletions() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    let all = (1..=10).map(|nodes| {
        let mut step = || (random.random_range(10..50), random.random_range(0.5..2.0));
        let steps = [step(), step(), step()];
        let missed = (0..NIGHTS).filter(|_| random.random_bool(0.1)).collect();
        Nightly {
            missed,
            ..nightly("halo", nodes, &steps)
        }
    });
    let app = app_with(&all.collect_vec());
    let server = app.serve();
    for round in 0..4 {
        assert_agreement(&server);
        let first = &server.get("/timeline?top=1")["entries"][0]["experiment"];
        match round % 2 {
            0 => app.cli(&format!("exclude {first} --reason noisy")).exits(0),
            _ => app.cli(&format!("delete {first}")).exits(0),
        };
        assert_ne!(
            &server.get("/timeline?top=1")["entries"][0]["experiment"],
            first
        );
    }
    assert_agreement(&server);
}

#[test]
fn siblings_differ_in_one_respect_and_levels_start_from_the_first() {
    let app = app_with(&[
        nightly("halo exchange", 16, &[(20, 2.0), (40, 0.25)]),
        nightly("halo exchange", 2, &[]),
        nightly("other", 4, &[]),
        Nightly {
            machine: "rigi",
            ..nightly("halo exchange", 16, &[])
        },
    ]);
    let server = app.serve();
    let rows = &server.get("/timeline/levels?machine=alps&search=halo")["series"];
    assert_eq!(rows.as_array().unwrap().len(), 2);
    has(&rows[0]["label"], "nodes=2");
    let slowdowns = column(&rows[1]["levels"], "/slowdown");
    let rounded = slowdowns
        .as_array()
        .unwrap()
        .iter()
        .map(|level| format!("{:.2}", level.as_f64().unwrap()));
    assert_eq!(rounded.collect_vec(), ["1.00", "2.00", "0.50"]);

    let siblings = server.get(&format!("/series/{}/siblings", rows[1]["id"]));
    assert_eq!(column(&siblings, "/axis"), json!(["machine", "nodes"]));
    assert_eq!(
        column(&siblings[0]["series"], "/value"),
        json!(["alps", "rigi"])
    );
    assert_eq!(column(&siblings[1]["series"], "/value"), json!(["2", "16"]));
}

#[test]
fn an_entry_of_measured_history_has_the_alerts_and_causes_of_its_changes() {
    let app = App::new();
    // A release has left a history that is long enough for an alert.
    let database = repository().join("runner/tests/releases/format-2.db");
    app.write("data/ranksweep.db", std::fs::read(database).unwrap());
    let alerts = app.json("alerts")["alerts"].clone();
    let is_change = |alert: &&Value| alert["kind"] == "change" && alert["state"] != "dismissed";
    let alert = alerts.as_array().unwrap().iter().find(is_change).unwrap();
    app.cli(&format!("alerts accept {}", alert["id"])).exits(0);

    let entries = app.json("timeline")["entries"].clone();
    let is_its_entry = |entry: &&Value| entry["experiment"] == alert["experiment"];
    let entry = entries
        .as_array()
        .unwrap()
        .iter()
        .find(is_its_entry)
        .unwrap();
    assert_eq!(
        entry["alerts"],
        json!([{"id": alert["id"], "state": "accepted"}])
    );
    assert_eq!(entry["causes"], alert["causes"]);
}

#[test]
fn a_filter_that_cannot_match_says_why() {
    let app = App::new();
    has(app.cli("timeline").exits(0).out, "No change was found.");
    import_three_steps(&app);
    has(
        app.cli("timeline --machine alsp").exits(0).err,
        "there is no machine `alsp`",
    );
    app.cli("timeline --since 2025-03-01 --until 2025-02-01")
        .refuses("after `until`");
    app.cli("timeline --since yesterday").refuses("--since");
}

#[test]
fn a_programs_wall_time_counts_only_if_it_is_asked_for() {
    let mut nightly = crate::support::nightly::Nightly::steady(&[1.0]);
    nightly.nights(3, &[1.5]);
    let slower_start = "
        UPDATE observations SET value = iif(experiment > 6, 2.0, 0.1), reruns = NULL
        WHERE series IN (SELECT id FROM series WHERE metric = 'wall_time') RETURNING 'changed'";
    nightly.app.sql("data/ranksweep.db", slower_start);
    let get = |path: &str| nightly.server().get(path);
    let metrics = |path: &str| column(&get(path)["entries"], "/series/0/metric");
    assert_eq!(metrics("/timeline"), json!(["time"]));
    assert_eq!(metrics("/timeline?metric=wall_time"), json!(["wall_time"]));
    assert_eq!(
        metrics("/timeline?metric=all"),
        json!(["wall_time", "time"])
    );
    let rows = column(&get("/timeline/levels")["series"], "/metric");
    assert_eq!(rows, json!(["time"]));
}

#[test]
fn a_wall_time_from_another_tool_is_a_metric_like_any_other() {
    let wall_time = Nightly {
        metric: "wall_time",
        ..nightly("solve", 1, &[(30, 1.5)])
    };
    let app = app_with(&[nightly("solve", 1, &[]), wall_time]);
    assert_outline(&app, "timeline", &[(30, 1)]);
}
