//! `mca.KEY`, `env.KEY`, `bind` and `build` in a sweep.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{app, point};
use crate::support::{App, column, has, study};

fn planned(app: &App, options: &str, source: &str) -> Value {
    let checked = app.on(&format!("check --json {options}"), source);
    checked.exits(0).json()["points"].take()
}

#[test]
fn settings_take_lists_ranges_zips_and_expressions() {
    let app = app();
    let keys = "mca.btl_vader_eager_limit = { from = '4KiB', to = '16KiB', times = 2 }
        zip = [{ bind = ['Core', 'none'], env.SLOW = ['007', 0.5] }]
        derive = { env.IDLE = 'mca.btl_vader_eager_limit / 4096' }
        exclude = [\"bind == 'none' && mca.btl_vader_eager_limit > 4KiB\"]";
    let points = planned(&app, "", &study("tuned", keys, 1));
    assert_eq!(
        column(&points, "/setup/mca/btl_vader_eager_limit"),
        json!(["4096", "4096", "8192", "16384"])
    );
    assert_eq!(
        column(&points, "/setup/env/IDLE"),
        json!(["1", "1", "2", "4"])
    );
    assert_eq!(points[0]["setup"]["env"]["SLOW"], "007");
    assert_eq!(points[1]["setup"]["env"]["SLOW"], "0.5");
    assert_eq!(
        points[0]["label"],
        "mca.btl_vader_eager_limit=4096 bind=core"
    );
    let keys = column(&points, "/key");
    assert!(keys.as_array().unwrap().iter().all_unique());
}

#[test]
fn swept_values_are_held_to_the_rules_of_variants() {
    let app = app();
    for (keys, message) in [
        (
            "mca.plm_rsh_agent = ['a']",
            "`plm_rsh_agent` is not allowed",
        ),
        ("'env.LD_PRELOAD' = ['a']", "`LD_PRELOAD` is not allowed"),
        ("zip = [{ env.PATH = ['a'] }]", "`PATH` is not allowed"),
        ("derive = { env.PATH = '1' }", "`PATH` is not allowed"),
        ("env.OMP_NUM_THREADS = [1, 2]", "give the sweep `threads`"),
        ("env.SLOW = ['1', '$(id)']", "may hold only letters"),
        ("derive = { env.SLOW = \"'a b'\" }", "may hold only letters"),
        ("mca.btl_vader_eager_limit = ['1.5KiB']", "write 1536"),
        (
            "[variants.a]\nmca.btl_vader_eager_limit = '1.5KiB'",
            "write 1536",
        ),
        ("build = ['a', '../b']", "must be a plain name"),
        ("build = ['a', 'b']", "the points differ in `build`"),
        ("bind = ['core', 'cores']", "must be one of"),
        (
            "bind = 'core'\n[variants.a]\nbind = 'none'",
            "both in this sweep and in [variants.a]",
        ),
    ] {
        app.on("check", study("tuned", keys, 1)).refuses(message);
    }
    for (transports, note) in [
        ("'self,vader'", "\n`mca.btl_tcp_links` has no effect"),
        (
            "['self,vader', 'self,tcp']",
            "\nOn some of the points, `mca.btl_tcp_links` has no effect",
        ),
    ] {
        let keys = format!("mca.btl_tcp_links = [1, 2]\nmca.btl = {transports}");
        has(app.on("check", study("tuned", &keys, 1)).exits(0).out, note);
    }
}

#[test]
fn set_replaces_an_axis_and_a_parameter_keeps_its_name() {
    let app = app();
    let swept = study("tuned", "env.SLOW = [1, 2]", 1);
    let listed = planned(&app, "", &swept);
    let replaced = planned(&app, "--set env.SLOW=2", &swept);
    assert_eq!(column(&replaced, "/key"), json!([listed[1]["key"]]));

    let plain = study("tuned", "", 1);
    let added = planned(&app, "--set env.SLOW=[1,2]", &plain);
    assert_eq!(column(&added, "/key"), column(&listed, "/key"));
    let for_run = planned(&app, "--set bind=none", &plain);
    assert_eq!(for_run[0]["key"], planned(&app, "", &plain)[0]["key"]);
    assert_eq!(for_run[0]["setup"]["bind"], "none");

    let params = "args = ['{bind}', '{env}', '{best}']\nparams = { bind = 1, env = 1, best = 1 }";
    app.program("own", "echo time=1", params);
    let own = planned(&app, "--set best=4", &study("own", "bind = 2\nenv = 3", 1));
    assert_eq!(own[0]["params"], json!({"bind": 2, "env": 3, "best": 4}));
    assert_eq!(own[0]["setup"]["bind"], Value::Null);
}

#[test]
fn each_swept_build_has_a_history_of_its_own() {
    let app = app();
    app.script("old/run", "echo time=2");
    app.script("new/run", "echo time=1");
    app.settings(
        r"[programs.built]
        path = '$HERE/{build}/run'
        metrics.time = { pattern = 'time=(\S+)', unit = 's', better = 'lower' }",
    );
    let source = study("built", "build = ['old', 'new']", 1);
    let report = app.run(
        &(source.clone() + "[compare]\nbaseline = { build = 'old' }"),
        0,
    );
    assert_eq!(report["comparisons"][0]["ratio"], 0.5);
    app.run(&source, 0);
    let series = app.cli("series").exits(0).out;
    has(&series, "built build=old ranks=1");
    has(&series, "built build=new ranks=1");
    let counts = "SELECT group_concat(runs) FROM (
        SELECT count(*) AS runs FROM observations JOIN series s ON s.id = series
        WHERE metric = 'time' GROUP BY series
    )";
    assert_eq!(app.sql("data/ranksweep.db", counts), "2,2");
}

#[test]
fn the_answer_sets_only_the_same_problem_side_by_side() {
    let app = app();
    let report = app.run(&study("tuned", "cost = [1, 100]\nenv.SLOW = [1, 2]", 1), 0);
    let answer = report["answer"].as_str().unwrap();
    has(answer, "runs from");
    assert!(
        answer.contains("cost=1 ") != answer.contains("cost=100 "),
        "{answer}"
    );
    let time = &point(&report, "cost=100 env.SLOW=2")["metrics"]["time"]["median"];
    assert_eq!(time.as_f64().unwrap().round(), 200.0);
    has(
        app.cli("show 1 --format csv").exits(0).out,
        ",cost,env.SLOW,",
    );

    let sizes = app.run(&study("tuned", "cost = [1, 100]", 1), 0);
    assert!(!sizes["answer"].as_str().unwrap().contains("runs from"));
    has(&sizes["answer"], "If `cost` changes only how");
}

#[test]
fn a_name_is_a_method_only_where_it_is_known_to_be_one() {
    let app = app();
    let groups = "[sweep]\nkernel = 'p2p'\nranks = 1\nm = 8\nn = 8\ngroup = [1, 2]
        [run]\nlaunches = 1";
    has(&app.run(groups, 0)["answer"], "runs from");

    let definition = "args = ['{halo}', '{tile}']\nparams = { halo = 1, tile = 1 }";
    app.program("stencil", "echo time=$1$2", definition);
    let answer_to = |keys| app.run(&study("stencil", keys, 1), 0)["answer"].to_string();
    has(answer_to("tile = [1, 2]"), "runs from 11.0 s at tile=1");
    assert!(!answer_to("halo = [1, 2]").contains("runs from"));
}
